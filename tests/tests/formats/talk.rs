//! All that the person said is theirs, wherever the agent logged it, and nothing else is.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use super::{column, extract, lines, said};

const REFUSAL: &str = "The user doesn't want to proceed with this tool use. It was rejected.";

/// Each message of the person's, with the way that it came.
fn talk(events: &[Value]) -> Value {
    let data = events.iter().map(|event| &event["data"]);
    data.filter(|data| data["origin"] == "human")
        .map(|data| json!([data["via"], data["content"]]))
        .collect()
}

fn title(transcript: &Transcript) -> Value {
    extract(transcript.text())[0]["data"]["title"].clone()
}

/// Adds a row that is outside the chain of parents.
fn queue(mut transcript: Transcript, operation: &str, content: Option<&str>) -> Transcript {
    let last = transcript.rows.pop().unwrap();
    let row = json!({"type": "queue-operation", "operation": operation, "content": content});
    let link = json!({"type": "progress", "uuid": format!("link-{}", transcript.rows.len()), "parentUuid": last["uuid"]});
    transcript.rows.extend([last, row, link]);
    transcript
}

#[test]
fn queued_text_shows_once_however_it_was_delivered() {
    let attachment = json!({"type": "queued_command", "prompt": "also as an attachment"});
    let mut session = Transcript::new(1).prompt("Fix the build").reply("Looking.");
    for text in ["<task-notification>\nended", "only in the queue", "/config"] {
        session = queue(session, "enqueue", Some(text));
    }
    session = queue(session, "remove", None).reply("Noted.");
    session = queue(queue(session, "enqueue", Some("taken back")), "popAll", Some("taken back"));
    session = queue(queue(session, "enqueue", Some("also as an attachment")), "remove", None);
    session = session.row(json!({"type": "attachment", "attachment": attachment})).reply("Noted.");
    session = queue(queue(session, "enqueue", Some("also as a row")), "dequeue", None);
    session =
        queue(session.prompt("also as a row").reply("Done."), "enqueue", Some("never delivered"));
    let expected = json!([
        [null, "Fix the build"],
        ["mid-turn", "only in the queue"],
        ["mid-turn", "also as an attachment"],
        [null, "also as a row"],
        ["mid-turn", "never delivered"],
    ]);
    assert_eq!(talk(&extract(session.text())), expected);
}

#[test]
fn refusals_and_answers_are_talk_and_output_that_quotes_them_is_not() {
    let refusal = format!("{REFUSAL} To tell you how to proceed, the user said:\nkeep last year");
    let answered =
        r#"User has answered your questions: "Which?"="an outbox". You can now continue."#;
    let session = Transcript::new(1)
        .prompt("Tidy up")
        .tool("Bash", json!({"command": "rm -r logs"}), &refusal, json!("Error"))
        .tool("Edit", json!({}), REFUSAL, json!("Error"))
        .tool("AskUserQuestion", json!({}), answered, json!({}))
        .shell("cat refusal", &refusal, 0)
        .shell("cat refusal; false", &refusal, 1)
        .shell("cat answer", answered, 0);
    let events = extract(session.text());
    assert_eq!(
        talk(&events),
        json!([[null, "Tidy up"], ["refusal", "keep last year"], ["answer", "an outbox"]])
    );
    assert_eq!(
        column(&events, "tool.result", "refused"),
        json!([true, true, null, null, null, null])
    );

    let world = World::new();
    session.save(&world);
    world.ok("daybook import --quiet");
    assert_eq!(world.records("store list")[0]["prompts"], 3);
    assert_eq!(world.records("search --in talk outbox")[0]["kind"], "prompt");
    let shown = world.ok("daybook show 00000001");
    assert_eq!(shown.matches("Shell failed").count(), 1, "{shown}");
}

#[test]
fn other_agents_refusals_answers_and_steering_are_talk() {
    let copilot = |kind: &str, data: Value| json!({"type": kind, "data": data});
    let refused = json!({"message": "The user rejected this tool call. User feedback: never push"});
    let events = extract(lines(&[
        copilot("session.start", json!({"sessionId": "s"})),
        copilot("tool.execution_start", json!({"toolCallId": "1", "toolName": "bash"})),
        copilot(
            "tool.execution_complete",
            json!({"toolCallId": "1", "success": false, "error": refused}),
        ),
        copilot("tool.execution_start", json!({"toolCallId": "2", "toolName": "ask_user"})),
        copilot(
            "tool.execution_complete",
            json!({"toolCallId": "2", "result": {"content": "User selected: Redis"}}),
        ),
    ]));
    assert_eq!(talk(&events), json!([["refusal", "never push"], ["answer", "Redis"]]));

    let codex = |kind: &str, payload: Value| json!({"type": kind, "payload": payload});
    let answers = json!({"answers": {"store": {"answers": ["SQLite"]}}}).to_string();
    let events = extract(lines(&[
        codex("event_msg", json!({"type": "task_started"})),
        codex(
            "event_msg",
            json!({"type": "user_message", "message": "", "local_images": ["a.png"]}),
        ),
        codex(
            "response_item",
            json!({"type": "function_call", "name": "request_user_input", "call_id": "1", "arguments": "{}"}),
        ),
        codex(
            "response_item",
            json!({"type": "function_call_output", "call_id": "1", "output": answers}),
        ),
        codex("event_msg", json!({"type": "user_message", "message": "and index it"})),
    ]));
    assert_eq!(
        talk(&events),
        json!([[null, "[image]"], ["answer", "SQLite"], ["mid-turn", "and index it"]])
    );
}

