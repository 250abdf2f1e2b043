//! Which sessions have failed to be summarized, how far the scribe has read, and what has been
//! spent.
//!
//! A session is done if the archive has its summary, so only failures are stored here.

mod model_program;
pub mod scribe;
mod spending;

pub use model_program::{
    INSIDE_MODEL, ModelProgram, SCRATCH_PREFIX, check_billing, is_inside_model, is_own_call,
    model_program,
};
pub use records::mark::{Mark, State};
pub use spending::{Pause, Spending, Tally};

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, Result};
use base::files::{Durability, if_exists, replace_file};
use base::id::SessionId;
use base::time;
use jiff::Timestamp;
use records::session::Session;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::home::Home;

/// Names a file that `mark lock` keeps locked until it is signalled or dies.
pub const LIFELINE: &str = "DAYBOOK_LIFELINE";

/// A session's mark. `summarized` is the `activity` that its summary covers, if it has one.
pub fn of(home: &Home, session: &Session, summarized: Option<u64>) -> Mark {
    let covers = |activity: u64| summarized.is_some_and(|covered| covered >= activity);
    let unmarked = |state| Mark { session_id: session.id.clone(), state, ..Mark::default() };
    if covers(session.activity) {
        return unmarked(State::Done);
    }
    match session.id.parse().ok().and_then(|id| load_failure(home, &id)) {
        Some(failure) if !covers(failure.activity) => failure,
        _ => unmarked(State::Unprocessed),
    }
}

/// A session's last failure. A damaged mark counts as none, which costs one more attempt at worst.
pub fn load_failure(home: &Home, session_id: &SessionId) -> Option<Mark> {
    load(&home.mark_file(session_id)).ok().flatten()
}

pub fn save_failure(home: &Home, mark: &Mark) -> Result<()> {
    save(&home.mark_file(&mark.session_id.parse()?), mark)
}

pub fn clear(home: &Home, session_id: &SessionId) -> Result<()> {
    if_exists(fs_err::remove_file(home.mark_file(session_id))).map(drop)
}

/// Whether the session failed so recently that unattended work should skip it.
pub fn is_backing_off(mark: &Mark) -> bool {
    mark.failed.as_deref().is_some_and(|failed| is_within(failed, back_off(mark.attempts)))
}

/// A session's state. `summarized` is as for `of`.
pub fn state(home: &Home, session: &Session, summarized: Option<u64>) -> State {
    of(home, session, summarized).state
}

pub fn shared_answers(home: &Home) -> PathBuf {
    home.shared_answers()
}

/// The current time, in the format of records.
pub fn timestamp() -> String {
    format!("{:.3}", Timestamp::now())
}

/// Five minutes after one failure, and twice as long after each further one, up to a day.
fn back_off(failures: u32) -> Duration {
    let minutes = 5u64 << failures.saturating_sub(1).min(16);
    Duration::from_secs(60 * minutes.min(24 * 60))
}

/// Whether `then` is less than `span` before or after now. So a time far in the future, from a
/// wrong clock, blocks nothing.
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
