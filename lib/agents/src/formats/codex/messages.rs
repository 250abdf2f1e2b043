//! Tells who wrote each message, and emits once each message that Codex logs twice.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};
use std::mem;

use base::error::Result;
use base::json::Field;
use records::build;
use records::event::{self, Data, Origin, SourceEvent, Via};

use super::output::joined;
use super::row::Node;
use super::thread;
use crate::reading::fields::attachments;
use crate::{Emitter, RowPosition};

/// How many messages may wait for their copy in the other log.
const MAX_UNMATCHED: usize = 256;
/// The starts of what the harness injects as user messages, besides whole tagged blocks.
const INJECTED: [&str; 4] = [
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Another language model started to solve",
];
/// An editor puts its context first, and the person's words after one of these.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];

/// The two logs in a rollout. Most messages are in both, in either order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Model,
    Screen,
}

/// A user message with no labels. Only a prompt event in the next row proves that it was typed.
struct Unlabelled {
    position: RowPosition,
    blocks: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Messages {
    pub is_subagent: bool,
    /// The person ran a command, which the model is about to be told of.
    pub awaits_shell_echo: bool,
    /// A subagent's first instructions.
    pub brief: Option<String>,
    pub is_title_thread: bool,
    /// The number of the first event of a prompt that was just emitted.
    pub new_prompt: Option<u64>,
    has_prompt: bool,
    /// Within a turn: whether it has had its prompt, so that another is typed mid-turn.
    turn_has_prompt: Option<bool>,
    /// Whether the latest summary was a row of its own, which `compacted` repeats.
    has_summary: bool,
    unmatched: VecDeque<(Side, Origin, u64)>,
    pending: Option<Unlabelled>,
    /// The event for this turn's prompt was seen, so user text that lacks one was not typed.
    has_prompt_event: bool,
    /// The length and key of the latest reply, which a compaction may repeat.
    last_reply: Option<(usize, u64)>,
}

impl Messages {
    /// Whether the current row's events wait for the next row.
    pub(crate) fn has_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Emits the pending message, now that the row after it is known.
    pub(crate) fn flush_pending(
        &mut self,
        next: Option<&Node<'_>>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let Some(Unlabelled { position, blocks }) = self.pending.take() else { return Ok(()) };
        let event = next.filter(|node| matches!(node.kind.tag(), "user_message" | "UserMessage"));
        let shown = event.map(|event| joined(texts(event)));
        let is_typed = |text: &str| match &shown {
            Some(shown) => shown.contains(text.trim()) && !is_context(text),
            None if self.find_unmatched(Side::Screen, Origin::Human, key(text)).is_some() => true,
            None => !looks_injected(text) && (next.is_none() || !self.has_prompt_event),
        };
        let blocks: Vec<_> = blocks.iter().map(|text| (text.as_str(), is_typed(text))).collect();
        // Frees one of the three copies of a huge prompt.
        drop(shown);
        let messages = self.user_messages(Side::Model, &blocks, out.next_seq());
        if messages.is_empty() {
            let (source_type, subtype) = ("response_item".to_owned(), Some("message".to_owned()));
            return out
                .emit_at(position, Data::Source(build!(SourceEvent { source_type, subtype })));
        }
        messages.into_iter().try_for_each(|message| out.emit_at(position.clone(), message))
    }

    /// A `message` response item.
    pub(crate) fn message(
        &mut self,
        item: &Node<'_>,
        is_summary: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let role = item.role.tag();
        match role {
            "user" => self.user_item(item, out),
            "assistant" if !is_summary => self.reply(Side::Model, item, out),
            "assistant" => {
                self.has_summary = true;
                out.message_via(Via::Compaction, joined(texts(item)).as_ref().into())
            }
            _ => texts(item).iter().try_for_each(|text| {
                let role = if role.is_empty() { "system" } else { role };
                out.message(role, Origin::Injected, text.as_ref().into())
            }),
        }
    }

