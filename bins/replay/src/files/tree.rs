//! The project's files, as far as the steps so far show them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::rc::Rc;

use base::error::Result;
use records::recovery::Status;

use super::Strictness;
use super::fragments::Fragments;
use super::journal::{Happening, Journal, JournalEntry};
use super::text::Text;
pub use super::tracked::{FileState, Reason, TrackedFile, Warning, WarningKind};
use crate::paths::{below, join, parents};
use crate::reconcile::guard::{Guard, Touch};
use crate::spool::{Blob, Spool};

/// A file as it was before any session changed it.
#[derive(Debug, Clone, Copy)]
pub struct Original {
    /// The first step at which the file must have had this content.
    pub since: usize,
    pub blob: Blob,
}

/// Paths are relative to the project. A scratch file outside it has its absolute path.
pub struct Tree<'a> {
    pub spool: &'a Spool,
    pub files: BTreeMap<String, TrackedFile>,
    pub journal: Journal,
    /// Set in a recovery onto a base. It may refuse any change.
    pub guard: Option<Guard>,
    /// The base's files, in a replay that goes without the base.
    pub base_texts: HashMap<String, Blob>,
    pub folders: BTreeSet<String>,
    /// Both ends of each link that was made. A write through one end changes the other without a
    /// record.
    pub linked: Vec<String>,
    /// Folders with a git repository of their own, whose commits are not the project's.
    pub inner_repositories: Vec<String>,
    /// The files that were found missing since the last change, in their earlier state.
    pub vanished: Vec<(String, TrackedFile)>,
    pub originals: BTreeMap<String, Original>,
    /// The first step after the last one that may have created or moved files without naming them.
    pub fully_known_since: usize,
    pub step: usize,
    pub strictness: Strictness,
    pub healed: usize,
}

impl<'a> Tree<'a> {
    pub fn new(spool: &'a Spool) -> Self {
        Self {
            spool,
            files: BTreeMap::new(),
            journal: Journal::new(),
            guard: None,
            base_texts: HashMap::new(),
            folders: BTreeSet::new(),
            linked: Vec::new(),
            inner_repositories: Vec::new(),
            vanished: Vec::new(),
            originals: BTreeMap::new(),
            fully_known_since: 0,
            step: 0,
            strictness: Strictness::Lenient,
            healed: 0,
        }
    }

    pub fn state(&self, path: &str) -> Option<&FileState> {
        self.files.get(path).map(|tracked| &tracked.state)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.state(path).is_some_and(|state| *state != FileState::Deleted)
    }

    pub fn doubt_of(&self, path: &str) -> Option<Reason> {
        self.files.get(path)?.doubt.clone()
    }

