//! Which version of a session is read, after its source was edited, cut, deleted or continued.

use std::fs::File;

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::{import, only_session};

pub const PASSWORD: &str = "correct horse battery staple of the old stable";

pub fn world_with_agent() -> World {
    let world = World::new();
    world.program("claude", include_str!("../../fixtures/fake-claude"));
    world
}

/// A prompt and a reply for each text.
pub fn talk(texts: &[&str]) -> Transcript {
    more(Transcript::new(1), texts)
}

fn more(session: Transcript, texts: &[&str]) -> Transcript {
    texts
        .iter()
        .fold(session, |session, text| session.prompt(&format!("About {text}")).reply("Noted."))
}

fn without_rows(mut session: Transcript, rows: std::ops::Range<usize>) -> Transcript {
    session.rows.drain(rows);
    session
}

/// Checks that every way of reading the session gives `expected`, with or without a cache.
#[track_caller]
fn assert_reads_as(world: &World, expected: &Transcript, absent: &str) {
    let prompts = expected.rows.iter().filter_map(|row| row["message"]["content"].as_str());
    let prompts: Vec<&str> = prompts.collect();
    for script in [
        "daybook process >&2; cat $(ls -t fake-claude/*/prompt | head -1)",
        "daybook show 00000001",
        "daybook export 00000001",
    ] {
        let text = world.ok(script);
        assert!(prompts.iter().all(|prompt| text.contains(prompt)), "{script}: {text}");
        assert!(!text.contains(absent), "{script}: {text}");
    }
    let listed = only_session(world);
    assert_eq!((&listed["prompts"], &listed["cwd"]), (&json!(prompts.len()), &json!(expected.cwd)));
    assert_eq!(world.records("store list | mark state")[0]["state"], "done");
    world.ok("rm -r .daybook/cache");
    assert_eq!(only_session(world), listed);
    world.ok("rm -r .claude; daybook restore 00000001");
    assert_eq!(world.read(&expected.path()), expected.text());
    assert_eq!(world.ok("store add >&2; store cat 00000001"), expected.text());
}

#[test]
fn a_scrubbed_session_reads_without_its_secret() {
    let leaky = || talk(&["deploys", PASSWORD, "caches"]);
    for scrubbed in [
        talk(&["deploys", "XXX", "caches"]),
        talk(&["deploys", "XXX", "caches", "later"]),
        without_rows(leaky(), 2..4),
        without_rows(more(leaky(), &["later"]), 2..4),
        without_rows(more(leaky(), &["later"]), 2..6),
    ] {
        let world = world_with_agent();
        leaky().save(&world);
        import(&world);
        scrubbed.save(&world);
        assert_reads_as(&world, &scrubbed, PASSWORD);
        let id = only_session(&world)["id"].as_str().unwrap()[..8].to_owned();
        assert!(world.ok("daybook show 00000001").contains(&format!("{id}@1")));
        assert!(world.ok("daybook show 00000001@1").contains(PASSWORD));
    }
}

#[test]
fn turns_after_a_scrub_are_summarized_although_the_session_is_no_longer() {
    let world = world_with_agent();
    talk(&["deploys", PASSWORD, PASSWORD, "caches"]).save(&world);
    world.ok("daybook process");
    let scrubbed = without_rows(talk(&["deploys", PASSWORD, PASSWORD, "caches", "later"]), 2..6);
    scrubbed.save(&world);
    assert_reads_as(&world, &scrubbed, PASSWORD);
    world.ok("daybook process");
    assert_eq!(world.read("fake-claude/calls"), "1\n2\n");
}

#[test]
fn a_moved_project_is_read_from_its_new_place() {
    let world = world_with_agent();
    let old = format!("/home/dev/{}", "long/".repeat(35));
    more(Transcript::new(1).in_folder(&old), &["one", "two", "three"]).save(&world);
    world.ok("store add; rm -r .claude");
    let moved = talk(&["one", "two", "three", "four"]);
    moved.save(&world);
    assert_reads_as(&world, &moved, "long/");
    assert_eq!(only_session(&world)["sourceGone"], false);
}

#[test]
fn turns_before_and_after_a_clean_up_are_one_session() {
    let texts = ["one", "two", "three", "four", "five"];
    let world = world_with_agent();
    for (end, deleted) in [(2, 0), (3, 4), (4, 4), (5, 8)] {
        without_rows(talk(&texts[..end]), 0..deleted).save(&world);
        import(&world);
    }
    assert_eq!(world.ok("store cat 00000001@3"), without_rows(talk(&texts), 0..8).text());
    assert_eq!(world.records("search --matches --exact 'About two'").len(), 1);
    assert_eq!(world.records("store restore 00000001")[0]["extended"].as_array().unwrap().len(), 1);
    assert_eq!(world.read(&talk(&[]).path()), talk(&texts).text());
    assert_reads_as(&world, &talk(&texts), PASSWORD);
}

#[test]
fn scrubbing_the_turns_after_a_clean_up_keeps_those_before_it() {
    let world = world_with_agent();
    talk(&["one", "two"]).save(&world);
    for text in [PASSWORD, "XXX"] {
        import(&world);
        without_rows(talk(&["one", "two", text]), 0..4).save(&world);
    }
    assert_reads_as(&world, &talk(&["one", "two", "XXX"]), PASSWORD);
}

