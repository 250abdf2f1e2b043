//! What the sessions did to a project, as one list of steps.

mod collect;

use std::collections::HashMap;

use jiff::Timestamp;
use records::event::{FileChange, Header};
use serde::{Deserialize, Serialize};

use crate::shell::outcome::Call;
use crate::spool::Blob;

pub use collect::{Selection, collect};

#[derive(Debug, Serialize, Deserialize)]
pub enum Action {
    Change(Box<FileChange>),
    Shell(Call),
    /// A tool worked on these paths, and the log does not say to what end.
    Untold {
        tool: String,
        paths: Vec<String>,
        has_succeeded: bool,
    },
    /// A subagent ran, and its log is not there.
    LostSubagent,
}

#[derive(Debug, Clone)]
pub struct Step {
    /// When it took effect. One with no recorded time has that of the event before it.
    pub time: Timestamp,
    /// When it was asked for, if the log says.
    pub called: Option<Timestamp>,
    pub session: usize,
    pub seq: u64,
    /// Holds an `Action`.
    pub action: Blob,
    /// Whether a subagent was at work, so that the call may have been its own.
    pub is_delegated: bool,
    /// How many of the session's remarks came before it.
    pub remarks: usize,
    /// The same for every copy of the step.
    key: u64,
    /// The `seq` at which it took effect.
    order: u64,
    proof: Proof,
}

/// How much a step says. A fork may have lost what its original still has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    Told,
    /// It stands in for a change that another copy of the call may tell.
    Untold,
    Unanswered,
    LostSubagent,
}

/// A prompt, or something that the agent said.
pub struct Remark {
    pub time: Timestamp,
    pub is_prompt: bool,
    pub text: Blob,
}

pub struct Session {
    pub id: String,
    pub header: Header,
    pub remarks: Vec<Remark>,
}

#[derive(Default)]
pub struct History {
    pub steps: Vec<Step>,
    pub sessions: Vec<Session>,
}

impl History {
    /// Whether the order of these steps is a guess, since their sessions have no common clock.
    pub fn is_order_guessed(&self, indexes: impl Iterator<Item = usize>) -> bool {
        let steps = indexes.filter_map(|index| self.steps.get(index));
        let sessions: HashMap<_, _> =
            steps.map(|step| &self.sessions[step.session]).map(|it| (&it.id, &it.header)).collect();
        sessions.len() > 1
            && !sessions.values().all(|header| header.started.is_some())
            && !sessions.values().all(|header| header.local_start.is_some())
    }
}
