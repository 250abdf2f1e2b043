//! `debounce`. The arithmetic of its schedule is tested beside it, with no clock.

use std::fs::File;
use std::process::Child;
use std::time::Duration;

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{eventually, machine};

const RUNNING: &str = "daybook daemon --status";
const PID_FILE: &str = ".daybook/state/daemon.pid";
const COUNT: &str = "echo >>runs";

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start(world: &World, job: &str) -> Daemon {
    world.write("job", job);
    let daemon = Daemon(world.command("exec daybook daemon -- sh job").spawn().unwrap());
    eventually(world, RUNNING);
    daemon
}

fn configure(world: &World, changes: Value) {
    let mut config = json!({"processing_mode": "background", "poll_interval_seconds": 0.02,
        "quiet_minutes": 0.001});
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    world.write(".daybook/new", config.to_string());
    world.ok("mv .daybook/new .daybook/config.json");
}

fn fire(world: &World, event: &str) {
    let payload = json!({"hook_event_name": event, "session_id": Transcript::new(1).id,
        "cwd": "/home/dev/shop", "prompt": "hello"});
    world.feed("hook-log claude", payload.to_string()).expect(0);
}

#[track_caller]
fn logged(world: &World, text: &str, times: usize) {
    eventually(world, &format!("[ $(grep -c '{text}' .daybook/state/daemon.log) -ge {times} ]"));
}

#[test]
fn it_waits_for_quiet_and_follows_the_journal_across_rotation() {
    let world = machine();
    configure(&world, json!({"quiet_minutes": 600}));
    fire(&world, "UserPromptSubmit");
    let _daemon = start(&world, COUNT);
    logged(&world, "following", 1);
    assert!(!world.path("runs").exists());
    configure(&world, json!({}));
    logged(&world, "run finished", 1);
    world.ok("cd .daybook/state; mv journal.jsonl journal.jsonl.1");
    fire(&world, "UserPromptSubmit");
    logged(&world, "run finished", 2);
    assert_eq!(world.read("runs"), "\n\n");
}

#[test]
fn a_long_turn_is_not_quiet() {
    let world = machine();
    let hours = |quiet: u32| configure(&world, json!({"quiet_minutes": quiet * 60}));
    hours(1_000_000);
    let entry = json!({"type": "hook", "timestamp": "2020-01-01T00:00:00Z",
        "transcript": world.write("turn.jsonl", "")});
    world.write(".daybook/state/journal.jsonl", format!("{entry}\n"));
    let _daemon = start(&world, COUNT);
    logged(&world, "following", 1);
    world.write("turn.jsonl", "more");
    // A change of state in the log shows that the daemon has polled again.
    for (round, quiet) in [(1, 1_000_000), (2, 1)] {
        configure(&world, json!({"concurrency": "many"}));
        logged(&world, "idle", round);
        hours(quiet);
        logged(&world, "following", round + 1);
    }
    assert!(!world.read(".daybook/state/daemon.log").contains("running"));
    hours(0);
    logged(&world, "run finished", 1);
}

#[test]
fn it_scans_although_no_hook_fires() {
    let world = machine();
    configure(&world, json!({"scan_interval_minutes": 0.001}));
    let _daemon = start(&world, COUNT);
    logged(&world, "run finished", 3);
}

#[test]
fn it_idles_in_foreground_mode_and_on_a_broken_config() {
    let world = machine();
    configure(&world, json!({"processing_mode": "foreground"}));
    let _daemon = start(&world, "echo $$ >child; exec sleep 600");
    logged(&world, "is foreground", 1);
    configure(&world, json!({"concurrency": "many"}));
    logged(&world, "idle: .*config.json", 1);
    assert!(!world.path("child").exists());
    configure(&world, json!({}));
    eventually(&world, "test -s child");
    configure(&world, json!({"processing_mode": "foreground"}));
    logged(&world, "is foreground", 2);
    world.run("kill -0 $(cat child)").expect(1);
    world.ok(RUNNING);
}

#[test]
fn there_is_one_daemon_and_it_exits_when_its_pid_file_is_replaced() {
    let world = machine();
    configure(&world, json!({}));
    let mut first = start(&world, COUNT);
    assert!(world.run("daybook daemon").expect(1).stderr.contains("already running"));
    assert_eq!(world.records("daybook daemon --status --json")[0]["pid"], first.0.id());
    world.ok("echo 12345678 >new; mv new .daybook/state/daemon.pid");
    assert!(first.0.wait().unwrap().success());
    assert_eq!(world.read(PID_FILE), "12345678\n");
    world.run(RUNNING).expect(1);
    assert!(world.run("daybook daemon --stop").expect(0).stderr.contains("no daemon"));
    world.run("daybook daemon stop").expect(2);
}

