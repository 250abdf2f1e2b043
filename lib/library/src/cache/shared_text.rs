//! Keeping once the text that a session and its forks have in common.
//!
//! A copy of one member's text becomes the group's shared file. Each member's own file then has
//! links in place of the documents that the shared file holds. A scan gives the same documents as
//! before, and a link that leads nowhere is damage like any other, so the file is rebuilt.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use base::error::{Error, Result};
use base::files::{Draft, Durability, if_exists};
use base::id::fingerprint;

use crate::Library;
use crate::archive::staging::Compressor;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::cache::forks::fork_groups;
use crate::cache::text_file::link::{Link, Run};
use crate::cache::text_file::{TextReader, TextWriter};
use crate::document::{Class, Document};

/// A scan reads a shared block once for each link to it, so only this many are ended early.
const MAX_INTERRUPTIONS: u32 = 16;

/// Where a document is in the shared file. Those of one class sort in the session's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    offset: u64,
    index: u32,
    checksum: u32,
    seq: u64,
}

/// The documents of a shared file, by their fingerprints.
struct SharedText {
    name: u64,
    places: Vec<(u64, Place)>,
}

impl SharedText {
    /// The first place of a document that comes after `previous`.
    fn find(&self, document: &Document<'_>, previous: Option<Place>) -> Option<Place> {
        let key = identity(document);
        let at =
            self.places.partition_point(|&(other, place)| (other, Some(place)) <= (key, previous));
        self.places.get(at).filter(|(other, _)| *other == key).map(|(_, place)| *place)
    }
}

/// All of a document but its number, since a fork may have left rows out.
fn identity(document: &Document<'_>) -> u64 {
    fingerprint((document.kind, document.timestamp, &document.text, document.is_secret))
}

/// What one class of a session's text has borrowed so far.
#[derive(Default)]
struct Borrowing {
    previous: Option<Place>,
    /// How often a document of its own has ended a link.
    interruptions: u32,
    /// The link that is being filled, and the length of its text.
    pending: Option<(Link, u32)>,
}

impl Borrowing {
    fn add(
        &mut self,
        document: Document<'_>,
        shared: &SharedText,
        writer: &mut TextWriter<'_>,
    ) -> Result<()> {
        let class = document.kind.class();
        let keeps_order = self.interruptions < MAX_INTERRUPTIONS;
        // In tool text, where forks differ most, the order only decides between equal hits.
        let may_borrow = keeps_order || class == Class::Tools;
        let found = if may_borrow { shared.find(&document, self.previous) } else { None };
        let Some(place) = found else {
            if keeps_order && self.pending.is_some() {
                self.interruptions += 1;
                self.flush(class, writer)?;
            }
            return writer.add(document);
        };
        let is_in_link = |last: &Place| self.pending.is_some() && last.offset == place.offset;
        let in_block = self.previous.filter(is_in_link);
        self.previous = Some(place);
        if in_block.is_none() {
            self.flush(class, writer)?;
        }
        let Place { offset, checksum, .. } = place;
        let empty = || (Link { file: shared.name, offset, checksum, runs: Vec::new() }, 0);
        let (link, text_length) = self.pending.get_or_insert_with(empty);
        *text_length += document.text.len() as u32;
        let skipped = place.index - in_block.map_or(0, |last| last.index + 1);
        let shift = document.seq as i64 - place.seq as i64;
        match link.runs.last_mut() {
            Some(run) if skipped == 0 && run.shift == shift => run.taken += 1,
            _ => link.runs.push(Run { skipped, taken: 1, shift }),
        }
        Ok(())
    }

    fn flush(&mut self, class: Class, writer: &mut TextWriter<'_>) -> Result<()> {
        self.pending.take().map_or(Ok(()), |(link, length)| writer.link(class, &link, length))
    }
}

