//! Archiving goes on through mistakes, catches up, and keeps to a bounded rate.

use daybook_tests::{Transcript, World, programs};
use serde_json::{Value, json};

use crate::{eventually, machine};

const CONFIG: &str = ".daybook/config.json";

/// Fires a hook, and returns what it printed.
fn fire(world: &World, event: &str, session: &Transcript) -> Value {
    let payload = json!({"hook_event_name": event, "session_id": session.id, "cwd": session.cwd,
        "transcript_path": world.path(&session.path())});
    world.feed("hook-log", payload.to_string()).expect(0).records().pop().unwrap_or_default()
}

/// Puts a copy of hook-log beside a `store` that logs its runs, and fails while `full` exists.
fn watch_imports(world: &World) {
    let programs = programs().display();
    world.ok(&format!("cp '{programs}/hook-log' bin/ && touch imports"));
    let script = format!(
        "#!/bin/sh\n[ \"$1\" != add ] || echo \"$*\" >>\"$HOME/imports\"\n\
         [ ! -e \"$HOME/full\" ] || {{ echo 'No space left on device' >&2; exit 2; }}\n\
         exec '{programs}/store' \"$@\"\n"
    );
    world.program("store", &script);
}

fn wait_for_jobs(world: &World) {
    eventually(world, "! ps -A -ww -o args= | grep \"[h]ook-log --library $HOME\"");
}

fn kept(world: &World) -> Vec<String> {
    let titles = world.records("store list").into_iter().map(|session| session["title"].clone());
    let mut titles: Vec<String> = titles.map(|title| title.as_str().unwrap().to_owned()).collect();
    titles.sort();
    titles
}

fn session_in(world: &World, number: u32, folder: &str) -> Transcript {
    let session = Transcript::new(number).in_folder(&format!("/w/{folder}")).prompt(folder);
    session.save(world);
    session
}