/// Simulates a daemon that holds the lock with no pid written, as when it starts or exits.
fn hold_without_id(world: &World) -> File {
    let lock = File::open(world.write(PID_FILE, "")).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn stop_returns_only_when_the_lock_is_free() {
    let world = machine();
    let lock = hold_without_id(&world);
    let mut daemon = Daemon(world.command("exec sleep 600").spawn().unwrap());
    world.write(PID_FILE, daemon.0.id().to_string());
    let script = "daybook daemon --stop 2>/dev/null && ! daybook daemon --status >/dev/null";
    let mut stop = world.command(script).spawn().unwrap();
    daemon.0.wait().unwrap();
    world.write(PID_FILE, "");
    std::thread::sleep(Duration::from_millis(500));
    assert!(stop.try_wait().unwrap().is_none());
    lock.unlock().unwrap();
    assert!(stop.wait().unwrap().success());
}

#[test]
fn status_waits_for_a_daemon_that_is_starting() {
    let world = machine();
    let _lock = hold_without_id(&world);
    let script = format!("(sleep 0.5; echo 12345678 >{PID_FILE}) & {RUNNING} --json");
    assert_eq!(world.records(&script)[0]["pid"], 12345678);
}

#[test]
fn it_waits_for_a_manual_process() {
    let world = machine();
    configure(&world, json!({}));
    let lock = File::open(world.write(".daybook/state/process.lock", "")).unwrap();
    lock.lock().unwrap();
    let _daemon = start(&world, COUNT);
    logged(&world, "waiting for another", 1);
    assert!(!world.path("runs").exists());
    lock.unlock().unwrap();
    logged(&world, "run finished", 1);
}

#[test]
fn each_signal_stops_the_children_even_one_that_ignores_it() {
    for (signal, trap) in [("TERM", "trap '' TERM"), ("INT", ":"), ("HUP", ":")] {
        let world = machine();
        configure(&world, json!({}));
        let mut daemon = start(&world, &format!("{trap}; sleep 600 & echo $! >child; wait"));
        eventually(&world, "test -s child");
        world.ok(&format!("kill -{signal} {}", daemon.0.id()));
        assert!(daemon.0.wait().unwrap().success());
        // An orphan may stay a zombie where nothing reaps it.
        eventually(&world, "! ps -o stat= -p $(cat child) | grep -v Z");
    }
}

#[test]
fn the_log_is_bounded_and_redacted_and_names_a_failure() {
    let world = machine();
    configure(&world, json!({"quiet_minutes": 600}));
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));
    let noise = format!("yes '{}' | head -n 1500", "noise ".repeat(150));
    let _daemon = start(&world, &format!("{noise}; echo last {token}; exit 3"));
    eventually(
        &world,
        "cd .daybook/state; grep -q last daemon.log* && grep -q 'status: 3' daemon.log*",
    );
    let log = world.ok("cat .daybook/state/daemon.log*");
    assert!(log.len() < 600_000 && !log.contains(&token) && log.contains("in 3600 s"));
}

#[test]
fn a_session_restarts_the_daemon_in_background_mode_only() {
    let world = machine();
    configure(&world, json!({"processing_mode": "foreground"}));
    fire(&world, "SessionStart");
    world.ok("daybook daemon --bg; daybook daemon --stop");
    assert_eq!(world.read(".daybook/state/daemon.log").matches("started").count(), 1);
    configure(&world, json!({"quiet_minutes": 600}));
    fire(&world, "SessionStart");
    eventually(&world, RUNNING);
    world.ok("daybook daemon --stop");
    world.run(RUNNING).expect(1);
}

#[test]
fn a_model_that_fires_the_hooks_starts_no_loop() {
    let world = machine();
    configure(&world, json!({"scan_interval_minutes": 0.001}));
    let session =
        Transcript::new(1).prompt("round the totals").shell("make", "ok", 0).reply("Done.");
    let payload = json!({"hook_event_name": "Stop", "session_id": session.id, "cwd": session.cwd,
        "transcript_path": session.save(&world)});
    world.write("fake-claude/before", format!("hook-log claude '{payload}'"));
    world.ok("daybook daemon --bg");
    logged(&world, "run finished", 3);
    world.ok("daybook daemon --stop");
    assert_eq!(world.read("fake-claude/calls"), "1\n");
    assert_eq!(world.records("daybook doctor --json || true")[0]["sessions"]["done"], 1);
}
