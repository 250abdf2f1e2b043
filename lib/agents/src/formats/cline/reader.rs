//! Cline's messages as events.

use base::error::Result;
use base::json::{self, Field, Shape};
use base::paths::resolve_path;
use records::build;
use records::event::{FileChange, FileOp, Origin, ToolCall, ToolKind, Via};
use serde::Deserialize;

use super::Header;
use crate::Emitter;
use crate::reading::fields::{self, Block, emit_message, first, list, object};
use crate::reading::items::each_item;
use crate::reading::text::{inside_tag, without_line_numbers};
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::reading::usage;
use crate::source::SourceFile;

const TOOLS: &[(&str, ToolKind)] = &[
    ("run_commands", ToolKind::Shell),
    ("read_files", ToolKind::Read),
    ("editor", ToolKind::Edit),
    ("spawn_agent", ToolKind::Agent),
];

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Message<'a> {
    id: Field<'a>,
    role: Field<'a>,
    ts: Field<'a>,
    content: Field<'a>,
    model_info: Shape<Details<'a>>,
    metrics: Shape<Details<'a>>,
    metadata: Shape<Details<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Details<'a> {
    id: Field<'a>,
    kind: Field<'a>,
    input_tokens: Field<'a>,
    output_tokens: Field<'a>,
    cache_read_tokens: Field<'a>,
    cache_write_tokens: Field<'a>,
}

/// A call's arguments, or its result.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Tool<'a> {
    commands: Field<'a>,
    files: Field<'a>,
    old_text: Field<'a>,
    new_text: Field<'a>,
    insert_line: Field<'a>,
    start_line: Field<'a>,
    end_line: Field<'a>,
    result: Field<'a>,
    text: Field<'a>,
    error: Field<'a>,
    success: Field<'a>,
}

pub(super) fn read(file: &SourceFile, cwd: Option<String>, out: &mut Emitter<'_>) -> Result<()> {
    let mut reader = Reader { calls: Calls::with_tools(TOOLS), is_subagent: false };
    reader.calls.cwd = cwd;
    each_item(file, out, |row, out| {
        let message: Message<'_> = json::parse(row.text)?;
        out.begin_row(row, message.id.string(), fields::timestamp(message.ts));
        if !message.role.is_present() {
            reader.is_subagent |= json::parse::<Header<'_>>(row.text)?.agent.tag() == "subagent";
            return Ok(out.end_row("session", "")?);
        }
        reader.message(&message, out)?;
        Ok(out.end_row("message", message.role.tag())?)
    })
}

struct Reader {
    calls: Calls,
    is_subagent: bool,
}

impl Reader {
    fn message(&mut self, message: &Message<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let mut blocks = list::<Block<'_>>(message.content);
        if message.content.text().is_some() {
            blocks.push(Block { text: message.content, ..Block::default() });
        }
        for block in &blocks {
            match (block.kind.tag(), block.text.str()) {
                ("tool_use", _) => self.call(block, out)?,
                ("tool_result", _) => self.result(block, out)?,
                _ if message.role.tag() == "assistant" => block.emit(out)?,
                (_, Some(text)) if message.metadata.kind.tag() == "compaction_summary" => {
                    out.message_via(Via::Compaction, (*text).into())?;
                }
                (_, Some(text)) => self.prompt(&text, out)?,
                _ => {}
            }
        }
        if !message.metrics.is_object {
            return Ok(());
        }
        let counts = &*message.metrics;
        let cache = [counts.cache_read_tokens, counts.cache_write_tokens];
        let tokens = usage::with_cache_in_input([
            counts.input_tokens,
            counts.output_tokens,
            cache[0],
            cache[1],
        ]);
        out.emit(usage::event(message.id.string(), message.model_info.id.string(), tokens))
    }

    fn prompt(&self, text: &str, out: &mut Emitter<'_>) -> Result<()> {
        let origin = fields::prompt_origin(self.is_subagent);
        match inside_tag(text, "user_input").or_else(|| inside_tag(text, "user_command")) {
            Some((typed, around)) => {
                emit_message("user", origin, Some(typed.into()), out)?;
                emit_message("user", Origin::Injected, Some(around.into()), out)
            }
            None if self.is_subagent => emit_message("user", origin, Some(text.into()), out),
            None => emit_message("user", Origin::Injected, Some(text.into()), out),
        }
    }