#[test]
fn after_a_typo_the_last_settings_hold_and_the_person_is_told() {
    let typos = [
        r#"{"skip_projects": ["acme", "globex",]}"#,
        r#"{"skip_projects": "globex"}"#,
        r#"{"skip_projects": ["globex"], "redact_patterns": ["a(b"]}"#,
    ];
    for typo in typos {
        let world = World::new();
        world.write(CONFIG, r#"{"skip_projects": ["acme"]}"#);
        fire(&world, "UserPromptSubmit", &Transcript::new(9));
        world.write(CONFIG, typo);
        let [shop, acme, globex] = [(1, "shop"), (2, "acme"), (3, "globex")]
            .map(|(number, folder)| session_in(&world, number, folder));
        for session in [&acme, &globex, &shop] {
            let told = fire(&world, "SessionStart", session)["systemMessage"].to_string();
            assert!(told.contains("config.json") && told.contains("last settings"), "{told}");
        }
        wait_for_jobs(&world);
        session_in(&world, 4, "blog");
        assert!(world.run("daybook import").expect(2).stderr.contains("config.json"));
        world.write(CONFIG, r#"{"skip_projects": ["acme", "globex"]}"#);
        assert_eq!(kept(&world), ["blog", "shop"], "{typo}");
        assert!(!world.read(".daybook/state/journal.jsonl").contains("globex"));
        assert_eq!(fire(&world, "SessionStart", &shop)["systemMessage"], Value::Null);
        wait_for_jobs(&world);
    }
}

#[test]
fn with_no_earlier_settings_archiving_waits_and_then_catches_up() {
    let world = World::new();
    world.write(CONFIG, "{skip_projects: ['acme']}");
    let (shop, acme) = (session_in(&world, 1, "shop"), session_in(&world, 2, "acme"));
    fire(&world, "Stop", &acme);
    let told = fire(&world, "SessionStart", &shop)["systemMessage"].to_string();
    assert!(told.contains("not archiving") && told.contains("config.json"), "{told}");
    assert!(!world.path(".daybook/library").exists());

    world.write(CONFIG, r#"{"skip_projects": ["acme"]}"#);
    fire(&world, "SessionStart", &Transcript::new(3));
    wait_for_jobs(&world);
    assert_eq!(kept(&world), ["shop"]);
}

#[test]
fn new_sessions_start_one_catch_up_in_an_interval() {
    let world = World::new();
    watch_imports(&world);
    let session = session_in(&world, 1, "shop");
    for _ in 0..5 {
        fire(&world, "SessionStart", &session);
        wait_for_jobs(&world);
    }
    assert_eq!((world.read("imports").lines().count(), kept(&world).len()), (1, 1));

    session_in(&world, 2, "blog");
    world.ok("touch -t 202001010000 .daybook/state/catch-up.lock");
    fire(&world, "SessionStart", &session);
    wait_for_jobs(&world);
    assert_eq!(kept(&world), ["blog", "shop"]);
}

#[test]
fn an_import_that_cannot_write_is_reported_until_one_can() {
    let world = World::new();
    watch_imports(&world);
    let session = session_in(&world, 1, "shop");
    let start = || {
        let told = fire(&world, "SessionStart", &session)["systemMessage"].clone();
        wait_for_jobs(&world);
        told
    };
    world.write("full", "");
    start();
    world.ok("rm full");
    assert!(start().as_str().unwrap().contains("No space left"));
    assert_eq!((start(), kept(&world).len()), (Value::Null, 1));
}

#[test]
fn steady_turns_cause_few_imports_and_the_last_is_kept() {
    let world = World::new();
    watch_imports(&world);
    let (mut session, began) = (session_in(&world, 1, "shop"), std::time::Instant::now());
    for turn in 0..30 {
        fire(&world, "Stop", &session);
        std::thread::sleep(std::time::Duration::from_millis(200));
        session = session.reply(&format!("Turn {turn}"));
        session.save(&world);
    }
    wait_for_jobs(&world);
    assert_eq!(world.ok("store cat 00000001"), session.text());
    let imports = world.read("imports").lines().count() as u64;
    assert!(imports <= 2 + began.elapsed().as_secs() / 5, "{imports}");
}

#[test]
fn every_reading_verb_imports_on_a_first_run() {
    for verb in ["list", "history", "show 00000001", "export 00000001", "search shop"] {
        let world = World::new();
        session_in(&world, 1, "shop");
        assert!(world.ok(&format!("daybook {verb}")).contains("shop"), "{verb}");
    }
    let world = World::new();
    Transcript::new(1).prompt(&format!("use ghp_{}", "aB3dE6gH9".repeat(4))).save(&world);
    assert_eq!(world.ok("daybook --library other list --json"), "[]\n");
    assert!(world.ok("daybook secrets").contains("ghp_****"));
}

#[test]
fn the_session_finders_payload_keys_are_accepted() {
    let world = World::new();
    world.ok(r#"hook-log codex '{"id": "s-1", "input": "Sort it", "cwd": "/p"}'"#);
    world.ok(
        r#"echo '{"id": "x", "session_id": "s-2", "input": "Ship it", "cwd": "/p"}' | hook-log"#,
    );
    let ledger = world.read("agent-sessions.md");
    assert!(ledger.contains("Sort it — resume: `cd /p && codex resume s-1`"), "{ledger}");
    assert!(ledger.contains("Ship it — resume: `cd /p && claude --resume s-2`"), "{ledger}");
}

#[test]
fn uninstall_works_with_a_broken_config() {
    for (typo, can_be_edited) in [
        (r#"{"processing_mode": "background",}"#, false),
        (r#"{"processing_mode": "background", "concurrency": "two"}"#, true),
    ] {
        let world = machine();
        world.ok("touch inert; daybook install-hooks && daybook install-daemon");
        world.write(CONFIG, typo);
        world.ok("daybook uninstall --dry-run && daybook uninstall");
        world.run("grep -rs hook-log .claude || ls .config/systemd/user/*.service").expect(2);
        assert_eq!(world.read(CONFIG).contains("foreground"), can_be_edited);
        world.ok("daybook uninstall --purge --yes && ! test -e .daybook");
    }
}
