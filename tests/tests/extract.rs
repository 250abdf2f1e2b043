//! `extract` on Claude Code's transcripts, and on bad input.

use daybook_tests::{Transcript, World, shared};
use serde_json::{Value, json};

fn events(transcript: &Transcript) -> Vec<Value> {
    let world = World::new();
    transcript.save(&world);
    world.records("extract .claude")
}

fn data<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["type"] == kind).map(|event| &event["data"]).collect()
}

fn typed(events: &[Value]) -> Vec<&str> {
    let human = data(events, "message").into_iter().filter(|message| message["origin"] == "human");
    human.map(|message| message["content"].as_str().unwrap()).collect()
}

#[test]
fn a_stream_is_framed_and_numbered() {
    let transcript =
        Transcript::new(1).prompt("Add a cart").reply("Done").row(json!({"type": "novelty"}));
    let events = events(&transcript);
    let types: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(
        types,
        ["session.imported", "message", "message", "source.event", "usage", "session.end"]
    );
    let id = base::id::digest(format!("claude:{}", transcript.id).as_bytes());
    for (seq, event) in events.iter().enumerate() {
        assert_eq!(
            (&event["seq"], &event["eventId"]),
            (&json!(seq), &json!(format!("{id}:{seq}")))
        );
    }
    assert_eq!(events[0]["data"]["title"], "Add a cart");
    assert_eq!(
        events[2]["at"],
        json!({"version": 1, "line": 2, "rowId": transcript.rows[1]["uuid"]})
    );
    assert_eq!((&events[5]["data"]["events"], &events[5]["timestamp"]), (&json!(6), &Value::Null));
}

#[test]
fn only_what_a_person_typed_is_human() {
    let blocks = json!([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "two"}]);
    let transcript = Transcript::new(1)
        .prompt("<command-name>/clear</command-name>\n<command-message>clear</command-message>")
        .prompt("<local-command-stdout>ok</local-command-stdout>")
        .prompt("<system-reminder>mind</system-reminder>\none\n<system-reminder>this</system-reminder>")
        .row(json!({"type": "user", "message": {"content": blocks}}))
        .row(json!({"type": "user", "isMeta": true, "message": {"content": "expanded command"}}))
        .row(json!({"type": "user", "isCompactSummary": true, "message": {"content": "so far"}}))
        .prompt("[Request interrupted by user]")
        .prompt("<task-notification>done</task-notification>")
        .row(json!({"type": "queue-operation", "content": "three"}))
        .row(json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "three"}}))
        .prompt("<command-message>go</command-message><command-name>/go</command-name><command-args>far</command-args>")
        .prompt("<pasted_content id=\"1\">log</pasted_content>");
    let events = events(&transcript);
    assert_eq!(
        typed(&events),
        ["one", "two", "three", "/go far", "<pasted_content id=\"1\">log</pasted_content>"]
    );
    assert_eq!(events[0]["data"]["title"], "one");
}

#[test]
fn a_split_reply_counts_once_with_its_largest_counts() {
    let part = |output: u64| json!({"type": "assistant", "message": {"id": "m", "content": [], "usage": {"input_tokens": 7, "output_tokens": output}}});
    let result = json!({"type": "user", "message": {"content": [{"type": "tool_result"}]}});
    let events = events(&Transcript::new(1).row(part(1)).row(result).row(part(90)));
    let usage = data(&events, "usage");
    assert_eq!(usage.len(), 1);
    assert_eq!((&usage[0]["inputTokens"], &usage[0]["outputTokens"]), (&json!(7), &json!(90)));
}

#[test]
fn exit_codes_are_recovered_and_never_invented() {
    let transcript = Transcript::new(1)
        .shell("true", "", 0)
        .shell("make", "no rule", 2)
        .tool("Bash", json!({"command": "rm x"}), "rejected", json!("User rejected tool use"))
        .tool("Bash", json!({"command": "serve", "run_in_background": true}), "started", json!({}))
        .write("a.txt", "a");
    let events = events(&transcript);
    let codes: Vec<_> =
        data(&events, "tool.result").iter().map(|result| result["exitCode"].as_i64()).collect();
    assert_eq!(codes, [Some(0), Some(2), None, None, None]);
}

#[test]
fn a_field_of_a_new_shape_does_not_cost_the_row() {
    let row = json!({"type": "user", "cwd": 7, "data": [1, [2]], "toolUseResult": 3, "message": {"usage": "?", "content": [5, {"type": "text", "text": "kept"}]}});
    assert_eq!(typed(&events(&Transcript::new(1).row(row))), ["kept"]);
}

#[test]
fn every_way_in_gives_the_same_events() {
    let world = World::new();
    let path = Transcript::new(1).prompt("hi").shell("ls", "a", 0).save(&world);
    let path = path.display();
    let direct = world.ok(&format!("extract {path}"));
    for script in [
        format!("extract - < {path}"),
        format!("cat {path} | extract"),
        format!("extract <(cat {path})"),
        "store add | extract | grep -v '\"import\"'".into(),
    ] {
        assert_eq!(world.ok(&script), direct, "{script}");
    }
    let mut raw = world.records(&format!("extract --raw {path}"));
    assert_eq!(raw[1]["data"]["raw"]["message"]["content"], "hi");
    raw.iter_mut().for_each(|event| drop(event["data"].as_object_mut().unwrap().remove("raw")));
    assert_eq!(raw, world.records(&format!("extract {path}")));
}

