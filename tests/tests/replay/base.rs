//! `--base`: recovery onto a checkout that survives.

use daybook_tests::{Random, Transcript, World};
use serde_json::json;

use crate::{RECOVER, Report, Tools, on_branch, recover, world_with};

/// Session 1 runs on 2 March, and session 2 on 3 March.
const BEFORE: &str = "2026-03-01T09:00:00Z";
const AFTER: &str = "2026-03-20T09:00:00Z";

fn lines(words: &str) -> String {
    words.split(' ').map(|word| format!("{word}\n")).collect()
}

/// Commits these files in `base`. An empty text deletes the file.
fn commit(world: &World, time: &str, files: &[(&str, &str)]) {
    for &(path, words) in files {
        match words {
            "" => std::fs::remove_file(world.path("base").join(path)).unwrap(),
            words => drop(world.write(&format!("base/{path}"), lines(words))),
        }
    }
    world.ok(&format!(
        "cd base && git init -qb main 2>/dev/null && git add -A && export GIT_AUTHOR_DATE={time} GIT_COMMITTER_DATE={time} &&
         git -c user.name=a -c user.email=a@b commit -qm Work"
    ));
}

/// Such as `a:1 2|b:3`, for the files in the target.
fn tree(world: &World) -> String {
    let names = world.ok("cd out && find . -name .git -prune -o -type f -print | cut -c3- | sort");
    let file = |name: &str| {
        format!("{name}:{}", world.read(&format!("out/{name}")).trim().replace('\n', " "))
    };
    names.lines().map(file).collect::<Vec<_>>().join("|")
}

/// An edit whose log holds the whole text from before it.
fn change(session: Transcript, name: &str, before: &str, old: &str, new: &str) -> Transcript {
    session.edit_with(name, &lines(old), &lines(new), json!({"originalFile": lines(before)}))
}

#[test]
fn an_old_log_does_no_harm_to_a_newer_folder() {
    let start = || Transcript::new(1);
    for (session, files) in [
        (start().edit("a", "1\n", "1\n2\n"), "a:1 2"),
        (start().edit("a", "1\n", "1\nb\n").edit("a", "b\n", "2\n"), "a:1 2"),
        (start().ran("echo 2 >> a"), "a:1 2"),
        (start().ran("sed -i 's/1/11/' a"), "a:11"),
        (start().read("a", "old\n"), "a:new"),
        (start().shell("cat a", "old", 0), "a:new"),
        (start().read_part("a", "x\ny", 2, 9), "a:1 2 3 4"),
        (start().write("a", "old\n"), "a:new"),
        (start().ran("echo old > a"), "a:new"),
        (start().ran("./generate > a"), "a:new"),
        (start().ran("rm a"), "a:again"),
        (start().ran("rm -r d"), "d/a:again"),
        (start().ran("git mv a b"), "a:new|b:moved"),
        (start().ran("cp a b"), "a:new|b:copied"),
        (start().write("d", "a file\n"), "d/a:1"),
        (
            start()
                .write("scratch", "x\n")
                .edit("a", "1", "2")
                .ran("true")
                .write("b", "1\n")
                .ran("rm scratch"),
            "a:2|b:1",
        ),
    ] {
        let world = world_with(&session);
        for (path, words) in files.split('|').filter_map(|file| file.split_once(':')) {
            world.write(&format!("base/{path}"), lines(words));
        }
        recover(&world, "--base base");
        assert_eq!(tree(&world), files, "{}", session.text());
    }
}

