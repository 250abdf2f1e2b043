//! A request's tool calls.
//!
//! The model's calls, with their arguments and results, are recorded when the request ends. The
//! response lists what the editor showed of them, under other names and ids, with exit codes.

use std::collections::{BTreeMap, HashSet, VecDeque};

use base::error::Result;
use base::json::{self, Field, Shape};
use base::paths::resolve_path;
use records::build;
use records::event::{Data, Edit, FileChange, FileOp, ToolCall, ToolKind};
use serde::Deserialize;

use super::reader::{Details, Part};
use crate::Emitter;
use crate::reading::fields::{first, list, object};
use crate::reading::tools::{self, Calls, ToolOutput};

const TERMINAL: &str = "run_in_terminal";
/// A result's tree is not followed deeper than this.
const MAX_DEPTH: usize = 64;

/// What the editor shows of a call, a call's arguments, or a node of its result.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Shown<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    is_error: Field<'a>,
    command: Field<'a>,
    command_line: Shape<CommandLine<'a>>,
    terminal_command_output: Field<'a>,
    terminal_command_state: Field<'a>,
    exit_code: Field<'a>,
    replacements: Field<'a>,
    file_path: Field<'a>,
    old_string: Field<'a>,
    new_string: Field<'a>,
    content: Field<'a>,
    value: Field<'a>,
    node: Field<'a>,
    children: Field<'a>,
    text: Field<'a>,
    line_break_before: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct CommandLine<'a> {
    original: Field<'a>,
    tool_edited: Field<'a>,
    user_edited: Field<'a>,
}

pub(super) struct Tools<'a> {
    calls: Calls,
    /// The model's calls that are not yet emitted.
    waiting: VecDeque<Details<'a>>,
    has_model_calls: bool,
    results: BTreeMap<String, Field<'a>>,
    invocations: HashSet<&'a str>,
    changed_paths: HashSet<String>,
}

impl<'a> Tools<'a> {
    pub(super) fn new(metadata: &Details<'a>, cwd: Option<String>) -> Self {
        let rounds = list::<Details<'a>>(metadata.tool_call_rounds);
        let waiting: VecDeque<_> = rounds.iter().flat_map(|round| list(round.tool_calls)).collect();
        let mut calls = Calls::default();
        calls.cwd = cwd;
        Self {
            calls,
            has_model_calls: !waiting.is_empty(),
            waiting,
            results: object(metadata.tool_call_results),
            invocations: HashSet::new(),
            changed_paths: HashSet::new(),
        }
    }

    /// Emits the call that this part of the response shows, and any before it that none showed.
    pub(super) fn invocation(&mut self, part: &Part<'a>, out: &mut Emitter<'_>) -> Result<()> {
        let (id, shown) = (part.tool_call_id.tag(), object::<Shown<'_>>(part.tool_specific_data));
        if !id.is_empty() && !self.invocations.insert(id) {
            return Ok(());
        }
        let command = first([shown.command_line.original, shown.command]);
        if !self.has_model_calls {
            let arguments = first([command, Part::markdown(part.invocation_message)]);
            let name = if command.is_present() { TERMINAL } else { part.tool_id.tag() };
            return self.emit(id, name, arguments, part, out);
        }
        let has_id = |call: &Details<'_>| call.id.tag().split("__vscode").next() == Some(id);
        let is_alike = |call: &Details<'_>| {
            if call.name.tag() != TERMINAL {
                return !command.is_present();
            }
            let arguments = call.arguments.str().unwrap_or_else(|| call.arguments.json().into());
            json::parse::<Shown<'_>>(&arguments)
                .is_ok_and(|given| given.command.str() == command.str())
        };
        let place = self.waiting.iter().position(has_id);
        let Some(place) = place.or_else(|| self.waiting.iter().position(is_alike)) else {
            return Ok(());
        };
        let (calls, unshown): (Vec<_>, _) =
            (self.waiting.drain(..=place).collect(), Part::default());
        for (index, call) in calls.iter().enumerate() {
            let part = if index == place { part } else { &unshown };
            self.emit(call.id.tag(), call.name.tag(), call.arguments, part, out)?;
        }
        Ok(())
    }

