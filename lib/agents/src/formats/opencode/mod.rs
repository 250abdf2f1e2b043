//! OpenCode, from `opencode export`. Its database holds credentials too, and is never opened.

use base::content::Content;
use base::error::Result;
use base::json::{Field, Shape};
use base::recent::RecentSet;
use records::build;
use records::event::{Data, FileOp, Origin, Tokens, ToolCall, Usage};
use serde::Deserialize;

use crate::reading::fields::{self, count, emit_message, first, object};
use crate::reading::items::{each_item, find_header, find_item};
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::source::Files;
use crate::{About, Adapter, Agent, Emitter, Head, Identity, Outline, Row};

/// The session, or a message.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Item<'a> {
    info: Shape<Info<'a>>,
    parts: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Info<'a> {
    id: Field<'a>,
    #[serde(rename = "parentID")]
    parent_id: Field<'a>,
    title: Field<'a>,
    directory: Field<'a>,
    role: Field<'a>,
    #[serde(rename = "modelID")]
    model_id: Field<'a>,
    time: Shape<Times<'a>>,
    tokens: Shape<Counts<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Times<'a> {
    created: Field<'a>,
    completed: Field<'a>,
    start: Field<'a>,
    end: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Counts<'a> {
    input: Field<'a>,
    output: Field<'a>,
    reasoning: Field<'a>,
    cache: Field<'a>,
    read: Field<'a>,
    write: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    id: Field<'a>,
    text: Field<'a>,
    synthetic: Field<'a>,
    time: Shape<Times<'a>>,
    tool: Field<'a>,
    #[serde(rename = "callID")]
    call_id: Field<'a>,
    state: Shape<State<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct State<'a> {
    status: Field<'a>,
    input: Field<'a>,
    output: Field<'a>,
    error: Field<'a>,
    metadata: Shape<Metadata<'a>>,
    time: Shape<Times<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Metadata<'a> {
    exit: Field<'a>,
    diff: Field<'a>,
    exists: Field<'a>,
    display: Shape<Display<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Display<'a> {
    text: Field<'a>,
    line_start: Field<'a>,
    total_lines: Field<'a>,
}

fn session(text: &str) -> Option<Identity> {
    let Item { info, .. } = base::json::parse(text).ok()?;
    let id = info.id.string().filter(|id| id.starts_with("ses_"))?;
    let parent = info.parent_id.string();
    Some(Identity { parent, ..fields::identity(Some(id), info.directory.string()) })
}

pub(crate) struct OpenCode;

impl Agent for OpenCode {
    fn about(&self) -> About<'_> {
        About {
            id: "opencode",
            alias: None,
            version: "1",
            format: "opencode-export-json",
            description: "OpenCode sessions, from 'opencode export'",
        }
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(["opencode", "--session", external_id].map(str::to_owned).into())
    }
}

impl Adapter for OpenCode {
    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let Item { info, parts } = base::json::parse(text).ok()?;
            (info.id.tag().starts_with("ses_") || (info.role.is_present() && parts.is_present()))
                .then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        find_header(&files.transcript, head, session).unwrap_or_default()
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let mut reader = Reader::default();
        each_item(&files.transcript, out, |row, out| {
            Ok(reader.item(&base::json::parse(row.text)?, row, out)?)
        })?;
        Ok(Outline { title: reader.title, cwd: reader.calls.cwd, ..Outline::default() })
    }
}

#[derive(Default)]
struct Reader {
    title: Option<String>,
    is_subagent: bool,
    calls: Calls,
    seen: RecentSet,
}

