//! The project as far as the log has told it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::PathBuf;
use std::rc::Rc;

use base::error::Result;
use records::recovery::Status;

use super::Strictness;
use super::pieces::Pieces;
use super::text::Text;
use crate::paths::{below, join, parents};
use crate::spool::{Blob, Spool};

/// A phrase for the report. One command's may be shared by every file.
pub type Reason = Rc<str>;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum State {
    Whole(Blob),
    /// The blob holds `Pieces`.
    Partial(Blob),
    /// A symbolic link that was found on disk. The log never makes one.
    Link(PathBuf),
    #[default]
    Missing,
    Deleted,
}

/// A stage in a file's life, for blame.
#[derive(Debug, Clone, Copy)]
pub enum Version {
    /// The whole text, and the step that made it, unless it was only seen.
    Whole(Blob, Option<usize>),
    /// A step replaced one text with another, somewhere. The blob holds the pair.
    Replacement(Blob, usize),
}

#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub state: State,
    pub mode: Option<u32>,
    /// How it came to be in this state.
    pub source: Reason,
    /// Why a whole text may not be the file's bytes.
    pub doubt: Option<Reason>,
    /// Whether a wipe removed it, so that its absence afterwards is no news.
    pub is_rescued: bool,
    /// Whether it was there before any session touched it.
    pub is_inherited: bool,
    pub is_changed: bool,
    pub versions: Vec<Version>,
}

/// A file as it was before any session changed it.
#[derive(Debug, Clone, Copy)]
pub struct Original {
    /// The first step from which it must have been so.
    pub since: usize,
    pub blob: Blob,
}

