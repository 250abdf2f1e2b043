//! The rows of Kimi Code's `wire.jsonl` as events.

use std::collections::BTreeMap;

use base::content::Content;
use base::error::Result;
use base::id;
use base::json::{self, Field, Shape};
use base::paths::resolve_path;
use records::build;
use records::event::{Data, FileChange, Origin, ToolCall, ToolKind, Via};
use serde::Deserialize;

use super::MAIN_LOG;
use crate::reading::fields::{self, emit_message, first, object, text_of};
use crate::reading::text::without_line_numbers;
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::reading::usage;
use crate::source::Files;
use crate::{Emitter, each_row};

/// A larger copy stays in the library, but is not put into an event.
const MAX_COPY_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Entry<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    time: Field<'a>,
    #[serde(rename = "created_at")]
    pub created_at: Field<'a>,
    #[serde(rename = "protocol_version")]
    protocol_version: Field<'a>,
    environment_disclosure: Shape<Body<'a>>,
    #[serde(alias = "messageId")]
    prompt_id: Field<'a>,
    input: Field<'a>,
    origin: Shape<Body<'a>>,
    message: Shape<Body<'a>>,
    event: Shape<Body<'a>>,
    model: Field<'a>,
    model_alias: Field<'a>,
    usage: Shape<Body<'a>>,
    count: Field<'a>,
    summary: Field<'a>,
    context_summary: Field<'a>,
    path: Field<'a>,
    entry: Shape<Body<'a>>,
    entries: Field<'a>,
}

/// The objects in a row, whose fields do not clash.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Body<'a> {
    #[serde(alias = "type")]
    kind: Field<'a>,
    #[serde(alias = "uuid")]
    id: Field<'a>,
    cwd: Field<'a>,
    trigger: Field<'a>,
    origin: Field<'a>,
    content: Field<'a>,
    part: Field<'a>,
    text: Field<'a>,
    think: Field<'a>,
    tool_call_id: Field<'a>,
    name: Field<'a>,
    args: Field<'a>,
    result: Field<'a>,
    output: Field<'a>,
    note: Field<'a>,
    is_error: Field<'a>,
    input_other: Field<'a>,
    input_cache_read: Field<'a>,
    input_cache_creation: Field<'a>,
    key: Field<'a>,
    mode: Field<'a>,
    #[serde(rename = "run_in_background")]
    run_in_background: Field<'a>,
}

impl Entry<'_> {
    pub(super) fn is_kimi(&self) -> bool {
        match self.kind.tag() {
            "metadata" => self.protocol_version.is_present() && self.created_at.is_present(),
            kind => matches!(kind, "turn.prompt" | "context.append_loop_event"),
        }
    }

    pub(super) fn folder(&self) -> Option<String> {
        self.environment_disclosure.cwd.string()
    }
}

/// Returns the session's folder.
pub(super) fn read(
    files: &Files,
    part: Option<&str>,
    cwd: Option<String>,
    out: &mut Emitter<'_>,
) -> Result<Option<String>> {
    let log = part.unwrap_or(MAIN_LOG);
    let mut reader = Reader {
        files,
        agent_folder: log.strip_suffix("wire.jsonl").unwrap_or_default(),
        calls: Calls::default(),
        models: BTreeMap::new(),
        prompt: None,
        turns: Vec::new(),
    };
    reader.calls.cwd = cwd;
    each_row(files.log_of(part)?, 0, out, |row, out| {
        let entry: Entry<'_> = json::parse(row.text)?;
        let id = first([entry.event.id, entry.prompt_id, entry.event.tool_call_id]).string();
        out.begin_row(row, id, fields::timestamp(first([entry.time, entry.created_at])));
        reader.row(&entry, row.text, out)?;
        Ok(out.end_row(entry.kind.tag(), entry.event.kind.tag())?)
    })?;
    Ok(reader.calls.cwd)
}

struct Reader<'a> {
    files: &'a Files,
    agent_folder: &'a str,
    calls: Calls,
    /// Usage names a model by its alias in the settings, and a request by both names.
    models: BTreeMap<String, Option<String>>,
    /// The latest prompt, which the log repeats as a message.
    prompt: Option<Content>,
    /// The first event of each turn that can be undone.
    turns: Vec<u64>,
}