    pub(super) fn remaining_calls(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        while let Some(call) = self.waiting.pop_front() {
            self.emit(call.id.tag(), call.name.tag(), call.arguments, &Part::default(), out)?;
        }
        Ok(())
    }

    /// The editor's own edits give ranges, and no text that was there. They prove only a change.
    pub(super) fn remaining_edits(
        &mut self,
        parts: &[Part<'_>],
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let groups = parts.iter().filter(|part| part.kind.tag() == "textEditGroup");
        for path in groups.filter_map(|group| Part::path_of(group.uri)) {
            if self.changed_paths.insert(path.clone()) {
                out.emit(Data::FileChange(Box::new(unknown_edit(path))))?;
            }
        }
        Ok(())
    }

    fn emit(
        &mut self,
        id: &str,
        name: &str,
        arguments: Field<'_>,
        part: &Part<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let shown: Shown<'_> = object(part.tool_specific_data);
        let CommandLine { original, tool_edited, user_edited } = *shown.command_line;
        let ran = first([user_edited, original, tool_edited, shown.command]);
        self.calls.call_with(id.to_owned(), name, arguments, out, |call| {
            call.command = ran.string().or(call.command.take());
        })?;
        let mut text = String::new();
        self.results.get(id).into_iter().for_each(|&result| append_text(result, 0, &mut text));
        if text.is_empty() {
            text.extend(object::<Shown<'_>>(shown.terminal_command_output).text.str());
        }
        // The reasons 0 and 5 are "denied" and "skipped".
        let is_refused = part.is_confirmed.json() == "false"
            || matches!(object::<Shown<'_>>(part.is_confirmed).kind.u64(), Some(0 | 5));
        let is_error = is_refused || object::<Shown<'_>>(part.result_details).is_error.is_true();
        let exit_code = object::<Shown<'_>>(shown.terminal_command_state).exit_code.i64();
        self.calls.result(id.to_owned(), out, |call| {
            let changes = changes(call, &text);
            let is_failed_edit = matches!(call.kind, ToolKind::Write | ToolKind::Edit)
                && !text.is_empty()
                && changes.is_empty();
            self.changed_paths.extend(changes.iter().map(|change| change.path.clone()));
            ToolOutput {
                content: text.into(),
                is_error: is_error || is_failed_edit,
                exit_code,
                changes,
            }
        })
    }
}

/// Only a result's words tell that an edit worked.
fn changes(call: &ToolCall, result: &str) -> Vec<FileChange> {
    if !result.contains("successfully") {
        return Vec::new();
    }
    let given: Shown<'_> = json::parse(call.arguments.json()).unwrap_or_default();
    let replacement = |item: &Shown<'_>| {
        let edits =
            vec![build!(Edit { old: item.old_string.text()?, new: item.new_string.text()? })];
        let path = resolve_path(call.cwd.as_deref(), &item.file_path.str()?);
        // Some of several replacements may have failed.
        Some(build!(FileChange {
            op: FileOp::Edit,
            path,
            edits,
            uncertain: result.contains("failed")
        }))
    };
    let mut changes = tools::requested_changes(call, |_| {});
    changes.extend(list(given.replacements).iter().filter_map(replacement));
    if changes.is_empty() && call.kind == ToolKind::Edit {
        changes.extend(call.path.clone().map(unknown_edit));
    }
    changes
}

fn unknown_edit(path: String) -> FileChange {
    build!(FileChange { op: FileOp::Edit, path, uncertain: true })
}

/// A result is a tree, with its text in the leaves.
fn append_text(node: Field<'_>, depth: usize, text: &mut String) {
    text.extend(node.str());
    if depth > MAX_DEPTH {
        return;
    }
    let fields: Shown<'_> = object(node);
    if fields.line_break_before.is_true() && !(text.is_empty() || text.ends_with('\n')) {
        text.push('\n');
    }
    let items: Vec<Field<'_>> =
        first([fields.content, fields.children]).parse().unwrap_or_default();
    let inner = [fields.text, fields.value, fields.node].into_iter().chain(items);
    inner.filter(|inner| inner.is_present()).for_each(|inner| append_text(inner, depth + 1, text));
}
