//! Turns a chat's records into events.
//!
//! A message is written again each time it gains something, so each piece is emitted when it is new.

use std::path::Path;

use base::content::Content;
use base::error::Result;
use base::id;
use base::json::Field;
use base::recent::{RecentMap, RecentSet};
use records::build;
use records::event::{Data, FileChange, FileOp, Origin, Tokens, ToolCall, ToolKind, Usage, Via};
use serde::Deserialize;

use super::{Counts, Record, files};
use crate::reading::fields::{self, count, emit_message, first, list, object};
use crate::reading::folders::name;
use crate::reading::items::each_item;
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::source::{Files, SourceFile};
use crate::{Emitter, Outline, Row};

/// What the CLI puts between a prompt and the files that it names with `@`.
const ATTACHED_FILES: &str = "--- Content from referenced files ---";
/// How `read_file` opens an answer that is not the file's whole text.
const READ_NOTICES: [&str; 5] = [
    "IMPORTANT: The file content has been truncated",
    "Cannot display content",
    "Binary content",
    "<tool_output_masked>",
    "Output too large",
];

/// A part of a message, or a thought.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Part<'a> {
    text: Field<'a>,
    thought: Field<'a>,
    subject: Field<'a>,
    description: Field<'a>,
    inline_data: Field<'a>,
    function_call: Field<'a>,
    function_response: Field<'a>,
}

/// A call or its response.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Call<'a> {
    id: Field<'a>,
    name: Field<'a>,
    args: Field<'a>,
    status: Field<'a>,
    result: Field<'a>,
    result_display: Field<'a>,
    response: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct PathArgument<'a> {
    #[serde(alias = "absolute_path", alias = "dir_path", alias = "path")]
    file_path: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Outcome<'a> {
    output: Field<'a>,
    error: Field<'a>,
    file_diff: Field<'a>,
    original_content: Field<'a>,
    new_content: Field<'a>,
    is_new_file: Field<'a>,
}

/// A later log with the session's id continues it if it says so, and is a helper agent's otherwise.
pub(super) fn read(files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
    let parent = files::parent_of(&files.transcript.path);
    let mut reader =
        Reader { is_subagent: part.is_some() || parent.is_some(), ..Reader::default() };
    reader.calls.cwd = files::project_root(files);
    let mut parts = Vec::new();
    if let Some(name) = part {
        files.get(name).map_or(Ok(()), |log| reader.log(log, out))?;
    } else {
        reader.log(&files.transcript, out)?;
        for log in files::later_logs(files) {
            if files::is_main(log) {
                reader.log(log, out)?;
            } else {
                parts.push(crate::Part {
                    name: log.name.clone(),
                    external_id: name(&log.path).to_owned(),
                });
            }
        }
    }
    Ok(Outline {
        // A subagent's summary is its answer.
        title: if reader.is_subagent { None } else { reader.title },
        cwd: reader.calls.cwd,
        is_internal: reader.is_subagent && part.is_none() && parent.is_none(),
        is_not_resumable: reader.is_subagent,
        parent,
        parts,
        ..Outline::default()
    })
}

#[derive(Default)]
struct Reader {
    title: Option<String>,
    is_subagent: bool,
    calls: Calls,
    /// The pieces of messages that have been emitted.
    seen: RecentSet,
    /// The number of each message's first event.
    starts: RecentMap<u64>,
    project_hash: Option<String>,
    last_line: u64,
}

impl Reader {
    /// Lines are numbered on from the log before.
    fn log(&mut self, log: &SourceFile, out: &mut Emitter<'_>) -> Result<()> {
        let lines_before = self.last_line;
        each_item(log, out, |row, out| {
            let row = Row { line: lines_before + row.line, ..*row };
            self.last_line = self.last_line.max(row.line);
            Ok(self.record(&base::json::parse(row.text)?, &row, out)?)
        })
    }

    /// Finds the project's folder above a path that a call names, by its digest.
    fn look_for_root(&mut self, arguments: Field<'_>) {
        let (None, Some(digest)) = (&self.calls.cwd, &self.project_hash) else { return };
        let path = object::<PathArgument<'_>>(arguments).file_path.string().unwrap_or_default();
        let mut folders = Path::new(&path).ancestors().filter_map(Path::to_str);
        self.calls.cwd =
            folders.find(|folder| id::digest(folder.as_bytes()) == *digest).map(str::to_owned);
    }

