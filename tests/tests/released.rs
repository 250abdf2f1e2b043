//! A library that a release wrote must always open with nothing lost. Never change or remake a fixture.
//!
//! `library-1` is from 0.1.0. It holds Claude Code sessions 1 (with a subagent, spilled output, a backup and a deleted summary),
//! 2 (grown, and summarized), 3 (rewritten) and 4 (forgotten), an event stream of 5, and Codex's 6.
//! What was deleted or forgotten is still there, as a copying tool would leave it.
//!
//! `library-2` is from 0.2.0. It holds a Claude Code session, and a fork of it that is a delta.

use daybook_tests::{World, checkout};
use serde_json::{Value, json};

fn opened() -> World {
    let world = World::new();
    world.ok(&format!("cp -R {}/tests/fixtures/library-1 .daybook", checkout().display()));
    world
}

fn table(world: &World, script: &str, fields: &[&str]) -> Value {
    let outcome = world.run(script).expect(0);
    assert_eq!(outcome.stderr, "", "{script}");
    let row = |record: &Value| fields.iter().map(|&name| record[name].clone()).collect::<Value>();
    outcome.records().iter().map(row).collect()
}

#[test]
fn it_verifies_and_lists_its_sessions() {
    let world = opened();
    assert_eq!(table(&world, "store verify", &["sessions", "damaged"]), json!([[5, []]]));
    let fields = ["agent", "version", "title", "updated", "prompts", "tokens"];
    let expected = json!([
        ["codex", 1, "Rename the quokka route", "2026-03-06T10:00:00.000Z", 1, 0],
        ["claude", 1, "Ship the lemming release", "2026-03-05T10:00:01.000Z", 1, 15],
        ["claude", 1, "The pangolin plan", "2026-03-03T10:00:01.000Z", 1, 15],
        ["claude", 2, "The okapi plan", "2026-03-03T10:00:00.000Z", 1, 0],
        ["claude", 1, "Keep prices in cents", "2026-03-02T10:00:03.000Z", 2, 30],
        ["claude", 1, "Check the marmot totals", "2026-03-01T10:00:11.000Z", 0, 15],
        ["claude", 1, "Count the orders", "2026-03-01T10:00:03.000Z", 1, 30],
    ]);
    assert_eq!(table(&world, "store list --all-versions --subagents", &fields), expected);
}

#[test]
fn every_file_comes_back_under_its_id() {
    let world = opened();
    // What `cksum` said of the sources.
    for (file, sum) in [
        ("e07ded16", "2390726574 1797"),
        ("e121996d", "3956916043 794"),
        ("e07ded16 --file tool-results/orders.txt", "415498812 10"),
        ("e07ded16 --file file-history/0123456789abcdef@v1", "4188793837 11"),
        ("a0015fc9", "1053018934 1559"),
        ("bcdffdf5@1", "2182673444 763"),
        ("bcdffdf5@2", "3722780997 305"),
        ("08c9ffc1", "2289180332 3231"),
        ("61d76d08", "4048753118 441"),
    ] {
        assert_eq!(world.ok(&format!("store cat {file} | cksum")).trim(), sum, "{file}");
    }
}

#[test]
fn its_text_is_found_except_what_was_deleted_or_forgotten() {
    let world = opened();
    for (word, id, version, kind) in [
        ("axolotl", "e07ded16", 1, "output"),
        ("'They add up' --exact", "e07ded16", 1, "reply"),
        ("税", "a0015fc9", 1, "prompt"),
        ("kestrel", "a0015fc9", 1, "summary"),
        ("pangolin", "bcdffdf5", 1, "prompt"),
        ("okapi", "bcdffdf5", 2, "prompt"),
        ("lemming", "08c9ffc1", 1, "prompt"),
        ("quokka", "61d76d08", 1, "prompt"),
    ] {
        let [hit] = &world.records(&format!("search --matches {word}"))[..] else {
            panic!("{word}")
        };
        assert!(hit["sessionId"].as_str().unwrap().starts_with(id), "{hit}");
        assert_eq!((&hit["version"], &hit["kind"]), (&json!(version), &json!(kind)), "{word}");
    }
    world.run("search narwhal capybara").expect(1);
    let summary = &world.records("store summaries a0015fc9")[1];
    assert_eq!(summary["answer"]["narrative"], "We chose the kestrel rounding.");
    assert_eq!((&summary["model"], &summary["cost"]["usd"]), (&json!("fake-model"), &json!(0.01)));
}

#[test]
fn its_sessions_go_on_growing_and_it_syncs() {
    let world = opened();
    let path = ".claude/projects/-home-dev-shop/00000002-0000-4000-8000-000000000000.jsonl";
    let row = json!({"type": "user", "message": {"role": "user", "content": "later"}});
    let grown = format!("{}{row}\n", world.ok("store cat a0015fc9"));
    world.write(path, &grown);
    world.ok("store add && store sync other && store verify --library other");
    assert_eq!(world.ok("store cat --library other a0015fc9@1"), grown);
    assert_eq!(world.ok("store list --library other"), world.ok("store list"));
}

#[test]
fn format_2_opens_whole_and_syncs_with_format_1() {
    let world = opened();
    world.ok(&format!("cp -R {}/tests/fixtures/library-2 two", checkout().display()));
    let has_both = |library: &str| {
        // What `cksum` said of the sources.
        for (id, sum) in [("00000021", "525319785 77747"), ("00000022", "2401780139 88295")] {
            assert_eq!(
                world.ok(&format!("store cat --library {library} {id} | cksum")).trim(),
                sum
            );
        }
        assert_eq!(world.records(&format!("search --library {library} dormouse")).len(), 2);
        world.ok(&format!("store verify --library {library}"));
    };
    has_both("two");
    world.ok("store sync two");
    has_both(".daybook");
    assert_eq!(world.ok("store list --library two"), world.ok("store list"));
    assert_eq!(world.read(".daybook/library/format.json").trim(), r#"{"format":1}"#);
}
