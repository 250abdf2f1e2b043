//! A line of JSON that holds a record of any type.

use std::borrow::Cow;

use base::error::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::event::{Event, SCHEMA_VERSION};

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

/// A record as one line of JSON. It is consumed, so that a large one is not in memory twice.
pub fn to_json(record: impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(&record)?)
}

/// A record's `type`; empty if it has none.
pub fn type_of(line: &[u8]) -> Result<Cow<'_, str>> {
    RecordHead::of(line).map(|head| head.type_name)
}

pub fn unknown_schema(version: u64) -> Error {
    Error::new(format!(
        "schemaVersion {version} is not the {SCHEMA_VERSION} that this daybook reads; update daybook"
    ))
}

/// The fields that say how to read the rest of a record.
#[derive(Deserialize)]
pub struct RecordHead<'a> {
    #[serde(rename = "type", default, borrow)]
    pub type_name: Cow<'a, str>,
    #[serde(rename = "schemaVersion")]
    pub schema_version: Option<u64>,
}

impl<'a> RecordHead<'a> {
    pub fn of(line: &'a [u8]) -> Result<Self> {
        if let Some(head) = Self::of_own_event(line) {
            return Ok(head);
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
