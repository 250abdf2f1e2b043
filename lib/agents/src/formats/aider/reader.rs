//! Aider's history as events. `#### ` marks what was typed, `> ` Aider's notes, and the rest is the
//! model's.

use base::content::{Content, ContentExt};
use base::error::Result;
use base::lines::Lines;
use base::paths::resolve_path;
use base::{id, time};
use records::build;
use records::event::{
    Data, Edit, FileChange, FileOp, Origin, Tokens, ToolCall, ToolKind, ToolResult,
};

use super::{LAUNCH, TYPED, launch_time};
use crate::reading::fields::emit_message;
use crate::reading::usage;
use crate::source::SourceFile;
use crate::{Emitter, Row};

/// What ends Aider's own lines, and tells them from a heading or a quote in a reply.
const ENDING: &str = "  ";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Speaker {
    Launch,
    Person,
    Aider,
    Model,
}

pub(super) fn read(file: &SourceFile, cwd: Option<String>, out: &mut Emitter<'_>) -> Result<()> {
    let mut reader = Reader { cwd, ..Reader::default() };
    let (mut speaker, mut start, mut passage) = (Speaker::Launch, 1, String::new());
    let (mut lines, mut ending) = (Lines::new(file.open_text()?), None);
    while let Some(line) = lines.next_line()? {
        let text = String::from_utf8_lossy(line.bytes);
        let text = text.trim_end_matches('\r');
        // The first such line is a note. An editor may have trimmed the spaces off all lines.
        if text.starts_with('>') {
            ending.get_or_insert(if text.ends_with(ENDING) { ENDING } else { "" });
        }
        let (next, words) = speaker_of(text, ending.unwrap_or(ENDING));
        if next != speaker || next == Speaker::Aider {
            reader.passage(speaker, &Row { line: start, text: passage.trim_matches('\n') }, out)?;
            (speaker, start) = (next, line.number);
            passage.clear();
        }
        if passage.is_empty() && words.is_empty() {
            start = line.number + 1;
        } else {
            passage.extend([words, "\n"]);
        }
    }
    reader.passage(speaker, &Row { line: start, text: passage.trim_matches('\n') }, out)
}

fn speaker_of<'a>(line: &'a str, ending: &str) -> (Speaker, &'a str) {
    let marked = |mark: &str| {
        let rest = line.strip_prefix(mark)?.strip_suffix(ending)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
    };
    match (marked(TYPED), marked(">")) {
        (Some(words), _) => (Speaker::Person, words),
        (_, Some(words)) => (Speaker::Aider, words.trim_end()),
        _ if line.starts_with(LAUNCH) => (Speaker::Launch, line),
        _ => (Speaker::Model, line),
    }
}

#[derive(Default)]
struct Reader {
    cwd: Option<String>,
    /// Only launches have a time, so each event takes its launch's.
    time: Option<String>,
    model: Option<String>,
    /// The latest reply, whose edits Aider confirms afterwards.
    reply: String,
}

impl Reader {
    fn passage(&mut self, speaker: Speaker, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let text = row.text;
        if text.trim().is_empty() {
            return Ok(());
        }
        if speaker == Speaker::Launch {
            let local = launch_time(text.as_bytes()).and_then(|time| time.parse().ok());
            let time = local.and_then(|local| time::local_zone().to_timestamp(local).ok());
            self.time = time.and_then(|time| time::from_millis(time.as_millisecond()));
        }
        let row_id = format!("{}:{}", self.time.as_deref().unwrap_or_default(), row.line);
        out.begin_row(row, None, self.time.clone());
        match speaker {
            Speaker::Launch => out.end_row("launch", ""),
            Speaker::Person => self.typed(text, row_id, out),
            Speaker::Aider => self.note(text, row_id, out),
            Speaker::Model => {
                text.clone_into(&mut self.reply);
                emit_message("assistant", Origin::Agent, Some(text.into()), out)
            }
        }
    }

    fn typed(&mut self, text: &str, id: String, out: &mut Emitter<'_>) -> Result<()> {
        self.reply.clear();
        let (word, rest) = text.split_once([' ', '\n']).unwrap_or((text, ""));
        match word {
            "/run" | "/test" => self.command(rest, id, out),
            "<blank>" => out.end_row("input", "blank"),
            "/git" => self.command(&format!("git {rest}"), id, out),
            "/ask" | "/code" | "/architect" | "/context" if !rest.is_empty() => {
                emit_message("user", Origin::Human, Some(text.into()), out)
            }
            _ if text.starts_with('!') => self.command(&text[1..], id, out),
            // The other commands are for Aider, and never reach the model.
            _ if word.starts_with('/') && !word[1..].contains('/') => {
                emit_message("user", Origin::Injected, Some(text.into()), out)
            }
            _ => emit_message("user", Origin::Human, Some(text.into()), out),
        }
    }