    /// Emits a prompt as one message, apart from the context and the files that came with it.
    fn prompt(
        &mut self,
        id: &str,
        texts: Vec<Content>,
        has_image: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let (mut typed, mut attached) = (Vec::new(), String::new());
        for content in texts {
            let text = content.text();
            let opens_with = |tag: &str| text.starts_with(tag);
            if !attached.is_empty() {
                attached.push_str(&text);
            } else if !["<session_context>", "<hook_context>", "<state_snapshot>"]
                .into_iter()
                .any(opens_with)
            {
                let (words, files) = text.split_at(text.find(ATTACHED_FILES).unwrap_or(text.len()));
                attached.push_str(files);
                typed.push(if files.is_empty() { words } else { words.trim_end() }.to_owned());
            } else if self.seen.insert((id, &text)) {
                if opens_with("<state_snapshot>") {
                    out.message_via(Via::Compaction, content.clone())?;
                } else {
                    out.message("user", Origin::Injected, content.clone())?;
                }
            }
        }
        typed.retain(|words| !words.trim().is_empty());
        let typed =
            if typed.is_empty() && has_image { "[image]".to_owned() } else { typed.join("\n") };
        for (origin, text) in
            [(fields::prompt_origin(self.is_subagent), typed), (Origin::Injected, attached)]
        {
            if self.seen.insert((id, &text)) {
                emit_message("user", origin, Some(text.into()), out)?;
            }
        }
        Ok(())
    }

    fn record(&mut self, record: &Record<'_>, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let set: Record<'_> = object(record.set);
        let time = fields::timestamp(first([record.timestamp, record.start_time]));
        out.begin_row(row, record.id.string(), time);
        self.is_subagent |= record.session_kind.tag() == "subagent";
        self.title = first([record.summary, set.summary]).string().or(self.title.take());
        self.project_hash = self.project_hash.take().or_else(|| record.project_hash.string());
        if let Some(&start) = record.rewind.str().and_then(|id| self.starts.get(&id)) {
            out.mark_rewound(start..out.next_seq());
        }
        self.message(record, row, out)?;
        let markers = [
            (record.set, "$set"),
            (record.patch, "$patch"),
            (record.rewind, "$rewindTo"),
            (record.session_id, "session"),
        ];
        let marker = markers.iter().find(|(field, _)| field.is_present());
        out.end_row(marker.map_or(record.kind.tag(), |(_, name)| name), "")?;
        for message in list::<Record<'_>>(set.messages) {
            // Each copy of the row would cost as much as the whole history.
            let row = Row { line: row.line, text: "null" };
            out.begin_row(&row, message.id.string(), fields::timestamp(message.timestamp));
            self.message(&message, &row, out)?;
        }
        Ok(())
    }

    fn message(
        &mut self,
        message: &Record<'_>,
        row: &Row<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let id = message.id.string().unwrap_or_else(|| format!("line-{}", row.line));
        if self.starts.get(&id).is_none() {
            self.starts.insert(id.clone(), out.next_seq(), 0);
        }
        let parts = list::<Part<'_>>(message.content);
        let mut texts = Vec::new();
        for Part { subject, description, .. } in list(message.thoughts) {
            let heading = subject.string().map(|subject| format!("**{subject}** "));
            let thought = heading.unwrap_or_default() + &description.str().unwrap_or_default();
            texts.push((true, Content::from(thought)));
        }
        texts.extend(message.content.text().map(|text| (false, text)));
        texts.extend(
            parts.iter().filter_map(|part| Some((part.thought.is_true(), part.text.text()?))),
        );
        let responses = parts.iter().filter(|part| part.function_response.is_present());
        let is_from_tool = responses.clone().next().is_some();
        if message.kind.tag() == "user" && !is_from_tool {
            let has_image = parts.iter().any(|part| part.inline_data.is_present());
            self.prompt(&id, texts.drain(..).map(|(_, text)| text).collect(), has_image, out)?;
        }
        for (is_thought, text) in texts {
            let (role, origin) = match message.kind.tag() {
                "gemini" if is_thought => ("assistant", Origin::Reasoning),
                "gemini" => ("assistant", Origin::Agent),
                "user" => ("user", Origin::Injected),
                "error" => ("system", Origin::Injected),
                _ => continue,
            };
            if self.seen.insert((&id, text.text())) {
                emit_message(role, origin, Some(text), out)?;
            }
        }
        if message.tokens.is_object && self.seen.insert(("usage", &id)) {
            out.emit(usage(id, message))?;
        }
        let requested = parts.iter().filter(|part| part.function_call.is_present());
        let calls: Vec<Call<'_>> = list(message.tool_calls);
        for call in calls.into_iter().chain(requested.map(|part| object(part.function_call))) {
            if self.seen.insert(("call", call.id.tag())) {
                self.look_for_root(call.args);
                self.calls.call(call.id.tag().to_owned(), call.name.tag(), call.args, out)?;
            }
            let parts = list::<Part<'_>>(call.result);
            let response = parts
                .iter()
                .map(|part| part.function_response)
                .find(|response| response.is_present());
            if response.is_some() || matches!(call.status.tag(), "success" | "error" | "cancelled")
            {
                self.result(&call, &object(response.unwrap_or_default()), out)?;
            }
        }
        for response in responses.map(|part| object::<Call<'_>>(part.function_response)) {
            self.result(&response, &response, out)?;
        }
        Ok(())
    }

    fn result(
        &mut self,
        logged: &Call<'_>,
        response: &Call<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        if !self.seen.insert(("result", logged.id.tag())) {
            return Ok(());
        }
        let (said, shown): (Outcome<'_>, Outcome<'_>) =
            (object(response.response), object(logged.result_display));
        let content = first([said.output, said.error, logged.result_display]).text();
        let content = content.unwrap_or_default();
        let is_error =
            said.error.is_present() || matches!(logged.status.tag(), "error" | "cancelled");
        self.calls.result(logged.id.tag().to_owned(), out, |call| {
            let mut changes = tools::requested_changes(call, |change| amend(change, &shown));
            let is_file_text = || {
                let text = content.text();
                said.output.is_present()
                    && !text.contains("... [truncated]")
                    && !READ_NOTICES.iter().any(|notice| text.trim_start().starts_with(notice))
            };
            if let Some(read) = tools::whole_file_read(call, &content)
                && is_file_text()
            {
                changes.push(read);
            }
            let exit_code = exit_code(call, &content).filter(|&code| code != 0 || !is_error);
            ToolOutput { content: unwrapped(content), is_error, exit_code, changes }
        })
    }
}

