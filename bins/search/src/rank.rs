//! Ranking: BM25 of a session's best document, plus BM25 of the session as a whole.
//!
//! The first finds the place where the words stand together, and the second the session that is
//! about them. How rare a word is shows only after the scan, so each session keeps its best document
//! for each combination of words.
//!
//! A word that many sessions say has its rarity from talk alone. So tool text, which is twenty times
//! as long, need not be read for it, except where it could change which sessions come first.

use library::document::{Class, Document, Kind};
use library::store::Block;

use crate::counts::{self, Counts};
use crate::query::Query;

/// Okapi BM25's `k1` and `b`.
struct Curve {
    saturation: f32,
    length_effect: f32,
}

const IN_DOCUMENT: Curve = Curve { saturation: 1.2, length_effect: 0.75 };
/// A session says the words of its subject dozens of times, so repeats keep counting for longer.
const IN_SESSION: Curve = Curve { saturation: 5.0, length_effect: 0.9 };

/// Talk and the rest are measured apart, since their lengths and their words differ.
const FIELDS: usize = 2;
/// Low enough that no amount of tool output outweighs a word that was said.
const FIELD_WEIGHTS: [f32; FIELDS] = [1.0, 0.1];
/// Typical lengths in bytes. Constants let a document be scored as it is met.
const TYPICAL_DOCUMENT: [f32; FIELDS] = [400.0, 1500.0];
/// A word is often said from this many sessions on.
const OFTEN: f32 = 20.0;
/// What two words of the query count for, beyond their own worth, where they stand near each other.
const PAIR: f32 = 0.3;
const CANDIDATES_KEPT: usize = 48;

pub fn is_talk(class: Class) -> bool {
    !matches!(class, Class::Tools | Class::Reasoning)
}

fn field(class: Class) -> usize {
    usize::from(!is_talk(class))
}

fn weight(kind: Kind) -> f32 {
    match kind {
        Kind::Title | Kind::Prompt | Kind::Reply | Kind::Summary | Kind::Book => 1.0,
        Kind::Reasoning | Kind::Call => 0.35,
        Kind::Output | Kind::Path => 0.2,
    }
}

impl Curve {
    fn limit(&self) -> f32 {
        self.saturation + 1.0
    }

    fn at(&self, count: f32, relative_length: f32) -> f32 {
        let norm = 1.0 - self.length_effect + self.length_effect * relative_length;
        count * self.limit() / (count + self.saturation * norm)
    }
}

impl Counts {
    /// What each term adds to the document's score, before its rarity is known.
    pub fn strengths(
        &self,
        query: &Query,
        document: &Document<'_>,
    ) -> impl Iterator<Item = f32> + Clone {
        let (length, weight) = (
            document.text.len() as f32 / TYPICAL_DOCUMENT[field(document.kind.class())],
            weight(document.kind),
        );
        self.weighted[..counts::length(query)]
            .iter()
            .map(move |&count| weight * IN_DOCUMENT.at(count, length))
    }
}

/// A document that may prove to be its session's best. `P` is what is needed to show it.
struct Candidate<P> {
    literal: u64,
    is_title: bool,
    strengths: Vec<f32>,
    place: P,
}

impl<P> Candidate<P> {
    fn strength(&self) -> f32 {
        self.strengths.iter().sum()
    }
}

#[derive(Clone, Copy, Default)]
struct TermTally {
    occurrences: f32,
    documents: f32,
}

/// What the scan of one session found.
pub struct Tally<P> {
    documents: [f32; FIELDS],
    bytes: [f32; FIELDS],
    /// Empty until something matches.
    terms: Vec<[TermTally; FIELDS]>,
    candidates: Vec<Candidate<P>>,
    /// A bit for each term that may be in the tool text which was passed over.
    pub unread: u64,
}

impl<P> Default for Tally<P> {
    fn default() -> Self {
        Self {
            documents: [0.0; FIELDS],
            bytes: [0.0; FIELDS],
            terms: Vec::new(),
            candidates: Vec::new(),
            unread: 0,
        }
    }
}

impl<P> Tally<P> {
    /// Counts a block without reading it. `terms` are those that it may hold.
    pub fn pass_over(&mut self, block: &Block<'_>, terms: u64) {
        self.documents[field(block.class)] += block.document_count() as f32;
        self.bytes[field(block.class)] += block.text_length() as f32;
        self.unread |= terms;
    }

    pub fn add(
        &mut self,
        query: &Query,
        document: &Document<'_>,
        lowered: &mut Vec<u8>,
        place: impl FnOnce() -> P,
    ) {
        let field = field(document.kind.class());
        self.documents[field] += 1.0;
        self.bytes[field] += document.text.len() as f32;
        let Some(counts) = Counts::of(query, document, lowered) else { return };
        self.terms.resize(counts::length(query), Default::default());
        for (term, count) in self.terms.iter_mut().zip(counts.weighted) {
            term[field].occurrences += count;
            term[field].documents += count.min(1.0);
        }
        if counts.literal == 0 {
            return;
        }
        let (strengths, is_title) =
            (counts.strengths(query, document), document.kind == Kind::Title);
        let same_terms = self
            .candidates
            .iter()
            .position(|it| it.literal == counts.literal && it.is_title == is_title);
        let weakest = || {
            let indexes =
                (0..self.candidates.len()).filter(|_| self.candidates.len() >= CANDIDATES_KEPT);
            indexes.min_by(|&a, &b| {
                self.candidates[a].strength().total_cmp(&self.candidates[b].strength())
            })
        };
        if let Some(rival) = same_terms.or_else(weakest) {
            if self.candidates[rival].strength() >= strengths.clone().sum() {
                return;
            }
            self.candidates.swap_remove(rival);
        }
        self.candidates.push(Candidate {
            literal: counts.literal,
            is_title,
            strengths: strengths.collect(),
            place: place(),
        });
    }
}

