//! `make dist`, install.sh, `update` and `uninstall`. The programs are the ones under test: a
//! stand-in for cargo notes where it was asked to build, and builds nothing.

use daybook_tests::{Transcript, World, checkout, programs};

use crate::{eventually, machine, snapshot};

const CARGO: &str = "#!/bin/sh\n[ -f Cargo.toml ] && echo \"$PWD $*\" >>\"$HOME/cargo.log\"\n";
const PACK: &str =
    "make -s -C source dist RELEASE=$HOME/built/release DIST=$HOME/dist COMPRESS='gzip -1'";

/// A machine whose only daybook is the one that gets installed, and a copy of the source.
fn newcomer() -> World {
    let mut world = machine();
    let path = format!(
        "{}:{}:/usr/bin:/bin",
        world.path("bin").display(),
        world.path(".local/bin").display()
    );
    let built = world.path("built");
    world.env("PATH", path).env("DAYBOOK_EXEC_PATH", "").env("CARGO_TARGET_DIR", built);
    world.env("CHECKOUT", checkout()).env("PROGRAMS", programs());
    world.program("cargo", CARGO);
    world.ok(r#"mkdir source built; ln -s "$PROGRAMS" built/release
        cp -RP "$CHECKOUT"/{Cargo.toml,Makefile,bins,man,scripts} source"#);
    Transcript::new(1).prompt("why is the rounding off").reply("Cents.").save(&world);
    world
}

/// A wired hook archives a new session, and a search finds it after the agent has deleted it.
fn run_the_main_job(world: &World, number: u32) {
    let session = Transcript::new(number).prompt(&format!("migrate shard{number}")).reply("Done.");
    let transcript = session.save(world);
    let payload = serde_json::json!({"hook_event_name": "SessionEnd", "session_id": session.id,
        "cwd": session.cwd, "transcript_path": transcript});
    let settings = crate::json_file(world, ".claude/settings.json");
    let hook = settings["hooks"]["SessionEnd"][0]["hooks"][0]["command"].as_str().unwrap();
    assert!(hook.ends_with("/.local/libexec/daybook/hook-log claude"), "{hook}");
    world.feed(hook, payload.to_string()).expect(0);
    eventually(world, &format!("daybook store list {}", session.id));
    std::fs::remove_file(transcript).unwrap();
    assert!(world.ok(&format!("daybook search shard{number}")).contains(&session.id));
}

#[test]
fn a_tarball_installs_updates_and_uninstalls_without_its_checkout() {
    let world = newcomer();
    world.ok(&format!("{PACK} && rm -r source built bin/cargo"));

    world.ok("cp -R dist bad; for tarball in bad/*.tar.gz; do echo >>$tarball; done");
    assert!(world.run("sh dist/install.sh bad/*.tar.gz").expect(2).stderr.contains("checksum"));
    assert_eq!(world.ok("ls -A . .claude"), ".:\n.claude\nbad\nbin\ndist\n\n.claude:\nprojects\n");

    let outcome = world.run("DAYBOOK_BASE_URL=file://$HOME/dist sh dist/install.sh").expect(0);
    assert!(!outcome.stderr.contains("not on PATH"), "{outcome:?}");
    world.ok(
        "test -f .local/share/man/man1/daybook-setup.1 -a -f .local/share/daybook/skill/SKILL.md",
    );
    run_the_main_job(&world, 2);

    world.write(".daybook/config.json", r#"{"quiet_minutes": 600}"#);
    world.ok("daybook install-daemon");
    eventually(&world, "daybook daemon --status");
    let (daemon, wiring) =
        (world.read(".daybook/state/daemon.pid"), snapshot(&world, ".claude .config"));
    world.ok(
        "cd .local; touch libexec/daybook/stale share/old; echo share/old >>libexec/daybook/files",
    );
    world.ok("daybook update");
    eventually(&world, "daybook doctor");
    assert_ne!(world.read(".daybook/state/daemon.pid"), daemon);
    assert_eq!(snapshot(&world, ".claude .config"), wiring);
    assert_eq!(world.ok("find .local -name stale -o -name old -o -name '.daybook*'"), "");
    run_the_main_job(&world, 3);

    let installed = snapshot(&world, ".local .claude .config");
    world.run("daybook update bad/*.tar.gz").expect(2);
    assert!(world.ok("daybook uninstall --dry-run").contains("would remove"));
    let refusal = world.run("daybook uninstall --purge").expect(2);
    assert!(refusal.stdout.contains("3 sessions, of which 2 exist nowhere else"), "{refusal:?}");
    assert_eq!(snapshot(&world, ".local .claude .config"), installed);

    world.ok("daybook uninstall");
    assert_eq!(world.ok("find .local .config .claude ! -type d ! -name '*.jsonl'"), "");
    assert!(world.read(".daybook/state/daemon.log").lines().last().unwrap().contains("stopped"));
    assert!(world.path(".daybook/library").is_dir());

    let outcome =
        world.run("sh dist/install.sh --no-hooks --prefix 'my apps' dist/*.tar.gz").expect(0);
    assert!(outcome.stderr.contains("my apps/bin is not on PATH"), "{outcome:?}");
    assert!(!world.path(".claude/settings.json").exists());
    assert!(world.ok("mv 'my apps' moved; moved/bin/daybook search shard2").contains("migrate"));
    world.ok("moved/bin/daybook uninstall --purge --yes; test ! -e .daybook -a ! -e moved/libexec/daybook");
}

#[test]
fn a_git_url_installs_and_an_update_takes_its_new_commit() {
    let world = newcomer();
    let commit =
        "git -C source add -A && git -C source -c user.name=a -c user.email=a@b commit -qm next";
    world.ok(&format!("git init -q source && {commit}"));
    world.ok("source/scripts/install.sh --git file://$HOME/source");
    let log = world.read("cargo.log");
    let (clone, arguments) = log.trim().split_once(' ').unwrap();
    assert_eq!(arguments, "build --release --locked --workspace");
    assert!(!std::path::Path::new(clone).exists());

    world.write("source/scripts/workflows/greet", "#!/usr/bin/env bash\necho hello\n");
    world.ok(&format!("{commit} && daybook update && rm -rf source built"));
    assert_eq!(world.ok("daybook greet"), "hello\n");
    run_the_main_job(&world, 2);
    assert!(world.run("daybook update").expect(2).stderr.contains("cannot clone"));
    world.ok("daybook search rounding");
}

#[test]
fn uninstall_follows_make_install_and_takes_other_libraries_services() {
    let world = newcomer();
    world.write(".local/bin/neighbour", "");
    world.ok("make -s -C source install && daybook update && rm -r source built");
    world.ok(
        "touch inert; daybook --library work install-daemon; ls .config/systemd/user/daybook-*",
    );
    assert!(
        world
            .run("DAYBOOK_HOME=$HOME daybook uninstall --purge --yes")
            .expect(2)
            .stderr
            .contains("own folder")
    );
    world.ok("daybook uninstall");
    assert_eq!(world.ok("find .local .config ! -type d"), ".local/bin/neighbour\n");
    assert!(world.read("work/config.json").contains("foreground"));
}
