//! A session's score: BM25 of its best document, BM25 of the session as a whole, and a bonus if it
//! holds the query word for word.
//!
//! The first finds a passage that holds the words together, the second finds the session that is
//! about them, and the third finds where a pasted text came from.

use library::document::{Document, Kind};

use crate::counts::{Counts, count_length};
use crate::query::{Query, TermSet, members};
use crate::scan::{Evidence, Field, Location, is_talk};

/// The parameters of Okapi BM25: `k1` is how slowly repeats saturate, and `b` how much length
/// counts.
struct Bm25 {
    k1: f32,
    b: f32,
}

const DOCUMENT_BM25: Bm25 = Bm25 { k1: 1.2, b: 0.75 };
/// A session repeats the words of its subject dozens of times, so repeats saturate more slowly.
const SESSION_BM25: Bm25 = Bm25 { k1: 5.0, b: 0.9 };

/// Low enough that no amount of tool output outweighs a word that was said.
const TOOLS_WEIGHT: f32 = 0.1;
/// In bytes. They are constants so that a document can be scored as soon as it is read.
const AVERAGE_TALK_LENGTH: f32 = 400.0;
const AVERAGE_TOOLS_LENGTH: f32 = 1500.0;
/// The extra weight of two neighbouring terms of the query that occur near each other.
const NEIGHBOUR_WEIGHT: f32 = 0.3;
/// With this many pairs, a part of the phrase counts by its share of them. Fewer count for less.
const LONG_PHRASE_PAIRS: f32 = 8.0;
/// The whole phrase outranks any part of it.
const WHOLE_PHRASE_WEIGHT: f32 = 1.5;
/// A phrase with fewer pairs than this may be a chance, and gets a part of the bonus.
const SURE_PHRASE_PAIRS: f32 = 3.0;

/// Reasoning only quotes a text from elsewhere.
const REASONED_PHRASE_WEIGHT: f32 = 0.25;

/// A word is rare, or distinctive, if at most this share of the sessions has it.
const RARE_SHARE: f32 = 0.02;
const DISTINCTIVE_SHARE: f32 = 0.1;
/// In a small library, it is both if at most this many have it.
const RARE_SESSIONS: f32 = 3.0;
/// The share of the query's weight that is nearly all of it, and the share below which a document has
/// only common words.
const HIGH_COVERAGE: f32 = 0.9;
const MIN_COVERAGE: f32 = 0.2;

fn weight(kind: Kind) -> f32 {
    match kind {
        Kind::Title | Kind::Prompt | Kind::Reply | Kind::Brief | Kind::Summary | Kind::Book => 1.0,
        Kind::Reasoning | Kind::Call => 0.35,
        Kind::Output | Kind::Path | Kind::Work => 0.2,
    }
}

impl Bm25 {
    fn term_score(&self, count: f32, relative_length: f32) -> f32 {
        let norm = 1.0 - self.b + self.b * relative_length;
        count * (self.k1 + 1.0) / (count + self.k1 * norm)
    }
}

/// What each term adds to a document's score, before it is multiplied by the term's IDF.
pub fn term_scores(counts: &Counts, document: &Document<'_>) -> impl Iterator<Item = f32> + Clone {
    let is_talk = is_talk(document.kind.class());
    let average = if is_talk { AVERAGE_TALK_LENGTH } else { AVERAGE_TOOLS_LENGTH };
    let (length, weight) = (document.text.len() as f32 / average, weight(document.kind));
    counts.weighted.iter().map(move |&count| weight * DOCUMENT_BM25.term_score(count, length))
}

/// The inverse document frequency: how much it says that one of `total` has a term.
fn idf(total: f32, with_term: f32) -> f32 {
    (1.0 + ((total - with_term).max(0.0) + 0.5) / (with_term + 0.5)).ln()
}

/// How many sessions say a term. One that has it only inside other words counts as a part of one.
pub fn sessions_saying(evidence: &[Evidence], term: usize) -> f32 {
    evidence.iter().map(|session| session.talk.occurrences(term).min(1.0)).sum()
}

struct TermWeights {
    in_document: f32,
    in_talk: f32,
    /// It counts the sessions that say the term too, so that a word that is common in talk and absent
    /// from tool output does not count as rare.
    in_tools: f32,
    /// Its part of the query. That of a word which occurs nowhere is halved, as it may be a slip.
    in_query: f32,
}

/// What the scan tells about all sessions together.
pub struct Ranker {
    /// As in `Counts::weighted`.
    weights: Vec<TermWeights>,
    term_count: usize,
    rare: TermSet,
    distinctive: TermSet,
    average_talk_bytes: f32,
    average_tools_bytes: f32,
    phrase_pairs: usize,
    phrase_bonus: f32,
}

pub struct Score {
    pub value: f32,
    /// The document to show, if it is not simply the best passage of the talk.
    pub shown: Option<Location>,
    pub overlap: Overlap,
}

/// What a session shares with the query.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    CommonWords,
    Some,
    /// The phrase, a rare word, or nearly all the words in one document.
    Strong,
}

