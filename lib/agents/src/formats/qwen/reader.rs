//! Qwen Code's rows as events.

use std::collections::HashMap;

use base::error::Result;
use base::id::fingerprint;
use base::json::{self, Field, Shape};
use records::event::{FileChange, FileOp, Origin, ToolCall, ToolKind, Via};
use serde::Deserialize;

use crate::reading::fields::{self, emit_message, first, list, object, text_of};
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::reading::usage;
use crate::source::Files;
use crate::{Emitter, Outline, each_row};

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Entry<'a> {
    uuid: Field<'a>,
    parent_uuid: Field<'a>,
    pub session_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub cwd: Field<'a>,
    git_branch: Field<'a>,
    timestamp: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    subtype: Field<'a>,
    provenance: Field<'a>,
    forked_from: Shape<Body<'a>>,
    model: Field<'a>,
    message: Shape<Body<'a>>,
    usage_metadata: Shape<Body<'a>>,
    system_payload: Shape<Body<'a>>,
    tool_call_result: Shape<Body<'a>>,
}

/// The objects in a row, whose fields do not clash.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Body<'a> {
    session_id: Field<'a>,
    parts: Field<'a>,
    text: Field<'a>,
    thought: Field<'a>,
    inline_data: Field<'a>,
    function_call: Field<'a>,
    function_response: Field<'a>,
    id: Field<'a>,
    name: Field<'a>,
    args: Field<'a>,
    response: Field<'a>,
    output: Field<'a>,
    error: Field<'a>,
    status: Field<'a>,
    result_display: Field<'a>,
    exit_code: Field<'a>,
    file_diff: Field<'a>,
    original_content: Field<'a>,
    new_content: Field<'a>,
    truncated_for_session: Field<'a>,
    prompt_token_count: Field<'a>,
    candidates_token_count: Field<'a>,
    cached_content_token_count: Field<'a>,
    total_token_count: Field<'a>,
    custom_title: Field<'a>,
    display_text: Field<'a>,
    compressed_history: Field<'a>,
    persisted_cli_flags: Field<'a>,
    model: Field<'a>,
}

impl<'a> Entry<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        json::parse(text).ok()
    }

    pub(super) fn is_qwen(&self) -> bool {
        let has_own_fields = self.message.parts.is_present() || self.system_payload.is_object;
        has_own_fields && self.uuid.is_present() && self.session_id.is_present()
    }
}

pub(super) fn read(files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
    let mut reader = Reader::default();
    // A subagent's rows do not name their model.
    if let Some(stem) = part.and_then(|name| name.strip_suffix(".jsonl")) {
        let settings = files.text_of(&format!("{stem}.meta.json"))?;
        let settings: Body<'_> = json::parse(&settings).unwrap_or_default();
        reader.model = object::<Body<'_>>(settings.persisted_cli_flags).model.string();
    }
    each_row(files.log_of(part)?, 0, out, |row, out| {
        let entry: Entry<'_> = json::parse(row.text)?;
        let (id, start) = (fingerprint(entry.uuid.tag()), out.next_seq());
        out.begin_row(row, entry.uuid.string(), fields::timestamp(entry.timestamp));
        if !(entry.uuid.is_present() && reader.row_ends.contains_key(&id)) {
            reader.row(&entry, out)?;
        }
        out.end_row(entry.kind.tag(), entry.subtype.tag())?;
        reader.row_ends.entry(id).or_insert(out.next_seq());
        if entry.forked_from.is_object {
            reader.outline.forked_from = entry.forked_from.session_id.string();
            out.mark_copied(start..out.next_seq());
        }
        Ok(())
    })?;
    Ok(Outline { cwd: reader.outline.folders.first().cloned(), ..reader.outline })
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    model: Option<String>,
    calls: Calls,
    /// The number of the event after each row, by the fingerprint of the row's id.
    row_ends: HashMap<u64, u64>,
}

impl Reader {
    fn row(&mut self, entry: &Entry<'_>, out: &mut Emitter<'_>) -> Result<()> {
        self.outline.branch = entry.git_branch.string().or(self.outline.branch.take());
        if entry.cwd.is_present() && entry.cwd.string() != self.calls.cwd {
            self.calls.cwd = entry.cwd.string();
            self.outline.folders.extend(entry.cwd.string());
        }
        let payload = &*entry.system_payload;
        match (entry.kind.tag(), entry.subtype.tag()) {
            ("user", _) => prompt(entry, out)?,
            ("assistant" | "tool_result", _) => self.reply(entry, out)?,
            (_, "custom_title") => self.outline.title = payload.custom_title.string(),
            (_, "chat_compression") => {
                let history = list::<Body<'_>>(payload.compressed_history);
                let summary = history.first().and_then(|message| text_of(message.parts));
                out.message_via(Via::Compaction, summary.unwrap_or("".into()))?;
            }
            // Its parent is the last row that still stands.
            (_, "rewind") => {
                let parent_end = self.row_ends.get(&fingerprint(entry.parent_uuid.tag()));
                let start = if entry.parent_uuid.is_present() { parent_end } else { Some(&1) };
                start.into_iter().for_each(|&start| out.mark_rewound(start..out.next_seq()));
            }
            _ => {}
        }
        Ok(())
    }

