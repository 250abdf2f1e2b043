//! `install-daemon` and `uninstall-daemon`.

use daybook_tests::{Transcript, World, programs, skip};
use serde_json::json;

use crate::{eventually, json_file, machine};

const UNIT: &str = ".config/systemd/user/daybook.service";
const AWKWARD: &str = r#"a "b" <c> & 100% $d\e"#;

fn mode(world: &World) -> serde_json::Value {
    json_file(world, ".daybook/config.json")["processing_mode"].clone()
}

fn has(world: &World, program: &str) -> bool {
    let found = world.run(&format!("command -v {program}")).status == 0;
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

#[test]
fn the_service_summarizes_the_backlog_within_the_cap_and_can_be_removed() {
    let world = machine();
    world.write(".daybook/config.json", "{\"max_calls_per_day\": 2, \"mine\": 1.0}");
    for number in 1..=3 {
        Transcript::new(number).prompt("fix it").shell("make", "ok", 0).reply("Done.").save(&world);
    }
    let said = world.ok("daybook install-daemon");
    for words in ["backlog is 3 sessions", "2 model calls a day", "loginctl enable-linger"] {
        assert!(said.contains(words), "{said}");
    }
    assert_eq!(mode(&world), "background");
    eventually(&world, "grep -q 'the run f' .daybook/state/daemon.log");
    assert_eq!(world.read("fake-claude/calls").lines().count(), 2);
    assert!(world.ok("daybook install-daemon").contains("unchanged  service"));

    world.ok("daybook uninstall-daemon");
    world.run("daybook daemon --status").expect(1);
    assert!(!world.path(UNIT).exists());
    assert_eq!(mode(&world), "foreground");
    assert!(world.read(".daybook/config.json").contains("\"mine\": 1.0"));
    let verbs = world.ok("cut -d' ' -f2 manager.log | xargs");
    assert_eq!(verbs, "daemon-reload enable start stop disable daemon-reload\n");
}

#[test]
fn systemd_accepts_the_unit_whatever_the_paths_hold() {
    for folder in ["plain 100%", AWKWARD] {
        let mut world = machine();
        world.env("FOLDER", folder).env("CODEX_HOME", AWKWARD).env("ANTHROPIC_API_KEY", "sesame");
        world.ok(
            r#"touch inert; mkdir "$FOLDER"; cp "$DAYBOOK_EXEC_PATH"/{setup,debounce} "$FOLDER""#,
        );
        world.ok(r#""$FOLDER/setup" install-daemon"#);
        let unit = world.read(UNIT);
        assert!(
            unit.contains(r#"/a \"b\" <c> & 100%% $d\\e""#) && unit.contains("\"PATH="),
            "{unit}"
        );
        assert!(!unit.contains("sesame") && !unit.contains("CLAUDE_CONFIG_DIR"), "{unit}");
        let findings = world.run("daybook doctor").stdout;
        assert!(findings.contains("the daemon is not running"), "{findings}");
        if has(&world, "systemd-analyze") {
            let verdict = world.run(&format!("systemd-analyze verify {UNIT}")).expect(0);
            assert!(!verdict.stderr.contains("daybook"), "{verdict:?}");
        }
    }
}

#[test]
fn the_plist_parses_and_holds_the_paths() {
    let mut world = machine();
    let library = world.path(AWKWARD);
    world.env("DAYBOOK_SERVICE_MANAGER", "launchd").env("DAYBOOK_HOME", &library);
    assert!(!world.ok("daybook install-daemon").contains("loginctl"));
    if has(&world, "python3") {
        let parse =
            "import json,plistlib,sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
        let plist =
            &world.records(&format!("python3 -c '{parse}' <Library/LaunchAgents/*.plist"))[0];
        assert_eq!(
            plist["ProgramArguments"],
            json!([programs().canonicalize().unwrap().join("debounce")])
        );
        assert_eq!(plist["EnvironmentVariables"]["DAYBOOK_HOME"], json!(library));
        assert_eq!(plist["KeepAlive"], json!({"SuccessfulExit": false}));
    }
    world.ok("daybook uninstall-daemon");
    assert_eq!(
        world.ok("ls Library/LaunchAgents; cut -d' ' -f1 manager.log"),
        "bootstrap\nbootout\n"
    );
}

#[test]
fn a_manager_that_fails_or_is_absent_leaves_a_cron_line_that_works() {
    for trouble in [
        "echo daemon-reload >fails;",
        "echo start >fails; PATH=$PATH$(printf :/none/%s {1..200})",
        "PATH=$HOME/few",
    ] {
        let world = machine();
        Transcript::new(1).prompt("fix it").shell("make", "ok", 0).reply("Done.").save(&world);
        world.ok("mkdir few; for tool in bash env readlink cat mkdir head tail grep ls daybook; do ln -s $(command -v $tool) few; done");
        let outcome = world.run(&format!("{trouble} daybook install-daemon")).expect(1);
        assert!(outcome.stderr.contains("systemctl"), "{outcome:?}");
        assert!(!world.path(UNIT).exists());
        assert_eq!(mode(&world), "foreground");
        let line =
            outcome.stdout.lines().find_map(|line| line.trim().strip_prefix("*/30 * * * * "));
        let line = line.expect("a cron line");
        assert!(line.len() < 1000, "too long for cron: {line}");
        assert_eq!(world.ok(line), "");
        assert_eq!(world.read("fake-claude/calls"), "1\n");
    }
}

#[test]
fn a_manager_that_has_broken_since_does_not_keep_the_mode_on() {
    let world = machine();
    world.ok("daybook install-daemon; cd .config/systemd/user; mkdir default.target.wants; ln -s ../daybook.service *.wants");
    eventually(&world, "daybook daemon --status");
    world.program("systemctl", "#!/bin/sh\nexit 1\n");
    assert!(world.run("daybook uninstall-daemon").expect(0).stderr.contains("warning"));
    world.run("daybook daemon --status").expect(1);
    assert_eq!(world.ok("find .config ! -type d"), "");
    assert_eq!(mode(&world), "foreground");
}

#[test]
fn background_mode_works_without_a_manager() {
    let world = machine();
    world.ok("daybook install-daemon --no-service && daybook daemon --status && daybook doctor");
    world.ok("daybook uninstall-daemon");
    world.run("daybook daemon --status").expect(1);
    assert!(!world.path("manager.log").exists());
}
