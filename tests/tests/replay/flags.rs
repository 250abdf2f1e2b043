//! The window, strictness, and what keeps a recovery inside its target.

use daybook_tests::{Random, Transcript};

use crate::{RECOVER, Report, Tools, recover, world_with};

#[test]
fn it_works_after_the_logs_are_gone_and_prints_a_summary() {
    let token = Random::new(1).token();
    let world =
        world_with(&Transcript::new(1).write("a", &token).ran(&format!("./deploy {token}")));
    let shown =
        world.ok(&format!("daybook import >/dev/null && rm -r .claude && {RECOVER} --debug 2>&1"));
    for part in [
        "APPLY 0 ",
        "likely   a ",
        "events total:        2",
        "halted:              no",
        "(40 bytes total)",
    ] {
        assert!(shown.contains(part), "{part} in {shown}");
    }
    assert!(!shown.contains(&token[..20]));
    assert_eq!(world.read("out/a"), token);
}

#[test]
fn flags_choose_the_steps_and_the_files() {
    let world = world_with(
        &Transcript::new(1)
            .write("a.py", "1")
            .write("d/b.py", "1")
            .write("d/c", "1")
            .edit("a.py", "1", "2"),
    );
    Transcript::new(2)
        .in_folder("/home/dev/moved")
        .edit("d/c", "1", "3")
        .write("e", "")
        .save(&world);
    for (flags, expected) in [
        ("--path '*.py'", "a.py:exact d/b.py:exact"),
        ("--path=d", "d/b.py:exact d/c:exact"),
        ("--cutoff 2026-03-02T10:00:03Z", "a.py:exact"),
        ("--override-skip 1 --override-skip 3", "a.py:likely d/c:exact"),
        ("--source-root /home/dev/moved", "a.py:exact d/b.py:exact d/c:exact e:exact"),
        ("--source-root /home/dev/moved --session 00000002", "d/c:partial e:exact"),
        ("--start 2026-03-02T10:00:05Z", "a.py:partial d/b.py:missing d/c:exact"),
    ] {
        assert_eq!(recover(&world, flags).brief(), expected, "{flags}");
    }
    assert_eq!(recover(&world, "--dry-run").statuses().len(), 3);
    assert!(!world.path("out").exists());
}

#[test]
fn a_skipped_shell_step_casts_doubt_on_the_files_before_it() {
    let world = world_with(&Transcript::new(1).write("a", "1\n").ran("echo 2 >> a").write("b", ""));
    assert_eq!(recover(&world, "--override-skip 1").brief(), "a:likely b:exact");
    assert_eq!(world.read("out/a"), "1\n");
}

#[test]
fn a_mismatch_halts_when_strict_and_the_run_can_go_on() {
    let world = world_with(
        &Transcript::new(1).write("a", "1\n").write("b", "b").read("a", "2\n").edit("a", "2", "3"),
    );
    for flag in ["--strict", "--strict-reads"] {
        let halted = world.run(&format!("rm -rf out; {RECOVER} --json {flag}")).expect(10);
        assert!(halted.stderr.contains("--from-index 2"), "{}", halted.stderr);
        assert_eq!(Report::of(halted).summary()["halted"]["index"], 2);
        assert_eq!(world.read("out/a"), "1\n");
    }
    let resumed =
        world.run(&format!("echo 2 > out/a; {RECOVER} --json --strict --from-index 2")).expect(0);
    assert_eq!(
        (Report::of(resumed).brief(), world.read("out/a")),
        ("a:likely b:exact".into(), "3\n".into())
    );
}

#[test]
fn a_base_supplies_what_the_log_lacks_and_is_left_alone() {
    let world = world_with(&Transcript::new(1).edit("a", "old", "new").ran("rm b"));
    world.ok("mkdir base && cd base && printf 'x\\r\\nold\\r\\n' > a && touch b c && ln -s c link");
    assert_eq!(recover(&world, "--base base").brief(), "a:likely b:deleted c:likely link:likely");
    assert_eq!(
        world.ok("cat out/a base/a; ls out; readlink out/link"),
        "x\r\nnew\r\nx\r\nold\r\na\nc\nlink\nc\n"
    );
}

#[test]
fn nothing_is_written_outside_the_target_or_inside_git() {
    let session = Transcript::new(1)
        .write("../escape", "x")
        .write(".git/hooks/pre-commit", "x")
        .write("sub/.GIT/config", "x")
        .write("folder/in", "x")
        .write("file", "x")
        .write("nul\0", "x")
        .ran("cp file ../escape; mv file .git/config; echo x > file; rm folder/victim");
    let world = world_with(&session);
    world.ok("mkdir out beside && echo safe > beside/victim && ln -s ../beside out/folder && ln -s ../beside/victim out/file");
    let report = Report::of(world.run(&format!("{RECOVER} --json --force")).expect(0));
    assert_eq!(report.brief(), "file:exact folder/in:missing folder/victim:deleted nul\0:missing");
    assert_eq!(
        world.ok("ls -A beside out; cat beside/victim"),
        "beside:\nvictim\n\nout:\nfile\nfolder\nsafe\n"
    );
    assert!(!world.path("escape").exists());
}

#[test]
fn a_wrong_command_exits_2_and_writes_nothing() {
    let world = world_with(&Transcript::new(1).write("a", "1"));
    world.ok("mkdir full logs && touch full/x && ln -s .claude alias");
    for (flags, complaint) in [
        ("--source-root /home/dev/shop", "--target"),
        ("--target out", "--source-root"),
        ("--target out --source-root /nowhere", "no session touched"),
        ("--target full --source-root /home/dev/shop", "not empty"),
        ("--target out/in --source-root out", "overlaps the source root"),
        ("--target alias/x --source-root /home/dev/shop", "overlaps the logs"),
        ("--target logs/x --logs-dir logs --source-root /home/dev/shop", "overlaps the logs"),
        ("--target .daybook/x --source-root /home/dev/shop", "overlaps the library"),
        ("--target out --source-root /home/dev/shop --logs-dir none", "does not exist"),
        ("--target out --source-root /home/dev/shop --cutoff soon", "not a time"),
        ("--target out --source-root /home/dev/shop --override-execute 0", "not a shell command"),
        ("--target out --source-root /home/dev/shop --custom-intent x", "--enable-llm-classifier"),
    ] {
        let refused = world.run(&format!("daybook recover {flags}")).expect(2);
        assert!(refused.stderr.contains(complaint), "{flags}: {}", refused.stderr);
        assert!(!world.path("out").exists());
    }
    let redacted =
        world.run("extract .claude | redact | replay --target out --source-root /home/dev/shop");
    assert!(redacted.expect(2).stderr.contains("redacted"));
}
