//! Gives each call one result.
//!
//! A call's end is logged up to twice: as the output that the model saw, which may be cut or
//! come too early, and as an item, which is whole. The first complete answer is the result.

use std::collections::VecDeque;

use base::content::{Content, ContentExt};
use base::error::Result;
use base::id::fingerprint;
use base::recent::{RecentMap, RecentSet};
use records::build;
use records::event::{Data, FileChange, ToolCall, ToolKind, ToolResult};

use super::changes;
use super::command::{Action, Request, plain_path};
use super::echo::Echoes;
use super::output::{self, Output};
use super::row::Node;
use crate::reading::{patch, said};
use crate::{Emitter, RowPosition};

/// Limits on the calls that are still going on.
const MAX_OPEN_CALLS: usize = 256;
const MAX_PARTIAL_BYTES: usize = 8 << 20;

const ASKING_TOOL: &str = "request_user_input";

/// A call with no result yet.
#[derive(Default)]
struct OpenCall {
    kind: ToolKind,
    path: Option<String>,
    cwd: Option<String>,
    planned: Vec<FileChange>,
    is_script: bool,
    /// Whether it puts questions to the person.
    asks: bool,
    /// For a `write_stdin`: the call whose command it talks to, and whether it is shown itself.
    stdin_target: Option<(String, bool)>,
}

/// A command's output so far. It is the result, unless a better one comes.
struct PartialOutput {
    call_id: String,
    position: RowPosition,
    text: String,
    process: Option<String>,
    exit_code: Option<i64>,
    is_error: bool,
}

#[derive(Default)]
pub(crate) struct Tools {
    /// Whether a command's item may follow its output.
    pub expects_items: bool,
    open: RecentMap<OpenCall>,
    answered: RecentSet,
    /// Scripts that wrap one action, with a hash of its command or first path: their items have other ids.
    wrappers: VecDeque<(String, u64)>,
    partials: Vec<PartialOutput>,
    echoes: Echoes,
}

impl Tools {
    pub(crate) fn call(
        &mut self,
        item: &Node<'_>,
        cwd: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        self.finish_partials(|partial| partial.exit_code.is_some(), out)?;
        let Request { mut call, planned, is_script, process, is_poll } = Request::of(item, cwd);
        call.call_id = call_id(item, out);
        let running =
            self.partials.iter().find(|partial| process.is_some() && partial.process == process);
        let stdin_target = running.map(|partial| (partial.call_id.clone(), !is_poll));
        let is_hidden = stdin_target.is_some() && is_poll;
        if is_script && let Some(subject) = call.command.as_ref().or(call.path.as_ref()) {
            if self.wrappers.len() == MAX_OPEN_CALLS {
                self.wrappers.pop_front();
            }
            self.wrappers.push_back((call.call_id.clone(), fingerprint(subject)));
        }
        if is_script && call.kind == ToolKind::Other {
            self.echoes.begin_script();
        }
        let (path, cwd) = (call.path.clone(), call.cwd.clone());
        let bytes = if planned.is_empty() { 256 } else { call.arguments.json().len() };
        let open = OpenCall {
            kind: call.kind,
            asks: call.name == ASKING_TOOL,
            path,
            cwd,
            planned,
            is_script,
            stdin_target,
        };
        self.open.insert(call.call_id.clone(), open, bytes);
        if is_hidden { Ok(()) } else { out.emit(Data::ToolCall(call)) }
    }

