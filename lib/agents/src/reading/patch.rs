//! The `apply_patch` envelope, which several agents use to change files.

use std::iter::{Peekable, Take};

use base::content::{Content, ContentExt};
use records::build;
use records::event::{FileChange, FileOp};

use base::paths::resolve_path;

pub(crate) const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const SUCCESS: &str = "Success. Updated the following files:";
/// These stop a patch after it was checked, when the sections before have been applied.
const WRITE_ERRORS: [&str; 4] = [
    "Failed to write file ",
    "Failed to create parent directories for ",
    "Failed to delete file ",
    "Failed to remove original ",
];

/// What a patch asks for, in order. Only the tool's answer says whether it happened.
///
/// An update that also moves its file gives a `patch` and then a `move`.
pub(crate) fn parse(text: &str, cwd: Option<&str>) -> Vec<FileChange> {
    let lines = text.lines().skip_while(|line| line.trim() != BEGIN).skip(1);
    let mut lines = lines.take_while(|line| line.trim_end() != END).peekable();
    let mut changes = Vec::new();
    while let Some(line) = lines.next() {
        let Some((op, path)) = section(line.trim_start()) else { continue };
        let path = resolve_path(cwd, path);
        let mut change = build!(FileChange { op, path, exact: true });
        if op == FileOp::Write {
            let body = take_while(&mut lines, |line| line.starts_with('+'));
            change.content = Some(Content::of_lines(body.map(|line| &line[1..])));
        }
        if op != FileOp::Patch {
            changes.push(change);
            continue;
        }
        let to = lines.peek().and_then(|line| line.strip_prefix("*** Move to: "));
        let moved = to.map(|to| moved(&change.path, resolve_path(cwd, to.trim())));
        lines.next_if(|_| moved.is_some());
        let body = take_while(&mut lines, |line| section(line).is_none());
        if body.clone().any(|line| !line.trim().is_empty()) {
            // Context is matched loosely, so a chunk need not hold the file's own bytes.
            let chunks = Some(Content::of_lines(body));
            changes.push(build!(FileChange { chunks, exact: false, ..change }));
        }
        changes.extend(moved);
    }
    changes
}

/// Skips the lines that `belongs` accepts, and returns an iterator over them without copying them.
fn take_while<'a, I: Iterator<Item = &'a str> + Clone>(
    lines: &mut Peekable<I>,
    belongs: fn(&&str) -> bool,
) -> Take<Peekable<I>> {
    lines.clone().take(std::iter::from_fn(|| lines.next_if(belongs)).count())
}

fn section(line: &str) -> Option<(FileOp, &str)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    let op = match verb {
        "Add" => FileOp::Write,
        "Update" => FileOp::Patch,
        "Delete" => FileOp::Delete,
        _ => return None,
    };
    Some((op, path.trim()))
}

pub(crate) fn moved(from: &str, to: String) -> FileChange {
    let path = from.to_owned();
    build!(FileChange { op: FileOp::Move, path, to: Some(to), exact: true })
}

/// Whether the tool's answer says that the whole patch was applied.
pub(crate) fn succeeded(answer: &str) -> bool {
    answer.trim_start().starts_with(SUCCESS)
}

/// How many of a failed patch's changes were applied before the error in `answer`.
pub(crate) fn applied_before_error(
    changes: &[FileChange],
    answer: &str,
    cwd: Option<&str>,
) -> usize {
    let named = |line| WRITE_ERRORS.iter().find_map(|error| str::strip_prefix(line, error));
    let Some(rest) = answer.lines().find_map(named) else { return 0 };
    // The system's reason may follow the path.
    let without_reason = rest.split(": ").next().unwrap_or(rest);
    let failed = [rest, without_reason].map(|path| resolve_path(cwd, path.trim_end()));
    let is_failed = |path: &str| failed.iter().any(|failed| failed == path);
    let failed_change = changes
        .iter()
        .find(|change| is_failed(&change.path) || change.to.as_deref().is_some_and(is_failed));
    // A file that could not be moved was not patched either.
    failed_change
        .and_then(|failed| changes.iter().position(|change| change.path == failed.path))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Add File: a\n+1\n+\n*** Delete File: /x/b\n\
        *** Update File: c\n*** Move to: d\n@@ f\n *** Add File: no\n-2\n+3\n*** End of File\n\
        *** Add File: empty\n*** End Patch\n*** Add File: after\n";

    #[test]
    fn sections_become_changes_in_order() {
        let changes = parse(PATCH, Some("/p"));
        let ops: Vec<_> = changes.iter().map(|change| (change.op, &*change.path)).collect();
        assert_eq!(
            ops,
            [
                (FileOp::Write, "/p/a"),
                (FileOp::Delete, "/x/b"),
                (FileOp::Patch, "/p/c"),
                (FileOp::Move, "/p/c"),
                (FileOp::Write, "/p/empty"),
            ]
        );
        assert_eq!(changes[0].content, Some("1\n\n".into()));
        let chunks = "@@ f\n *** Add File: no\n-2\n+3\n*** End of File\n";
        assert_eq!(changes[2].chunks, Some(chunks.into()));
        assert_eq!(changes[3].to.as_deref(), Some("/p/d"));
        assert_eq!(changes[4].content, Some("".into()));
    }

    #[test]
    fn only_a_write_error_leaves_earlier_sections_applied() {
        let changes = parse(PATCH, Some("/p"));
        let applied = |answer| applied_before_error(&changes, answer, Some("/p"));
        assert_eq!(applied("Failed to write file /p/empty\n"), 4);
        assert_eq!(applied("Failed to write file d: Permission denied"), 2);
        assert_eq!(applied("Failed to write file /p/elsewhere"), 0);
        assert_eq!(applied("apply_patch verification failed: Failed to read /p/c"), 0);
    }
}
