//! What a patch did to files, from Codex's own record of it where there is one.

use std::collections::{BTreeMap, HashMap, HashSet};

use base::json::{Field, Shape};
use base::paths::resolve_path;
use records::build;
use records::event::{FileChange, FileOp};
use serde::Deserialize;

use super::command::plain_path;
use crate::reading::patch;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Recorded<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    content: Field<'a>,
    unified_diff: Field<'a>,
    move_path: Field<'a>,
}

/// The `changes` of an item. They have no order, so those that free a path come first.
pub(crate) fn recorded(changes: Field<'_>, cwd: Option<&str>) -> Vec<FileChange> {
    let files: BTreeMap<String, Shape<Recorded<'_>>> = changes.parse().unwrap_or_default();
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|(_, file)| (file.kind.tag() != "delete", file.kind.tag() == "add"));
    let absolute = |path| resolve_path(cwd, &plain_path(path));
    let mut changes = Vec::new();
    for (path, file) in files {
        let change = build!(FileChange { path: absolute(path), exact: true });
        let text = file.content.text();
        match file.kind.tag() {
            "add" if text.is_some() => {
                changes.push(build!(FileChange { op: FileOp::Write, content: text, ..change }));
            }
            "delete" => {
                changes.push(build!(FileChange { op: FileOp::Delete, before: text, ..change }))
            }
            "update" => {
                let moved =
                    file.move_path.string().map(|to| patch::moved(&change.path, absolute(to)));
                let diff = file.unified_diff.text().filter(|diff| diff.json() != "\"\"");
                changes.extend(diff.map(|diff| {
                    build!(FileChange { op: FileOp::Patch, diff: Some(diff), ..change })
                }));
                changes.extend(moved);
            }
            _ => {}
        }
    }
    changes
}

/// What a patch is known to have done. `error` is the tool's answer, if it failed.
///
/// The record has the file's own bytes, but it lists all that was planned, applied or not.
/// Only the patch has the order, and so tells what came before an error.
pub(crate) fn proven(
    mut planned: Vec<FileChange>,
    mut recorded: Vec<FileChange>,
    error: Option<&str>,
    cwd: Option<&str>,
) -> Vec<FileChange> {
    // The record has one entry a path, so it loses a second section for the same file.
    let mut paths = HashSet::new();
    let mut sections = planned.iter().filter(|change| change.op != FileOp::Move);
    let is_record_whole = !recorded.is_empty() && sections.all(|change| paths.insert(&change.path));
    if let Some(error) = error {
        planned.truncate(patch::applied_before_error(&planned, error, cwd));
    }
    if !is_record_whole {
        return planned;
    }
    let order: HashMap<_, _> =
        planned.iter().zip(0..).map(|(change, at)| (&change.path, at)).collect();
    recorded.retain(|change| error.is_none() || order.contains_key(&change.path));
    recorded.sort_by_key(|change| order.get(&change.path).copied().unwrap_or(usize::MAX));
    recorded
}
