//! Repairing a manifest in which one bit is flipped.
//!
//! A source can restore its pieces, but not the manifests of a session that has grown, because it
//! does not record where each import ended. Manifests are small, so every bit can be tried, and the
//! digest shows which guess is right.

use base::error::Result;
use base::id::{Digest, SessionId};

use crate::archive::files::{ArchiveItem, decompress};
use crate::archive::staging::Staging;

/// The work grows with the square of a file's size.
const MAX_REPAIR_BYTES: usize = 4 << 10;

impl Staging<'_> {
    /// Repairs each of a session's manifests that has exactly one wrong bit.
    pub(crate) fn repair_manifests(
        &self,
        session_id: &SessionId,
        digests: &[Digest],
    ) -> Result<()> {
        let items =
            digests.iter().map(|digest| ArchiveItem::Manifest(session_id.clone(), digest.clone()));
        let repair = |item: ArchiveItem| {
            let intact = with_one_bit_flipped(
                std::fs::read(self.library.path_of(&item)).ok()?,
                item.digest(),
            )?;
            Some(self.stage_compressed(item, &intact))
        };
        let damaged = items.filter(|item| self.library.read(item).is_err());
        self.publish(&damaged.filter_map(repair).collect::<Result<Vec<_>>>()?)
    }
}

/// The file with the one bit flipped that makes it match the digest, if there is such a bit.
fn with_one_bit_flipped(mut compressed: Vec<u8>, digest: &Digest) -> Option<Vec<u8>> {
    if compressed.len() > MAX_REPAIR_BYTES {
        return None;
    }
    for (at, bit) in (0..compressed.len()).flat_map(|at| (0..8).map(move |bit| (at, 1 << bit))) {
        compressed[at] ^= bit;
        if decompress(&compressed).is_some_and(|bytes| Digest::of(&bytes) == *digest) {
            return Some(compressed);
        }
        compressed[at] ^= bit;
    }
    None
}