#[test]
fn a_session_too_large_to_hold_still_has_its_late_title_first() {
    let filler = "x".repeat(1 << 20);
    let transcript =
        (0..18).fold(Transcript::new(1).prompt("start"), |transcript, _| transcript.reply(&filler));
    let events =
        events(&transcript.row(json!({"type": "custom-title", "customTitle": "Named late"})));
    assert_eq!(events[0]["data"]["title"], "Named late");
    assert_eq!(data(&events, "message").len(), 19);
    assert_eq!(events.last().unwrap()["data"]["events"], events.len());
}

#[test]
fn a_summary_titles_the_session_that_owns_its_leaf() {
    let world = World::new();
    let first = Transcript::new(1).prompt("first").reply("ok");
    first.save(&world);
    world.ok("store add");
    let summary =
        json!({"type": "summary", "summary": "About the first", "leafUuid": first.rows[1]["uuid"]});
    let second = Transcript::new(2).prompt("second");
    world.write(&second.path(), format!("{summary}\n{}", second.text()));
    for script in ["extract .claude", "store add >/dev/null; store list | extract"] {
        let events = world.records(script);
        let mut titles: Vec<_> = data(&events, "session.imported")
            .iter()
            .map(|header| header["title"].as_str().unwrap())
            .collect();
        titles.sort_unstable();
        assert_eq!(titles, ["About the first", "second"], "{script}");
    }
}

#[test]
fn subagents_follow_their_parent_in_every_layout() {
    let brief = |id: &str| json!({"type": "user", "isSidechain": true, "parentUuid": null, "agentId": id, "message": {"content": format!("brief {id}")}});
    let world = World::new();
    let parent = Transcript::new(1).prompt("main").row(brief("inline"));
    parent.save(&world);
    Transcript::new(2).prompt("other").save(&world);
    let project = ".claude/projects/-home-dev-shop";
    world.write(
        &format!("{project}/agent-beside.jsonl"),
        Transcript::new(1).row(brief("beside")).text(),
    );
    world.write(
        &format!("{project}/{}/subagents/agent-below.jsonl", parent.id),
        Transcript::new(1).row(brief("below")).text(),
    );
    world.write(&format!("{project}/{}/subagents/workflows/w/journal.jsonl", parent.id), "{}\n");
    let stored = format!(
        "store add {0} >/dev/null; rm -r .claude; store list --subagents | extract",
        parent.path()
    );
    for script in [format!("extract {}", parent.path()), stored] {
        let events = world.records(&script);
        let headers = data(&events, "session.imported");
        let titles: Vec<_> =
            headers.iter().map(|header| header["title"].as_str().unwrap()).collect();
        assert_eq!(titles, ["main", "brief below", "brief inline", "brief beside"], "{script}");
        assert!(headers[1..].iter().all(|header| header["parent"] == events[0]["sessionId"]));
        assert_eq!(headers[0]["children"].as_array().unwrap().len(), 3);
        assert_eq!(typed(&events), ["main"]);
    }
}

#[test]
fn one_bad_file_is_named_and_the_rest_are_read() {
    let world = World::new();
    Transcript::new(1).prompt("fine").save(&world);
    world.write("photo.jsonl", b"\x89PNG\r\n\x1a\n\0\0");
    world.write("empty.jsonl", "");
    let outcome = world.run("extract photo.jsonl missing.jsonl empty.jsonl .claude").expect(1);
    assert_eq!(typed(&outcome.records()), ["fine"]);
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[0].contains("missing.jsonl"));
    assert!(["photo.jsonl", "claude", "codex"].iter().all(|word| lines[1].contains(word)));
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let world = World::new();
    Transcript::new(1).prompt(&"word ".repeat(100_000)).save(&world);
    assert_eq!(world.run("extract .claude | head -c 1").expect(0).stderr, "");
}

#[test]
fn the_recordings_hold_what_was_typed() {
    let Some(recordings) = shared("recordings") else { return };
    let world = World::new();
    let extract = |path: &str| {
        let outcome = world.run(&format!("extract {}/{path}", recordings.display())).expect(0);
        assert_eq!(outcome.stderr, "");
        outcome.records()
    };
    for version in ["1.0.128", "2.0.76", "2.1.358"] {
        let events = extract(&format!(
            "claude-{version}/home/projects/-home-dev-shop/11111111-1111-4111-8111-111111111111.jsonl"
        ));
        assert_eq!(typed(&events)[0], "Build a shopping cart with tests.");
        assert!(
            typed(&events)
                .iter()
                .all(|text| !text.starts_with(['<', '[']) && !text.contains("README"))
        );
        assert!(data(&events, "session.imported").len() >= 3, "{version} has two subagents");
        assert_eq!(data(&events, "tool.call").len(), data(&events, "tool.result").len());
    }
    let events = extract(
        "claude-2.1.358-interactive/home/projects/-home-dev-shop/9fe54e60-e608-47d6-b51c-4e1b3f29d9e6.jsonl",
    );
    assert_eq!(events[0]["data"]["title"], "price work");
    assert_eq!(typed(&events).iter().filter(|text| **text == "also mind the figs").count(), 1);
}
