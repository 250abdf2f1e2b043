//! A session's rows as the document that OpenCode's import command takes.

use std::io::{self, Write};

use base::error::{Error, Result};
use base::json;
use base::lines::Lines;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::row::Item;
use crate::Head;
use crate::database::SESSION_FILE;
use crate::reading::items::find_header;
use crate::source::Files;

/// The major version of OpenCode that wrote a session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Generation {
    First,
    Second,
}

/// The records pass through as they are, whatever fields they have.
#[derive(Deserialize)]
struct StoredRow {
    table: String,
    row: Map<String, Value>,
}

impl StoredRow {
    /// The row's `data`, with these columns under the export's names.
    fn record(mut self, columns: &[(&str, &str)]) -> Value {
        let mut record = match self.row.remove("data") {
            Some(Value::Object(data)) => data,
            _ => Map::new(),
        };
        let named = |&(column, name): &(&str, &str)| Some((name.into(), self.row.remove(column)?));
        record.extend(columns.iter().filter_map(named));
        record.into()
    }
}

pub(super) fn write(files: &Files, out: &mut dyn Write) -> Result<Generation> {
    let exported = find_header(&files.transcript, &Head::of(&files.transcript)?, |text| {
        let item: Item<'_> = json::parse(text).ok()?;
        let is_second = item.session()?.location.is_object;
        Some((!item.table.is_present()).then_some(is_second))
    });
    if let Some(is_second) = exported.flatten() {
        io::copy(&mut files.transcript.open_text()?, out)?;
        return Ok(if is_second { Generation::Second } else { Generation::First });
    }
    let session: StoredRow = serde_json::from_str(&files.text_of(SESSION_FILE)?)
        .map_err(|_| Error::new("the session's own row was not kept"))?;
    let generation =
        if session.table == "session" { Generation::First } else { Generation::Second };
    write!(out, r#"{{"info":{},"messages":["#, info(&session.row, generation))?;
    let mut messages = Messages { out, latest: None, count: 0 };
    let mut lines = Lines::new(files.transcript.open()?);
    while let Some(line) = lines.next_line()? {
        messages.add(serde_json::from_slice(line.bytes)?)?;
    }
    messages.begin(None)?;
    out.write_all(b"]}\n")?;
    Ok(generation)
}

struct Messages<'a> {
    out: &'a mut dyn Write,
    /// It is written when all its parts are known.
    latest: Option<Value>,
    count: usize,
}

impl Messages<'_> {
    fn add(&mut self, stored: StoredRow) -> io::Result<()> {
        let (id, session) = (("id", "id"), ("session_id", "sessionID"));
        let (list, part) = match stored.table.as_str() {
            "message" => {
                return self
                    .begin(Some(json!({"info": stored.record(&[id, session]), "parts": []})));
            }
            "session_message" => return self.begin(Some(stored.record(&[id, ("type", "type")]))),
            "part" => ("parts", stored.record(&[id, session, ("message_id", "messageID")])),
            "session_part" => ("content", stored.record(&[("type", "type")])),
            _ => return Ok(()),
        };
        if let Some(Value::Object(message)) = &mut self.latest
            && let Value::Array(parts) = message.entry(list).or_insert(json!([]))
        {
            parts.push(part);
        }
        Ok(())
    }

    fn begin(&mut self, next: Option<Value>) -> io::Result<()> {
        if let Some(message) = std::mem::replace(&mut self.latest, next) {
            write!(self.out, "{}\n{message}", if self.count > 0 { "," } else { "" })?;
            self.count += 1;
        }
        Ok(())
    }
}

fn info(row: &Map<String, Value>, generation: Generation) -> Value {
    let column = |name: &str| row.get(name).cloned().unwrap_or_default();
    let count = |name: &str| row.get(name).cloned().unwrap_or(0.into());
    let mut info = json!({
        "id": column("id"),
        "projectID": column("project_id"),
        "parentID": column("parent_id"),
        "title": column("title"),
        "agent": column("agent"),
        "model": column("model"),
        "revert": column("revert"),
        "cost": count("cost"),
        "tokens": {
            "input": count("tokens_input"),
            "output": count("tokens_output"),
            "reasoning": count("tokens_reasoning"),
            "cache": {"read": count("tokens_cache_read"), "write": count("tokens_cache_write")},
        },
        "time": {"created": column("time_created"), "updated": column("time_updated")},
    });
    match generation {
        Generation::First => {
            ["slug", "directory", "version"].into_iter().for_each(|name| info[name] = column(name));
        }
        Generation::Second => info["location"] = json!({"directory": column("directory")}),
    }
    if let Value::Object(fields) = &mut info {
        fields.retain(|_, value| !value.is_null());
    }
    info
}
