//! Routes each row of a thread to the part that understands it.

use base::error::Result;
use base::recent::RecentSet;
use records::event::{Data, Origin};

use super::command::plain_path;
use super::lineage::{self, Lineage};
use super::messages::{Messages, Side};
use super::row::Node;
use super::thread::{self, Thread};
use super::tools::Tools;
use super::usage::UsageCounter;
use crate::{Emitter, Outline, Row, RowError};

/// How many of the folders that a thread was resumed in are remembered.
const MAX_FOLDERS: usize = 32;

#[derive(Default)]
pub(crate) struct Reader<'a> {
    /// The thread that the file is named after.
    named: Option<&'a str>,
    has_header: bool,
    local_start: Option<String>,
    thread: Thread,
    title: Option<String>,
    folders: Vec<String>,
    seen: RecentSet,
    lineage: Lineage,
    /// The ordinal of the latest row that was read.
    ordinal: Option<u64>,
    /// How many rows of the current turn have held user text.
    user_rows: u64,
    messages: Messages,
    tools: Tools,
    usage_counter: UsageCounter,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(named: Option<&'a str>) -> Self {
        let thread = Thread { id: named.map(str::to_owned), ..Thread::default() };
        Self { named, thread, ..Self::default() }
    }

    pub(crate) fn row(
        &mut self,
        line: &Row<'_>,
        out: &mut Emitter<'_>,
    ) -> std::result::Result<(), RowError> {
        let row = Node::parse(line.text)?;
        let is_inherited =
            row.ordinal.u64().is_some_and(|ordinal| ordinal < self.thread.first_ordinal);
        let mut is_new = !is_inherited && !self.is_repeat(&row, line.text);
        let node = row.innermost();
        self.messages.flush_pending(is_new.then_some(node), out)?;
        self.note_prompt();
        let is_copy = is_new && self.lineage.row(&row, out);
        if is_copy && self.thread.is_subagent {
            // A subagent is read with its parent, which has these rows.
            self.usage_counter.skip(row.body());
            is_new = false;
        }
        // A bare header's time is local, though it ends in Z.
        let timestamp = if row.kind.is_present() { row.timestamp.string() } else { None };
        if timestamp.is_none() && self.local_start.is_none() && row.is_header() {
            self.local_start =
                row.timestamp.str().map(|time| time.trim_end_matches('Z').to_owned());
        }
        out.begin_row(line, self.row_id(&row), timestamp);
        if is_new {
            self.note_settings(&row, line.line);
            self.ordinal = row.ordinal.u64();
            self.route(&row, is_copy, out)?;
            self.note_prompt();
        } else {
            out.unread_talk.understood();
        }
        if self.messages.has_pending() {
            return Ok(());
        }
        let kind = match row.kind.tag() {
            "" if row.is_header() => "session_meta",
            "" => row.record_type.tag(),
            kind => kind,
        };
        Ok(out.end_row(kind, if row.is_bare() { "" } else { node.kind.tag() })?)
    }

    fn note_prompt(&mut self) {
        if let Some(seq) = self.messages.new_prompt.take() {
            self.lineage.prompt(self.ordinal, seq);
        }
    }

    /// Older prompts have no id, but their turn has one that a copy keeps.
    fn row_id(&mut self, row: &Node<'_>) -> Option<String> {
        if lineage::is_turn_start(row) {
            self.user_rows = 0;
        }
        let node = row.innermost();
        let is_users = node.role.tag() == "user" || node.kind.tag() == "user_message";
        self.user_rows += u64::from(is_users);
        let turn_id = if is_users { self.lineage.turn_id.as_ref() } else { None };
        row.row_id().or_else(|| Some(format!("{}:{}", turn_id?, self.user_rows)))
    }

    /// Whether this very row was written before. With no time and no id, a person may have said it twice.
    fn is_repeat(&mut self, row: &Node<'_>, text: &str) -> bool {
        if let Some(ordinal) = row.ordinal.u64() {
            return !self.seen.insert((ordinal, row.timestamp.json(), text.len()));
        }
        let is_unique = [row.timestamp, row.id, row.call_id].iter().any(|field| field.is_present());
        is_unique && !self.seen.insert(text)
    }

    fn note_settings(&mut self, row: &Node<'_>, line: u64) {
        let body = row.body();
        if !self.has_header && thread::is_own_header(row, line, self.named) {
            self.has_header = true;
            self.thread = Thread::of_header(body);
            if body.forked_from_id.is_present()
                && self.thread.base.is_none()
                && self.thread.first_ordinal == 0
            {
                self.lineage.expect_replay(row);
            }
            self.messages.is_subagent = self.thread.is_subagent;
            self.tools.expects_items = self.thread.is_paginated;
            self.enter(self.thread.cwd.clone());
        } else if row.kind.tag() == "turn_context" {
            self.usage_counter.model = body.model.string().or(self.usage_counter.model.take());
            self.enter(body.cwd.string().map(plain_path));
        } else if self.folders.is_empty() {
            self.enter(thread::folder_hint(row));
        }
    }

    fn enter(&mut self, folder: Option<String>) {
        let Some(folder) = folder else { return };
        self.thread.cwd.get_or_insert_with(|| folder.clone());
        self.folders.retain(|earlier| *earlier != folder);
        if self.folders.len() == MAX_FOLDERS {
            self.folders.remove(0);
        }
        self.folders.push(folder);
    }

    fn route(&mut self, row: &Node<'_>, is_copy: bool, out: &mut Emitter<'_>) -> Result<()> {
        let copied_from = if is_copy { self.thread.forked_from.as_ref() } else { None };
        let scope = self.lineage.turn_id.as_ref().or(copied_from).or(self.thread.id.as_ref());
        let scope = scope.map_or("", String::as_str);
        let usage = match (row.kind.tag(), row.body().kind.tag()) {
            ("token_usage_record", _) => self.usage_counter.record(row.body(), scope),
            ("event_msg", "token_count") => {
                self.usage_counter.count(row.body(), scope, &self.thread)
            }
            ("session_meta", _) => {
                let end = row.body().history_base.end_ordinal_exclusive.u64();
                end.into_iter().for_each(|end| self.lineage.revert(end, out));
                None
            }
            ("event_msg", _) => return self.event(row.innermost(), out),
            ("compacted", _) => return self.messages.compacted(row.body(), out),
            (kind, _) if kind == "response_item" || row.is_bare() => {
                return self.response(row, out);
            }
            _ => None,
        };
        usage.map_or(Ok(()), |usage| out.emit(Data::Usage(usage)))
    }

    /// What the model saw or said.
    fn response(&mut self, row: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let item = row.body();
        match item.kind.tag() {
            "message" => self.messages.message(item, row.metadata.compaction_output.is_true(), out),
            "agent_message" => self.messages.agent_message(item, out),
            "reasoning" => self.messages.reasoning(Side::Model, item, out),
            "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" => {
                self.tools.call(item, self.folders.last().map(String::as_str), out)
            }
            "function_call_output" | "custom_tool_call_output" => self.tools.output(item, out),
            _ => Ok(()),
        }
    }

    /// What the interface showed. Paginated files spell the same things as items, with capitals.
    fn event(&mut self, event: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let cwd = self.folders.last().map(String::as_str);
        match event.kind.tag() {
            "user_message" | "UserMessage" => self.messages.prompt(event, out),
            "agent_message" | "AgentMessage" => self.messages.reply(Side::Screen, event, out),
            "agent_reasoning" | "agent_reasoning_raw_content" | "Reasoning" => {
                self.messages.reasoning(Side::Screen, event, out)
            }
            "exec_command_end" | "CommandExecution" => {
                self.messages.awaits_shell_echo |= event.source.tag() == "user_shell";
                self.tools.command_ended(event, cwd, out)
            }
            "patch_apply_end" | "FileChange" => self.tools.patch_ended(event, cwd, out),
            "task_complete" | "turn_complete" | "turn_aborted" => {
                self.messages.end_turn();
                self.tools.end_turn(out)?;
                let error = event.error.message.text();
                error.map_or(Ok(()), |error| out.message("system", Origin::Injected, error))
            }
            "task_started" | "turn_started" => {
                self.messages.begin_turn();
                Ok(())
            }
            "thread_rolled_back" => {
                self.lineage.roll_back(event.num_turns.u64().unwrap_or(0), out);
                Ok(())
            }
            "thread_name_updated" => {
                self.title = event.thread_name.string();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn finish(mut self, out: &mut Emitter<'_>) -> Result<Outline> {
        self.messages.flush_pending(None, out)?;
        self.tools.finish(out)?;
        self.lineage.finish(out);
        let is_helper = self.thread.is_subagent && self.thread.parent.is_none();
        let is_internal = is_helper || self.messages.is_title_thread;
        Ok(Outline {
            is_internal,
            is_not_resumable: is_internal,
            title: self.title.or(self.messages.brief).or(self.thread.agent_path),
            folders: self.folders,
            cwd: self.thread.cwd,
            branch: self.thread.branch,
            remote: self.thread.remote,
            forked_from: self.thread.forked_from,
            local_start: self.local_start,
            ..Outline::default()
        })
    }
}
