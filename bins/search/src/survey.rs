//! Tallying sessions on all cores: the talk of each, and tool text only where it can matter.

use std::collections::HashMap;

use base::error::Error;
use base::parallel;
use library::store::{CatalogEntry, Library, TextReader};

use crate::Search;
use crate::rank::{Ranker, Tally, is_talk};

/// A version of a session, and the session whose hit it would be.
pub struct Scope<'a> {
    pub entry: &'a CatalogEntry,
    pub shown: &'a CatalogEntry,
}

/// Where a document is in its text file.
pub struct Place {
    pub block: u64,
    pub seq: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Talk,
    All,
}

#[derive(Default)]
struct Buffers {
    reader: TextReader,
    lowered: Vec<u8>,
}

pub struct Survey<'a> {
    search: &'a Search,
    library: &'a Library,
    scopes: &'a [Scope<'a>],
    /// One for each scope.
    pub tallies: Vec<Tally<Place>>,
}

pub fn unreadable(error: Error) {
    cli::warn(format_args!("a session was not searched: {error}"));
}

impl<'a> Survey<'a> {
    pub fn of_talk(search: &'a Search, library: &'a Library, scopes: &'a [Scope<'a>]) -> Self {
        let mut survey = Self { search, library, scopes, tallies: Vec::new() };
        survey.tallies =
            parallel::map(scopes, |buffers, scope| survey.tally(scope, Depth::Talk, buffers));
        survey
    }

    /// Reads all the text of the sessions that `is_wanted` picks.
    pub fn deepen(&mut self, is_wanted: impl Fn(&Tally<Place>) -> bool) {
        let wanted: Vec<usize> =
            (0..self.scopes.len()).filter(|&index| is_wanted(&self.tallies[index])).collect();
        let tallies = parallel::map(&wanted, |buffers, &index| {
            self.tally(&self.scopes[index], Depth::All, buffers)
        });
        wanted.into_iter().zip(tallies).for_each(|(index, tally)| self.tallies[index] = tally);
    }

    pub fn ranker(&self) -> Ranker {
        Ranker::new(&self.search.query, self.tallies.iter())
    }

    /// A score that `count` sessions have reached already. More text can only raise a score.
    pub fn bar(&self, ranker: &Ranker, count: usize) -> f32 {
        let mut best = HashMap::<&str, f32>::new();
        for (scope, tally) in self.scopes.iter().zip(&self.tallies) {
            if let Some((score, _)) = ranker.score(tally) {
                let best = best.entry(&scope.shown.session.id).or_default();
                *best = best.max(score);
            }
        }
        let mut scores: Vec<f32> = best.into_values().collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores.get(count.saturating_sub(1)).copied().unwrap_or(0.0)
    }

    fn tally(&self, scope: &Scope<'_>, depth: Depth, buffers: &mut Buffers) -> Tally<Place> {
        let (Search { query, classes, .. }, Buffers { reader, lowered }) = (self.search, buffers);
        let scan =
            self.library.scan_text(scope.entry, reader, |tally: &mut Tally<Place>, block| {
                if !classes.contains(&block.class) {
                    return;
                }
                let terms = query.passing(block.sieve());
                if terms == 0 || (depth == Depth::Talk && !is_talk(block.class)) {
                    return tally.pass_over(block, terms);
                }
                let offset = block.offset;
                for document in block.documents() {
                    tally.add(query, &document, lowered, || Place {
                        block: offset,
                        seq: document.seq,
                    });
                }
            });
        scan.map_err(unreadable).unwrap_or_default()
    }
}
