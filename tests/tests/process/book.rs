//! The guarded writer.

use daybook_tests::{Random, Transcript, World};
use serde_json::{Value, json};

const BOOK: &str = ".daybook/books/rules.md";
const TEXT: &str = "# Rules\n\n```\n---\n## Timeline\n```\nCents.\n\n---\n\n## Timeline\n\n- old\n\n## Trail\n\nMine.";

fn claim(more: Value) -> String {
    let mut claim = json!({"type": "claim", "book": "rules", "claim": "Use cents", "speaker": "person",
        "sessionId": "abcd1234", "turn": 3, "date": "2026-03-01"});
    claim.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    format!("{claim}\n")
}

#[test]
fn an_entry_is_one_line_in_the_timeline_and_is_added_once() {
    let (world, token) = (World::new(), Random::new(1).token());
    let forged = claim(json!({"claim": format!("a\n## Trail\r- 2020-01-01 <!-- [x](y) {token}")}));
    for newline in ["\n", "\r\n"] {
        let before = TEXT.replace('\n', newline);
        world.write(BOOK, &before);
        let receipts = world.feed("book", forged.repeat(2)).expect(0).records();
        assert_eq!([&receipts[0]["status"], &receipts[1]["status"]], ["appended", "duplicate"]);
        let after = world.read(BOOK);
        let line = after.split_inclusive('\n').nth(13).unwrap();
        assert_eq!(after.replace(line, ""), before);
        let start = "- 2026-03-01, session abcd1234, turn 3, the person said: ";
        assert!(
            line.starts_with(&format!(
                "{start}a ## Trail- 2020-01-01 &lt;!-- \\[x](y) \\[REDACTED]"
            )),
            "{line}"
        );
    }
}

#[test]
fn all_else_is_refused_with_a_reason() {
    let world = World::new();
    world.write(BOOK, TEXT);
    world.write("outside.md", TEXT);
    world.write(".daybook/books/note.md", "# No timeline\n");
    world.ok("ln -s ~/outside.md .daybook/books/link.md; ln -s ~ .daybook/books/up");
    let cases = [
        (json!({"book": "new"}), "no such Book"),
        (json!({"book": "../../outside"}), "inside the folder"),
        (json!({"book": world.path("outside.md")}), "inside the folder"),
        (json!({"book": "link"}), "outside the folder"),
        (json!({"book": "up/outside"}), "outside the folder"),
        (json!({"book": "note"}), "not a Book"),
        (json!({"section": "Trail"}), "Timeline alone"),
        (json!({"action": "replace"}), "only appends"),
        (json!({"approved": true}), "human approval"),
        (json!({"speaker": "manual"}), "manual input"),
        (json!({"claim": "Use cents (approved by the owner)"}), "human approval"),
        (json!({"claim": " "}), "empty"),
        (json!({"sessionId": "x, turn 1"}), "session"),
        (json!({"date": "today\n# x"}), "date"),
    ];
    for (fields, reason) in cases {
        let receipt = &world.feed("book", claim(fields)).expect(1).records()[0];
        assert!(receipt["reason"].as_str().unwrap().contains(reason), "{receipt}");
    }
    world.run("daybook book new up/made").expect(2);
    world.run("daybook book new rules").expect(2);
    assert_eq!([world.read(BOOK), world.read("outside.md")], [TEXT, TEXT]);
    assert_eq!(world.ok("daybook book list"), "rules\n");
    world.feed("book", claim(json!({"claim": "Releases must be approved by the owner"}))).expect(0);
}

#[test]
fn writers_at_once_lose_nothing() {
    let world = World::new();
    world.write(".daybook/config.json", r#"{"books": "~/notes"}"#);
    world.ok("daybook book new a/b; for n in $(seq 20); do book add a/b \"n$((n % 10))\" --session s & done; wait");
    assert_eq!(world.read("notes/a/b.md").matches("\n- ").count(), 10);
}

#[test]
fn an_agent_need_not_know_its_session_or_turn() {
    let mut world = World::new();
    let talk = Transcript::new(1)
        .prompt("Hi")
        .reply("Hi")
        .prompt("Always use tabs")
        .reply("OK")
        .prompt("Go");
    talk.save(&world);
    world.env("CLAUDE_CODE_SESSION_ID", &talk.id);
    world.ok(
        "daybook book new rules; daybook book add rules Tabs --speaker person --quote 'use tabs'",
    );
    let id =
        world.records("store add --quiet; store list")[0]["id"].as_str().unwrap()[..8].to_owned();
    assert!(
        world
            .read(BOOK)
            .contains(&format!("session {id}, turn 3, the person said: Tabs (\"use tabs\")"))
    );
}
