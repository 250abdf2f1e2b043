//! The part of a summary that the model writes.

use serde::{Deserialize, Serialize};

use crate::event::At;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    /// On one line.
    pub title: String,
    /// A few sentences.
    pub summary: String,
    /// What happened, in order. Paragraphs are set apart by blank lines.
    pub narrative: String,
    pub decisions: Vec<Decision>,
    pub problems: Vec<Problem>,
    /// Where the person explained, doubted or corrected something.
    pub human_reasoning: Vec<String>,
    pub follow_ups: Vec<String>,
    pub architecture: Vec<String>,
    /// How the plan changed.
    pub plan_changes: Vec<String>,
    pub technical_details: Vec<String>,
    /// Subagents, teams, MCP servers and unusual tools.
    pub notable_activity: Vec<String>,
    pub tags: Vec<String>,
    /// What fits no other field, and any field that the model made up.
    pub extras: Vec<Extra>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    pub decision: String,
    pub status: DecisionStatus,
    pub reason: String,
    pub alternatives: Vec<String>,
    pub citation: Citation,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecisionStatus {
    Made,
    Rejected,
    /// Made, and undone later in the session.
    Reversed,
    #[default]
    #[serde(other)]
    Tentative,
}

impl DecisionStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Made => "made",
            Self::Rejected => "rejected",
            Self::Reversed => "reversed",
            Self::Tentative => "tentative",
        }
    }
}

/// A field is empty where the session does not say.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Problem {
    pub symptom: String,
    pub diagnosis: String,
    pub fix: String,
    pub verification: String,
    pub citation: Citation,
}

/// Where a claim comes from. Only `turn` and `quote` come from the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Citation {
    /// As `Turns` numbers them, within the subagent if there is one; 0 if there is no such turn.
    pub turn: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent_id: Option<String>,
    /// The event that holds the quote, else the one that opens the turn.
    pub at: Option<At>,
    pub quote: String,
    /// Whether the quote was found in that turn.
    pub verified: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    pub name: String,
    pub text: String,
}

impl Answer {
    /// The lists of plain notes, under the headings that people see.
    pub fn notes(&self) -> [(&'static str, &[String]); 6] {
        [
            ("The person's reasoning", &self.human_reasoning),
            ("Follow-ups", &self.follow_ups),
            ("Architecture", &self.architecture),
            ("How the plan changed", &self.plan_changes),
            ("Technical details", &self.technical_details),
            ("Notable activity", &self.notable_activity),
        ]
    }

    pub(super) fn passages(&self) -> Vec<&str> {
        let mut passages = vec![&self.title, &self.summary, &self.narrative];
        for Decision { decision, reason, alternatives, .. } in &self.decisions {
            passages.extend([decision, reason].into_iter().chain(alternatives));
        }
        for Problem { symptom, diagnosis, fix, verification, .. } in &self.problems {
            passages.extend([symptom, diagnosis, fix, verification]);
        }
        passages.extend(self.notes().into_iter().flat_map(|(_, notes)| notes));
        passages.extend(self.tags.iter().chain(self.extras.iter().map(|extra| &extra.text)));
        passages.into_iter().map(String::as_str).collect()
    }
}
