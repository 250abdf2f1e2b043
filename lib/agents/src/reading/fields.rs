//! Fields that many formats have in common: content blocks, times and headers.

use base::content::Content;
use base::error::Result;
use base::json::{Field, Shape};
use base::time;
use records::event::Origin;
use serde::Deserialize;

use crate::{Emitter, Identity};

/// A count since 1970 that is above this is in milliseconds: in seconds it would be the year 5138.
const LATEST_SECOND: f64 = 1e11;

/// One part of a message.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub thinking: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    #[serde(alias = "input")]
    pub arguments: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub content: Field<'a>,
    #[serde(alias = "isError")]
    pub is_error: Field<'a>,
}

impl Block<'_> {
    /// Emits what an assistant says or thinks in this block.
    pub(crate) fn emit(&self, out: &mut Emitter<'_>) -> Result<()> {
        let is_thought = matches!(self.kind.tag(), "reasoning" | "thinking");
        let origin = if is_thought { Origin::Reasoning } else { Origin::Agent };
        emit_message("assistant", origin, first([self.text, self.thinking]).text(), out)
    }
}

/// The objects in a list. Empty if the field is not a list.
pub(crate) fn list<'a, T: Deserialize<'a> + Default>(field: Field<'a>) -> Vec<T> {
    if !field.json().starts_with('[') {
        return Vec::new();
    }
    field.parse::<Shape<T>>().map(|shape| shape.list).unwrap_or_default()
}

/// An object's fields. The default if the field is not an object.
pub(crate) fn object<'a, T: Deserialize<'a> + Default>(field: Field<'a>) -> T {
    if field.json().starts_with('{') { field.parse().unwrap_or_default() } else { T::default() }
}

/// The first of several spellings that a row has.
pub(crate) fn first<'a, const N: usize>(fields: [Field<'a>; N]) -> Field<'a> {
    fields.into_iter().find(|field| field.is_present()).unwrap_or_default()
}

/// A string, or the text of a list of blocks.
pub(crate) fn text_of(content: Field<'_>) -> Option<Content> {
    content.text().or_else(|| {
        let blocks = list::<Block<'_>>(content);
        if let [only] = &blocks[..] {
            return only.text.text();
        }
        let texts: Vec<_> = blocks.iter().filter_map(|block| block.text.str()).collect();
        (!texts.is_empty()).then(|| texts.join("\n").into())
    })
}

/// The text of a prompt. One that has only attachments is named by them.
pub(crate) fn prompt_of(content: Field<'_>) -> Option<Content> {
    text_of(content).filter(|text| text.json() != "\"\"").or_else(|| {
        let blocks = list::<Block<'_>>(content);
        attachments(blocks.iter().map(|block| block.kind.tag())).map(Content::from)
    })
}

/// What stands for the images and documents among blocks of these types, if there are any.
pub(crate) fn attachments<'a>(types: impl Iterator<Item = &'a str>) -> Option<String> {
    let name = |kind: &str| match kind {
        "document" => Some("[document]"),
        _ => kind.contains("image").then_some("[image]"),
    };
    let names: Vec<&str> = types.filter_map(name).collect();
    (!names.is_empty()).then(|| names.join(" "))
}

/// Emits a message, unless it is empty.
pub(crate) fn emit_message(
    role: &str,
    origin: Origin,
    text: Option<Content>,
    out: &mut Emitter<'_>,
) -> Result<()> {
    let text = text.filter(|text| text.json() != "\"\"");
    text.map_or(Ok(()), |text| out.message(role, origin, text))
}

/// Who wrote a prompt: a subagent's comes from the model that started it.
pub(crate) fn prompt_origin(is_subagent: bool) -> Origin {
    if is_subagent { Origin::Agent } else { Origin::Human }
}

/// A time as text, or in seconds or milliseconds since 1970.
pub(crate) fn timestamp(field: Field<'_>) -> Option<String> {
    field.string().or_else(|| {
        let count = field.json().parse::<f64>().ok().filter(|count| *count > 0.0)?;
        time::from_millis(if count > LATEST_SECOND { count } else { count * 1e3 }.round() as i64)
    })
}

pub(crate) fn count(field: Field<'_>) -> u64 {
    // A log that has been through another program may have `718.0` or `"718"`.
    let loosely = || field.json().trim_matches('"').parse::<f64>().ok().map(|count| count as u64);
    field.u64().or_else(loosely).unwrap_or(0)
}

/// The identity of a session that the agent calls `id`.
pub(crate) fn identity(id: Option<String>, cwd: Option<String>) -> Identity {
    Identity { key: id.clone(), external_id: id, cwd, ..Identity::default() }
}