impl Ranker {
    /// `read_in_tools` are the terms for which all tool text was read.
    pub fn new(query: &Query, evidence: &[Evidence], read_in_tools: TermSet) -> Self {
        let sum = |value: &dyn Fn(&Evidence) -> f32| evidence.iter().map(value).sum::<f32>();
        let (sessions, term_count) = (evidence.len() as f32, query.terms.len());
        let talk_documents = sum(&|session| session.talk.documents);
        let tools_documents = sum(&|session| session.tools.documents);
        let (mut weights, mut rare, mut distinctive) = (Vec::new(), 0, 0);
        for term in 0..count_length(query) {
            let is_pair = term >= term_count;
            let documents =
                |field: &Field| field.terms.get(term).map_or(0.0, |term| term.documents);
            let saying = sessions_saying(evidence, term);
            let having = sum(&|session| {
                (session.talk.occurrences(term) + session.tools.occurrences(term)).min(1.0)
            });
            let (mut total, mut with_term) =
                (talk_documents, sum(&|session| documents(&session.talk)));
            if !is_pair && read_in_tools >> term & 1 == 1 {
                total += tools_documents;
                with_term += sum(&|session| documents(&session.tools));
            }
            if !is_pair {
                let is_within = |share: f32| having <= RARE_SESSIONS.max(share * sessions);
                rare |= TermSet::from(is_within(RARE_SHARE)) << term;
                distinctive |= TermSet::from(is_within(DISTINCTIVE_SHARE)) << term;
            }
            let weight = if is_pair { NEIGHBOUR_WEIGHT } else { 1.0 };
            weights.push(TermWeights {
                in_document: weight * idf(total, with_term),
                in_talk: weight * idf(sessions, saying),
                in_tools: weight * idf(sessions, having),
                in_query: idf(sessions, having) * if having == 0.0 { 0.5 } else { 1.0 },
            });
        }
        let mut ranker = Self {
            weights,
            term_count,
            rare,
            distinctive,
            average_talk_bytes: (sum(&|session| session.talk.bytes) / sessions).max(1.0),
            average_tools_bytes: (sum(&|session| session.tools.bytes) / sessions).max(1.0),
            phrase_pairs: query.phrase.as_ref().map_or(0, |phrase| phrase.pair_count()),
            phrase_bonus: 0.0,
        };
        let scores = evidence.iter().filter_map(|session| ranker.score(session));
        let best = scores.map(|score| score.value).fold(0.0, f32::max);
        // The whole phrase lifts a session above all that only have its words.
        ranker.phrase_bonus = best;
        ranker
    }

    /// How much a term says about a document that holds it.
    pub fn term_weight(&self, term: usize) -> f32 {
        self.weights[term].in_document
    }

    pub fn score_document(&self, term_scores: impl Iterator<Item = f32>) -> f32 {
        term_scores.zip(&self.weights).map(|(score, weights)| score * weights.in_document).sum()
    }

    /// `None` if no word occurs in the session.
    pub fn score(&self, evidence: &Evidence) -> Option<Score> {
        let Evidence { talk, tools, .. } = evidence;
        let candidates = || talk.candidates.iter().chain(&tools.candidates);
        let scored = candidates().map(|candidate| {
            (self.score_document(candidate.term_scores.iter().copied()), candidate)
        });
        let (best_score, best) = scored.max_by(|(a, _), (b, _)| a.total_cmp(b))?;
        let phrase =
            [&tools.phrase, &talk.phrase].into_iter().flatten().max_by_key(|(pairs, _)| pairs);
        let bonus = phrase.map_or(0.0, |(pairs, location)| {
            let weight =
                if location.kind == Kind::Reasoning { REASONED_PHRASE_WEIGHT } else { 1.0 };
            weight * self.phrase_bonus * self.phrase_share(*pairs)
        });
        let in_tools = (!is_talk(best.location.kind.class())).then_some(&best.location);
        let overlap = if self.term_count == 1 || phrase.is_some() {
            Overlap::Strong
        } else {
            candidates().map(|candidate| self.overlap(candidate.held)).max()?
        };
        // The answer to a prompt may be better to show than the prompt.
        let of_phrase = phrase.map(|(_, location)| location);
        let is_asked = of_phrase.is_some_and(|at| matches!(at.kind, Kind::Prompt | Kind::Title));
        Some(Score {
            value: best_score + self.score_session(evidence) + bonus,
            shown: if is_asked { None } else { of_phrase.or(in_tools).cloned() },
            overlap,
        })
    }

    fn phrase_share(&self, pairs: usize) -> f32 {
        let share = pairs as f32 / self.phrase_pairs as f32;
        let weight = if pairs == self.phrase_pairs {
            WHOLE_PHRASE_WEIGHT
        } else {
            share.powf((LONG_PHRASE_PAIRS / pairs as f32).max(1.0))
        };
        weight * (pairs as f32 / SURE_PHRASE_PAIRS).min(1.0)
    }

    /// That of a document with these terms.
    fn overlap(&self, held: TermSet) -> Overlap {
        let weight = |term: usize| self.weights[term].in_query;
        let whole: f32 = (0..self.term_count).map(weight).sum();
        let coverage = members(held).map(weight).sum::<f32>() / whole;
        if held & self.rare != 0 || coverage >= HIGH_COVERAGE {
            Overlap::Strong
        } else if held & self.distinctive != 0 || coverage >= MIN_COVERAGE {
            Overlap::Some
        } else {
            Overlap::CommonWords
        }
    }

    fn score_session(&self, Evidence { talk, tools, .. }: &Evidence) -> f32 {
        let talk_length = talk.bytes / self.average_talk_bytes;
        let tools_length = tools.bytes / self.average_tools_bytes;
        let score = |(term, weights): (usize, &TermWeights)| {
            let said = SESSION_BM25.term_score(talk.occurrences(term), talk_length);
            let printed = SESSION_BM25.term_score(tools.occurrences(term), tools_length);
            weights.in_talk * said + TOOLS_WEIGHT * weights.in_tools * printed
        };
        self.weights.iter().enumerate().map(score).sum()
    }
}

/// A score as it is printed.
pub fn rounded_score(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}
