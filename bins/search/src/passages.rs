//! Choosing what to show of the sessions that were found.
//!
//! The words of a question are mostly in the prompt that asked it, and in the agent's remarks as it
//! works. What the person wants is the answer, which is usually a longer reply to that prompt.

use std::collections::HashSet;

use base::parallel;
use library::TextReader;
use library::document::{Class, Document, Kind};
use records::session::Hit;

use crate::Search;
use crate::corpus::{BlockHead, OwnedDocument, Visitor};
use crate::excerpt::{Excerpts, Size};
use crate::find::{Found, Ranked};
use crate::rank::rounded_score;
use crate::scan::{Location, is_talk};

const PROMPT_WEIGHT: f32 = 0.6;
/// The title is shown anyway, so it is chosen only if nothing else matches.
const TITLE_WEIGHT: f32 = 0.001;
/// A reply shorter than this is mostly a remark, such as "Let me look at the tests".
const FULL_REPLY_BYTES: f32 = 400.0;
const SHORTNESS_POWER: f32 = 0.4;
/// What a passage gains from the rest of its document, and a reply from the prompt before it.
const DOCUMENT_WEIGHT: f32 = 0.3;
const QUESTION_WEIGHT: f32 = 0.3;

/// A budget is filled with about this many passages, if they are of a useful size.
const PASSAGES: usize = 9;
const PASSAGE_BYTES: (usize, usize) = (120, 700);
/// A passage's value falls by this factor with each better passage of its session, and again
/// with each of its document.
const REPEAT_FACTOR: f32 = 0.85;

/// One hit for each session.
pub fn snippets(search: &Search<'_>, found: &Found<'_>) -> Vec<Hit> {
    let excerpts = Excerpts { search, ranker: Some(&found.ranker), size: Size::Snippet };
    let best = parallel::map(&found.ranked, |reader, ranked| best_of(excerpts, ranked, 1, reader));
    best.into_iter().flatten().map(|(_, hit)| hit).collect()
}

/// The best passages of all the sessions, best first, and enough to fill a budget.
pub fn passages(search: &Search<'_>, found: &Found<'_>, budget: usize) -> Vec<Hit> {
    let bytes = (budget / PASSAGES).clamp(PASSAGE_BYTES.0, PASSAGE_BYTES.1);
    let excerpts = Excerpts { search, ranker: Some(&found.ranker), size: Size::Passage(bytes) };
    // Some passages are shorter than the size.
    let count = (budget / bytes).saturating_mul(2).max(1);
    let sessions = &found.ranked[..found.ranked.len().min(count)];
    let best = parallel::map(sessions, |reader, ranked| best_of(excerpts, ranked, count, reader));
    let mut valued = Vec::new();
    for (ranked, passages) in sessions.iter().zip(best) {
        let share = ranked.score.value / sessions[0].score.value;
        let top = passages.first().map_or(0.0, |&(score, _)| score).max(f32::MIN_POSITIVE);
        for ((score, hit), index) in passages.into_iter().zip(0..) {
            let relative = if index == 0 { 1.0 } else { score / top };
            valued.push((share * relative * REPEAT_FACTOR.powi(index), hit));
        }
    }
    valued.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    // Forks and repeated prompts say the same thing again.
    let mut seen = HashSet::new();
    valued.into_iter().map(|(_, hit)| hit).filter(|hit| seen.insert(hit.snippet.clone())).collect()
}

