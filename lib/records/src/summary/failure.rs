//! The record of a question that got no answer.

use serde::{Deserialize, Serialize};

use super::{Cost, Coverage, SchemaVersion};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "failure", default, rename_all = "camelCase")]
pub struct Failure {
    pub schema_version: SchemaVersion,
    /// As `summarize --task` names it.
    pub task: String,
    /// Empty for a task that is about no one session.
    pub session_id: String,
    pub covered: Coverage,
    pub kind: FailureKind,
    /// Redacted, and on one line.
    pub message: String,
    pub cost: Cost,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// No call can succeed until the owner acts or waits. It is not the session's fault.
    Infra,
    /// The model's program printed something that is no answer.
    Parse,
    /// The prompt is too long for the model.
    Context,
    /// The model would not answer in the shape that was asked for.
    StructuredOutput,
    #[default]
    #[serde(other)]
    Transient,
}

impl FailureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Infra => "infra",
            Self::Parse => "parse",
            Self::Context => "context",
            Self::StructuredOutput => "structured_output",
            Self::Transient => "transient",
        }
    }

    /// Whether asking again would only fail again.
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Context | Self::StructuredOutput)
    }
}
