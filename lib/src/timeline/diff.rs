//! The diff that a `file.change` proves. Nothing is inferred from arguments or from the disk.

use std::time::Duration;

use similar::TextDiff;

use crate::content::Content;
use crate::event::{FileChange, FileOp};

/// After this long the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_millis(500);
/// Comparing takes memory by the line, so larger texts show as wholly replaced.
const MAX_COMPARED: usize = 1 << 20;

/// Lines that start with `+`, `-`, a space or `@@`; empty if the log does not say what changed.
pub(super) fn recorded(change: &FileChange) -> String {
    if change.op == FileOp::Seen {
        return String::new();
    }
    let mut hunks = [&change.diff, &change.chunks].into_iter().flatten().map(Content::text);
    if let Some(hunks) = hunks.find(|hunks| !hunks.is_empty()) {
        return hunks.into_owned();
    }
    match (&change.before, &change.content) {
        (Some(before), Some(after)) => compare(&before.text(), &after.text(), true),
        (None, Some(text)) if change.created => signed("+", &text.text()),
        (Some(text), None) | (None, Some(text)) if change.op == FileOp::Delete => {
            signed("-", &text.text())
        }
        _ => {
            let edits = change.edits.iter();
            let diffs = edits.map(|edit| compare(&edit.old.text(), &edit.new.text(), false));
            diffs.collect::<Vec<_>>().join("@@\n")
        }
    }
}

fn signed(sign: &str, text: &str) -> String {
    text.lines().flat_map(|line| [sign, line, "\n"]).collect()
}

/// A fragment's place in its file is unknown, so it gets no line numbers.
fn compare(old: &str, new: &str, is_whole_file: bool) -> String {
    if old.len().max(new.len()) > MAX_COMPARED {
        return signed("-", old) + &signed("+", new);
    }
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    if is_whole_file {
        return diff.unified_diff().missing_newline_hint(false).to_string();
    }
    let lines = diff.iter_all_changes();
    lines.map(|line| format!("{}{}\n", line.tag(), line.value().trim_end_matches('\n'))).collect()
}