/// A session's best excerpts, best first.
fn best_of(
    excerpts: Excerpts<'_>,
    ranked: &Ranked<'_>,
    count: usize,
    reader: &mut TextReader,
) -> Vec<(f32, Hit)> {
    let mut choose = |shown, has_moved| {
        let mut chooser =
            Chooser { excerpts, count, shown, has_moved, question: 0.0, buffer: Vec::new() };
        ranked.target.scan(excerpts.search.library, reader, &mut chooser)
    };
    let shown = ranked.score.shown.as_ref();
    let mut chosen = match shown.and_then(|shown| shown.copy.clone()) {
        Some(copy) if count == 1 => {
            vec![Chosen { document: *copy, weight: 1.0, context: 0.0, score: 0.0 }]
        }
        _ => choose(shown, false),
    };
    if chosen.is_empty() {
        chosen = choose(None, true);
    }
    let fields = Hit { score: rounded_score(ranked.score.value), ..ranked.target.fields() };
    let mut best = Vec::new();
    for Chosen { document, weight, context, .. } in &chosen {
        let document = document.as_document();
        let count = if is_talk(document.kind.class()) { count } else { 1 };
        let fields = Hit { rewound: ranked.target.is_rewound(&document), ..fields.clone() };
        let cut = excerpts.cut(&document, &fields, count).into_iter();
        best.extend(cut.zip(0..).map(|((score, hit), index)| {
            (weight * (score + context) * REPEAT_FACTOR.powi(index), hit)
        }));
    }
    best.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    if let Some(shown) = shown
        && let Some(index) = best.iter().position(|(_, hit)| shown.is(&hit.kind, hit.seq))
    {
        best[index].0 = best[0].0;
        best[..=index].rotate_right(1);
    }
    best.truncate(count);
    best
}

impl Location {
    fn is(&self, kind: &str, seq: u64) -> bool {
        self.seq == seq && self.kind.name() == kind
    }
}

struct Chosen {
    document: OwnedDocument,
    /// A passage of it scores `weight * (its own score + context)`.
    weight: f32,
    context: f32,
    /// That of its best passage.
    score: f32,
}

/// Keeps a session's best documents.
struct Chooser<'a> {
    excerpts: Excerpts<'a>,
    count: usize,
    /// The document that made the session a hit, which is always kept.
    shown: Option<&'a Location>,
    /// Whether an import has replaced the text file since the scan, so that all of it must be read.
    has_moved: bool,
    /// How much of the query the latest prompt holds.
    question: f32,
    buffer: Vec<u8>,
}

impl Chooser<'_> {
    fn compares(&self, class: Class) -> bool {
        self.has_moved || (is_talk(class) && (self.count > 1 || self.shown.is_none()))
    }
}

impl Visitor for Chooser<'_> {
    type State = Vec<Chosen>;

    fn wants_class(&self, class: Class) -> bool {
        self.excerpts.search.classes.contains(&class)
            && (self.compares(class) || self.shown.is_some_and(|shown| shown.kind.class() == class))
    }

    fn wants_block(&mut self, _: &mut Vec<Chosen>, block: &BlockHead<'_>) -> bool {
        self.compares(block.class) || self.shown.is_some_and(|shown| shown.block == block.offset)
    }

    fn visit(&mut self, chosen: &mut Vec<Chosen>, document: &Document<'_>) {
        let is_shown = self.shown.is_some_and(|shown| shown.is(document.kind.name(), document.seq));
        if !is_shown && !self.compares(document.kind.class()) {
            return;
        }
        let matches = self.excerpts.matches(document, &mut self.buffer);
        let coverage = self.excerpts.coverage(matches.iter());
        let mut context = DOCUMENT_WEIGHT * coverage;
        let weight = match document.kind {
            Kind::Title => TITLE_WEIGHT,
            Kind::Prompt => {
                self.question = coverage;
                PROMPT_WEIGHT
            }
            Kind::Reply | Kind::Brief => {
                context += QUESTION_WEIGHT * self.question;
                (document.text.len() as f32 / FULL_REPLY_BYTES).min(1.0).powf(SHORTNESS_POWER)
            }
            _ => 1.0,
        };
        let score = match self.excerpts.best_window(&matches) {
            _ if is_shown => f32::INFINITY,
            Some((window, _)) => weight * (window + context),
            // A snippet has to show a match. Beside other passages, an answer need not have one.
            None if self.count > 1 && context > 0.0 => weight * context,
            None => return,
        };
        let place = chosen.partition_point(|better| better.score >= score);
        if place < self.count {
            let document = OwnedDocument::of(document);
            chosen.insert(place, Chosen { document, weight, context, score });
            chosen.truncate(self.count);
        }
    }
}
