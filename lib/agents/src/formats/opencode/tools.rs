//! What OpenCode's tools answered, and what that proves about files.

use base::content::Content;
use records::event::{FileChange, FileOp, ToolCall, ToolKind};

use super::row::{Details, State};
use crate::reading::fields::{first, object, text_of};
use crate::reading::text::without_line_numbers;
use crate::reading::tools::{self, ToolOutput};

pub(super) fn answer(call: &ToolCall, state: &State<'_>) -> ToolOutput {
    let metadata = &*state.metadata;
    let error = first([object::<Details<'_>>(state.error).message, state.error]);
    let content = state.output.content().or_else(|| error.content());
    let content = content.or_else(|| text_of(state.content)).unwrap_or_default();
    let mut changes = tools::requested_changes(call, |change| {
        let patch = metadata.files.list.first().map(|file| file.patch).unwrap_or_default();
        change.diff = tools::hunks(first([metadata.diff, patch]));
        let is_new = metadata.exists.json() == "false" || content.text().starts_with("Created ");
        change.created = change.op == FileOp::Write && is_new;
        change.exact = change.created;
    });
    if call.kind == ToolKind::Read {
        changes.extend(displayed(call, state).or_else(|| numbered(call, state, &content)));
    }
    let is_error = state.status.tag() == "error";
    ToolOutput { content, is_error, exit_code: metadata.exit.i64(), changes }
}

/// Version 1 keeps what a read saw without its line numbers.
fn displayed(call: &ToolCall, state: &State<'_>) -> Option<FileChange> {
    let display = &*state.metadata.display;
    let (start, total) = (display.line_start.u64()?, display.total_lines.u64()?);
    tools::lines_read(call, &display.text.str()?, start, total)
}

/// Version 2 gives the file's length only by saying that the read was not cut short.
fn numbered(call: &ToolCall, state: &State<'_>, output: &Content) -> Option<FileChange> {
    let output = output.text();
    let (heading, lines) = output.split_once('\n')?;
    let (start, text) = without_line_numbers(lines, ": ")?;
    if !heading.starts_with("Read file ") || state.metadata.truncated.json() != "false" {
        return None;
    }
    tools::lines_read(call, &text, start, start.checked_add(text.matches('\n').count() as u64)?)
}
