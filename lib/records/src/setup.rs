//! The records of an installation and its health.

use serde::{Deserialize, Serialize};

/// What became of one part of the installation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "setup.step", rename_all = "camelCase")]
pub struct Step {
    /// Such as `Claude Code hooks`.
    pub subject: String,
    pub outcome: Outcome,
    pub path: String,
    /// Whether this is only what would happen.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Added,
    Updated,
    Removed,
    Unchanged,
    Kept,
}

/// Something that the owner should know or do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "setup.note")]
pub struct Note {
    pub text: String,
    /// A line to copy.
    pub command: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "daemon")]
pub struct DaemonStatus {
    pub running: bool,
    pub pid: Option<u32>,
    /// `None` if the config cannot be read.
    pub mode: Option<ProcessingMode>,
    pub log: String,
}

/// All that `doctor` found. A figure that could not be had is null.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "doctor", default, rename_all = "camelCase")]
pub struct Checkup {
    pub schema_version: u64,
    /// Whether no check is a problem.
    pub ok: bool,
    pub version: String,
    pub path: String,
    pub mode: Option<ProcessingMode>,
    pub model_program: Option<String>,
    pub model_version: Option<String>,
    pub daemon_pid: Option<u32>,
    pub last_hook: Option<String>,
    pub library: Option<LibrarySize>,
    pub sessions: Option<SessionCounts>,
    pub today: Option<Spent>,
    /// How many sessions the agent will soon delete that are not in the library.
    pub at_risk: Option<u64>,
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LibrarySize {
    pub path: String,
    pub sessions: u64,
    pub bytes: u64,
    /// How many files are missing or do not match their digest.
    pub damaged: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionCounts {
    pub done: u64,
    pub pending: u64,
    pub failed: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub calls: u64,
    /// In US dollars.
    pub cost: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub message: String,
    /// The command that fixes it.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warning,
    Problem,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProcessingMode {
    Foreground,
    Background,
}
