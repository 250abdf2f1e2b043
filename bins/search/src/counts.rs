//! How often a query's words occur in one document, alone and next to each other.

use library::document::Document;

use crate::query::{MAX_TERMS, Occurrence, Query};
use crate::rank::is_talk;

/// Two words are a pair if the second starts within this many bytes of the first, which is about
/// eight words.
const MAX_PAIR_DISTANCE: usize = 40;
/// Only this many occurrences of a word are paired, so that a huge text takes bounded memory.
const MAX_PAIRED_OCCURRENCES: usize = 1000;

pub struct Counts {
    /// For each term, and then for each pair of neighbouring terms. Pairs count only in talk.
    pub weighted: [f32; 2 * MAX_TERMS],
    /// A bit for each term that occurs as typed.
    pub literal: u64,
}

/// How many elements of `Counts::weighted` a query uses.
pub fn used_counts(query: &Query) -> usize {
    (2 * query.term_count()).saturating_sub(1)
}

impl Counts {
    /// Whether any term occurs as it was typed.
    pub fn has_literal(&self) -> bool {
        self.literal != 0
    }

    /// `None` if nothing occurs. `lowered` is a buffer to reuse.
    pub fn of(query: &Query, document: &Document<'_>, lowered: &mut Vec<u8>) -> Option<Self> {
        let (terms, has_pairs) = (query.term_count(), is_talk(document.kind.class()));
        let (mut counts, mut earlier) = (None, Vec::<Occurrence>::new());
        // Where the occurrences of the current term start in `earlier`.
        let mut current_start = 0;
        query.find(&document.text, lowered, |occurrence| {
            let Occurrence { term, weight, is_literal, .. } = occurrence;
            let counts = match &mut counts {
                Some(counts) => counts,
                none => none.insert(Self { weighted: [0.0; 2 * MAX_TERMS], literal: 0 }),
            };
            counts.weighted[term] += weight;
            counts.literal |= u64::from(is_literal) << term;
            if earlier.get(current_start).is_some_and(|current| current.term != term) {
                earlier.retain(|previous| previous.term + 1 == term);
                current_start = earlier.len();
            }
            if current_start > 0 && earlier[0].term + 1 == term {
                counts.weighted[terms + term - 1] +=
                    pair_weight(&earlier[..current_start], &occurrence);
            }
            if has_pairs
                && term + 1 < terms
                && earlier.len() - current_start < MAX_PAIRED_OCCURRENCES
            {
                earlier.push(occurrence);
            }
        });
        counts
    }
}

fn pair_weight(previous_term: &[Occurrence], second: &Occurrence) -> f32 {
    let start = second.range.start;
    let before = &previous_term[..previous_term.partition_point(|first| first.range.end <= start)];
    let near = before.iter().rev().take_while(|first| start - first.range.end <= MAX_PAIR_DISTANCE);
    near.map(|first| first.weight.min(second.weight)).fold(0.0, f32::max)
}
