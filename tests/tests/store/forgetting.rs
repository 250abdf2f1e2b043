//! Forgetting one version, and leaving no trace of what is forgotten.

use daybook_tests::{Transcript, World, checkout};
use serde_json::json;

use crate::versions::{PASSWORD, talk, world_with_agent};
use crate::{import, only_session};

/// Whether any file under these paths holds the text, compressed or not.
fn holds(world: &World, paths: &str, text: &str) -> bool {
    world.ok(&format!("find {paths} -type f -exec zstd -dcf {{}} \\; ; true")).contains(text)
}

fn type_prompt(world: &World, session: &Transcript, prompt: &str) {
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": session.id, "cwd": session.cwd, "prompt": prompt});
    world.feed("hook-log", payload.to_string()).expect(0);
}

/// The manual's commands for removing a secret.
fn recipe() -> String {
    let page = std::fs::read_to_string(checkout().join("man/daybook-store.1")).unwrap();
    let mut blocks = page.split("\n.Bd -literal -offset indent\n");
    let block = blocks.find(|block| block.starts_with("daybook restore $id")).unwrap();
    block
        .split("\n.Ed")
        .next()
        .unwrap()
        .replace("rl hunter2", "rl stable")
        .replace("hunter2", PASSWORD)
}

#[test]
fn the_manual_removes_a_secret_even_if_the_source_is_gone() {
    for lose_source in [":", "rm -r .claude"] {
        let (world, session) = (world_with_agent(), talk(&["deploys", PASSWORD]));
        session.save(&world);
        type_prompt(&world, &session, PASSWORD);
        let answer = json!({"title": "Deploys", "summary": PASSWORD, "narrative": PASSWORD, "decisions": [], "problems": [], "sections": []});
        world.write("fake-claude/answer.json", answer.to_string());
        world.ok("daybook process && daybook story shop && daybook search stable");
        world.ok(&format!("set -e; {lose_source}; id=00000001; {}", recipe()));
        assert!(!holds(&world, ".daybook .claude agent-sessions.md", PASSWORD));
        assert!(world.read("agent-sessions.md").contains("About deploys"));
        assert_eq!(world.ok("store cat 00000001"), talk(&["deploys", "XXX"]).text());
        assert_eq!(world.records("store verify")[0].get("strays"), None);
    }
}

#[test]
fn a_secret_in_a_side_file_goes_with_its_version() {
    let (world, session) = (World::new(), talk(&["one"]));
    session.save(&world);
    for text in [PASSWORD, "XXX"] {
        world.write(&session.path().replace(".jsonl", "/tool-results/a.txt"), text);
        import(&world);
    }
    world.ok("daybook forget 00000001@1");
    assert!(!holds(&world, ".daybook", PASSWORD));
    talk(&["one", "two"]).save(&world);
    assert_eq!(import(&world), [0, 1, 0]);
}

#[test]
fn a_forgotten_version_does_not_come_back() {
    let world = World::new();
    for texts in [&[PASSWORD][..], &[PASSWORD, "two"]] {
        talk(texts).save(&world);
        world.ok(&format!("store add; cp -R .claude backup{}", texts.len()));
    }
    talk(&[PASSWORD, "two", "on the laptop"]).save(&world);
    world.ok("store sync other && store add --library other");
    talk(&["XXX", "two"]).save(&world);
    assert!(world.ok("store add >&2; daybook forget 00000001@1").contains("Forgot version 1 of"));
    for script in ["daybook import backup1", "daybook import backup2"] {
        assert!(world.run(script).expect(0).stderr.contains("forgotten version"));
    }
    world.ok("store sync other; store forget 00000001@1");
    assert!(!holds(&world, ".daybook", PASSWORD));
    assert_eq!(world.records("store list --library other")[0]["versions"], 1);

    let doctor = world.run("daybook --library other doctor").stdout;
    let line = doctor.lines().find(|line| line.contains(" forget ")).expect(&doctor);
    world.ok(&line[line.find("daybook").unwrap()..]);
    assert!(!holds(&world, "other", PASSWORD));
    world.ok("store verify --library other && store forget 00000001@2");
    talk(&["YYY"]).save(&world);
    import(&world);
    assert_eq!(only_session(&world)["version"], 3);
}

