//! Real agents' logs, against the trees that they left.

use std::fs;
use std::path::Path;

use daybook_tests::{World, shared};

use crate::Report;

/// Recovers a recording, checks that no status lies, and counts the files that came out right.
fn equal_files(recording: &Path, flags: &str) -> usize {
    let (world, name) = (World::new(), recording.file_name().unwrap().to_str().unwrap());
    let root = if name.starts_with("claude") { "/home/dev/shop" } else { "/home/dev/api" };
    let logs =
        ["home", "export.json"].map(|it| recording.join(it)).into_iter().find(|it| it.exists());
    let script = format!(
        "daybook recover --json --target out --source-root {root} --logs-dir '{}' {flags}",
        logs.unwrap().display()
    );
    let report = Report::of(world.run(&script).expect(0));
    let is_equal = |(path, status): &(&str, &str)| {
        let ours = fs::read(world.path("out").join(path)).ok();
        let is_equal = ours == fs::read(recording.join("tree-after").join(path)).ok();
        assert!(
            is_equal || !matches!(*status, "exact" | "deleted"),
            "{name}: {path} is not {status}"
        );
        assert_eq!(ours.is_some(), matches!(*status, "exact" | "likely"), "{name}: {path}");
        is_equal && ours.is_some()
    };
    report.statuses().into_iter().filter(is_equal).count()
}

#[test]
fn no_exact_file_differs_on_any_recording() {
    let Some(recordings) = shared("recordings") else { return };
    for recording in fs::read_dir(recordings).unwrap().map(|entry| entry.unwrap().path()) {
        if !recording.join("tree-after").exists() {
            continue;
        }
        let equal = equal_files(&recording, "");
        assert!(
            equal >= if recording.ends_with("claude-2.1.358") { 23 } else { 1 },
            "{recording:?}"
        );
        let base = recording.join("tree-before");
        if base.exists() {
            let equal = equal_files(&recording, &format!("--base '{}'", base.display()));
            let count = format!("find '{}/tree-after' -type f | wc -l", recording.display());
            let all: usize = World::new().ok(&count).trim().parse().unwrap();
            // 1.0 does not log a notebook's new cell ids, and evens out mixed line endings.
            assert_eq!(
                all - equal,
                if recording.ends_with("claude-1.0.128") { 2 } else { 0 },
                "{recording:?}"
            );
        }
    }
}

#[test]
fn the_recorded_commits_come_back_with_their_files() {
    let Some(recording) = shared("recordings/claude-2.1.358") else { return };
    let world = World::new();
    world.ok(&format!("{} --commits --logs-dir '{}/home'", crate::RECOVER, recording.display()));
    assert_eq!(
        world.ok("git -C out log --format=%s"),
        "Finish shop\nAdd cart with tax\nImport existing files\n"
    );
    assert_eq!(world.ok("git -C out show --format= --name-only HEAD~"), "cart.py\ntest_cart.py\n");
    assert_eq!(world.ok("git -C out show --format= --name-only HEAD | wc -l").trim(), "21");
    assert_eq!(world.ok("git -C out status --short"), "");
}