    fn reply(&mut self, entry: &Entry<'_>, out: &mut Emitter<'_>) -> Result<()> {
        for part in list::<Body<'_>>(entry.message.parts) {
            if part.function_call.is_present() {
                let call: Body<'_> = object(part.function_call);
                self.calls.call(call.id.tag().to_owned(), call.name.tag(), call.args, out)?;
            } else if part.function_response.is_present() {
                let result: Body<'_> = object(part.function_response);
                self.calls.result(result.id.tag().to_owned(), out, |call| {
                    answer(call, &object(result.response), &entry.tool_call_result)
                })?;
            } else {
                let origin = match entry.kind.tag() {
                    "tool_result" => Origin::Injected,
                    _ if part.thought.is_true() => Origin::Reasoning,
                    _ => Origin::Agent,
                };
                emit_message("assistant", origin, part.text.text(), out)?;
            }
        }
        if !entry.usage_metadata.is_object {
            return Ok(());
        }
        let counts = &*entry.usage_metadata;
        let (input, cached) = (counts.prompt_token_count, counts.cached_content_token_count);
        let output = counts.candidates_token_count;
        let mut tokens = usage::with_cache_in_input([input, output, cached, Field::default()]);
        // Some providers count the thoughts as output, and some apart. The total has them once.
        let generated =
            fields::count(counts.total_token_count).saturating_sub(fields::count(input));
        tokens.output_tokens = tokens.output_tokens.max(generated);
        out.emit(usage::event(
            entry.uuid.string(),
            entry.model.string().or(self.model.clone()),
            tokens,
        ))
    }
}

/// The first text is what was typed. The files that it mentions with `@` follow.
fn prompt(entry: &Entry<'_>, out: &mut Emitter<'_>) -> Result<()> {
    let parts = list::<Body<'_>>(entry.message.parts);
    let is_mid_turn = entry.subtype.tag() == "mid_turn_user_message";
    let is_typed = matches!(entry.provenance.tag(), "" | "real_user")
        && (is_mid_turn || !entry.subtype.is_present());
    let is_own =
        |text: &Field<'_>| text.is_present() && !text.tag().starts_with("<system-reminder>");
    let texts = parts.iter().map(|part| part.text);
    let mut typed = Field::default();
    if is_typed {
        typed =
            first([entry.system_payload.display_text, texts.clone().find(is_own).unwrap_or(typed)]);
        let has_image = parts.iter().any(|part| part.inline_data.is_present());
        match typed.text().or_else(|| has_image.then(|| "[image]".into())) {
            Some(text) if is_mid_turn => out.message_via(Via::MidTurn, text)?,
            text => {
                emit_message("user", fields::prompt_origin(entry.agent_id.is_present()), text, out)?
            }
        }
    }
    let mut others = texts.filter(|text| text.json() != typed.json());
    others.try_for_each(|text| emit_message("user", Origin::Injected, text.text(), out))
}

fn answer(call: &ToolCall, response: &Body<'_>, result: &Body<'_>) -> ToolOutput {
    let shown: Body<'_> = object(result.result_display);
    let content = first([response.output, response.error]).content().unwrap_or_default();
    let mut changes = tools::requested_changes(call, |change| {
        change.created = content.text().contains("created and wrote to new file");
        amend(change, &shown);
    });
    // A read that was cut short, or that is not of text, says so in its display.
    if result.result_display.json() == "\"\"" && response.output.text().is_some() {
        changes.extend(tools::whole_file_read(call, &content));
    }
    let in_report = || {
        let report = (call.kind == ToolKind::Shell).then(|| content.text())?;
        report.lines().rev().take(4).find_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok())
    };
    let exit_code = shown.exit_code.i64().or_else(in_report);
    let is_error =
        response.error.is_present() || matches!(result.status.tag(), "error" | "cancelled");
    ToolOutput { content, is_error, exit_code, changes }
}

/// The display has the whole file, before and after. A long one is cut.
fn amend(change: &mut FileChange, shown: &Body<'_>) {
    change.exact = change.created;
    let Some(after) = shown.new_content.text() else { return };
    if shown.truncated_for_session.is_true() {
        return;
    }
    change.diff = tools::hunks(shown.file_diff);
    change.before = if change.created { None } else { shown.original_content.text() };
    // An edit with no old text creates its file.
    if change.edits.iter().any(|edit| edit.old.text().is_empty()) {
        (change.op, change.edits) = (FileOp::Write, Vec::new());
    }
    change.content = Some(after);
}
