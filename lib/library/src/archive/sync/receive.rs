//! Checking the files that arrive, and publishing them in batches. The sender is not trusted.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom, Write};

use base::error::{Error, Result};
use base::id::{Digest, SessionId};
use records::event::SCHEMA_VERSION;
use records::store::Transfer;
use tempfile::SpooledTempFile;

use super::Outcome;
use super::side::Side;
use crate::archive::files::{ArchiveItem, Folder, decompress};
use crate::archive::manifest::Manifest;
use crate::archive::staging::Staging;

/// A batch is published at the first record after this much, so that a sync which is killed keeps
/// most of its work.
const BATCH_FILES: usize = 2000;
const BATCH_BYTES: u64 = 8 << 20;
/// A larger batch waits in a file that has no name.
const MAX_BYTES_IN_MEMORY: usize = 16 << 20;

/// A file that has been checked, and where it is in the spool.
struct Arrival {
    item: ArchiveItem,
    needs: Vec<ArchiveItem>,
    offset: u64,
    length: usize,
}

pub(super) struct Receiver<'a> {
    side: &'a Side<'a>,
    batch: Vec<Arrival>,
    spool: SpooledTempFile,
    published: HashSet<ArchiveItem>,
    /// Whether a record came without a file that it needs.
    has_left_out: bool,
}

impl<'a> Receiver<'a> {
    pub fn new(side: &'a Side<'a>) -> Self {
        let spool = SpooledTempFile::new_in(MAX_BYTES_IN_MEMORY, side.library.home.state());
        Self { side, batch: Vec::new(), spool, published: HashSet::new(), has_left_out: false }
    }

    pub fn accept(&mut self, item: ArchiveItem, compressed: &[u8]) -> Result<()> {
        let needs = check(&item, compressed).ok_or_else(|| {
            Error::new(format!(
                "{} arrived damaged, and was not kept; sync again",
                item.file_name()
            ))
        })?;
        if self.side.has_intact(&item) || self.side.tombstones.hides(&item) {
            return Ok(());
        }
        let is_tombstone = |item: &ArchiveItem| item.folder() == Folder::Tombstones;
        if self.batch.last().is_some_and(|last| is_tombstone(&last.item)) && !is_tombstone(&item) {
            self.publish()?;
        }
        let (offset, is_piece) = (self.spool.stream_position()?, item.folder() == Folder::Pieces);
        self.spool.write_all(compressed)?;
        self.batch.push(Arrival { item, needs, offset, length: compressed.len() });
        if !is_piece && (self.batch.len() >= BATCH_FILES || offset >= BATCH_BYTES) {
            self.publish()?;
        }
        Ok(())
    }

    /// Publishes the records that have all they need, with their pieces, and drops the rest. So no
    /// piece is left that nothing names, and that `forget` could not find.
    pub(crate) fn publish(&mut self) -> Result<()> {
        let (library, batch) = (self.side.library, std::mem::take(&mut self.batch));
        if batch.is_empty() {
            return Ok(());
        }
        let staging = Staging::begin(library)?;
        let chosen = self.choose(&batch)?;
        let (mut staged, mut compressed) = (Vec::new(), Vec::new());
        for arrival in batch.iter().filter(|arrival| chosen.contains(&arrival.item)) {
            compressed.resize(arrival.length, 0);
            self.spool.seek(SeekFrom::Start(arrival.offset))?;
            self.spool.read_exact(&mut compressed)?;
            staged.push(staging.stage_compressed(arrival.item.clone(), &compressed)?);
        }
        self.spool.rewind()?;
        if chosen.iter().any(|item| self.side.lacks().contains(item)) {
            // The catalog may have been built from the damaged files.
            library.discard_catalog()?;
        }
        staging.publish(&staged)?;
        self.published.extend(staged.into_iter().map(|file| file.item));
        Ok(())
    }

    /// The caller holds the lock, since a session may have been forgotten while the batch came.
    fn choose<'b>(&mut self, batch: &'b [Arrival]) -> Result<HashSet<&'b ArchiveItem>> {
        let (library, lacks) = (self.side.library, self.side.lacks());
        let tombstones = library.tombstones()?;
        let (mut pieces, mut chosen) = (HashSet::new(), HashSet::new());
        for Arrival { item, needs, .. } in batch {
            let is_here = |item: &ArchiveItem| {
                pieces.contains(item) || chosen.contains(item) || library.has_file(item)
            };
            if tombstones.hides(item) {
                continue;
            } else if item.folder() == Folder::Pieces && !lacks.contains(item) {
                pieces.insert(item);
            } else if lacks.contains(item) || needs.iter().all(is_here) {
                chosen.extend(needs.iter().filter(|need| pieces.contains(need)).chain([item]));
            } else {
                self.has_left_out = true;
            }
        }
        Ok(chosen)
    }

    pub fn finish(mut self) -> Result<Outcome> {
        self.publish()?;
        let library = self.side.library;
        if self.has_left_out {
            let root = library.home.root().display();
            return Err(Error::new(format!(
                "{root}: a session arrived incomplete, and was not kept; sync again"
            )));
        }
        let in_folder =
            |folder: Folder| self.published.iter().filter(move |item| item.folder() == folder);
        let sessions: HashSet<&SessionId> =
            in_folder(Folder::Manifests).filter_map(ArchiveItem::session).collect();
        let received = Transfer {
            sessions: sessions.len() as u64,
            summaries: in_folder(Folder::Summaries).count() as u64,
            files: self.published.len() as u64,
        };
        let (mut repaired, mut damaged) = (Vec::new(), Vec::new());
        for item in self.side.lacks() {
            if !self.published.contains(item) && library.check(item).is_ok() {
                let path = library.file_of(item);
                return Err(Error::new(format!(
                    "{}: repaired, but too late for its session to be sent; sync again",
                    path.display()
                )));
            }
            let list = if self.published.contains(item) { &mut repaired } else { &mut damaged };
            list.push(library.file_of(item).to_string_lossy().into_owned());
        }
        let with_command = |name: &String| {
            Some((name.split('@').next()?.parse().ok()?, library.forget_command(name)))
        };
        let names = library.names_to_forget(&self.side.hidden(), &library.tombstones()?);
        let still_stored = names.iter().filter_map(with_command).collect();
        Ok(Outcome { received, repaired, damaged, still_stored })
    }
}

/// The files that a file points to. `None` unless it is what its name says.
fn check(item: &ArchiveItem, compressed: &[u8]) -> Option<Vec<ArchiveItem>> {
    let bytes = decompress(compressed).filter(|bytes| Digest::of(bytes) == *item.digest())?;
    let ArchiveItem::Manifest(session_id, _) = item else { return Some(Vec::new()) };
    let manifest: Manifest = serde_json::from_slice(&bytes).ok()?;
    let is_valid = manifest.schema_version == SCHEMA_VERSION && manifest.session_id == *session_id;
    if is_valid { Some(manifest.needs()) } else { None }
}
