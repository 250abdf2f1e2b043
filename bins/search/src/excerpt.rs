//! Cutting the parts that match out of a document.

use std::ops::Range;

use base::text::{self, start_within};
use library::document::{Document, Kind};
use records::session::Hit;
use redact::MARK;

use crate::Search;
use crate::query::MAX_TERMS;
use crate::rank::Ranker;
use crate::term::Occurrence;

const SNIPPET_BYTES: usize = 170;
/// How many bytes an edge of an excerpt may move to avoid cutting a word.
const MAX_EDGE_SHIFT: usize = 20;
/// How many occurrences of each term are considered. Later ones would give no better excerpt.
const MAX_OCCURRENCES: usize = 64;
/// What each repeat of a term adds to an excerpt's score, and how many repeats count.
const REPEAT_WEIGHT: f32 = 0.1;
const MAX_REPEATS: f32 = 3.0;

#[derive(Clone, Copy)]
pub enum Size {
    Snippet,
    /// About this many bytes, in whole lines where it can be.
    Passage(usize),
}

impl Size {
    fn bytes(self) -> usize {
        match self {
            Self::Snippet => SNIPPET_BYTES,
            Self::Passage(bytes) => bytes,
        }
    }

    /// How much may come before the first match. An answer more often follows its words.
    fn lead(self) -> usize {
        self.bytes() / 4
    }
}

#[derive(Clone, Copy)]
pub struct Excerpts<'a> {
    pub search: &'a Search<'a>,
    pub ranker: Option<&'a Ranker>,
    pub size: Size,
}

/// An occurrence, and the index of its term.
pub type Match = (usize, Occurrence);

