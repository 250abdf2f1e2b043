//! Searching the library's text on all cores.

use std::collections::HashSet;
use std::io::Write;

use base::error::Result;
use base::parallel;
use base::recent::RecentSet;
use library::document::{Class, Kind};
use library::{Block, Catalog, CatalogEntry, Library, TextReader};
use records::session::Hit;

use crate::counts::Counts;
use crate::rank::{Ranker, rounded_score};
use crate::scan::{Location, Scan, Target, warn_unreadable};
use crate::{HitWriter, Search, in_books, snippet};

/// With `--matches`, a session's hits are sorted in batches of this size.
const SORT_BATCH: usize = 20_000;

struct Ranked<'a> {
    target: &'a Target<'a>,
    score: f32,
    location: &'a Location,
}

/// Searches the sessions with these ids, or else all that the filter accepts.
pub fn search(
    search: &Search,
    library: &Library,
    ids: Option<&HashSet<String>>,
    hits: &mut HitWriter<impl Write>,
) -> Result<()> {
    // Freeing a large catalog takes longer than ending the process does.
    let catalog = std::mem::ManuallyDrop::new(cli::catalog(library)?);
    if catalog.entries().is_empty() && search.classes != [Class::Books] {
        cli::say("the library is empty; 'daybook import' fills it");
    }
    let targets = targets(search, library, &catalog, ids);
    let mut scan = Scan::talk_only(search, library, &targets);
    let rare_in_talk = scan.ranker().rare_in_talk;
    scan.read_tool_text(|counts| counts.unread & rare_in_talk != 0);
    let ranker = scan.ranker();
    let threshold =
        if search.every_match { 0.0 } else { scan.threshold(&ranker, hits.remaining()) };
    scan.read_tool_text(|counts| counts.unread != 0 && ranker.upper_bound(counts) >= threshold);
    let session_counts = scan.session_counts;
    let mut found =
        if ids.is_none() { in_books::hits(search, library, &ranker) } else { Vec::new() };
    let rank = |(target, counts)| {
        ranker.score(counts).map(|(score, location)| Ranked { target, score, location })
    };
    let mut ranked: Vec<Ranked<'_>> =
        targets.iter().zip(&session_counts).filter_map(rank).collect();
    // The sort is stable, so among equal scores the newest session is first.
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));

    if search.every_match {
        ranked.sort_by_key(|result| !result.target.entry.is_fullest);
        found.iter().try_for_each(|hit| hits.print(hit))?;
        let mut seen = RecentSet::default();
        return ranked.iter().try_for_each(|result| {
            every_match(search, library, &ranker, result.target, &mut seen, hits)
        });
    }
    let mut sessions = HashSet::new();
    ranked.retain(|result| {
        sessions.len() < hits.remaining() && sessions.insert(&result.target.shown.session.id)
    });
    let best = parallel::map(&ranked, |reader: &mut TextReader, ranked| {
        best_match(search, library, ranked, reader)
    });
    found.extend(best.into_iter().filter_map(|hit| hit.map_err(warn_unreadable).ok()));
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.iter().try_for_each(|hit| hits.print(hit))
}

fn targets<'a>(
    search: &Search,
    library: &Library,
    catalog: &'a Catalog,
    ids: Option<&HashSet<String>>,
) -> Vec<Target<'a>> {
    let target = |entry: &'a CatalogEntry| {
        let top = catalog.top(entry);
        let is_chosen =
            ids.is_none_or(|ids| ids.contains(&top.session.id) || ids.contains(&entry.session.id));
        let shown = if search.filter.subagents { entry } else { top };
        (is_chosen && search.filter.accepts(library, catalog, shown))
            .then_some(Target { entry, shown })
    };
    catalog.entries().iter().filter(|entry| !entry.is_empty()).filter_map(target).collect()
}

fn best_match(
    search: &Search,
    library: &Library,
    ranked: &Ranked<'_>,
    reader: &mut TextReader,
) -> Result<Hit> {
    let Ranked { target, score, location } = *ranked;
    let mut find = |is_wanted: &dyn Fn(&Block<'_>) -> bool| {
        library.scan_text(target.entry, reader, |hit: &mut Option<Hit>, block| {
            if is_wanted(block)
                && let Some(document) =
                    block.documents().find(|document| document.seq == location.seq)
            {
                *hit = Some(snippet::hit(&search.query, &document, &library.redactor));
            }
        })
    };
    let hit = match find(&|block| block.offset == location.block)? {
        Some(hit) => hit,
        // An import has replaced the file since the scan, and its blocks have moved.
        None => find(&|block| search.classes.contains(&block.class))?.unwrap_or_default(),
    };
    Ok(with_session(Hit { score: rounded_score(score), ..hit }, &session_fields(target)))
}

fn every_match(
    search: &Search,
    library: &Library,
    ranker: &Ranker,
    target: &Target<'_>,
    seen: &mut RecentSet,
    hits: &mut HitWriter<impl Write>,
) -> Result<()> {
    let (session, session_fields) = (&target.entry.session, session_fields(target));
    let (mut found, mut title, mut printed) = (Vec::new(), None, Ok(()));
    let (printed_before, mut lowered) = (hits.printed, Vec::new());
    let print = |found: &mut Vec<Hit>, hits: &mut HitWriter<_>| {
        found.sort_by_key(|hit| hit.seq);
        found.drain(..).try_for_each(|hit| hits.print(&with_session(hit, &session_fields)))
    };
    if hits.remaining() > 0 {
        library.scan_text(target.entry, &mut TextReader::default(), |(): &mut (), block| {
            if !search.classes.contains(&block.class)
                || search.query.possible_terms(block.bloom_filter()) == 0
            {
                return;
            }
            for document in block.documents() {
                let Some(counts) =
                    Counts::of(&search.query, &document, &mut lowered).filter(Counts::has_literal)
                else {
                    continue;
                };
                // Versions of a session mostly hold the same events.
                if session.versions > 1 && !seen.insert((&session.id, document.seq, &document.text))
                {
                    continue;
                }
                let score = rounded_score(
                    ranker.score_document(counts.term_scores(&search.query, &document)),
                );
                let hit =
                    Hit { score, ..snippet::hit(&search.query, &document, &library.redactor) };
                if document.kind == Kind::Title { title = Some(hit) } else { found.push(hit) }
            }
            if found.len() >= SORT_BATCH {
                printed = printed.clone().and_then(|()| print(&mut found, hits));
                found.clear();
            }
        })?;
    }
    // The title is a hit only if nothing else in the session is.
    if found.is_empty() && hits.printed == printed_before {
        found.extend(title);
    }
    printed.and_then(|()| print(&mut found, hits))
}

/// The fields of a hit that describe its session.
fn session_fields(target: &Target<'_>) -> Hit {
    let (matched, shown) = (&target.entry.session, target.shown.record());
    Hit {
        subagent_id: (matched.id != shown.id).then(|| matched.id.clone()),
        session_id: shown.id,
        external_id: shown.external_id,
        agent: shown.agent,
        cwd: shown.cwd,
        title: shown.title,
        version: matched.version,
        superseded: !target.entry.is_fullest,
        resume: shown.resume,
        ..Hit::default()
    }
}

pub fn with_session(hit: Hit, session_fields: &Hit) -> Hit {
    let Hit { kind, seq, timestamp, snippet, highlights, score, .. } = hit;
    Hit { kind, seq, timestamp, snippet, highlights, score, ..session_fields.clone() }
}
