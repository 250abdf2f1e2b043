//! ChatGPT's data export. A conversation is a tree of messages, and ends at its `current_node`.

use std::collections::{HashMap, HashSet};

use base::content::Content;
use base::error::Result;
use base::json::{self, Field, Shape};
use records::event::Origin;
use serde::Deserialize;

use crate::reading::exports::{Export, Fields};
use crate::reading::fields::{self, emit_message, first, list, object};
use crate::reading::tools::{Calls, ToolOutput};
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support, each_row};

const EXPORT: Export = Export {
    messages_key: "mapping",
    time_key: "create_time",
    id_keys: &["conversation_id", "id"],
    messages: in_reading_order,
};

/// The conversation's fields, or a node.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Node<'a> {
    id: Field<'a>,
    parent: Field<'a>,
    message: Shape<Message<'a>>,
    title: Field<'a>,
    create_time: Field<'a>,
    current_node: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Message<'a> {
    author: Shape<Details<'a>>,
    create_time: Field<'a>,
    content: Shape<Details<'a>>,
    metadata: Shape<Details<'a>>,
    recipient: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Details<'a> {
    role: Field<'a>,
    content_type: Field<'a>,
    parts: Field<'a>,
    thoughts: Field<'a>,
    text: Field<'a>,
    content: Field<'a>,
    result: Field<'a>,
    user_profile: Field<'a>,
    user_instructions: Field<'a>,
    is_visually_hidden_from_conversation: Field<'a>,
}

/// Each node after its parent, and each branch that was left before the one that was kept.
fn in_reading_order<'a>(mapping: Field<'a>, conversation: &Fields<'a>) -> Vec<Field<'a>> {
    let texts: Fields<'a> = object(mapping);
    let nodes: HashMap<&str, Node<'a>> =
        texts.iter().map(|(id, &node)| (id.as_str(), object(node))).collect();
    let current = conversation.get("current_node").copied().unwrap_or_default();
    let kept = ancestry(current.tag(), |id| Some(nodes.get(id)?.parent.tag()));
    let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
    for (&id, node) in &nodes {
        let parent = Some(node.parent.tag()).filter(|parent| nodes.contains_key(parent));
        children.entry(parent.unwrap_or_default()).or_default().push(id);
    }
    let (mut ordered, mut waiting) = (Vec::new(), vec![""]);
    while let Some(id) = waiting.pop() {
        ordered.extend(texts.get(id));
        let mut next = children.remove(id).unwrap_or_default();
        let time =
            |id: &str| nodes.get(id).and_then(|node| fields::timestamp(node.message.create_time));
        next.sort_by_cached_key(|&id| std::cmp::Reverse((kept.contains(id), time(id), id)));
        waiting.extend(next);
    }
    // Nodes whose parents form a loop are kept too.
    let mut unreached: Vec<&str> = children.into_values().flatten().collect();
    unreached.sort_unstable();
    ordered.extend(unreached.into_iter().filter_map(|id| texts.get(id)));
    ordered
}

/// A node and those above it. Empty if there is no such node.
fn ancestry<'a>(mut id: &'a str, parent_of: impl Fn(&str) -> Option<&'a str>) -> HashSet<&'a str> {
    let mut ids = HashSet::new();
    while let Some(parent) = parent_of(id)
        && ids.insert(id)
    {
        id = parent;
    }
    ids
}

pub(crate) struct ChatGpt;

impl Agent for ChatGpt {
    fn about(&self) -> About<'_> {
        About {
            id: "chatgpt",
            alias: None,
            version: "1",
            format: "chatgpt-export",
            description: "ChatGPT's data export, zipped or not",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "an export of June 2025", calls: true, rewinds: true, ..Support::TALK }
    }
}

impl Adapter for ChatGpt {
    fn detect(&self, head: &Head) -> bool {
        EXPORT.detect(head)
    }

    fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        EXPORT.unpack(file, head)
    }

    fn identify(&self, _files: &Files, head: &Head) -> Identity {
        EXPORT.identify(head)
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let (mut outline, mut calls) = (Outline::default(), Calls::default());
        let (mut current, mut time, mut nodes) = (None, None, HashMap::new());
        each_row(&files.transcript, 0, out, |row, out| {
            let (node, start): (Node<'_>, _) = (json::parse(row.text)?, out.next_seq());
            time = fields::timestamp(first([node.message.create_time, node.create_time]))
                .or(time.take());
            out.begin_row(row, node.id.string(), time.clone());
            if row.line == 1 {
                (outline.title, current) = (node.title.string(), node.current_node.string());
                return Ok(out.end_row("conversation", "")?);
            }
            message(&node, &mut calls, out)?;
            out.end_row("node", node.message.content.content_type.tag())?;
            let parent = node.parent.tag().to_owned();
            nodes.insert(node.id.tag().to_owned(), (parent, start..out.next_seq()));
            Ok(())
        })?;
        let current = current.unwrap_or_default();
        let kept = ancestry(&current, |id| Some(nodes.get(id)?.0.as_str()));
        for (id, (_, events)) in &nodes {
            if !kept.is_empty() && !kept.contains(id.as_str()) {
                out.mark_rewound(events.clone());
            }
        }
        Ok(outline)
    }
}

fn message(node: &Node<'_>, calls: &mut Calls, out: &mut Emitter<'_>) -> Result<()> {
    let Message { author, content, metadata, recipient, .. } = &*node.message;
    let content: &Details<'_> = content;
    let text = text_in(content);
    let is_hidden = metadata.is_visually_hidden_from_conversation.is_true();
    match (author.role.tag(), content.content_type.tag()) {
        ("tool", _) if calls.is_waiting(node.parent.tag()) => {
            let content = text.unwrap_or_default();
            calls.result(node.parent.tag().to_owned(), out, |_| ToolOutput {
                content,
                ..ToolOutput::default()
            })
        }
        ("assistant", _) if !matches!(recipient.tag(), "" | "all") => {
            let arguments = first([content.text, content.parts]);
            calls.call(node.id.tag().to_owned(), recipient.tag(), arguments, out)
        }
        ("assistant", "thoughts" | "reasoning_recap") => {
            emit_message("assistant", Origin::Reasoning, text, out)
        }
        (role, kind) if is_hidden || kind.ends_with("_editable_context") => {
            emit_message(role, Origin::Injected, text, out)
        }
        ("user", _) => emit_message("user", Origin::Human, text, out),
        ("assistant", _) => emit_message("assistant", Origin::Agent, text, out),
        (role, _) => emit_message(role, Origin::Injected, text, out),
    }
}

fn text_in(content: &Details<'_>) -> Option<Content> {
    let parts: Vec<Field<'_>> = content.parts.parse().unwrap_or_default();
    let part_text = |&part: &Field<'_>| {
        let details: Details<'_> = object(part);
        let is_image = details.content_type.tag() == "image_asset_pointer";
        first([details.text, part]).string().or_else(|| is_image.then(|| "[image]".to_owned()))
    };
    let thoughts = list::<Details<'_>>(content.thoughts).into_iter().map(|thought| thought.content);
    let others = [
        content.text,
        content.content,
        content.result,
        content.user_profile,
        content.user_instructions,
    ];
    let others = thoughts.chain(others).filter_map(Field::string);
    let texts: Vec<String> = parts.iter().filter_map(part_text).chain(others).collect();
    (!texts.is_empty()).then(|| texts.join("\n").into())
}
