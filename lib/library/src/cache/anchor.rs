//! Fitting a summary to a session that a better adapter has renumbered since.
//!
//! Its counts of events and turns are out of date then, but its places in the source still hold.

use agents::Detail;
use base::time;
use records::event::{At, Data, Event};
use records::summary::{Citation, Summary};
use records::turn::{Turns, is_activity};
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::{CatalogEntry, SummaryNote};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Anchors {
    /// The turn of each citation, in the order of `citations`.
    turns: Vec<u64>,
    /// `None` for a summary of another version, whose lines are others.
    covered: Option<Covered>,
}

/// What the main transcript has up to the last line that was summarized.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Covered {
    activity: u64,
    turns: u64,
    /// When the summary was made, in milliseconds. A subagent that was over by then is covered.
    created: i64,
}

impl SummaryNote {
    /// How much of a family's activity the summary covers, in today's count. `family` starts with
    /// the main session.
    pub(crate) fn recount(&self, family: &[&CatalogEntry]) -> Option<u64> {
        let covered = self.anchors.as_ref()?.covered?;
        let ended =
            family.iter().skip(1).filter(|subagent| subagent.updated_at <= Some(covered.created));
        Some(covered.activity + ended.map(|subagent| subagent.own_activity).sum::<u64>())
    }

    /// Gives the stored summary today's numbers.
    pub(crate) fn renumber(&self, summary: &mut Summary) {
        let Some(anchors) = &self.anchors else { return };
        for (citation, &turn) in citations(summary).zip(&anchors.turns) {
            citation.turn = turn;
        }
        if let Some(covered) = anchors.covered {
            (summary.covered.activity, summary.covered.turns) = (self.activity, covered.turns);
        }
    }
}

impl Library {
    /// Reads the session again, unless the summary was made with the adapter that it has now.
    pub(super) fn anchors(
        &self,
        catalog: &Catalog,
        entry: &CatalogEntry,
        summary: &Summary,
    ) -> Option<Anchors> {
        let adapter = agents::find_agent(&entry.session.agent)?;
        if summary.covered.adapter == adapter.about().version || summary.covered.line == 0 {
            return None;
        }
        let mut summary = summary.clone();
        let (version, last_line) = (summary.covered.version, summary.covered.line);
        let created = time::recorded(&summary.created).map_or(0, |time| time.as_millisecond());
        let mut cited: Vec<&mut Citation> = citations(&mut summary).collect();
        let mut covered = Covered { created, ..Covered::default() };
        let mut has_last_line = false;
        self.find_turns(entry, None, &mut cited, &mut |event, turn| {
            has_last_line |= event.at.as_ref().is_some_and(|at| at.line >= last_line);
            if event.at.as_ref().is_some_and(|at| at.line <= last_line) && is_activity(event) {
                (covered.activity, covered.turns) = (covered.activity + 1, turn);
            }
        })?;
        let mut subagents: Vec<String> =
            cited.iter().filter_map(|cited| cited.subagent_id.clone()).collect();
        subagents.sort_unstable();
        subagents.dedup();
        for id in &subagents {
            // The catalog's index is not up to date yet.
            let versions = catalog.entries.iter().filter(|other| other.session.id == *id);
            if let Some(subagent) = versions.min_by_key(|other| other.standing.is_superseded) {
                self.find_turns(subagent, Some(id), &mut cited, &mut |_, _| {});
            }
        }
        let has_same_lines =
            has_last_line && version == entry.session.version && entry.standing.joins.is_empty();
        Some(Anchors {
            turns: cited.iter().map(|citation| citation.turn).collect(),
            covered: has_same_lines.then_some(covered),
        })
    }

    /// Corrects the turn of each citation of one session, and shows `visit` each event and its turn.
    fn find_turns(
        &self,
        entry: &CatalogEntry,
        subagent_id: Option<&String>,
        cited: &mut [&mut Citation],
        visit: &mut dyn FnMut(&Event, u64),
    ) -> Option<()> {
        let (mut turns, mut is_found) = (Turns::default(), vec![false; cited.len()]);
        let mut take = |event: Event| {
            turns.advance(&event);
            visit(&event, turns.number());
            let Some(at) = event.at.as_ref().filter(|_| is_activity(&event)) else { return Ok(()) };
            for (citation, is_found) in cited.iter_mut().zip(&mut is_found) {
                let is_cited_row = citation.subagent_id.as_ref() == subagent_id
                    && citation.at.as_ref().is_some_and(|cited| is_same_row(cited, at));
                // A row may now give two turns: a refused call's, and that of the words with it.
                if is_cited_row && (!*is_found || is_said_in(&event, &citation.quote)) {
                    (citation.turn, *is_found) = (turns.number(), true);
                }
            }
            Ok(())
        };
        let source = self.source(entry).ok()?;
        source.read(entry.part.as_ref(), &self.redactor, Detail::Words, &mut take).ok().map(drop)
    }
}

fn citations(summary: &mut Summary) -> impl Iterator<Item = &mut Citation> {
    let decisions = summary.answer.decisions.iter_mut().map(|decision| &mut decision.citation);
    decisions.chain(summary.answer.problems.iter_mut().map(|problem| &mut problem.citation))
}

fn is_same_row(cited: &At, at: &At) -> bool {
    match (&cited.row_id, &at.row_id) {
        (Some(cited), Some(row_id)) => cited == row_id,
        _ => (cited.version, cited.line) == (at.version, at.line),
    }
}

fn is_said_in(event: &Event, quote: &str) -> bool {
    let Data::Message(message) = &event.data else { return false };
    !quote.is_empty() && base::text::one_line(&message.content.plain(), usize::MAX).contains(quote)
}
