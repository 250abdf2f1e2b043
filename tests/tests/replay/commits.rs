//! `--commits`

use daybook_tests::Transcript;

use crate::{Tools, recover, text, world_with};

const LOG: &str = "git -C out log --format='%s%d' --name-status | grep . | tr '\\t\\n' ' |'";

#[test]
fn commits_have_their_message_time_and_staged_files() {
    let session = Transcript::new(1)
        .write("a", "1\n")
        .write("b", "1\n")
        .write(".gitignore", "*.log\n")
        .ran("git init -b trunk && git add a && git commit -m \"$(cat <<'EOF'\nFirst \"one\"\n\nIt's why.\nEOF\n)\"")
        .shell("git commit -m Nothing", "nothing to commit", 1)
        .ran("echo x > x.log; git checkout -b topic; git add . && git commit -qm Typo")
        .ran("git mv b c && git commit --amend -m Second && git tag -a v1 -m Release")
        .edit("a", "1", "2")
        .write("later", "")
        .shell("git rm c && git commit -am Third && git push", "[topic 1a2b3c4] Third\nfatal: no remote", 128)
        .edit("a", "2", "3");
    let world = world_with(&session);
    let report = recover(&world, "--commits");
    assert_eq!(report.summary()["commits"], 3);
    assert_eq!(
        report.brief(),
        ".gitignore:exact a:exact b:deleted c:deleted later:exact x.log:exact"
    );
    assert_eq!(
        world.ok(LOG),
        "Third (HEAD -> topic)|M a|D c|Second (tag: v1)|A .gitignore|A c|First \"one\" (trunk)|A a|"
    );
    assert_eq!(
        world.ok("git -C out log --format='%at %ct %b' trunk"),
        "1772445607 1772445607 It's why.\n\n"
    );
    assert_eq!(world.ok("git -C out status --short"), " M a\n?? later\n");
    recover(&world, "");
    assert!(!world.path("out/.git").exists());
}

#[test]
fn a_move_stages_no_edit_and_no_untracked_file() {
    let session = Transcript::new(1)
        .write("a", "1\n")
        .write("d/b c", "2\n")
        .ran("git init -b main && git add . && git commit -qm One")
        .edit("a", "1", "edited")
        .write("d/untracked", "")
        .ran("git mv d e && git mv a e && git commit -qm Two");
    let world = world_with(&session);
    recover(&world, "--commits");
    assert_eq!(world.ok(LOG), "Two (HEAD -> main)|R100 a e/a|R100 d/b c e/b c|One|A a|A d/b c|");
    assert_eq!(world.ok("git -C out status --short"), " M e/a\n?? e/untracked\n");
}

#[test]
fn what_git_may_have_spared_or_brought_back_is_not_simply_deleted() {
    for (command, caveat) in [
        ("git rm -r d", "but git leaves a file that it does not track"),
        ("rm d/b && git reset --hard", "but `git reset --hard` was not understood"),
    ] {
        let session = Transcript::new(1).write("a", "1").write("d/b", "1").ran(command);
        let report = recover(&world_with(&session), "");
        assert_eq!(report.statuses()["d/b"], "deleted");
        assert!(report.reason("d/b").contains(caveat), "{}", report.reason("d/b"));
    }
}

#[test]
fn a_file_that_was_there_before_counts_as_tracked() {
    let session = Transcript::new(1)
        .read("old", "1\n")
        .edit("old", "1", "2")
        .write("new", "")
        .write("only", "");
    let world = world_with(
        &session.ran("git commit -am Edit").ran("git add new only && git commit -m Only only"),
    );
    recover(&world, "--commits");
    assert_eq!(world.ok(LOG), "Only (HEAD -> main)|A only|Edit|A old|");
}

#[test]
fn merges_resets_and_stashes_are_named_and_cast_doubt() {
    for (command, expected) in [
        ("git merge topic", "a:likely b:likely"),
        ("git rebase main", "a:likely b:likely"),
        ("git reset --hard HEAD~1", "a:likely b:likely"),
        ("git stash", "a:likely b:likely"),
        ("git checkout -- a", "a:likely b:exact"),
    ] {
        let session =
            Transcript::new(1).write("a", "1").write("b", "1").ran("git stash list; git diff");
        let report = recover(&world_with(&session.ran(command)), "--commits");
        assert_eq!(report.brief(), expected);
        assert_eq!(
            report.all("unreplayed").map(|step| text(&step["command"])).collect::<Vec<_>>(),
            [command]
        );
    }
}

#[test]
fn quiet_commands_start_points_and_exclusions_are_followed() {
    let session = Transcript::new(1)
        .write("a", "1\n")
        .ran("git init -b main && git add . && git commit -qm One && git checkout -qb f")
        .write("b", "1\n")
        .write("c", "1\n")
        .shell(
            "git add -A -- . ':!c' && git commit -qm Two && git push",
            "fatal: No configured push destination.",
            128,
        )
        .shell("git commit -qm Void; git status", "nothing added to commit", 0)
        .ran("git branch old HEAD~1; git init -q sub; git -C sub commit -qm Inner")
        .ran("git checkout -q main")
        .ran("git checkout -b g f")
        .ran("mkdir d; cd d; git add :/; git commit -qm Three; cd ..")
        .ran("rm a")
        .ran("git restore a");
    let world = world_with(&session);
    assert_eq!(recover(&world, "--commits").statuses()["a"], "likely");
    assert_eq!(world.ok(LOG), "Three (HEAD -> g)|A c|Two (f)|A b|One (old, main)|A a|");
}

#[test]
fn a_halted_step_leaves_nothing_that_going_on_would_double() {
    let world =
        world_with(&Transcript::new(1).write("a", "1\n").ran("echo 2 >> a && test -e ../mended"));
    let run = format!("{} --no-sandbox --override-execute '1=test -e ../mended'", crate::RECOVER);
    world.run(&run).expect(10);
    world.ok(&format!("touch mended; {run} --from-index 1"));
    assert_eq!(world.read("out/a"), "1\n2\n");
}
