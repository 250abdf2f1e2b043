//! Noticing a file that an adapter accepts and finds nothing in, although it has rows of talk.

use records::event::{Data, Origin};
use serde_json::Value;

const SPEAKER_KEYS: [&str; 6] = ["role", "type", "kind", "sender", "speaker", "author"];
const SPEAKERS: [&str; 6] = ["user", "human", "assistant", "model", "ai", "gemini"];
const WORDS_KEYS: [&str; 6] = ["text", "content", "parts", "message", "body", "data"];
/// Looking into a longer row would cost too much memory.
const MAX_ROW_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct UnreadTalk {
    /// Once something has been read, no more rows are looked into.
    has_read: bool,
    rows: u64,
    is_row_talk: bool,
}

impl UnreadTalk {
    pub(crate) fn begin_row(&mut self, text: &str) {
        let is_talk = || serde_json::from_str(text).is_ok_and(|row| holds_talk(&row));
        self.is_row_talk = !self.has_read && text.len() <= MAX_ROW_BYTES && is_talk();
        self.rows += u64::from(self.is_row_talk);
    }

    /// The adapter has understood the current row.
    pub(crate) fn understood(&mut self) {
        self.rows -= u64::from(std::mem::take(&mut self.is_row_talk));
    }

    pub(crate) fn event(&mut self, data: &Data) {
        match data {
            Data::Message(message) if message.origin == Origin::Injected => self.understood(),
            Data::Message(_) | Data::ToolCall(_) | Data::ToolResult(_) => self.has_read = true,
            _ => {}
        }
    }

    /// Whether there were rows of talk, and none was read.
    pub(crate) fn is_all(&self) -> bool {
        !self.has_read && self.rows > 0
    }
}

fn holds_talk(value: &Value) -> bool {
    let is_speaker = |name: &str| SPEAKERS.iter().any(|known| known.eq_ignore_ascii_case(name));
    let names_speaker =
        |value: &Value| SPEAKER_KEYS.iter().any(|key| value[key].as_str().is_some_and(is_speaker));
    match value {
        Value::Array(items) => items.iter().any(holds_talk),
        Value::Object(fields) => {
            let has_speaker = names_speaker(value) || fields.values().any(names_speaker);
            (has_speaker && has_words(value)) || fields.values().any(holds_talk)
        }
        _ => false,
    }
}

fn has_words(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => items.iter().any(has_words),
        Value::Object(fields) => {
            WORDS_KEYS.iter().filter_map(|key| fields.get(*key)).any(has_words)
        }
        _ => false,
    }
}
