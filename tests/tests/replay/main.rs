//! `daybook recover`, `daybook blame` and `daybook why`.

mod attribution;
mod base;
mod blame;
mod classifier;
mod commits;
mod evidence;
mod flags;
mod places;
mod proof;
mod recordings;
mod shell;

use std::collections::BTreeMap;

use daybook_tests::{Outcome, Transcript, World};
use serde_json::{Value, json};

const RECOVER: &str = "daybook recover --target out --source-root /home/dev/shop";

/// The records of one recovery.
struct Report(Vec<Value>);

impl Report {
    fn of(outcome: Outcome) -> Self {
        Self(outcome.records())
    }

    fn all(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |record| record["type"] == kind)
    }

    fn statuses(&self) -> BTreeMap<&str, &str> {
        self.all("file").map(|file| (text(&file["path"]), text(&file["status"]))).collect()
    }

    fn reason(&self, path: &str) -> &str {
        self.all("file").find(|file| file["path"] == path).map_or("", |file| text(&file["reason"]))
    }

    fn file(&self, path: &str) -> &Value {
        self.all("file").find(|file| file["path"] == path).expect("a record of the file")
    }

    fn stale(&self) -> Vec<&str> {
        self.all("file")
            .filter(|file| file["stale"] == true)
            .map(|file| text(&file["path"]))
            .collect()
    }

    /// Such as `a:exact b:likely`.
    fn brief(&self) -> String {
        let files = self.statuses().into_iter().map(|(path, status)| format!("{path}:{status}"));
        files.collect::<Vec<_>>().join(" ")
    }

    fn summary(&self) -> &Value {
        self.all("recovery").next().expect("a summary")
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn world_with(session: &Transcript) -> World {
    let world = World::new();
    session.save(&world);
    world
}

/// Puts the rows from `first` on on another git branch.
fn on_branch(mut session: Transcript, branch: &str, first: usize) -> Transcript {
    session.rows[first..].iter_mut().for_each(|row| row["gitBranch"] = json!(branch));
    session
}

/// Recovers into a fresh `out`.
#[track_caller]
fn recover(world: &World, flags: &str) -> Report {
    Report::of(world.run(&format!("rm -rf out && {RECOVER} --json {flags}")).expect(0))
}

/// More of Claude Code's tools.
trait Tools {
    fn read(self, name: &str, content: &str) -> Self;
    fn read_part(self, name: &str, lines: &str, start: usize, total: usize) -> Self;
    fn edit(self, name: &str, old: &str, new: &str) -> Self;
    fn edit_with(self, name: &str, old: &str, new: &str, details: Value) -> Self;
    fn ran(self, command: &str) -> Self;
}

impl Tools for Transcript {
    fn read(self, name: &str, content: &str) -> Self {
        self.read_part(name, content, 1, content.split('\n').count())
    }

    fn read_part(self, name: &str, lines: &str, start: usize, total: usize) -> Self {
        let (path, count) = (format!("{}/{name}", self.cwd), lines.split('\n').count());
        let file =
            json!({"content": lines, "startLine": start, "numLines": count, "totalLines": total});
        self.tool("Read", json!({"file_path": path}), "", json!({"type": "text", "file": file}))
    }

    fn edit(self, name: &str, old: &str, new: &str) -> Self {
        self.edit_with(name, old, new, json!({}))
    }

    fn edit_with(self, name: &str, old: &str, new: &str, details: Value) -> Self {
        let path = format!("{}/{name}", self.cwd);
        self.tool(
            "Edit",
            json!({"file_path": path, "old_string": old, "new_string": new}),
            "",
            details,
        )
    }

    fn ran(self, command: &str) -> Self {
        self.shell(command, "", 0)
    }
}
