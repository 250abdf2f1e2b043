//! Where an adapter puts its events. It gives each its source position and its number.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use base::content::{Content, ContentExt};
use base::error::Result;
use records::build;
use records::event::{self, At, Data, Event, Origin, SourceEvent, Via};
use records::handoff;
use serde_json::value::RawValue;

use super::unread_talk::UnreadTalk;
use crate::{Marks, Row};

/// More than this many faults in a session are counted, not listed.
const MAX_LISTED_DAMAGE: usize = 20;

/// A fault in a source that did not stop the reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Damage {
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
pub(crate) struct RowPosition {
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
    row: RowPosition,
    row_has_event: bool,
    delays_events: bool,
    delayed: Option<Event>,
    /// How many rows were read. Unreadable lines do not count.
    pub(crate) rows: u64,
    pub(crate) marks: Marks,
    /// The session that the first briefing among the prompts describes.
    pub(crate) continues: Option<String>,
    pub(crate) unread_talk: UnreadTalk,
    pub(crate) damage: Vec<Damage>,
    pub(crate) unlisted_damage: u64,
    /// Whether the source stops in the middle of a row.
    pub(crate) is_unfinished: bool,
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(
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
            // Number 0 is for the header, which is built last.
            next_seq: 1,
            row: RowPosition::default(),
            row_has_event: false,
            delays_events: false,
            delayed: None,
            rows: 0,
            marks: Marks::default(),
            continues: None,
            unread_talk: UnreadTalk::default(),
            damage: Vec::new(),
            unlisted_damage: 0,
            is_unfinished: false,
        }
    }

    fn is_raw(&self) -> bool {
        self.detail == Detail::Raw
    }

    pub(crate) fn next_seq(&self) -> u64 {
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
        self.row =
            RowPosition { line: row.line, row_id, timestamp, raw: self.is_raw().then(parse) };
        self.row_has_event = false;
        self.unread_talk.begin_row(row.text);
        self.rows += 1;
    }

    /// Ends a row. One that gave no event becomes a `source.event`, so that nothing is dropped.
    pub(crate) fn end_row(&mut self, source_type: &str, subtype: &str) -> Result<()> {
        if self.row_has_event {
            return Ok(());
        }
        if matches!(subtype, "repeated" | "inherited") {
            self.unread_talk.understood();
        }
        let source_type = if source_type.is_empty() { "unknown" } else { source_type }.to_owned();
        let subtype = (!subtype.is_empty()).then(|| subtype.to_owned());
        self.emit(Data::Source(build!(SourceEvent { source_type, subtype })))
    }

    /// The current row.
    pub(crate) fn position(&self) -> RowPosition {
        self.row.clone()
    }

    /// Emits an event of the current row.
    pub(crate) fn emit(&mut self, data: Data) -> Result<()> {
        self.row_has_event = true;
        self.emit_at(self.position(), data)
    }

    pub(crate) fn message(&mut self, role: &str, origin: Origin, content: Content) -> Result<()> {
        self.emit(event::message(role, content, origin))
    }

    /// Emits a message that is no ordinary prompt or reply.
    pub(crate) fn message_via(&mut self, via: Via, content: Content) -> Result<()> {
        self.emit(event::message_via(via, content))
    }

    /// Marks earlier events as taken back. `next_seq` gives the ends of the range.
    pub(crate) fn mark_rewound(&mut self, events: Range<u64>) {
        self.marks.rewound.insert(events);
    }

    /// Marks earlier events as copied from another session.
    pub(crate) fn mark_copied(&mut self, events: Range<u64>) {
        self.marks.copied.insert(events);
    }

    /// Emits an event of an earlier row.
    pub(crate) fn emit_at(&mut self, position: RowPosition, mut data: Data) -> Result<()> {
        // A briefing arrives as a prompt, but only the words around it are the person's.
        if let Data::Message(message) = &mut data
            && message.origin == Origin::Human
            && message.content.json().contains(handoff::TITLE)
            && let text = message.content.plain().into_owned()
            && let Some(found) = handoff::find(&text)
        {
            self.continues.get_or_insert_with(|| found.session_id.to_owned());
            let briefing = event::message("user", text[found.range].into(), Origin::Injected);
            self.emit_at(position.clone(), briefing)?;
            let own_words = handoff::own_words(&text);
            message.content = own_words.as_ref().into();
            return if crate::title::is_blank(&own_words) {
                Ok(())
            } else {
                self.emit_at(position, data)
            };
        }
        let RowPosition { line, row_id, timestamp, raw } = position;
        let at = Some(build!(At { version: self.version, line, row_id }));
        let event = event::new(self.session_id.to_owned(), self.next_seq, data);
        let event = build!(Event { timestamp, at, raw, ..event });
        self.next_seq += 1;
        self.deliver(event)
    }

    fn deliver(&mut self, event: Event) -> Result<()> {
        self.unread_talk.event(&event.data);
        self.delayed.take().map_or(Ok(()), &mut self.sink)?;
        if !self.delays_events {
            return (self.sink)(event);
        }
        self.delayed = Some(event);
        Ok(())
    }

    /// Delays each event until the next one, or until a call with `false`. For a huge row, this frees
    /// the adapter's copies of the text before the sink makes its own.
    pub(crate) fn delay_events(&mut self, delays: bool) -> Result<()> {
        self.delays_events = delays;
        self.delayed.take().map_or(Ok(()), &mut self.sink)
    }

    /// Passes on an event that was read whole from this `line` of a stream.
    pub(crate) fn forward(&mut self, mut event: Event, line: u64) -> Result<()> {
        let at = event.at.take().or(Some(build!(At { version: self.version, line, row_id: None })));
        let session_id = self.session_id.to_owned();
        let raw = if self.is_raw() { event.raw.take() } else { None };
        self.rows += 1;
        let own_number = self.next_seq..self.next_seq + 1;
        if event.rewound {
            self.mark_rewound(own_number.clone());
        }
        if event.copied {
            self.mark_copied(own_number);
        }
        self.next_seq += 1;
        self.deliver(build!(Event { session_id, seq: self.next_seq - 1, at, raw, ..event }))
    }

    /// Emits a `damaged` event for text that is not a row.
    pub(crate) fn emit_unreadable(&mut self, line: u64, text: &str) -> Result<()> {
        let position =
            RowPosition { line, raw: self.is_raw().then(|| text.into()), ..RowPosition::default() };
        self.emit_at(
            position,
            Data::Source(build!(SourceEvent { source_type: "damaged".to_owned(), subtype: None })),
        )
    }

    pub(crate) fn report(&mut self, path: &Path, line: u64, what: impl Into<String>) {
        if self.damage.len() < MAX_LISTED_DAMAGE {
            self.damage.push(Damage { path: path.to_owned(), line, what: what.into() });
        } else {
            self.unlisted_damage += 1;
        }
    }
}