    fn user_item(&mut self, item: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let texts = texts(item);
        let is_echo = texts.first().is_some_and(|text| text.starts_with("<user_shell_command>"));
        if texts.is_empty() || (is_echo && mem::take(&mut self.awaits_shell_echo)) {
            return Ok(());
        }
        let labels: Vec<Field<'_>> = item.labels.content_item_kinds.parse().unwrap_or_default();
        let is_labelled = labels.iter().any(|label| label.tag() != "unknown");
        if !is_labelled || labels.len() != item.content.list.len() {
            let blocks = texts.into_iter().map(Cow::into_owned).collect();
            self.pending = Some(Unlabelled { position: out.position(), blocks });
            return Ok(());
        }
        let labelled =
            item.content.list.iter().zip(labels).filter(|(block, _)| has_text(block.text));
        let is_typed = labelled.map(|(_, label)| label.tag() == "user.text");
        let blocks: Vec<_> = texts
            .iter()
            .zip(is_typed)
            .map(|(text, is_typed)| (text.as_ref(), is_typed && !is_image_frame(text)))
            .collect();
        self.user_messages(Side::Model, &blocks, out.next_seq())
            .into_iter()
            .try_for_each(|message| out.emit(message))
    }

    /// The event that shows what was typed.
    pub(crate) fn prompt(&mut self, event: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let mut text = joined(texts(event));
        if is_context(&text) {
            return Ok(());
        }
        if text.trim().is_empty() {
            let listed =
                [event.images, event.local_images].map(|list| list.parse::<Vec<Field<'_>>>());
            let listed = listed.into_iter().flatten().flatten().map(|_| "image");
            let blocks = event.content.list.iter().map(|block| block.kind.tag());
            text = attachments(blocks.chain(listed)).unwrap_or_default().into();
        }
        self.has_prompt_event = true;
        self.user_messages(Side::Screen, &[(&text, true)], out.next_seq())
            .into_iter()
            .try_for_each(|message| out.emit(message))
    }

    /// The injected blocks one by one, and then the typed ones as a single prompt.
    fn user_messages(&mut self, side: Side, blocks: &[(&str, bool)], seq: u64) -> Vec<Data> {
        let of_kind = |typed| {
            blocks.iter().filter(move |(_, is_typed)| *is_typed == typed).map(|(text, _)| *text)
        };
        let mut parts: Vec<_> = of_kind(false).map(|text| (text, Origin::Injected)).collect();
        let typed = joined(of_kind(true).map(Cow::Borrowed).collect());
        let mut is_mid_turn = false;
        if !typed.is_empty() && self.is_first_copy(side, Origin::Human, &typed) {
            // An unmatched message before this prompt cannot be the copy of one after it.
            self.unmatched.retain(|&(_, origin, _)| origin == Origin::Human);
            let (context, request) = split_request(&typed);
            let origin = if self.is_subagent { Origin::Agent } else { Origin::Human };
            parts.extend([(context, Origin::Injected), (request, origin)]);
            self.note_brief(request);
            self.is_title_thread |=
                !mem::replace(&mut self.has_prompt, true) && thread::is_title_request(request);
            is_mid_turn = self
                .turn_has_prompt
                .as_mut()
                .is_some_and(|has_prompt| mem::replace(has_prompt, true));
            self.new_prompt = Some(seq);
        }
        let parts = parts.into_iter().filter(|(text, _)| !text.trim().is_empty());
        let message = |(text, origin): (&str, _)| match origin {
            Origin::Human if is_mid_turn => event::message_via(Via::MidTurn, text.into()),
            _ => event::message("user", text.into(), origin),
        };
        parts.map(message).collect()
    }

    fn note_brief(&mut self, text: &str) {
        if self.is_subagent && self.brief.is_none() && !text.trim().is_empty() {
            self.brief = Some(text.to_owned());
        }
    }

    pub(crate) fn reply(
        &mut self,
        side: Side,
        node: &Node<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        self.has_prompt_event &= node.phase.tag() == "commentary";
        for text in texts(node) {
            self.last_reply = Some((text.len(), key(&text)));
            // Only the model's copy ends in citations.
            let shown = text.split("<oai-mem-citation>").next().unwrap_or_default();
            if self.is_first_copy(side, Origin::Agent, shown) {
                out.message("assistant", Origin::Agent, text.as_ref().into())?;
            }
        }
        Ok(())
    }

    pub(crate) fn reasoning(
        &mut self,
        side: Side,
        node: &Node<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let lists = [node.summary_text, node.raw_content];
        let listed = lists.into_iter().filter_map(Field::parse::<Vec<Field<'_>>>).flatten();
        let blocks = node.summary.list.iter().chain(&node.content.list).map(|block| block.text);
        let fields = blocks.chain(listed).chain([node.text]).filter(|&field| has_text(field));
        for text in fields.filter_map(Field::str) {
            if self.is_first_copy(side, Origin::Reasoning, &text) {
                out.message("assistant", Origin::Reasoning, text.as_ref().into())?;
            }
        }
        Ok(())
    }

    /// A message from another agent.
    pub(crate) fn agent_message(&mut self, item: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        // A provider that does not encrypt leaves plain words there. Ciphertext has no spaces.
        let blocks = item.content.list.iter().filter_map(|block| {
            block.text.str().or(block.encrypted_content.str().filter(|text| text.contains(' ')))
        });
        let text: String = blocks.collect();
        if text.is_empty() {
            return Ok(());
        }
        self.note_brief(text.split_once("\nPayload:\n").map_or(&text, |(_, payload)| payload));
        out.message("user", Origin::Agent, text.as_str().into())
    }

    /// A compaction, with its summary unless that was just written as a reply. Its history repeats
    /// old rows.
    pub(crate) fn compacted(&mut self, body: &Node<'_>, out: &mut Emitter<'_>) -> Result<()> {
        if mem::take(&mut self.has_summary) {
            return Ok(());
        }
        let text = body.message.string().unwrap_or_default();
        let is_repeat = self.last_reply.is_some_and(|(length, reply)| {
            text.get(text.len().saturating_sub(length)..).is_some_and(|end| key(end) == reply)
        });
        out.message_via(Via::Compaction, if is_repeat { "" } else { text.as_str() }.into())
    }

    pub(crate) fn begin_turn(&mut self) {
        self.turn_has_prompt = Some(false);
    }

    pub(crate) fn end_turn(&mut self) {
        self.turn_has_prompt = None;
        self.unmatched.clear();
        self.has_prompt_event = false;
    }

    fn find_unmatched(&self, side: Side, origin: Origin, key: u64) -> Option<usize> {
        self.unmatched.iter().position(|&waiting| waiting == (side, origin, key))
    }

    /// Each message matches only one copy in the other log, so words said twice still show twice.
    fn is_first_copy(&mut self, side: Side, origin: Origin, text: &str) -> bool {
        let other = if side == Side::Model { Side::Screen } else { Side::Model };
        let key = key(text);
        if let Some(copy) = self.find_unmatched(other, origin, key) {
            self.unmatched.remove(copy);
            return false;
        }
        if self.unmatched.len() == MAX_UNMATCHED {
            self.unmatched.pop_front();
        }
        self.unmatched.push_back((side, origin, key));
        true
    }
}

fn has_text(field: Field<'_>) -> bool {
    !field.tag().is_empty()
}

/// The text blocks of a message in any of its spellings.
fn texts<'a>(node: &'a Node<'_>) -> Vec<Cow<'a, str>> {
    let fields = node.content.list.iter().map(|block| block.text).chain([node.message]);
    let texts = fields.filter(|&field| has_text(field)).filter_map(Field::str);
    texts.chain(node.content.text.as_deref().map(Cow::Borrowed)).collect()
}

/// A hash that ignores white space, since the two sides join blocks differently.
fn key(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.split_ascii_whitespace().for_each(|word| hasher.write(word.as_bytes()));
    hasher.finish()
}

/// Whether `text` is the harness's opening context, which is never typed, whatever event shows it.
fn is_context(text: &str) -> bool {
    let tags = ["<environment_context>", "<user_instructions>"];
    tags.iter().any(|tag| text.starts_with(tag)) && looks_tagged(text)
}

/// The tags that are put around an attached image.
fn is_image_frame(text: &str) -> bool {
    text.ends_with('>')
        && (text == "</image>" || text.starts_with("<image") && !text.contains('\n'))
}

fn looks_injected(text: &str) -> bool {
    INJECTED.iter().any(|start| text.trim_start().starts_with(start))
        || looks_tagged(text)
        || is_image_frame(text)
}

/// Whether all of `text` is one element with a name like the harness's, such as `<turn_aborted>`.
fn looks_tagged(text: &str) -> bool {
    let text = text.trim();
    let name = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    name.is_some_and(|name| {
        (name.contains('_') || name == "skill") && text.ends_with(&format!("</{name}>"))
    })
}

/// An editor's context, if any, and the person's own words.
fn split_request(text: &str) -> (&str, &str) {
    let find = |heading: &&str| {
        let mut places = text.rmatch_indices(*heading).map(|(at, _)| at);
        let at = places.find(|&at| at == 0 || text[..at].ends_with('\n'))?;
        Some((text[..at].trim_end(), text[at + heading.len()..].trim()))
    };
    if !text.trim_start().starts_with(['#', '<']) {
        return ("", text);
    }
    REQUEST_HEADINGS.iter().find_map(find).unwrap_or(("", text))
}
