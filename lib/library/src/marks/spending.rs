//! What was spent today. Every call is entered here before it is made.

use std::path::PathBuf;

use base::error::Result;
use base::files::Lock;
use base::time;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{back_off, is_within, load, save};
use crate::home::Home;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spending {
    /// The local date.
    pub day: String,
    pub total: Tally,
    /// The share that `max_calls_per_day` and `max_cost_per_day` cap.
    pub unattended: Tally,
    pub scribe_calls: u64,
    /// It outlasts the day, and ends with the next answer.
    pub pause: Option<Pause>,
}

/// Attempted calls and their cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub calls: u64,
    pub usd: f64,
    /// The cost of the dearest call, which is the guess at the next one's.
    pub dearest: f64,
}

/// Unattended work waits after an `infra` failure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pause {
    /// Runs in a row that met one.
    pub failures: u32,
    pub since: String,
    pub reason: String,
}

impl Pause {
    pub fn is_in_force(&self) -> bool {
        is_within(&self.since, back_off(self.failures))
    }
}

impl Spending {
    /// A damaged file is an error, since taking it for nothing spent would lift the caps.
    pub fn today(home: &Home) -> Result<Self> {
        let (kept, today) = (load::<Self>(&path(home))?.unwrap_or_default(), time::now().date());
        // A run in a time zone further east may have begun tomorrow; that is no new allowance.
        let is_current = |day: Date| day == today || day.yesterday().is_ok_and(|day| day == today);
        if kept.day.parse().is_ok_and(is_current) {
            return Ok(kept);
        }
        Ok(Self { day: today.to_string(), pause: kept.pause, ..Self::default() })
    }

    /// Changes the figures under a lock, and returns once they are on disk.
    pub fn update<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = Lock::wait(&home.state().join("spending.lock"))?;
        let before = Self::today(home)?;
        let mut after = before.clone();
        let outcome = change(&mut after);
        if after != before {
            save(&path(home), &after)?;
        }
        Ok(outcome)
    }
}

fn path(home: &Home) -> PathBuf {
    home.state().join("spending.json")
}