impl Library {
    /// Links the text of each fork that is new or was indexed again. A failure only costs room.
    pub(super) fn share_text(&self, catalog: &mut Catalog) {
        let mut linked: HashMap<String, (u64, u64)> = HashMap::new();
        for group in fork_groups(catalog.sessions()) {
            // A new member gives a new name, and so a new copy that has the latest turns.
            let mut members: Vec<_> =
                group.iter().map(|entry| (&entry.session.id, entry.session.version)).collect();
            members.sort_unstable();
            let name = fingerprint(members);
            let is_behind = |entry: &CatalogEntry| entry.shared_text != Some(name);
            let needs_it = group.iter().any(|entry| is_behind(entry));
            let shared = needs_it.then(|| self.shared_text(name, group[0]).ok()).flatten();
            for entry in group {
                let shared = shared.as_ref().filter(|_| is_behind(entry));
                let length = shared.and_then(|shared| self.link_text(entry, shared).ok());
                linked.insert(entry.session.id.clone(), (name, length.unwrap_or(entry.text_bytes)));
            }
        }
        for entry in &mut catalog.entries {
            let found = if entry.is_current { linked.get(&entry.session.id) } else { None };
            entry.shared_text = found.map(|&(name, _)| name);
            entry.text_bytes = found.map_or(entry.text_bytes, |&(_, length)| length);
        }
        let _ = self.keep_shared_text(catalog.entries.iter().filter_map(|entry| entry.shared_text));
    }

    /// Removes every shared file but these.
    pub(crate) fn keep_shared_text(&self, names: impl Iterator<Item = u64>) -> Result<()> {
        let kept: HashSet<_> = names.map(|name| self.home.shared_text_file(name)).collect();
        let files = if_exists(fs_err::read_dir(self.home.shared_text_folder()))?;
        for file in files.into_iter().flatten() {
            let path = file?.path();
            if !kept.contains(&path) {
                if_exists(fs_err::remove_file(path))?;
            }
        }
        Ok(())
    }

    /// Reads a shared file, which is first copied from `original` if it is missing or damaged.
    fn shared_text(&self, name: u64, original: &CatalogEntry) -> Result<SharedText> {
        if let Some(shared) = self.read_shared_text(name) {
            return Ok(shared);
        }
        let draft = Draft::new(&self.home.shared_text_file(name))?;
        let mut compressor = Compressor::default();
        let mut writer = TextWriter::new(draft.file(), &mut compressor);
        self.each_document(original, &mut |document| writer.add(document))?;
        writer.finish()?;
        draft.commit(Durability::Rebuildable)?;
        self.read_shared_text(name).ok_or_else(damaged)
    }

    fn read_shared_text(&self, name: u64) -> Option<SharedText> {
        let (file, mut places) = (File::open(self.home.shared_text_file(name)).ok()?, Vec::new());
        TextReader::default().scan(&file, 0, 0, &|_| None, &mut |block| {
            let (offset, checksum) = (block.offset, block.checksum());
            places.extend(block.documents().zip(0..).map(|(document, index)| {
                (identity(&document), Place { offset, index, checksum, seq: document.seq })
            }));
        })?;
        places.sort_unstable();
        Some(SharedText { name, places })
    }

    /// Writes an entry's text file again with links, and returns its `text_bytes`.
    fn link_text(&self, entry: &CatalogEntry, shared: &SharedText) -> Result<u64> {
        let fill = |writer: &mut TextWriter<'_>| {
            let mut classes: [Borrowing; Class::ALL.len()] = Default::default();
            self.each_document(entry, &mut |document| {
                classes[document.kind.class() as usize].add(document, shared, writer)
            })?;
            let mut classes = classes.iter_mut().zip(Class::ALL);
            classes.try_for_each(|(borrowing, class)| borrowing.flush(class, writer))
        };
        let (id, version) = (&entry.session.id, entry.session.version);
        // A text that was not written with its entry must not seem so afterwards.
        let was_current = self.home.text_file(id, version).metadata()?.len() == entry.text_bytes;
        let (file, ()) = self.write_text_file(id, version, &mut Compressor::default(), fill)?;
        Ok(if was_current { file.metadata()?.len() } else { 0 })
    }

    /// Gives `visit` the documents in an entry's text file. It fails if the file has to be rebuilt.
    pub(super) fn each_document(
        &self,
        entry: &CatalogEntry,
        visit: &mut dyn FnMut(Document<'_>) -> Result<()>,
    ) -> Result<()> {
        let file = File::open(self.home.text_file(&entry.session.id, entry.session.version))?;
        let mut visited = Ok(());
        let scanned = self.scan_file(&file, 0, &mut TextReader::default(), &mut |block| {
            if visited.is_ok() {
                visited = block.documents().try_for_each(&mut *visit);
            }
        });
        scanned.ok_or_else(damaged).and(visited)
    }
}

fn damaged() -> Error {
    Error::new("a text file of the cache is damaged")
}
