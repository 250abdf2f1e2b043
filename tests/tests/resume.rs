//! restore, resume, and the sessions of which only prompts remain.

use std::fs;
use std::path::PathBuf;

use daybook_tests::{Transcript, World, recording};
use serde_json::json;

const AGENT: &str = "#!/bin/bash\necho \"${0##*/} $* in ${PWD#\"$HOME\"/}\"\n";
const THREAD: &str = "01a2ac6e-1bc9-7901-9e0d-00000000000";

fn world_with_agents() -> World {
    let world = World::new();
    world.program("claude", AGENT);
    world.program("codex", AGENT);
    world.ok("mkdir shop other");
    world
}

fn in_shop(world: &World, number: u32, prompt: &str) -> Transcript {
    Transcript::new(number).in_folder(world.path("shop").to_str().unwrap()).prompt(prompt)
}

/// A session with a subagent, spilled output and a backup.
fn full_session(world: &World) -> Transcript {
    let session = in_shop(world, 1, "Sort the list").reply("Sorted.");
    session.save(world);
    let folder = session.path().replace(".jsonl", "");
    let subagent = Transcript::new(1)
        .row(json!({"type": "user", "isSidechain": true, "message": {"content": "Go"}}));
    world.write(&format!("{folder}/subagents/agent-a1.jsonl"), subagent.text());
    world.write(&format!("{folder}/tool-results/big.txt"), "output");
    world.write(&format!(".claude/file-history/{}/abc@v1", session.id), "backup");
    session
}

fn rollout(world: &World, folder: &str, number: u32, base: Option<u32>) -> PathBuf {
    let (id, base) = (format!("{THREAD}{number}"), base.map(|base| format!("{THREAD}{base}")));
    let about = json!({"id": id, "cwd": world.path("shop"), "forked_from_id": base, "history_base": {"thread_id": base}});
    let header = json!({"type": "session_meta", "payload": about});
    let said = json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Go"}});
    let path = format!(".codex/{folder}/rollout-2026-03-01T10-00-00-{id}.jsonl");
    world.write(&path, format!("{header}\n{said}\n"))
}

fn history_row(session: &Transcript, text: &str) -> String {
    let pastes = json!({"1": {"id": 1, "contentHash": "ab12"}, "2": {"id": 2, "content": "short"}});
    let row = json!({"display": text, "pastedContents": pastes, "timestamp": 1_772_359_200_000_u64, "project": session.cwd, "sessionId": session.id});
    format!("{row}\n")
}

#[test]
fn restore_puts_every_file_back_with_a_fresh_time_into_the_current_home() {
    let world = world_with_agents();
    full_session(&world);
    world.ok("find .claude -exec touch -t 202001010000 {} +; store add; mv .claude old");
    let restored = world.records("CLAUDE_CONFIG_DIR=$HOME/new daybook restore --json 00000001");
    assert_eq!(restored[0]["written"].as_array().unwrap().len(), 4);
    assert_eq!(world.ok("diff -r old new; find new -mtime +1; find new -type f ! -perm 600"), "");
    assert!(!world.path(".claude").exists());
}

#[test]
fn restore_overwrites_nothing() {
    let world = world_with_agents();
    let session = full_session(&world);
    world.ok("store add");
    let session = session.prompt("And then");
    session.save(&world);
    let backup = format!(".claude/file-history/{}/abc@v1", session.id);
    world.write(&backup, "backup, edited");
    world.ok("rm .claude/projects/*/*/tool-results/big.txt");
    let outcome = world.run("store restore 00000001").expect(1);
    let counts = ["written", "present", "conflicts"]
        .map(|field| outcome.records()[0][field].as_array().unwrap().len());
    assert_eq!(counts, [1, 2, 1]);
    assert!(outcome.stderr.contains("abc@v1: a different file is there"));
    assert_eq!(
        [world.read(&backup), world.read(&session.path())],
        ["backup, edited".to_owned(), session.text()]
    );
}

#[test]
fn a_copy_is_restored_where_the_agent_looks_for_it() {
    let world = World::new();
    let session = Transcript::new(1).prompt("Go");
    world.write("copy.jsonl", session.text());
    world.ok("store add copy.jsonl && daybook restore 00000001");
    assert_eq!(world.read(&session.path()), session.text());
}

