//! A full disk, a read-only library and a closed pipe: a one-line error or a quiet exit, and no damage.

use daybook_tests::{Outcome, Random, Transcript, World};

use crate::{session_with_companions, skip, state};

/// Runs a script with mounts of its own. `None` where the system allows none.
fn with_mounts(world: &World, mounts: &str, script: &str) -> Option<Outcome> {
    let unshare = "unshare --map-root-user --mount bash --norc -o pipefail";
    if world.run(&format!("{unshare} -c '{mounts}'")).status != 0 {
        skip("this system allows no private mounts");
        return None;
    }
    world.write("script", format!("{mounts} || exit 99\n{script}"));
    Some(world.run(&format!("{unshare} script")))
}

/// A session that compresses to about 100 kB.
fn large(world: &World, number: u32) -> Transcript {
    let noise = Random::new(number.into()).string("abcdefghijklmnopqrstuvwxyz ", 160_000);
    let transcript = Transcript::new(number).prompt("large").reply(&noise);
    transcript.save(world);
    transcript
}

#[track_caller]
fn assert_one_line(outcome: Outcome, cause: &str) {
    let Outcome { script, stderr, .. } = outcome.expect(2);
    assert!(stderr.lines().count() == 1 && stderr.contains(cause), "{script}: {stderr}");
}

#[test]
fn a_full_disk_is_one_line_and_the_import_is_finished_once_there_is_room() {
    let world = World::new();
    Transcript::new(1).prompt("small").save(&world);
    world.ok("store add --library start && mkdir .daybook");
    large(&world, 2);
    large(&world, 3);
    world.ok("cp -R start clean && store add --library clean");
    let clean = state(&world, "clean");
    // Too little for any piece, for one of the two, and for the search text.
    for size in ["64k", "200k", "400k"] {
        let script = "cp -R start/. .daybook; store add; status=$?
            { store verify && store cat 00000001; } >/dev/null 2>&1 || exit 98
            rm -rf roomy; cp -R .daybook roomy; exit $status";
        let mount = format!("mount -t tmpfs -o size={size} none .daybook");
        let Some(outcome) = with_mounts(&world, &mount, script) else { return };
        assert_one_line(outcome, "No space left");
        world.ok("store add --library roomy");
        assert_eq!(state(&world, "roomy"), clean, "{size}");
    }
}

#[test]
fn a_limit_on_file_size_harms_nothing() {
    let world = World::new();
    large(&world, 1);
    world.ok("store add --library clean");
    let clean = state(&world, "clean");
    for command in ["store add", "store sync clean"] {
        world.ok("rm -rf .daybook");
        assert_one_line(world.run(&format!("trap '' XFSZ; ulimit -f 50; {command}")), "too large");
        // Unless it is ignored, the signal may end the program in the middle of a file.
        assert_ne!(world.run(&format!("ulimit -f 50; {command}")).status, 0);
        world.ok(&format!("store verify && {command} && store add"));
        assert_eq!(state(&world, ".daybook"), clean, "{command}");
    }
}

#[test]
fn a_cache_that_was_made_without_room_is_rebuilt() {
    let world = World::new();
    large(&world, 1);
    let whole = world.ok("store add --quiet && store list && rm -r .daybook/cache");
    assert!(world.run("trap '' XFSZ; ulimit -f 50; store list").stderr.contains("too large"));
    assert_eq!(world.ok("store list"), whole);
}

#[test]
fn a_read_only_library_is_read_and_refuses_changes_in_one_line() {
    let world = World::new();
    session_with_companions(&world, 1, "quokka");
    world.ok("store add");
    let read = "store list --subagents && daybook search quokka && daybook show 00000001 &&
        store cat 00000001 && store verify";
    let expected = world.ok(read);
    Transcript::new(2).prompt("later").save(&world);
    let is_root = world.ok("id -u") == "0\n";
    let read_only = |script: &str| {
        if is_root {
            let mount = "mount --bind .daybook .daybook && mount -o remount,bind,ro .daybook";
            return with_mounts(&world, mount, script);
        }
        let restore = "trap 'chmod -R u+w .daybook' EXIT";
        Some(world.run(&format!("{restore}; chmod -R a-w .daybook; {script}")))
    };
    for harm in [":", "rm -r .daybook/cache .daybook/state"] {
        let files = "find .daybook -type f -exec cksum {} + | sort";
        let before = world.ok(&format!("{harm}; {files}"));
        let Some(outcome) = read_only(read) else { return };
        assert_eq!(outcome.expect(0).stdout, expected, "{harm}");
        for change in ["daybook import", "store forget 00000001", "daybook sync other"] {
            assert_one_line(read_only(change).unwrap(), ".daybook/");
        }
        assert_eq!(world.ok(files), before);
    }
}

const PRINTING: [&str; 24] = [
    "daybook --help",
    "daybook adapters",
    "daybook import",
    "daybook list",
    "daybook history",
    "daybook find quokka",
    "daybook search quokka",
    "daybook show 00000001",
    "daybook export 00000001",
    "daybook export 00000001 --format html",
    "daybook resume --print --cwd . 00000001",
    "daybook restore 00000001",
    "daybook secrets",
    "daybook stats",
    "daybook verify",
    "daybook sync other",
    "daybook forget 00000002",
    "store cat 00000001",
    "store put <sessions",
    "search --matches quokka",
    "extract .claude",
    "redact <sessions",
    "redact --text <sessions",
    "render <sessions",
];

fn ready_to_print() -> World {
    let world = World::new();
    session_with_companions(&world, 1, &format!("quokka {}", Random::new(1).token()));
    Transcript::new(2).prompt("doomed").save(&world);
    world.ok("store add >sessions");
    world
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let world = ready_to_print();
    for script in PRINTING {
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let output = world.command(script).stdout(closed).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        // The shell's own output ends by SIGPIPE, as any script's does.
        let is_quiet = matches!(output.status.code(), None | Some(0 | 141));
        assert!(is_quiet && !stderr.to_lowercase().contains("pipe"), "{script}: {output:?}");
    }
    assert_eq!(world.records("store verify")[0]["sessions"], 1);
}

#[test]
fn output_that_cannot_be_written_is_one_line_and_no_success() {
    if !std::path::Path::new("/dev/full").exists() {
        return skip("there is no /dev/full");
    }
    let world = ready_to_print();
    for script in &PRINTING[1..] {
        assert_one_line(world.run(&format!("{script} >/dev/full")), "No space left");
    }
}
