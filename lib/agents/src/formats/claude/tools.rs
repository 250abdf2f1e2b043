//! Tool calls and their results.

use base::content::{Content, ContentExt};
use base::error::Result;
use base::json::Field;
use base::paths::resolve_path;
use base::recent::RecentMap;
use records::build;
use records::event::{Data, FileChange, ToolCall, ToolKind, ToolResult};

use super::backups::Backups;
use super::changes;
use super::row::{Block, Details, Input};
use super::speaker::element;
use crate::Emitter;
use crate::source::Files;

/// More spilled output than this stays in the library, but is not put into one event.
const SPILL_LIMIT: u64 = 16 << 20;

/// A call that awaits its result.
pub struct Pending {
    pub name: String,
    pub kind: ToolKind,
    pub path: Option<String>,
    /// The arguments of a call that changes a file. A subagent's result does not repeat them.
    pub input: Option<Content>,
    /// Whether a read asked for a number of lines.
    pub has_limit: bool,
    in_background: bool,
}

pub struct Tools<'a> {
    files: &'a Files,
    pub backups: Backups<'a>,
    pending: RecentMap<Pending>,
    /// The id given to a `!` command whose output has not come yet.
    typed_command: Option<String>,
}

impl<'a> Tools<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self {
            files,
            backups: Backups::new(files),
            pending: RecentMap::default(),
            typed_command: None,
        }
    }

    pub fn call(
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
            command: input.command.string().filter(|_| kind == ToolKind::Shell),
            path: path.clone(),
            cwd: cwd.map(str::to_owned),
        })))?;
        // The event goes before its arguments are copied again.
        out.hold_events(false)?;
        let kept = Some(block.input)
            .filter(|_| matches!(kind, ToolKind::Write | ToolKind::Edit))
            .unwrap_or_default();
        let pending = Pending {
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

    pub fn result(
        &mut self,
        block: &Block<'_>,
        details: Option<&Details<'_>>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let call_id = block.tool_use_id.string().unwrap_or_default();
        let call = self.pending.remove(&call_id);
        let is_error = block.is_error.is_true();
        let shown = output(block.content);
        let is_shell =
            call.as_ref().map_or(details.is_some_and(|it| it.stdout.is_present()), |it| {
                it.kind == ToolKind::Shell
            });
        let in_background = call.as_ref().is_some_and(|call| call.in_background);
        let exit_code = exit_code(&shown, is_error, details)
            .filter(|_| is_shell && (is_error || !in_background));
        let content = self.spilled(&shown, details).unwrap_or(shown);
        let path = call.as_ref().and_then(|call| call.path.clone());
        let change = call
            .filter(|_| !is_error)
            .and_then(|call| changes::of(&call, &content, details, out.detail));
        out.emit(Data::ToolResult(build!(ToolResult {
            call_id: call_id.clone(),
            content,
            is_error,
            exit_code,
            path,
        })))?;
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
        match file.and_then(|file| file.read(SPILL_LIMIT).ok()) {
            Some(bytes) => Some(String::from_utf8_lossy(&bytes).as_ref().into()),
            // A fork does not get the original's files, but its row holds more than the preview.
            None => {
                details?.stdout.text().filter(|stdout| stdout.json().len() > shown.json().len())
            }
        }
    }

    /// Reads a `!` command that the person ran, or its output. False for any other text.
    pub fn typed_command(
        &mut self,
        text: &str,
        row_id: &str,
        cwd: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<bool> {
        if !text.starts_with("<bash-") {
            return Ok(false);
        }
        if let Some(command) =
            element(text, "bash-input").filter(|_| text.starts_with("<bash-input>"))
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
            })))?;
            return Ok(true);
        }
        let Some(call_id) = self.typed_command.take().filter(|_| text.starts_with("<bash-std"))
        else {
            return Ok(false);
        };
        let streams = ["bash-stdout", "bash-stderr"].map(|tag| element(text, tag).unwrap_or(""));
        let content = streams.join("\n").trim().into();
        out.emit(Data::ToolResult(build!(ToolResult { call_id, content })))?;
        Ok(true)
    }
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

/// There is no field for it: a failure's text opens with the code, and a plain success means 0.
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