#[test]
fn names_in_a_foreign_library_cannot_leave_the_agents_home() {
    let world = world_with_agents();
    let session = full_session(&world);
    world.ok("store add; rm -r .claude .daybook/cache");
    let path = world.ok("ls .daybook/library/manifests/*");
    let manifest = zstd::decode_all(&fs::read(world.path(path.trim())).unwrap()[..]).unwrap();
    let manifest = String::from_utf8(manifest)
        .unwrap()
        .replace("\"tool-results/big.txt", "\"../../../../outside")
        .replace(
            "\"file-history/abc@v1",
            &format!("\"file-history/{}", world.path("outside").display()),
        );
    let digest = base::id::digest(manifest.as_bytes());
    let forged = format!("{}{digest}.zst", &path[..path.trim().len() - 68]);
    world.ok(&format!("rm {path}"));
    world.write(&forged, zstd::encode_all(manifest.as_bytes(), 1).unwrap());
    let outcome = world.run("store restore 00000001").expect(1);
    assert_eq!(outcome.stderr.matches("would leave the agent's folder").count(), 2);
    assert_eq!(world.ok("find . -name outside"), "");
    assert_eq!(world.read(&session.path()), session.text());
}

#[test]
fn resume_restores_and_starts_the_agent_with_the_callers_path() {
    let mut world = world_with_agents();
    let session = full_session(&world);
    world.ok("store add; rm -r .claude");
    let printed = world.run("daybook resume --print 00000001").expect(0);
    assert_eq!(printed.stdout, format!("cd {} && claude --resume {}\n", session.cwd, session.id));
    assert!(printed.stderr.contains("daybook restore") && !world.path(".claude").exists());
    let started = format!("claude --resume {} in shop\n", session.id);
    assert_eq!(world.ok("daybook resume 00000001"), started);
    assert_eq!(world.read(&session.path()), session.text());

    world.program("mine", "#!/bin/bash\necho \"$PATH\"; exit 7\n");
    world.env("DAYBOOK_CLAUDE", "bin/mine");
    let outcome = world.run("echo \"$PATH\"; daybook resume sort").expect(7);
    assert_eq!(outcome.stdout.lines().next(), outcome.stdout.lines().nth(1));
}

#[test]
fn a_folder_that_is_gone_needs_cwd() {
    let world = world_with_agents();
    full_session(&world);
    world.ok("rmdir shop");
    assert!(
        world
            .run("daybook resume 00000001")
            .expect(2)
            .stderr
            .contains("is gone; name another with --cwd")
    );
    assert!(world.ok("daybook resume --cwd other 00000001").ends_with(" in other\n"));
    world.run("daybook resume --cwd nowhere 00000001").expect(2);
}

#[test]
fn words_choose_a_session_and_several_matches_are_listed() {
    let world = world_with_agents();
    in_shop(&world, 1, "Cache users").reply("With a walrus.").save(&world);
    in_shop(&world, 2, "Cache prices").save(&world);
    assert!(world.ok("daybook resume cache PRICES").contains("00000002"));
    assert!(world.ok("daybook resume walrus").contains("00000001"));
    world.run("daybook resume zebra").expect(1);
    world.run("daybook resume 0badc0de").expect(2);
    let listed = world.run("daybook resume cache").expect(2);
    assert!(listed.stdout.is_empty() && listed.stderr.contains("shop  Cache users"));

    if cfg!(target_os = "linux") && world.run("command -v script").status == 0 {
        let on_terminal =
            "script -qec \"env PATH=$HOME/bin $DAYBOOK_EXEC_PATH/store resume cache\" /dev/null";
        assert!(world.feed(on_terminal, "1\n").expect(0).stdout.contains("--resume 00000002"));
        world.program("fzf", "#!/bin/bash\nread -r _; read -r second; echo \"$second\"\n");
        assert!(world.feed(on_terminal, "1\n").expect(0).stdout.contains("--resume 00000001"));
    }
}

#[test]
fn a_codex_fork_brings_its_bases_and_an_archived_thread_is_unarchived() {
    let world = world_with_agents();
    let day = "sessions/2026/03/01";
    let files = [(day, 1, None), (day, 2, Some(1)), ("archived_sessions", 3, Some(2))]
        .map(|(folder, number, base)| rollout(&world, folder, number, base));
    world.ok("store add; mv .codex old");
    assert_eq!(
        world.ok(&format!("daybook resume {THREAD}3")),
        format!("codex unarchive {THREAD}3 in shop\ncodex resume {THREAD}3 in shop\n")
    );
    world.ok("diff -r old .codex");

    // Codex has compressed it since: that is the same rollout.
    let packed = zstd::encode_all(&fs::read(&files[0]).unwrap()[..], 1).unwrap();
    fs::write(files[0].with_extension("jsonl.zst"), packed).unwrap();
    fs::remove_file(&files[0]).unwrap();
    assert_eq!(world.records(&format!("store restore {THREAD}2"))[0]["written"], json!([]));
}

