//! Counting a query's terms in sessions, on all cores.
//!
//! Talk is read first. Tool text is twenty times as long, so it is read only for the phrase and for
//! the words that few sessions say.

use base::parallel;
use library::TextReader;
use library::document::{Class, Document, Kind};

use crate::Search;
use crate::corpus::{BlockHead, OwnedDocument, Target, Visitor};
use crate::counts::{Counts, count_length};
use crate::query::TermSet;
use crate::rank::term_scores;

const MAX_CANDIDATES: usize = 48;
/// Candidates in tool text are copied if they are this small, and the sessions are this few. Among
/// more sessions, reading the best ones again adds little.
const MAX_COPIED_BYTES: usize = 16 << 10;
const MAX_SESSIONS_WITH_COPIES: usize = 500;

pub fn is_talk(class: Class) -> bool {
    !matches!(class, Class::Tools | Class::Reasoning)
}

/// Where a document is in its text file.
#[derive(Clone)]
pub struct Location {
    pub block: u64,
    pub seq: u64,
    pub kind: Kind,
    /// It saves decompressing the block again for the snippet.
    pub copy: Option<Box<OwnedDocument>>,
}

/// A document that may be its session's best. That is known only with each term's IDF, after the
/// scan, so a session keeps its best document for each set of terms.
pub struct Candidate {
    pub held: TermSet,
    pub term_scores: Vec<f32>,
    total: f32,
    pub location: Location,
}

#[derive(Clone, Copy, Default)]
pub struct TermCounts {
    pub occurrences: f32,
    pub documents: f32,
}

/// What was found in a session's talk, or in its tool text.
#[derive(Default)]
pub struct Field {
    pub documents: f32,
    pub bytes: f32,
    /// As in `Counts::weighted`. Empty until something matches.
    pub terms: Vec<TermCounts>,
    pub candidates: Vec<Candidate>,
    /// The most pairs of the phrase that one document holds, and that document.
    pub phrase: Option<(usize, Location)>,
}

/// What was found in one target.
#[derive(Default)]
pub struct Evidence {
    pub talk: Field,
    pub tools: Field,
    /// The terms that may be in the tool text, and whether the phrase may.
    possible_in_tools: (TermSet, bool),
}

impl Evidence {
    /// Whether its documents hold every set of terms that those of `other` do, and as much of the
    /// phrase.
    pub fn covers(&self, other: &Self) -> bool {
        other.held_sets().all(|theirs| self.held_sets().any(|ours| theirs & !ours == 0))
            && self.phrase_pairs() >= other.phrase_pairs()
    }

    fn held_sets(&self) -> impl Iterator<Item = TermSet> {
        self.talk.candidates.iter().chain(&self.tools.candidates).map(|candidate| candidate.held)
    }

    fn phrase_pairs(&self) -> Option<usize> {
        self.talk.phrase.iter().chain(&self.tools.phrase).map(|&(pairs, _)| pairs).max()
    }
}

#[derive(Default)]
struct Buffers {
    reader: TextReader,
    lowered: Vec<u8>,
    counts: Counts,
}

/// One for each target.
pub fn read_talk(search: &Search<'_>, targets: &[Target<'_>]) -> Vec<Evidence> {
    parallel::map(targets, |buffers, target| count(search, target, None, false, buffers))
}

/// Reads the tool text of the targets that `is_wanted` picks by index, for these terms and for the
/// phrase.
pub fn read_tools(
    search: &Search<'_>,
    targets: &[Target<'_>],
    evidence: &mut [Evidence],
    terms: TermSet,
    is_wanted: impl Fn(usize) -> bool,
) {
    let may_match = |&index: &usize| {
        let (possible, may_hold_phrase) = evidence[index].possible_in_tools;
        (possible & terms != 0 || may_hold_phrase) && is_wanted(index)
    };
    let wanted: Vec<usize> = (0..targets.len()).filter(may_match).collect();
    // A short query has few candidates.
    let copies = search.query.is_short() && wanted.len() <= MAX_SESSIONS_WITH_COPIES;
    let read = parallel::map(&wanted, |buffers, &index| {
        count(search, &targets[index], Some(terms), copies, buffers).tools
    });
    for (index, tools) in wanted.into_iter().zip(read) {
        evidence[index].tools = tools;
    }
}

fn count(
    search: &Search<'_>,
    target: &Target<'_>,
    sought_in_tools: Option<TermSet>,
    copies: bool,
    buffers: &mut Buffers,
) -> Evidence {
    let Buffers { reader, lowered, counts } = buffers;
    let block = CurrentBlock::default();
    let mut counter = Counter { search, sought_in_tools, copies, block, lowered, counts };
    target.scan(search.library, reader, &mut counter)
}

struct Counter<'a> {
    search: &'a Search<'a>,
    /// `None` while talk is read.
    sought_in_tools: Option<TermSet>,
    copies: bool,
    block: CurrentBlock,
    lowered: &'a mut Vec<u8>,
    counts: &'a mut Counts,
}