/// In how many documents and sessions a term is, by field.
#[derive(Clone, Copy, Default)]
struct Spread {
    documents: [f32; FIELDS],
    /// The second counts talk too: what is common there is no rarer for being absent from tool output.
    sessions: [f32; FIELDS],
}

/// How rare each term is, and how long sessions are, over all that was scanned.
pub struct Ranker {
    /// A bit for each term whose rarity is right only if all the text that holds it was read.
    pub seldom_said: u64,
    among_documents: Vec<f32>,
    among_sessions: Vec<[f32; FIELDS]>,
    typical_session: [f32; FIELDS],
}

impl Ranker {
    pub fn new<'a, P: 'a>(query: &Query, tallies: impl Iterator<Item = &'a Tally<P>>) -> Self {
        let (mut sessions, mut documents, mut bytes) = (0.0, [0.0; FIELDS], [0.0; FIELDS]);
        let mut spreads = vec![Spread::default(); counts::length(query)];
        let add = |sums: &mut [f32; FIELDS], [talk, rest]: [f32; FIELDS]| {
            *sums = [sums[0] + talk, sums[1] + rest]
        };
        for tally in tallies {
            sessions += 1.0;
            add(&mut documents, tally.documents);
            add(&mut bytes, tally.bytes);
            for (spread, [talk, rest]) in spreads.iter_mut().zip(&tally.terms) {
                add(&mut spread.documents, [talk.documents, rest.documents]);
                let occurrences = [talk.occurrences, talk.occurrences + rest.occurrences];
                add(&mut spread.sessions, occurrences.map(|count| count.min(1.0)));
            }
        }
        let rarity = |total: f32, holding: f32| {
            (1.0 + ((total - holding).max(0.0) + 0.5) / (holding + 0.5)).ln()
        };
        let mut ranker = Self {
            seldom_said: 0,
            among_documents: Vec::new(),
            among_sessions: Vec::new(),
            typical_session: bytes.map(|bytes| (bytes / sessions).max(1.0)),
        };
        for (term, spread) in spreads.iter().enumerate() {
            let is_pair = term >= query.term_count();
            let is_seldom_said = !is_pair && spread.sessions[0] < OFTEN;
            if is_seldom_said {
                ranker.seldom_said |= 1 << term;
            }
            let (fields, weight) =
                (1 + usize::from(is_seldom_said), if is_pair { PAIR } else { 1.0 });
            let sum = |counts: [f32; FIELDS]| counts[..fields].iter().sum::<f32>();
            let holding = [spread.sessions[0], spread.sessions[fields - 1]];
            ranker.among_documents.push(weight * rarity(sum(documents), sum(spread.documents)));
            ranker.among_sessions.push(holding.map(|holding| weight * rarity(sessions, holding)));
        }
        ranker
    }

    pub fn score_document(&self, strengths: impl Iterator<Item = f32>) -> f32 {
        strengths.zip(&self.among_documents).map(|(strength, rarity)| strength * rarity).sum()
    }

    /// A session's score, and the place to show. `None` if no word occurs in it as typed.
    pub fn score<'a, P>(&self, tally: &'a Tally<P>) -> Option<(f32, &'a P)> {
        let scored = tally
            .candidates
            .iter()
            .map(|it| (self.score_document(it.strengths.iter().copied()), it));
        // The title is shown anyway, so it is the snippet only if nothing else matches.
        let (_, shown) = scored
            .clone()
            .max_by(|a, b| b.1.is_title.cmp(&a.1.is_title).then(a.0.total_cmp(&b.0)))?;
        let best = scored.map(|(score, _)| score).fold(0.0, f32::max);
        Some((best + self.score_whole(tally), &shown.place))
    }

    fn score_whole<P>(&self, tally: &Tally<P>) -> f32 {
        let mut score = 0.0;
        for (term, rarities) in tally.terms.iter().zip(&self.among_sessions) {
            for field in 0..FIELDS {
                let strength = IN_SESSION
                    .at(term[field].occurrences, tally.bytes[field] / self.typical_session[field]);
                score += FIELD_WEIGHTS[field] * rarities[field] * strength;
            }
        }
        score
    }

    /// The most that a session could score, whatever its unread tool text holds.
    pub fn ceiling<P>(&self, tally: &Tally<P>) -> f32 {
        let unread = || (0..u64::BITS as usize).filter(|term| tally.unread >> term & 1 == 1);
        let document = weight(Kind::Call) * IN_DOCUMENT.limit();
        let document: f32 = unread().map(|term| document * self.among_documents[term]).sum();
        let whole = FIELD_WEIGHTS[1] * IN_SESSION.limit();
        let whole: f32 = unread().map(|term| whole * self.among_sessions[term][1]).sum();
        let read =
            tally.candidates.iter().map(|it| self.score_document(it.strengths.iter().copied()));
        read.fold(document, f32::max) + self.score_whole(tally) + whole
    }
}

/// A score as it is printed.
pub fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}
