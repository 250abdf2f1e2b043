//! What is known about each file, and how the log's evidence changes it.

pub mod change;
pub mod checkpoint;
pub mod patch;
pub mod pieces;
pub mod text;
pub mod tree;

use base::error::Error;

/// Why a step ended early.
#[derive(Debug)]
pub enum Stop {
    /// The replay cannot honestly go on. The person can mend the cause and resume.
    Halt(String),
    Fault(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

pub type Flow<T> = Result<T, Stop>;

/// What halts a replay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    #[default]
    Lenient,
    /// A read or a recorded original that disagrees. Backups still heal.
    Reads,
    /// Anything that disagrees.
    Everything,
}
