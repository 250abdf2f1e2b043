//! Undoes what a visit to another branch did to the tree.

use std::ops::Range;

use crate::files::journal::JournalEntry;
use crate::files::tree::{FileState, Tree};
use crate::steps::History;

/// Restores the files that `visit` replaced. `is_wanted` says which steps were not on other branches.
pub fn undo(tree: &mut Tree<'_>, history: &History, visit: &Range<usize>, is_wanted: &[bool]) {
    let session_at = |step: usize| history.steps.get(step).map(|step| step.session);
    // A pull may bring the other branch's work in, and so may the person, between sessions.
    let stays_apart = session_at(visit.start.saturating_sub(1)) == session_at(visit.end)
        && !history.branches.pulls.iter().any(|&step| step >= visit.end);
    // Git takes uncommitted changes along to the next branch.
    let is_left_behind = |entry: &JournalEntry| {
        let segment = history.branches.segment_of(entry.step);
        !entry.is_change() || (stays_apart && segment.is_some_and(|segment| segment.is_committed))
    };
    let mut restored = Vec::new();
    for (path, entries) in &tree.journal {
        let (earlier, during) =
            entries.split_at(entries.partition_point(|entry| entry.step < visit.start));
        if let Some(last) = earlier.last()
            && let Some(blob) = last.whole_text()
            && is_wanted.get(last.step) == Some(&true)
            && tree.state(path) != Some(&FileState::Whole(blob))
            && (stays_apart || earlier.iter().any(JournalEntry::is_change))
            && during.iter().all(is_left_behind)
        {
            restored.push((path.clone(), blob, last.step));
        }
    }
    for (path, blob, step) in restored {
        let why = "it was put back as it was before a visit to another branch";
        tree.observe(&path, FileState::Whole(blob), why.into(), Some(why.into()));
        if let Some(tracked) = tree.files.get_mut(&path) {
            tracked.known_at = Some(step);
        }
    }
}
