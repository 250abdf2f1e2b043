//! ctxcrate's archives and JSON exports. They bring their own ids, and the rows they were made from.

use base::error::{Error, Result};
use base::json::{Field, Shape};
use base::recent::RecentSet;
use records::event::Origin;
use serde::Deserialize;

use super::deepseek::{self, Body};
use super::generic::{self, Item};
use crate::reading::fields::{self, emit_message, first, object, text_of};
use crate::reading::items::{each_item, find_item};
use crate::reading::tools::{Calls, ToolOutput};
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline};

/// How the user messages that Codex injects begin.
const CODEX_CONTEXT: [&str; 3] =
    ["<environment_context>", "<user_instructions>", "# AGENTS.md instructions"];

/// An event, or an export's own fields.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Line<'a> {
    format: Field<'a>,
    schema_version: Field<'a>,
    session_id: Field<'a>,
    event_id: Field<'a>,
    timestamp: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    #[serde(alias = "metadata")]
    data: Field<'a>,
    at: Field<'a>,
}

/// What an event's `data` has beyond a generic one's.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Extras<'a> {
    title: Field<'a>,
    source: Shape<Origins<'a>>,
    source_type: Field<'a>,
    raw: Shape<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Origins<'a> {
    sha256: Field<'a>,
    external_id: Field<'a>,
    header: Shape<Raw<'a>>,
}

/// A row of the agent's own.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Raw<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    data: Field<'a>,
    cwd: Field<'a>,
    payload: Field<'a>,
}

impl Raw<'_> {
    fn cwd(&self) -> Option<String> {
        first([self.cwd, object::<Raw<'_>>(self.payload).cwd]).string()
    }
}

impl Line<'_> {
    /// daybook's own events have the same envelope, but have an `at` field.
    fn is_ours(&self) -> bool {
        let has_digest = || object::<Extras<'_>>(self.data).source.sha256.is_present();
        let is_event = self.schema_version.is_present() && self.event_id.is_present();
        matches!(self.format.tag(), "ctxcrate" | "agent-session")
            || (is_event && (!self.at.is_present() || has_digest()))
    }

    fn check_version(&self) -> Result<()> {
        match self.schema_version.json() {
            "" | "1" => Ok(()),
            newer => Err(Error::new(format!(
                "ctxcrate schema version {newer} is newer than this daybook reads; update daybook"
            ))),
        }
    }
}

fn line(text: &str) -> Option<Line<'_>> {
    base::json::parse(text).ok().filter(Line::is_ours)
}

pub(crate) struct Ctxcrate;

impl Agent for Ctxcrate {
    fn about(&self) -> About<'_> {
        About {
            id: "ctxcrate",
            alias: None,
            version: "1",
            format: "ctxcrate-archive",
            description: "ctxcrate archives, JSON exports and libraries",
        }
    }
}

impl Adapter for Ctxcrate {
    fn detect(&self, head: &Head) -> bool {
        find_item(head, |text| line(text).map(drop)).is_some()
    }

    fn unpack(&self, _file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        find_item(head, |text| Some(line(text)?.check_version())).transpose().map(|_| None)
    }

    fn identify(&self, _files: &Files, head: &Head) -> Identity {
        let identity = |text: &str| {
            let line = line(text)?;
            let Extras { source, .. } = object(line.data);
            Some(Identity {
                id: Some(line.session_id.string()?),
                external_id: source.external_id.string(),
                cwd: source.header.cwd(),
                ..Identity::default()
            })
        };
        find_item(head, identity).unwrap_or_default()
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let (mut calls, mut seen, mut title) = (Calls::default(), RecentSet::default(), None);
        each_item(&files.transcript, out, |row, out| {
            let line: Line<'_> = base::json::parse(row.text)?;
            line.check_version()?;
            let (kind, extras) = (line.kind.tag(), object::<Extras<'_>>(line.data));
            out.begin_row(row, line.event_id.string(), fields::timestamp(line.timestamp));
            calls.cwd =
                calls.cwd.take().or_else(|| extras.source.header.cwd().or(extras.raw.cwd()));
            if kind == "session.imported" || line.format.is_present() {
                // It becomes the header, so the other events keep their numbers.
                title = extras.title.string().or(title.take());
                return Ok(());
            }
            if line.event_id.string().is_none_or(|id| seen.insert(id)) {
                event(kind, &object(line.data), &extras.raw, &mut calls, out)?;
            }
            Ok(out.end_row(first([extras.source_type, line.kind]).tag(), "")?)
        })?;
        Ok(Outline { title, cwd: calls.cwd, ..Outline::default() })
    }
}

/// The agent's row tells what ctxcrate's event does not: who spoke, exit codes and diffs.
fn event(
    kind: &str,
    data: &Item<'_>,
    raw: &Raw<'_>,
    calls: &mut Calls,
    out: &mut Emitter<'_>,
) -> Result<()> {
    let (call_id, row): (_, Body<'_>) = (data.call_id.tag().to_owned(), object(raw.data));
    let text = || text_of(data.content).or_else(|| data.content.content());
    let is_injected = || {
        let is_context = |text: &str| CODEX_CONTEXT.iter().any(|start| text.starts_with(start));
        !matches!(row.source.kind.tag(), "" | "user")
            || text().is_some_and(|content| is_context(&content.text()))
    };
    match kind {
        "message" if data.role.tag() == "user" && is_injected() => {
            emit_message("user", Origin::Injected, text(), out)
        }
        "message" if raw.kind.tag() == "system/message" => {
            emit_message("developer", Origin::Injected, text(), out)
        }
        "tool.result" if raw.kind.tag() == "tool/result" => {
            calls.result(call_id, out, |call| deepseek::answer(call, &row))
        }
        "tool.result" => calls.result(call_id, out, |call| {
            let content = text().unwrap_or_default();
            let exit_code = call.command.as_ref().and_then(|_| stated_code(&content.text()));
            ToolOutput {
                content,
                is_error: data.is_error.is_true(),
                exit_code,
                changes: Vec::new(),
            }
        }),
        "source.event" => Ok(()),
        _ => generic::event(kind, data, calls, out),
    }
}

/// Codex states a command's exit code in the lines before its output.
fn stated_code(output: &str) -> Option<i64> {
    output.lines().take(4).take_while(|line| *line != "Output:").find_map(|line| {
        let code =
            line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "));
        code?.parse().ok()
    })
}
