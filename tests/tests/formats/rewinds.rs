//! What was rewound, compacted or copied is marked as such.

use daybook_tests::{Transcript, World, recording};
use serde_json::{Value, json};

use super::{extract, lines};

/// What was said in the messages that have a mark.
fn marked<'a>(events: &'a [Value], mark: &str) -> Vec<&'a str> {
    let messages = events.iter().filter(|event| event[mark] == true && event["type"] == "message");
    let spoken = messages.filter(|event| event["data"]["origin"] != "injected");
    spoken.filter_map(|event| event["data"]["content"].as_str()).collect()
}

/// Adds a prompt whose parent is the row with this index.
fn after(session: Transcript, row: Option<usize>, text: &str) -> Transcript {
    let parent = row.map(|row| session.rows[row]["uuid"].clone());
    session.row(
        json!({"type": "user", "parentUuid": parent, "message": {"role": "user", "content": text}}),
    )
}

#[test]
fn claude_code_rewinds_where_two_prompts_continue_from_one_point() {
    let start =
        || Transcript::new(1).prompt("Look").reply("40 rows").prompt("Drop it").reply("Dropped");
    let rewound = after(start(), Some(1), "Index it").reply("Indexed");
    assert_eq!(marked(&extract(rewound.text()), "rewound"), ["Drop it", "Dropped"]);

    let returned = after(rewound, Some(3), "Now vacuum");
    assert_eq!(marked(&extract(returned.text()), "rewound"), ["Index it", "Indexed"]);

    let events = extract(after(start(), None, "Start afresh").text());
    assert_eq!(marked(&events, "rewound"), ["Look", "40 rows", "Drop it", "Dropped"]);
    assert_eq!(events[0]["data"]["title"], "Start afresh");

    let mut through_a_hook = start().row(json!({"type": "attachment"})).prompt("Index it");
    through_a_hook.rows[4]["parentUuid"] = through_a_hook.rows[1]["uuid"].clone();
    assert_eq!(marked(&extract(through_a_hook.text()), "rewound"), ["Drop it", "Dropped"]);
}

#[test]
fn parallel_calls_and_compactions_are_no_rewind() {
    let mut session = Transcript::new(1).prompt("Look").shell("ls", "a", 0).shell("pwd", "/", 0);
    session.rows[3]["parentUuid"] = session.rows[1]["uuid"].clone();
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "parentUuid": null});
    let summary =
        json!({"type": "user", "isCompactSummary": true, "message": {"content": "We looked."}});
    let session = after(session, Some(2), "Go on").reply("\n\n").row(boundary.clone()).row(summary);
    let events = extract(session.prompt("And on").row(boundary).reply("Done").text());
    assert!(events.iter().all(|event| event["rewound"].is_null()));
    let messages =
        events.iter().filter(|event| event["type"] == "message").map(|event| &event["data"]);
    let story: Value = messages.map(|data| json!([data["via"], data["content"]])).collect();
    let expected = json!([
        [null, "Look"],
        [null, "Go on"],
        ["compaction", "We looked."],
        [null, "And on"],
        ["compaction", ""],
        [null, "Done"],
    ]);
    assert_eq!(story, expected);
}

#[test]
fn codex_gemini_and_pi_rewind_in_their_own_ways() {
    let event = |payload: Value| json!({"type": "event_msg", "payload": payload});
    let prompt = |text: &str| event(json!({"type": "user_message", "message": text}));
    let back = |turns: u64| event(json!({"type": "thread_rolled_back", "num_turns": turns}));
    let codex = [prompt("a"), prompt("b"), prompt("c"), back(1), prompt("d"), back(2), prompt("e")];
    assert_eq!(marked(&extract(lines(&codex)), "rewound"), ["b", "c", "d"]);

    let prompt = |id: &str| json!({"id": id, "type": "user", "content": id});
    let header = json!({"sessionId": "s", "projectHash": "h"});
    let gemini =
        [header, prompt("a"), prompt("b"), prompt("c"), json!({"$rewindTo": "b"}), prompt("d")];
    assert_eq!(marked(&extract(lines(&gemini)), "rewound"), ["b", "c"]);

    let prompt = |id: &str, parent: Option<&str>| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": "user", "content": id}});
    let header = json!({"type": "session", "id": "s", "timestamp": "2026-03-01T10:00:00Z"});
    let pi = [
        header,
        prompt("a", None),
        prompt("b", Some("a")),
        prompt("c", Some("a")),
        prompt("d", Some("b")),
    ];
    assert_eq!(marked(&extract(lines(&pi[..4])), "rewound"), ["b"]);
    assert_eq!(marked(&extract(lines(&pi)), "rewound"), ["c"]);
}

#[test]
fn the_recorded_rewinds_are_found_and_no_others() {
    for (folder, expected) in [
        ("claude-2.1.358-interactive/home", &["Add pears", "Pears added."][..]),
        ("codex-0.142.5/back", &["drop the table", "reply 1"]),
        (
            "codex-0.177.3-lifecycle/home",
            &["Now rewrite everything with it.", "That would be a large change."],
        ),
        ("claude-2.1.358/home", &[]),
        ("claude-2.0.76/home", &[]),
        ("claude-1.0.128/home", &[]),
        ("pi-1.10.0/home", &[]),
    ] {
        let Some(home) = recording(folder) else { return };
        let events = World::new().records(&format!("extract {}", home.display()));
        assert_eq!(marked(&events, "rewound"), expected, "{folder}");
    }
}
