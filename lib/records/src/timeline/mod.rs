//! A session as a person reads it: events projected into labelled entries.

mod arguments;
mod diff;
mod entry;
mod outcome;
mod pace;

pub use entry::{EntryKind, Preview, TimelineEntry};
pub use pace::Pace;

use std::borrow::Cow;
use std::collections::HashMap;

use base::content::Content;
use base::{paths, text};

use crate::event::{
    Data, Event, FileChange, FileOp, Message, Origin, ToolCall, ToolKind, ToolResult, Usage, Via,
};

/// Bounds the memory for calls that never get a result.
const MAX_OPEN_CALLS: usize = 10_000;
const SUBJECT_LENGTH: usize = 160;

/// Turns a stream of events into entries, in the same order.
#[derive(Debug, Default)]
pub struct Timeline {
    cwd: Option<String>,
    open_calls: HashMap<String, OpenCall>,
    /// The latest call. A result that directly follows it need not name it.
    call_just_made: Option<String>,
    /// A read's result and call id. The next event may say how many lines were read.
    held_read: Option<(TimelineEntry, String)>,
}

/// What a result needs to know about its call.
#[derive(Debug)]
struct OpenCall {
    kind: ToolKind,
    runs_tests: bool,
    name: String,
}

impl Timeline {
    /// The entries that this event completes. Each event but a session's first and last gives one.
    pub fn push(&mut self, event: Event) -> impl Iterator<Item = TimelineEntry> + use<> {
        let held = self.held_read.take().map(|(mut entry, call_id)| {
            if let Data::FileChange(seen) = &event.data
                && seen.call_id.as_ref().is_none_or(|id| *id == call_id)
            {
                entry.subject = lines_read(seen).unwrap_or_default();
            }
            entry
        });
        held.into_iter().chain(self.project(event))
    }

    /// The entry that is still held back when a stream breaks off.
    pub fn finish(&mut self) -> Option<TimelineEntry> {
        self.held_read.take().map(|(entry, _)| entry)
    }

    fn project(&mut self, event: Event) -> Option<TimelineEntry> {
        let blank = TimelineEntry {
            seq: event.seq,
            timestamp: event.timestamp,
            rewound: event.rewound,
            copied: event.copied,
            ..TimelineEntry::default()
        };
        let entry = match event.data {
            Data::Imported(header) => {
                *self = Self { cwd: header.cwd, ..Self::default() };
                return None;
            }
            Data::End(_) => return None,
            Data::Message(message) => message_entry(message, blank),
            Data::ToolCall(call) => return Some(self.call_entry(call, blank)),
            Data::ToolResult(result) => self.result_entry(result, blank)?,
            Data::FileChange(change) => self.change_entry(*change, blank),
            Data::Usage(usage) => {
                TimelineEntry { kind: EntryKind::Usage, subject: describe_usage(&usage), ..blank }
            }
            Data::Source(row) => {
                let name = format!("{} {}", row.source_type, row.subtype.unwrap_or_default());
                let body = event.raw.map(into_text).map(clean).unwrap_or_default();
                TimelineEntry { kind: EntryKind::Source, subject: subject(&name), body, ..blank }
            }
        };
        if !entry.kind.is_background() {
            self.call_just_made = None;
        }
        Some(entry)
    }

    fn call_entry(&mut self, mut call: ToolCall, blank: TimelineEntry) -> TimelineEntry {
        let command = if call.kind == ToolKind::Shell { call.command.as_deref() } else { None };
        let arguments = std::mem::take(&mut call.arguments);
        let entry = if let Some(command) = command {
            let arguments = clean(arguments::format(arguments, Some(command)));
            TimelineEntry {
                kind: EntryKind::Shell,
                body: clean(command.to_owned()),
                arguments,
                ..blank
            }
        } else {
            let is_about_file =
                matches!(call.kind, ToolKind::Read | ToolKind::Write | ToolKind::Edit);
            let target = match call.path.as_deref() {
                Some(path) if is_about_file => self.relative(path),
                _ => subject(&arguments::subject_text(&arguments)),
            };
            let subject = format!("{} {target}", subject(&call.name)).trim().to_owned();
            let arguments = clean(arguments::format(arguments, None));
            TimelineEntry { kind: EntryKind::Tool, subject, arguments, ..blank }
        };
        if self.open_calls.len() >= MAX_OPEN_CALLS {
            self.open_calls.clear();
        }
        let open = OpenCall {
            kind: call.kind,
            runs_tests: command.is_some_and(outcome::runs_tests),
            name: text::one_line(command.unwrap_or(&entry.subject), 60),
        };
        self.open_calls.insert(call.call_id.clone(), open);
        self.call_just_made = Some(call.call_id);
        entry
    }

