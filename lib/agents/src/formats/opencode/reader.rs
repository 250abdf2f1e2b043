//! OpenCode's messages as events.

use std::path::PathBuf;

use base::content::Content;
use base::error::Result;
use base::json::{self, Field};
use base::recent::RecentSet;
use records::event::{Data, Origin, Via};

use super::row::{Counts, Details, Item, Record};
use super::tools::answer;
use crate::database::SESSION_FILE;
use crate::reading::fields::{self, count, emit_message, first, object};
use crate::reading::items::{InnerRows, each_item};
use crate::reading::tools::{Calls, ToolOutput};
use crate::reading::usage;
use crate::source::Files;
use crate::{Emitter, Outline, Row, RowPosition};

pub(super) fn read(files: &Files, out: &mut Emitter<'_>) -> Result<Outline> {
    let mut reader = Reader { path: files.transcript.path.clone(), ..Reader::default() };
    let latest = files.text_of(SESSION_FILE)?;
    if let Some(session) = json::parse::<Item<'_>>(&latest).ok().as_ref().and_then(Item::session) {
        reader.session(session);
    }
    each_item(&files.transcript, out, |row, out| {
        Ok(reader.item(&json::parse(row.text)?, row, out)?)
    })?;
    reader.end_message(out)?;
    if let Some(start) = reader.reverted_from {
        out.mark_rewound(start..out.next_seq());
    }
    Ok(Outline { cwd: reader.calls.cwd, ..reader.outline })
}

#[derive(Default)]
struct Reader {
    path: PathBuf,
    outline: Outline,
    is_subagent: bool,
    /// When a fork was made. Its messages from before then are copies.
    forked_at: Option<u64>,
    /// The message or part that the person went back to, and its first event.
    revert_id: Option<String>,
    reverted_from: Option<u64>,
    message: Message,
    calls: Calls,
    seen: RecentSet,
}

/// The message whose parts are being read.
#[derive(Default)]
struct Message {
    is_users: bool,
    is_compaction: bool,
    has_text: bool,
    time: Option<String>,
    copied_from: Option<u64>,
    /// It follows the parts.
    usage: Option<(RowPosition, Data)>,
}

impl Reader {
    fn item(&mut self, item: &Item<'_>, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        if let Some(session) = item.session() {
            self.session(session);
            out.begin_row(row, session.id.string(), fields::timestamp(session.created()));
            return out.end_row("session", "");
        }
        if !item.table.is_present() {
            if item.info.is_object {
                return self.message(&item.info, item.parts, row, out);
            }
            return self.message(&json::parse(row.text)?, Field::default(), row, out);
        }
        let (columns, mut record) = (&*item.row, object::<Record<'_>>(item.row.data));
        record.id = first([record.id, columns.id]);
        record.kind = first([record.kind, columns.kind]);
        record.call_id = first([record.call_id, columns.call_id]);
        record.time_created = columns.time_created;
        match item.table.tag() {
            table if table.starts_with("blob") => {
                out.begin_row(row, None, None);
                out.end_row(table, "")
            }
            _ if !columns.data.json().starts_with('{') => {
                out.report(&self.path, row.line, "a row's data is not a JSON object");
                out.emit_unreadable(row.line, row.text)
            }
            "part" | "session_part" => self.part(&record, row, out),
            _ => self.message(&record, Field::default(), row, out),
        }
    }

    fn session(&mut self, session: &Record<'_>) {
        // Until a model has named it, a session's title is its time.
        let title = session.title.string().filter(|title| !title.starts_with("New session - "));
        let original = first([session.fork_session_id, session.fork.session_id]).string();
        // Version 1 records a fork in its title alone.
        if original.is_some() || title.as_ref().is_some_and(|title| title.contains(" (fork #")) {
            self.forked_at = session.created().u64();
        }
        self.outline.forked_from = original;
        self.outline.title = title.or(self.outline.title.take());
        let revert_id = first([session.revert.part_id, session.revert.message_id]).string();
        self.revert_id = revert_id.or(self.revert_id.take());
        self.is_subagent = session.parent_id.is_present();
        self.calls.cwd = session.folder();
    }

    fn note_revert(&mut self, record: &Record<'_>, out: &Emitter<'_>) {
        if self.revert_id.as_deref() == Some(record.id.tag()) {
            self.reverted_from.get_or_insert(out.next_seq());
        }
    }

