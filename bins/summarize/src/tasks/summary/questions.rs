//! What the model is asked about a session, and the shape of its answer.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base::text;
use records::summary::{Answer, Citation, Decision, Extra, Problem};
use serde::Deserialize;
use serde_json::{Value, json};

use super::transcript::Passage;
use crate::engine::quote;
use crate::engine::schema::{list, text};

pub const SUMMARIZE: &str = "\
The material is the log of a session between a person and a coding agent, or one stretch of it.
Write the record that the person will want in six months, when they have forgotten it and ask why
the code is the way it is.

- Keep to what the log shows. Leave a field empty rather than guess. An agent's word that
  something works is a report; say so unless a test or command in the log bears it out.
- A decision is a choice between real alternatives, or a rule that was laid down. Routine steps
  are not decisions. Approaches that were turned down matter as much as those that were taken.
- Give each decision and problem the number of the turn that shows it, from a [turn N] label,
  and a quote of 4 to 20 words copied exactly from one passage of that turn. A program looks for
  the quote, and marks the claim as unverified if it is not there.
- Keep names, numbers, versions and error messages exact. Files changed and commands run are
  listed by other means, so do not list them. [REDACTED] stands for a secret; leave it so.
- Write plain text with no Markdown, in the language that the person used.
- Set empty to true only if no work was done and nothing was learned, as with a greeting.";

pub const MERGE: &str = "\
The material is a series of records, in order, each of one stretch of the same coding session.
Make them into one record of the whole. Say each thing once, keep names and numbers exact, and add
nothing that they do not say. Drop a follow-up that a later stretch settled. Where a later stretch
undid an earlier decision, say so under planChanges. Their decisions and problems are carried over
by other means. Write plain text with no Markdown, in the language of the records.";

const MAX_TITLE_CHARS: usize = 120;

pub static MERGE_SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let notes = |description| list(text(description));
    json!({
        "type": "object",
        "required": ["title", "summary"],
        "properties": {
            "title": text("What the session achieved, in at most ten words"),
            "summary": text("Two to four sentences: the aim, the outcome and what remains"),
            "narrative": text("How the work went, in order, in a few paragraphs"),
            "humanReasoning": notes("A point where the person explained, doubted or corrected"),
            "followUps": notes("A question or a piece of work that was left open"),
            "architecture": notes("A structure or pattern that the code now has"),
            "planChanges": notes("How the plan changed, and what changed it"),
            "technicalDetails": notes("A version, setting, measurement or error worth keeping"),
            "notableActivity": notes("A use of subagents, MCP servers or unusual tools"),
            "tags": notes("A topic in lower case; at most eight"),
            "extras": list(json!({
                "type": "object",
                "required": ["name", "text"],
                "properties": {"name": text("A heading"), "text": text("What fits nowhere else")},
            })),
        },
    })
});

pub static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let turn = json!({"type": "integer", "description": "The N of a [turn N] label"});
    let quote = text("Words copied exactly from that turn");
    let mut schema = MERGE_SCHEMA.clone();
    schema["required"] = json!(["title", "summary", "decisions", "problems"]);
    schema["properties"]["decisions"] = list(json!({
        "type": "object",
        "required": ["decision", "status", "reason", "turn", "quote"],
        "properties": {
            "decision": text("What was chosen, in one sentence"),
            "status": {"type": "string", "enum": ["made", "rejected", "reversed", "tentative"]},
            "reason": text("Why"),
            "alternatives": list(text("Another way that was considered, and why it lost")),
            "turn": turn,
            "quote": quote,
        },
    }));
    schema["properties"]["problems"] = list(json!({
        "type": "object",
        "required": ["symptom", "turn", "quote"],
        "properties": {
            "symptom": text("What was seen to be wrong"),
            "diagnosis": text("The cause"),
            "fix": text("What was done about it"),
            "verification": text("How the log shows that the fix worked"),
            "turn": turn,
            "quote": quote,
        },
    }));
    schema["properties"]["empty"] = json!({"type": "boolean", "description": "No real work"});
    schema
});

/// An answer as the model gave it, before its citations are checked.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub empty: bool,
    decisions: Vec<Cited<Decision>>,
    problems: Vec<Cited<Problem>>,
    #[serde(flatten)]
    answer: Answer,
    #[serde(flatten)]
    unknown: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Cited<T> {
    turn: i64,
    quote: String,
    #[serde(flatten)]
    claim: T,
}

impl Draft {
    /// Looks each quote up in what the model was shown.
    pub fn verified(self, passages: &[Passage]) -> Answer {
        let Self { decisions, problems, mut answer, unknown, .. } = self;
        answer.title = text::one_line(&answer.title, MAX_TITLE_CHARS);
        for cited in decisions {
            answer.decisions.push(Decision { citation: cited.verify(passages), ..cited.claim });
        }
        for cited in problems {
            answer.problems.push(Problem { citation: cited.verify(passages), ..cited.claim });
        }
        answer.extras.extend(unknown.into_iter().map(|(name, value)| Extra {
            name,
            text: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        }));
        answer
    }
}

impl<T> Cited<T> {
    fn verify(&self, passages: &[Passage]) -> Citation {
        let in_turn =
            || passages.iter().filter(|passage| u64::try_from(self.turn) == Ok(passage.number));
        let found = in_turn().find(|passage| quote::contains_quote(&passage.text, &self.quote));
        let source = found.or_else(|| in_turn().next());
        Citation {
            turn: source.map_or(0, |passage| passage.turn),
            subagent_id: source.and_then(|passage| passage.subagent_id.clone()),
            at: source.and_then(|passage| passage.at.clone()),
            quote: text::one_line(&self.quote, 500),
            verified: found.is_some(),
        }
    }
}