    /// What the model was told.
    pub(crate) fn output(&mut self, item: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let id = item.call_id.string().unwrap_or_default();
        let open = match self.open.remove(&id) {
            Some(open) => open,
            None if self.answered.contains(&id) => return Ok(()),
            None => OpenCall::default(),
        };
        let mut blocks = output::blocks(item);
        let has_failed = open.is_script && output::unframe_script(&mut blocks);
        if open.is_script && open.kind == ToolKind::Other {
            self.echoes.end_script(&mut blocks);
        }
        let text = output::joined(blocks);
        let is_aborted = output::is_aborted(&text);
        let told = Output::of_command(&text);
        let is_error = has_failed || is_aborted || told.exit_code.is_some_and(|code| code != 0);
        if let Some((command, is_shown)) = open.stdin_target {
            if is_shown {
                self.answer(result(id, "".into(), None, false), out)?;
            }
            return self.extend_partial(&command, &told, out);
        }
        let content = || told.text.as_ref().into();
        match open.kind {
            ToolKind::Edit => {
                // What a script prints proves nothing: only its item does.
                let has_succeeded = !open.is_script && patch::succeeded(&told.text);
                let is_error = is_error || !(has_succeeded || open.is_script);
                let proof = (!has_succeeded).then_some(&*told.text);
                self.end_patch(result(id, content(), None, is_error), open, Vec::new(), proof, out)
            }
            ToolKind::Shell => {
                let is_cut = is_aborted || output::is_truncated(&told.text);
                let is_early = told.process.is_some() || (open.is_script && !has_failed);
                let is_error = is_error || !(told.has_frame || open.is_script);
                if !(is_early || (self.expects_items && is_cut)) {
                    return self.answer(result(id, content(), told.exit_code, is_error), out);
                }
                let Output { text, exit_code, process, .. } = told;
                let (position, text) = (out.position(), text.into_owned());
                self.partials.push(PartialOutput {
                    call_id: id,
                    position,
                    text,
                    process,
                    exit_code,
                    is_error,
                });
                self.limit_partials(out)
            }
            _ if open.asks => {
                said::emit_result(result(id, content(), None, is_error), ASKING_TOOL, None, out)
            }
            _ => {
                let result = result(id, content(), told.exit_code, is_error);
                self.answer(build!(ToolResult { path: open.path, ..result }), out)
            }
        }
    }

    /// A `CommandExecution` item, or the event that came before it.
    pub(crate) fn command_ended(
        &mut self,
        item: &Node<'_>,
        cwd: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let own_id = call_id(item, out);
        if item.source.tag() == "unified_exec_interaction" || self.is_answered(&own_id) {
            return Ok(());
        }
        let command = match Action::of(item.command) {
            Some(Action::Shell(command)) => Some(command),
            _ => None,
        };
        let is_by_user = item.source.tag() == "user_shell";
        let id = if is_by_user { own_id } else { self.caller(own_id, command.iter()) };
        let partial = self.take_partial(&id);
        if self.open.remove(&id).is_none() && partial.is_none() {
            out.emit(Data::ToolCall(build!(ToolCall {
                call_id: id.clone(),
                name: if is_by_user { "user_shell" } else { "exec_command" }.to_owned(),
                arguments: item.command.content().unwrap_or_default(),
                kind: ToolKind::Shell,
                command,
                path: None,
                cwd: item.cwd.string().map(plain_path).or(cwd.map(str::to_owned)),
            })))?;
        }
        let whole = item.aggregated_output.str().unwrap_or_else(|| both_streams(item).into());
        self.echoes.note(&whole);
        // An interrupted command's item may be empty where the model was told why.
        let text = match &partial {
            Some(partial) if whole.is_empty() => partial.text.as_str(),
            _ => &whole,
        };
        let exit_code = item.exit_code.i64();
        let is_error = exit_code.map_or(has_failed(item), |code| code != 0);
        self.answer(result(id, text.into(), exit_code, is_error), out)
    }

    /// A `FileChange` item, or the event that came before it.
    pub(crate) fn patch_ended(
        &mut self,
        item: &Node<'_>,
        cwd: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let own_id = call_id(item, out);
        if self.is_answered(&own_id) {
            return Ok(());
        }
        let recorded = changes::recorded(item.changes, cwd);
        let id = self.caller(own_id, recorded.iter().map(|change| &change.path));
        let open = match self.open.remove(&id) {
            Some(open) => open,
            None => {
                let path = recorded.first().map(|change| change.path.clone());
                let paths: Vec<_> = recorded.iter().map(|change| &change.path).collect();
                out.emit(Data::ToolCall(build!(ToolCall {
                    call_id: id.clone(),
                    name: "apply_patch".to_owned(),
                    arguments: Content::of(&paths),
                    kind: ToolKind::Edit,
                    command: None,
                    path: path.clone(),
                    cwd: cwd.map(str::to_owned),
                })))?;
                OpenCall { path, ..OpenCall::default() }
            }
        };
        let text = both_streams(item);
        self.echoes.note(&text);
        let error = has_failed(item).then_some(text.as_str());
        let result = result(id, text.as_str().into(), None, error.is_some());
        self.end_patch(result, open, recorded, error, out)
    }

    fn end_patch(
        &mut self,
        result: ToolResult,
        open: OpenCall,
        recorded: Vec<FileChange>,
        error: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let call_id = Some(result.call_id.clone());
        self.answer(build!(ToolResult { path: open.path, ..result }), out)?;
        let changes = changes::proven(open.planned, recorded, error, open.cwd.as_deref());
        changes.into_iter().try_for_each(|change| {
            out.emit(Data::FileChange(Box::new(build!(FileChange {
                call_id: call_id.clone(),
                ..change
            }))))
        })
    }

