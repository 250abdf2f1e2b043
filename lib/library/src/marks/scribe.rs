//! How far the scribe has read a session, and what it has yet to deliver.

use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use base::error::{Error, Result};
use base::files::{create_private_dir, if_exists, private_file};
use records::summary::{Claim, Cost};
use serde::{Deserialize, Serialize};

use super::{is_within, load, save};
use crate::home::Home;

/// A place between two characters of what was said.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub version: u32,
    pub line: u64,
    /// How many of that line's spoken characters come before it.
    pub character: u64,
    /// How many of the whole session's do. With `digest`, it finds the place in a rewritten source.
    #[serde(default)]
    pub offset: u64,
    /// Of the message that it is in, up to this place.
    #[serde(default)]
    pub digest: String,
}

/// What came of looking at a session. Once its claims are in their Books, it is kept as the receipt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "extraction", default, rename_all = "camelCase")]
pub struct Extraction {
    pub session_id: String,
    pub status: Status,
    /// Why it waits.
    pub reason: Option<String>,
    pub from: Option<Cursor>,
    pub to: Option<Cursor>,
    pub characters: u64,
    /// Whether enough was left unread for another call.
    pub more: bool,
    /// The session's `activity`.
    pub activity: u64,
    pub created: Option<String>,
    pub cost: Cost,
    pub claims: Vec<Claim>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Waiting,
    /// A dry run found that a call would be made.
    Due,
    /// The claims are not known to be in their Books.
    Extracted,
    Delivered,
}

/// Written only under the scribe's lock.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// When a model was last called.
    pub attempted: Option<String>,
    /// The `activity` at which there was nothing left to read.
    pub settled: u64,
    pub undelivered: Option<Extraction>,
}

impl Progress {
    pub fn is_resting(&self, interval: Duration) -> bool {
        self.attempted.as_deref().is_some_and(|then| is_within(then, interval))
    }
}

/// A place in the queue. It is taken before the lock is asked for, so that no job is lost.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    /// The session's `activity` when it was queued; 0 once it is found to have too little to read.
    pub activity: u64,
    pub from_line: Option<u64>,
}

impl Request {
    pub fn is_open(&self, progress: &Progress) -> bool {
        self.activity > if self.from_line.is_some() { 0 } else { progress.settled }
    }
}

/// The scribe's files about one session.
pub struct Notes(PathBuf);

impl Notes {
    pub fn of(home: &Home, session_id: &str) -> Self {
        Self(home.session_state(session_id).join("scribe"))
    }

    pub fn progress(&self) -> Result<Progress> {
        Ok(load(&self.0.join("progress.json"))?.unwrap_or_default())
    }

    pub fn save_progress(&self, progress: &Progress) -> Result<()> {
        save(&self.0.join("progress.json"), progress)
    }

    pub fn request(&self) -> Option<Request> {
        load(&self.0.join("queued.json")).ok().flatten()
    }

    pub fn save_request(&self, request: &Request) -> Result<()> {
        save(&self.0.join("queued.json"), request)
    }

    /// The latest receipt. One that cannot be read says nothing of what it covered.
    pub fn receipt(&self) -> Result<Option<Extraction>> {
        let bytes = if_exists(fs_err::read(self.receipts()))?.unwrap_or_default();
        let last = bytes.rsplit(|&byte| byte == b'\n').find(|line| !line.is_empty());
        Ok(last.map(|line| serde_json::from_slice(line).unwrap_or_default()))
    }

    /// Moves the cursor. Killed halfway, the next run delivers the same claims and comes here again.
    pub fn commit(&self, delivered: &Extraction) -> Result<()> {
        create_private_dir(&self.0)?;
        let kept = if_exists(fs_err::read(self.receipts()))?.unwrap_or_default();
        let gap = if kept.last().is_some_and(|&byte| byte != b'\n') { "\n" } else { "" };
        let mut file = private_file().append(true).open(self.receipts())?;
        file.write_all(format!("{gap}{}\n", serde_json::to_string(delivered)?).as_bytes())?;
        file.sync_all()?;
        let settled = if delivered.more { 0 } else { delivered.activity };
        self.save_progress(&Progress { settled, undelivered: None, ..self.progress()? })
    }

    fn receipts(&self) -> PathBuf {
        self.0.join("receipts.jsonl")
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