    pub fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.state(path) {
            Some(&FileState::Whole(blob)) => self.spool.get(blob).map(Some),
            _ => Ok(None),
        }
    }

    pub fn text(&self, path: &str) -> Result<Option<Text>> {
        Ok(self.bytes(path)?.map(|bytes| Text::decode(&bytes)))
    }

    /// The fragments of a file whose whole text is unknown or outdated.
    pub fn fragments(&self, path: &str) -> Result<Fragments> {
        match self.state(path) {
            Some(&FileState::Partial(blob)) => self.spool.load(blob),
            _ => {
                Ok(self.text(path)?.map(|text| Fragments::outdated(text.body)).unwrap_or_default())
            }
        }
    }

    /// The files that exist at a path or below it.
    pub fn under(&self, path: &str) -> Vec<String> {
        self.existing(path).cloned().collect()
    }

    fn existing(&self, path: &str) -> impl Iterator<Item = &String> {
        let later = self.files.range::<str, _>((Bound::Included(path), Bound::Unbounded));
        later
            .take_while(move |(name, _)| name.starts_with(path))
            .filter(move |(name, tracked)| {
                tracked.state != FileState::Deleted && below(name, path).is_some()
            })
            .map(|(name, _)| name)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        path.is_empty()
            || self.folders.iter().any(|folder| below(folder, path).is_some())
            || self.existing(path).any(|name| name != path)
    }

    pub fn allows(&self, touch: Touch, path: &str) -> bool {
        self.guard.as_ref().is_none_or(|guard| guard.allows(touch, path, self.step))
    }

    pub fn accepts_read(&self, path: &str) -> bool {
        self.allows(Touch::Read, path)
    }

    /// Whether the base has this file, so that its whole text must not be given up.
    pub fn keeps_text(&self, path: &str) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.is_in_base(path))
            && matches!(self.state(path), Some(FileState::Whole(_) | FileState::Link(_)))
    }

    pub fn record(&mut self, path: &str, happening: Happening) {
        let entry = JournalEntry { step: self.step, happening };
        self.journal.entry(path.to_owned()).or_default().push(entry);
    }

    /// Records that the current step shows a file's text to be right.
    pub fn confirm(&mut self, path: &str, source: Reason, doubt: Option<Reason>) {
        if let Some(tracked) = self.files.get_mut(path) {
            (tracked.source, tracked.doubt, tracked.warning) = (source, doubt, None);
            (tracked.known_at, tracked.later_reads) = (Some(self.step), None);
        }
    }

    /// Records that a file's whole text is outdated, and keeps that text.
    pub fn warn(&mut self, path: &str, reason: &Reason) {
        if let Some(tracked) = self.files.get_mut(path) {
            tracked.warn(reason, WarningKind::Outdated);
        }
    }

    /// Records a state that was read, and that no step of the log caused.
    pub fn observe(&mut self, path: &str, state: FileState, source: Reason, doubt: Option<Reason>) {
        let is_whole = matches!(state, FileState::Whole(_));
        if !self.accepts_read(path) || (!is_whole && self.keeps_text(path)) {
            return;
        }
        if let FileState::Whole(blob) = state {
            self.record(path, Happening::Seen(blob));
        }
        let (is_first, since) = (!self.files.contains_key(path), self.fully_known_since);
        let tracked = self.set_state(path, state);
        (tracked.source, tracked.doubt, tracked.warning) = (source, doubt, None);
        tracked.is_preexisting |= is_first;
        if let (&FileState::Whole(blob), false) = (&tracked.state, tracked.is_changed) {
            let original =
                self.originals.entry(path.to_owned()).or_insert(Original { since, blob });
            // A backup may show bytes that an earlier read hid, such as line endings.
            if self.files.get(path).is_some_and(|tracked| tracked.doubt.is_none()) {
                original.blob = blob;
            }
        }
    }

    /// Records a change made by the current step.
    pub fn change(&mut self, path: &str, state: FileState, source: Reason, doubt: Option<Reason>) {
        let (touch, happening) = match state {
            FileState::Whole(blob) => (Touch::Change, Happening::Written(blob)),
            FileState::Deleted => (Touch::Delete, Happening::Deleted),
            _ => (Touch::Change, Happening::Obscured),
        };
        if !self.allows(touch, path) {
            return;
        }
        if happening == Happening::Obscured && self.keeps_text(path) {
            return self.warn(path, &format!("it lacks a change: {source}").into());
        }
        self.record(path, happening);
        self.vanished.clear();
        let tracked = self.set_state(path, state);
        // An edit passes the old text's doubt on, and with it the warning.
        if !tracked
            .doubt
            .as_ref()
            .zip(doubt.as_ref())
            .is_some_and(|(old, new)| Rc::ptr_eq(old, new))
        {
            tracked.warning = None;
        }
        (tracked.source, tracked.doubt, tracked.is_changed) = (source, doubt, true);
    }

    pub fn write(
        &mut self,
        path: &str,
        bytes: &[u8],
        source: Reason,
        doubt: Option<Reason>,
    ) -> Result<()> {
        self.change(path, FileState::Whole(self.spool.put(bytes)?), source, doubt);
        Ok(())
    }

    fn set_state(&mut self, path: &str, state: FileState) -> &mut TrackedFile {
        if state != FileState::Deleted && !self.exists(path) {
            self.remove_conflicts(path);
        }
        if state == FileState::Deleted && self.exists(path) {
            // Its folder stays, even if that is now empty.
            self.folders.extend(parents(path).max_by_key(|folder| folder.len()).map(str::to_owned));
        }
        let tracked = self.files.entry(path.to_owned()).or_default();
        if state == FileState::Deleted {
            tracked.mode = None;
        }
        (tracked.state, tracked.survived_wipe) = (state, false);
        (tracked.known_at, tracked.later_reads) = (Some(self.step), None);
        tracked.is_from_base = false;
        tracked
    }

    /// Removes whatever conflicts with a new file, since a name cannot be both a file and a folder.
    fn remove_conflicts(&mut self, path: &str) {
        for folder in parents(path) {
            match self.state(folder) {
                Some(FileState::Missing) => drop(self.files.remove(folder)),
                Some(FileState::Whole(_) | FileState::Partial(_)) => {
                    self.remove(folder, &"a folder took its place".into())
                }
                _ => {}
            }
        }
        if self.is_folder(path) {
            self.remove(path, &"a file took the place of its folder".into());
        }
    }

    /// Deletes a file, or a folder with all that it holds.
    pub fn remove(&mut self, path: &str, source: &Reason) {
        for name in self.under(path) {
            self.change(&name, FileState::Deleted, source.clone(), None);
        }
        self.folders.retain(|folder| below(folder, path).is_none());
    }

    /// Restores a deleted file to its last whole text.
    pub fn undelete(&mut self, path: &str) {
        if let Some([.., before, last]) = self.journal.get(path).map(Vec::as_slice)
            && last.happening == Happening::Deleted
            && let Some(blob) = before.whole_text()
        {
            self.record(path, Happening::Seen(blob));
            self.set_state(path, FileState::Whole(blob));
        }
    }

    /// Copies a file or a folder, with what is known about it.
    pub fn copy(&mut self, from: &str, to: &str, doubt: Option<&Reason>) {
        let sources = self.under(from).into_iter();
        let copies: Vec<(String, TrackedFile)> = sources
            .filter_map(|name| {
                Some((join(to, below(&name, from)?), self.files.get(&name)?.clone()))
            })
            .collect();
        for (name, mut tracked) in copies {
            let origin = join(from, below(&name, to).unwrap_or_default());
            if !self.allows(Touch::Arrival, &name) {
                continue;
            }
            if let Some(guard) = &mut self.guard {
                guard.note_copy(&origin, &name, self.step);
            }
            let happening = match tracked.state {
                FileState::Whole(blob) => Happening::Written(blob),
                _ if self.keeps_text(&name) => {
                    self.warn(&name, &"a file whose text is unknown took its place".into());
                    continue;
                }
                _ => Happening::Obscured,
            };
            self.record(&name, Happening::CopiedFrom(origin));
            self.record(&name, happening);
            self.remove_conflicts(&name);
            tracked.doubt = doubt.cloned().or(tracked.doubt);
            (tracked.is_changed, tracked.is_preexisting) = (true, false);
            self.files.insert(name, tracked);
        }
        let folders = self.folders.iter().filter_map(|folder| Some(join(to, below(folder, from)?)));
        self.folders.extend(folders.collect::<Vec<_>>());
    }

    /// Marks every file at or below a path as possibly changed.
    pub fn mark_uncertain(&mut self, path: &str, reason: &Reason) {
        let later = self.files.range_mut::<str, _>((Bound::Included(path), Bound::Unbounded));
        let near = later.take_while(|(name, _)| name.starts_with(path));
        for (_, tracked) in near.filter(|(name, _)| below(name, path).is_some()) {
            tracked.doubt = Some(reason.clone());
        }
    }

    /// Records that a file changed in a way that the log does not show.
    pub fn mark_outdated(&mut self, path: &str, source: Reason) -> Result<()> {
        let mut fragments = self.fragments(path)?;
        fragments.mark_changed();
        let state = self.partial(&fragments)?;
        self.change(path, state, source, None);
        Ok(())
    }

    pub fn partial(&self, fragments: &Fragments) -> Result<FileState> {
        Ok(if fragments.is_empty() {
            FileState::Missing
        } else {
            FileState::Partial(self.spool.save(fragments)?)
        })
    }

    /// Records a replacement whose position in the file is not known.
    pub fn note_replacement(&mut self, path: &str, pair: &(String, String)) -> Result<()> {
        if !self.allows(Touch::Change, path) {
            return Ok(());
        }
        let (blob, step) = (self.spool.save(pair)?, self.step);
        // The change was first recorded as one with an unknown result.
        let entries = self.journal.entry(path.to_owned()).or_default();
        entries.pop_if(|last| last.step == step && last.happening == Happening::Obscured);
        self.record(path, Happening::Replaced(blob));
        Ok(())
    }

    pub fn note_unnamed_changes(&mut self) {
        self.fully_known_since = self.step + 1;
    }

    pub fn status_of(&self, path: &str, tracked: &TrackedFile) -> (Status, String) {
        let is_linked = self.linked.iter().any(|end| below(path, end).is_some());
        let linked = is_linked.then_some("it may have been changed through a link");
        let source = tracked.source.to_string();
        match (&tracked.state, tracked.doubt.as_deref().or(linked)) {
            (FileState::Whole(_), None) => (Status::Exact, source),
            (FileState::Whole(_) | FileState::Link(_), doubt) => {
                (Status::Likely, doubt.map_or(source, str::to_owned))
            }
            (FileState::Partial(_), _) => (Status::Partial, source),
            (FileState::Missing, _) => (Status::Missing, source),
            (FileState::Deleted, None) => (Status::Deleted, source),
            (FileState::Deleted, Some(doubt)) => {
                (Status::Deleted, format!("{source}, but {doubt}"))
            }
        }
    }
}