#[test]
fn every_state_of_a_project_recovers_to_its_last() {
    for seed in 0..6 {
        let (mut random, mut session) = (Random::new(seed), Transcript::new(1));
        let mut files = ["a", "b"]
            .map(|name| (name, (0..12).map(|line| format!("{name}{line}.\n")).collect::<String>()));
        let mut states = vec![files.clone()];
        for step in 0..8 {
            let (name, text) = &mut files[random.below(2)];
            let all: Vec<&str> = text.split_inclusive('\n').collect();
            let at = random.below(all.len() - 1);
            let (old, added) = (all[at..at + 2].concat(), format!("new{step}.\n"));
            let new = [format!("{old}{added}"), format!("{}{added}", all[at]), all[at].to_owned()]
                [random.below(3)]
            .clone();
            session = match random.below(3) {
                0 => session.read(name, text).edit(name, &old, &new),
                1 => session.edit_with(name, &old, &new, json!({"originalFile": text})),
                _ => session.edit(name, &old, &new),
            };
            *text = text.replacen(&old, &new, 1);
            states.push(files.clone());
        }
        let world = world_with(&session);
        for (index, state) in states.iter().enumerate() {
            state.iter().for_each(|(name, text)| drop(world.write(&format!("base/{name}"), text)));
            recover(&world, "--base base");
            for (name, text) in &files {
                assert_eq!(world.read(&format!("out/{name}")), *text, "seed {seed}, state {index}");
            }
        }
    }
}

#[test]
fn work_after_the_last_commit_is_all_applied() {
    let session = Transcript::new(1)
        .ran("rm gone; mv d e; echo new > over; sed -i 's/1/2/' sed; echo 2 >> log")
        .read("read", "other\n")
        .write("made", "1\n");
    let world = world_with(&session);
    commit(&world, BEFORE, &["gone", "d/a", "over", "sed", "log", "read"].map(|name| (name, "1")));
    let report = recover(&world, "--base base");
    assert_eq!(tree(&world), "e/a:1|log:1 2|made:1|over:new|read:1|sed:2");
    assert_eq!(report.stale(), ["read"]);
    assert_eq!(world.ok("git -C base status --short; git -C out log --format=%s"), "Work\n");
}

#[test]
fn what_the_history_has_held_is_not_brought_back() {
    let session = change(Transcript::new(1), "a", "1 2 3", "2", "2 added")
        .write("deleted", "1\n")
        .edit("b", "1\n", "1\nadded\n")
        .write(".env", "untracked\n");
    let world = world_with(&session);
    commit(&world, BEFORE, &[("a", "1 2 3"), ("b", "1 2 3")]);
    commit(
        &world,
        "2026-03-02T11:00:00Z",
        &[("a", "1 2 added 3"), ("b", "1 added 2 3"), ("deleted", "1")],
    );
    commit(&world, AFTER, &[("a", "1 2 3 4"), ("b", "1 2 3 4"), ("deleted", "")]);
    recover(&world, "--base base");
    assert_eq!(tree(&world), ".env:untracked|a:1 2 3 4|b:1 2 3 4");
}

#[test]
fn no_file_goes_back_to_an_older_commit() {
    let world =
        world_with(&change(Transcript::new(1), "a", "new", "new", "old").edit("b", "new", "old"));
    commit(&world, "2026-02-01T09:00:00Z", &[("a", "old"), ("b", "old")]);
    commit(&world, BEFORE, &[("a", "new"), ("b", "new")]);
    recover(&world, "--base base");
    assert_eq!(tree(&world), "a:new|b:new");
}