    /// The history has neither a command's output nor its exit code.
    fn command(&self, command: &str, call_id: String, out: &mut Emitter<'_>) -> Result<()> {
        let (name, command) = ("run".to_owned(), command.trim());
        out.emit(Data::ToolCall(build!(ToolCall {
            call_id: call_id.clone(),
            name,
            kind: ToolKind::Shell,
            arguments: command.into(),
            command: Some(command.to_owned()),
            cwd: self.cwd.clone(),
        })))?;
        out.emit(Data::ToolResult(build!(ToolResult { call_id })))
    }

    fn note(&mut self, text: &str, id: String, out: &mut Emitter<'_>) -> Result<()> {
        if let Some(model) = text.strip_prefix("Model: ").or(text.strip_prefix("Main model: ")) {
            self.model = model.split(' ').next().map(str::to_owned);
        } else if let Some(counts) = text.strip_prefix("Tokens: ") {
            let reply_id = id::digest(format!("{id}{}", self.reply).as_bytes());
            return out.emit(usage::event(Some(reply_id), self.model.clone(), tokens(counts)));
        } else if let Some(file) = text.strip_prefix("Applied edit to ") {
            return self.applied(file, id, out);
        } else if let Some(command) = text.strip_prefix("Running ") {
            return self.command(command, id, out);
        }
        emit_message("system", Origin::Injected, Some(text.into()), out)
    }

    fn applied(&self, file: &str, call_id: String, out: &mut Emitter<'_>) -> Result<()> {
        let (path, edits) = (resolve_path(self.cwd.as_deref(), file), edits_of(&self.reply, file));
        let (name, call_path) = ("edit".to_owned(), Some(path.clone()));
        out.emit(Data::ToolCall(build!(ToolCall {
            call_id: call_id.clone(),
            name,
            kind: ToolKind::Edit,
            arguments: Content::of(&serde_json::json!({"path": file, "edits": edits})),
            path: call_path.clone(),
            cwd: self.cwd.clone(),
        })))?;
        let content = format!("Applied edit to {file}").into();
        out.emit(Data::ToolResult(build!(ToolResult {
            call_id: call_id.clone(),
            content,
            path: call_path
        })))?;
        // The other edit formats are not read, so their changes are only known to have happened.
        let change = build!(FileChange {
            op: FileOp::Edit,
            path,
            call_id: Some(call_id),
            uncertain: edits.is_empty()
        });
        out.emit(Data::FileChange(Box::new(build!(FileChange { edits, ..change }))))
    }
}

/// The SEARCH/REPLACE blocks for a file. Its name is on one of the lines before each.
fn edits_of(reply: &str, file: &str) -> Vec<Edit> {
    let (mut edits, mut named, mut lines) = (Vec::new(), "", reply.lines());
    let mut latest = "";
    while let Some(line) = lines.next() {
        if !(line.starts_with("<<<<<") && line.ends_with(" SEARCH")) {
            if !line.starts_with("```") {
                latest = line.trim_matches(['`', '*', '#', ':', ' ']);
            }
            continue;
        }
        if !latest.is_empty() && (latest == file || !latest.contains(' ')) {
            named = latest;
        }
        let mut until = |is_end: fn(&str) -> bool| -> Content {
            let block = lines.by_ref().take_while(|line| !is_end(line));
            block.flat_map(|line| [line, "\n"]).collect::<String>().into()
        };
        let old = until(|line| line.trim_end() == "=======");
        let new = until(|line| line.starts_with(">>>>>") && line.ends_with(" REPLACE"));
        if named == file {
            edits.push(build!(Edit { old, new }));
        }
        latest = "";
    }
    edits
}

/// From `2.5k sent, 1.1k cache write, 59 received.` Aider rounds counts above a thousand.
fn tokens(counts: &str) -> Tokens {
    let count = |label: &str| {
        let (before, _) = counts.split_once(&format!(" {label}"))?;
        let number = before.rsplit(' ').next()?;
        let factor = if number.ends_with('k') { 1e3 } else { 1.0 };
        Some((number.trim_end_matches('k').parse::<f64>().ok()? * factor).round() as u64)
    };
    let [sent, output_tokens, cache_read_tokens, cache_write_tokens] =
        ["sent", "received", "cache hit", "cache write"].map(|label| count(label).unwrap_or(0));
    let input_tokens = sent.saturating_sub(cache_read_tokens).saturating_sub(cache_write_tokens);
    build!(Tokens { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens })
}
