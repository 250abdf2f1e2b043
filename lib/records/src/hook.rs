//! The records that hooks leave behind: journal entries and ledger entries.

use base::time;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// One hook that fired.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "hook", default, rename_all = "camelCase")]
pub struct JournalEntry {
    pub timestamp: String,
    pub agent: String,
    /// The agent's name for it, such as `Stop` or `agent-turn-complete`.
    pub event: String,
    /// daybook's id.
    pub session_id: Option<String>,
    pub external_id: Option<String>,
    pub cwd: Option<String>,
    pub transcript: Option<String>,
    /// What the person typed: redacted, on one line and cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

impl JournalEntry {
    pub fn time(&self) -> Option<Timestamp> {
        time::recorded(&self.timestamp)
    }
}

/// One session's line in the ledger.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "ledger", default, rename_all = "camelCase")]
pub struct LedgerEntry {
    /// Local, to the minute.
    pub time: String,
    pub agent: String,
    pub session_id: String,
    pub external_id: String,
    pub cwd: String,
    pub branch: Option<String>,
    pub prompt: String,
    pub latest: Option<String>,
    pub resume: String,
}