    fn result_entry(
        &mut self,
        mut result: ToolResult,
        blank: TimelineEntry,
    ) -> Option<TimelineEntry> {
        let call = self.open_calls.remove(&result.call_id);
        let follows_call = self.call_just_made.take().is_some_and(|id| id == result.call_id);
        let tool = call.as_ref().map_or(ToolKind::Other, |call| call.kind);
        let runs_tests = call.as_ref().is_some_and(|call| call.runs_tests);
        let mut body = clean(into_text(std::mem::take(&mut result.content)));
        if let Some(code) = result.exit_code {
            body.truncate(outcome::without_status(&body, code).len());
        }
        let entry = TimelineEntry {
            kind: outcome::judge(&result, &body, tool, runs_tests),
            body,
            exit_code: result.exit_code,
            answers: if follows_call { None } else { call.map(|call| call.name) },
            follows_call,
            ..blank
        };
        if tool == ToolKind::Read && entry.kind == EntryKind::ToolResult {
            self.held_read = Some((entry, result.call_id));
            return None;
        }
        Some(entry)
    }

    fn change_entry(&self, mut change: FileChange, blank: TimelineEntry) -> TimelineEntry {
        let path = self.relative(&change.path);
        let diff = diff::take_recorded(&mut change);
        let (kind, subject) = match (change.op, &change.to) {
            (FileOp::Seen, _) => (EntryKind::File, format!("{path} (seen)")),
            (FileOp::Delete, _) => (EntryKind::Diff, format!("{path} (deleted)")),
            (_, Some(to)) => (EntryKind::Diff, format!("{path} (moved to {})", self.relative(to))),
            _ if change.created => (EntryKind::Diff, format!("{path} (new file)")),
            _ if diff.is_empty() => (EntryKind::File, format!("{path} (no diff recorded)")),
            _ => (EntryKind::Diff, path),
        };
        TimelineEntry { kind, subject, body: clean(diff), ..blank }
    }

    /// A path as seen from the session's folder.
    fn relative(&self, path: &str) -> String {
        text::one_line(paths::relative(path, self.cwd.as_deref()), 4096)
    }
}

fn message_entry(message: Message, blank: TimelineEntry) -> TimelineEntry {
    let kind = match (message.origin, message.role.as_str()) {
        _ if message.via == Some(Via::Compaction) => EntryKind::Compaction,
        _ if message.via == Some(Via::Teammate) => EntryKind::Teammate,
        (Origin::Human, _) => EntryKind::User,
        (Origin::Reasoning, _) => EntryKind::Reasoning,
        (_, "tool") => EntryKind::ToolResult,
        (Origin::Agent, "user") => EntryKind::Brief,
        (Origin::Agent, _) => EntryKind::Agent,
        (Origin::Injected, _) => EntryKind::Injected,
    };
    let body = clean(arguments::message_text(message.content));
    // A reply that only makes calls may be logged with blank text, or with this filler.
    if kind == EntryKind::Agent && matches!(body.as_str(), "" | "(no content)") {
        return TimelineEntry {
            kind: EntryKind::Source,
            subject: "empty reply".to_owned(),
            ..blank
        };
    }
    let subject = message.from.as_deref().map(subject).unwrap_or_default();
    TimelineEntry { kind, subject, via: message.via, body, ..blank }
}

fn describe_usage(usage: &Usage) -> String {
    let tokens = usage.tokens;
    let model = usage.model.as_deref().map(|model| format!(" ({})", subject(model)));
    format!(
        "{} in, {} out, {} cache read, {} cache write{}",
        tokens.input_tokens,
        tokens.output_tokens,
        tokens.cache_read_tokens,
        tokens.cache_write_tokens,
        model.unwrap_or_default()
    )
}

fn lines_read(seen: &FileChange) -> Option<String> {
    if seen.op != FileOp::Seen {
        return None;
    }
    let shown = seen.content.as_ref().map(|content| content.text().lines().count() as u64);
    Some(match (seen.start_line.and(shown), seen.total_lines.or(shown)?) {
        (Some(part), total) if part < total => format!("{part} of {total} lines"),
        (_, 1) => "1 line".to_owned(),
        (_, total) => format!("{total} lines"),
    })
}

fn subject(text: &str) -> String {
    text::one_line(text, SUBJECT_LENGTH)
}

/// Frees the JSON as soon as it is decoded. One text may be most of the memory in use.
fn into_text(content: Content) -> String {
    content.text().into_owned()
}

/// Printable text in which only `\n` breaks a line, without blank lines at either end.
fn clean(mut text: String) -> String {
    const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
    if let Cow::Owned(printable) = text::printable(&text) {
        text = printable;
    }
    if !text.is_ascii() && text.contains(SEPARATORS) {
        text = text.replace(SEPARATORS, "\n");
    }
    text.truncate(text.trim_end().len());
    text.drain(..text.len() - text.trim_start_matches('\n').len());
    text
}
