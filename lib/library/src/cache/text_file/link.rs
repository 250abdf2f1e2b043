//! A block that borrows its documents from a block of a shared text file.

use serde::{Deserialize, Serialize};

/// Where the borrowed block is, and which of its documents are taken.
#[derive(Serialize, Deserialize)]
pub(crate) struct Link {
    /// The shared file's name.
    pub file: u64,
    pub offset: u64,
    /// That of the block's documents. The file may have been written again since.
    pub checksum: u32,
    pub runs: Vec<Run>,
}

/// Documents that follow one another in both sessions.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    /// How many lie between the previous run and this one.
    pub skipped: u32,
    pub taken: u32,
    /// What is added to their `seq`.
    pub shift: i64,
}

impl Run {
    /// All the documents of a block that is no link.
    pub const WHOLE: Self = Self { skipped: 0, taken: u32::MAX, shift: 0 };
}
