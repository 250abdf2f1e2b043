//! How far the scribe has read a session, and what it has yet to deliver.

use std::io::Write;
use std::str::FromStr;
use std::time::Duration;

use base::error::{Error, Result};
use base::files::{create_private_dir, if_exists, private_file};
use serde::{Deserialize, Serialize};

use super::{is_within, load, save};
use crate::home::{Home, ScribeFiles};

pub use records::mark::{Cursor, Extraction, Status};

/// The scribe's progress through one session. It is written only under the scribe's lock.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// When a model was last called.
    pub attempted: Option<String>,
    /// The session's `activity` when the scribe last found nothing left to read.
    #[serde(rename = "settled")]
    pub read_up_to: u64,
    pub undelivered: Option<Extraction>,
}

impl Progress {
    pub fn is_resting(&self, interval: Duration) -> bool {
        self.attempted.as_deref().is_some_and(|then| is_within(then, interval))
    }
}

/// A queued request to read a session. It is saved before the lock is requested, so that no job is
/// lost.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    /// The session's `activity` when it was queued; 0 once it is found to have too little to read.
    pub activity: u64,
    pub from_line: Option<u64>,
}

impl Request {
    pub fn is_open(&self, progress: &Progress) -> bool {
        self.activity > if self.from_line.is_some() { 0 } else { progress.read_up_to }
    }
}

/// The scribe's files about one session.
pub struct Notes(ScribeFiles);

impl Notes {
    pub fn of(home: &Home, session_id: &str) -> Self {
        Self(home.scribe_files(session_id))
    }

    pub fn progress(&self) -> Result<Progress> {
        Ok(load(&self.0.progress)?.unwrap_or_default())
    }

    pub fn save_progress(&self, progress: &Progress) -> Result<()> {
        save(&self.0.progress, progress)
    }

    pub fn request(&self) -> Option<Request> {
        load(&self.0.request).ok().flatten()
    }

    pub fn save_request(&self, request: &Request) -> Result<()> {
        save(&self.0.request, request)
    }

    /// The latest receipt. A damaged one is returned as an empty receipt, with no cursor.
    pub fn receipt(&self) -> Result<Option<Extraction>> {
        let bytes = if_exists(fs_err::read(&self.0.receipts))?.unwrap_or_default();
        let last = bytes.rsplit(|&byte| byte == b'\n').find(|line| !line.is_empty());
        Ok(last.map(|line| serde_json::from_slice(line).unwrap_or_default()))
    }

    /// Moves the cursor. If this is killed halfway, the next run delivers the same claims and
    /// commits again.
    pub fn commit(&self, delivered: &Extraction) -> Result<()> {
        create_private_dir(&self.0.folder)?;
        let kept = if_exists(fs_err::read(&self.0.receipts))?.unwrap_or_default();
        let gap = if kept.last().is_some_and(|&byte| byte != b'\n') { "\n" } else { "" };
        let mut file = private_file().append(true).open(&self.0.receipts)?;
        file.write_all(format!("{gap}{}\n", serde_json::to_string(delivered)?).as_bytes())?;
        file.sync_all()?;
        let read_up_to = if delivered.more { 0 } else { delivered.activity };
        self.save_progress(&Progress { read_up_to, undelivered: None, ..self.progress()? })
    }
}

pub fn calls_per_day() -> Result<u64> {
    setting("DAYBOOK_SCRIBE_CALLS_PER_DAY", 8)
}

/// The least time between two calls about one session.
pub fn interval() -> Result<Duration> {
    seconds("DAYBOOK_SCRIBE_INTERVAL", 30.0 * 60.0)
}

pub fn lock_wait() -> Result<Duration> {
    seconds("DAYBOOK_LOCK_WAIT", 5.0)
}

fn seconds(name: &str, default: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(setting(name, default)?).map_err(|_| bad_setting(name))
}

fn setting<T: FromStr>(name: &str, default: T) -> Result<T> {
    match std::env::var_os(name).filter(|value| !value.is_empty()) {
        Some(value) => value.to_string_lossy().trim().parse().map_err(|_| bad_setting(name)),
        None => Ok(default),
    }
}

fn bad_setting(name: &str) -> Error {
    Error::new(format!("{name} must be a number, 0 or more; correct it or unset it"))
}
