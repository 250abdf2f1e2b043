//! The numbering of turns, which citations and the turn index share.

use serde::{Deserialize, Serialize};

use crate::event::{Data, Event, Origin};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    Person,
    #[default]
    Agent,
}

/// Numbers turns from 1, and afresh for each session and subagent.
///
/// A turn is one message from the person, or one thing that the agent said together with the
/// thinking before it and the tool calls after it. Later events never renumber earlier ones.
#[derive(Debug, Clone, Default)]
pub struct Turns {
    number: u64,
    speaker: Speaker,
    /// Whether the turn is the agent's, and holds nothing but thinking so far.
    is_thinking: bool,
}

impl Turns {
    /// Takes the next event, and says whether it opens a turn.
    pub fn advance(&mut self, event: &Event) -> bool {
        let (speaker, opens, is_thinking) = match &event.data {
            Data::Imported(_) => {
                *self = Self::default();
                return false;
            }
            Data::Message(message) => match message.origin {
                Origin::Human => (Speaker::Person, true, false),
                Origin::Agent => (Speaker::Agent, !self.is_thinking, false),
                Origin::Reasoning => (Speaker::Agent, !self.is_thinking, true),
                Origin::Injected => return false,
            },
            Data::ToolCall(_) => {
                (Speaker::Agent, self.number == 0 || self.speaker == Speaker::Person, false)
            }
            _ => return false,
        };
        *self = Self { number: self.number + u64::from(opens), speaker, is_thinking };
        opens
    }

    /// The turn of the latest event; 0 before the first turn.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn speaker(&self) -> Speaker {
        self.speaker
    }
}

/// Whether an event counts towards a session's `activity`.
pub fn is_activity(event: &Event) -> bool {
    match &event.data {
        Data::Message(message) => message.origin != Origin::Injected || message.role != "user",
        Data::ToolCall(_) | Data::ToolResult(_) => true,
        _ => false,
    }
}