#[test]
fn a_teammate_is_an_agent_and_a_person_may_quote_one() {
    let letter = |from: &str, words: &str| {
        format!(
            "<teammate-message teammate_id=\"{from}\" summary=\"a > b\">\n{words}\n</teammate-message>"
        )
    };
    let quoting = format!("Why did it send {}?", letter("x", "y"));
    let session = Transcript::new(1)
        .prompt(&letter("lead", "Write the glossary."))
        .prompt(&format!(
            "{}\n\n{}",
            letter("docs", "Done."),
            letter("docs", r#"{"type":"idle_notification"}"#)
        ))
        .prompt(&quoting);
    let events = extract(session.text());
    assert_eq!(said(&events, "agent"), ["Write the glossary.", "Done."]);
    assert_eq!(column(&events, "message", "from"), json!(["lead", "docs", null, null]));
    assert_eq!(said(&events, "human"), [quoting]);
    assert_eq!(title(&session), "Write the glossary.");
}

#[test]
fn a_title_is_the_first_prompt_that_says_something() {
    let review = "<command-message>review</command-message>\n<command-name>/review</command-name>";
    let bare = Transcript::new(1).prompt(review).reply("Two faults.").prompt("yes and yes");
    assert_eq!(title(&bare), "/review");
    assert_eq!(title(&bare.prompt("Cache the prices")), "Cache the prices");

    let paste = "<pasted_content id=\"1\">\nKeyError: 'total'\n</pasted_content>";
    assert_eq!(title(&Transcript::new(1).prompt(paste)), "KeyError: 'total'");
    assert_eq!(
        title(&Transcript::new(1).prompt(&format!("{paste}\nWhy this crash?"))),
        "Why this crash?"
    );

    let named = |title: &str| json!({"type": "custom-title", "customTitle": title});
    let cleared =
        Transcript::new(1).row(named("billing")).prompt("<command-name>/clear</command-name>");
    let cleared = cleared.prompt("Translate the menu").row(named("billing"));
    assert_eq!(title(&cleared), "Translate the menu");
    assert_eq!(title(&cleared.row(named("menu"))), "menu");
}

#[test]
fn one_row_with_a_wild_clock_does_not_date_a_session() {
    for (row, wild) in [(3, "2099-01-01"), (1, "2026-09-01"), (0, "1970-01-01"), (2, "2025-01-01")]
    {
        let mut session = Transcript::new(1).prompt("One").reply("1").prompt("Two").reply("2");
        session.rows[row]["timestamp"] = json!(format!("{wild}T00:00:00Z"));
        let header = &extract(session.text())[0]["data"];
        for end in ["started", "updated"] {
            assert!(header[end].as_str().unwrap().starts_with("2026-03-02"), "{wild}: {header}");
        }
    }
    let mut resumed = Transcript::new(1).prompt("One").reply("1").prompt("Much later");
    resumed.rows[2]["timestamp"] = json!("2026-06-01T00:00:00Z");
    assert_eq!(extract(resumed.text())[0]["data"]["updated"], "2026-06-01T00:00:00Z");
}

#[test]
fn the_thread_that_codex_starts_for_a_title_gets_no_ledger_line() {
    let world = World::new();
    let request = "Generate a concise, single-line task title of at most 36 characters";
    for (thread, prompt) in [("1", "Rotate the logs"), ("2", request)] {
        let payload = json!({"type": "agent-turn-complete", "thread-id": format!("thread-{thread}"),
            "turn-id": "0", "client": "codex-tui", "cwd": "/api", "input-messages": [prompt]});
        world.ok(&format!("hook-log codex '{payload}'"));
    }
    let lines = world.records("ledger");
    assert_eq!(lines.iter().map(|line| &line["prompt"]).collect::<Vec<_>>(), ["Rotate the logs"]);
}
