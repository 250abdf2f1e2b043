//! Rows of a database as JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use base::{id, json};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use super::Queried;
use crate::reading::scan::write_compact;

pub(super) fn table_names(db: &Connection) -> Queried<Vec<String>> {
    let mut query = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Calls `visit` with each row that a query gives.
pub(crate) fn each(
    db: &Connection,
    sql: &str,
    parameters: &[&str],
    mut visit: impl FnMut(&Row<'_>) -> Queried<()>,
) -> Queried<()> {
    let mut query = db.prepare(sql)?;
    let mut rows = query.query(rusqlite::params_from_iter(parameters))?;
    while let Some(row) = rows.next()? {
        visit(row)?;
    }
    Ok(())
}

/// A column's text, whether it was stored as text or as a blob. Anything else is empty.
pub(crate) fn text<'a>(row: &'a Row<'_>, column: usize) -> Cow<'a, str> {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => String::from_utf8_lossy(bytes),
        _ => Cow::Borrowed(""),
    }
}

/// A column's whole number, or 0.
pub(crate) fn number(row: &Row<'_>, column: usize) -> u64 {
    row.get::<_, i64>(column).map_or(0, i64::unsigned_abs)
}

/// Writes text that holds a JSON object as that object, and any other text as a string.
pub(crate) fn write_json(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let trimmed = text.trim_ascii();
    if trimmed.starts_with('{') && json::value_length(trimmed) == Ok(trimmed.len()) {
        return write_compact(trimmed.as_bytes(), out);
    }
    Ok(serde_json::to_writer(out, text)?)
}

/// Writes the line `{"table":TABLE,"row":{COLUMN:VALUE,…}}`. A blob that is not text becomes
/// `{"hex":…}`.
pub(crate) fn write_row(
    table: &str,
    row: &Row<'_>,
    is_wanted: impl Fn(&str) -> bool,
    out: &mut dyn Write,
) -> Queried<()> {
    write!(out, r#"{{"table":"{table}","row":{{"#)?;
    let columns = row.as_ref().column_names().enumerate();
    for (count, (column, name)) in columns.filter(|(_, name)| is_wanted(name)).enumerate() {
        write!(out, "{}{}:", if count > 0 { "," } else { "" }, serde_json::json!(name))?;
        match row.get_ref(column)? {
            ValueRef::Null => out.write_all(b"null")?,
            ValueRef::Integer(number) => write!(out, "{number}")?,
            ValueRef::Real(number) => write!(out, "{}", serde_json::json!(number))?,
            ValueRef::Blob(bytes) if str::from_utf8(bytes).is_err() => {
                write!(out, r#"{{"hex":"{}"}}"#, id::hex(bytes))?;
            }
            _ if name == "title" => write!(out, "{}", serde_json::json!(text(row, column)))?,
            _ => write_json(&text(row, column), out)?,
        }
    }
    Ok(out.write_all(b"}}\n")?)
}
