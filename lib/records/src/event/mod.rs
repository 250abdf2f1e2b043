//! The event stream: one shape for every agent's transcript.

mod data;
mod wire;

pub use data::*;
pub use wire::{SCHEMA_VERSION, is_event_type, parse_data};

use base::content::Content;
use serde::{Deserialize, Serialize};

/// One thing that happened in a session.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// daybook's id for the session.
    pub session_id: String,
    /// The true order, from 0. A better adapter may renumber it, so store `at` instead.
    pub seq: u64,
    /// As the source recorded it.
    pub timestamp: Option<String>,
    /// Where in the source it comes from. The events that open and close a session have no place.
    pub at: Option<At>,
    /// Whether the person took it back, by going on from an earlier point.
    pub rewound: bool,
    /// Whether it first happened in another session, from which this one copied it.
    pub copied: bool,
    /// What happened.
    pub data: Data,
    /// The source's row, if that was asked for.
    pub raw: Option<Content>,
}

/// An event with no time and no place. These are not methods, so that they stay out of the SDK.
pub fn new(session_id: String, seq: u64, data: Data) -> Event {
    Event {
        session_id,
        seq,
        timestamp: None,
        at: None,
        rewound: false,
        copied: false,
        data,
        raw: None,
    }
}

pub fn message(role: impl Into<String>, content: Content, origin: Origin) -> Data {
    Data::Message(Message { role: role.into(), content, origin, via: None, from: None })
}

/// A message that the model saw as the user's. The way that it came says who wrote it.
pub fn message_via(via: Via, content: Content) -> Data {
    let origin = match via {
        Via::MidTurn | Via::Refusal | Via::Answer => Origin::Human,
        Via::Teammate => Origin::Agent,
        Via::Compaction | Via::Other => Origin::Injected,
    };
    Data::Message(Message { role: "user".to_owned(), content, origin, via: Some(via), from: None })
}

/// Roughly how many bytes of memory the event holds.
pub fn weight(event: &Event) -> usize {
    let length = |content: &Content| content.json().len();
    let data = match &event.data {
        Data::Message(message) => length(&message.content),
        Data::ToolCall(call) => {
            length(&call.arguments) + call.command.as_ref().map_or(0, String::len)
        }
        Data::ToolResult(result) => length(&result.content),
        Data::FileChange(change) => {
            let texts = [&change.content, &change.before, &change.diff, &change.chunks]
                .into_iter()
                .flatten();
            texts
                .chain(change.edits.iter().flat_map(|edit| [&edit.old, &edit.new]))
                .map(length)
                .sum()
        }
        _ => 0,
    };
    2 * size_of::<Event>() + data + event.raw.as_ref().map_or(0, length)
}

/// A place in a source, which stays valid when adapters change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct At {
    /// The version of the source, from 1.
    pub version: u32,
    /// The line, from 1.
    pub line: u64,
    /// The agent's own id for the row. A fork's copy of a row keeps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_id: Option<String>,
}