/// Paths are relative to the project. A scratch file outside it has its absolute path.
pub struct Tree<'a> {
    pub spool: &'a Spool,
    pub files: BTreeMap<String, Entry>,
    pub folders: BTreeSet<String>,
    /// Both ends of the links that were made. A write through one end changes the other unseen.
    pub linked: Vec<String>,
    /// Folders with a git repository of their own, whose commits are not the project's.
    pub inner_repositories: Vec<String>,
    /// The files that were found gone since the last change, as they had been.
    pub vanished: Vec<(String, Entry)>,
    pub originals: BTreeMap<String, Original>,
    /// The step after the latest that may have made or moved files which the log does not name.
    pub calm_since: usize,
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
            calm_since: 0,
            step: 0,
            strictness: Strictness::Lenient,
            healed: 0,
        }
    }

    pub fn state(&self, path: &str) -> Option<&State> {
        self.files.get(path).map(|entry| &entry.state)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.state(path).is_some_and(|state| *state != State::Deleted)
    }

    pub fn doubt_of(&self, path: &str) -> Option<Reason> {
        self.files.get(path)?.doubt.clone()
    }

    pub fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.state(path) {
            Some(&State::Whole(blob)) => self.spool.get(blob).map(Some),
            _ => Ok(None),
        }
    }

    pub fn text(&self, path: &str) -> Result<Option<Text>> {
        Ok(self.bytes(path)?.map(|bytes| Text::decode(&bytes)))
    }

    /// What is known of a file whose whole text is not known, or no longer holds.
    pub fn pieces(&self, path: &str) -> Result<Pieces> {
        match self.state(path) {
            Some(&State::Partial(blob)) => self.spool.load(blob),
            _ => Ok(self.text(path)?.map(|text| Pieces::outdated(text.body)).unwrap_or_default()),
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
            .filter(move |(name, it)| it.state != State::Deleted && below(name, path).is_some())
            .map(|(name, _)| name)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        path.is_empty()
            || self.folders.iter().any(|folder| below(folder, path).is_some())
            || self.existing(path).any(|name| name != path)
    }

    /// Records a state that was seen, and that no step of the log brought about.
    pub fn observe(&mut self, path: &str, state: State, source: Reason, doubt: Option<Reason>) {
        let (is_first, since) = (!self.files.contains_key(path), self.calm_since);
        let entry = self.enter(path, state, None);
        (entry.source, entry.doubt) = (source, doubt);
        entry.is_inherited |= is_first;
        if let (&State::Whole(blob), false) = (&entry.state, entry.is_changed) {
            let original =
                self.originals.entry(path.to_owned()).or_insert(Original { since, blob });
            // A backup may show the bytes that a read hid.
            if self.files.get(path).is_some_and(|entry| entry.doubt.is_none()) {
                original.blob = blob;
            }
        }
    }

    /// Records what the current step made of a file.
    pub fn change(&mut self, path: &str, state: State, source: Reason, doubt: Option<Reason>) {
        self.vanished.clear();
        let entry = self.enter(path, state, Some(self.step));
        (entry.source, entry.doubt, entry.is_changed) = (source, doubt, true);
    }

    pub fn write(
        &mut self,
        path: &str,
        bytes: &[u8],
        source: Reason,
        doubt: Option<Reason>,
    ) -> Result<()> {
        self.change(path, State::Whole(self.spool.put(bytes)?), source, doubt);
        Ok(())
    }

    fn enter(&mut self, path: &str, state: State, author: Option<usize>) -> &mut Entry {
        if state != State::Deleted && !self.exists(path) {
            self.make_way(path);
        }
        if state == State::Deleted && self.exists(path) {
            // Its folder stays, even if that is now empty.
            self.folders.extend(parents(path).max_by_key(|it| it.len()).map(str::to_owned));
        }
        let entry = self.files.entry(path.to_owned()).or_default();
        match state {
            State::Whole(blob) => entry.versions.push(Version::Whole(blob, author)),
            State::Deleted => entry.mode = None,
            _ => {}
        }
        (entry.state, entry.is_rescued) = (state, false);
        entry
    }

    /// A name cannot be both a file and a folder.
    fn make_way(&mut self, path: &str) {
        for folder in parents(path) {
            match self.state(folder) {
                Some(State::Missing) => drop(self.files.remove(folder)),
                Some(State::Whole(_) | State::Partial(_)) => {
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
            self.change(&name, State::Deleted, source.clone(), None);
        }
        self.folders.retain(|folder| below(folder, path).is_none());
    }

    /// Gives a deleted file its last whole text again.
    pub fn revive(&mut self, path: &str) {
        let deleted = self.files.get(path).filter(|entry| entry.state == State::Deleted);
        if let Some(&Version::Whole(blob, _)) = deleted.and_then(|entry| entry.versions.last()) {
            self.enter(path, State::Whole(blob), None);
        }
    }

    /// Copies a file or a folder, with what is known about it.
    pub fn copy(&mut self, from: &str, to: &str, doubt: Option<&Reason>) {
        let sources = self.under(from).into_iter();
        let copies: Vec<(String, Entry)> = sources
            .filter_map(|name| {
                Some((join(to, below(&name, from)?), self.files.get(&name)?.clone()))
            })
            .collect();
        for (name, mut entry) in copies {
            self.make_way(&name);
            entry.doubt = doubt.cloned().or(entry.doubt);
            (entry.is_changed, entry.is_inherited) = (true, false);
            self.files.insert(name, entry);
        }
        let folders = self.folders.iter().filter_map(|folder| Some(join(to, below(folder, from)?)));
        self.folders.extend(folders.collect::<Vec<_>>());
    }

    /// Notes that whatever is at a path or below it may have changed.
    pub fn doubt(&mut self, path: &str, reason: &Reason) {
        let later = self.files.range_mut::<str, _>((Bound::Included(path), Bound::Unbounded));
        let near = later.take_while(|(name, _)| name.starts_with(path));
        for (_, entry) in near.filter(|(name, _)| below(name, path).is_some()) {
            entry.doubt = Some(reason.clone());
        }
    }

    /// Notes that a file did change, in a way that the log does not tell.
    pub fn outdate(&mut self, path: &str, source: Reason) -> Result<()> {
        let mut pieces = self.pieces(path)?;
        pieces.unsettle();
        let state = self.partial(&pieces)?;
        self.change(path, state, source, None);
        Ok(())
    }

    pub fn partial(&self, pieces: &Pieces) -> Result<State> {
        Ok(if pieces.is_empty() {
            State::Missing
        } else {
            State::Partial(self.spool.save(pieces)?)
        })
    }

    /// Remembers an old and a new text whose place in the file is not known.
    pub fn note_replacement(&mut self, path: &str, pair: &(String, String)) -> Result<()> {
        let version = Version::Replacement(self.spool.save(pair)?, self.step);
        self.files.entry(path.to_owned()).or_default().versions.push(version);
        Ok(())
    }

    pub fn note_upheaval(&mut self) {
        self.calm_since = self.step + 1;
    }

    pub fn verdict(&self, path: &str, entry: &Entry) -> (Status, String) {
        let is_linked = self.linked.iter().any(|end| below(path, end).is_some());
        let linked = is_linked.then_some("it may have been changed through a link");
        let source = entry.source.to_string();
        match (&entry.state, entry.doubt.as_deref().or(linked)) {
            (State::Whole(_), None) => (Status::Exact, source),
            (State::Whole(_) | State::Link(_), doubt) => {
                (Status::Likely, doubt.map_or(source, str::to_owned))
            }
            (State::Partial(_), _) => (Status::Partial, source),
            (State::Missing, _) => (Status::Missing, source),
            (State::Deleted, None) => (Status::Deleted, source),
            (State::Deleted, Some(doubt)) => (Status::Deleted, format!("{source}, but {doubt}")),
        }
    }
}
