//! An event as a line of JSON.

use base::content::Content;
use base::error::{Error, Result};
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{At, Data, Event};

pub const SCHEMA_VERSION: u64 = 1;

/// Whether records of this `type` are events.
pub fn is_event_type(name: &str) -> bool {
    matches!(
        name,
        "session.imported"
            | "message"
            | "tool.call"
            | "tool.result"
            | "file.change"
            | "usage"
            | "source.event"
            | "session.end"
    )
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct WithRaw<'a> {
            #[serde(flatten)]
            data: &'a Data,
            raw: &'a Content,
        }

        let mut fields = serializer.serialize_map(None)?;
        // The type comes first, so that a reader can route a line without parsing all of it.
        fields.serialize_entry("type", self.data.type_name())?;
        fields.serialize_entry("schemaVersion", &SCHEMA_VERSION)?;
        fields.serialize_entry("sessionId", &self.session_id)?;
        fields.serialize_entry("eventId", &format!("{}:{}", self.session_id, self.seq))?;
        fields.serialize_entry("seq", &self.seq)?;
        fields.serialize_entry("timestamp", &self.timestamp)?;
        if let Some(at) = &self.at {
            fields.serialize_entry("at", at)?;
        }
        if self.rewound {
            fields.serialize_entry("rewound", &true)?;
        }
        if self.copied {
            fields.serialize_entry("copied", &true)?;
        }
        match &self.raw {
            Some(raw) => fields.serialize_entry("data", &WithRaw { data: &self.data, raw })?,
            None => fields.serialize_entry("data", &self.data)?,
        }
        fields.end()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    schema_version: u64,
    session_id: String,
    seq: u64,
    timestamp: Option<String>,
    at: Option<At>,
    #[serde(default)]
    rewound: bool,
    #[serde(default)]
    copied: bool,
    #[serde(borrow)]
    data: &'a RawValue,
}

#[derive(Deserialize)]
struct RawRow {
    raw: Option<Content>,
}

impl Event {
    /// Parses one line of a stream. A record that is no event, or of a type to come, gives `None`.
    pub fn parse(line: &[u8]) -> Result<Option<Self>> {
        let type_name = crate::line::type_of(line)?;
        if !is_event_type(&type_name) {
            return Ok(None);
        }
        let envelope: Envelope<'_> = serde_json::from_slice(line)?;
        if envelope.schema_version != SCHEMA_VERSION {
            return Err(crate::line::unknown_schema(envelope.schema_version));
        }
        let (data, raw) = parse_data(&type_name, envelope.data.get())?;
        let Envelope { session_id, seq, timestamp, at, rewound, copied, .. } = envelope;
        Ok(Some(Self { session_id, seq, timestamp, at, rewound, copied, data, raw }))
    }
}

/// Parses the `data` of an event of this type, and the source row in it.
pub fn parse_data(type_name: &str, json: &str) -> Result<(Data, Option<Content>)> {
    let bad_data =
        |why: serde_json::Error| Error::new(format!("the data of a {type_name} event: {why}"));
    let data = match type_name {
        "session.imported" => serde_json::from_str(json).map(Data::Imported),
        "message" => serde_json::from_str(json).map(Data::Message),
        "tool.call" => serde_json::from_str(json).map(Data::ToolCall),
        "tool.result" => serde_json::from_str(json).map(Data::ToolResult),
        "file.change" => serde_json::from_str(json).map(Data::FileChange),
        "usage" => serde_json::from_str(json).map(Data::Usage),
        "source.event" => serde_json::from_str(json).map(Data::Source),
        "session.end" => serde_json::from_str(json).map(Data::End),
        _ => return Err(Error::new(format!("'{type_name}' is not a type of event"))),
    };
    let raw = match memchr::memmem::find(json.as_bytes(), b"\"raw\"") {
        Some(_) => serde_json::from_str::<RawRow>(json).map_err(bad_data)?.raw,
        None => None,
    };
    Ok((data.map_err(bad_data)?, raw))
}
