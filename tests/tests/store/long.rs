//! A large log is not read whole at each turn. What is listed and found must be as if it were.

use daybook_tests::{Transcript, World};
use serde_json::json;

/// About 9 MB, in 30 turns.
fn long_session() -> Transcript {
    long_session_after(Transcript::new(1), 30)
}

fn long_session_after(start: Transcript, turns: u32) -> Transcript {
    let turn = |session: Transcript, number| {
        let padding = json!({"type": "progress", "data": {"output": "the same. ".repeat(30_000)}});
        session
            .prompt(&format!("Find walrus {number}"))
            .shell("ls /srv/old", "walrus", 0)
            .row(padding)
            .reply("Done.")
    };
    (0..turns).fold(start, turn)
}

fn state(world: &World) -> String {
    world.ok("store list --subagents; store list --root /srv/new; search --matches --exact walrus --limit 999 | sort")
}

/// Imports the session, compares the cache with one that is made afresh, and returns whether the
/// import read only the end.
#[track_caller]
fn reads_only_the_end(world: &World, session: &Transcript) -> bool {
    session.save(world);
    let was_partial = world.ok("store add --quiet; store cache").contains("\"tail_updates\":1");
    let kept = state(world);
    world.ok("rm -r .daybook/cache; store add");
    assert_eq!(kept, state(world));
    was_partial
}

#[test]
fn new_turns_are_indexed_alone_unless_they_touch_old_ones() {
    let (world, mut session) = (World::new(), long_session());
    assert!(!reads_only_the_end(&world, &session));

    let brief =
        json!({"type": "user", "isSidechain": true, "message": {"content": "A walrus brief"}});
    world.write(
        &session.path().replace(".jsonl", "/subagents/agent-a1.jsonl"),
        Transcript::new(1).row(brief).text(),
    );
    session =
        session.prompt("One more walrus").shell("cat /srv/new/.env", "walrus=1", 0).reply("Done.");
    assert!(reads_only_the_end(&world, &session));
    session = session.prompt("And the last walrus").reply("Done.");
    assert!(reads_only_the_end(&world, &session));

    let (early_prompt, early_parent) =
        (session.rows[50].clone(), session.rows[50]["parentUuid"].clone());
    session = session.row(json!({"type": "custom-title", "customTitle": "The walrus hunt"}));
    assert!(!reads_only_the_end(&world, &session));
    session.rows.push(early_prompt);
    assert!(!reads_only_the_end(&world, &session));
    session = session.row(json!({"type": "user", "parentUuid": early_parent, "message": {"role": "user", "content": "Rewind the walrus"}}));
    assert!(!reads_only_the_end(&world, &session));
}

#[test]
fn an_edit_that_keeps_the_size_is_noticed_in_a_large_log() {
    let (world, session) = (
        World::new(),
        long_session().row(json!({"type": "progress", "data": " ".repeat(8 << 20)})),
    );
    session.save(&world);
    world.ok("store add");
    let scrubbed = session.prompt("More");
    world.write(&scrubbed.path(), scrubbed.text().replace("walrus 7", "XXXXXX 7"));
    world.ok(&format!("store add && store cat 00000001 | cmp - {}", scrubbed.path()));
}

#[test]
fn a_secret_from_the_middle_of_the_log_is_not_shown_in_a_new_turn() {
    let start = long_session_after(Transcript::new(1), 2).shell("cat .env", "A=q7Zk2m9XbT4w", 0);
    let (world, session) = (World::new(), long_session_after(start, 30));
    assert!(!reads_only_the_end(&world, &session));
    assert!(reads_only_the_end(&world, &session.prompt("Which?").reply("The walrus q7Zk2m9XbT4w")));
    assert!(state(&world).contains("The walrus [REDACTED]"));
}

#[test]
fn a_new_turn_has_its_number_although_earlier_usage_is_numbered_after_it() {
    let usage = json!({"input_tokens": 7, "output_tokens": 3});
    let reply = json!({"id": "msg_helper", "role": "assistant", "content": [], "usage": usage});
    let message = json!({"type": "assistant", "message": reply});
    let data = json!({"type": "agent_progress", "agentId": "a1", "message": message});
    let start =
        long_session_after(Transcript::new(1), 2).row(json!({"type": "progress", "data": data}));
    let (world, session) = (World::new(), long_session_after(start, 30));
    assert!(!reads_only_the_end(&world, &session));
    assert!(reads_only_the_end(&world, &session.prompt("One more walrus").reply("Done.")));
}
