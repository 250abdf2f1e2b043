//! The records of `daybook log` and `daybook query decisions`.

use serde::{Deserialize, Serialize};

use crate::bill::Bill;
use crate::event::PullRequest;
use crate::summary::Decision;
use crate::work::MadeCommit;

/// What one session and its subagents did on one day.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "log", default, rename_all = "camelCase")]
pub struct LogEntry {
    /// Such as `2026-03-01`.
    pub day: String,
    /// The project's name.
    pub project: Option<String>,
    pub project_key: String,
    pub session_id: String,
    pub external_id: Option<String>,
    pub agent: String,
    pub title: Option<String>,
    /// The branch that it was on at the end of the day.
    pub branch: Option<String>,
    /// The time of its first work on that day.
    pub started: Option<String>,
    pub prompts: u64,
    #[serde(flatten)]
    pub bill: Bill,
    pub commits: Vec<MadeCommit>,
    pub pull_requests: Vec<PullRequest>,
    /// In order of first change. Those in the checkout are relative to it.
    pub files_changed: Vec<String>,
    pub decisions: Vec<Decision>,
    /// Only on the session's last day.
    pub follow_ups: Vec<String>,
}

/// One decision of one session's summary.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "decided", default, rename_all = "camelCase")]
pub struct Decided {
    /// The project's name.
    pub project: Option<String>,
    pub project_key: String,
    pub session_id: String,
    pub external_id: Option<String>,
    pub title: Option<String>,
    /// When the session was last active.
    pub updated: Option<String>,
    #[serde(flatten)]
    pub decision: Decision,
}
