//! What only Claude Code's hook payloads need.

use records::event::Origin;

use super::speaker::{self, Claim};
use crate::payload::Payload;

impl Payload {
    /// Leaves only what a person typed in `messages`: the prompt hook fires for notifications too.
    pub fn interpret_as_claude(&mut self) {
        let parts = self.messages.iter().flat_map(|text| speaker::messages(text, Claim::None));
        let typed = parts.filter(|(origin, _)| *origin != Origin::Injected);
        self.messages = typed.map(|(_, text)| without_paste_tags(&text)).collect();
    }
}

fn without_paste_tags(text: &str) -> String {
    let mut pieces = text.split("<pasted_content id=\"");
    let first = pieces.next().unwrap_or_default();
    let pastes = pieces.map(|piece| piece.split_once("\">").map_or(piece, |(_, paste)| paste));
    let text = std::iter::once(first).chain(pastes).collect::<String>();
    let mut pieces = text.split("</pasted_content");
    let first = pieces.next().unwrap_or_default();
    let after = pieces.map(|piece| piece.split_once('>').map_or(piece, |(_, rest)| rest));
    std::iter::once(first).chain(after).collect()
}