    /// One call may run several commands or read several files. Each becomes a call of its own.
    fn call(&mut self, block: &Block<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let (name, given) = (block.name.tag(), object::<Tool<'_>>(block.arguments));
        let items: Vec<Field<'_>> =
            first([given.commands, given.files]).parse().unwrap_or_default();
        if items.is_empty() || !matches!(name, "run_commands" | "read_files") {
            return self.calls.call_with(
                numbered(block.id, 0),
                name,
                block.arguments,
                out,
                |call| {
                    if call.kind == ToolKind::Shell {
                        call.command = given.commands.string().or(call.command.take());
                    } else if name == "editor"
                        && !first([given.old_text, given.insert_line]).is_present()
                    {
                        call.kind = ToolKind::Write;
                    }
                },
            );
        }
        for (index, &item) in items.iter().enumerate() {
            self.calls.call_with(numbered(block.id, index), name, item, out, |call| {
                match (call.kind, item.string()) {
                    (ToolKind::Shell, Some(command)) => call.command = Some(command),
                    (_, Some(path)) => call.path = Some(resolve_path(call.cwd.as_deref(), &path)),
                    _ => {}
                }
                if items.len() == 1 {
                    call.arguments = block.arguments.content().unwrap_or_default();
                }
            })?;
        }
        Ok(())
    }

    /// A result is a list with an item for each of those, or one item as JSON in a string.
    fn result(&mut self, block: &Block<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let text = block.content.str().unwrap_or_default();
        let value = json::parse::<Field<'_>>(&text).unwrap_or(block.content);
        let mut items = value.parse::<Vec<Field<'_>>>().unwrap_or_default();
        let has_item_each = |count: usize| {
            count == 1
                || count > 1 && self.calls.is_waiting(&numbered(block.tool_use_id, count - 1))
        };
        if !has_item_each(items.len()) {
            items = vec![value];
        }
        for (index, item) in items.into_iter().enumerate() {
            self.calls.result(numbered(block.tool_use_id, index), out, |call| {
                answer(call, item, block.is_error.is_true())
            })?;
        }
        Ok(())
    }
}

fn numbered(id: Field<'_>, index: usize) -> String {
    if index == 0 { id.tag().to_owned() } else { format!("{}:{index}", id.tag()) }
}

fn answer(call: &ToolCall, item: Field<'_>, is_error: bool) -> ToolOutput {
    let result: Tool<'_> = object(item);
    let said = [result.result, result.error, result.text, item];
    let content = said.into_iter().find(|field| !matches!(field.json(), "" | "\"\""));
    let content = content.and_then(Field::content).unwrap_or_default();
    let exit_code = match call.kind {
        ToolKind::Shell if result.success.is_true() => Some(0),
        ToolKind::Shell => result
            .error
            .tag()
            .rsplit_once("exited with code ")
            .and_then(|(_, code)| code.parse().ok()),
        _ => None,
    };
    let changes =
        if result.success.is_true() { changes(call, &content.text()) } else { Vec::new() };
    let is_error = is_error || result.success.json() == "false";
    ToolOutput { content, is_error, exit_code, changes }
}

fn changes(call: &ToolCall, output: &str) -> Vec<FileChange> {
    let given: Tool<'_> = json::parse(call.arguments.json()).unwrap_or_default();
    let base = || Some(build!(FileChange { path: call.path.clone()? }));
    let change = match call.kind {
        ToolKind::Read => {
            let files = list::<Tool<'_>>(given.files);
            let asked = files.first().unwrap_or(&given);
            let is_whole = !first([asked.start_line, asked.end_line]).is_present();
            let lines = without_line_numbers(output, " | ").filter(|_| is_whole);
            lines.and_then(|(start, text)| {
                tools::lines_read(call, &text, start, text.split('\n').count() as u64)
            })
        }
        // Whatever else was asked, a file that was missing is given the new text.
        _ if output.starts_with("File created") => base().map(|base| {
            let content = given.new_text.text();
            build!(FileChange { op: FileOp::Write, content, created: true, exact: true, ..base })
        }),
        _ if call.name == "editor" && !given.old_text.is_present() => {
            base().map(|base| build!(FileChange { op: FileOp::Edit, uncertain: true, ..base }))
        }
        _ => return tools::requested_changes(call, |_| {}),
    };
    Vec::from_iter(change)
}
