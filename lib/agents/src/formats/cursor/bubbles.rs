//! A chat from Cursor's database as events. Each message, thought or call is a "bubble".

use std::collections::BTreeMap;

use base::error::Result;
use base::json::{self, Field, Shape};
use records::build;
use records::event::{Data, FileChange, FileOp, Origin, ToolCall, ToolKind, Usage, Via};
use serde::Deserialize;

use super::TOOLS;
use crate::database::SESSION_FILE;
use crate::reading::fields::{self, emit_message, first, object};
use crate::reading::text::uri_path;
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::reading::usage;
use crate::source::Files;
use crate::{Emitter, Identity, Outline, each_row};

const PERSON: u64 = 1;
const COMPACTION: u64 = 22;

/// A line that `database` wrote: the chat, or a bubble.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Entry<'a> {
    cursor_chat: Field<'a>,
    created_at: Field<'a>,
    folder: Field<'a>,
    parent: Field<'a>,
    bubble: Shape<Bubble<'a>>,
    unlisted: Field<'a>,
    before: Field<'a>,
    after: Field<'a>,
}

impl Entry<'_> {
    pub(super) fn identity(&self) -> Option<Identity> {
        let identity = fields::identity(Some(self.cursor_chat.string()?), self.folder.string());
        Some(Identity { parent: self.parent.string(), ..identity })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Bubble<'a> {
    bubble_id: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    capability_type: Field<'a>,
    pub created_at: Field<'a>,
    text: Field<'a>,
    is_simulated_msg: Field<'a>,
    thinking: Shape<Details<'a>>,
    model_info: Shape<Details<'a>>,
    token_count: Shape<Details<'a>>,
    pub tool_former_data: Shape<Call<'a>>,
}

/// Its arguments and its result are JSON in strings.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Call<'a> {
    name: Field<'a>,
    tool_call_id: Field<'a>,
    status: Field<'a>,
    raw_args: Field<'a>,
    params: Field<'a>,
    pub result: Field<'a>,
    error: Field<'a>,
    user_decision: Field<'a>,
}

/// The chat's own row, and the small objects in it and in a bubble.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Details<'a> {
    name: Field<'a>,
    model_config: Field<'a>,
    model_name: Field<'a>,
    original_file_states: Field<'a>,
    first_edit_bubble_id: Field<'a>,
    is_newly_created: Field<'a>,
    content: Field<'a>,
    text: Field<'a>,
    input_tokens: Field<'a>,
    output_tokens: Field<'a>,
    output: Field<'a>,
    contents: Field<'a>,
    result_for_model: Field<'a>,
    model_visible_error_message: Field<'a>,
    exit_code: Field<'a>,
    exit_code_v2: Field<'a>,
    rejected: Field<'a>,
    total_lines_in_file: Field<'a>,
}

pub(super) fn read(files: &Files, chat: &Identity, out: &mut Emitter<'_>) -> Result<Outline> {
    let own_row = files.text_of(SESSION_FILE)?;
    let own_row: Details<'_> = json::parse(&own_row).unwrap_or_default();
    let mut reader = Reader {
        calls: Calls::with_tools(TOOLS),
        model: object::<Details<'_>>(own_row.model_config).model_name.string(),
        origin: fields::prompt_origin(chat.parent.is_some()),
        originals: object(own_row.original_file_states),
    };
    reader.calls.cwd.clone_from(&chat.cwd);
    let mut time = None;
    each_row(&files.transcript, 0, out, |row, out| {
        let (entry, start): (Entry<'_>, _) = (json::parse(row.text)?, out.next_seq());
        // Older bubbles have no time of their own.
        time =
            fields::timestamp(first([entry.bubble.created_at, entry.created_at])).or(time.take());
        out.begin_row(row, entry.bubble.bubble_id.string(), time.clone());
        if entry.bubble.text.is_some() {
            out.report(&files.transcript.path, row.line, "a message is not a JSON object");
            return Ok(out.emit_unreadable(row.line, row.text)?);
        }
        reader.bubble(&entry, out)?;
        out.end_row(if entry.bubble.is_object { "bubble" } else { "chat" }, "")?;
        if entry.unlisted.is_true() {
            out.mark_rewound(start..out.next_seq());
        }
        Ok(())
    })?;
    Ok(Outline { title: own_row.name.string(), cwd: chat.cwd.clone(), ..Outline::default() })
}

struct Reader<'a> {
    calls: Calls,
    model: Option<String>,
    origin: Origin,
    /// By URI, each file as it was before the chat first changed it.
    originals: BTreeMap<String, Shape<Details<'a>>>,
}

