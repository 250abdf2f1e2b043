//! Real agents' logs, against the trees that they left.

use std::fs;
use std::path::Path;

use daybook_tests::{World, recording, recordings};

use crate::Report;

/// Recovers a recording, checks that each status is true, and counts the files that match.
fn equal_files(recording: &Path, flags: &str) -> usize {
    let (world, name) = (World::new(), recording.file_name().unwrap().to_str().unwrap());
    let root = match name.split('-').next() {
        Some("claude") => "/home/dev/shop".to_owned(),
        // Aider's log names no folder, so the project is where the log is.
        Some("aider") => format!("'{}/home/api'", recording.display()),
        _ => "/home/dev/api".to_owned(),
    };
    let logs = ["home", "export.json"]
        .map(|source| recording.join(source))
        .into_iter()
        .find(|path| path.exists());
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
    for recording in recordings() {
        if !recording.join("tree-after").exists() {
            continue;
        }
        let equal = equal_files(&recording, "");
        let at_least = match recording.file_name().unwrap().to_str().unwrap() {
            "claude-2.1.358" => 23,
            "claude-2.1.358-excerpt" => 13,
            _ => 1,
        };
        assert!(equal >= at_least, "{recording:?}: {equal}");
        let base = recording.join("tree-before");
        if base.exists() {
            let equal = equal_files(&recording, &format!("--base '{}'", base.display()));
            let count = format!("find '{}/tree-after' -type f | wc -l", recording.display());
            let all: usize = World::new().ok(&count).trim().parse().unwrap();
            // 1.0 does not log a notebook's new cell ids, and normalises mixed line endings.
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
    for (name, files_in_last) in [("claude-2.1.358-excerpt", "16"), ("claude-2.1.358", "21")] {
        let Some(folder) = recording(name) else { continue };
        let world = World::new();
        world.ok(&format!("{} --commits --logs-dir '{}/home'", crate::RECOVER, folder.display()));
        assert_eq!(
            world.ok("git -C out log --format=%s"),
            "Finish shop\nAdd cart with tax\nImport existing files\n"
        );
        let changed = "git -C out show --format= --name-only";
        assert_eq!(world.ok(&format!("{changed} HEAD~")), "cart.py\ntest_cart.py\n");
        assert_eq!(world.ok(&format!("{changed} HEAD | wc -l")).trim(), files_in_last);
        assert_eq!(world.ok("git -C out status --short"), "");
    }
}
