//! Tool calls and their results.

use base::content::{Content, ContentExt};
use base::error::Result;
use base::json::Field;
use base::paths::resolve_path;
use base::recent::RecentMap;
use records::build;
use records::event::{Data, FileChange, ToolCall, ToolKind, ToolResult};
use serde_json::Value;

use super::backups::Backups;
use super::changes;
use super::row::{Block, Details, Input};
use super::speaker::element;
use crate::Emitter;
use crate::reading::said;
use crate::source::Files;

/// More spilled output than this stays in the library, but is not put into one event.
const MAX_SPILLED_BYTES: u64 = 16 << 20;

/// A call that awaits its result.
pub(crate) struct PendingCall {
    pub name: String,
    pub kind: ToolKind,
    pub path: Option<String>,
    /// The arguments of a call that changes a file. A subagent's result does not repeat them.
    pub input: Option<Content>,
    /// Whether a read asked for a number of lines.
    pub has_limit: bool,
    in_background: bool,
}

pub(crate) struct Tools<'a> {
    files: &'a Files,
    pub backups: Backups<'a>,
    pending: RecentMap<PendingCall>,
    /// The id given to a `!` command whose output has not come yet.
    typed_command: Option<String>,
    /// The branch that the session moved to since the last call.
    pub new_branch: Option<String>,
}

impl<'a> Tools<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self {
            files,
            backups: Backups::new(files),
            pending: RecentMap::default(),
            typed_command: None,
            new_branch: None,
        }
    }

    pub(crate) fn call(
        &mut self,
        block: &Block<'_>,
        cwd: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let (call_id, name) =
            (block.id.string().unwrap_or_default(), block.name.string().unwrap_or_default());
        let kind = match name.as_str() {
            "Bash" | "PowerShell" => ToolKind::Shell,
            "Read" | "NotebookRead" => ToolKind::Read,
            "Write" => ToolKind::Write,
            "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
            "Task" | "Agent" => ToolKind::Agent,
            _ => ToolKind::Other,
        };
        let input: Input<'_> = block.input.parse().unwrap_or_default();
        let path = input
            .file_path
            .string()
            .or_else(|| input.notebook_path.string())
            .map(|path| resolve_path(cwd, &path));
        out.emit(Data::ToolCall(build!(ToolCall {
            call_id: call_id.clone(),
            name: name.clone(),
            arguments: block.input.content().unwrap_or_default(),
            kind,
            command: if kind == ToolKind::Shell { input.command.string() } else { None },
            path: path.clone(),
            cwd: cwd.map(str::to_owned),
            branch: self.new_branch.take(),
        })))?;
        // Delivering the event frees its copy of the arguments before they are copied again.
        out.delay_events(false)?;
        let changes_file = matches!(kind, ToolKind::Write | ToolKind::Edit);
        let kept = if changes_file { block.input } else { Field::default() };
        let pending = PendingCall {
            name,
            kind,
            path,
            input: kept.content(),
            has_limit: input.limit.is_present(),
            in_background: input.run_in_background.is_true(),
        };
        self.pending.insert(call_id, pending, kept.json().len());
        Ok(())
    }

    pub(crate) fn result(
        &mut self,
        block: &Block<'_>,
        details: Option<&Details<'_>>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let call_id = block.tool_use_id.string().unwrap_or_default();
        let call = self.pending.remove(&call_id);
        let is_error = block.is_error.is_true();
        let shown = output(block.content);
        let is_shell = match &call {
            Some(call) => call.kind == ToolKind::Shell,
            None => details.is_some_and(|details| details.stdout.is_present()),
        };
        let in_background = call.as_ref().is_some_and(|call| call.in_background);
        let has_exited = is_shell && (is_error || !in_background);
        let exit_code = if has_exited { exit_code(&shown, is_error, details) } else { None };
        let content = self.spilled(&shown, details).unwrap_or(shown);
        let path = call.as_ref().and_then(|call| call.path.clone());
        let change = match &call {
            Some(call) if !is_error => changes::of(call, &content, details, out.detail),
            _ => None,
        };
        let result =
            build!(ToolResult { call_id: call_id.clone(), content, is_error, exit_code, path });
        let tool = call.as_ref().map_or("", |call| &call.name);
        said::emit_result(result, tool, details.and_then(answers), out)?;
        let Some(change) = change else { return Ok(()) };
        self.backups.note(&change);
        out.emit(Data::FileChange(Box::new(build!(FileChange {
            call_id: Some(call_id),
            ..change
        }))))
    }

    /// The whole of an output that the transcript only previews.
    fn spilled(&self, shown: &Content, details: Option<&Details<'_>>) -> Option<Content> {
        if !shown.json().starts_with("\"<persisted-output>") {
            return None;
        }
        let named_in_preview =
            || Some(shown.text().split_once("saved to: ")?.1.lines().next()?.trim().to_owned());
        let path = details
            .and_then(|details| details.persisted_output_path.string())
            .or_else(named_in_preview)?;
        // Only the base name is used, so a transcript cannot name a file outside its session.
        let file = self.files.get(&format!("tool-results/{}", path.rsplit(['/', '\\']).next()?));
        match file.and_then(|file| file.read(MAX_SPILLED_BYTES).ok()) {
            Some(bytes) => Some(String::from_utf8_lossy(&bytes).as_ref().into()),
            // A fork does not get the original's files, but its row holds more than the preview.
            None => {
                details?.stdout.text().filter(|stdout| stdout.json().len() > shown.json().len())
            }
        }
    }

    /// Reads a `!` command that the person ran, or its output. False for any other text.
    pub(crate) fn typed_command(
        &mut self,
        text: &str,
        row_id: &str,
        cwd: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<bool> {
        if !text.starts_with("<bash-") {
            return Ok(false);
        }
        if text.starts_with("<bash-input>")
            && let Some(command) = element(text, "bash-input")
        {
            let call_id = self.typed_command.insert(row_id.to_owned()).clone();
            out.emit(Data::ToolCall(build!(ToolCall {
                call_id,
                name: "user_shell".to_owned(),
                arguments: Content::of(&serde_json::json!({ "command": command })),
                kind: ToolKind::Shell,
                command: Some(command.to_owned()),
                path: None,
                cwd: cwd.map(str::to_owned),
                branch: self.new_branch.take(),
            })))?;
            return Ok(true);
        }
        let Some(call_id) = self.typed_command.take() else { return Ok(false) };
        if !text.starts_with("<bash-std") {
            return Ok(false);
        }
        let streams = ["bash-stdout", "bash-stderr"].map(|tag| element(text, tag).unwrap_or(""));
        let content = streams.join("\n").trim().into();
        out.emit(Data::ToolResult(build!(ToolResult { call_id, content })))?;
        Ok(true)
    }
}

