//! The shapes of OpenCode's records. An export and the database hold the same ones, apart from ids.

use base::json::{Field, Shape};
use serde::Deserialize;

use crate::reading::fields::first;

/// A row of the database, or an item of an export. In version 2 that item is itself a `Record`.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct Item<'a> {
    pub info: Shape<Record<'a>>,
    pub parts: Field<'a>,
    pub table: Field<'a>,
    pub row: Shape<Record<'a>>,
}

impl<'a> Item<'a> {
    /// The session, if this item describes one.
    pub(super) fn session(&self) -> Option<&Record<'a>> {
        if matches!(self.table.tag(), "session" | "session_v2") {
            return self.row.id.is_present().then_some(&self.row);
        }
        self.info.id.tag().starts_with("ses_").then_some(&self.info)
    }
}

/// A session, a message or a part.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct Record<'a> {
    pub id: Field<'a>,
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub time: Shape<Times<'a>>,
    /// In the database: the time, and the record without its ids.
    pub time_created: Field<'a>,
    pub data: Field<'a>,

    #[serde(alias = "parentID")]
    pub parent_id: Field<'a>,
    pub fork_session_id: Field<'a>,
    pub fork: Shape<Details<'a>>,
    pub title: Field<'a>,
    pub directory: Field<'a>,
    pub location: Shape<Details<'a>>,
    pub revert: Shape<Details<'a>>,

    pub role: Field<'a>,
    #[serde(rename = "modelID")]
    pub model_id: Field<'a>,
    pub model: Shape<Details<'a>>,
    pub tokens: Shape<Counts<'a>>,
    /// In version 1, `true` on the reply that sums up a compaction. In version 2, that text.
    pub summary: Field<'a>,
    pub status: Field<'a>,
    pub content: Field<'a>,
    pub command: Field<'a>,
    pub output: Field<'a>,
    pub exit: Field<'a>,

    pub text: Field<'a>,
    pub synthetic: Field<'a>,
    pub mime: Field<'a>,
    pub files: Field<'a>,
    #[serde(alias = "name")]
    pub tool: Field<'a>,
    #[serde(rename = "callID", alias = "call_id")]
    pub call_id: Field<'a>,
    pub state: Shape<State<'a>>,
}

impl<'a> Record<'a> {
    pub(super) fn folder(&self) -> Option<String> {
        first([self.directory, self.location.directory]).string()
    }

    pub(super) fn created(&self) -> Field<'a> {
        first([self.time.start, self.state.time.start, self.time.created, self.time_created])
    }
}

/// The small objects in a record.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct Details<'a> {
    pub id: Field<'a>,
    pub directory: Field<'a>,
    #[serde(rename = "sessionID")]
    pub session_id: Field<'a>,
    #[serde(rename = "messageID")]
    pub message_id: Field<'a>,
    #[serde(rename = "partID")]
    pub part_id: Field<'a>,
    pub message: Field<'a>,
    pub output: Field<'a>,
    pub patch: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct Times<'a> {
    pub created: Field<'a>,
    pub completed: Field<'a>,
    pub start: Field<'a>,
    pub end: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct Counts<'a> {
    pub input: Field<'a>,
    pub output: Field<'a>,
    pub reasoning: Field<'a>,
    pub cache: Field<'a>,
    pub read: Field<'a>,
    pub write: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct State<'a> {
    pub status: Field<'a>,
    pub input: Field<'a>,
    pub output: Field<'a>,
    pub content: Field<'a>,
    pub error: Field<'a>,
    pub metadata: Shape<Metadata<'a>>,
    pub time: Shape<Times<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct Metadata<'a> {
    pub exit: Field<'a>,
    pub diff: Field<'a>,
    pub exists: Field<'a>,
    pub truncated: Field<'a>,
    pub files: Shape<Details<'a>>,
    pub display: Shape<Display<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Display<'a> {
    pub text: Field<'a>,
    pub line_start: Field<'a>,
    pub total_lines: Field<'a>,
}
