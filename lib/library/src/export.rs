//! The lossless exports: a session and its subagents, with every source row.

use std::io::Write;

use agents::extract::{Notice, Streaming};
use base::error::Result;
use records::event::{Data, Event, Header, SCHEMA_VERSION};
use redact::StreamRedactor;
use serde::Serialize;

use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

/// The form of a lossless export. Either can be imported again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// One event on each line.
    Jsonl,
    /// One document, with the events in a list.
    Json,
}

/// What precedes the events in a JSON export.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Opening<'a> {
    format: &'a str,
    schema_version: u64,
    session_id: &'a str,
    metadata: &'a Header,
}

pub struct Export<'a> {
    pub format: ExportFormat,
    pub redact: bool,
    pub notify: &'a dyn Fn(Notice),
}

impl Export<'_> {
    /// Writes the export, and returns whether the session holds secrets.
    pub fn write(
        &self,
        library: &Library,
        catalog: &Catalog,
        entry: &CatalogEntry,
        out: &mut dyn Write,
    ) -> Result<bool> {
        let mut redactor = StreamRedactor::new(&library.redactor);
        let (mut has_secrets, mut is_first) = (false, true);
        let how = Streaming { redactor: &library.redactor, raw: true, notify: self.notify };
        library.stream(catalog, entry, &how, &mut |mut event| {
            // Redaction always marks a header, so a changed header is no sign of secrets.
            let is_header = matches!(event.data, Data::Imported(_));
            if is_header && self.redact {
                event = redactor.event(event)?;
            }
            let mut line = serde_json::to_string(&event)?;
            if !is_header && (self.redact || !has_secrets) {
                let clean = redactor.line(&line)?;
                has_secrets |= clean != line;
                if self.redact {
                    line = clean.into_owned();
                }
            }
            self.write_event(&event, &line, std::mem::take(&mut is_first), out)
        })?;
        if self.format == ExportFormat::Json {
            out.write_all(b"\n]}\n")?;
        }
        Ok(has_secrets)
    }

    fn write_event(
        &self,
        event: &Event,
        line: &str,
        is_first: bool,
        out: &mut dyn Write,
    ) -> Result<()> {
        match (self.format, &event.data) {
            (ExportFormat::Jsonl, _) => writeln!(out, "{line}")?,
            (ExportFormat::Json, Data::Imported(metadata)) if is_first => {
                let opening = Opening {
                    format: "daybook",
                    schema_version: SCHEMA_VERSION,
                    session_id: &event.session_id,
                    metadata,
                };
                let opening = serde_json::to_string(&opening)?;
                write!(
                    out,
                    "{},\"events\":[\n{line}",
                    opening.strip_suffix('}').unwrap_or(&opening)
                )?;
            }
            (ExportFormat::Json, _) => write!(out, ",\n{line}")?,
        }
        Ok(())
    }
}
