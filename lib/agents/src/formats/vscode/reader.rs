//! A chat's requests as events.

use std::collections::HashSet;

use base::error::Result;
use base::json::{self, Field, Shape};
use records::event::{Origin, Via};
use serde::Deserialize;

use super::state::State;
use super::tools::Tools;
use crate::reading::fields::{self, emit_message, first, list, object, text_of};
use crate::reading::usage;
use crate::source::SourceFile;
use crate::{Emitter, Outline, Row};

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Request<'a> {
    request_id: Field<'a>,
    timestamp: Field<'a>,
    model_id: Field<'a>,
    message: Field<'a>,
    is_system_initiated: Field<'a>,
    confirmation: Field<'a>,
    response: Field<'a>,
    result: Shape<Details<'a>>,
    model_state: Shape<Details<'a>>,
    prompt_tokens: Field<'a>,
    completion_tokens: Field<'a>,
}

/// The objects in a request, whose fields do not clash.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Details<'a> {
    pub id: Field<'a>,
    pub text: Field<'a>,
    parts: Field<'a>,
    completed_at: Field<'a>,
    metadata: Field<'a>,
    usage: Field<'a>,
    prompt_tokens: Field<'a>,
    #[serde(alias = "outputTokens")]
    completion_tokens: Field<'a>,
    error_details: Field<'a>,
    message: Field<'a>,
    rendered_user_message: Field<'a>,
    summary: Field<'a>,
    pub tool_call_rounds: Field<'a>,
    pub tool_call_results: Field<'a>,
    pub tool_calls: Field<'a>,
    pub name: Field<'a>,
    pub arguments: Field<'a>,
    response: Field<'a>,
}

/// A part of a response. Prose has no `kind`.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(super) struct Part<'a> {
    pub kind: Field<'a>,
    value: Field<'a>,
    content: Field<'a>,
    name: Field<'a>,
    inline_reference: Field<'a>,
    pub uri: Field<'a>,
    pub path: Field<'a>,
    pub fs_path: Field<'a>,
    base_uri: Field<'a>,
    pub tool_id: Field<'a>,
    pub tool_call_id: Field<'a>,
    pub invocation_message: Field<'a>,
    pub is_confirmed: Field<'a>,
    pub result_details: Field<'a>,
    pub tool_specific_data: Field<'a>,
}

