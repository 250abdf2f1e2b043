//! Keeps a replay from harming the base. The tree asks it before each change.

use std::collections::{HashMap, HashSet};

use base::error::Result;
use records::recovery::AS_IN_BASE;

use super::git::BaseHistory;
use super::plan::{Note, Plan};
use crate::files::text::{Text, visible};
use crate::files::tree::{FileState, Reason, Tree, Warning, WarningKind};
use crate::paths::parents;
use crate::spool::Blob;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Change,
    /// A copy or a move puts a file at the path.
    Arrival,
    Delete,
}

/// Where a step stands in relation to the base.
#[derive(Clone, Copy, Default)]
pub struct Age {
    pub is_before_base: bool,
    pub is_after_base: bool,
    pub is_outdated: bool,
}

pub struct Guard {
    pub(super) base: HashMap<String, FileState>,
    pub(super) git: Option<BaseHistory>,
    pub(super) plans: HashMap<String, Plan>,
    /// The files of the base that the log proves, byte for byte, and the step that does.
    pub(super) proven: HashMap<String, Option<usize>>,
    pub(super) ages: Vec<Age>,
    /// The planned texts of all files, latest first.
    pub(super) texts: Vec<(usize, String, Blob)>,
    /// The files that a step has copied to a new path. That step may delete them, as in a move.
    pub(super) copied: HashSet<(usize, String)>,
}

impl Guard {
    pub fn age(&self, step: usize) -> Age {
        self.ages.get(step).or(self.ages.last()).copied().unwrap_or_default()
    }

    pub fn is_in_base(&self, path: &str) -> bool {
        self.base.contains_key(path)
    }

    pub fn allows(&self, touch: Touch, path: &str, step: usize) -> bool {
        let (age, is_in_base) = (self.age(step), self.is_in_base(path));
        match (touch, self.plans.get(path)) {
            _ if path.starts_with('/') => true,
            (Touch::Delete, _) if !is_in_base || self.copied.contains(&(step, path.to_owned())) => {
                true
            }
            (Touch::Arrival, _) | (Touch::Change, None) if !is_in_base => {
                self.may_create(path, age)
            }
            (Touch::Delete, Some(plan)) => step >= plan.deletes_from,
            (_, Some(plan)) => step >= plan.changes_from,
            (Touch::Read, None) => false,
            (_, None) => age.is_after_base,
        }
    }

    /// Whether a step may make a file that the base lacks.
    pub(super) fn may_create(&self, path: &str, age: Age) -> bool {
        let was_deleted = self.git.as_ref().is_some_and(|git| !git.revisions(path).is_empty());
        age.is_after_base || !(was_deleted || age.is_outdated || self.displaces_base(path))
    }

    /// Whether a file at this path would take the place of a folder or a file of the base.
    pub(super) fn displaces_base(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        parents(path).any(|parent| self.is_in_base(parent))
            || self.base.keys().any(|file| file.starts_with(&folder))
    }

    pub fn note_copy(&mut self, from: &str, to: &str, step: usize) {
        if !self.is_in_base(to) {
            self.copied.insert((step, from.to_owned()));
        }
    }
}

/// Gives files the texts that are planned for this step.
pub fn begin_step(tree: &mut Tree<'_>, step: usize) {
    let Some(mut guard) = tree.guard.take() else { return };
    while let Some((_, path, blob)) = guard.texts.pop_if(|(due, ..)| *due <= step) {
        let why: Reason = "the base's text, merged with the sessions' changes".into();
        tree.change(&path, FileState::Whole(blob), why.clone(), Some(why));
    }
    tree.guard = Some(guard);
}

/// Undoes any return to an older commit's text, and explains each file that is still the base's.
pub fn finish(tree: &mut Tree<'_>) -> Result<()> {
    let Some(mut guard) = tree.guard.take() else { return Ok(()) };
    for (path, state) in &guard.base {
        let mut note = guard.plans.remove(path).and_then(|plan| plan.note);
        if let (&FileState::Whole(old), Some(&FileState::Whole(new))) = (state, tree.state(path))
            && old != new
        {
            let (old, new) = (tree.spool.get(old)?, tree.spool.get(new)?);
            let [old_text, new_text] = [&old, &new].map(|bytes| visible(&Text::decode(bytes).body));
            if old_text != new_text
                && guard.git.as_ref().is_some_and(|git| git.has_held(path, &new_text))
            {
                note = Some(Note::Kept(
                    "a session left it with an older commit's text, so the base's is kept",
                ));
            } else if old != new {
                continue;
            }
        } else if tree.state(path) != Some(state) {
            continue;
        }
        let spool = tree.spool;
        let Some(tracked) = tree.files.get_mut(path) else { continue };
        let proven_at = guard.proven.get(path).filter(|_| note.is_none());
        tracked.state = state.clone();
        tracked.known_at = proven_at.copied().flatten();
        tracked.is_from_base = true;
        tracked.source = AS_IN_BASE.into();
        tracked.doubt = proven_at.is_none().then(|| AS_IN_BASE.into());
        let warning = |reason: &str, kind| Some(Warning { reason: reason.into(), kind });
        match note {
            None => {}
            Some(Note::Kept(why)) => (tracked.doubt, tracked.warning) = (Some(why.into()), None),
            Some(Note::Outdated(why)) => {
                tracked.warning = warning(&format!("{AS_IN_BASE}; {why}"), WarningKind::Outdated)
            }
            Some(Note::Conflict(why, marked)) => {
                let kind = WarningKind::Conflict(spool.put(marked.as_bytes())?);
                tracked.warning = warning(&format!("conflict: {why}"), kind)
            }
        }
    }
    Ok(())
}
