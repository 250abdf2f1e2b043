//! Undoing a flipped bit in a manifest.
//!
//! A source gives its pieces back, but not the points at which it was imported, so it cannot make a
//! grown session's manifests again. They are small, and their digest tells when a guess is right.

use base::error::Result;
use base::id;

use super::shelf::{Item, Shelf, unpack};
use super::staging::Staging;

/// The work grows with the square of a file's size.
const LARGEST: usize = 4 << 10;

impl Staging<'_> {
    /// Puts right those of a session's manifests that are one bit away from whole.
    pub fn mend_manifests(&self, session_id: &str, digests: &[String]) -> Result<()> {
        let items = digests.iter().map(|digest| Item::new(Shelf::Manifests, session_id, digest));
        let mend = |item: Item| {
            let whole = unflipped(std::fs::read(self.library.path_of(&item)).ok()?, &item.digest)?;
            Some(self.stage_packed(item, &whole))
        };
        let damaged = items.filter(|item| self.library.read(item).is_err());
        self.publish(&damaged.filter_map(mend).collect::<Result<Vec<_>>>()?)
    }
}

fn unflipped(mut packed: Vec<u8>, digest: &str) -> Option<Vec<u8>> {
    if packed.len() > LARGEST {
        return None;
    }
    for (at, bit) in (0..packed.len()).flat_map(|at| (0..8).map(move |bit| (at, 1 << bit))) {
        packed[at] ^= bit;
        if unpack(&packed).is_some_and(|bytes| id::digest(&bytes) == digest) {
            return Some(packed);
        }
        packed[at] ^= bit;
    }
    None
}