#[derive(Default)]
struct CurrentBlock {
    offset: u64,
    /// The terms, and the pairs of the phrase, that it may hold.
    terms: TermSet,
    pairs: u64,
}

impl Visitor for Counter<'_> {
    type State = Evidence;

    fn wants_class(&self, class: Class) -> bool {
        self.search.classes.contains(&class) && !(is_talk(class) && self.sought_in_tools.is_some())
    }

    fn wants_block(&mut self, evidence: &mut Evidence, block: &BlockHead<'_>) -> bool {
        let query = &self.search.query;
        let (terms, pairs) =
            (query.possible_terms(block.filter), query.possible_pairs(block.filter));
        self.block = CurrentBlock { offset: block.offset, terms, pairs };
        let field = if is_talk(block.class) { &mut evidence.talk } else { &mut evidence.tools };
        field.documents += block.documents as f32;
        field.bytes += block.bytes as f32;
        if is_talk(block.class) {
            return terms != 0;
        }
        evidence.possible_in_tools.0 |= terms;
        evidence.possible_in_tools.1 |= pairs != 0;
        self.sought_in_tools.is_some_and(|sought| terms & sought != 0 || pairs != 0)
    }

    fn visit(&mut self, evidence: &mut Evidence, document: &Document<'_>) {
        let (query, block, counts) = (&self.search.query, &self.block, &mut *self.counts);
        let is_talk = self.sought_in_tools.is_none();
        let field = if is_talk { &mut evidence.talk } else { &mut evidence.tools };
        let text = query.prepare(document, self.lowered);
        let location = || {
            let is_copied = self.copies && document.text.len() <= MAX_COPIED_BYTES;
            let copy = is_copied.then(|| Box::new(OwnedDocument::of(document)));
            Location { block: block.offset, seq: document.seq, kind: document.kind, copy }
        };
        let sought = block.terms & self.sought_in_tools.unwrap_or(TermSet::MAX);
        counts.reset(query);
        counts.add(query, &text, sought, is_talk);
        let phrase = query.phrase.as_ref().and_then(|phrase| phrase.find(&text, block.pairs));
        if let Some(phrase) = &phrase
            && field.phrase.as_ref().is_none_or(|(pairs, _)| phrase.pairs > *pairs)
        {
            field.phrase = Some((phrase.pairs, location()));
        }
        if counts.found == 0 && phrase.is_none() {
            return;
        }
        field.terms.resize(count_length(query), TermCounts::default());
        for (term, &count) in field.terms.iter_mut().zip(&counts.weighted) {
            term.occurrences += count;
            term.documents += count.min(1.0);
        }
        // The other terms count for this document, but not for the session.
        counts.add(query, &text, block.terms & !sought, false);
        field.consider(counts.held, term_scores(counts, document), location);
    }
}

impl Field {
    fn consider(
        &mut self,
        held: TermSet,
        term_scores: impl Iterator<Item = f32> + Clone,
        location: impl FnOnce() -> Location,
    ) {
        let (candidates, total) = (&mut self.candidates, term_scores.clone().sum());
        let same_terms = candidates.iter().position(|candidate| candidate.held == held);
        let weakest = || {
            if candidates.len() < MAX_CANDIDATES {
                return None;
            }
            (0..candidates.len())
                .min_by(|&a, &b| candidates[a].total.total_cmp(&candidates[b].total))
        };
        if let Some(replaced) = same_terms.or_else(weakest) {
            if candidates[replaced].total >= total {
                return;
            }
            candidates.swap_remove(replaced);
        }
        let (term_scores, location) = (term_scores.collect(), location());
        candidates.push(Candidate { held, term_scores, total, location });
    }

    /// The weighted number of a term's occurrences.
    pub fn occurrences(&self, term: usize) -> f32 {
        self.terms.get(term).map_or(0.0, |counts| counts.occurrences)
    }
}
