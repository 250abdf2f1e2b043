//! Conversations saved as JSON: a list of messages, `{title, messages}`, `{events}`, or rows.

use base::error::{Error, Result};
use base::json::Field;
use base::recent::RecentSet;
use records::event::Origin;
use serde::Deserialize;

use crate::reading::fields::{self, Block, emit_message, first, list, object, text_of};
use crate::reading::items::{each_item, find_item, opens_as_json, starts_too_deep};
use crate::reading::saved;
use crate::reading::scan::MAX_DEPTH;
use crate::reading::tools::{Calls, ToolOutput};
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline};

/// A message, an event, an event's `data`, or a document's own fields.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Item<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    id: Field<'a>,
    #[serde(alias = "Title")]
    pub title: Field<'a>,
    #[serde(alias = "Role")]
    pub role: Field<'a>,
    #[serde(alias = "Content")]
    pub content: Field<'a>,
    text: Field<'a>,
    parts: Field<'a>,
    message: Field<'a>,
    pub data: Field<'a>,
    #[serde(alias = "Timestamp")]
    pub timestamp: Field<'a>,
    #[serde(alias = "createdAt")]
    created_at: Field<'a>,
    time: Field<'a>,
    reasoning_content: Field<'a>,
    tool_calls: Field<'a>,
    function: Field<'a>,
    #[serde(rename = "callId", alias = "tool_call_id")]
    pub call_id: Field<'a>,
    pub name: Field<'a>,
    pub arguments: Field<'a>,
    #[serde(rename = "isError")]
    pub is_error: Field<'a>,
    #[serde(rename = "exitCode")]
    exit_code: Field<'a>,
}

impl<'a> Item<'a> {
    /// The object that an event or a row wraps. It is blank if there is none.
    fn inner(&self) -> Self {
        object(first([self.data, self.message]))
    }

    fn body(&self) -> Field<'a> {
        let text =
            if self.message.json().starts_with('"') { self.message } else { Field::default() };
        first([self.content, self.text, self.parts, text])
    }

    fn is_message(&self) -> bool {
        self.role.string().is_some() && first([self.body(), self.tool_calls]).is_present()
    }
}

/// Whether a file has a message with one of the usual roles.
fn has_message(head: &Head) -> bool {
    let is_talk = |item: &Item<'_>| item.is_message() && saved::speaker(item.role.tag()).is_some();
    let probe = |text: &str| {
        let item: Item<'_> = base::json::parse(text).ok()?;
        (is_talk(&item) || is_talk(&item.inner())).then_some(())
    };
    find_item(head, probe).is_some()
}

pub(crate) struct Generic;

impl Agent for Generic {
    fn about(&self) -> About<'_> {
        About {
            id: "json",
            alias: None,
            version: "1",
            format: "json",
            description: "messages or events saved as JSON or JSON lines",
        }
    }
}

impl Adapter for Generic {
    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let item: Item<'_> = base::json::parse(text).ok()?;
            let is_tool = matches!(item.kind.tag(), "tool.call" | "tool.result");
            (is_tool || item.is_message() || item.inner().is_message()).then_some(())
        };
        // Text that merely quotes a message is left to the plugins.
        opens_as_json(head) && find_item(head, is_ours).is_some()
    }

    fn detect_strictly(&self, head: &Head) -> bool {
        head.starts_as_json() && has_message(head)
    }

    fn is_generic(&self) -> bool {
        true
    }

    fn unpack(&self, _file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        if starts_too_deep(head) {
            let what = format!("its JSON is nested over {MAX_DEPTH} deep, which is the limit");
            return Err(Error::new(format!("{what}; flatten it, or save that value as a string")));
        }
        Ok(None)
    }

    fn identify(&self, files: &Files, _head: &Head) -> Identity {
        saved::identity(&files.transcript)
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let (mut calls, mut seen, mut title) = (Calls::default(), RecentSet::default(), None);
        let mut unknown_roles = RecentSet::default();
        each_item(&files.transcript, out, |row, out| {
            let item: Item<'_> = base::json::parse(row.text)?;
            let inner = item.inner();
            let time = fields::timestamp(first([item.timestamp, item.created_at, item.time]));
            // An id such as 1 would make a row look like another session's.
            out.begin_row(row, item.id.string().filter(|id| id.len() >= 16), time);
            title = title.take().or_else(|| first([item.title, inner.title]).string());
            if !item.id.is_present() || seen.insert(row.text) {
                let is_wrapper =
                    !item.is_message() && first([item.data, item.message]).is_present();
                let said = if is_wrapper { &inner } else { &item };
                let role = said
                    .role
                    .str()
                    .filter(|role| said.is_message() && saved::speaker(role).is_none());
                if let Some(role) = role.filter(|role| unknown_roles.insert(role)) {
                    let role = base::text::one_line(&role, 40);
                    let what = format!(
                        "the role '{role}' was read as an agent's; write 'user' for a person"
                    );
                    out.report(&files.transcript.path, row.line, what);
                }
                event(item.kind.tag(), said, &mut calls, out)?;
            }
            let kind = first([item.kind, item.role]).tag();
            Ok(out.end_row(if kind.is_empty() { "metadata" } else { kind }, "")?)
        })?;
        let is_internal = super::pi::is_artifact(&files.transcript.path);
        Ok(Outline { title, is_internal, ..Outline::default() })
    }
}

