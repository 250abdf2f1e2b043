//! Counting terms in sessions, on all cores: in all talk, and in tool text only where it can
//! matter.

use std::collections::HashMap;

use base::error::Error;
use base::parallel;
use library::{CatalogEntry, Library, TextReader};

use crate::Search;
use crate::rank::{Ranker, SessionCounts, is_talk};

/// A version of a session to search, and the session that a hit in it is reported under.
pub struct Target<'a> {
    pub entry: &'a CatalogEntry,
    pub shown: &'a CatalogEntry,
}

/// Where a document is in its text file.
pub struct Location {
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

pub struct Scan<'a> {
    search: &'a Search,
    library: &'a Library,
    targets: &'a [Target<'a>],
    /// One for each target.
    pub session_counts: Vec<SessionCounts<Location>>,
}

pub fn warn_unreadable(error: Error) {
    cli::warn(format_args!("a session was not searched: {error}"));
}

impl<'a> Scan<'a> {
    pub fn talk_only(search: &'a Search, library: &'a Library, targets: &'a [Target<'a>]) -> Self {
        let mut scan = Self { search, library, targets, session_counts: Vec::new() };
        scan.session_counts =
            parallel::map(targets, |buffers, target| scan.count(target, Depth::Talk, buffers));
        scan
    }

    /// Reads all the text of the sessions that `is_wanted` picks.
    pub fn read_tool_text(&mut self, is_wanted: impl Fn(&SessionCounts<Location>) -> bool) {
        let wanted: Vec<usize> = (0..self.targets.len())
            .filter(|&index| is_wanted(&self.session_counts[index]))
            .collect();
        let session_counts = parallel::map(&wanted, |buffers, &index| {
            self.count(&self.targets[index], Depth::All, buffers)
        });
        wanted
            .into_iter()
            .zip(session_counts)
            .for_each(|(index, counts)| self.session_counts[index] = counts);
    }

    pub fn ranker(&self) -> Ranker {
        Ranker::new(&self.search.query, self.session_counts.iter())
    }

    /// A score that `count` sessions have reached already. More text can only raise a score.
    pub fn threshold(&self, ranker: &Ranker, count: usize) -> f32 {
        let mut best = HashMap::<&str, f32>::new();
        for (target, counts) in self.targets.iter().zip(&self.session_counts) {
            if let Some((score, _)) = ranker.score(counts) {
                let best = best.entry(&target.shown.session.id).or_default();
                *best = best.max(score);
            }
        }
        let mut scores: Vec<f32> = best.into_values().collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores.get(count.saturating_sub(1)).copied().unwrap_or(0.0)
    }

    fn count(
        &self,
        target: &Target<'_>,
        depth: Depth,
        buffers: &mut Buffers,
    ) -> SessionCounts<Location> {
        let (Search { query, classes, .. }, Buffers { reader, lowered }) = (self.search, buffers);
        let scan = self.library.scan_text(
            target.entry,
            reader,
            |counts: &mut SessionCounts<Location>, block| {
                if !classes.contains(&block.class) {
                    return;
                }
                let terms = query.possible_terms(block.bloom_filter());
                if terms == 0 || (depth == Depth::Talk && !is_talk(block.class)) {
                    return counts.skip_block(block, terms);
                }
                let offset = block.offset;
                for document in block.documents() {
                    counts.add(query, &document, lowered, || Location {
                        block: offset,
                        seq: document.seq,
                    });
                }
            },
        );
        scan.map_err(warn_unreadable).unwrap_or_default()
    }
}
