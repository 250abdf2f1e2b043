//! Installing, wiring, the daemon and the doctor.

mod archiving;
mod daemon;
mod doctor;
mod guards;
mod hooks;
mod install;
mod mcp;
mod service;

use std::time::{Duration, Instant};

use daybook_tests::{World, checkout};
use serde_json::Value;

/// Logs its arguments, and starts and stops the unit's program with the unit's environment alone.
const SYSTEMCTL: &str = r#"#!/bin/bash
echo "$*" >>"$HOME/manager.log"
[ "$2" != "$(cat "$HOME/fails" 2>/dev/null)" ] || { echo 'Failed to connect to bus' >&2; exit 1; }
[ ! -e "$HOME/inert" ] || exit 0
unit=$HOME/.config/systemd/user/$3
case $2 in
  start)
    words=$(sed -n 's/^Environment=//p' "$unit"; sed -n 's/^ExecStart=//p' "$unit")
    eval "exec env -i $(echo $words)" </dev/null >/dev/null 2>&1 &
    echo $! >"$HOME/$3.pid" ;;
  stop) [ ! -f "$HOME/$3.pid" ] || { kill "$(cat "$HOME/$3.pid")"; rm "$HOME/$3.pid"; } ;;
esac
"#;

/// A machine with fake service managers and a fake `claude`. Its daemons end when its HOME goes.
fn machine() -> World {
    let mut world = World::new();
    world.env("DAYBOOK_SERVICE_MANAGER", "systemd");
    world.program("systemctl", SYSTEMCTL);
    world.program("launchctl", "#!/bin/sh\necho \"$*\" >>\"$HOME/manager.log\"\n");
    let claude = std::fs::read_to_string(checkout().join("tests/fixtures/fake-claude")).unwrap();
    world.program("claude", &claude);
    world
}

/// Waits for a script to succeed. The time limit only stops a failing test from hanging.
#[track_caller]
fn eventually(world: &World, script: &str) {
    let began = Instant::now();
    while world.run(script).status != 0 {
        let log = || world.run("cat .daybook/state/daemon.log").stdout;
        assert!(began.elapsed() < Duration::from_secs(90), "never true: {script}\n{}", log());
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn json_file(world: &World, path: &str) -> Value {
    serde_json::from_str(&world.read(path)).unwrap()
}

/// Every file under these paths, with its checksum.
fn snapshot(world: &World, paths: &str) -> String {
    world.ok(&format!("find {paths} -type f -exec cksum {{}} + | sort"))
}
