//! The records that tell what a run of `summarize` would cost, and what it did.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Cost;
use crate::bill::Bill;

/// What a dry run expects to spend, if nothing is cached.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "estimate", default, rename_all = "camelCase")]
pub struct Estimate {
    /// `None` in the total, which comes last.
    pub session_id: Option<String>,
    pub title: Option<String>,
    pub sessions: u64,
    pub calls: u64,
    pub input_tokens: u64,
    /// At list prices, answers included. `None` if the model or its price is not known.
    pub cost_usd: Option<f64>,
}

/// The counts that end a run. They count sessions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "batch", default)]
pub struct Batch {
    pub summarized: u64,
    pub empty: u64,
    pub failed: u64,
    /// Those that the run did not get to.
    pub left: u64,
    /// Why it did not.
    pub stopped: Option<String>,
    /// Of this run's calls alone, failed ones included.
    pub cost: Cost,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: u64| if count == 1 { "" } else { "s" };
        let Self { sessions, calls, input_tokens, .. } = *self;
        write!(f, "{sessions} session{} to summarize, ", plural(sessions))?;
        write!(f, "in {calls} call{} with about {input_tokens} input tokens", plural(calls))?;
        match self.cost_usd {
            Some(_) => write!(
                f,
                ", about {} at list prices",
                Bill { cost_usd: self.cost_usd, unpriced_tokens: 0 }
            ),
            None => Ok(()),
        }
    }
}
