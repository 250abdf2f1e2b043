//! The text of an event that a search looks at.

use std::borrow::Cow;

use base::recent::RecentMap;
use records::event::{Data, Event, Message, Origin, ToolCall, ToolKind};
use records::frame;
use records::own_calls::is_own_call;
use redact::{KnownSecrets, is_secret_file, touches_secret_file};

/// What sort of text a document is. The cache stores these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Title = 0,
    Prompt = 1,
    Reply = 2,
    Reasoning = 3,
    Call = 4,
    Output = 5,
    /// A folder or file that the session touched. It selects sessions, and is not searched.
    Path = 6,
    Summary = 7,
    /// A line of one of the owner's Books.
    Book = 8,
    /// A change or a commit, as JSON. Like a path, it is not searched.
    Work = 9,
    /// What an agent wrote in the place of a prompt, such as a plan that the person accepted.
    Brief = 10,
}

/// The kinds that `--in` names together, and that the cache keeps together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Talk = 0,
    Paths = 1,
    Reasoning = 2,
    Tools = 3,
    Summaries = 4,
    Books = 5,
}

impl Class {
    pub const ALL: [Self; 6] =
        [Self::Talk, Self::Paths, Self::Reasoning, Self::Tools, Self::Summaries, Self::Books];
}

impl Kind {
    pub const ALL: [Self; 11] = [
        Self::Title,
        Self::Prompt,
        Self::Reply,
        Self::Reasoning,
        Self::Call,
        Self::Output,
        Self::Path,
        Self::Summary,
        Self::Book,
        Self::Work,
        Self::Brief,
    ];

    /// `None` for a message that is not searched.
    pub fn of_message(message: &Message) -> Option<Self> {
        match (message.origin, message.role.as_str()) {
            (Origin::Human, _) => Some(Self::Prompt),
            (Origin::Agent, "user") => Some(Self::Brief),
            (Origin::Agent, _) => Some(Self::Reply),
            (Origin::Reasoning, _) => Some(Self::Reasoning),
            // Saved conversations have these roles.
            (Origin::Injected, "tool" | "system") => Some(Self::Output),
            _ => None,
        }
    }

    pub fn class(self) -> Class {
        match self {
            Self::Title | Self::Prompt | Self::Reply | Self::Brief => Class::Talk,
            Self::Reasoning => Class::Reasoning,
            Self::Call | Self::Output => Class::Tools,
            Self::Path | Self::Work => Class::Paths,
            Self::Summary => Class::Summaries,
            Self::Book => Class::Books,
        }
    }

    /// As a hit's `kind`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Prompt => "prompt",
            Self::Reply | Self::Brief => "reply",
            Self::Reasoning => "reasoning",
            Self::Call => "call",
            Self::Output => "output",
            Self::Path => "path",
            Self::Summary => "summary",
            Self::Book => "book",
            Self::Work => "work",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Document<'a> {
    pub kind: Kind,
    pub seq: u64,
    pub timestamp: Option<&'a str>,
    /// UTF-8, not redacted.
    pub text: Cow<'a, [u8]>,
    /// Whether it may hold the contents of a file such as `.env`, so that none of it is shown.
    pub is_secret: bool,
}

impl<'a> Document<'a> {
    /// A document about a whole session, as opposed to one of its events.
    pub fn whole(kind: Kind, text: &'a str) -> Self {
        Self { kind, seq: 0, timestamp: None, text: text.as_bytes().into(), is_secret: false }
    }
}

/// Turns one session's events into documents. It remembers each call, because the call decides how
/// its result is handled.
#[derive(Default)]
pub struct Documents {
    known: KnownSecrets,
    calls: RecentMap<ResultHandling>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ResultHandling {
    Secret,
    /// daybook's own output quotes other sessions, and would be found in their place.
    OwnCall,
    Read,
}

impl Documents {
    /// Whether a secret file has given values that later documents must not show.
    pub(crate) fn knows_secrets(&self) -> bool {
        !self.known.is_empty()
    }

    pub fn of<'a>(&mut self, event: &'a Event) -> Option<Document<'a>> {
        let (kind, mut text, is_secret) = match &event.data {
            Data::Message(message) => (Kind::of_message(message)?, message.content.plain(), false),
            Data::ToolCall(call) if is_own_call(call) => {
                self.calls.insert(call.call_id.clone(), ResultHandling::OwnCall, 0);
                return None;
            }
            Data::ToolCall(call) => {
                let is_secret = touches_secret_file(call);
                if is_secret {
                    self.calls.insert(call.call_id.clone(), ResultHandling::Secret, 0);
                } else if call.kind == ToolKind::Read {
                    self.calls.insert(call.call_id.clone(), ResultHandling::Read, 0);
                }
                (Kind::Call, call_text(call), is_secret)
            }
            Data::ToolResult(result) => match self.calls.remove(&result.call_id) {
                Some(ResultHandling::OwnCall) => return None,
                Some(ResultHandling::Read) => {
                    (Kind::Output, without_line_numbers(result.content.plain()), false)
                }
                handling => (
                    Kind::Output,
                    frame::remove(result.content.plain()),
                    handling.is_some() || result.path.as_deref().is_some_and(is_secret_file),
                ),
            },
            _ => return None,
        };
        // A hit is redacted by itself, too late to know which values came from a secret file.
        if is_secret {
            self.known.learn(&text);
        } else if let Cow::Owned(clean) = self.known.remove_from(&text) {
            text = Cow::Owned(clean);
        }
        let text = match text {
            Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
            Cow::Owned(text) => Cow::Owned(text.into_bytes()),
        };
        let timestamp = event.timestamp.as_deref();
        (!text.is_empty()).then_some(Document { kind, seq: event.seq, timestamp, text, is_secret })
    }
}

/// Removes the line numbers that a reading tool adds. They would be false hits, and would stop two
/// readings of a file from compressing together.
fn without_line_numbers(text: Cow<'_, str>) -> Cow<'_, str> {
    let margin = |line: &[u8]| {
        let spaces = line.iter().take_while(|&&byte| byte == b' ').count();
        let number =
            spaces + line[spaces..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let mark = ["\t", "→"].into_iter().find(|mark| line[number..].starts_with(mark.as_bytes()));
        match mark {
            Some(mark) if number > spaces => number + mark.len(),
            _ => 0,
        }
    };
    if margin(text.as_bytes()) == 0 {
        return text;
    }
    let (mut bare, mut start) = (String::with_capacity(text.len()), 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]) {
        let line = &text[start..end];
        bare.push_str(&line[margin(line.as_bytes())..]);
        start = end;
    }
    bare.into()
}

/// A call's arguments, with the command or path if they do not spell it out.
fn call_text(call: &ToolCall) -> Cow<'_, str> {
    let arguments = call.arguments.plain();
    match call.command.as_deref().filter(|command| !arguments.contains(command)) {
        Some(command) => format!("{command}\n{arguments}").into(),
        None => arguments,
    }
}
