//! Plans the edits and the deletion that follow a file's last whole text.

use base::error::Result;

use super::{Note, Planner, Version};
use crate::files::journal::{Happening, JournalEntry};
use crate::reconcile::compare;

/// Finding which edits the base holds takes quadratic time, so only this many are tried.
const MAX_EDITS: usize = 200;

impl Planner<'_> {
    /// Plans the changes after the last whole text. The log knows these only as edits, or not at all.
    pub(super) fn plan_edits(&mut self, text: &str, position: usize) -> Result<()> {
        let entries = &self.entries[position..];
        let all = self.replacements(entries)?;
        let (steps, edits): (Vec<_>, Vec<_>) =
            all[..all.len().min(MAX_EDITS)].iter().cloned().unzip();
        // A commit may hold edits that a later commit changed again.
        let in_commits = self.committed.iter().map(|(revision, text)| {
            let count = steps.partition_point(|&step| self.order.time(step) <= revision.authored);
            let held = compare::count_held(text, &edits[..count]);
            if compare::undone(text, &edits[..held]).1 == held { held } else { 0 }
        });
        let held = in_commits.fold(compare::count_held(text, &edits), usize::max);
        let last_held = held.checked_sub(1).map(|index| steps[index]);
        if compare::undone(text, &edits[..held]).0 != text {
            self.plan.held = last_held;
        }
        let is_pending = |step: usize| last_held.is_none_or(|held| step > held);
        let fits = compare::count_fitting(text, &edits[held..]) > 0;
        let next_edit = steps[held..].iter().copied().find(|&step| is_pending(step));
        let next_edit = next_edit.filter(|&step| fits || !self.order.is_before_base(step));
        // An appended text fits anywhere, so it says nothing of the order.
        if fits && edits[held..].iter().any(|(old, _)| !old.is_empty()) {
            self.plan.lacking = self.plan.lacking.or(next_edit);
        }
        let obscured = entries.iter().filter(|entry| entry.happening == Happening::Obscured);
        let obscured: Vec<usize> =
            obscured.map(|entry| entry.step).filter(|&step| is_pending(step)).collect();
        let next_obscured = obscured.iter().copied().find(|&step| self.order.is_after_base(step));
        if let Some(step) = next_edit.into_iter().chain(next_obscured).min() {
            (self.plan.changes_from, self.plan.deletes_from) = (step, step);
        } else if obscured.iter().any(|&step| !self.order.is_before_base(step)) {
            let why = "a session's command changed it, and nothing shows whether the base has that";
            self.plan.note = Some(Note::Outdated(why));
        }
        Ok(())
    }

    pub(super) fn plan_deletion(&mut self, last: Option<&Version>) {
        let Some(&JournalEntry { step, happening: Happening::Deleted }) = self.entries.last()
        else {
            return;
        };
        if self.plan.deletes_from <= step {
            return;
        }
        let revisions = self.git.map_or(&[][..], |git| git.revisions(self.path));
        let was_made_again = revisions.iter().any(|revision| revision.blob_id.is_none());
        let is_after = self.order.is_after_base(step);
        match last {
            Some(last) if last.text != self.base_text && is_after => {
                let is_newer = self.order.is_after_head(last.step) && !self.was_in_base(&last.text);
                if is_newer {
                    self.plan.deletes_from = step;
                } else {
                    let (Ok(marked) | Err(marked)) = diffy::merge(&last.text, &self.base_text, "");
                    let why = "a session deleted it, and the base has changed it";
                    self.plan.note = Some(Note::Conflict(why, marked));
                }
            }
            _ if is_after => self.plan.deletes_from = step,
            _ if self.order.is_before_base(step) || was_made_again => {}
            Some(last) if last.text == self.base_text => self.plan.deletes_from = step,
            _ => {
                let why = "a session removed it, but the base may have it again";
                self.plan.note = Some(Note::Outdated(why));
            }
        }
    }
}