#[test]
fn forgetting_one_branch_keeps_the_other_and_its_number() {
    let world = World::new();
    talk(&["one"]).save(&world);
    world.ok("store add && store sync other");
    for (library, text) in [("other", "left"), (".daybook", "right")] {
        talk(&["one", text]).save(&world);
        world.ok(&format!("store add --library {library}"));
    }
    let second = world.ok("store sync other >&2 && store cat 00000001@2");
    world.ok("store forget 00000001@1 && store forget 00000001@1 && store verify");
    assert_eq!(world.ok("rm -r .daybook/cache; store cat 00000001@2"), second);
    assert_eq!(only_session(&world)["versions"], 1);
}

#[test]
fn forgetting_a_version_that_the_agent_still_has_says_so() {
    let world = World::new();
    talk(&[PASSWORD]).save(&world);
    assert!(
        world.run("store add; store forget 00000001@1").expect(0).stderr.contains("still holds")
    );
    assert_eq!(import(&world), [0, 0, 0]);
    talk(&["XXX"]).save(&world);
    assert_eq!(import(&world), [1, 0, 0]);
}

#[test]
fn cached_answers_and_conflict_copies_go_and_orphans_are_named() {
    let world = world_with_agent();
    talk(&["capybaras"]).save(&world);
    Transcript::new(2).prompt("Of walruses").save(&world);
    world.ok("daybook process && daybook story shop && daybook rewind --project shop --summary 1");
    world.ok("cd .daybook; for file in library/*/*.zst cache/text/* cache/catalog; do
           cp $file ${file%.zst}.sync-conflict-20260301-101010-ABCDEFG.zst
           cp $file \"${file%.zst} (Ann's conflicted copy 2026-03-01).zst\"
         done");
    let orphan = format!(".daybook/library/pieces/{}.zst", base::id::digest(b"half a copy"));
    world.write(&orphan, zstd::encode_all(&b"half a copy"[..], 1).unwrap());
    assert!(world.run("daybook forget 00000001").expect(0).stderr.contains("daybook verify"));
    assert!(
        !holds(&world, ".daybook", "capybaras") && !holds(&world, ".daybook", "Fake paragraph")
    );
    let report = world.ok("daybook verify");
    assert!(report.contains(&orphan) && report.contains("conflicted copy"), "{report}");
    assert!(world.ok("store cat 00000002").contains("walruses"));
}

#[test]
fn forgetting_in_a_copy_leaves_the_owners_ledger() {
    let (world, session) = (World::new(), talk(&["one"]));
    session.save(&world);
    type_prompt(&world, &session, "About one");
    world.ok("store add && store sync a && store sync b");
    world.ok("daybook --library a forget 00000001 && store forget --library b 00000001");
    assert!(world.read("agent-sessions.md").contains(&session.id));
    world.ok("daybook --library .daybook forget 00000001");
    assert_eq!(world.read("agent-sessions.md"), "");
}

#[test]
fn a_new_pattern_cleans_what_was_written_before_it() {
    let (world, session) = (world_with_agent(), talk(&["ACME-4711"]));
    session.save(&world);
    for prompt in ["ACME-4711", "Use ACME-4711 again"] {
        type_prompt(&world, &session, prompt);
    }
    let ledger = format!("# My notes\r\n{}", world.read("agent-sessions.md"));
    world.write("agent-sessions.md", &ledger);
    let answer = json!({"title": "T", "summary": "S", "narrative": "ACME-4711", "decisions": [], "problems": [], "sections": [{"heading": "H", "paragraphs": ["ACME-4711"]}]});
    world.write("fake-claude/answer.json", answer.to_string());
    world.ok("daybook process && daybook story shop");
    assert!(holds(&world, ".daybook/state/answers", "ACME-4711"));
    world.write(".daybook/config.json", r#"{"redact_patterns": ["ACME-[0-9]+"]}"#);
    world.ok("daybook import");
    assert!(!holds(&world, ".daybook/state agent-sessions.md", "ACME-4711"));
    let mask = world.feed("redact --text", "ACME-4711").stdout;
    assert_eq!(world.read("agent-sessions.md"), ledger.replace("ACME-4711", mask.trim()));
    assert_eq!(world.records("cat .daybook/state/journal.jsonl").len(), 2);
}
