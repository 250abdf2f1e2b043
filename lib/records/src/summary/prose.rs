//! What a model writes about several sessions at once.

use serde::{Deserialize, Serialize};

use super::{Cost, SchemaVersion};

/// Plain text in sections. It is redacted, and holds no markup that a reader should obey.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Prose {
    pub schema_version: SchemaVersion,
    /// The sessions that it covers, oldest first.
    pub session_ids: Vec<String>,
    /// Their folder, if they share one.
    pub cwd: Option<String>,
    pub created: String,
    pub model: Option<String>,
    pub cost: Cost,
    pub title: String,
    /// The main point, in one paragraph.
    pub summary: String,
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Section {
    pub heading: String,
    pub paragraphs: Vec<String>,
}

/// A project's history as one narrative.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "story")]
pub struct Story {
    #[serde(flatten)]
    pub prose: Prose,
}

/// What a run of sessions changed, for somebody who is coming back to the work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "recap")]
pub struct Recap {
    #[serde(flatten)]
    pub prose: Prose,
}

/// The narrative that is shown beside a project's charts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "insight")]
pub struct Insight {
    #[serde(flatten)]
    pub prose: Prose,
}
