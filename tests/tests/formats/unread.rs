//! Nothing read is not success, and damage is reported once.

use daybook_tests::{Transcript, World};
use serde_json::json;

use super::lines;

#[test]
fn talk_in_an_unknown_shape_is_reported_and_never_restored() {
    let world = World::new();
    let message = json!({"role": "user", "body": [{"text": "Raise the limit"}]});
    let path = Transcript::new(1).row(json!({"type": "user", "message": message})).save(&world);
    Transcript::new(2).prompt("<command-name>/clear</command-name>").save(&world);
    let outcome = world.run("store add").expect(1);
    assert_eq!(outcome.stderr.matches("no message could be read").count(), 1, "{}", outcome.stderr);
    let counts = outcome.records().pop().unwrap();
    assert_eq!([&counts["new"], &counts["unread"], &counts["failed"]], [1, 1, 0]);
    assert!(
        world.run(&format!("extract {}", path.display())).expect(1).stderr.contains("no message")
    );
    assert!(world.run("daybook doctor").stdout.contains("no message could be read"));

    std::fs::remove_file(&path).unwrap();
    assert!(world.run("daybook restore 00000001").expect(2).stderr.contains("no message"));
    assert!(!path.exists());
    assert!(world.ok("store cat 00000001").contains("Raise the limit"));
}

#[test]
fn logs_of_agents_with_no_adapter_are_refused_by_name() {
    let message = json!({"message": {"role": "user", "content": "Hello"}});
    for (agent, text) in [
        (
            "Factory Droid",
            lines(&[json!({"type": "session_start", "owner": "dev"}), message.clone()]),
        ),
        (
            "Continue",
            format!(
                "{:#}",
                json!({"sessionId": "s", "workspaceDirectory": "/a", "history": [message]})
            ),
        ),
        (
            "Antigravity",
            lines(&[json!({"step_index": 0, "source": "USER_EXPLICIT", "content": "Hello"})]),
        ),
    ] {
        let world = World::new();
        world.write("logs/log.json", text);
        let outcome = world.run("daybook import logs");
        assert!(
            outcome.stderr.contains(&format!("log.json: this is a log of {agent},")),
            "{}",
            outcome.stderr
        );
        assert_eq!(world.ok("store list"), "");
    }
}

#[test]
fn damage_is_reported_by_import_and_doctor_and_not_by_show() {
    let world = World::new();
    let session = Transcript::new(1).prompt("Raise the limit").reply("Raised.");
    world.write(&session.path(), format!("{}not a row\n", session.text()));
    assert!(world.run("daybook import").expect(0).stderr.contains(".jsonl:3: "));
    assert_eq!(world.run("daybook show 00000001").expect(0).stderr, "");
    assert!(world.run("daybook doctor").stdout.contains(".jsonl:3: "));
}
