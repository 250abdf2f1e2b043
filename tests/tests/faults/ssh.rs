//! Syncing with another machine, through a stand-in for ssh.

use daybook_tests::{Random, Transcript, World, checkout};

/// Runs the command as sshd would, with the HOME `far` and a short PATH. The scripts `up` and `down`
/// filter what travels in each direction.
const SSH: &str = r#"#!/bin/bash
printf '%s\n' "$@" >"$HOME/ssh.args"
shift
cd "$HOME/far" || exit 255
far() { env -i HOME="$PWD" PATH=/usr/bin:/bin DAYBOOK_EXEC_PATH="$DAYBOOK_EXEC_PATH" sh -c "$*"; }
[ -e ../up ] || [ -e ../down ] || { far "$@"; exit; }
filter() { if [ -e "../$1" ]; then exec sh "../$1"; else exec cat; fi; }
exec 3<&0
exec < <(filter up <&3 3<&-) 3<&- > >(filter down)
far "$@"
"#;
const FAR: &str = "daybook --library far/.daybook";

/// Two machines, with three sessions each.
fn machines() -> World {
    let (world, mut random) = (World::new(), Random::new(7));
    world.program("ssh", SSH);
    let driver = checkout().join("scripts/daybook");
    world.ok(&format!("mkdir -p far/.local/bin && ln -s '{}' far/.local/bin", driver.display()));
    for (numbers, daybook) in [(1..=3, FAR), (4..=6, "daybook")] {
        for number in numbers {
            let noise: String = (0..4000).map(|_| format!("{} ", random.below(1 << 30))).collect();
            Transcript::new(number).prompt("count").reply(&noise).save(&world);
        }
        world.ok(&format!("{daybook} import && rm -r .claude"));
    }
    world
}

fn files(world: &World, folder: &str) -> String {
    world.ok(&format!("cd {folder}/library && find . -type f | sort"))
}

#[track_caller]
fn assert_merged(world: &World) {
    assert_eq!(files(world, ".daybook"), files(world, "far/.daybook"));
    world.ok(&format!("daybook verify && {FAR} verify"));
}

/// A filter that passes this many bytes at once, and then closes.
fn cut_after(bytes: usize) -> String {
    format!("exec dd bs=1 count={bytes} 2>/dev/null")
}

#[test]
fn both_sides_get_what_they_lack_and_nothing_travels_twice() {
    let world = machines();
    world.write("down", "echo 'Welcome!'; printf 'no newline'; exec tee ../received");
    let said = world.ok("daybook sync me@laptop:");
    assert!(said.contains("Received 3 sessions") && said.contains("Sent 3 sessions"), "{said}");
    assert!(world.read("ssh.args").starts_with("me@laptop\n"));
    assert_merged(&world);
    assert_eq!(world.records("store list").len(), 6);
    for other in ["laptop:.daybook", "laptop:~/.daybook/library", "laptop:$HOME/far/.daybook"] {
        let report = world.records(&format!("daybook sync --json {other}")).remove(0);
        assert_eq!(report["other"], format!("laptop:{}", world.path("far/.daybook").display()));
        assert!(!world.read("received").contains("\"file\""));
    }
    world.run("ls -d *laptop*").expect(2);
}

#[test]
fn a_cut_connection_harms_nothing_and_keeps_what_arrived_whole() {
    for (filter, receiver) in [("up", "far/.daybook"), ("down", ".daybook")] {
        let world = machines();
        let before = files(&world, receiver).lines().count();
        for bytes in [20, 300, 5000, 30_000] {
            world.write(filter, cut_after(bytes));
            let said = world.run("daybook sync laptop:").expect(2).stderr;
            assert!(said.contains("laptop: "), "{said}");
            world.ok(&format!("daybook verify && {FAR} verify"));
        }
        assert_eq!(files(&world, receiver).lines().count(), before + 2, "one piece, one manifest");
        world.ok(&format!("rm {filter} && daybook sync laptop:"));
        assert_merged(&world);
    }
}

