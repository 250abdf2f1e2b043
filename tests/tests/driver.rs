//! The driver, from a checkout and from an installed tree.

use daybook_tests::{Transcript, World, checkout, programs};

#[test]
fn an_installed_tree_works_moved_and_through_a_link() {
    let world = World::new();
    Transcript::new(1).prompt("find the numbat").save(&world);
    let (checkout, programs) = (checkout().display(), programs().display());
    world.ok(&format!("make -s -C '{checkout}' install-files RELEASE='{programs}' DESTDIR=\"$HOME/stage\" PREFIX=/opt/x"));
    world.ok("mv stage/opt/x 'moved tree' && ln -s '../moved tree/bin/daybook' bin/db");
    let run = |arguments: &str| {
        world.ok(&format!(
            "env -u DAYBOOK_EXEC_PATH PATH=\"$HOME/bin:/usr/bin:/bin\" db {arguments}"
        ))
    };
    assert_eq!(
        run("--exec-path").trim_end(),
        world.path("moved tree/libexec/daybook").to_str().unwrap()
    );
    assert!(run("import").contains("1 new"));
    assert!(run("search numbat").contains("claude --resume"));
    assert!(run("show 00000001").contains("[10:00:00] User: find the numbat"));
}

#[test]
fn a_verb_is_a_workflow_a_program_or_an_outside_command() {
    let world = World::new();
    world.program("daybook-greet", "#!/bin/sh\necho \"$1 $DAYBOOK_HOME\"");
    assert_eq!(world.ok("daybook greet hello --library=/x"), "hello /x\n");
    assert_eq!(world.feed("daybook redact --text", "plain\n").expect(0).stdout, "plain\n");
    assert!(world.run("daybook nonsense").expect(2).stderr.contains("'nonsense'"));
    assert!(world.run("daybook list --nonsense").expect(2).stderr.contains("--nonsense"));
}

#[test]
fn every_command_has_help_and_a_version() {
    let world = World::new();
    let commands =
        world.ok(&format!("ls '{0}/scripts/workflows'; ls '{0}/bins'", checkout().display()));
    // A hook's output goes to the agent, so that program prints nothing whatever its flags.
    for command in commands.lines().filter(|command| *command != "hook-log") {
        assert!(world.ok(&format!("daybook {command} --help")).starts_with("usage: "), "{command}");
        assert!(
            world.ok(&format!("daybook {command} --version")).starts_with("daybook 0."),
            "{command}"
        );
    }
    assert!(!world.path(".daybook").exists());
}

#[test]
fn the_demo_runs_the_main_job_and_leaves_nothing() {
    let world = World::new();
    let shown = world.ok(&format!("'{}/scripts/demo'", checkout().display()));
    assert!(
        ["3 new", "claude --resume", "Test failed", "Diff:"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    assert!(!world.path(".daybook").exists());
}

#[test]
fn an_empty_answer_says_why() {
    let world = World::new();
    assert!(world.run("daybook list").expect(0).stderr.contains("'daybook import'"));
    Transcript::new(1).prompt("hello").save(&world);
    for (command, status, expected) in [
        ("list --project nope", 0, "no session matches the filters"),
        ("search hello --branch nope", 1, "no session matches the filters"),
        ("secrets --project nope", 0, "no session matches the filters"),
        ("log --project nope", 0, "no session matches the filters"),
        ("log --until 2026-05-01", 0, "give --since"),
        ("secrets", 0, "no secret was found"),
        ("--library typo list", 0, "there is no library in"),
        ("--library typo search hello", 1, "there is no library in"),
    ] {
        let outcome = world.run(&format!("daybook {command}")).expect(status);
        assert!(outcome.stdout.is_empty() && outcome.stderr.contains(expected), "{outcome:?}");
    }
}

#[test]
fn a_mistake_gets_one_plain_message() {
    let world = World::new();
    Transcript::new(1).prompt("hello").save(&world);
    let check = |command: &str, expected: &str| {
        let stderr = world.run(&format!("daybook {command}")).expect(2).stderr;
        assert!(stderr.lines().count() == 1 && stderr.contains(expected), "{command}: {stderr}");
    };
    check("show last --last 0", "--last 0: write 1 or more");
    check("list --limit ten", "--limit ten: write a whole number");
    check("story one two", "name one project");
    check("query shop --since 1d", "unknown flag --since for 'sessions'");
    for config in [r#"{"concurrency": "x"}"#, r#"{"redact_patterns": ["("]}"#] {
        world.write(".daybook/config.json", config);
        for command in ["show last", "handoff last", "secrets", "log", "redact"] {
            check(command, "config.json");
        }
    }
}