/// The answers to the agent's questions, and the notes that the person added to them.
fn answers(details: &Details<'_>) -> Option<Value> {
    let annotations: serde_json::Map<String, Value> =
        details.annotations.parse().unwrap_or_default();
    let notes = annotations.values().map(|annotation| annotation["notes"].clone());
    Some(std::iter::once(details.answers.parse()?).chain(notes).collect())
}

/// A result's content as one string. An image is named, not copied.
fn output(content: Field<'_>) -> Content {
    if let Some(text) = content.text() {
        return text;
    }
    let describe = |block: &Block<'_>| {
        block.text.string().unwrap_or_else(|| format!("[{}]", block.kind.tag()))
    };
    match content.parse::<Vec<Block<'_>>>() {
        Some(blocks) => blocks.iter().map(describe).collect::<Vec<_>>().join("\n").into(),
        None => content.json().into(),
    }
}

/// No field holds the exit code: a failure's text opens with the code, and a plain success means 0.
fn exit_code(shown: &Content, is_error: bool, details: Option<&Details<'_>>) -> Option<i64> {
    if is_error {
        let text = shown.json().strip_prefix('"')?;
        let code = text.strip_prefix("Error: ").unwrap_or(text).strip_prefix("Exit code ")?;
        return code.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok();
    }
    match details {
        Some(details)
            if details.interrupted.is_true() || details.background_task_id.is_present() =>
        {
            None
        }
        // Claude Code explains the status 1 of grep, diff and test, and counts it as success.
        Some(details) if details.return_code_interpretation.is_present() => Some(1),
        _ => Some(0),
    }
}
