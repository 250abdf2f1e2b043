//! The numbers behind a project's charts. All are counted from events, and none by a model.

use serde::{Deserialize, Serialize};

use crate::bill::Bill;
use crate::event::Tokens;
use crate::summary::DecisionStatus;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "figures", default, rename_all = "camelCase")]
pub struct Figures {
    pub name: String,
    pub agents: Vec<String>,
    /// The sessions and subagents that were counted.
    pub session_ids: Vec<String>,
    pub sessions: u64,
    pub summarized: u64,
    pub prompts: u64,
    pub tool_calls: u64,
    /// The time between a session's events, less its long pauses.
    pub active_seconds: u64,
    pub files_changed: u64,
    pub lines_added: u64,
    pub lines_removed: u64,
    pub commands_run: u64,
    pub commands_failed: u64,
    pub usage: Tokens,
    #[serde(flatten)]
    pub bill: Bill,
    /// The days on which anything happened, in order.
    pub days: Vec<Day>,
    /// Prompts by day of the week, from Monday, and by hour.
    pub hours: [[u64; 24]; 7],
    /// Tokens by model. This list and the next three hold the few largest, the largest first.
    pub models: Vec<Share>,
    /// Calls by tool.
    pub tools: Vec<Share>,
    pub files: Vec<ChangedFile>,
    pub failing_commands: Vec<FailingCommand>,
    /// Decisions by status.
    pub statuses: Vec<Share>,
    /// The latest decisions, newest first.
    pub decisions: Vec<DatedDecision>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Day {
    pub date: String,
    pub prompts: u64,
    pub tokens: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Share {
    pub name: String,
    pub count: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangedFile {
    /// Relative to the project's folder, if it is inside.
    pub path: String,
    pub changes: u64,
    pub added: u64,
    pub removed: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailingCommand {
    /// Its programs and their verbs, without other arguments.
    pub command: String,
    pub runs: u64,
    pub failures: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DatedDecision {
    /// The session's number in the project.
    pub number: usize,
    pub date: Option<String>,
    pub decision: String,
    pub reason: String,
    pub status: DecisionStatus,
    pub verified: bool,
}
