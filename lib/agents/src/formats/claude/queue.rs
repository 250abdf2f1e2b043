//! Text typed while the agent works. Some versions log it only as it enters and leaves a queue.

use std::collections::VecDeque;

use base::error::Result;
use base::text;
use records::event::{self, Via};

use super::row::TranscriptRow;
use super::speaker;
use crate::reading::fields::prompt_of;
use crate::{Emitter, RowPosition};

const MAX_WAITING: usize = 256;

struct Queued {
    text: String,
    position: RowPosition,
}

#[derive(Default)]
pub(crate) struct Queue {
    /// What the person typed. Notifications share the queue, but leave it in an order of their own.
    waiting: VecDeque<Queued>,
    /// What was given to the model. A row of its own may still follow, before the next reply.
    delivered: Vec<Queued>,
    /// How many left the queue to become prompts, and have not been recognised in a row yet.
    dequeued: usize,
}

impl Queue {
    /// Reads a `queue-operation` row.
    pub(crate) fn operate(&mut self, entry: &TranscriptRow<'_>, out: &Emitter<'_>) {
        let text = prompt_of(entry.content).map(|text| text.text().trim().to_owned());
        match (entry.operation.tag(), text) {
            // A command such as `/config` is for the harness, and not for the model.
            ("enqueue", Some(text))
                if speaker::is_typed(&text) && !text::is_bare_command(&text) =>
            {
                if self.waiting.len() == MAX_WAITING {
                    self.waiting.pop_front();
                }
                self.waiting.push_back(Queued { text, position: out.position() });
            }
            ("remove", text) => {
                let is_named =
                    |queued: &Queued| text.as_ref().is_none_or(|text| *text == queued.text);
                let index = self.waiting.iter().position(is_named);
                let removed = index.and_then(|index| self.waiting.remove(index));
                self.delivered
                    .extend(removed.map(|queued| Queued { position: out.position(), ..queued }));
            }
            ("dequeue", _) => self.dequeued += 1,
            // The person took the text back into the editor.
            ("popAll", _) => self.waiting.clear(),
            _ => {}
        }
    }

    /// Notes the text of a row, which shows the queued messages that it repeats.
    pub(crate) fn recognise(&mut self, row_text: &str) {
        let before = self.waiting.len();
        self.waiting.retain(|queued| !row_text.contains(&queued.text));
        self.delivered.retain(|queued| !row_text.contains(&queued.text));
        let is_notification = speaker::is_notification(row_text);
        let recognised = before - self.waiting.len() + usize::from(is_notification);
        self.dequeued = self.dequeued.saturating_sub(recognised);
    }

    /// Emits what the model was given and no row has shown.
    pub(crate) fn before_reply(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        // Their rows differ from what was queued, as when a command or a paste is expanded.
        let expanded = std::mem::take(&mut self.dequeued).min(self.waiting.len());
        self.waiting.drain(..expanded);
        self.flush_delivered(out)
    }

    /// A prompt that did not come from the queue proves that the queue was lost, as by a restart.
    pub(crate) fn before_prompt(
        &mut self,
        was_dequeued: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        if !was_dequeued {
            self.delivered.extend(self.waiting.drain(..));
        }
        self.flush_delivered(out)
    }

    pub(crate) fn has_dequeued(&self) -> bool {
        self.dequeued > 0
    }

    /// What never left the queue was typed all the same.
    pub(crate) fn finish(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        self.before_reply(out)?;
        self.before_prompt(false, out)
    }

    fn flush_delivered(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        self.delivered.drain(..).try_for_each(|Queued { text, position }| {
            out.emit_at(position, event::message_via(Via::MidTurn, text.into()))
        })
    }
}