#[test]
fn both_sides_are_merged_and_a_conflict_is_set_aside() {
    let text = "1 2 3 4 5 6 7";
    let session =
        change(change(Transcript::new(1), "a", text, "2", "mine"), "b", text, "2", "mine");
    let session = change(session.ran("git mv c moved"), "moved", text, "2", "mine");
    let world = world_with(&session.edit("d", "2\n", "mine\n").read("e", &lines(text)).ran("rm e"));
    commit(&world, BEFORE, &["a", "b", "c", "d", "e"].map(|name| (name, text)));
    let (apart, same) = ("1 2 3 4 5 theirs 7", "1 theirs 3 4 5 6 7");
    commit(&world, AFTER, &[("a", apart), ("b", same), ("c", apart), ("d", same), ("e", same)]);
    let report = Report::of(world.run(&format!("{RECOVER} --json --base base")).expect(1));
    let conflicts = report.all("file").filter_map(|file| file["conflict"].as_str());
    assert_eq!(conflicts.collect::<Vec<_>>(), ["b.conflict", "d.conflict", "e.conflict"]);
    for (name, words) in [
        ("a", "1 mine 3 4 5 theirs 7"),
        ("moved", "1 mine 3 4 5 theirs 7"),
        ("b", same),
        ("d", same),
        ("e", same),
    ] {
        assert_eq!(world.read(&format!("out/{name}")), lines(words), "{name}");
    }
    assert!(world.read("out/b.conflict").contains("=======\nmine\n>>>>>>>"));
    let shown = world.run(&format!("rm -rf out; {RECOVER} --base base")).expect(1).stdout;
    assert!(shown.trim_start().starts_with("3 in conflict, "), "{shown}");
}

#[test]
fn a_later_read_that_descends_from_the_base_settles_a_conflict() {
    let world = world_with(&change(Transcript::new(1), "a", "1 2 3", "2", "mine"));
    let merged = "1 mine theirs more 3 x y z";
    change(Transcript::new(2), "a", merged, "3", "4").save(&world);
    commit(&world, BEFORE, &[("a", "1 2 3")]);
    commit(&world, "2026-03-02T09:00:00Z", &[("a", "1 theirs more 3")]);
    recover(&world, "--base base");
    assert_eq!(tree(&world), "a:1 mine theirs more 4 x y z");
}

#[test]
fn work_on_another_branch_is_left_out_and_named() {
    let session = Transcript::new(1)
        .ran("git checkout -b side")
        .write("side", "1\n")
        .edit("a", "1", "side")
        .ran("git commit -am Side; git checkout main")
        .ran("git checkout -b merged")
        .write("merged", "1\n")
        .ran("git add . && git commit -m Merged && git checkout main && git merge merged")
        .edit("b", "1", "2");
    let world = world_with(&session);
    commit(&world, BEFORE, &[("a", "1"), ("b", "1")]);
    let report = recover(&world, "--base base");
    assert_eq!(tree(&world), "a:1|b:2|merged:1");
    let left_out = report.all("unreplayed").filter(|step| step["kind"] == "branch");
    assert_eq!(left_out.map(|step| &step["command"]).collect::<Vec<_>>(), ["side"]);
    recover(&world, "--base base --branch side");
    assert_eq!(tree(&world), "a:side|b:1|side:1");
    world.run(&format!("rm -rf out; {RECOVER} --branch nowhere")).expect(2);
}

#[test]
fn the_branch_that_the_log_ends_on_is_recovered_onto_a_fresh_clone() {
    let world = world_with(&on_branch(Transcript::new(1).edit("a", "1", "old"), "abandoned", 0));
    on_branch(Transcript::new(2).edit("b", "1", "2").edit("b", "2", "3"), "lost", 2).save(&world);
    commit(&world, BEFORE, &[("a", "1"), ("b", "1")]);
    recover(&world, "--base base");
    assert_eq!(tree(&world), "a:1|b:3");
}

#[test]
fn only_the_commits_that_the_base_lacks_are_made() {
    let session = change(Transcript::new(1), "a", "1", "1", "2").shell(
        "git commit -am Work",
        "[main 1234567] Work",
        0,
    );
    let world = world_with(&change(session, "a", "2", "2", "3").ran("git commit -qam Lost"));
    commit(&world, BEFORE, &[("a", "1")]);
    commit(&world, "2026-03-02T10:00:03Z", &[("a", "2")]);
    assert_eq!(recover(&world, "--base base --commits").summary()["commits"], 1);
    assert_eq!(
        world.ok("git -C out log --format=%s; git -C out show HEAD:a HEAD~:a"),
        "Lost\nWork\nWork\n3\n2\n"
    );
}