#[test]
fn the_history_stands_in_for_sessions_that_are_gone() {
    let world = World::new();
    let [present, gone, idle] = [1, 2, 3].map(Transcript::new);
    let skipped = Transcript::new(4).in_folder("/home/dev/private");
    let present = present.prompt("Here");
    present.save(&world);
    world.write(".daybook/config.json", r#"{"skip_projects": ["private"]}"#);
    world.write(".claude/paste-cache/ab12.txt", "a long walrus");
    let rows = [
        history_row(&gone, "[Pasted text #1 +9 lines] and [Pasted text #2] why"),
        history_row(&present, "Here"),
        "{\"torn\n".to_owned(),
        history_row(&idle, "/exit"),
        history_row(&skipped, "Hush"),
        history_row(&gone, "Thanks"),
    ];
    world.write(".claude/history.jsonl", rows.concat());
    let sessions = world.records("store add --quiet && store list");
    assert_eq!(sessions.len(), 2);
    for (name, value) in [
        ("externalId", json!(gone.id)),
        ("title", json!("a long walrus and short why")),
        ("prompts", json!(2)),
        ("started", json!("2026-03-01T10:00:00.000Z")),
        ("resume", json!(null)),
        ("sourceGone", json!(true)),
    ] {
        assert_eq!(sessions[1][name], value, "{name}");
    }
    assert_eq!(world.records("search walrus").len(), 1);
    assert_eq!(world.ok("extract .claude"), world.ok("extract .claude/projects"));
    for verb in ["resume", "restore"] {
        assert!(
            world.run(&format!("daybook {verb} 00000002")).expect(2).stderr.contains("never kept")
        );
    }

    // A transcript in the library counts like one on disk, and a forgotten session stays out.
    world.ok("store forget 00000002; rm -r .claude/projects");
    world.write(".claude/history.jsonl", rows.concat() + &history_row(&gone, "Again"));
    let sessions = world.records("store add --quiet && store list --all-versions");
    assert_eq!((sessions.len(), sessions[0]["resume"].is_string()), (1, true));
}

#[test]
fn a_transcript_that_appears_replaces_its_stand_in() {
    let world = World::new();
    let session = Transcript::new(1).prompt("Go");
    world.write(".claude/history.jsonl", history_row(&session, &"walrus ".repeat(500)));
    assert_eq!(world.records("store add .claude/history.jsonl")[1]["new"], 1);
    session.save(&world);
    for script in ["store add --quiet", "rm -r .daybook/cache; store add --quiet"] {
        let versions = world.records(&format!("{script}; store list --all-versions"));
        assert_eq!((versions.len(), &versions[0]["versions"]), (1, &json!(1)));
        assert_eq!(world.ok("store cat 00000001"), session.text());
    }
    world.ok("store verify");
}

#[test]
fn recorded_homes_come_back_byte_for_byte() {
    for (name, home) in [
        ("claude-2.1.358", ".claude"),
        ("claude-2.0.76", ".claude"),
        ("claude-1.0.128", ".claude"),
        ("claude-2.1.358-excerpt", ".claude"),
        ("codex-0.177.3-lifecycle", ".codex"),
        ("codex-0.20.0-legacy", ".codex"),
    ] {
        let Some(folder) = recording(name) else { continue };
        let world = World::new();
        let recorded = folder.join("home").display().to_string();
        let sessions = world.records(&format!("store add '{recorded}' | grep -v '\"import\"'"));
        for session in sessions.iter().filter(|session| session["parent"].is_null()) {
            world.ok(&format!("store restore {}", session["id"]));
        }
        // Not restored: the names of threads, and an empty transcript with its warm-up subagents.
        let apart = "-x session_index.jsonl -x '6fb49a9d*' -x 'agent-a86fb4e*' -x 'agent-ae12991*'";
        world.ok(&format!("diff -r {apart} '{recorded}' {home}"));
    }
}