    /// Without items, the log has no more output of a command that outlives its turn.
    pub(crate) fn end_turn(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        let expects_items = self.expects_items;
        self.finish_partials(|partial| !expects_items || partial.exit_code.is_some(), out)
    }

    pub(crate) fn finish(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        self.finish_partials(|_| true, out)
    }

    fn is_open(&self, id: &str) -> bool {
        self.open.get(id).is_some() || self.partials.iter().any(|partial| partial.call_id == id)
    }

    /// Some providers use an id again, for a new call.
    fn is_answered(&self, id: &str) -> bool {
        self.answered.contains(id) && !self.is_open(id)
    }

    /// The call that an item ends: the one with its id, or else the script that wraps it.
    fn caller<'a>(&self, own_id: String, mut subjects: impl Iterator<Item = &'a String>) -> String {
        if self.is_open(&own_id) {
            return own_id;
        }
        let wrapper = subjects.find_map(|subject| {
            let subject = fingerprint(subject);
            // A script that has not answered yet is likelier than one whose command was left running.
            let wrappers = self.wrappers.iter().filter(|(_, wrapped)| *wrapped == subject);
            wrappers.min_by_key(|(id, _)| self.open.get(id).is_none())
        });
        wrapper.filter(|(id, _)| self.is_open(id)).map_or(own_id, |(id, _)| id.clone())
    }

    fn answer(&mut self, result: ToolResult, out: &mut Emitter<'_>) -> Result<()> {
        self.close(&result.call_id);
        said::emit_result(result, "", None, out)
    }

    fn close(&mut self, id: &str) {
        self.answered.insert(id);
        self.wrappers.retain(|(wrapper, _)| wrapper != id);
    }

    fn take_partial(&mut self, id: &str) -> Option<PartialOutput> {
        let index = self.partials.iter().position(|partial| partial.call_id == id)?;
        Some(self.partials.remove(index))
    }

    /// Adds what a `write_stdin` collected to its command's output.
    fn extend_partial(&mut self, id: &str, told: &Output<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let Some(mut partial) = self.take_partial(id) else { return Ok(()) };
        partial.text.push_str(&told.text);
        partial.is_error = told.exit_code.is_some_and(|code| code != 0);
        if told.exit_code.is_some() && !self.expects_items {
            let content = partial.text.as_str().into();
            return self
                .answer(result(partial.call_id, content, told.exit_code, partial.is_error), out);
        }
        self.partials.push(PartialOutput {
            position: out.position(),
            exit_code: told.exit_code,
            ..partial
        });
        self.limit_partials(out)
    }

    fn limit_partials(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        let bytes = |partial: &PartialOutput| {
            partial.text.len() + partial.position.raw.as_ref().map_or(0, |raw| raw.json().len())
        };
        let is_full = self.partials.len() > MAX_OPEN_CALLS
            || self.partials.iter().map(bytes).sum::<usize>() > MAX_PARTIAL_BYTES;
        self.finish_partials(|_| is_full, out)
    }

    /// Emits as results the partial outputs that are final.
    fn finish_partials(
        &mut self,
        is_final: impl Fn(&PartialOutput) -> bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let released: Vec<_> = self.partials.extract_if(.., |partial| is_final(partial)).collect();
        for PartialOutput { call_id, position, text, exit_code, is_error, .. } in released {
            self.close(&call_id);
            let result = result(call_id, text.as_str().into(), exit_code, is_error);
            out.emit_at(position, Data::ToolResult(result))?;
        }
        Ok(())
    }
}

fn result(call_id: String, content: Content, exit_code: Option<i64>, is_error: bool) -> ToolResult {
    build!(ToolResult { call_id, content, is_error, exit_code, path: None })
}

/// A call with no id, such as a web search, is named after its line.
fn call_id(item: &Node<'_>, out: &Emitter<'_>) -> String {
    item.call().unwrap_or_else(|| format!("line-{}", out.position().line))
}

fn has_failed(item: &Node<'_>) -> bool {
    item.success.json() == "false" || !matches!(item.status.tag(), "" | "completed")
}

fn both_streams(item: &Node<'_>) -> String {
    [item.stdout, item.stderr].into_iter().filter_map(|stream| stream.str()).collect()
}
