//! The records about single sessions.

use serde::{Deserialize, Serialize};

use crate::event::Tokens;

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
    /// The id of the session whose briefing it began with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<String>,
    /// Whether the agent ran it for its own purposes. It is listed only with the subagents.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
    /// Redacted, and on one line.
    pub title: Option<String>,
    /// The folder that it started in.
    pub cwd: Option<String>,
    /// Its project's name. The checkouts of one repository are one project.
    pub project: Option<String>,
    /// Its project's key.
    pub project_key: Option<String>,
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
    /// What those tokens would cost at list prices, in US dollars. `None` if none has a price.
    pub cost_usd: Option<f64>,
    /// The tokens that the cost leaves out, because their model has no price.
    pub unpriced_tokens: u64,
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
    /// The project's name, for a session in the library.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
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
    /// In a passage, the characters of the snippet that are spaces in place of line breaks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<usize>,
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
    /// Whether the person took the matching turn back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rewound: bool,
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