impl Reader<'_> {
    fn row(&mut self, entry: &Entry<'_>, text: &str, out: &mut Emitter<'_>) -> Result<()> {
        self.calls.cwd = self.calls.cwd.take().or_else(|| entry.folder());
        match entry.kind.tag() {
            "turn.prompt" | "turn.steer" => self.prompt(entry, out)?,
            "context.append_message" => {
                let text = text_of(entry.message.content);
                let origin: Body<'_> = object(entry.message.origin);
                if origin.kind.tag() != "user" && text != self.prompt {
                    emit_message("user", Origin::Injected, text, out)?;
                }
            }
            "context.append_loop_event" => self.reply(&entry.event, out)?,
            "context.apply_compaction" => {
                let message: Body<'_> = object(entry.summary);
                let summary = first([message.content, entry.summary, entry.context_summary]);
                out.message_via(Via::Compaction, text_of(summary).unwrap_or("".into()))?;
            }
            "context.undo" => {
                let kept = self.turns.len().saturating_sub(fields::count(entry.count) as usize);
                if let Some(start) = self.turns.drain(kept..).next() {
                    out.mark_rewound(start..out.next_seq());
                }
            }
            "llm.request" => {
                self.models.insert(entry.model_alias.tag().to_owned(), entry.model.string());
            }
            "usage.record" => {
                let Body { input_other, output, input_cache_read, input_cache_creation, .. } =
                    *entry.usage;
                let tokens =
                    usage::apart([input_other, output, input_cache_read, input_cache_creation]);
                let model = self.models.get(entry.model.tag()).cloned().flatten();
                // The row has no id. Its time and counts are the same in a fork's copy.
                let reply_id =
                    id::short(&id::digest(text.as_bytes())).to_owned() + entry.time.json();
                out.emit(usage::event(Some(reply_id), model.or(entry.model.string()), tokens))?;
            }
            "file_history.tracked" => self.copy(entry.path.string(), &entry.entry, out)?,
            "file_history.checkpoint" => {
                for (path, copy) in object::<BTreeMap<String, Shape<Body<'_>>>>(entry.entries) {
                    self.copy(Some(path), &copy, out)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn prompt(&mut self, entry: &Entry<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let origin = &*entry.origin;
        self.prompt = text_of(entry.input);
        let is_typed = matches!(origin.kind.tag(), "" | "user");
        let text = fields::prompt_of(entry.input);
        if entry.kind.tag() == "turn.steer" && is_typed {
            return text.map_or(Ok(()), |text| out.message_via(Via::MidTurn, text));
        }
        if is_typed || origin.trigger.tag() == "user-slash" {
            self.turns.push(out.next_seq());
        }
        let origin = match origin.name.tag() {
            _ if is_typed => Origin::Human,
            "subagent" => Origin::Agent,
            _ => Origin::Injected,
        };
        emit_message("user", origin, text, out)
    }

    fn reply(&mut self, event: &Body<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let id = event.tool_call_id.tag().to_owned();
        match event.kind.tag() {
            "content.part" => {
                let part: Body<'_> = object(event.part);
                emit_message("assistant", Origin::Reasoning, part.think.text(), out)?;
                emit_message("assistant", Origin::Agent, part.text.text(), out)
            }
            "tool.call" => self.calls.call(id, event.name.tag(), event.args, out),
            "tool.result" => self.calls.result(id, out, |call| answer(call, &object(event.result))),
            _ => Ok(()),
        }
    }

    /// Kimi Code copies a file before a turn first changes it, and again when the turn ends.
    fn copy(&self, path: Option<String>, copy: &Body<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let file = self.files.get(&format!("{}{}", self.agent_folder, copy.key.tag()));
        let bytes = file.and_then(|file| file.read(MAX_COPY_BYTES + 1).ok());
        let Some((path, bytes)) = path.zip(bytes) else { return Ok(()) };
        let path = resolve_path(self.calls.cwd.as_deref(), &path);
        let (content, hex) = match String::from_utf8(bytes) {
            Ok(text) if text.len() as u64 <= MAX_COPY_BYTES => (Some(text.into()), None),
            Err(binary) if binary.as_bytes().len() as u64 <= MAX_COPY_BYTES => {
                (None, Some(id::hex(binary.as_bytes())))
            }
            _ => return Ok(()),
        };
        out.emit(Data::FileChange(Box::new(build!(FileChange { path, content, hex, exact: true }))))
    }
}

fn answer(call: &ToolCall, result: &Body<'_>) -> ToolOutput {
    let content = text_of(result.output).unwrap_or_default();
    let (given, output): (Body<'_>, _) =
        (json::parse(call.arguments.json()).unwrap_or_default(), content.text());
    let is_error = result.is_error.is_true();
    let exit_code = match call.kind {
        ToolKind::Shell if is_error => {
            tools::trailing_exit_code(&output, "Command failed with exit code: ", ".")
        }
        // A command that was moved to the background has not ended.
        ToolKind::Shell if !given.run_in_background.is_true() && !output.contains("task_id: ") => {
            Some(0)
        }
        _ => None,
    };
    let mut changes = tools::requested_changes(call, |change| {
        if given.mode.tag() == "append" {
            (change.content, change.uncertain) = (None, true);
        }
    });
    changes.extend(seen(call, &output, result.note.tag()));
    drop(output);
    ToolOutput { content, is_error, exit_code, changes }
}

fn seen(call: &ToolCall, output: &str, note: &str) -> Option<FileChange> {
    let total = note.split_once("Total lines in file: ")?.1.split_once('.')?.0.parse().ok()?;
    let (start, text) = without_line_numbers(output, "\t")?;
    let is_plain = !["fragment", "carriage", "encoding"].iter().any(|word| note.contains(word));
    if is_plain { tools::lines_read(call, &text, start, total) } else { None }
}
