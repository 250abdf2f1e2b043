//! The record that `store restore` prints.

use serde::{Deserialize, Serialize};

/// What became of one session's files, each named by its path.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "restored", default, rename_all = "camelCase")]
pub struct Restored {
    pub session_id: String,
    pub written: Vec<String>,
    /// Already there, whole or grown since.
    pub present: Vec<String>,
    /// A different file is there, and was left alone.
    pub conflicts: Vec<String>,
    pub resume: Option<String>,
}
