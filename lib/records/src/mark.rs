//! The records that say how far a session has been summarized, and read by the scribe.

use serde::{Deserialize, Serialize};

use crate::summary::{Claim, Cost, FailureKind};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It has no summary, or has grown since.
    #[default]
    Unprocessed,
    Done,
    /// It failed, and the next run tries again.
    Retriable,
    /// It failed, and waits for `--retry-failed`.
    Terminal,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unprocessed => "unprocessed",
            Self::Done => "done",
            Self::Retriable => "retriable",
            Self::Terminal => "terminal",
        }
    }
}

/// Whether a session has been summarized, and its last failure if any.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "mark", default, rename_all = "camelCase")]
pub struct Mark {
    pub session_id: String,
    pub state: State,
    /// Counted failures since the last summary.
    pub attempts: u32,
    /// The last failure's kind, message and time, and the session's `activity` then.
    pub kind: Option<FailureKind>,
    pub message: Option<String>,
    pub failed: Option<String>,
    pub activity: u64,
}

/// A position in the text that was said in a session.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub version: u32,
    pub line: u64,
    /// How many of that line's spoken characters come before it.
    pub character: u64,
    /// How many of the whole session's spoken characters come before it. With `digest`, this finds
    /// the position again in a rewritten source.
    #[serde(default)]
    pub offset: u64,
    /// The digest of the message that it is in, up to this position.
    #[serde(default)]
    pub digest: String,
}

/// The result of the scribe's reading a session. Once its claims are in their Books, it is kept as
/// the receipt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "extraction", default, rename_all = "camelCase")]
pub struct Extraction {
    pub session_id: String,
    pub status: Status,
    /// Why it waits.
    pub reason: Option<String>,
    pub from: Option<Cursor>,
    pub to: Option<Cursor>,
    pub characters: u64,
    /// Whether enough was left unread for another call.
    pub more: bool,
    /// The session's `activity`.
    pub activity: u64,
    pub created: Option<String>,
    pub cost: Cost,
    pub claims: Vec<Claim>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Waiting,
    /// A dry run found that a call would be made.
    Due,
    /// The claims are not known to be in their Books.
    Extracted,
    Delivered,
}
