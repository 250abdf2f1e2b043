//! What is done, failed or due, and what has been spent.
//!
//! Whether a session is done follows from the library. Only failures are marked here.

mod program;
pub mod scribe;
mod spending;

pub use program::{
    INSIDE_MODEL, ModelProgram, SCRATCH_PREFIX, is_inside_model, is_own_call, model_program,
};
pub use spending::{Pause, Spending, Tally};

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, Result};
use base::files::{Durability, if_exists, replace_file};
use base::time;
use jiff::Timestamp;
use records::session::Session;
use records::summary::FailureKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::home::Home;

/// Names a file that `mark lock` keeps locked until it is signalled or dies.
pub const LIFELINE: &str = "DAYBOOK_LIFELINE";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It has no summary, or has grown since.
    #[default]
    Unprocessed,
    Done,
    /// It failed, and the next run tries again.
    Retriable,
    /// It failed, and waits for `--retry-failed`.
    Terminal,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unprocessed => "unprocessed",
            Self::Done => "done",
            Self::Retriable => "retriable",
            Self::Terminal => "terminal",
        }
    }
}

/// Where a session stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "mark", default, rename_all = "camelCase")]
pub struct Mark {
    pub session_id: String,
    pub state: State,
    /// Counted failures since the last summary.
    pub attempts: u32,
    /// The last failure's kind, message and time, and the session's `activity` then.
    pub kind: Option<FailureKind>,
    pub message: Option<String>,
    pub failed: Option<String>,
    pub activity: u64,
}

impl Mark {
    /// `summarized` is the `activity` that the session's summary covers, if it has one.
    pub fn of(home: &Home, session: &Session, summarized: Option<u64>) -> Self {
        let covers = |activity: u64| summarized.is_some_and(|covered| covered >= activity);
        let unmarked = |state| Self { session_id: session.id.clone(), state, ..Self::default() };
        if covers(session.activity) {
            return unmarked(State::Done);
        }
        let failure = Self::load(home, &session.id).filter(|mark| !covers(mark.activity));
        failure.unwrap_or_else(|| unmarked(State::Unprocessed))
    }

    /// The last failure. A damaged mark counts as none, which costs at worst one more attempt.
    pub fn load(home: &Home, session_id: &str) -> Option<Self> {
        load(&Self::path(home, session_id)).ok().flatten()
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        save(&Self::path(home, &self.session_id), self)
    }

    pub fn clear(home: &Home, session_id: &str) -> Result<()> {
        if_exists(fs_err::remove_file(Self::path(home, session_id))).map(drop)
    }

    /// Whether unattended work should leave the session alone for now.
    pub fn is_backing_off(&self) -> bool {
        self.failed.as_deref().is_some_and(|failed| is_within(failed, back_off(self.attempts)))
    }

    fn path(home: &Home, session_id: &str) -> PathBuf {
        home.session_state(session_id).join("mark.json")
    }
}

/// A session's state. `summarized` is as for `Mark::of`.
pub fn state(home: &Home, session: &Session, summarized: Option<u64>) -> State {
    Mark::of(home, session, summarized).state
}

/// The flock that `process` holds from start to end.
pub fn processing_lock(home: &Home) -> PathBuf {
    home.state().join("process.lock")
}

/// Cached answers that draw on several sessions. Forgetting any session removes the folder.
pub fn shared_answers(home: &Home) -> PathBuf {
    home.state().join("answers")
}

/// The present, as records give it.
pub fn timestamp() -> String {
    format!("{:.3}", Timestamp::now())
}

/// Five minutes after one failure, and twice as long after each further one, up to a day.
fn back_off(failures: u32) -> Duration {
    let minutes = 5u64 << failures.saturating_sub(1).min(16);
    Duration::from_secs(60 * minutes.min(24 * 60))
}

/// Whether `then` is less than `span` away. A clock that was once far ahead blocks nothing.
fn is_within(then: &str, span: Duration) -> bool {
    time::recorded(then)
        .is_some_and(|then| Timestamp::now().duration_since(then).unsigned_abs() < span)
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = if_exists(fs_err::read(path))? else { return Ok(None) };
    serde_json::from_slice(&bytes)
        .map_err(|why| Error::new(format!("{}: {why}; remove the file", path.display())))
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    replace_file(path, (serde_json::to_string(value)? + "\n").as_bytes(), Durability::Synced)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn back_off_doubles_up_to_a_day() {
        let minutes = [1, 2, 3, 9, 10, u32::MAX].map(|count| back_off(count).as_secs() / 60);
        assert_eq!(minutes, [5, 10, 20, 1280, 1440, 1440]);
    }
}
