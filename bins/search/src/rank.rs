//! Ranking: BM25 of a session's best document, plus BM25 of the session as a whole.
//!
//! The first finds a passage that holds the words together, and the second finds the session that
//! is about them. A word's inverse document frequency (IDF) is known only after the scan, so each
//! session keeps its best document for each combination of words.
//!
//! A word that is in the talk of many sessions gets its IDF from talk alone. So tool text, which is
//! twenty times as long, is read for that word only where it could change which sessions come
//! first.

use library::Block;
use library::document::{Class, Document, Kind};

use crate::counts::{self, Counts};
use crate::query::Query;

/// The parameters of Okapi BM25: `k1` is how slowly repeats saturate, and `b` how much length
/// counts.
struct Bm25 {
    k1: f32,
    b: f32,
}

const DOCUMENT_BM25: Bm25 = Bm25 { k1: 1.2, b: 0.75 };
/// A session repeats the words of its subject dozens of times, so repeats saturate more slowly.
const SESSION_BM25: Bm25 = Bm25 { k1: 5.0, b: 0.9 };

/// Talk and other text are scored as separate fields, since their lengths and their words differ.
const FIELDS: usize = 2;
/// Low enough that no amount of tool output outweighs a word that was said.
const FIELD_WEIGHTS: [f32; FIELDS] = [1.0, 0.1];
/// In bytes. They are constants so that a document can be scored as soon as it is read.
const AVERAGE_DOCUMENT_LENGTH: [f32; FIELDS] = [400.0, 1500.0];
/// A word is common if it is in the talk of this many sessions.
const MIN_SESSIONS_OF_COMMON_WORD: f32 = 20.0;
/// The extra weight of two neighbouring words of the query that occur near each other.
const PAIR_WEIGHT: f32 = 0.3;
const MAX_CANDIDATES: usize = 48;

pub fn is_talk(class: Class) -> bool {
    !matches!(class, Class::Tools | Class::Reasoning)
}

/// The index of a class's field: 0 for talk, 1 for the rest.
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

impl Bm25 {
    fn max_term_score(&self) -> f32 {
        self.k1 + 1.0
    }

    fn term_score(&self, count: f32, relative_length: f32) -> f32 {
        let norm = 1.0 - self.b + self.b * relative_length;
        count * self.max_term_score() / (count + self.k1 * norm)
    }
}

impl Counts {
    /// What each term adds to the document's score, before it is multiplied by the term's IDF.
    pub fn term_scores(
        &self,
        query: &Query,
        document: &Document<'_>,
    ) -> impl Iterator<Item = f32> + Clone {
        let (length, weight) = (
            document.text.len() as f32 / AVERAGE_DOCUMENT_LENGTH[field(document.kind.class())],
            weight(document.kind),
        );
        self.weighted[..counts::used_counts(query)]
            .iter()
            .map(move |&count| weight * DOCUMENT_BM25.term_score(count, length))
    }
}

/// A document that may turn out to be its session's best. `P` is what is needed to show it.
struct Candidate<P> {
    literal: u64,
    is_title: bool,
    term_scores: Vec<f32>,
    location: P,
}

impl<P> Candidate<P> {
    fn total_score(&self) -> f32 {
        self.term_scores.iter().sum()
    }
}

#[derive(Clone, Copy, Default)]
struct TermCounts {
    occurrences: f32,
    documents: f32,
}

/// What the scan of one session found.
pub struct SessionCounts<P> {
    documents: [f32; FIELDS],
    bytes: [f32; FIELDS],
    /// Empty until something matches.
    terms: Vec<[TermCounts; FIELDS]>,
    candidates: Vec<Candidate<P>>,
    /// A bit for each term that may be in the tool text that was skipped.
    pub unread: u64,
}

impl<P> Default for SessionCounts<P> {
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

impl<P> SessionCounts<P> {
    /// Counts a block without reading it. `terms` are those that it may hold.
    pub fn skip_block(&mut self, block: &Block<'_>, terms: u64) {
        self.documents[field(block.class)] += block.document_count() as f32;
        self.bytes[field(block.class)] += block.text_length() as f32;
        self.unread |= terms;
    }

