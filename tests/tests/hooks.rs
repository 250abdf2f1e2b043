//! hook-log and the ledger.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use daybook_tests::{Random, Transcript, World, recording};
use serde_json::{Value, json};

const LEDGER: &str = "agent-sessions.md";
const JOURNAL: &str = ".daybook/state/journal.jsonl";
const FAULTS: &str = ".daybook/state/hook-errors.log";

fn prompt(id: &str, cwd: &str, text: &str) -> String {
    json!({"hook_event_name": "UserPromptSubmit", "session_id": id, "cwd": cwd, "prompt": text})
        .to_string()
}

fn event(world: &World, name: &str, session: &Transcript) -> String {
    let path = world.path(&session.path());
    json!({"hook_event_name": name, "session_id": session.id, "cwd": session.cwd, "transcript_path": path})
        .to_string()
}

/// Runs a hook that must succeed and print nothing.
#[track_caller]
fn fire(world: &World, command: &str, payload: &str) {
    let outcome = world.feed(command, payload).expect(0);
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("", ""), "{command}");
}

#[track_caller]
fn eventually(what: &str, mut is_done: impl FnMut() -> bool) {
    for _ in 0..600 {
        if is_done() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("{what} never happened");
}

fn line(id: &str, prompt: &str) -> String {
    format!(
        "- **2026-01-02 03:04** · **claude** · `/p` (`main`) — {prompt} — resume: `cd /p && claude --resume {id}`\n"
    )
}

fn field(records: &[Value], name: &str) -> Vec<String> {
    records.iter().map(|record| record[name].as_str().unwrap_or("-").to_owned()).collect()
}

#[test]
fn the_first_prompt_adds_a_line_and_later_ones_rewrite_only_latest() {
    let world = World::new();
    world.write("shop/.git/HEAD", "ref: refs/heads/fix/login\n");
    let cwd = world.path("shop/src").display().to_string();
    fire(&world, "hook-log", &prompt("s-1", &cwd, "Fix\n the `login` — now"));
    let first = world.read(LEDGER);
    let (time, rest) = first.split_at("- **2026-01-02 03:04".len());
    assert!(time.starts_with("- **20"));
    assert_eq!(
        rest,
        format!(
            "** · **claude** · `{cwd}` (`fix/login`) — Fix the 'login' - now — resume: `cd {cwd} && claude --resume s-1`\n"
        )
    );
    for text in ["a long second prompt", "third"] {
        fire(&world, "hook-log claude", &prompt("s-1", "/elsewhere", text));
        let latest = format!(" — latest: {text} — resume");
        assert_eq!(world.read(LEDGER), first.replace(" — resume", &latest));
    }
    assert_eq!(world.read(JOURNAL).lines().count(), 3);
}

#[test]
fn the_branch_is_read_in_worktrees_and_when_detached() {
    let world = World::new();
    world.write("main/.git/HEAD", format!("{}\n", "a".repeat(40)));
    world.write("main/.git/worktrees/w/HEAD", "ref: refs/heads/side\n");
    world.write("w/.git", "gitdir: ../main/.git/worktrees/w\n");
    for folder in ["main", "w", "none"] {
        fire(&world, "hook-log", &prompt(folder, world.path(folder).to_str().unwrap(), "go"));
    }
    assert_eq!(field(&world.records("ledger"), "branch"), ["HEAD", "side", "-"]);
}

#[test]
fn prompts_are_redacted_before_they_are_cut() {
    let world = World::new();
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let text = format!("{} {token} {}", "é".repeat(120), "z".repeat(50));
    fire(&world, "hook-log", &prompt("s-1", "/p", &text));
    let cut = format!("{} [REDACTED] zzzzzzzz…", "é".repeat(120));
    assert_eq!(field(&world.records("ledger"), "prompt"), [cut]);
    assert!(!world.read(JOURNAL).contains("ghp_"));
}

#[test]
fn notifications_and_subagents_are_not_prompts() {
    let world = World::new();
    fire(
        &world,
        "hook-log",
        &prompt("s-1", "/p", "<pasted_content id=\"c\">log</pasted_content> why"),
    );
    fire(&world, "hook-log", &prompt("s-1", "/p", "<task-notification>\ndone</task-notification>"));
    fire(&world, "hook-log", &prompt("s-1", "/p", "brief").replace('{', "{\"agent_id\":\"a1\","));
    let entries = world.records("ledger");
    assert_eq!([field(&entries, "prompt"), field(&entries, "latest")], [["log why"], ["-"]]);
}

#[test]
fn the_resume_command_reaches_any_folder_and_runs_nothing_else() {
    let world = World::new();
    world.program("claude", "#!/bin/bash\nprintf '%s|%s' \"$PWD\" \"$*\"\n");
    let names = ["a b", "it's", "$(touch x)`touch x`", "a\nb", "x` — resume: `y", "é — latest: z"];
    for (number, name) in names.iter().enumerate() {
        let (folder, id) = (world.path(name), format!("s-{number}"));
        fs::create_dir(&folder).unwrap();
        for text in ["one", "two"] {
            fire(&world, "hook-log", &prompt(&id, folder.to_str().unwrap(), text));
        }
        let entry = world.records("ledger").remove(number);
        assert_eq!((&entry["prompt"], &entry["latest"]), (&json!("one"), &json!("two")));
        let reached = world.ok(entry["resume"].as_str().unwrap());
        assert_eq!(reached, format!("{}|--resume {id}", folder.display()));
    }
    for id in ["x; touch x", "$(touch x)", "--help", "../x", ""] {
        fire(&world, "hook-log", &prompt(id, "/p", "one"));
    }
    assert_eq!(world.read(LEDGER).lines().count(), names.len());
    assert!(!world.path("x").exists());
}

#[test]
fn rewriting_keeps_every_other_byte_the_link_and_the_mode() {
    let (world, mut random) = (World::new(), Random::new(3));
    let mut lines: Vec<String> =
        (0..900).map(|number| line(&format!("s-{number}"), "start")).collect();
    lines[7] = lines[7].replace("`\n", "` my `note`\r\n");
    lines[899] += "My own line about `claude --resume s-3`";
    let real = world.write("notes/ledger.md", lines.concat());
    world.ok("chmod 640 notes/ledger.md; ln -s notes/ledger.md agent-sessions.md");
    let mut expected = lines.clone();
    for round in 0..60 {
        let number = [7, 3, 899, 898, random.below(900)][round % 5];
        let text = format!("see s-{} {}.", random.below(900), "x".repeat(random.below(120)));
        fire(&world, "hook-log", &prompt(&format!("s-{number}"), "/p", &text));
        let latest = format!(" — latest: {text} — resume");
        expected[number] = lines[number].replace(" — resume", &latest);
        assert!(world.read(LEDGER) == expected.concat(), "round {round}");
    }
    fire(&world, "hook-log", &prompt("new", "/p", "hello"));
    assert!(world.read(LEDGER).starts_with(&(expected.concat() + "\n- **")));
    assert!(world.path(LEDGER).is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(world.ok("ls -A notes"), "ledger.md\n");
}

#[test]
fn sixty_four_hooks_at_once_leave_sixty_four_lines() {
    let world = World::new();
    for (text, name) in [("first", "prompt"), ("second", "latest")] {
        let payload = prompt("s-'$n'", "/p", text);
        world.ok(&format!("for n in $(seq 64); do hook-log '{payload}' & done; wait"));
        eventually(text, || field(&world.records("ledger"), name) == [text; 64]);
    }
    assert_eq!(world.read(LEDGER).lines().count(), 64);
    // A writer that sees another's line half written adds an empty line, which readers skip.
    assert_eq!(world.records(&format!("jq -c . {JOURNAL}")).len(), 128);
}

#[test]
fn a_killed_hook_never_cuts_the_ledger_short() {
    let world = World::new();
    world.write(
        LEDGER,
        (0..20_000).map(|number| line(&format!("s-{number}"), "go")).collect::<String>(),
    );
    for round in 0..60 {
        let payload = prompt(["s-5", "s-19999"][round % 2], "/p", &"x".repeat(round * 7 % 40 + 1));
        let mut hook = world.command(&format!("exec hook-log '{payload}'")).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(500 * round as u64));
        hook.kill().unwrap();
        hook.wait().unwrap();
        assert_eq!(world.read(LEDGER).lines().filter(|entry| entry.ends_with('`')).count(), 20_000);
    }
}

#[test]
fn an_error_never_reaches_the_agent() {
    let world = World::new();
    let good = prompt("s-1", "/p", "hello");
    for payload in ["", "{", "[]", "null", "\u{0}\u{ff}", "{}", &"{\"a\":".repeat(100_000)] {
        fire(&world, "hook-log", payload);
    }
    assert_eq!(world.read(FAULTS).lines().count(), 7);
    for command in [
        "hook-log gemini --bogus -x --help --library",
        "env -u HOME hook-log",
        "hook-log <&- >&- 2>&-",
        "HOME=/dev/null hook-log",
        "DAYBOOK_LEDGER=/dev/null hook-log",
        "DAYBOOK_LEDGER=bin hook-log",
        "ulimit -f 0; DAYBOOK_LEDGER=full.md hook-log",
    ] {
        fire(&world, command, &good);
    }
    assert_eq!(field(&world.records("ledger"), "prompt"), ["hello"]);

    world.write(".daybook/config.json", "{\"skip_projects\": [");
    fire(&world, "hook-log", &prompt("s-2", "/private", "hello"));
    assert!(world.read(FAULTS).contains("config.json"));
    assert!(!(world.read(LEDGER) + &world.read(JOURNAL)).contains("s-2"));
}

#[test]
fn a_hook_that_is_stuck_gives_up() {
    let world = World::new();
    world.ok("mkdir -p .daybook/state && mkfifo .daybook/config.json");
    fire(&world, "hook-log", &prompt("s-1", "/p", "hello"));
    assert!(world.read(FAULTS).ends_with("Z a hook ran out of time\n"));
}

#[test]
fn a_payload_may_be_late_but_a_silent_stdin_is_given_up_on() {
    let world = World::new();
    let mut hook = world.command("exec hook-log").stdin(Stdio::piped()).spawn().unwrap();
    let _open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
    assert!(world.read(FAULTS).ends_with("no payload came in time\n"));
    fire(&world, "(sleep 0.2; cat) | hook-log", &prompt("s-1", "/p", "hello"));
    assert_eq!(field(&world.records("ledger"), "prompt"), ["hello"]);
}

#[test]
fn a_write_that_fails_halfway_is_undone() {
    let world = World::new();
    let before = format!("{}\n{}", "x".repeat(1020 - line("s-1", "go").len()), line("s-1", "go"));
    world.write(LEDGER, &before);
    for id in ["s-1", "s-2"] {
        fire(&world, "ulimit -f 1; hook-log", &prompt(id, "/p", "more"));
        assert_eq!(world.read(LEDGER), before);
    }
}

#[test]
fn an_open_stdin_and_a_held_lock_neither_block_nor_lose_the_line() {
    let world = World::new();
    let held = File::open(world.write(LEDGER, "")).unwrap();
    held.lock().unwrap();
    for payload in [prompt("s-1", "/p", "hello"), "{\"cut".to_owned()] {
        let mut hook = world.command("exec hook-log").stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(payload.as_bytes()).unwrap();
        assert!(hook.wait().unwrap().success());
    }
    assert_eq!(world.read(LEDGER), "");
    held.unlock().unwrap();
    eventually("the line", || world.read(LEDGER).contains("hello"));
}

#[test]
fn skipped_projects_and_model_calls_leave_no_trace() {
    let world = World::new();
    world.write(".daybook/config.json", r#"{"skip_projects": ["shop"]}"#);
    let moved = event(&world, "Stop", &Transcript::new(1)).replace("/home/dev/shop", "/tmp");
    fire(&world, "hook-log", &moved);
    fire(&world, "hook-log", &prompt("s-1", "/home/dev/shop", "hello"));
    fire(&world, "DAYBOOK_INSIDE_MODEL=1 hook-log", &prompt("s-2", "/p", "hello"));
    assert_eq!(world.ok("find . -type f"), "./.daybook/config.json\n");
}

#[test]
fn a_burst_of_stops_has_one_archiver_which_waits_for_the_last_turn() {
    let world = World::new();
    let session = Transcript::new(1).prompt("Sort the list");
    session.save(&world);
    world.write("stop.json", event(&world, "Stop", &session));
    world.ok("for n in $(seq 20); do hook-log --library \"$HOME/lib\" < stop.json & done; wait");
    let archivers = "ps -A -ww -o args= | grep -c \"[h]ook-log --library $HOME/lib\"";
    assert_eq!(world.ok(archivers), "1\n");
    let stored = || world.run("store --library lib cat 00000001").stdout;
    eventually("archiving", || stored() == session.text());
    let session = session.reply("Sorted.");
    session.save(&world);
    eventually("the late turn", || stored() == session.text());
    eventually("the archiver's exit", || world.run(archivers).stdout == "0\n");
    assert_eq!(world.ok("ls lib/state/to-archive"), "");
}

#[test]
fn notify_gives_a_line_and_has_the_rollout_archived() {
    let world = World::new();
    let [parent, child] =
        [1, 2].map(|number| format!("01a2ac6e-1bc9-7901-9e0d-00000000000{number}"));
    for (id, parent) in [(&parent, None), (&child, Some(&parent))] {
        let header = json!({"type": "session_meta", "payload": {"id": id, "cwd": "/api", "parent_thread_id": parent}});
        let said =
            json!({"type": "event_msg", "payload": {"type": "user_message", "message": "one"}});
        let path = format!(".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl");
        world.write(&path, format!("{header}\n{said}\n"));
        let messages =
            ["one", "two", "three", "Warning: apply_patch was requested via exec_command."];
        let payload = json!({"type": "agent-turn-complete", "thread-id": id, "turn-id": "0", "cwd": "/api", "input-messages": messages});
        fire(&world, &format!("hook-log codex '{payload}'"), "");
    }
    let tail =
        format!("`/api` — one — latest: three — resume: `cd /api && codex resume {parent}`\n");
    assert!(world.read(LEDGER).ends_with(&tail) && world.read(LEDGER).lines().count() == 1);
    eventually("archiving", || world.records("store list --subagents").len() == 2);
}

#[test]
fn session_start_prints_the_projects_last_ten_titles() {
    let world = World::new();
    let starting = Transcript::new(12);
    let payload = event(&world, "SessionStart", &starting);
    fire(&world, "hook-log", &payload);
    for number in 1..=12 {
        Transcript::new(number).prompt(&format!("Task {number}")).save(&world);
    }
    Transcript::new(13).in_folder("/home/dev/api").prompt("Other").save(&world);
    world.ok("store add");
    let output = world.feed("hook-log", &payload).expect(0).records().remove(0);
    assert_eq!(output["hookSpecificOutput"]["hookEventName"], "SessionStart");
    let context = output["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    let titles: Vec<_> =
        context.lines().skip(1).filter_map(|line| line.split(": ").nth(1)).collect();
    assert_eq!(titles, (2..=11).rev().map(|number| format!("Task {number}")).collect::<Vec<_>>());

    let attachment = json!({"type": "hook_additional_context", "content": [context]});
    starting.row(json!({"type": "attachment", "attachment": attachment})).prompt("Hi").save(&world);
    assert_eq!(world.records("daybook search --json --exact 'Task 7'").len(), 1);
    world.write(".daybook/config.json", r#"{"session_context": false}"#);
    fire(&world, "hook-log", &payload);
}

#[test]
fn a_forgotten_session_leaves_the_ledger_and_the_journal_permanently() {
    let world = World::new();
    let [secret, other] = [1, 2].map(|number| Transcript::new(number).prompt("go"));
    world.write(LEDGER, "# Mine\n");
    let both = || {
        fire(&world, "hook-log", &prompt(&secret.id, "/p", "walrus"));
        fire(&world, "hook-log", &prompt(&other.id, "/p", &format!("see {}", secret.id)));
    };
    both();
    secret.save(&world);
    world.ok("store add && store forget 00000001");
    both();
    assert_eq!(field(&world.records("ledger"), "externalId"), [other.id.as_str()]);
    assert!(world.read(LEDGER).starts_with("# Mine\n"));
    assert_eq!(world.read(JOURNAL).matches("UserPromptSubmit").count(), 2);
    world.run("grep -r walrus .daybook agent-sessions.md").expect(1);
}

#[test]
fn add_fills_in_old_sessions_once_and_find_falls_back_to_the_library() {
    let world = World::new();
    Transcript::new(2).prompt("Cache prices").reply("A walrus.").prompt("Ship it").save(&world);
    Transcript::new(1).prompt("Cache users").save(&world);
    assert_eq!(world.records("store add --quiet; store list | ledger add").len(), 2);
    assert_eq!(world.ok("store list | ledger add"), "");
    assert_eq!(
        world.read(LEDGER).lines().nth(1).unwrap(),
        "- **2026-03-03 10:00** · **claude** · `/home/dev/shop` (`main`) — Cache prices — latest: Ship it \
         — resume: `cd /home/dev/shop && claude --resume 00000002-0000-4000-8000-000000000000`"
    );
    let found = world.records("daybook find --json SHOP cache");
    assert_eq!(field(&found, "prompt"), ["Cache prices", "Cache users"]);
    assert!(world.ok("daybook find ship").contains("claude --resume 00000002-"));
    assert_eq!(field(&world.records("daybook find --json walrus"), "type"), ["hit"]);
    world.run("daybook find zebra").expect(1);
    world.run("daybook find").expect(2);
}

#[test]
fn the_recorded_payloads_give_a_line_for_each_session_of_a_person() {
    for (file, agent, latest) in [
        ("claude-2.1.358-excerpt/hook", "claude", &["Commit everything.", "-", "-"][..]),
        ("codex-0.177.3-direct/hook", "codex", &["One more thing: bump the version.", "-"]),
        ("codex-0.177.3-lifecycle/notify", "codex", &["-", "Only cache the token lookup.", "-"]),
        ("codex-0.63.0-shell_command/notify", "codex", &["What is still uncommitted?"]),
    ] {
        let Some(payloads) = recording(&format!("{file}-payloads.jsonl")) else { continue };
        let world = World::new();
        for payload in fs::read_to_string(payloads).unwrap().lines() {
            fire(&world, &format!("hook-log {agent}"), payload);
        }
        assert_eq!(field(&world.records("ledger"), "latest"), latest, "{file}");
        assert!(!world.path(FAULTS).exists());
    }
}
