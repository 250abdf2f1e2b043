//! Where pi's sessions are, and how long Gemini keeps one that was restored.

use daybook_tests::World;
use serde_json::json;

const ID: &str = "0199aaaa-0000-7000-8000-000000000001";

#[test]
fn pis_chosen_folder_is_imported_and_restored_into() {
    for (folder, choice) in [
        ("chats", "export PI_CODING_AGENT_SESSION_DIR=$HOME/chats"),
        (".pi/agent/sessions", "export PI_CODING_AGENT_SESSION_DIR='~/.pi/agent/sessions'"),
        (
            "chats",
            r#"mkdir -p .pi/agent; echo '{"sessionDir": "~/chats"}' >.pi/agent/settings.json"#,
        ),
    ] {
        let world = World::new();
        let time = "2026-03-01T10:00:00.000Z";
        let header =
            json!({"type": "session", "version": 3, "id": ID, "timestamp": time, "cwd": "/p"});
        let prompt = json!({"type": "message", "id": "a1", "timestamp": time, "message": {"role": "user", "content": "Hi"}});
        let (path, text) = (
            format!("{folder}/2026-03-01T10-00-00-000Z_{ID}.jsonl"),
            format!("{header}\n{prompt}\n"),
        );
        world.write(&path, &text);
        let report = world.records(&format!("{choice}; store add")).pop().unwrap();
        assert_eq!((&report["new"], &report["unchanged"]), (&json!(1), &json!(0)), "{choice}");
        world.ok(&format!("{choice}; rm -r {folder}; daybook restore {ID}"));
        assert_eq!(world.read(&path), text);
    }
}

#[test]
fn restoring_an_old_gemini_session_says_that_gemini_will_delete_it() {
    let world = World::new();
    let time = "2020-03-01T10:00:00.000Z";
    let header = json!({"sessionId": ID, "projectHash": "a", "startTime": time, "lastUpdated": time, "kind": "main"});
    let prompt =
        json!({"id": "m1", "timestamp": time, "type": "user", "content": [{"text": "Hi"}]});
    world.write(
        ".gemini/tmp/shop/chats/session-2020-03-01T10-00-0199aaaa.jsonl",
        format!("{header}\n{prompt}\n"),
    );
    world.ok("daybook import");
    for (retention, is_warned) in [
        (json!({}), true),
        (json!({"enabled": false}), false),
        (json!({"maxAge": "36500d"}), false),
    ] {
        world.write(
            ".gemini/settings.json",
            json!({"general": {"sessionRetention": retention}}).to_string(),
        );
        let said = world.run(&format!("rm -r .gemini/tmp; daybook restore {ID}")).expect(0).stderr;
        assert_eq!(said.contains("Gemini deletes sessions older than 30d"), is_warned, "{said}");
    }
}