/// The recorded input includes the cache, and the output leaves out the thoughts.
fn usage(reply_id: String, message: &Record<'_>) -> Data {
    let Counts { input, output, cached, thoughts, tool } = *message.tokens;
    let tokens = build!(Tokens {
        input_tokens: count(input).saturating_sub(count(cached)).saturating_add(count(tool)),
        output_tokens: count(output).saturating_add(count(thoughts)),
        cache_read_tokens: count(cached),
        cache_write_tokens: 0,
    });
    Data::Usage(build!(Usage { reply_id, model: message.model.string(), tokens }))
}

fn amend(change: &mut FileChange, shown: &Outcome<'_>) {
    change.diff = tools::hunks(shown.file_diff);
    change.created = shown.is_new_file.is_true();
    change.before = if change.created { None } else { shown.original_content.text() };
    let Some(after) = shown.new_content.text() else { return };
    change.exact = change.created;
    // The tool matches loosely, and the user may amend a change, so the text afterwards decides.
    let is_as_asked =
        change.before.as_ref().zip(change.edits.first()).is_some_and(|(before, edit)| {
            let times = if edit.all { usize::MAX } else { 1 };
            let (old, new) = (edit.old.text(), edit.new.text());
            !old.is_empty() && before.text().replacen(&*old, &new, times) == after.text()
        });
    if !is_as_asked {
        (change.op, change.edits) = (FileOp::Write, Vec::new());
    }
    change.content = Some(after);
}

/// Output without the tags that tell the model not to obey it.
fn unwrapped(output: Content) -> Content {
    let text = output.text();
    let inner = text.strip_prefix("<untrusted_context>\n");
    let inner = inner.and_then(|rest| rest.strip_suffix("\n</untrusted_context>"));
    inner.map(Content::from).unwrap_or_else(|| output.clone())
}

/// A command's report closes with a few labelled lines, which mention the code only if it is not 0.
fn exit_code(call: &ToolCall, report: &Content) -> Option<i64> {
    if call.kind != ToolKind::Shell {
        return None;
    }
    let report = report.text();
    let mut has_finished = false;
    for line in report.lines().rev().filter(|line| *line != "</untrusted_context>") {
        match line.split_once(": ") {
            Some(("Exit Code", code)) => return code.parse().ok(),
            Some(("Process Group PGID", _)) => has_finished = true,
            Some(("Signal", "(none)") | ("Background PIDs", _)) => {}
            Some(("Signal", _)) => return None,
            _ => break,
        }
    }
    has_finished.then_some(0)
}
