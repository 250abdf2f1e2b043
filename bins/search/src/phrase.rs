//! How much of a query stands in a document word for word, as a pasted error or command does.
//!
//! It is measured in pairs of adjacent words, so another path or number in the middle of an error
//! costs two pairs and not the match.

use std::cmp::Reverse;
use std::ops::Range;

use library::BloomFilter;
use memchr::memmem::Finder;

use crate::text::Text;

/// Two words stand together by chance too often.
const MIN_PAIRS: usize = 2;
const MAX_PAIRS: usize = 64;
/// The pairs of one match lie within this many times the length of the query.
const MAX_STRETCH: usize = 2;
/// Only this many occurrences of a pair count, so that a huge text takes bounded memory.
const MAX_OCCURRENCES: usize = 200;

pub struct Phrase {
    /// The longest first, since a long pair is the likeliest to be absent.
    pairs: Vec<Finder<'static>>,
    max_span: usize,
}

pub struct PhraseMatch {
    pub pairs: usize,
    pub range: Range<usize>,
}

impl Phrase {
    /// `words` are ranges of `query`. `None` if they are too few.
    pub fn new(query: &str, words: &[Range<usize>]) -> Option<Self> {
        let words = &words[..words.len().min(MAX_PAIRS + 1)];
        let mut pairs: Vec<&str> =
            words.windows(2).map(|pair| &query[pair[0].start..pair[1].end]).collect();
        pairs.sort_by_key(|&pair| (Reverse(pair.len()), pair));
        pairs.dedup();
        let pairs: Vec<_> = pairs.into_iter().map(|pair| Finder::new(pair).into_owned()).collect();
        let max_span = MAX_STRETCH * words.last()?.end;
        (pairs.len() >= MIN_PAIRS).then_some(Self { pairs, max_span })
    }

    pub fn pair_count(&self) -> usize {
        self.pairs.len()
    }

    /// A match holds three fifths of the pairs, and all if there are only two or three.
    fn min_pairs(&self) -> usize {
        (3 * self.pairs.len()).div_ceil(5).max(3).min(self.pairs.len())
    }

    /// A bit for each pair that may be in a block, or none if those are too few for a match.
    pub fn possible_pairs(&self, filter: BloomFilter<'_>) -> u64 {
        let bits = self.pairs.iter().zip(0..);
        let possible: u64 =
            bits.map(|(pair, bit)| u64::from(filter.may_hold(pair.needle())) << bit).sum();
        if possible.count_ones() as usize >= self.min_pairs() { possible } else { 0 }
    }

    /// The place that holds the most pairs. Only the `possible` ones are looked for.
    pub fn find(&self, text: &Text<'_>, possible: u64) -> Option<PhraseMatch> {
        let (mut found, mut reachable) = (Vec::new(), possible.count_ones() as usize);
        for (index, pair) in self.pairs.iter().enumerate() {
            if reachable < self.min_pairs() {
                return None;
            }
            if possible >> index & 1 == 1 {
                let count = found.len();
                let ranges = pair.find_iter(text.lowered).map(|at| at..at + pair.needle().len());
                let counted = ranges.filter(|range| {
                    is_whole(text.lowered, range) && !text.is_in_listing(range.start)
                });
                found.extend(counted.take(MAX_OCCURRENCES).map(|range| (range, index)));
                reachable -= usize::from(found.len() == count);
            }
        }
        found.sort_unstable_by_key(|(range, _)| range.start);
        let from = |first: usize| {
            let (mut held, mut span) = (0_u64, found[first].0.clone());
            let limit = span.start + self.max_span;
            for (range, index) in found[first..].iter().take_while(|(range, _)| range.end <= limit)
            {
                if held >> index & 1 == 0 {
                    held |= 1 << index;
                    span.end = range.end;
                }
            }
            PhraseMatch { pairs: held.count_ones() as usize, range: span }
        };
        let matches = (0..found.len()).map(from).filter(|place| place.pairs >= self.min_pairs());
        matches.min_by_key(|place| (Reverse(place.pairs), place.range.len()))
    }
}

/// Whether a range neither starts nor ends inside a word or a number.
fn is_whole(text: &[u8], range: &Range<usize>) -> bool {
    let splits_word = |at: usize| {
        let around = at.checked_sub(1).and_then(|before| text.get(before..=at));
        around.is_some_and(|bytes| bytes.iter().all(u8::is_ascii_alphanumeric))
    };
    !splits_word(range.start) && !splits_word(range.end)
}
