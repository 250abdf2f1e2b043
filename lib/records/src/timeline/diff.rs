//! The diff that a `file.change` proves. Nothing is inferred from arguments or from the disk.

use std::time::Duration;

use base::content::Content;
use similar::TextDiff;

use super::into_text;
use crate::event::{FileChange, FileOp};

/// After this long the diff is still right, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);
/// Comparing takes memory for each line, so larger texts show as wholly replaced.
const MAX_COMPARED: usize = 1 << 20;

/// Lines that start with `+`, `-`, a space or `@@`; empty if the log does not say what changed.
pub(super) fn take_recorded(change: &mut FileChange) -> String {
    if change.op == FileOp::Seen {
        return String::new();
    }
    let take = |text: &mut Option<Content>| text.take().map(into_text);
    let mut hunks = [&mut change.diff, &mut change.chunks].into_iter().filter_map(take);
    if let Some(hunks) = hunks.find(|hunks| !hunks.is_empty()) {
        return hunks;
    }
    match (take(&mut change.before), take(&mut change.content)) {
        (Some(before), Some(after)) => compare(&before, &after, true),
        (None, Some(text)) if change.created => prefixed("+", &text).collect(),
        (Some(text), None) | (None, Some(text)) if change.op == FileOp::Delete => {
            prefixed("-", &text).collect()
        }
        _ => {
            let edits = change.edits.drain(..);
            let diffs =
                edits.map(|edit| compare(&into_text(edit.old), &into_text(edit.new), false));
            diffs.reduce(|all, next| all + "@@\n" + &next).unwrap_or_default()
        }
    }
}

fn prefixed<'a>(sign: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().flat_map(move |line| [sign, line, "\n"])
}

/// A fragment's place in its file is unknown, so it gets no line numbers.
fn compare(old: &str, new: &str, is_whole_file: bool) -> String {
    if old.len().max(new.len()) > MAX_COMPARED {
        return prefixed("-", old).chain(prefixed("+", new)).collect();
    }
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(old, new);
    if is_whole_file {
        return diff.unified_diff().missing_newline_hint(false).to_string();
    }
    let lines = diff.iter_all_changes();
    lines.map(|line| format!("{}{}\n", line.tag(), line.value().trim_end_matches('\n'))).collect()
}
