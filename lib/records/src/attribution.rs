//! The records that say which session wrote a line or made a commit. Their text is redacted.

use serde::{Deserialize, Serialize};

use crate::summary::Decision;

/// Consecutive lines of a file that have one origin.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "blame", default, rename_all = "camelCase")]
pub struct Blame {
    pub path: String,
    /// The number of the first line, from 1.
    pub line: usize,
    pub lines: Vec<String>,
    /// `None` if no session wrote them.
    pub session_id: Option<String>,
    pub external_id: Option<String>,
    pub subagent_id: Option<String>,
    /// The version that `seq` counts in, if that is not the session's current one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub agent: Option<String>,
    pub title: Option<String>,
    /// The event that wrote them: the subagent's, if there is one.
    pub seq: Option<u64>,
    pub timestamp: Option<String>,
    /// The prompt that asked for the change.
    pub prompt: Option<String>,
    /// A later prompt that only let the agent go on, such as "ok, do it".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub go_ahead: Option<String>,
    pub said: Option<String>,
    pub resume: Option<String>,
}

/// A commit, and the sessions that made it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "commit", default, rename_all = "camelCase")]
pub struct CommitRecord {
    /// Its full id.
    pub commit: String,
    pub subject: String,
    pub author: String,
    /// The author's date.
    pub timestamp: String,
    /// How many of its added lines were judged, or of its removed ones if it adds none.
    pub lines: usize,
    /// The one that wrote the most is first.
    pub sessions: Vec<Contribution>,
}

/// One session's part in a commit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Contribution {
    pub session_id: String,
    pub external_id: Option<String>,
    pub agent: String,
    pub title: Option<String>,
    pub evidence: Evidence,
    /// How many of the commit's `lines` are its own.
    pub lines: usize,
    /// Whether it also ran the `git commit`.
    pub committed: bool,
    /// The prompts that led to the most lines, in the order in which they were typed.
    pub prompts: Vec<Prompt>,
    /// From its summary, if it has one.
    pub decisions: Vec<Decision>,
    /// This and the next three are as in `Blame`, for its largest change.
    pub subagent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub seq: u64,
    pub timestamp: Option<String>,
    pub resume: Option<String>,
}

/// Why a session is named for a commit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// It removed at least a fifth of the lines, in a commit that adds none.
    Removed,
    /// Its `git commit` printed the commit's id.
    CommitId,
    /// It made a commit with this subject at the author's date.
    Subject,
    /// It wrote at least a fifth of the added lines.
    #[default]
    #[serde(other)]
    Wrote,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompt {
    pub seq: u64,
    pub text: String,
    /// How many of the commit's lines were written after it.
    pub lines: usize,
}
