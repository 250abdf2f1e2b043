//! How often a query's terms occur in one document, alone and near each other.

use crate::query::{MAX_TERMS, Query, TermSet, members};
use crate::term::Occurrence;
use crate::text::Text;

/// Two terms are neighbours if the second starts within this many bytes of the first, which is
/// about eight words.
const MAX_NEIGHBOUR_DISTANCE: usize = 40;
/// Only this many occurrences of a term are paired, so that a huge text takes bounded memory.
const MAX_PAIRED_OCCURRENCES: usize = 1000;

/// One thread's counts, which it reuses for each document.
#[derive(Default)]
pub struct Counts {
    /// For each term, and then for each pair of neighbouring terms.
    pub weighted: Vec<f32>,
    /// The terms that occur at all.
    pub found: TermSet,
    /// Those that occur other than by chance.
    pub held: TermSet,
    previous: Vec<Occurrence>,
    current: Vec<Occurrence>,
}

/// The length of `Counts::weighted`.
pub fn count_length(query: &Query) -> usize {
    (2 * query.terms.len()).saturating_sub(1)
}

impl Counts {
    pub fn reset(&mut self, query: &Query) {
        if self.found != 0 || self.weighted.len() != count_length(query) {
            self.weighted.clear();
            self.weighted.resize(count_length(query), 0.0);
        }
        (self.found, self.held) = (0, 0);
    }

    /// Counts these terms. With `pairs_up`, it also counts where one follows the term before it.
    pub fn add(&mut self, query: &Query, text: &Text<'_>, terms: TermSet, pairs_up: bool) {
        let Self { weighted, found, held, previous, current } = self;
        let mut previous_term = MAX_TERMS;
        for term in members(terms) {
            query.terms[term].find(text, |occurrence| {
                weighted[term] += occurrence.weight;
                *found |= 1 << term;
                if occurrence.is_by_chance() {
                    return;
                }
                *held |= 1 << term;
                if pairs_up && previous_term + 1 == term {
                    weighted[query.terms.len() + previous_term] += nearness(previous, &occurrence);
                }
                if pairs_up && current.len() < MAX_PAIRED_OCCURRENCES {
                    current.push(occurrence);
                }
            });
            std::mem::swap(previous, current);
            current.clear();
            previous_term = term;
        }
    }
}

fn nearness(previous_term: &[Occurrence], second: &Occurrence) -> f32 {
    let start = second.range.start;
    let before = &previous_term[..previous_term.partition_point(|first| first.range.end <= start)];
    let is_near = |first: &&Occurrence| start - first.range.end <= MAX_NEIGHBOUR_DISTANCE;
    let near = before.iter().rev().take_while(is_near);
    near.map(|first| first.weight.min(second.weight)).fold(0.0, f32::max)
}
