//! The `user` rows, and the attachments that stand for one.

use base::error::Result;
use base::json::{Field, Shape};
use records::event::{self, Data, Origin, Via};

use super::{CLEAR, Reader};
use crate::Emitter;
use crate::formats::claude::row::{Block, Metadata, TranscriptRow};
use crate::formats::claude::speaker::{self, Author};
use crate::reading::fields::{attachments, first};

/// Who wrote a row's text, and how it came if a person did.
#[derive(Clone, Copy)]
struct Voice {
    author: Author,
    via: Option<Via>,
}

impl Reader<'_> {
    pub(super) fn user(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let voice = Voice { author: author(entry, entry.origin), via: None };
        self.blocks(entry, &entry.message.content, voice, out)
    }

    pub(super) fn typed_mid_turn(
        &mut self,
        entry: &TranscriptRow<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let queued = &entry.attachment;
        let is_prompt = matches!(queued.command_mode.tag(), "" | "prompt");
        let author = if is_prompt { author(entry, queued.origin) } else { Author::Harness };
        self.blocks(entry, &queued.prompt, Voice { author, via: Some(Via::MidTurn) }, out)
    }

    fn blocks(
        &mut self,
        entry: &TranscriptRow<'_>,
        content: &Shape<Block<'_>>,
        mut voice: Voice,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        if let Some(text) = &content.text {
            self.text(entry, text, voice, out)?;
        }
        let results = content.list.iter().filter(|block| block.kind.tag() == "tool_result").count();
        if results > 0 {
            // Text beside a result was typed with the approval of its call.
            (voice.via, self.row_has_words) = (Some(Via::MidTurn), true);
        }
        for block in &content.list {
            match block.kind.tag() {
                "tool_result" if self.is_new(entry.uuid, block.tool_use_id.json()) => {
                    // The row's details can only be matched to a result that is alone in it.
                    let has_details = results == 1 && entry.tool_use_result.is_object;
                    self.tools.result(
                        block,
                        has_details.then_some(&*entry.tool_use_result),
                        out,
                    )?;
                }
                "text" => self.text(entry, &block.text.str().unwrap_or_default(), voice, out)?,
                _ => {}
            }
        }
        let is_typed =
            |block: &Block<'_>| block.text.str().is_some_and(|text| speaker::is_typed(&text));
        if results == 0
            && voice.author != Author::Harness
            && let Some(names) = attachments(content.list.iter().map(|block| block.kind.tag()))
            && !content.list.iter().any(is_typed)
        {
            self.text(entry, &names, voice, out)?;
        }
        Ok(())
    }

    fn text(
        &mut self,
        entry: &TranscriptRow<'_>,
        text: &str,
        voice: Voice,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let row_id = first([entry.attachment.source_uuid, entry.uuid]);
        if text.trim().is_empty() || !self.is_new(row_id, text) {
            return Ok(());
        }
        let Voice { author, via } = voice;
        let may_be_summary = author != Author::Human && text.starts_with(speaker::SUMMARY_PREFIX);
        if entry.is_compact_summary.is_true() || may_be_summary {
            self.compaction = None;
            return out.message_via(Via::Compaction, text.into());
        }
        let was_dequeued = self.queue.has_dequeued();
        if !entry.is_meta.is_true() {
            self.queue.recognise(text);
        }
        let letters =
            if author == Author::Human { Vec::new() } else { speaker::from_teammates(text) };
        if !letters.is_empty() {
            self.row_has_words = true;
            return letters
                .into_iter()
                .try_for_each(|(from, words)| out.emit(teammates(from, words)));
        }
        if author != Author::Harness {
            if text.starts_with("<bash-input>") {
                self.begin_turn(entry, true, out)?;
            }
            if self.tools.typed_command(text, entry.uuid.tag(), self.cwd.as_deref(), out)? {
                self.row_has_words = true;
                return Ok(());
            }
        }
        let messages = speaker::messages(text, author);
        if let Some((_, said)) = messages.iter().find(|(origin, _)| *origin != Origin::Injected) {
            self.row_has_words = true;
            if !std::mem::replace(&mut self.has_prompt, true) {
                self.titles.plan = speaker::plan_title(said).map(str::to_owned);
            }
            if via.is_none() {
                self.begin_turn(entry, was_dequeued, out)?;
            }
        } else if !self.has_prompt && text.contains(CLEAR) {
            self.titles.clear();
        }
        messages.into_iter().try_for_each(|(origin, said)| match via {
            Some(via) if origin == Origin::Human => out.message_via(via, said.as_ref().into()),
            _ => out.message("user", origin, said.as_ref().into()),
        })
    }

    /// Emits what belongs to the turn before, so that a rewind or a copy can end here.
    fn begin_turn(
        &mut self,
        entry: &TranscriptRow<'_>,
        was_dequeued: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        if std::mem::replace(&mut self.row_has_prompt, true) {
            return Ok(());
        }
        self.replies.end_turn(out)?;
        self.end_compaction(out)?;
        self.queue.before_prompt(was_dequeued, out)?;
        self.fork.prompt(entry, out);
        self.rewinds.prompt(entry, out);
        Ok(())
    }
}

/// The harness sends its notices about a teammate, such as that it is idle, as JSON in its name.
fn teammates(from: Option<&str>, words: &str) -> Data {
    if words.starts_with("{\"type\":") {
        return event::message("user", words.into(), Origin::Injected);
    }
    let mut data = event::message_via(Via::Teammate, words.into());
    if let Data::Message(message) = &mut data {
        message.from = from.map(str::to_owned);
    }
    data
}

fn author(entry: &TranscriptRow<'_>, origin: Field<'_>) -> Author {
    match origin.parse::<Metadata>().and_then(|origin| origin.kind).as_deref() {
        _ if entry.is_meta.is_true() || entry.is_compact_summary.is_true() => Author::Harness,
        Some("human") => Author::Human,
        _ if entry.is_sidechain.is_true() => Author::Parent,
        Some(_) => Author::Harness,
        None => Author::Unknown,
    }
}
