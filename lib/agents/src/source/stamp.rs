//! Telling that a source has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use base::id::fingerprint;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// It changes whenever the bytes do.
    pub state: u64,
    /// About how many bytes there are.
    pub bytes: u64,
}

impl Stamp {
    pub(crate) fn of_file(about: &Metadata) -> Self {
        // The change time reveals a rewrite that kept the size and restored the mtime.
        let times = [about.mtime(), about.mtime_nsec(), about.ctime(), about.ctime_nsec()];
        Self { state: fingerprint((about.len(), about.ino(), times)), bytes: about.len() }
    }

    /// Without the change time, which SQLite sets when root opens a write-ahead log to read it.
    pub(crate) fn of_log(about: &Metadata) -> Self {
        Self { state: fingerprint((about.mtime(), about.mtime_nsec())), bytes: about.len() }
    }

    /// Adds one row of a database. The order of the rows does not matter.
    pub(crate) fn add_row(&mut self, state: impl std::hash::Hash, bytes: u64) {
        self.state = self.state.wrapping_add(fingerprint((state, bytes)));
        self.bytes = self.bytes.saturating_add(bytes);
    }
}