impl Part<'_> {
    /// A string, or the `value` of a piece of Markdown.
    pub(super) fn markdown(field: Field<'_>) -> Field<'_> {
        first([object::<Part<'_>>(field).value, field])
    }

    /// The path in a URI object.
    pub(super) fn path_of(uri: Field<'_>) -> Option<String> {
        let uri: Part<'_> = object(uri);
        first([uri.fs_path, uri.path]).string()
    }

    /// A link to a file or a symbol, in the middle of a sentence.
    fn reference(&self) -> Option<String> {
        let target: Part<'_> = object(self.inline_reference);
        let path = || Self::path_of(first([target.uri, self.inline_reference]));
        let file_name = || Some(path()?.rsplit(['/', '\\']).next()?.to_owned());
        first([self.name, target.name]).string().or_else(file_name)
    }
}

pub(super) fn read(
    file: &SourceFile,
    mut cwd: Option<String>,
    out: &mut Emitter<'_>,
) -> Result<Outline> {
    let state = State::fold(file, out)?;
    let current: HashSet<usize> = state.current.into_iter().flatten().collect();
    for (place, stored) in state.requests.into_iter().enumerate() {
        let (text, start) = (stored.value.to_string(), out.next_seq());
        let request: Request<'_> = json::parse(&text).unwrap_or_default();
        read_request(&request, &Row { line: stored.line, text: &text }, &mut cwd, out)?;
        if !current.contains(&place) {
            out.mark_rewound(start..out.next_seq());
        }
    }
    Ok(Outline { title: state.title, cwd, ..Outline::default() })
}

fn read_request(
    request: &Request<'_>,
    row: &Row<'_>,
    cwd: &mut Option<String>,
    out: &mut Emitter<'_>,
) -> Result<()> {
    let (id, metadata) =
        (request.request_id.string(), object::<Details<'_>>(request.result.metadata));
    let time = fields::timestamp(request.timestamp);
    out.begin_row(row, id.clone(), time.clone());
    // A click on a button such as "Continue" is stored as a request too.
    let is_typed = !(request.is_system_initiated.is_true() || request.confirmation.is_present());
    let origin = if is_typed { Origin::Human } else { Origin::Injected };
    emit_message("user", origin, prompt(request.message).map(Into::into), out)?;
    emit_message("user", Origin::Injected, text_of(metadata.rendered_user_message), out)?;
    if let Some(summary) = object::<Details<'_>>(metadata.summary).text.text() {
        out.message_via(Via::Compaction, summary)?;
    }

    let parts = list::<Part<'_>>(request.response);
    // Links in a reply are relative to the open folder.
    let base = || parts.iter().find_map(|part| Part::path_of(part.base_uri));
    *cwd = cwd
        .take()
        .or_else(|| Some(base()?.trim_end_matches('/').to_owned()).filter(|path| !path.is_empty()));
    response(&parts, &metadata, cwd.clone(), out)?;
    let error = object::<Details<'_>>(request.result.error_details).message;
    emit_message("system", Origin::Injected, error.text(), out)?;

    let counted: Details<'_> = object(request.result.usage);
    let input = first([request.prompt_tokens, counted.prompt_tokens, metadata.prompt_tokens]);
    let output =
        first([request.completion_tokens, counted.completion_tokens, metadata.completion_tokens]);
    if !first([input, output]).is_present() {
        return out.end_row("request", "");
    }
    out.begin_row(row, id.clone(), fields::timestamp(request.model_state.completed_at).or(time));
    let model =
        request.model_id.string().map(|model| model.trim_start_matches("copilot/").to_owned());
    let tokens = usage::apart([input, output, Field::default(), Field::default()]);
    out.emit(usage::event(id, model, tokens))
}

fn prompt(message: Field<'_>) -> Option<String> {
    let details: Details<'_> = object(message);
    let parts = list::<Details<'_>>(details.parts);
    let joined = || Some(parts.iter().filter_map(|part| part.text.str()).collect());
    first([details.text, message]).string().or_else(joined)
}

/// An edit is shown inside a code fence that has no text of its own.
fn is_fence_of_edit(parts: &[Part<'_>], index: usize) -> bool {
    let is_edit =
        |part: &Part<'_>| matches!(part.kind.tag(), "undoStop" | "codeblockUri" | "textEditGroup");
    let is_fence = |part: &Part<'_>| {
        part.value.str().is_some_and(|text| text.trim().chars().all(|c| c == '`'))
    };
    let mut near = parts.iter().take(index + 2).skip(index.saturating_sub(1));
    parts.get(index).is_some_and(is_fence) && near.any(is_edit)
}

fn response(
    parts: &[Part<'_>],
    metadata: &Details<'_>,
    cwd: Option<String>,
    out: &mut Emitter<'_>,
) -> Result<()> {
    let mut tools = Tools::new(metadata, cwd);
    let (mut prose, mut has_prose) = (String::new(), false);
    let mut say = |prose: &mut String, out: &mut Emitter<'_>| {
        let text = std::mem::take(prose);
        has_prose |= !text.trim().is_empty();
        emit_message("assistant", Origin::Agent, Some(text.trim().into()), out)
    };
    let last_call = parts.iter().rposition(|part| part.tool_id.is_present());
    for (index, part) in parts.iter().enumerate() {
        match part.kind.tag() {
            "" if is_fence_of_edit(parts, index) => {}
            "" | "markdownContent" | "markdownVuln" => {
                prose.extend(first([part.value, Part::markdown(part.content)]).str());
            }
            "inlineReference" => prose.extend(part.reference().map(|name| format!("`{name}`"))),
            "thinking" => {
                say(&mut prose, out)?;
                let lines = || Some(part.value.parse::<Vec<String>>()?.concat().into());
                emit_message(
                    "assistant",
                    Origin::Reasoning,
                    part.value.text().or_else(lines),
                    out,
                )?;
            }
            "toolInvocationSerialized" | "toolInvocation" => {
                say(&mut prose, out)?;
                tools.invocation(part, out)?;
            }
            _ => {}
        }
        if last_call == Some(index) {
            tools.remaining_calls(out)?;
        }
    }
    tools.remaining_calls(out)?;
    tools.remaining_edits(parts, out)?;
    say(&mut prose, out)?;
    if has_prose {
        return Ok(());
    }
    let rounds = list::<Details<'_>>(metadata.tool_call_rounds);
    rounds
        .iter()
        .try_for_each(|round| emit_message("assistant", Origin::Agent, round.response.text(), out))
}
