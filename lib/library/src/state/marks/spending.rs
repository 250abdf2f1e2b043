//! What was spent today. Every call is entered here before it is made.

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
    /// It carries over to the next day, and ends with the next successful call.
    pub pause: Option<Pause>,
}

/// Attempted calls and their cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub calls: u64,
    pub usd: f64,
    /// The cost of the most expensive call. It is the estimate for the next one.
    #[serde(rename = "dearest")]
    pub max_cost: f64,
}

/// Unattended work waits after an `infra` failure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pause {
    /// How many runs in a row had such a failure.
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
        let (kept, today) =
            (load::<Self>(&home.spending_file())?.unwrap_or_default(), time::now().date());
        // A run in a time zone further east may already have tomorrow's date. That does not reset
        // the allowance.
        let is_current = |day: Date| day == today || day.yesterday().is_ok_and(|day| day == today);
        if kept.day.parse().is_ok_and(is_current) {
            return Ok(kept);
        }
        Ok(Self { day: today.to_string(), pause: kept.pause, ..Self::default() })
    }

    /// Changes the figures under a lock, and returns once they are on disk.
    pub fn update<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = Lock::wait(&home.spending_lock())?;
        let before = Self::today(home)?;
        let mut after = before.clone();
        let outcome = change(&mut after);
        if after != before {
            save(&home.spending_file(), &after)?;
        }
        Ok(outcome)
    }
}
