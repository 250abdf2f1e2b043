//! The tables that hold OpenCode's sessions. No other table is read: they hold credentials, and a
//! log of every streamed update.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::path::Path;

use rusqlite::Connection;

use super::OpenCode;
use crate::Adapter;
use crate::database::rows::{each, number, text, write_row};
use crate::database::{DatabaseReader, Queried, Tables};
use crate::source::Stamp;

/// The columns that never change. They are the transcript's first row.
const FIXED_COLUMNS: [&str; 5] =
    ["id", "parent_id", "fork_session_id", "directory", "time_created"];
/// Looking at a session does not change it.
const IGNORED_COLUMN: &str = "time_viewed";

/// One version's tables.
struct Schema {
    sessions: &'static str,
    messages: &'static str,
    parts: &'static str,
    /// What orders a session's messages, and a message's parts.
    message_order: &'static str,
    part_order: &'static str,
}

const FIRST: Schema = Schema {
    sessions: "session",
    messages: "message",
    parts: "part",
    message_order: "time_created",
    part_order: "id",
};

const SECOND: Schema = Schema {
    sessions: "session_v2",
    messages: "session_message",
    parts: "session_part",
    message_order: "seq",
    part_order: "ordinal",
};

impl DatabaseReader for OpenCode {
    fn adapter(&self) -> &'static dyn Adapter {
        &Self
    }

    fn recognize(&self, _path: &Path, tables: &[String]) -> Option<Box<dyn Tables>> {
        let has = |name: &str| tables.iter().any(|table| table == name);
        // An upgrade leaves the old tables behind, so they would pass for a store with nothing new.
        let is_later = |table: &String| {
            table.strip_prefix("session_v").and_then(|number| number.parse::<u32>().ok()) > Some(2)
        };
        let is_present = |schema: &&Schema| has(schema.sessions) && has(schema.messages);
        let schemas: Vec<_> = [&SECOND, &FIRST].into_iter().filter(is_present).collect();
        if schemas.is_empty() || tables.iter().any(is_later) {
            return None;
        }
        Some(Box::new(Store { tables: tables.iter().cloned().collect(), schemas }))
    }
}

struct Store {
    tables: HashSet<String>,
    /// The newest first. An upgrade copies a session under the same id, and leaves the old rows.
    schemas: Vec<&'static Schema>,
}

impl Store {
    /// Version 2 can do without its table of parts.
    fn row_tables(&self, schema: &Schema) -> Vec<&'static str> {
        let has_parts = schema.parts == FIRST.parts || self.tables.contains(schema.parts);
        [schema.messages].into_iter().chain(has_parts.then_some(schema.parts)).collect()
    }

    /// Each message, followed by its parts.
    fn write_messages(
        &self,
        db: &Connection,
        schema: &Schema,
        id: &str,
        out: &mut dyn Write,
    ) -> Queried<()> {
        let Schema { messages, parts, message_order, part_order, .. } = schema;
        let tables = self.row_tables(schema);
        // Only row numbers are sorted, since a session's rows may not fit in memory.
        let mut order = format!(
            "SELECT 0, rowid, {message_order}, id, NULL FROM {messages} WHERE session_id = ?1"
        );
        if tables.contains(parts) {
            order += &format!(
                " UNION ALL SELECT 1, p.rowid, m.{message_order}, p.message_id, p.{part_order}
                  FROM {parts} p LEFT JOIN {messages} m ON m.id = p.message_id
                  WHERE p.session_id = ?1"
            );
        }
        let fetch = |table| db.prepare(&format!("SELECT * FROM {table} WHERE rowid = ?1"));
        let mut queries = tables.iter().map(fetch).collect::<Result<Vec<_>, _>>()?;
        each(db, &format!("{order} ORDER BY 3, 4, 1, 5"), &[id], |place| {
            let table = number(place, 0) as usize;
            let mut rows = queries[table].query([place.get::<_, i64>(1)?])?;
            rows.next()?.map_or(Ok(()), |row| write_row(tables[table], row, |_| true, out))
        })
    }

    fn write_attachments(&self, db: &Connection, id: &str, out: &mut dyn Write) -> Queried<()> {
        if !(self.tables.contains("blob_ref") && self.tables.contains("blob")) {
            return Ok(());
        }
        let references = "FROM blob_ref WHERE session_id = ?1";
        let queries = [
            ("blob_ref", format!("SELECT * {references} ORDER BY seq, message_id, hash")),
            ("blob", format!("SELECT * FROM blob WHERE hash IN (SELECT hash {references})")),
        ];
        for (table, sql) in queries {
            each(db, &sql, &[id], |row| write_row(table, row, |_| true, out))?;
        }
        Ok(())
    }
}

impl Tables for Store {
    fn list(&mut self, db: &Connection) -> Queried<BTreeMap<String, Stamp>> {
        let mut listed = BTreeMap::new();
        for schema in &self.schemas {
            let mut stamps: HashMap<String, Stamp> = HashMap::new();
            each(db, &format!("SELECT id, * FROM {}", schema.sessions), &[], |row| {
                if !listed.contains_key(&*text(row, 0)) {
                    let mut columns = Vec::new();
                    write_row(schema.sessions, row, |name| name != IGNORED_COLUMN, &mut columns)?;
                    stamps.entry(text(row, 0).into_owned()).or_default().add_row(columns, 0);
                }
                Ok(())
            })?;
            if stamps.is_empty() {
                continue;
            }
            // A session's own time lags behind its rows', and a row may change or go.
            for table in self.row_tables(schema) {
                let sql = format!(
                    "SELECT session_id, rowid, time_updated, octet_length(data) FROM {table}"
                );
                each(db, &sql, &[], |row| {
                    if let Some(stamp) = stamps.get_mut(&*text(row, 0)) {
                        stamp.add_row((number(row, 1), number(row, 2)), number(row, 3));
                    }
                    Ok(())
                })?;
            }
            listed.extend(stamps.into_iter().filter(|(_, stamp)| stamp.bytes > 0));
        }
        Ok(listed)
    }

    fn write(&mut self, db: &Connection, id: &str, rows: &mut dyn Write) -> Queried<Vec<u8>> {
        let mut session = Vec::new();
        for schema in &self.schemas {
            let table = schema.sessions;
            each(db, &format!("SELECT * FROM {table} WHERE id = ?1"), &[id], |row| {
                write_row(table, row, |name| name != IGNORED_COLUMN, &mut session)?;
                write_row(table, row, |name| FIXED_COLUMNS.contains(&name), rows)
            })?;
            if !session.is_empty() {
                self.write_messages(db, schema, id, rows)?;
                self.write_attachments(db, id, rows)?;
                break;
            }
        }
        Ok(session)
    }
}
