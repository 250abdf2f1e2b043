//! A summary as sections of plain text, for both the terminal and Markdown to lay out.

use base::paths::relative;
use base::text;
use records::summary::{Answer, Citation, Decision, Problem};

use crate::words::{self, turn_name};

pub const DECISIONS: &str = "Decisions";
/// The label of the note that quotes a claim's turn.
pub const SOURCE: &str = "Source";

pub struct Section {
    pub heading: &'static str,
    pub items: Vec<Item>,
    /// Whether the items are paths or commands.
    pub is_code: bool,
}

#[derive(Default)]
pub struct Item {
    pub text: String,
    /// Short words that qualify it, such as a decision's status.
    pub badges: Vec<&'static str>,
    /// Labelled lines under it.
    pub notes: Vec<(&'static str, String)>,
    pub citation: Option<Citation>,
}

/// The sections of a model's answer that are not empty.
pub fn of_answer(answer: &Answer) -> Vec<Section> {
    let section = |heading, items| Section { heading, items, is_code: false };
    let extras = answer.extras.iter().map(|extra| plain(format!("{}: {}", extra.name, extra.text)));
    let mut sections = vec![
        section(DECISIONS, answer.decisions.iter().map(decision).collect()),
        section("Problems", answer.problems.iter().map(problem).collect()),
    ];
    for (heading, notes) in answer.notes() {
        sections.push(section(heading, notes.iter().map(plain).collect()));
    }
    sections.push(section("Other notes", extras.collect()));
    sections.retain(|section| !section.items.is_empty());
    sections
}

pub fn files(paths: &[String], folder: Option<&str>) -> Section {
    let items = paths.iter().map(|path| plain(relative(path, folder))).collect();
    Section { heading: "Files changed", items, is_code: true }
}

pub fn list(heading: &'static str, lines: &[String], is_code: bool) -> Section {
    Section { heading, items: lines.iter().map(plain).collect(), is_code }
}

/// Each paragraph as one printable line.
pub fn paragraphs(prose: &str) -> Vec<String> {
    let prose = text::printable(prose);
    prose.split("\n\n").map(words::one_line).filter(|line| !line.is_empty()).collect()
}

fn plain(text: impl Into<String>) -> Item {
    Item { text: text.into(), ..Item::default() }
}

fn decision(decision: &Decision) -> Item {
    let alternatives =
        decision.alternatives.iter().map(|alternative| ("Alternative", alternative.as_str()));
    let notes = [("Why", decision.reason.as_str())].into_iter().chain(alternatives);
    let mut item = claim(&decision.decision, notes, &decision.citation);
    item.badges.insert(0, decision.status.name());
    item
}

fn problem(problem: &Problem) -> Item {
    let notes = [
        ("Diagnosis", problem.diagnosis.as_str()),
        ("Fix", &problem.fix),
        ("Verification", &problem.verification),
    ];
    claim(&problem.symptom, notes.into_iter(), &problem.citation)
}

fn claim<'a>(
    text: &str,
    notes: impl Iterator<Item = (&'static str, &'a str)>,
    citation: &Citation,
) -> Item {
    let notes = notes.filter(|(_, note)| !note.trim().is_empty());
    let mut notes: Vec<_> = notes.map(|(label, note)| (label, note.to_owned())).collect();
    let subagent = citation.subagent_id.as_deref().map(words::short_id);
    let subagent = subagent.map(|id| format!(" of subagent {id}")).unwrap_or_default();
    let (turn, quote) = (turn_name(citation.turn), citation.quote.trim());
    let source = match (citation.verified, citation.turn) {
        (true, _) => format!("{turn}{subagent}: “{quote}”"),
        (false, _) if quote.is_empty() => "none was given".to_owned(),
        (false, 0) => format!("“{quote}” cites no turn of the session"),
        (false, _) => format!("“{quote}” was not found in {turn}{subagent}"),
    };
    notes.push((SOURCE, source));
    let badges = if citation.verified { vec![] } else { vec!["unverified"] };
    Item { text: text.to_owned(), badges, notes, citation: Some(citation.clone()) }
}
