//! Nothing is paid for twice: not a rewound turn, a fork's copy, or a session that now reads better.
//!
//! Version 0.1.0 wrote `fixtures/library-1-processed`. Never change or remake it. Its one session is
//! summarized and read by the scribe, and has a queued message and a refusal that 0.1.0 missed.

use daybook_tests::{Transcript, World, checkout};
use serde_json::{Value, json};

use crate::{calls, fake, given, states, summary, world};

const SOURCE: &str = ".claude/projects/-home-dev-shop/00000007-0000-4000-8000-000000000000.jsonl";

fn released() -> World {
    let world = world(0);
    world
        .ok(&format!("cp -R {}/tests/fixtures/library-1-processed .daybook", checkout().display()));
    world
}

#[test]
fn a_summary_of_the_last_release_still_covers_its_session_and_cites_the_same_words() {
    let world = released();
    assert_eq!(world.records("store list")[0]["prompts"], 4);
    world.ok("daybook process && DAYBOOK_SCRIBE_INTERVAL=0 daybook scribe --pending");
    assert_eq!((calls(&world), states(&world)), (0, vec!["done".to_owned()]));

    let summary = summary(&world);
    let decisions = summary["answer"]["decisions"].as_array().unwrap();
    // They were stored as turns 2 and 4.
    let turns: Vec<&Value> =
        decisions.iter().map(|decision| &decision["citation"]["turn"]).collect();
    assert_eq!(turns, [3, 6]);
    for citation in decisions.iter().map(|decision| &decision["citation"]) {
        let shown = world.ok(&format!("daybook show 00000007 --turns {0}-{0}", citation["turn"]));
        assert!(shown.contains(citation["quote"].as_str().unwrap()), "{shown}");
    }
}

#[test]
fn what_is_added_to_it_is_paid_for_and_the_cursor_holds_even_in_a_rewritten_source() {
    for is_rewritten in [false, true] {
        let world = released();
        let mut text = world.ok("store cat 00000007");
        if is_rewritten {
            text = text.replace("\"gitBranch\":\"main\"", "\"gitBranch\":\"trunk\"");
        }
        let later = json!({"type": "user", "uuid": "later", "parentUuid": "row-9", "timestamp": "2026-03-09T10:00:00Z",
            "message": {"role": "user", "content": "Round half to even. ".repeat(20)}});
        world.write(SOURCE, format!("{text}{later}\n"));
        world.ok("daybook import --quiet");
        assert_eq!(states(&world), ["unprocessed"]);

        fake(&world, "answer.json", json!({"records": []}));
        world.ok("DAYBOOK_SCRIBE_INTERVAL=0 daybook scribe --pending");
        let prompt = given(&world, 1, "prompt");
        assert!(prompt.contains("Round half") && !prompt.contains("whole cents"), "{prompt}");
    }
}

#[test]
fn the_model_reads_the_persons_refusal_and_not_what_was_rewound() {
    let world = world(0);
    let refusal = "The user doesn't want to proceed with this tool use. Instead the user said:\nkeep the logs";
    let session =
        Transcript::new(1).prompt("Tidy up").tool("Bash", json!({}), refusal, json!("Error"));
    let mut session =
        session.reply("Kept.").prompt("Drop the table").reply("Dropped").prompt("Index it");
    session.rows[6]["parentUuid"] = session.rows[3]["uuid"].clone();
    session.save(&world);
    world.ok("daybook process");
    let prompt = given(&world, 1, "prompt");
    assert!(prompt.contains("PERSON, refusing") && prompt.contains("keep the logs"), "{prompt}");
    assert!(prompt.contains("Index it") && !prompt.contains("Drop"), "{prompt}");
    assert_eq!(world.records("search table").len(), 1);
}

/// How many of the calls so far were given this text.
fn times_sent(world: &World, text: &str) -> usize {
    (1..=calls(world)).filter(|&call| given(world, call, "prompt").contains(text)).count()
}

#[test]
fn a_copy_is_summarized_with_its_original_or_else_with_the_fork() {
    for has_original in [true, false] {
        let world = world(0);
        let original = Transcript::new(1).prompt("Sketch the importer").reply("Sketched");
        let mut fork = Transcript::new(2);
        fork.rows.clone_from(&original.rows);
        for row in &mut fork.rows {
            row["sessionId"] = json!(fork.id);
        }
        fork.rows[1]["requestSessionId"] = json!(original.id);
        fork.prompt("Try streaming").reply("Tried").save(&world);
        if has_original {
            original.save(&world);
        }
        world.ok("daybook import --quiet");
        let listed = world.records("store list").remove(0);
        assert_eq!(
            (&listed["title"], &listed["prompts"]),
            (&json!("Try streaming"), &json!(if has_original { 1 } else { 2 }))
        );
        world.ok("daybook process");
        assert_eq!([times_sent(&world, "Sketch the"), times_sent(&world, "Try streaming")], [1, 1]);
    }
}

#[test]
fn what_codex_imported_from_claude_code_counts_once() {
    let world = world(0);
    Transcript::new(1).prompt("Sketch the importer").reply("Sketched").save(&world);
    let id = "019f0000-0000-7000-8000-000000000001";
    let row = |kind: &str, payload: Value| json!({"timestamp": "2026-06-01T10:00:00Z", "type": kind, "payload": payload});
    let mut rows = vec![row("session_meta", json!({"id": id, "cwd": "/home/dev/shop"}))];
    for (turn, prompt) in
        [("external-import-turn-1", "Sketch the importer"), ("own-turn", "Try streaming")]
    {
        rows.push(row("event_msg", json!({"type": "task_started", "turn_id": turn})));
        rows.push(row("event_msg", json!({"type": "user_message", "message": prompt})));
        rows.push(row(
            "event_msg",
            json!({"type": "agent_message", "message": format!("Done with {turn}")}),
        ));
    }
    let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
    world
        .write(&format!(".codex/sessions/2026/06/01/rollout-2026-06-01T10-00-00-{id}.jsonl"), text);
    world.ok("daybook import --quiet");
    assert_eq!(world.records("store list")[0]["title"], "Try streaming");
    assert_eq!(world.records("daybook stats --json").pop().unwrap()["prompts"], 2);
    world.ok("daybook process");
    assert_eq!([times_sent(&world, "Sketch the"), times_sent(&world, "Try streaming")], [1, 1]);
}
