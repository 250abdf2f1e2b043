//! The records that report on the library and its adapters.

use serde::{Deserialize, Serialize};

/// The counts that end an import. They count transcripts; a damaged one is also new or grown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "import", default)]
pub struct ImportReport {
    pub new: u64,
    pub grown: u64,
    pub unchanged: u64,
    pub damaged: u64,
    /// Excluded by `skip_projects`, or forgotten.
    pub skipped: u64,
    pub failed: u64,
}

/// What `store verify` found. Each damaged file is named on stderr too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "verify", default)]
pub struct VerifyReport {
    pub sessions: u64,
    pub files: u64,
    /// Paths of the files that are missing or do not match their digest.
    pub damaged: Vec<String>,
    /// Paths of the files that were damaged and are whole again.
    pub repaired: Vec<String>,
}

/// A format that daybook reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "adapter", default)]
pub struct AdapterRecord {
    pub id: String,
    pub version: String,
    pub description: String,
    /// Where an import looks when it is given no path.
    pub home: Option<String>,
}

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