impl Reader {
    fn item(&mut self, item: &Item<'_>, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let info = &*item.info;
        let is_new = info.id.string().is_none_or(|id| self.seen.insert(id));
        if !(info.role.is_present() && is_new) {
            out.begin_row(row, info.id.string(), fields::timestamp(info.time.created));
            if !info.directory.is_present() {
                return out.end_row("message", info.role.tag());
            }
            // Until a model has named it, a session's title is its time.
            self.title = info.title.string().filter(|title| !title.starts_with("New session - "));
            self.is_subagent = info.parent_id.is_present();
            self.calls.cwd = info.directory.string();
            return out.end_row("session", "");
        }
        let (mut line, mut counted) = (row.line, 0);
        for part in item.parts.parse::<Vec<Field<'_>>>().unwrap_or_default() {
            // A part is a row of its own, on the line where its text begins.
            let start = part.json().as_ptr().addr().saturating_sub(row.text.as_ptr().addr());
            let skipped = row.text.as_bytes().get(counted..start).unwrap_or_default();
            line += memchr::memchr_iter(b'\n', skipped).count() as u64;
            counted = counted.max(start);
            self.part(&object(part), info, &Row { line, text: part.json() }, out)?;
        }
        if info.tokens.is_object {
            let time = fields::timestamp(first([info.time.completed, info.time.created]));
            out.begin_row(row, info.id.string(), time);
            out.emit(usage(info))?;
        }
        Ok(())
    }

    fn part(
        &mut self,
        part: &Part<'_>,
        message: &Info<'_>,
        row: &Row<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let state = &*part.state;
        let start = first([part.time.start, state.time.start, message.time.created]);
        out.begin_row(row, part.id.string(), fields::timestamp(start));
        match (part.kind.tag(), message.role.tag()) {
            ("text", "user") if part.synthetic.is_true() => {
                emit_message("user", Origin::Injected, part.text.text(), out)?;
            }
            ("text", "user") => emit_message(
                "user",
                fields::prompt_origin(self.is_subagent),
                typed(part.text),
                out,
            )?,
            ("text", _) => emit_message("assistant", Origin::Agent, part.text.text(), out)?,
            ("reasoning", _) => {
                emit_message("assistant", Origin::Reasoning, part.text.text(), out)?
            }
            ("tool", _) => {
                let id = part.call_id.string().unwrap_or_default();
                self.calls.call(id.clone(), part.tool.tag(), state.input, out)?;
                if matches!(state.status.tag(), "completed" | "error") {
                    out.begin_row(row, part.id.string(), fields::timestamp(state.time.end));
                    self.calls.result(id, out, |call| answer(call, state))?;
                }
            }
            _ => {}
        }
        out.end_row(part.kind.tag(), "")
    }
}

/// `opencode run` puts quotes around an argument that has a space in it.
fn typed(prompt: Field<'_>) -> Option<Content> {
    let prompt = prompt.str()?;
    let inner = prompt.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_one_argument =
        |inner: &&str| inner.contains(' ') && !inner.replace("\\\"", "").contains('"');
    Some(
        inner
            .filter(is_one_argument)
            .map_or((*prompt).into(), |argument| argument.replace("\\\"", "\"").into()),
    )
}

/// The recorded output leaves out the reasoning.
fn usage(message: &Info<'_>) -> Data {
    let (counts, cache) = (&message.tokens, object::<Counts<'_>>(message.tokens.cache));
    let tokens = build!(Tokens {
        input_tokens: count(counts.input),
        output_tokens: count(counts.output).saturating_add(count(counts.reasoning)),
        cache_read_tokens: count(cache.read),
        cache_write_tokens: count(cache.write),
    });
    let reply_id = message.id.string().unwrap_or_default();
    Data::Usage(build!(Usage { reply_id, model: message.model_id.string(), tokens }))
}

fn answer(call: &ToolCall, state: &State<'_>) -> ToolOutput {
    let Metadata { exit, diff, exists, display } = &*state.metadata;
    let mut changes = tools::requested_changes(call, |change| {
        change.diff = tools::hunks(*diff);
        change.created = change.op == FileOp::Write && exists.json() == "false";
        change.exact = change.created;
    });
    let seen = || {
        let (start, total) = (display.line_start.u64()?, display.total_lines.u64()?);
        tools::lines_read(call, &(**display).text.str()?, start, total)
    };
    changes.extend(seen());
    ToolOutput {
        content: first([state.output, state.error]).content().unwrap_or_default(),
        is_error: state.status.tag() == "error",
        exit_code: exit.i64(),
        changes,
    }
}
