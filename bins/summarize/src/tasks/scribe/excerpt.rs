//! The next unread part of a session's conversation, from the cursor on.

use base::{id, text, time};
use records::event::{Data, Event, Origin};
use records::mark::Cursor;
use records::turn::{Speaker, Turns, is_activity};

use crate::engine::{PROMPT_PREFIX, quote};

pub enum Start {
    Line(u64),
    After(Cursor),
    /// The last receipt does not say what it covered.
    Unknown,
}

/// A message, or the part of one that is in the excerpt.
pub struct Message {
    pub turn: u64,
    pub speaker: Speaker,
    pub date: Option<String>,
    pub text: String,
}

impl Message {
    pub fn to_prompt(&self) -> String {
        let who = if self.speaker == Speaker::Person { "PERSON" } else { "AGENT" };
        quote::labelled(&format!("[turn {}] {who}", self.turn), &self.text)
    }
}

pub struct Excerpt {
    start: Start,
    /// The characters that the prompt can still take, labels and indentation included.
    remaining_chars: usize,
    turns: Turns,
    /// The end of the latest message, whether or not it is in the excerpt.
    position: Cursor,
    pub messages: Vec<Message>,
    pub from: Option<Cursor>,
    pub to: Option<Cursor>,
    pub characters: u64,
    /// How much of the conversation is left after the excerpt.
    pub characters_after: u64,
    pub activity: u64,
    pub is_own_call: bool,
    has_found_start: bool,
}

impl Excerpt {
    pub fn new(start: Start, remaining_chars: usize) -> Self {
        Self {
            has_found_start: matches!(start, Start::Line(_)),
            start,
            remaining_chars,
            turns: Turns::default(),
            position: Cursor::default(),
            messages: Vec::new(),
            from: None,
            to: None,
            characters: 0,
            characters_after: 0,
            activity: 0,
            is_own_call: false,
        }
    }

    /// Whether it is unknown how much of the session has been read.
    pub fn is_start_unknown(&self) -> bool {
        !self.has_found_start
    }

    /// Takes the next event. A subagent's messages are between agents, so they are only counted.
    pub fn take(&mut self, event: &Event, is_subagent: bool) {
        self.activity += u64::from(is_activity(event));
        if is_subagent {
            return;
        }
        self.turns.advance(event);
        let Data::Message(logged) = &event.data else { return };
        if !matches!(logged.origin, Origin::Human | Origin::Agent) {
            return;
        }
        let chars: Vec<char> = text::printable(&logged.content.plain()).chars().collect();
        self.is_own_call |=
            self.position.offset == 0 && logged.content.plain().starts_with(PROMPT_PREFIX);
        let at = event.at.clone().unwrap_or_default();
        // The line number never decreases, so that a cursor divides the conversation in two.
        if at.line > self.position.line {
            (self.position.line, self.position.character) = (at.line, 0);
        }
        self.position.version = at.version;
        let read = self.already_read(&chars);
        if !(event.rewound || event.copied) {
            self.add(event, &chars, read);
        }
        self.position = self.cursor(&chars);
    }

    /// How much of the next message is before the start.
    fn already_read(&mut self, chars: &[char]) -> usize {
        let clamp = |count: u64| usize::try_from(count).unwrap_or(usize::MAX).min(chars.len());
        match &self.start {
            Start::Unknown => chars.len(),
            Start::Line(line) if self.position.line < *line => chars.len(),
            Start::Line(_) => 0,
            Start::After(cursor) if cursor.version == self.position.version => {
                self.has_found_start = true;
                match self.position.line.cmp(&cursor.line) {
                    std::cmp::Ordering::Less => chars.len(),
                    std::cmp::Ordering::Equal => {
                        clamp(cursor.character.saturating_sub(self.position.character))
                    }
                    std::cmp::Ordering::Greater => 0,
                }
            }
            // The source was rewritten. Its line numbers may differ, so the cursor is found by the
            // text.
            Start::After(_) if self.has_found_start => 0,
            Start::After(cursor) => {
                // A better adapter finds more text or less, which moves the offset but not the line.
                let by_offset = cursor.offset.saturating_sub(self.position.offset);
                let by_line = cursor.character.saturating_sub(self.position.character);
                let is_cursor = |&read: &usize| {
                    let here = self.cursor(&chars[..read]);
                    here.digest == cursor.digest
                        && (here.offset >= cursor.offset || here.line == cursor.line)
                };
                let read = [by_offset, by_line].map(clamp).into_iter().find(is_cursor);
                self.has_found_start = read.is_some();
                read.unwrap_or(chars.len())
            }
        }
    }

    fn add(&mut self, event: &Event, chars: &[char], read: usize) {
        let time = event.timestamp.as_deref().and_then(time::recorded);
        let mut message = Message {
            turn: self.turns.number(),
            speaker: self.turns.speaker(),
            date: time.map(|time| time::local_zone().to_datetime(time).date().to_string()),
            text: String::new(),
        };
        let unread = &chars[read..];
        let mut remaining_chars = if self.characters_after > 0 { 0 } else { self.remaining_chars };
        remaining_chars = remaining_chars.saturating_sub(message.to_prompt().len());
        let fits = |&&letter: &&char| {
            remaining_chars
                .checked_sub(1 + usize::from(letter == '\n'))
                .map(|left| remaining_chars = left)
                .is_some()
        };
        let mut taken = unread.iter().take_while(fits).count();
        if taken < unread.len() {
            taken = sentence_end(&unread[..taken]);
        }
        self.characters_after += (unread.len() - taken) as u64;
        if taken > 0 {
            message.text = unread[..taken].iter().collect();
            self.from = self.from.take().or_else(|| Some(self.cursor(&chars[..read])));
            self.to = Some(self.cursor(&chars[..read + taken]));
            (self.remaining_chars, self.characters) =
                (remaining_chars, self.characters + taken as u64);
            self.messages.push(message);
        }
    }

    /// The position after these first characters of the next message.
    fn cursor(&self, chars: &[char]) -> Cursor {
        Cursor {
            character: self.position.character + chars.len() as u64,
            offset: self.position.offset + chars.len() as u64,
            digest: id::digest(String::from_iter(chars).as_bytes()),
            ..self.position
        }
    }
}

/// Where to cut a message so that, if possible, no sentence or word is split between calls.
fn sentence_end(chars: &[char]) -> usize {
    let is_near = |&at: &usize| chars.len() - at < 500;
    let last = |marks: &[char]| chars.iter().rposition(|c| marks.contains(c)).filter(is_near);
    last(&['\n', '.', '。']).or_else(|| last(&[' '])).map_or(chars.len(), |at| at + 1)
}
