//! Summaries, and the other records that a model helps to make.

mod answer;
mod batch;
mod book;
mod failure;
mod prose;

pub use answer::*;
pub use batch::{Batch, Estimate};
pub use book::{Claim, Delivery, Receipt};
pub use failure::{Failure, FailureKind};
pub use prose::{Insight, Prose, Recap, Section, Story};

use serde::{Deserialize, Serialize};

use crate::event::{SCHEMA_VERSION, Tokens};

/// What was decided in one session and its subagents, and why. All of its text is redacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "summary", default, rename_all = "camelCase")]
pub struct Summary {
    pub schema_version: SchemaVersion,
    pub session_id: String,
    pub covered: Coverage,
    /// When it was made, in RFC 3339 and UTC.
    pub created: String,
    pub model: Option<String>,
    pub cost: Cost,
    /// Whether the session held no real work.
    pub empty: bool,
    pub answer: Answer,
    /// From the events, in order of first change.
    pub files_changed: Vec<String>,
    /// From the events: each distinct command once, on one line, in order.
    pub commands_run: Vec<String>,
}

impl Summary {
    /// `None` for an empty session, whose own title says more.
    pub fn title(&self) -> Option<&str> {
        Some(self.answer.title.trim()).filter(|title| !self.empty && !title.is_empty())
    }

    /// Everything that the model wrote, one passage a line.
    pub fn search_text(&self) -> String {
        let passages = self.answer.passages().into_iter().filter(|text| !text.is_empty());
        passages.collect::<Vec<_>>().join("\n")
    }
}

/// A record's `schemaVersion`. Its default is the current one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SchemaVersion(pub u64);

impl Default for SchemaVersion {
    fn default() -> Self {
        Self(SCHEMA_VERSION)
    }
}

/// How much of a session was read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// As in the session record. A session that has more is pending again.
    pub activity: u64,
    /// The version of the source.
    pub version: u32,
    /// The last line of the main transcript.
    pub line: u64,
    /// The turns of the main session.
    pub turns: u64,
    pub subagents: u64,
    /// The version of the adapter that gave these counts. Another may count differently.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub adapter: String,
}

/// What an answer cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    pub calls: u64,
    /// In US dollars, as the model's program reported it; 0 if it reported nothing.
    pub usd: f64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.usd += other.usd;
        self.tokens = self.tokens.combine(other.tokens, u64::saturating_add);
    }
}
