//! How often a query's words occur in one document, alone and next to each other.

use library::document::Document;

use crate::query::{MAX_TERMS, Occurrence, Query};
use crate::rank::is_talk;

/// Two words are a pair if the second starts within this many bytes of the first: some eight words.
const NEAR: usize = 40;
/// Only the first occurrences of a word are paired, so that memory does not follow a huge text.
const PAIRED: usize = 1000;

pub struct Counts {
    /// For each term, and then for each pair of neighbouring terms. Pairs count only in talk.
    pub weighted: [f32; 2 * MAX_TERMS],
    /// A bit for each term that occurs as typed.
    pub literal: u64,
}

/// How many of the counts a query uses.
pub fn length(query: &Query) -> usize {
    (2 * query.term_count()).saturating_sub(1)
}

impl Counts {
    /// `None` if nothing occurs. `lowered` is a buffer to reuse.
    pub fn of(query: &Query, document: &Document<'_>, lowered: &mut Vec<u8>) -> Option<Self> {
        let (terms, has_pairs) = (query.term_count(), is_talk(document.kind.class()));
        let (mut counts, mut earlier) = (None, Vec::<Occurrence>::new());
        // Where the occurrences of the current term start in `earlier`.
        let mut first = 0;
        query.find(&document.text, lowered, |occurrence| {
            let Occurrence { term, weight, is_literal, .. } = occurrence;
            let counts = match &mut counts {
                Some(counts) => counts,
                none => none.insert(Self { weighted: [0.0; 2 * MAX_TERMS], literal: 0 }),
            };
            counts.weighted[term] += weight;
            counts.literal |= u64::from(is_literal) << term;
            if earlier.get(first).is_some_and(|it| it.term != term) {
                earlier.retain(|it| it.term + 1 == term);
                first = earlier.len();
            }
            if first > 0 && earlier[0].term + 1 == term {
                counts.weighted[terms + term - 1] += pair_weight(&earlier[..first], &occurrence);
            }
            if has_pairs && term + 1 < terms && earlier.len() - first < PAIRED {
                earlier.push(occurrence);
            }
        });
        counts
    }
}

fn pair_weight(firsts: &[Occurrence], second: &Occurrence) -> f32 {
    let start = second.range.start;
    let before = &firsts[..firsts.partition_point(|first| first.range.end <= start)];
    let near = before.iter().rev().take_while(|first| start - first.range.end <= NEAR);
    near.map(|first| first.weight.min(second.weight)).fold(0.0, f32::max)
}
