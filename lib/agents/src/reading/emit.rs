//! Where an adapter puts its events. It stamps each with its place and its order.

use std::fmt;
use std::path::{Path, PathBuf};

use base::content::{Content, ContentExt};
use base::error::Result;
use records::build;
use records::event::{self, At, Data, Event, Origin, SourceEvent};
use serde_json::value::RawValue;

use crate::Row;

/// More than this many faults in a session are counted, not listed.
const DAMAGE_LISTED: usize = 20;

/// A fault in a source that did not stop the reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Damage {
    pub path: PathBuf,
    pub line: u64,
    pub what: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path.display(), self.line, self.what)
    }
}

/// The row that an event comes from. An adapter keeps one to emit an event later.
#[derive(Debug, Clone, Default)]
pub struct Mark {
    pub line: u64,
    pub row_id: Option<String>,
    pub timestamp: Option<String>,
    pub raw: Option<Content>,
}

/// How much the events must hold. Their number and order are the same for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// What search needs. A `file.change` may lack its text.
    Words,
    Full,
    /// With the source row as well.
    Raw,
}

pub struct Emitter<'a> {
    sink: &'a mut dyn FnMut(Event) -> Result<()>,
    session_id: &'a str,
    version: u32,
    pub(crate) detail: Detail,
    next_seq: u64,
    row: Mark,
    row_has_event: bool,
    holds_events: bool,
    held: Option<Event>,
    /// Rows that were read, as opposed to lines that were not.
    pub(crate) rows: u64,
    pub(crate) damage: Vec<Damage>,
    pub(crate) unlisted_damage: u64,
}

impl<'a> Emitter<'a> {
    pub fn new(
        session_id: &'a str,
        version: u32,
        detail: Detail,
        sink: &'a mut dyn FnMut(Event) -> Result<()>,
    ) -> Self {
        Self {
            sink,
            session_id,
            version,
            detail,
            // Zero is the header's, which is known last.
            next_seq: 1,
            row: Mark::default(),
            row_has_event: false,
            holds_events: false,
            held: None,
            rows: 0,
            damage: Vec::new(),
            unlisted_damage: 0,
        }
    }

    fn is_raw(&self) -> bool {
        self.detail == Detail::Raw
    }

    pub fn next_seq(&self) -> u64 {
        self.next_seq
    }

    /// Starts a row. The events that follow carry its line, id and time.
    pub(crate) fn begin_row(
        &mut self,
        row: &Row<'_>,
        row_id: Option<String>,
        timestamp: Option<String>,
    ) {
        let parse = || {
            serde_json::from_str::<&RawValue>(row.text)
                .map_or_else(|_| row.text.into(), Content::raw)
        };
        self.row = Mark { line: row.line, row_id, timestamp, raw: self.is_raw().then(parse) };
        self.row_has_event = false;
        self.rows += 1;
    }

    /// Ends a row. One that gave no event becomes a `source.event`, so that nothing is dropped.
    pub fn end_row(&mut self, source_type: &str, subtype: &str) -> Result<()> {
        if self.row_has_event {
            return Ok(());
        }
        let source_type = if source_type.is_empty() { "unknown" } else { source_type }.to_owned();
        let subtype = (!subtype.is_empty()).then(|| subtype.to_owned());
        self.emit(Data::Source(build!(SourceEvent { source_type, subtype })))
    }

    /// The current row.
    pub fn mark(&self) -> Mark {
        self.row.clone()
    }

    /// Emits an event of the current row.
    pub fn emit(&mut self, data: Data) -> Result<()> {
        self.row_has_event = true;
        self.emit_at(self.mark(), data)
    }

    pub fn message(&mut self, role: &str, origin: Origin, content: Content) -> Result<()> {
        self.emit(event::message(role, content, origin))
    }

    /// Emits an event of an earlier row.
    pub fn emit_at(&mut self, mark: Mark, data: Data) -> Result<()> {
        let Mark { line, row_id, timestamp, raw } = mark;
        let at = Some(build!(At { version: self.version, line, row_id }));
        let event = event::new(self.session_id.to_owned(), self.next_seq, data);
        let event = build!(Event { timestamp, at, raw, ..event });
        self.next_seq += 1;
        self.deliver(event)
    }

    fn deliver(&mut self, event: Event) -> Result<()> {
        self.held.take().map_or(Ok(()), &mut self.sink)?;
        if !self.holds_events {
            return (self.sink)(event);
        }
        self.held = Some(event);
        Ok(())
    }

    /// Has each event wait for the next, or for a call with `false`. Around a huge row, this lets an
    /// adapter's copies of the text go before the sink makes its own.
    pub(crate) fn hold_events(&mut self, holds: bool) -> Result<()> {
        self.holds_events = holds;
        self.held.take().map_or(Ok(()), &mut self.sink)
    }

    /// Passes on an event that was read whole from this `line` of a stream.
    pub fn pass(&mut self, mut event: Event, line: u64) -> Result<()> {
        let at = event.at.take().or(Some(build!(At { version: self.version, line, row_id: None })));
        let (session_id, raw) =
            (self.session_id.to_owned(), event.raw.take().filter(|_| self.is_raw()));
        self.rows += 1;
        self.next_seq += 1;
        self.deliver(build!(Event { session_id, seq: self.next_seq - 1, at, raw, ..event }))
    }

    /// Stands in for text that is no row.
    pub(crate) fn emit_unreadable(&mut self, line: u64, text: &str) -> Result<()> {
        let mark = Mark { line, raw: self.is_raw().then(|| text.into()), ..Mark::default() };
        self.emit_at(
            mark,
            Data::Source(build!(SourceEvent { source_type: "damaged".to_owned(), subtype: None })),
        )
    }

    pub fn report(&mut self, path: &Path, line: u64, what: impl Into<String>) {
        if self.damage.len() < DAMAGE_LISTED {
            self.damage.push(Damage { path: path.to_owned(), line, what: what.into() });
        } else {
            self.unlisted_damage += 1;
        }
    }
}