/// Emits a message, a `tool.call` or a `tool.result`.
pub(crate) fn event(
    kind: &str,
    item: &Item<'_>,
    calls: &mut Calls,
    out: &mut Emitter<'_>,
) -> Result<()> {
    let call_id = item.call_id.string().unwrap_or_default();
    if kind == "tool.call" {
        return calls.call(call_id, item.name.tag(), item.arguments, out);
    }
    if kind == "tool.result" || (item.role.tag() == "tool" && item.call_id.is_present()) {
        let answer =
            ToolOutput { exit_code: item.exit_code.i64(), ..answer(item.content, item.is_error) };
        return calls.result(call_id, out, |_| answer);
    }
    if !item.is_message() {
        return Ok(());
    }
    emit_message("assistant", Origin::Reasoning, item.reasoning_content.text(), out)?;
    message(item, calls, out)?;
    for call in list::<Item<'_>>(item.tool_calls) {
        let function: Item<'_> = object(call.function);
        let (name, arguments) =
            (first([function.name, call.name]), first([function.arguments, call.arguments]));
        calls.call(call.id.string().unwrap_or_default(), name.tag(), arguments, out)?;
    }
    Ok(())
}

fn answer(content: Field<'_>, is_error: Field<'_>) -> ToolOutput {
    let content = text_of(content).or_else(|| content.content()).unwrap_or_default();
    ToolOutput { content, is_error: is_error.is_true(), ..ToolOutput::default() }
}

/// Blocks of the usual kinds become events of their own. Any other structure is kept as it is.
fn message(item: &Item<'_>, calls: &mut Calls, out: &mut Emitter<'_>) -> Result<()> {
    let given = item.role.str().unwrap_or_default();
    let (role, origin) = saved::speaker(&given).unwrap_or((&given, Origin::Agent));
    let is_usual = |block: &Block<'_>| {
        first([block.text, block.thinking]).json().starts_with('"')
            || matches!(block.kind.tag(), "tool_use" | "tool_result")
    };
    let parts = item.body().parse::<Vec<Field<'_>>>().unwrap_or_default();
    let blocks: Vec<Block<'_>> = parts.iter().copied().map(object).collect();
    if !blocks.iter().any(is_usual) {
        return emit_message(role, origin, item.body().content(), out);
    }
    for (block, part) in blocks.iter().zip(parts) {
        match block.kind.tag() {
            "tool_use" => {
                calls.call(block.id.tag().to_owned(), block.name.tag(), block.arguments, out)?;
            }
            "tool_result" => {
                let call_id = block.tool_use_id.tag().to_owned();
                calls.result(call_id, out, |_| answer(block.content, block.is_error))?;
            }
            "thinking" | "reasoning" => block.emit(out)?,
            // These hold a file's bytes, which are of no use for reading or search.
            "image" | "image_url" | "input_image" => {}
            _ => emit_message(role, origin, block.text.text().or_else(|| part.content()), out)?,
        }
    }
    Ok(())
}
