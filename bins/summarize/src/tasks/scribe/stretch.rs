//! The next stretch of what was said in a session, from the cursor on.

use base::{id, text, time};
use library::marks::scribe::Cursor;
use records::event::{Data, Event, Origin};
use records::turn::{Speaker, Turns, is_activity};

use crate::engine::{OPENING, quote};

pub enum Start {
    Line(u64),
    After(Cursor),
    /// A receipt does not say what it covered.
    Unknown,
}

/// A message, or as much of one as lies in the stretch.
pub struct Saying {
    pub turn: u64,
    pub speaker: Speaker,
    pub date: Option<String>,
    pub text: String,
}

impl Saying {
    pub fn set_out(&self) -> String {
        let who = if self.speaker == Speaker::Person { "PERSON" } else { "AGENT" };
        quote::labelled(&format!("[turn {}] {who}", self.turn), &self.text)
    }
}

pub struct Stretch {
    start: Start,
    /// The characters that the prompt can still take, labels and indentation included.
    room: usize,
    turns: Turns,
    /// The end of the latest message, whether or not it is in the stretch.
    place: Cursor,
    pub sayings: Vec<Saying>,
    pub from: Option<Cursor>,
    pub to: Option<Cursor>,
    pub characters: u64,
    /// The characters after the stretch.
    pub beyond: u64,
    pub activity: u64,
    pub is_own_call: bool,
    has_found_start: bool,
}

impl Stretch {
    pub fn new(start: Start, room: usize) -> Self {
        Self {
            has_found_start: matches!(start, Start::Line(_)),
            start,
            room,
            turns: Turns::default(),
            place: Cursor::default(),
            sayings: Vec::new(),
            from: None,
            to: None,
            characters: 0,
            beyond: 0,
            activity: 0,
            is_own_call: false,
        }
    }

    /// Whether it is not known which of the session has been read.
    pub fn is_lost(&self) -> bool {
        !self.has_found_start
    }

    /// Takes an event of the session, or of a subagent, whose talk is between agents.
    pub fn take(&mut self, event: &Event, is_subagent: bool) {
        self.activity += u64::from(is_activity(event));
        if is_subagent {
            return;
        }
        self.turns.advance(event);
        let Data::Message(said) = &event.data else { return };
        if !matches!(said.origin, Origin::Human | Origin::Agent) {
            return;
        }
        let words: Vec<char> = text::printable(&said.content.plain()).chars().collect();
        self.is_own_call |= self.place.offset == 0 && said.content.plain().starts_with(OPENING);
        let at = event.at.clone().unwrap_or_default();
        // Lines never step back, so that a cursor divides the talk in two.
        if at.line > self.place.line {
            (self.place.line, self.place.character) = (at.line, 0);
        }
        self.place.version = at.version;
        let read = self.already_read(&words);
        self.add(event, &words, read);
        self.place = self.cursor(&words);
    }

    /// How much of the next message is before the start.
    fn already_read(&mut self, words: &[char]) -> usize {
        let within = |count: u64| usize::try_from(count).unwrap_or(usize::MAX).min(words.len());
        match &self.start {
            Start::Unknown => words.len(),
            Start::Line(line) if self.place.line < *line => words.len(),
            Start::Line(_) => 0,
            Start::After(cursor) if cursor.version == self.place.version => {
                self.has_found_start = true;
                match self.place.line.cmp(&cursor.line) {
                    std::cmp::Ordering::Less => words.len(),
                    std::cmp::Ordering::Equal => {
                        within(cursor.character.saturating_sub(self.place.character))
                    }
                    std::cmp::Ordering::Greater => 0,
                }
            }
            // The source was rewritten. Its lines may differ, but the same words may lead here.
            Start::After(_) if self.has_found_start => 0,
            Start::After(cursor) => {
                let read = within(cursor.offset.saturating_sub(self.place.offset));
                let here = self.cursor(&words[..read]);
                self.has_found_start =
                    (here.offset, &here.digest) == (cursor.offset, &cursor.digest);
                if self.has_found_start { read } else { words.len() }
            }
        }
    }

    fn add(&mut self, event: &Event, words: &[char], read: usize) {
        let said = event.timestamp.as_deref().and_then(time::recorded);
        let mut saying = Saying {
            turn: self.turns.number(),
            speaker: self.turns.speaker(),
            date: said.map(|time| time::local_zone().to_datetime(time).date().to_string()),
            text: String::new(),
        };
        let unread = &words[read..];
        let mut room = if self.beyond > 0 { 0 } else { self.room };
        room = room.saturating_sub(saying.set_out().len());
        let fits = |&&letter: &&char| {
            room.checked_sub(1 + usize::from(letter == '\n')).map(|left| room = left).is_some()
        };
        let mut taken = unread.iter().take_while(fits).count();
        if taken < unread.len() {
            taken = end_of_thought(&unread[..taken]);
        }
        self.beyond += (unread.len() - taken) as u64;
        if taken > 0 {
            saying.text = unread[..taken].iter().collect();
            self.from = self.from.take().or_else(|| Some(self.cursor(&words[..read])));
            self.to = Some(self.cursor(&words[..read + taken]));
            (self.room, self.characters) = (room, self.characters + taken as u64);
            self.sayings.push(saying);
        }
    }

    /// The place after these first words of the next message.
    fn cursor(&self, words: &[char]) -> Cursor {
        Cursor {
            character: self.place.character + words.len() as u64,
            offset: self.place.offset + words.len() as u64,
            digest: id::digest(String::from_iter(words).as_bytes()),
            ..self.place
        }
    }
}

/// Where to cut a message so that, if it can be helped, no sentence or word is split between calls.
fn end_of_thought(words: &[char]) -> usize {
    let is_near = |&at: &usize| words.len() - at < 500;
    let last = |marks: &[char]| words.iter().rposition(|c| marks.contains(c)).filter(is_near);
    last(&['\n', '.', '。']).or_else(|| last(&[' '])).map_or(words.len(), |at| at + 1)
}
