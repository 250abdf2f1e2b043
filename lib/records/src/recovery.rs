//! The records of a recovery.

use serde::{Deserialize, Serialize};

/// The reason of a file that has the base's text, with nothing more to say of it.
pub const AS_IN_BASE: &str = "as in the base";

/// How sure a recovery is of one path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The log proves every byte, and nothing later could have changed it.
    Exact,
    /// The whole text is known, but something may have changed it or was invisible.
    Likely,
    /// Only pieces are known.
    Partial,
    #[default]
    Missing,
    Deleted,
}

impl Status {
    pub const ALL: [Self; 5] =
        [Self::Exact, Self::Likely, Self::Partial, Self::Missing, Self::Deleted];

    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Likely => "likely",
            Self::Partial => "partial",
            Self::Missing => "missing",
            Self::Deleted => "deleted",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "file", default, rename_all = "camelCase")]
pub struct FileRecord {
    /// Relative to the target.
    pub path: String,
    pub status: Status,
    pub reason: String,
    /// When it was last known to be in this state.
    pub as_of: Option<String>,
    /// Whether its text is probably out of date.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    /// The file beside it with what could not be merged into the base's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<String>,
}

/// A recorded step that was left out, and that the person should know of.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "unreplayed", default)]
pub struct Unreplayed {
    pub kind: Omission,
    pub index: usize,
    /// The `--cutoff` that stops just before it.
    pub timestamp: Option<String>,
    /// Redacted, and on one line.
    pub command: String,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Omission {
    /// It destroyed the tree.
    Wipe,
    /// A merge, a rebase, a reset, a stash or the like.
    Git,
    /// Part of a session's log is lost.
    Damage,
    /// Work on a branch other than the one that was recovered.
    Branch,
    /// It was to be run, and may not be.
    #[default]
    #[serde(other)]
    Refused,
}

/// The counts that end a recovery.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "recovery", default, rename_all = "camelCase")]
pub struct Recovery {
    pub target: String,
    pub dry_run: bool,
    pub sessions: usize,
    pub events: usize,
    pub replayed: usize,
    pub skipped: usize,
    /// Checkpoints that disagreed with a file, and corrected it.
    pub healed: usize,
    pub overrides: usize,
    pub commits: usize,
    pub not_understood: usize,
    /// Recorded commands that were to be run, and those that then ran well.
    pub approved: usize,
    pub executed: usize,
    /// The classifier's batches, and those among them that cost nothing.
    pub batches: usize,
    pub cached_batches: usize,
    pub halted: Option<Halt>,
    pub elapsed_seconds: f64,
    /// The whole files in the target, and their size.
    pub files: usize,
    pub bytes: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Halt {
    /// The `--from-index` to go on from.
    pub index: usize,
    pub reason: String,
}

/// One step of a plan for the classifier. Its text is redacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "step", default, rename_all = "camelCase")]
pub struct PlannedStep {
    pub index: usize,
    /// The command line, or a few words on a step that is none.
    pub text: String,
    /// The folder that a command ran in, from the top of the project.
    pub folder: Option<String>,
    /// The commands in it that were not understood. With none, the step is only context.
    pub unknown: Vec<String>,
    pub has_failed: bool,
    pub commits: bool,
    /// Tells whether an answer is about this very step.
    pub digest: String,
}

/// Opens a plan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "plan", default, rename_all = "camelCase")]
pub struct Plan {
    pub target: String,
    pub source_roots: Vec<String>,
    /// The first step that needs an answer.
    pub from_index: usize,
    /// How many steps there are, with those that the plan leaves out.
    pub steps: usize,
}

/// The classifier's answer about one step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "decision", default)]
pub struct Decision {
    pub index: usize,
    pub digest: String,
    pub execute: bool,
    /// The literal part of the command to run; `None` for all of it.
    pub command: Option<String>,
    /// Earlier steps without which it must not run.
    pub needs: Vec<usize>,
    pub reason: String,
}

/// Closes the classifier's answers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "classified", default, rename_all = "camelCase")]
pub struct Classified {
    pub batches: usize,
    pub cached_batches: usize,
    /// The first step that is left out, under `--skip-uncached-tail`.
    pub end: Option<usize>,
}
