//! Storing a fork as its difference from the session that it copied.
//!
//! An agent writes the fork's id into each row that it copies, so no piece recurs as it is. The
//! fork's pieces are replaced while they are still staged, so no published file ever changes.

use std::collections::{HashMap, HashSet};

use agents::source::TRANSCRIPT;
use base::error::Result;
use base::id::Digest;

use super::source::Imported;
use crate::archive::delta;
use crate::archive::files::{ArchiveItem, read_whole};
use crate::archive::manifest::Piece;
use crate::archive::resemblance::Candidates;
use crate::archive::staging::{Staged, Staging};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::cache::forks::fork_groups;

/// A smaller file takes one block of the disk, as its delta would.
const MIN_STORED_BYTES: u64 = 4 << 10;
/// How many of a group's stored sessions are read for one import.
const MAX_STORED_SESSIONS: usize = 16;

/// The batch's files to publish, with a delta in place of each piece that it makes much smaller.
pub(super) fn with_deltas(
    staging: &Staging<'_>,
    catalog: &Catalog,
    batch: &[&Imported],
) -> Result<Vec<Staged>> {
    let all = || batch.iter().flat_map(|source| &source.staged);
    let mut deltas = Deltas {
        staging,
        staged: all().map(|file| (file.item.digest(), file)).collect(),
        offered: HashSet::new(),
        made: HashMap::new(),
    };
    let arriving = batch.iter().filter(|source| !source.new_transcript.is_empty());
    let arriving: HashMap<&str, &Imported> =
        arriving.map(|&source| (source.id.as_str(), source)).collect();
    if !arriving.is_empty() {
        let stored = catalog.sessions().filter(|entry| !arriving.contains_key(entry.owner()));
        let entries = stored.chain(arriving.values().filter_map(|source| source.entry()));
        for group in fork_groups(entries) {
            deltas.make(&group, &arriving)?;
        }
    }
    let whole = all().filter(|file| !deltas.made.contains_key(file.item.digest()));
    // A delta is published after its bases.
    Ok(whole.chain(deltas.made.values()).cloned().collect())
}

struct Deltas<'a> {
    staging: &'a Staging<'a>,
    staged: HashMap<&'a Digest, &'a Staged>,
    /// The pieces that may have become bases, and so have to stay whole.
    offered: HashSet<Digest>,
    made: HashMap<Digest, Staged>,
}

impl Deltas<'_> {
    /// Stages the deltas of those sessions in a group that are `arriving`.
    fn make(&mut self, group: &[&CatalogEntry], arriving: &HashMap<&str, &Imported>) -> Result<()> {
        let new: Vec<&Imported> =
            group.iter().filter_map(|entry| arriving.get(entry.owner()).copied()).collect();
        if new.is_empty() {
            return Ok(());
        }
        let largest = group.iter().map(|entry| entry.sizes.0).max();
        let mut candidates = Candidates::new(largest.unwrap_or(0));
        let stored = group.iter().filter(|entry| !arriving.contains_key(entry.owner()));
        for entry in stored.take(MAX_STORED_SESSIONS) {
            for piece in self.stored_pieces(entry).unwrap_or_default() {
                self.offer(&piece.digest, &mut candidates);
            }
        }
        for source in new {
            for piece in &source.new_transcript {
                if let Some(file) = self.delta(&piece.digest, &candidates) {
                    let staged = self.staging.stage_delta(&piece.digest, &file)?;
                    self.made.insert(piece.digest.clone(), staged);
                }
            }
            for piece in &source.new_transcript {
                self.offer(&piece.digest, &mut candidates);
            }
        }
        Ok(())
    }

    fn stored_pieces(&self, entry: &CatalogEntry) -> Option<Vec<Piece>> {
        let version = self.staging.library.version(&entry.owner().parse().ok()?, &entry.head);
        Some(version.ok()?.files.remove(TRANSCRIPT)?.pieces)
    }

    fn offer(&mut self, digest: &Digest, candidates: &mut Candidates) {
        if self.is_undecided(digest)
            && let Some(bytes) = self.whole(digest)
        {
            candidates.add(digest, &bytes);
            self.offered.insert(digest.clone());
        }
    }

    fn is_undecided(&self, digest: &Digest) -> bool {
        !self.offered.contains(digest) && !self.made.contains_key(digest)
    }

    /// The bytes of a piece that is staged or stored whole, and is intact.
    fn whole(&self, digest: &Digest) -> Option<Vec<u8>> {
        let published = || self.staging.library.path_of(&ArchiveItem::Piece(digest.clone()));
        let path = self.staged.get(digest).map_or_else(published, |file| file.path.clone());
        read_whole(&path, digest).ok()
    }

    /// The delta of a staged piece, if that takes under half of its room.
    fn delta(&self, digest: &Digest, candidates: &Candidates) -> Option<Vec<u8>> {
        let staged = self.staged.get(digest)?;
        let stored_bytes = staged.path.metadata().ok()?.len();
        // A piece that replaces a damaged one may be a base already.
        let is_repair = self.staging.library.has_file(&staged.item);
        if stored_bytes <= MIN_STORED_BYTES || is_repair || !self.is_undecided(digest) {
            return None;
        }
        let piece = self.whole(digest)?;
        let bases = Some(candidates.bases_for(&piece)).filter(|bases| !bases.is_empty())?;
        let mut base_bytes = Vec::new();
        for base in &bases {
            base_bytes.extend(self.whole(base)?);
        }
        let file = delta::encode(&piece, bases, &base_bytes).ok()?;
        let is_small = 2 * (file.len() as u64) < stored_bytes;
        (is_small && delta::restores(&file, &piece, &base_bytes)).then_some(file)
    }
}