impl Excerpts<'_> {
    /// The best parts of a document, at most `count` and at least one, each with its score. They are
    /// cut from the redacted text. `fields` are those of the session.
    pub fn cut(self, document: &Document<'_>, fields: &Hit, count: usize) -> Vec<(f32, Hit)> {
        let hit = Hit {
            kind: document.kind.name().to_owned(),
            seq: document.seq,
            timestamp: document.timestamp.map(str::to_owned),
            ..fields.clone()
        };
        if document.is_secret {
            return vec![(0.0, Hit { snippet: MARK.to_owned(), ..hit })];
        }
        let whole = String::from_utf8_lossy(&document.text);
        let whole = self.search.library.redactor.text(&whole);
        let redacted = Document::whole(document.kind, &whole);
        let (mut matches, mut buffer) = (self.matches(&redacted, &mut Vec::new()), Vec::new());
        let query = &self.search.query;
        let mut phrase = query.phrase.as_ref().and_then(|phrase| {
            let all_pairs = query.possible_pairs(Default::default());
            let start = phrase.find(&query.prepare(&redacted, &mut buffer), all_pairs)?.range.start;
            Some(query.syntax.folding()?.original_offsets(whole.as_bytes())(start))
        });
        let (mut excerpts, mut taken) = (Vec::new(), Vec::<Range<usize>>::new());
        while excerpts.len() < count {
            let (score, start) = match self.best_window(&matches) {
                Some((score, start)) => (score, phrase.take().unwrap_or(start)),
                // The words were inside a secret, or the document answers them without having them.
                None if excerpts.is_empty() => (0.0, whole.find(MARK).unwrap_or(0)),
                None => break,
            };
            let earlier = taken.iter().map(|range| range.end).filter(|&end| end <= start).max();
            let later = taken.iter().map(|range| range.start).filter(|&next| next > start).min();
            let range =
                self.range(&whole, start, earlier.unwrap_or(0)..later.unwrap_or(whole.len()));
            matches.retain(|(_, found)| {
                found.range.start != start && !range.contains(&found.range.start)
            });
            excerpts.push((score, self.with_text(hit.clone(), &whole, range.clone())));
            taken.push(range);
        }
        excerpts
    }

    /// The matches in a document, in order, with their ranges in its own text.
    pub fn matches(self, document: &Document<'_>, buffer: &mut Vec<u8>) -> Vec<Match> {
        let (query, mut matches) = (&self.search.query, Vec::new());
        let text = query.prepare(document, buffer);
        for (index, term) in query.terms.iter().enumerate() {
            // Matches by chance have a quota of their own, so that they cannot crowd out the others.
            let mut counts = [0, 0];
            term.find(&text, |occurrence| {
                let count = &mut counts[usize::from(occurrence.is_by_chance())];
                if *count < MAX_OCCURRENCES {
                    *count += 1;
                    matches.push((index, occurrence));
                }
            });
        }
        matches.sort_by_key(|(_, occurrence)| occurrence.range.start);
        if let Some(folding) = query.syntax.folding()
            && !matches.is_empty()
        {
            let original = folding.original_offsets(&document.text);
            for (_, Occurrence { range, .. }) in &mut matches {
                *range = original(range.start)..original(range.end);
            }
        }
        matches
    }

    /// The score and the first match of the window that holds the most of the query.
    pub fn best_window(self, matches: &[Match]) -> Option<(f32, usize)> {
        let window = |first: usize| {
            let start = matches[first].1.range.start;
            let end = start + self.size.bytes() - self.size.lead();
            let inside = matches[first..].iter().take_while(|(_, next)| next.range.start < end);
            (self.coverage(inside), start)
        };
        (0..matches.len()).rev().map(window).max_by(|(a, _), (b, _)| a.total_cmp(b))
    }

    /// How much of the query these matches hold.
    pub fn coverage<'m>(self, matches: impl Iterator<Item = &'m Match>) -> f32 {
        let mut weights = [(0.0_f32, 0.0_f32); MAX_TERMS];
        for (term, occurrence) in matches {
            let (best, sum) = &mut weights[*term];
            (*best, *sum) = (best.max(occurrence.weight), *sum + occurrence.weight);
        }
        let terms = self.search.query.terms.iter().zip(weights).enumerate();
        let scores = terms.map(|(index, (term, (best, sum)))| {
            // Where the IDF is unknown, a longer word is taken to be a rarer one.
            let weight =
                self.ranker.map_or(term.as_str().len() as f32, |ranker| ranker.term_weight(index));
            weight * (best + REPEAT_WEIGHT * (sum - best).min(MAX_REPEATS))
        });
        scores.sum()
    }

    /// The excerpt around a match, within `bounds`.
    fn range(self, text: &str, first_match: usize, bounds: Range<usize>) -> Range<usize> {
        let (bytes, size) = (text.as_bytes(), self.size.bytes());
        let is_space = |at: &usize| bytes.get(*at).is_none_or(u8::is_ascii_whitespace);
        let is_passage = matches!(self.size, Size::Passage(_));
        let is_line_end =
            |at: &usize| is_passage && bytes.get(*at).is_none_or(|&byte| byte == b'\n');
        let word_edge = |at: usize| (at..at + MAX_EDGE_SHIFT).find(is_space).unwrap_or(at);
        let rough =
            first_match.saturating_sub(self.size.lead()).min(bounds.end.saturating_sub(size));
        let start = if rough <= bounds.start {
            bounds.start
        } else {
            // The whole line of the match is worth a longer lead.
            let earliest = first_match.saturating_sub(size / 2).max(bounds.start);
            let is_line_start = |at: &usize| is_line_end(at) || (*at == 0 && is_passage);
            let line_start = (rough..first_match).find(is_line_end);
            let line_start = line_start.or_else(|| (earliest..rough).rfind(is_line_start));
            line_start.unwrap_or(word_edge(rough)).min(first_match)
        };
        let rough = start + size;
        let near = (rough - size / 8).max(first_match + 1)..rough + size / 8;
        let end = near.rev().find(is_line_end).unwrap_or(word_edge(rough)).min(bounds.end);
        start_within(text, start).len()..start_within(text, end).len()
    }

    fn with_text(self, hit: Hit, whole: &str, range: Range<usize>) -> Hit {
        let ellipsis = |omitted: &str| if omitted.trim_start().is_empty() { "" } else { "…" };
        let (mut snippet, mut breaks) = (ellipsis(&whole[..range.start]).to_owned(), Vec::new());
        let lines = whole[range.clone()].lines().map(|line| text::one_line(line, usize::MAX));
        for (index, line) in lines.filter(|line| !line.is_empty()).enumerate() {
            if index > 0 {
                if matches!(self.size, Size::Passage(_)) {
                    breaks.push(snippet.chars().count());
                }
                snippet.push(' ');
            }
            snippet += &line;
        }
        snippet += ellipsis(&whole[range.end..]);
        Hit { highlights: self.highlights(&snippet), snippet, breaks, ..hit }
    }

    /// The matches in a snippet, as sorted ranges of characters.
    fn highlights(self, snippet: &str) -> Vec<(usize, usize)> {
        let characters = |bytes| snippet.char_indices().take_while(|(at, _)| *at < bytes).count();
        let document = Document::whole(Kind::Reply, snippet);
        let matches = self.matches(&document, &mut Vec::new());
        // If "log" occurs as a word, the "log" in "catalogue" is not highlighted.
        let only_by_chance = matches.iter().all(|(_, occurrence)| occurrence.is_by_chance());
        let marked = matches.iter().map(|(_, occurrence)| occurrence).filter(|occurrence| {
            !occurrence.range.is_empty() && (only_by_chance || !occurrence.is_by_chance())
        });
        marked.map(|found| (characters(found.range.start), characters(found.range.end))).collect()
    }
}