    pub fn add(
        &mut self,
        query: &Query,
        document: &Document<'_>,
        lowered: &mut Vec<u8>,
        location: impl FnOnce() -> P,
    ) {
        let field = field(document.kind.class());
        self.documents[field] += 1.0;
        self.bytes[field] += document.text.len() as f32;
        let Some(counts) = Counts::of(query, document, lowered) else { return };
        self.terms.resize(counts::used_counts(query), Default::default());
        for (term, count) in self.terms.iter_mut().zip(counts.weighted) {
            term[field].occurrences += count;
            term[field].documents += count.min(1.0);
        }
        if !counts.has_literal() {
            return;
        }
        let (term_scores, is_title) =
            (counts.term_scores(query, document), document.kind == Kind::Title);
        let same_terms = self.candidates.iter().position(|candidate| {
            candidate.literal == counts.literal && candidate.is_title == is_title
        });
        let weakest = || {
            if self.candidates.len() < MAX_CANDIDATES {
                return None;
            }
            (0..self.candidates.len()).min_by(|&a, &b| {
                self.candidates[a].total_score().total_cmp(&self.candidates[b].total_score())
            })
        };
        if let Some(replaced) = same_terms.or_else(weakest) {
            if self.candidates[replaced].total_score() >= term_scores.clone().sum() {
                return;
            }
            self.candidates.swap_remove(replaced);
        }
        self.candidates.push(Candidate {
            literal: counts.literal,
            is_title,
            term_scores: term_scores.collect(),
            location: location(),
        });
    }
}

/// The number of documents and of sessions that hold a term, by field.
#[derive(Clone, Copy, Default)]
struct Frequency {
    documents: [f32; FIELDS],
    /// The second field includes talk, so that a word that is common in talk and absent from tool
    /// output does not count as rare.
    sessions: [f32; FIELDS],
}

/// Each term's IDF and the average length of a session, over all that was scanned.
pub struct Ranker {
    /// A bit for each term whose IDF is right only once all the text that holds it has been read.
    pub rare_in_talk: u64,
    document_idf: Vec<f32>,
    session_idf: Vec<[f32; FIELDS]>,
    average_session_length: [f32; FIELDS],
}

impl Ranker {
    pub fn new<'a, P: 'a>(
        query: &Query,
        all_counts: impl Iterator<Item = &'a SessionCounts<P>>,
    ) -> Self {
        let (mut sessions, mut documents, mut bytes) = (0.0, [0.0; FIELDS], [0.0; FIELDS]);
        let mut frequencies = vec![Frequency::default(); counts::used_counts(query)];
        let add = |sums: &mut [f32; FIELDS], [talk, rest]: [f32; FIELDS]| {
            *sums = [sums[0] + talk, sums[1] + rest]
        };
        for session_counts in all_counts {
            sessions += 1.0;
            add(&mut documents, session_counts.documents);
            add(&mut bytes, session_counts.bytes);
            for (frequency, [talk, rest]) in frequencies.iter_mut().zip(&session_counts.terms) {
                add(&mut frequency.documents, [talk.documents, rest.documents]);
                let occurrences = [talk.occurrences, talk.occurrences + rest.occurrences];
                add(&mut frequency.sessions, occurrences.map(|count| count.min(1.0)));
            }
        }
        let idf = |total: f32, with_term: f32| {
            (1.0 + ((total - with_term).max(0.0) + 0.5) / (with_term + 0.5)).ln()
        };
        let mut ranker = Self {
            rare_in_talk: 0,
            document_idf: Vec::new(),
            session_idf: Vec::new(),
            average_session_length: bytes.map(|bytes| (bytes / sessions).max(1.0)),
        };
        for (term, frequency) in frequencies.iter().enumerate() {
            let is_pair = term >= query.term_count();
            let is_rare_in_talk = !is_pair && frequency.sessions[0] < MIN_SESSIONS_OF_COMMON_WORD;
            if is_rare_in_talk {
                ranker.rare_in_talk |= 1 << term;
            }
            let (fields, weight) =
                (1 + usize::from(is_rare_in_talk), if is_pair { PAIR_WEIGHT } else { 1.0 });
            let sum = |counts: [f32; FIELDS]| counts[..fields].iter().sum::<f32>();
            let with_term = [frequency.sessions[0], frequency.sessions[fields - 1]];
            ranker.document_idf.push(weight * idf(sum(documents), sum(frequency.documents)));
            ranker.session_idf.push(with_term.map(|with_term| weight * idf(sessions, with_term)));
        }
        ranker
    }

    pub fn score_document(&self, term_scores: impl Iterator<Item = f32>) -> f32 {
        term_scores.zip(&self.document_idf).map(|(term_score, idf)| term_score * idf).sum()
    }

    /// A session's score, and the document to show. `None` if no word occurs in it as typed.
    pub fn score<'a, P>(&self, session_counts: &'a SessionCounts<P>) -> Option<(f32, &'a P)> {
        let scored = session_counts.candidates.iter().map(|candidate| {
            (self.score_document(candidate.term_scores.iter().copied()), candidate)
        });
        // The title is shown anyway, so it is the snippet only if nothing else matches.
        let (_, shown) = scored.clone().max_by(|(a_score, a), (b_score, b)| {
            b.is_title.cmp(&a.is_title).then(a_score.total_cmp(b_score))
        })?;
        let best = scored.map(|(score, _)| score).fold(0.0, f32::max);
        Some((best + self.score_session(session_counts), &shown.location))
    }

    fn score_session<P>(&self, session_counts: &SessionCounts<P>) -> f32 {
        let mut score = 0.0;
        for (term, idfs) in session_counts.terms.iter().zip(&self.session_idf) {
            for field in 0..FIELDS {
                let term_score = SESSION_BM25.term_score(
                    term[field].occurrences,
                    session_counts.bytes[field] / self.average_session_length[field],
                );
                score += FIELD_WEIGHTS[field] * idfs[field] * term_score;
            }
        }
        score
    }

    /// The most that a session could score, whatever its unread tool text holds.
    pub fn upper_bound<P>(&self, session_counts: &SessionCounts<P>) -> f32 {
        let unread =
            || (0..u64::BITS as usize).filter(|term| session_counts.unread >> term & 1 == 1);
        let document = weight(Kind::Call) * DOCUMENT_BM25.max_term_score();
        let document: f32 = unread().map(|term| document * self.document_idf[term]).sum();
        let whole = FIELD_WEIGHTS[1] * SESSION_BM25.max_term_score();
        let whole: f32 = unread().map(|term| whole * self.session_idf[term][1]).sum();
        let read = session_counts
            .candidates
            .iter()
            .map(|candidate| self.score_document(candidate.term_scores.iter().copied()));
        read.fold(document, f32::max) + self.score_session(session_counts) + whole
    }
}

/// A score as it is printed.
pub fn rounded_score(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}
