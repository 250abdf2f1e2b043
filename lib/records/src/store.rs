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
    /// Kept, but with rows of talk of which no message could be read. They are not new or grown.
    #[serde(skip_serializing_if = "crate::event::is_zero")]
    pub unread: u64,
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
    /// Paths of the files that belong to no session, and may hold text which `forget` leaves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strays: Vec<String>,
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
    /// The agent's versions, or the samples, that it was checked against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<String>,
    /// What it gives besides the talk, such as `usage` and `resume`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub works: Vec<String>,
}

/// What became of one session's files, each named by its path.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "restored", default, rename_all = "camelCase")]
pub struct Restored {
    pub session_id: String,
    pub written: Vec<String>,
    /// Already there, whole or grown since.
    pub present: Vec<String>,
    /// Logs that were there, and gained the turns that only the library had.
    pub extended: Vec<String>,
    /// A different file is there, and was left alone.
    pub conflicts: Vec<String>,
    /// Side files that could not be put back.
    pub missing: Vec<String>,
    pub resume: Option<String>,
}

/// A tombstone for a whole session, and the record that `store forget` prints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "forgotten", rename_all = "camelCase")]
pub struct Forgotten {
    pub schema_version: u64,
    pub session_id: String,
    pub agent: String,
    pub external_id: Option<String>,
    pub parent: Option<String>,
    /// Set if only this version was removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
}

/// The tombstone of one summary. Its file is named after the summary's digest.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename = "deleted", rename_all = "camelCase")]
pub struct Deleted {
    pub schema_version: u64,
    pub session_id: String,
    /// The summary's digest.
    pub summary: String,
}

/// What `store sync` did.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "sync", default, rename_all = "camelCase")]
pub struct SyncReport {
    pub other: String,
    pub received: Transfer,
    pub sent: Transfer,
    /// Files of which neither library has a whole copy. Nothing that needs them was copied.
    pub damaged: Vec<String>,
    /// Damaged or missing files that the other library's copy replaced.
    pub repaired: Vec<String>,
    /// Forgotten sessions whose bytes one of the libraries still has, hidden. A sync deletes nothing.
    pub still_stored: Vec<String>,
    pub forget_commands: Vec<ForgetCommand>,
}

/// A command that erases the bytes of something forgotten from one library.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForgetCommand {
    /// Where to run it, if not on this machine.
    pub host: Option<String>,
    pub command: String,
}

/// What a sync copied in one direction.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transfer {
    /// The sessions that gained bytes.
    pub sessions: u64,
    pub summaries: u64,
    pub files: u64,
}
