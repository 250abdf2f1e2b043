//! What is known about each file, and how the log's evidence changes it.

pub mod change;
pub mod checkpoint;
pub mod fragments;
pub mod journal;
pub mod patch;
pub mod proof;
pub mod text;
mod tracked;
pub mod tree;

use base::error::Error;

/// Why a step ended early.
#[derive(Debug)]
pub enum Stop {
    /// The replay cannot continue correctly. The user can fix the cause and resume.
    Halt(String),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub type StepResult<T> = Result<T, Stop>;

/// Which mismatches between the tree and the log halt a replay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    #[default]
    Lenient,
    /// A mismatch with a read, or with an edit's recorded original. Backups still correct the tree.
    Reads,
    /// Any mismatch.
    Everything,
}
