//! What only Codex's hook payloads need.

use std::path::PathBuf;

use base::id;
use records::event::{Data, Event, Origin};
use serde_json::json;

use super::thread::Thread;
use super::{Adapter, Codex, Emitter, Head, files, restore};
use crate::Detail;
use crate::payload::{Occasion, Payload};
use crate::source::{Files, SourceFile, TRANSCRIPT};

impl Payload {
    /// Leaves only what a person typed in `messages`, and finds out what `notify` does not say.
    pub fn interpret_as_codex(&mut self) {
        self.messages = self.messages.iter().flat_map(|text| typed(text)).collect();
        if self.occasion() != Occasion::Turn {
            return;
        }
        let is_ours = |path: &_| files::thread_of(path) == self.external_id.as_deref();
        let home = Codex.home().filter(|_| self.external_id.is_some());
        self.transcript = home.and_then(|home| restore::find_rollout(&home, &is_ours));
        let head =
            self.transcript.clone().and_then(|it| Head::of(&SourceFile::transcript(it)).ok());
        self.is_from_subagent = match head {
            Some(head) => Thread::of_head(&head, self.external_id.as_deref()).is_subagent,
            // Versions that name no client at all number their turns.
            None => self.client.is_none() && self.turn_id.as_deref().is_some_and(id::is_uuid),
        };
    }
}

/// The person's words in a message. It is read as a row, so that the ledger and the library agree.
fn typed(text: &str) -> Vec<String> {
    let content = [json!({"type": "input_text", "text": text})];
    let message = json!({"type": "message", "role": "user", "content": content});
    let row = json!({"type": "response_item", "payload": message}).to_string() + "\n";
    let rollout = SourceFile::in_memory(TRANSCRIPT.to_owned(), PathBuf::new(), row.into_bytes());
    let mut said = Vec::new();
    let mut keep = |event: Event| {
        match event.data {
            Data::Message(it) if it.origin == Origin::Human => said.push(it.content.plain().into()),
            _ => {}
        }
        Ok(())
    };
    let out = &mut Emitter::new("", 1, Detail::Words, &mut keep);
    // Reading from memory cannot fail.
    let _ = Codex.read(&Files::new(rollout, Vec::new()), None, out);
    said
}
