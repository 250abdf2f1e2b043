//! After a kill the library verifies, and a second run ends as a clean one would.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::Duration;

use daybook_tests::{Transcript, World, checkout, programs};
use serde_json::json;

use crate::killer::{
    OPENS, Points, REMOVALS, RENAMES, WRITES, WRITES_IN_PLACE, has_strace, kill_repeatedly,
};
use crate::{CODEX_PARENT, codex_family, holds, session_with_companions, state};

/// Kills `command` at many points, each time starting from the libraries as they are now.
fn converges(world: &World, folders: &[&str], command: &str, points: Points<'_>) {
    let names = folders.join(" ");
    world.ok(&format!("mkdir -p saved {names} && cp -R {names} saved"));
    let reset = || drop(world.ok(&format!("rm -r {names} && cp -R saved/. .")));
    let states = || folders.iter().map(|folder| state(world, folder)).collect::<String>();
    let files = || world.ok(&format!("find {names} -name '*.zst' ! -path '*/tmp/*' | sort"));
    let before = files();
    world.ok(command);
    let (clean, after, mut left) = (states(), files(), HashSet::new());
    kill_repeatedly(world, &format!("$KILLER {command}"), points, reset, |kill| {
        left.insert(files());
        world.ok(&format!(
            "# after {kill}\nfor library in {names}; do store verify --library $library || exit; done; {command}"
        ));
        assert_eq!(states(), clean, "after {kill}");
    });
    let is_halfway = |files: &String| *files != before && *files != after;
    assert!(!has_strace() || left.iter().any(is_halfway), "no kill landed in the middle");
}

#[test]
fn an_import_is_finished_by_the_next() {
    let world = World::new();
    let grows = Transcript::new(1).prompt("one");
    grows.save(&world);
    Transcript::new(2).prompt("two").reply("at length").save(&world);
    world.ok("store add");
    grows.reply("and more").save(&world);
    Transcript::new(2).prompt("rewritten").save(&world);
    session_with_companions(&world, 3, "three");
    converges(&world, &[".daybook"], "store add", &[(RENAMES, 1), (WRITES, 3)]);
}

#[test]
fn a_first_import_is_finished_by_the_next() {
    let world = World::new();
    Transcript::new(1).prompt("one").save(&world);
    converges(&world, &[".daybook"], "store add", &[(RENAMES, 1)]);
}

#[test]
fn a_sync_is_finished_by_the_next() {
    let world = World::new();
    let mut grows = Transcript::new(1);
    for turn in ["one", "two"] {
        grows = grows.prompt(turn);
        grows.save(&world);
        world.ok("store add");
    }
    Transcript::new(2).prompt("forgotten").save(&world);
    world.ok("store add && store forget 00000002 && rm -r .claude");
    Transcript::new(3).prompt("three").save(&world);
    world.ok("store add --library other");
    converges(&world, &[".daybook", "other"], "store sync other", &[(RENAMES, 1), (WRITES, 4)]);
}

#[test]
fn forgetting_is_finished_by_the_next_run() {
    let world = World::new();
    session_with_companions(&world, 1, "capybara");
    codex_family(&world, "capybara");
    Transcript::new(2).prompt("kept").save(&world);
    world.ok("store add");
    assert_eq!(world.records("store list --subagents").len(), 5);
    let command = format!("store forget 00000001 {CODEX_PARENT}");
    converges(&world, &[".daybook"], &command, &[(RENAMES, 1), (REMOVALS, 4)]);
    assert!(!holds(&world, ".daybook", "capybara"));
}

#[test]
fn storing_a_fork_and_forgetting_its_original_are_finished_by_the_next_run() {
    let world = World::new();
    let original = Transcript::new(1).busy_turns("copied", 15);
    let fork = original.fork(2).prompt("go on");
    fork.save(&world);
    original.prompt("capybara").save(&world);
    let reset = || drop(world.ok("rm -rf .daybook"));
    kill_repeatedly(&world, "$KILLER store add", &[(RENAMES, 1)], reset, |kill| {
        let read = world.ok("store add --quiet && store verify >/dev/null && store cat 00000002");
        assert!(read == fork.text(), "after {kill}");
    });
    world.ok("rm -r .daybook && store add && ls .daybook/library/pieces/*.delta && rm -r .claude");
    converges(&world, &[".daybook"], "store forget 00000001", &[(RENAMES, 1), (REMOVALS, 2)]);
    assert!(!holds(&world, ".daybook", "capybara"));
    assert_eq!(world.ok("store cat 00000002"), fork.text());
}

#[test]
fn what_a_killed_import_stored_can_be_forgotten() {
    let world = World::new();
    let transcript = Transcript::new(1).prompt("the capybara affair");
    let (short, long) = (transcript.text(), transcript.reply("more capybara"));
    let prepare = || {
        world.ok("rm -rf .daybook");
        world.write(&long.path(), &short);
    };
    kill_repeatedly(&world, "$KILLER store add", &[(RENAMES, 1)], prepare, |kill| {
        // The next import cuts the grown file into other pieces.
        long.save(&world);
        assert_eq!(world.ok("store add --quiet && store cat 00000001"), long.text());
        world.ok("store forget 00000001");
        assert!(!holds(&world, ".daybook", "capybara"), "after {kill}");
    });
}

