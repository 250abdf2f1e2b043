//! What the sessions did to a project, as one list of steps.

mod asides;
mod branches;
mod collect;
mod select;

use std::collections::HashMap;
use std::rc::Rc;

use jiff::Timestamp;
use records::event::{FileChange, FileOp, Header};
use serde::{Deserialize, Serialize};

use crate::shell::outcome::Call;
use crate::spool::Blob;

pub use asides::{Aside, AsideKind};
pub use branches::Branches;
pub use collect::{Selection, collect};

#[derive(Debug, Serialize, Deserialize)]
pub enum Action {
    Change(Box<FileChange>),
    Shell(Call),
    /// A tool changed these paths, or may have, and the log does not say how.
    Unrecorded {
        tool: String,
        paths: Vec<String>,
        has_succeeded: bool,
    },
    /// A subagent ran, and its log is missing.
    LostSubagent,
}

#[derive(Debug, Clone)]
pub struct Step {
    /// When it took effect. A step with no recorded time has the time of the previous event.
    pub time: Timestamp,
    /// When the call was made, if the log says.
    pub called: Option<Timestamp>,
    pub session: usize,
    /// Holds an `Action`.
    pub action: Blob,
    /// What the action is, so that a search through the steps need not load it.
    pub op: Option<FileOp>,
    pub is_shell: bool,
    /// The git branch that the log last recorded for the session.
    pub branch: Option<Rc<str>>,
    /// Whether the person took its turn back. The agent may then have restored the files.
    pub is_rewound: bool,
    /// Whether a subagent was running, in which case the call may be the subagent's.
    pub is_delegated: bool,
    /// Identifies the step across copies and forks of its session.
    key: u64,
    /// The `seq` at which it took effect.
    order: u64,
    evidence: Evidence,
}

/// How much the log records of a step, best first. A fork may lack what its original has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Recorded,
    /// The call succeeded, but its change is not recorded. Another copy of the call may have it.
    Unrecorded,
    Unanswered,
    LostSubagent,
}

pub struct Session {
    pub id: String,
    pub header: Header,
}

#[derive(Default)]
pub struct History {
    pub steps: Vec<Step>,
    pub sessions: Vec<Session>,
    pub asides: Vec<Aside>,
    pub branches: Branches,
}

impl History {
    /// The id of a step's session, or for a subagent that of the session which started it.
    pub fn top_session(&self, step: usize) -> &str {
        let session = self.steps.get(step).map(|step| &self.sessions[step.session]);
        session.map_or("", |session| session.header.parent.as_ref().unwrap_or(&session.id))
    }

    /// Whether the order of these steps is a guess, since their sessions have no common clock.
    pub fn is_order_guessed(&self, indexes: impl Iterator<Item = usize>) -> bool {
        let steps = indexes.filter_map(|index| self.steps.get(index));
        let sessions: HashMap<_, _> = steps
            .map(|step| &self.sessions[step.session])
            .map(|session| (&session.id, &session.header))
            .collect();
        sessions.len() > 1
            && !sessions.values().all(|header| header.started.is_some())
            && !sessions.values().all(|header| header.local_start.is_some())
    }
}
