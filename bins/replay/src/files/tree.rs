//! The project's files, as far as the steps so far show them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::PathBuf;
use std::rc::Rc;

use base::error::Result;
use records::recovery::Status;

use super::Strictness;
use super::fragments::Fragments;
use super::text::Text;
use crate::paths::{below, join, parents};
use crate::spool::{Blob, Spool};

/// A phrase for the report. It is shared, since one command may affect every file.
pub type Reason = Rc<str>;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum FileState {
    Whole(Blob),
    /// The blob holds `Fragments`.
    Partial(Blob),
    /// A symbolic link that was found on disk. The log never makes one.
    Link(PathBuf),
    #[default]
    Missing,
    Deleted,
}

/// One version of a file, for blame.
#[derive(Debug, Clone, Copy)]
pub enum Version {
    /// The whole text, and the step that wrote it. `None` if the text was only read.
    Whole(Blob, Option<usize>),
    /// A step replaced one text with another at an unknown position. The blob holds the pair.
    Replacement(Blob, usize),
}

#[derive(Debug, Clone, Default)]
pub struct TrackedFile {
    pub state: FileState,
    pub mode: Option<u32>,
    /// How it came to be in this state.
    pub source: Reason,
    /// Why the whole text may differ from the real file.
    pub doubt: Option<Reason>,
    /// Whether a wipe removed it and the replay kept it. Its absence after that is expected.
    pub survived_wipe: bool,
    /// Whether it was there before any session touched it.
    pub is_preexisting: bool,
    pub is_changed: bool,
    pub versions: Vec<Version>,
}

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

    /// Records a state that was read, and that no step of the log caused.
    pub fn observe(&mut self, path: &str, state: FileState, source: Reason, doubt: Option<Reason>) {
        let (is_first, since) = (!self.files.contains_key(path), self.fully_known_since);
        let tracked = self.set_state(path, state, None);
        (tracked.source, tracked.doubt) = (source, doubt);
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
        self.vanished.clear();
        let tracked = self.set_state(path, state, Some(self.step));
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

    fn set_state(
        &mut self,
        path: &str,
        state: FileState,
        author: Option<usize>,
    ) -> &mut TrackedFile {
        if state != FileState::Deleted && !self.exists(path) {
            self.remove_conflicts(path);
        }
        if state == FileState::Deleted && self.exists(path) {
            // Its folder stays, even if that is now empty.
            self.folders.extend(parents(path).max_by_key(|folder| folder.len()).map(str::to_owned));
        }
        let tracked = self.files.entry(path.to_owned()).or_default();
        match state {
            FileState::Whole(blob) => tracked.versions.push(Version::Whole(blob, author)),
            FileState::Deleted => tracked.mode = None,
            _ => {}
        }
        (tracked.state, tracked.survived_wipe) = (state, false);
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
        let deleted = self.files.get(path).filter(|tracked| tracked.state == FileState::Deleted);
        if let Some(&Version::Whole(blob, _)) = deleted.and_then(|tracked| tracked.versions.last())
        {
            self.set_state(path, FileState::Whole(blob), None);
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
        let version = Version::Replacement(self.spool.save(pair)?, self.step);
        self.files.entry(path.to_owned()).or_default().versions.push(version);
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
