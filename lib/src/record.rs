//! The records about sessions that pass between programs, and the loop that reads any record.

use std::borrow::Cow;
use std::io::Read;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cli;
use crate::error::{Error, ErrorExt, Result};
use crate::event::{Event, SCHEMA_VERSION, Tokens};
use crate::lines::Lines;

/// A session in the library.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "session", default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Session {
    /// daybook's id: 64 hex digits, the same on every machine.
    pub id: String,
    /// The agent, such as `claude` or `codex`.
    pub agent: String,
    /// The agent's own id.
    pub external_id: Option<String>,
    /// For a subagent, the id of the session that started it.
    pub parent: Option<String>,
    /// Redacted, and on one line.
    pub title: Option<String>,
    /// The folder that it started in.
    pub cwd: Option<String>,
    /// That folder's name.
    pub project: Option<String>,
    /// The git branch.
    pub branch: Option<String>,
    /// The earliest recorded time.
    pub started: Option<String>,
    /// The latest recorded time.
    pub updated: Option<String>,
    /// How many events it has.
    pub events: u64,
    /// How many messages a person typed.
    pub prompts: u64,
    /// The total of `usage`.
    pub tokens: u64,
    /// Its own replies' tokens, without its subagents'.
    pub usage: Tokens,
    /// How many messages and tool events it and its subagents have. Bookkeeping rows do not count.
    pub activity: u64,
    /// The version of the source that this record describes.
    pub version: u32,
    /// How many versions the library holds.
    pub versions: u32,
    /// Where the transcript was last seen.
    pub source: String,
    /// Whether the transcript is no longer there.
    pub source_gone: bool,
    /// A quoted shell command that resumes the session.
    pub resume: Option<String>,
}

/// A session or an event that matches a search.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "hit", default, rename_all = "camelCase")]
pub struct Hit {
    pub session_id: String,
    pub external_id: Option<String>,
    pub agent: String,
    pub cwd: Option<String>,
    pub title: Option<String>,
    pub version: u32,
    /// What matched: `title`, `prompt`, `reply`, `reasoning`, `call`, `output`, `summary` or `book`.
    pub kind: String,
    pub seq: u64,
    pub timestamp: Option<String>,
    /// Redacted, and on one line.
    pub snippet: String,
    /// The matches in the snippet, as ranges of characters.
    pub highlights: Vec<(usize, usize)>,
    pub score: f64,
    pub resume: Option<String>,
    /// The subagent that the match is in. `seq` then counts that session's events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent_id: Option<String>,
    /// For a hit in a Book, its file. There is no session then, and `seq` is the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Whether the session has a fuller version than the one that matched.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub superseded: bool,
}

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

/// One secret in one session, masked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "secret", default, rename_all = "camelCase")]
pub struct Secret {
    /// Such as `github-token`.
    pub kind: String,
    pub masked: String,
    pub session_id: String,
    pub title: Option<String>,
    /// The first event that holds it.
    pub seq: u64,
    pub timestamp: Option<String>,
    /// How often it occurs in the session.
    pub count: u64,
}

/// One line of input.
#[derive(Debug)]
pub struct Record<'a> {
    pub type_name: Cow<'a, str>,
    pub line: &'a [u8],
    /// Whether the next record may be slow to come, so that output should be flushed.
    pub is_last_buffered: bool,
}

impl Record<'_> {
    /// The event, if this is one.
    pub fn event(&self) -> Result<Option<Event>> {
        Event::parse(self.line)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(self.line)?)
    }
}

/// Calls `visit` with each record. A line that is no record, or that `visit` rejects, is reported
/// and the rest are read. An unknown `schemaVersion` ends the run.
pub fn each_record(
    input: impl Read,
    mut visit: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::unlimited(input);
    while let Some(line) = lines.next_line()? {
        let bytes = line.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line.bytes).trim_ascii();
        if bytes.is_empty() {
            continue;
        }
        let place = |error: Error| error.about(format_args!("input line {}", line.number));
        let Some(lead) = cli::keep_going(Lead::of(bytes).map_err(place))? else { continue };
        if let Some(version) = lead.schema_version.filter(|&version| version != SCHEMA_VERSION) {
            return Err(place(unknown_schema(version)));
        }
        let record = Record {
            type_name: lead.type_name,
            line: bytes,
            is_last_buffered: line.is_last_buffered,
        };
        cli::keep_going(visit(&record).map_err(place))?;
    }
    Ok(())
}

/// A record's `type`; empty if it has none.
pub fn type_of(line: &[u8]) -> Result<Cow<'_, str>> {
    Lead::of(line).map(|lead| lead.type_name)
}

pub fn unknown_schema(version: u64) -> Error {
    Error::new(format!(
        "schemaVersion {version} is not the {SCHEMA_VERSION} that this daybook reads; update daybook"
    ))
}

/// The fields that say how to read the rest of a record.
#[derive(Deserialize)]
struct Lead<'a> {
    #[serde(rename = "type", default, borrow)]
    type_name: Cow<'a, str>,
    #[serde(rename = "schemaVersion")]
    schema_version: Option<u64>,
}

impl<'a> Lead<'a> {
    fn of(line: &'a [u8]) -> Result<Self> {
        if let Some(lead) = Self::of_own_event(line) {
            return Ok(lead);
        }
        if !line.trim_ascii_start().starts_with(b"{") {
            return Err(Error::new("not a JSON record"));
        }
        serde_json::from_slice(line).map_err(|why| Error::new(format!("not a JSON record: {why}")))
    }

    /// Reads the start of an event as daybook writes it, which saves a pass over a long line.
    fn of_own_event(line: &'a [u8]) -> Option<Self> {
        let rest = line.strip_prefix(b"{\"type\":\"")?;
        let (name, rest) = rest.split_at(memchr::memchr(b'"', rest)?);
        let name = std::str::from_utf8(name).ok()?;
        let is_current = rest.starts_with(b"\",\"schemaVersion\":1,");
        is_current.then_some(Self { type_name: name.into(), schema_version: Some(SCHEMA_VERSION) })
    }
}
