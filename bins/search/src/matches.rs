//! `--matches`: a hit for every matching event.

use std::io::Write;

use base::error::Result;
use base::recent::RecentSet;
use library::TextReader;
use library::document::{Class, Document, Kind};
use records::session::Hit;

use crate::Search;
use crate::corpus::{BlockHead, Target, Visitor};
use crate::counts::Counts;
use crate::excerpt::{Excerpts, Size};
use crate::find::Found;
use crate::output::HitWriter;
use crate::rank::{Ranker, rounded_score, term_scores};
use crate::scan::is_talk;

/// A session's hits are sorted in batches of this size.
const SORT_BATCH: usize = 20_000;

/// Tells whether a document matches.
pub struct Matcher<'a> {
    search: &'a Search<'a>,
    /// There is none for a stream, whose hits are printed before any word's IDF is known.
    ranker: Option<&'a Ranker>,
    counts: Counts,
    lowered: Vec<u8>,
}

impl<'a> Matcher<'a> {
    pub fn new(search: &'a Search<'a>, ranker: Option<&'a Ranker>) -> Self {
        Self { search, ranker, counts: Counts::default(), lowered: Vec::new() }
    }

    pub fn hit(&mut self, document: &Document<'_>, fields: &Hit) -> Option<Hit> {
        let query = &self.search.query;
        let text = query.prepare(document, &mut self.lowered);
        self.counts.reset(query);
        self.counts.add(query, &text, query.terms_where(|_| true), is_talk(document.kind.class()));
        if self.counts.found == 0 {
            return None;
        }
        let scores = term_scores(&self.counts, document);
        let score = match self.ranker {
            Some(ranker) => ranker.score_document(scores),
            None => scores.sum(),
        };
        let excerpts = Excerpts { search: self.search, ranker: self.ranker, size: Size::Snippet };
        let (_, hit) = excerpts.cut(document, fields, 1).pop()?;
        Some(Hit { score: rounded_score(score), ..hit })
    }
}

/// Prints the matches of Books, then those of sessions, and last those of superseded versions.
pub fn print(
    search: &Search<'_>,
    mut found: Found<'_>,
    hits: &mut HitWriter<impl Write>,
) -> Result<()> {
    found.ranked.sort_by_key(|ranked| match ranked.target {
        Target::Book { .. } => 0,
        Target::Stored { entry, .. } if !entry.is_current => 2,
        _ => 1,
    });
    let (mut seen, mut reader) = (RecentSet::default(), TextReader::default());
    for ranked in &found.ranked {
        if hits.is_full() {
            break;
        }
        let mut printer = Printer {
            matcher: Matcher::new(search, Some(&found.ranker)),
            target: ranked.target,
            fields: ranked.target.fields(),
            seen: &mut seen,
            hits,
            waiting: Vec::new(),
            title: None,
            has_match: false,
            result: Ok(()),
        };
        ranked.target.scan(search.library, &mut reader, &mut printer);
        // The title is a hit only if nothing else in the session is.
        if !printer.has_match {
            printer.waiting.extend(printer.title.take());
        }
        printer.flush();
        printer.result?;
    }
    Ok(())
}

struct Printer<'a, W> {
    matcher: Matcher<'a>,
    target: &'a Target<'a>,
    fields: Hit,
    seen: &'a mut RecentSet,
    hits: &'a mut HitWriter<W>,
    waiting: Vec<Hit>,
    title: Option<Hit>,
    has_match: bool,
    result: Result<()>,
}

impl<W: Write> Printer<'_, W> {
    fn flush(&mut self) {
        self.waiting.sort_by_key(|hit| hit.seq);
        let mut waiting = self.waiting.drain(..);
        if self.result.is_ok() {
            self.result = waiting.try_for_each(|hit| self.hits.print(&hit));
        }
    }
}

impl<W: Write> Visitor for Printer<'_, W> {
    type State = ();

    fn wants_class(&self, class: Class) -> bool {
        self.result.is_ok() && self.matcher.search.classes.contains(&class)
    }

    fn wants_block(&mut self, (): &mut (), block: &BlockHead<'_>) -> bool {
        self.matcher.search.query.possible_terms(block.filter) != 0
    }

    fn visit(&mut self, (): &mut (), document: &Document<'_>) {
        let Some(hit) = self.matcher.hit(document, &self.fields) else { return };
        // Versions of a session mostly hold the same events.
        if let Target::Stored { entry, .. } = self.target
            && entry.session.versions > 1
            && !self.seen.insert((&entry.session.id, document.seq, &document.text))
        {
            return;
        }
        if document.kind == Kind::Title {
            self.title = Some(hit);
            return;
        }
        self.has_match = true;
        self.waiting.push(Hit { rewound: self.target.is_rewound(document), ..hit });
        if self.waiting.len() >= SORT_BATCH {
            self.flush();
        }
    }
}