impl Reader<'_> {
    fn bubble(&mut self, entry: &Entry<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let bubble = &*entry.bubble;
        self.model = bubble.model_info.model_name.string().or(self.model.take());
        let text = bubble.text.text();
        if bubble.capability_type.u64() == Some(COMPACTION) {
            out.message_via(Via::Compaction, text.unwrap_or("".into()))?;
        } else if bubble.kind.u64() == Some(PERSON) {
            let origin =
                if bubble.is_simulated_msg.is_true() { Origin::Injected } else { self.origin };
            emit_message("user", origin, text, out)?;
        } else {
            emit_message("assistant", Origin::Reasoning, (*bubble.thinking).text.text(), out)?;
            emit_message("assistant", Origin::Agent, text, out)?;
        }
        self.original_files(bubble.bubble_id, out)?;
        if bubble.tool_former_data.name.is_present() {
            self.call(&bubble.tool_former_data, entry, out)?;
        }
        let (counts, none) = (&bubble.token_count, Field::default());
        let tokens = usage::apart([counts.input_tokens, counts.output_tokens, none, none]);
        if tokens.total() == 0 {
            return Ok(());
        }
        // The counts are for a whole turn.
        let (reply_id, model) = (bubble.bubble_id.string().unwrap_or_default(), self.model.clone());
        out.emit(Data::Usage(build!(Usage { reply_id, model, tokens, summed: true })))
    }

    fn original_files(&self, bubble_id: Field<'_>, out: &mut Emitter<'_>) -> Result<()> {
        for (uri, file) in &self.originals {
            let is_here =
                bubble_id.is_present() && file.first_edit_bubble_id.json() == bubble_id.json();
            let content =
                file.content.text().filter(|_| is_here && !file.is_newly_created.is_true());
            if let Some(path) = uri_path(uri).filter(|_| content.is_some()) {
                out.emit(Data::FileChange(Box::new(build!(FileChange { path, content }))))?;
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &Call<'_>, entry: &Entry<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let id = first([call.tool_call_id, entry.bubble.bubble_id]).string().unwrap_or_default();
        let has_raw = !matches!(call.raw_args.json(), "" | "\"\"" | "\"{}\"");
        let arguments = if has_raw { call.raw_args } else { call.params };
        self.calls.call(id.clone(), call.name.tag(), arguments, out)?;
        if !matches!(call.status.tag(), "completed" | "error" | "cancelled") {
            return Ok(());
        }
        self.calls.result(id, out, |made| answer(made, call, entry))
    }
}

fn answer(made: &ToolCall, call: &Call<'_>, entry: &Entry<'_>) -> ToolOutput {
    let recorded = first([call.result, call.error]);
    let text = recorded.str().unwrap_or_else(|| recorded.json().into());
    let whole = json::parse::<Field<'_>>(&text).unwrap_or(recorded);
    let result: Details<'_> = object(whole);
    let said = [
        result.output,
        result.contents,
        result.result_for_model,
        result.model_visible_error_message,
        whole,
    ];
    // An edit is made at once, and taken back if the person rejects it later.
    let is_rejected = result.rejected.is_true() || call.user_decision.tag() == "rejected";
    ToolOutput {
        content: first(said).content().unwrap_or_default(),
        is_error: is_rejected || call.status.tag() != "completed",
        exit_code: first([result.exit_code_v2, result.exit_code]).i64(),
        changes: changes(made, &result, entry),
    }
}

fn changes(call: &ToolCall, result: &Details<'_>, entry: &Entry<'_>) -> Vec<FileChange> {
    let mut changes = tools::requested_changes(call, |_| {});
    let Some(path) = call.path.clone() else { return changes };
    let base = build!(FileChange { path });
    if let Some(after) = entry.after.text() {
        let before = entry.before.text();
        return vec![build!(FileChange {
            op: FileOp::Write,
            before,
            content: Some(after),
            ..base
        })];
    }
    match call.kind {
        ToolKind::Read => changes.extend(seen(call, result)),
        ToolKind::Edit | ToolKind::Write if changes.is_empty() => {
            changes.push(build!(FileChange { op: FileOp::Edit, uncertain: true, ..base }));
        }
        _ if call.name == "delete_file" => {
            changes.push(build!(FileChange { op: FileOp::Delete, ..base }))
        }
        _ => {}
    }
    changes
}

/// A read proves a whole file only if it has as many lines as the file.
fn seen(call: &ToolCall, result: &Details<'_>) -> Option<FileChange> {
    let text = result.contents.text()?;
    let is_whole = result.total_lines_in_file.u64()? == text.text().split('\n').count() as u64;
    if is_whole { tools::whole_file_read(call, &text) } else { None }
}
