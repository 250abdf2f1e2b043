//! Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, or one `.json` document in older releases.
//!
//! A message is written again each time it gains something, so each piece is emitted when it is new.
//! Messages that a rewind drops are still emitted, since they were said and paid for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::content::Content;
use base::error::Result;
use base::json::{Field, Shape};
use base::paths::{env_path, user_home};
use base::recent::RecentSet;
use records::build;
use records::event::{Data, FileChange, FileOp, Origin, Tokens, ToolCall, ToolKind, Usage};
use serde::Deserialize;

use crate::extract::Source;
use crate::reading::fields::{self, count, emit_message, first, list, object};
use crate::reading::folders::{self, name, name_above};
use crate::reading::items::{each_item, find_header, find_item};
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Row};

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const CHATS: &str = "chats";
/// The log does not name its folder; this file beside `chats` does.
const PROJECT_ROOT: &str = ".project_root";
/// How `read_file` opens an answer that is not the file's whole text.
const READ_NOTICES: [&str; 5] = [
    "IMPORTANT: The file content has been truncated",
    "Cannot display content",
    "Binary content",
    "<tool_output_masked>",
    "Output too large",
];

/// The header, a message, or a change to them.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Record<'a> {
    session_id: Field<'a>,
    project_hash: Field<'a>,
    start_time: Field<'a>,
    #[serde(rename = "kind")]
    session_kind: Field<'a>,
    summary: Field<'a>,
    messages: Field<'a>,
    #[serde(rename = "$set")]
    set: Field<'a>,
    #[serde(rename = "$patch")]
    patch: Field<'a>,
    #[serde(rename = "$rewindTo")]
    rewind: Field<'a>,
    id: Field<'a>,
    timestamp: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    content: Field<'a>,
    thoughts: Field<'a>,
    model: Field<'a>,
    tokens: Shape<Counts<'a>>,
    tool_calls: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Counts<'a> {
    input: Field<'a>,
    output: Field<'a>,
    cached: Field<'a>,
    thoughts: Field<'a>,
    tool: Field<'a>,
}

/// A part of a message, or a thought.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Part<'a> {
    text: Field<'a>,
    thought: Field<'a>,
    subject: Field<'a>,
    description: Field<'a>,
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
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Outcome<'a> {
    output: Field<'a>,
    error: Field<'a>,
    file_diff: Field<'a>,
    original_content: Field<'a>,
    new_content: Field<'a>,
    is_new_file: Field<'a>,
}

/// The `chats` folder of a log. A subagent's is in a folder that is named after its parent.
fn chats_of(log: &Path) -> Option<&Path> {
    let is_json = name(log).ends_with(".jsonl") || name(log).ends_with(".json");
    let is_main = name(log).starts_with("session-") && name_above(log, 1) == CHATS;
    let is_subagent = name_above(log, 2) == CHATS && name_above(log, 4) == "tmp";
    if !is_json || !(is_main || is_subagent) {
        return None;
    }
    log.ancestors().nth(if is_main { 1 } else { 2 })
}

fn project_root(files: &Files) -> Option<String> {
    let bytes = files.get(PROJECT_ROOT)?.read(64 << 10).ok()?;
    Some(String::from_utf8_lossy(bytes.trim_ascii()).into_owned()).filter(|root| !root.is_empty())
}

pub(crate) struct Gemini;

impl Agent for Gemini {
    fn about(&self) -> About<'_> {
        About {
            id: "gemini",
            alias: None,
            version: "1",
            format: "gemini-chat-jsonl",
            description: "Gemini CLI chats",
        }
    }

    fn home(&self) -> Option<PathBuf> {
        Some(env_path(HOME_VARIABLE).or_else(user_home)?.join(".gemini"))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(["gemini", "--resume", external_id].map(str::to_owned).into())
    }
}

impl Adapter for Gemini {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let chats = folders::entries(&folder.join("tmp")).map(|project| project.join(CHATS));
        let mut chats: Vec<PathBuf> = chats.filter(|chats| chats.is_dir()).collect();
        // An unrelated folder may have a `tmp/x/chats` too.
        let has_logs =
            |chats: &PathBuf| folders::entries(chats).any(|path| chats_of(&path).is_some());
        if !chats.iter().any(has_logs) {
            chats.clear();
        }
        chats
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let mut logs: Vec<PathBuf> =
            paths.extract_if(.., |path| chats_of(path).is_some()).collect();
        // A resumed document is continued as a log with the same stem, which sorts right after it.
        logs.reverse();
        logs.dedup_by(|old, new| old.with_extension("jsonl") == *new);
        let mut roots = HashMap::new();
        let group = |log: PathBuf| {
            let root = chats_of(&log).map(|chats| chats.with_file_name(PROJECT_ROOT));
            let root =
                root.filter(|root| *roots.entry(root.clone()).or_insert_with(|| root.is_file()));
            let root = root.map(|path| SourceFile::on_disk(PROJECT_ROOT.to_owned(), path));
            let is_subagent = name_above(&log, 1) != CHATS;
            folders::group(log, root.into_iter().collect(), is_subagent)
        };
        logs.into_iter().rev().map(group).collect()
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        chats_of(transcript).map(Path::to_owned).into_iter().collect()
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let record: Record<'_> = base::json::parse(text).ok()?;
            let is_header = record.session_id.is_present() && record.project_hash.is_present();
            (is_header || record.kind.tag() == "gemini").then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let header = find_header(&files.transcript, head, |text| {
            let record: Record<'_> = base::json::parse(text).ok()?;
            Some((record.session_id.string()?, record.session_kind.tag() == "subagent"))
        });
        let (id, is_subagent) = header.unzip();
        let path = &files.transcript.path;
        let has_parent = is_subagent == Some(true) && name_above(path, 2) == CHATS;
        let parent = has_parent.then(|| name_above(path, 1).to_owned());
        Identity { parent, ..fields::identity(id, project_root(files)) }
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let mut reader = Reader::default();
        reader.calls.cwd = project_root(files);
        each_item(&files.transcript, out, |row, out| {
            Ok(reader.record(&base::json::parse(row.text)?, row, out)?)
        })?;
        Ok(Outline { title: reader.title, cwd: reader.calls.cwd, ..Outline::default() })
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        let log = &source.files.transcript.path;
        let project = chats_of(log)?.parent()?;
        let inner = log.strip_prefix(project).ok()?.to_str()?;
        folders::inside(&[
            "tmp",
            name(project),
            if file.name == TRANSCRIPT { inner } else { &file.name },
        ])
    }
}

#[derive(Default)]
struct Reader {
    title: Option<String>,
    is_subagent: bool,
    calls: Calls,
    /// The pieces of messages that have been emitted.
    seen: RecentSet,
}

impl Reader {
    fn record(&mut self, record: &Record<'_>, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let set: Record<'_> = object(record.set);
        let time = fields::timestamp(first([record.timestamp, record.start_time]));
        out.begin_row(row, record.id.string(), time);
        self.is_subagent |= record.session_kind.tag() == "subagent";
        self.title = first([record.summary, set.summary]).string().or(self.title.take());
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
        for (is_thought, text) in texts {
            let is_context = ["\"<session_context>", "\"<state_snapshot>", "\"<hook_context>"]
                .iter()
                .any(|tag| text.json().starts_with(tag));
            let (role, origin) = match message.kind.tag() {
                "gemini" if is_thought => ("assistant", Origin::Reasoning),
                "gemini" => ("assistant", Origin::Agent),
                "user" if is_context || is_from_tool => ("user", Origin::Injected),
                "user" => ("user", fields::prompt_origin(self.is_subagent)),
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
