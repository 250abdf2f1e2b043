//! The records that `chronicle` prints about projects and their sessions.

use serde::{Deserialize, Serialize};

use crate::bill::Bill;
use crate::event::Tokens;
use crate::summary::Summary;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "project", default, rename_all = "camelCase")]
pub struct ProjectRecord {
    /// Its key.
    pub project: String,
    pub name: String,
    pub cwd: Option<String>,
    pub sessions: u64,
    pub done: u64,
    pub pending: u64,
    pub failed: u64,
    pub started: Option<String>,
    pub updated: Option<String>,
    /// The path of chronicle.md, if it has been written.
    pub page: Option<String>,
}

/// How far a session is from having a summary of all of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Done,
    /// It is not tried again unless its owner asks.
    Failed,
    #[default]
    #[serde(other)]
    Pending,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Pending => "pending",
        }
    }
}

/// A session in its place in a project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "chapter", default, rename_all = "camelCase")]
pub struct Chapter {
    /// The project's key.
    pub project: String,
    pub project_name: String,
    pub number: usize,
    pub session_id: String,
    pub agent: String,
    pub cwd: Option<String>,
    pub title: Option<String>,
    pub started: Option<String>,
    pub updated: Option<String>,
    pub prompts: u64,
    pub state: Standing,
    /// How many its summary has.
    pub decisions: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
}

/// What happened in a session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Detail {
    pub summary: Option<Summary>,
    /// The start of each of the first prompts that no summary covers.
    pub prompts: Vec<String>,
    /// How many such prompts follow those.
    pub more_prompts: u64,
    pub files_changed: Vec<String>,
    /// Whether all that earlier sessions had too has been left out.
    pub only_new: bool,
}

/// What `store drop` removes for the session records before this one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "dropped", default)]
pub struct Dropped {
    pub sessions: u64,
    pub summaries: u64,
}

/// One row of `daybook stats`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "stats", default, rename_all = "camelCase")]
pub struct Stats {
    /// `day`, `week`, `month`, `project`, `branch`, `agent` or `model`.
    pub by: String,
    /// `None` in the total, which comes last.
    pub group: Option<String>,
    /// A project's name, where `group` is its key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub sessions: u64,
    pub prompts: u64,
    pub tokens: u64,
    pub usage: Tokens,
    #[serde(flatten)]
    pub bill: Bill,
    /// The date of the built-in price list.
    pub prices_as_of: String,
}

/// A page under `projects/` that was written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "page")]
pub struct Page {
    pub path: String,
}

/// The kinds of page under `projects/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PageKind {
    Session,
    Chronicle,
    Story,
    Insight,
}

impl PageKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Chronicle => "chronicle",
            Self::Story => "story",
            Self::Insight => "insight",
        }
    }
}

impl std::str::FromStr for PageKind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let all = [Self::Session, Self::Chronicle, Self::Story, Self::Insight];
        let kind = all.into_iter().find(|kind| kind.name() == name);
        kind.ok_or("write session, chronicle, story or insight")
    }
}