fn payload(world: &World, event: &str, session: &Transcript, prompt: &str) {
    let path = world.path(&session.path());
    let payload = json!({"hook_event_name": event, "session_id": session.id, "cwd": session.cwd, "transcript_path": path, "prompt": prompt});
    world.write("payload", payload.to_string());
}

#[test]
fn a_killed_hook_leaves_the_ledger_as_it_was_or_as_it_should_be() {
    let (world, session) = (World::new(), Transcript::new(1));
    let (hook, ledger) = ("$KILLER hook-log <payload", "agent-sessions.md");
    payload(&world, "UserPromptSubmit", &session, "first");
    world.ok(hook);
    // With a page of notes after the line, changing it takes a copy of the file.
    for notes in [String::new(), "a note\n".repeat(1000)] {
        let before = world.read(ledger) + &notes;
        world.write(ledger, &before);
        payload(&world, "UserPromptSubmit", &session, &format!("prompt {}", notes.len()));
        world.ok(hook);
        let after = world.read(ledger);
        assert_ne!(before, after);
        let points = [(WRITES, 1), (WRITES_IN_PLACE, 1), (RENAMES, 1), (OPENS, 5)];
        let prepare = || drop(world.write(ledger, &before));
        kill_repeatedly(&world, hook, &points, prepare, |kill| {
            assert!([&before, &after].contains(&&world.read(ledger)), "after {kill}");
            world.ok(hook);
            assert_eq!(world.read(ledger), after, "after {kill}");
        });
    }
    assert_eq!(world.ok("find . -name '.agent-sessions*' -o -name hook-errors.log"), "");
    world.records("cat .daybook/state/journal.jsonl");
}

#[test]
fn a_turn_whose_hook_was_killed_is_archived_by_the_next() {
    let (world, turn) = (World::new(), Cell::new(0));
    let (hook, text) = ("$KILLER hook-log <payload", RefCell::new(String::new()));
    payload(&world, "Stop", &Transcript::new(1), "");
    let grow = || {
        turn.set(turn.get() + 1);
        let session =
            (0..turn.get()).fold(Transcript::new(1), |session, _| session.prompt("again"));
        session.save(&world);
        text.replace(session.text());
    };
    kill_repeatedly(&world, hook, &[(WRITES, 1), (OPENS, 4)], grow, |kill| {
        world.ok(&format!("{hook} && store verify"));
        let is_archived = |_| {
            std::thread::sleep(Duration::from_millis(50));
            world.run("store cat 00000001").stdout == *text.borrow()
        };
        assert!((0..1200).any(is_archived), "after {kill}");
    });
    assert_eq!(world.records("store list")[0]["versions"], 1);
}

#[test]
fn processing_is_finished_by_the_next_run_and_pays_again_for_one_call_at_most() {
    let world = World::new();
    for number in [1, 2] {
        Transcript::new(number)
            .prompt("Fix the cart")
            .write("cart.py", "x")
            .reply("Fixed")
            .save(&world);
    }
    let (fake, real) = (checkout().join("tests/fixtures/fake-claude"), programs().display());
    // The whole pipeline is killed with the stage named in the file `victim`.
    world.program(
        "stage",
        &format!(
            r#"#!/bin/bash
            name=${{0##*/}}; read -r victim <~/victim
            [[ "$name $*" == $victim* ]] || exec {real}/$name "$@"
            $KILLER {real}/$name "$@"; status=$?
            [ $status != 137 ] || kill -9 -- -$GROUP
            exit $status"#
        ),
    );
    world.ok(&format!(
        "ln -s {} bin/claude && mkdir staged && ln -s {real}/{{extract,redact,render}} staged &&
         for name in store summarize mark; do ln -s ../bin/stage staged/$name; done",
        fake.display()
    ));
    let process = "daybook process --workers 1";
    let outcome = || {
        let script = "ls .daybook/library/summaries | cut -d. -f1; store list; find .daybook/projects | sort";
        world.ok(&format!("store verify >&2 && {process} >&2 && {script}"))
    };
    let clean = outcome();
    assert_eq!(clean.matches("Fake title").count(), 2, "{clean}");
    let staged = format!("DAYBOOK_EXEC_PATH=~/staged bash -c 'GROUP=$$ exec {process}'");
    let reset = || drop(world.ok("rm -rf .daybook fake-claude"));
    for (victim, calls) in [("summarize", RENAMES), ("store put", RENAMES), ("mark record", WRITES)]
    {
        world.write("victim", format!("{victim}\n"));
        kill_repeatedly(&world, &staged, &[(calls, 2)], reset, |kill| {
            assert_eq!(outcome(), clean, "{victim}, after {kill}");
            assert!(world.read("fake-claude/calls").lines().count() <= 3, "{victim}, after {kill}");
        });
        if !has_strace() {
            break;
        }
    }
}