    /// Version 1 has roles and `parts`. Version 2 has types, and an assistant's `content`.
    fn message(
        &mut self,
        message: &Record<'_>,
        parts: Field<'_>,
        row: &Row<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        self.end_message(out)?;
        let kind = first([message.role, message.kind]).tag();
        let (id, time) = (message.id.string(), fields::timestamp(message.created()));
        if id.as_ref().is_some_and(|id| !self.seen.insert(id)) {
            out.begin_row(row, id, time);
            return out.end_row("message", kind);
        }
        self.note_revert(message, out);
        let is_copy = message.created().u64().is_some_and(|time| Some(time) < self.forked_at);
        self.message = Message {
            is_users: kind == "user",
            is_compaction: message.summary.is_true(),
            has_text: false,
            time: time.clone(),
            copied_from: is_copy.then_some(out.next_seq()),
            usage: None,
        };
        if message.tokens.is_object {
            let completed = fields::timestamp(message.time.completed);
            out.begin_row(row, id.clone(), completed.or(time.clone()));
            self.message.usage = Some((out.position(), usage_of(message)));
        }
        if message.role.is_present() || kind == "assistant" {
            let mut lines = InnerRows::of(row);
            for part in first([parts, message.content]).parse::<Vec<_>>().unwrap_or_default() {
                let record = object::<Record<'_>>(part);
                // In version 2 only a call has an id, and that is not unique.
                let id = if parts.is_present() { record.id } else { message.id };
                let record = Record { id, call_id: first([record.call_id, record.id]), ..record };
                self.part(&record, &lines.row_of(part), out)?;
            }
            return Ok(());
        }
        out.begin_row(row, id, time);
        match kind {
            "user" if message.text.string().is_none() => {
                let files = fields::list::<Record<'_>>(message.files);
                self.attached(files.iter().map(|file| file.mime.tag()), out)?;
            }
            "user" => self.prompt(message.text, out)?,
            "system" | "synthetic" | "skill" => {
                emit_message("user", Origin::Injected, message.text.text(), out)?;
            }
            "compaction" if matches!(message.status.tag(), "" | "completed") => {
                out.message_via(Via::Compaction, message.summary.text().unwrap_or("".into()))?;
            }
            "shell" => self.persons_command(message, out)?,
            _ => {}
        }
        out.end_row(kind, "")
    }

    fn end_message(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        if let Some((position, usage)) = self.message.usage.take() {
            out.emit_at(position, usage)?;
        }
        if let Some(start) = self.message.copied_from.take() {
            out.mark_copied(start..out.next_seq());
        }
        Ok(())
    }

    fn part(&mut self, part: &Record<'_>, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        self.note_revert(part, out);
        let own_time = first([part.time.start, part.state.time.start, part.time.created]);
        let time = fields::timestamp(own_time).or(self.message.time.clone());
        out.begin_row(row, part.id.string(), time.clone());
        match (part.kind.tag(), part.text.text()) {
            ("text", text) if part.synthetic.is_true() => {
                let role = if self.message.is_users { "user" } else { "assistant" };
                emit_message(role, Origin::Injected, text, out)?;
            }
            ("text", _) if self.message.is_users => {
                self.message.has_text |= part.text.string().is_some();
                self.prompt(part.text, out)?;
            }
            ("file", _) if self.message.is_users && !self.message.has_text => {
                self.attached([part.mime.tag()].into_iter(), out)?;
            }
            ("text", Some(summary)) if self.message.is_compaction => {
                out.message_via(Via::Compaction, summary)?;
            }
            ("text", text) => emit_message("assistant", Origin::Agent, text, out)?,
            ("reasoning", text) => emit_message("assistant", Origin::Reasoning, text, out)?,
            ("tool", _) => {
                let (id, state) = (part.call_id.string().unwrap_or_default(), &*part.state);
                self.calls.call(id.clone(), part.tool.tag(), state.input, out)?;
                if matches!(state.status.tag(), "completed" | "error") {
                    let end = fields::timestamp(first([state.time.end, part.time.completed]));
                    out.begin_row(row, part.id.string(), end.or(time));
                    self.calls.result(id, out, |call| answer(call, state))?;
                }
            }
            _ => {}
        }
        out.end_row(part.kind.tag(), "")
    }

    fn prompt(&self, text: Field<'_>, out: &mut Emitter<'_>) -> Result<()> {
        emit_message("user", fields::prompt_origin(self.is_subagent), typed(text), out)
    }

    /// A prompt that has only files, of these media types.
    fn attached<'a>(
        &self,
        types: impl Iterator<Item = &'a str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let names = fields::attachments(types).map(Content::from);
        emit_message("user", fields::prompt_origin(self.is_subagent), names, out)
    }

    /// A command that the person ran with `!`.
    fn persons_command(&mut self, message: &Record<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let id = message.id.string().unwrap_or_default();
        self.calls.call_with(id.clone(), "user_shell", message.command, out, |call| {
            call.command = message.command.string();
        })?;
        let output = first([object::<Details<'_>>(message.output).output, message.output]);
        if !output.is_present() {
            return Ok(());
        }
        self.calls.result(id, out, |_| ToolOutput {
            content: output.content().unwrap_or_default(),
            exit_code: message.exit.i64(),
            ..ToolOutput::default()
        })
    }
}

/// `opencode run` puts quotes around an argument that has a space in it.
fn typed(prompt: Field<'_>) -> Option<Content> {
    let prompt = prompt.str()?;
    let inner = prompt.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_one_argument =
        |inner: &&str| inner.contains(' ') && !inner.replace("\\\"", "").contains('"');
    Some(
        inner
            .filter(is_one_argument)
            .map_or((*prompt).into(), |argument| argument.replace("\\\"", "\"").into()),
    )
}

/// The recorded output leaves out the reasoning.
fn usage_of(message: &Record<'_>) -> Data {
    let (counts, cache) = (&message.tokens, object::<Counts<'_>>(message.tokens.cache));
    let mut tokens = usage::apart([counts.input, counts.output, cache.read, cache.write]);
    tokens.output_tokens = tokens.output_tokens.saturating_add(count(counts.reasoning));
    usage::event(message.id.string(), first([message.model_id, message.model.id]).string(), tokens)
}