#[test]
fn a_stub_reads_as_its_full_self_and_may_go_on() {
    let texts = ["one", "two", "three", "four"];
    let (full, bookkeeping) =
        (talk(&texts[..3]), json!({"type": "last-prompt", "sessionId": talk(&[]).id}));
    for stub in [
        without_rows(talk(&texts[..3]), 1..6).text(),
        without_rows(talk(&texts[..3]), 0..5).text(),
        format!("{bookkeeping}\n"),
        format!("{}{bookkeeping}\n", talk(&texts[..2]).text()),
    ] {
        let world = world_with_agent();
        full.save(&world);
        import(&world);
        world.write(&full.path(), stub);
        assert_reads_as(&world, &full, PASSWORD);
    }
    let world = world_with_agent();
    full.save(&world);
    import(&world);
    without_rows(talk(&texts), 1..6).save(&world);
    assert_reads_as(&world, &talk(&texts), PASSWORD);
}

/// A desk whose library has been synced with a laptop's, on which the session went on.
fn desk_and_laptop(laptop_folder: &str) -> (World, Transcript) {
    let world = World::new();
    world.program("claude", "#!/bin/sh\necho started\n");
    talk(&["one"]).save(&world);
    let continued = talk(&["one", "two", "three"]);
    world.write(
        &format!("laptop/projects/{laptop_folder}/{}.jsonl", continued.id),
        continued.text(),
    );
    world.ok("store add && store add --library other laptop && store sync other && rm -r laptop");
    (world, continued)
}

const RESUME: &str = "daybook resume --cwd . 00000001";

#[test]
fn resume_extends_a_stale_file() {
    for laptop_folder in ["-home-dev-shop", "-Users-dev-shop"] {
        let (world, continued) = desk_and_laptop(laptop_folder);
        world.ok("rm -r .daybook/cache");
        assert!(world.run(&format!("{RESUME} --print")).stderr.contains("lacks some of its turns"));
        assert_eq!(only_session(&world)["versions"], 1);
        let outcome = world.run(RESUME).expect(0);
        assert!(outcome.stdout == "started\n" && outcome.stderr.contains("added the turns"));
        assert_eq!(world.ok("cat .claude/projects/*/*.jsonl"), continued.text());
    }
}

#[test]
fn a_stale_file_that_is_in_use_is_left_alone() {
    let (world, continued) = desk_and_laptop("-home-dev-shop");
    let assert_refused = || {
        let outcome = world.run(RESUME).expect(2);
        assert!(outcome.stdout.is_empty() && outcome.stderr.contains("in use"));
        assert_eq!(world.read(&continued.path()), talk(&["one"]).text());
    };
    let open = File::open(world.path(&continued.path())).unwrap();
    assert_refused();
    drop(open);
    let process = json!({"pid": std::process::id(), "sessionId": continued.id});
    world.write(&format!(".claude/sessions/{}.json", std::process::id()), process.to_string());
    assert_refused();
}

#[test]
fn resume_names_the_choice_between_sessions_that_diverged() {
    let at = |time: &str| {
        let message = json!({"role": "user", "content": "On the desk"});
        talk(&["one"])
            .row(json!({"type": "user", "uuid": "desk", "timestamp": time, "message": message}))
    };
    let (world, continued) = desk_and_laptop("-home-dev-shop");
    at("2026-03-02T10:00:02.000Z").save(&world);
    let error = world.run(RESUME).expect(2).stderr;
    assert!(error.contains("diverged") && error.contains(&continued.path()), "{error}");
    let choices: Vec<&str> =
        error.split("daybook resume ").skip(1).map(|rest| &rest[..10]).collect();
    assert_eq!(world.ok(&format!("daybook resume --cwd . {}", choices[0])), "started\n");
    world.ok(&format!("mv {} away && daybook resume --cwd . {}", continued.path(), choices[1]));
    assert_eq!(world.read(&continued.path()), continued.text());

    let (world, _) = desk_and_laptop("-home-dev-shop");
    at("2026-03-09T10:00:00.000Z").save(&world);
    let warning = world.run(RESUME).expect(0).stderr;
    assert!(warning.contains("diverged") && warning.contains("@1'"), "{warning}");
}

#[test]
fn a_side_file_that_the_library_has_lost_is_named_and_the_rest_comes_back() {
    let (world, session) = (World::new(), talk(&["one"]));
    world.program("claude", "#!/bin/sh\necho started\n");
    session.save(&world);
    world.write(&session.path().replace(".jsonl", "/tool-results/big.txt"), "spilled");
    world.write(&session.path().replace(".jsonl", "/tool-results/kept.txt"), "kept");
    world
        .ok(&format!("store add; rm .daybook/library/pieces/{}.zst", base::id::digest(b"spilled")));
    for (command, status) in [("daybook restore 00000001", 1), (RESUME, 0)] {
        let outcome = world.run(&format!("rm -r .claude; {command}")).expect(status);
        assert!(outcome.stderr.contains("big.txt: not restored"), "{}", outcome.stderr);
        assert_eq!(world.read(&session.path()), session.text());
        assert_eq!(world.ok("cat .claude/projects/*/*/tool-results/*"), "kept");
    }
}