#[test]
fn damage_is_repaired_and_forgetting_spreads() {
    let world = machines();
    world.ok("daybook sync laptop:");
    world.ok(
        "for piece in far/.daybook/library/pieces/*; do rm -f $piece; echo >$piece; break; done",
    );
    assert!(world.ok("daybook sync laptop:").contains("repaired: laptop:"));
    assert_merged(&world);

    let said = world.ok("daybook forget 00000001 >/dev/null && daybook sync laptop:");
    let command = said.lines().find(|line| line.ends_with("# on laptop")).unwrap();
    assert_eq!(world.records(&format!("{FAR} store list")).len(), 5);
    world.ok(&format!("HOME=$HOME/far {command}"));
    assert_merged(&world);
    assert!(!world.ok("daybook sync laptop:").contains("forget"));
}

#[test]
fn what_is_wrong_over_there_is_named() {
    let world = machines();
    let fails_with = |other: &str, words: &str| {
        let said = world.run(&format!("daybook sync {other}")).expect(2).stderr;
        assert!(said.contains("laptop: ") && said.contains(words), "{said}");
    };
    world.write("far/photos/cat.jpg", "");
    fails_with("laptop:photos", "not a daybook library");
    world.write("far/next/library/format.json", r#"{"format": 99}"#);
    fails_with("laptop:next", "format 99");
    world.ok("mv far/.local 'far/my apps'");
    fails_with("laptop:", "daybook was not found");
    world.ok("daybook sync laptop: --remote-program 'my apps/bin/daybook'");
    for (ssh, words) in [
        ("echo \"unknown flag --serve\" >&2; exit 2", "0.2.0 or later"),
        ("exit 255", "could not connect"),
        (r#"echo '{"daybook":{"protocol":2,"format":1}}'; cat"#, "update daybook here"),
    ] {
        world.program("ssh", &format!("#!/bin/sh\n{ssh}\n"));
        fails_with("laptop:", words);
    }
}

#[test]
fn a_name_is_never_a_flag_or_a_command() {
    let world = machines();
    for other in ["-oProxyCommand=x:", "me@-p:", "a;touch x:", "ssh://laptop/a", "me@laptop"] {
        world.run(&format!("daybook sync -- '{other}'")).expect(2);
        assert!(!world.path("ssh.args").exists() && !world.path(other).exists(), "{other}");
    }
    for folder in ["--help", "a b; touch x", "$(touch x)"] {
        world.ok(&format!("daybook sync 'laptop:{folder}'"));
        assert!(world.path(&format!("far/{folder}/library/format.json")).exists());
    }
    assert_eq!(world.ok("find . -name x"), "");
}

#[test]
fn only_files_that_match_their_names_are_kept() {
    let world = machines();
    let before = files(&world, ".daybook");
    let manifest = world.ok("cd far/.daybook/library; ls manifests/* | sed -n 1p");
    let piece = world.ok("cd far/.daybook/library; ls pieces/* | sed -n 1p");
    let (manifest, piece) = (manifest.trim(), piece.trim());
    let renamed = format!("pieces/{}.zst", "0".repeat(64));
    for (name, content, status) in [
        ("../../escaped", piece, 2),
        ("pieces/../../escaped", piece, 2),
        (&renamed, piece, 2),
        (manifest, manifest, 2),
        // A piece that no manifest names could never be forgotten.
        (piece, piece, 0),
    ] {
        let ssh = format!(
            r#"#!/bin/sh
file=$HOME/far/.daybook/library/{content}
printf '%s\n' '{{"daybook":{{"protocol":1,"format":1}}}}' '{{"opened":{{"root":"/"}}}}' '"end"' '"end"' \
  '{{"outcome":{{"received":{{}},"repaired":[],"damaged":[],"still_stored":[]}}}}' \
  "{{\"file\":{{\"name\":\"{name}\",\"bytes\":$(wc -c <"$file")}}}}"
cat "$file"; echo '"end"'; cat >/dev/null
"#
        );
        world.program("ssh", &ssh);
        world.run("daybook sync laptop:").expect(status);
        assert_eq!(files(&world, ".daybook"), before, "{name}");
    }
    assert_eq!(world.ok("find .. -name escaped"), "");
}

#[test]
fn a_missing_parent_folder_is_made_only_under_home() {
    let world = machines();
    world.ok("daybook sync laptop:backups/desk && daybook sync backups/desk");
    assert_eq!(files(&world, "far/backups/desk"), files(&world, "backups/desk"));
    world.run("daybook sync \"$HOME/../unmounted/drive\"").expect(2);
}
