//! Searching the library's text on all cores.

use std::collections::HashSet;
use std::io::Write;

use base::error::Result;
use base::parallel;
use base::recent::RecentSet;
use library::document::{Class, Kind};
use library::store::{Block, Catalog, CatalogEntry, Library, TextReader};
use records::session::Hit;

use crate::counts::Counts;
use crate::rank::{Ranker, rounded};
use crate::survey::{Place, Scope, Survey, unreadable};
use crate::{Hits, Search, in_books, snippet};

/// With `--matches`, a session's hits are put in order this many at a time.
const SORTED_TOGETHER: usize = 20_000;

struct Ranked<'a> {
    scope: &'a Scope<'a>,
    score: f32,
    place: &'a Place,
}

/// Searches the sessions with these ids, or else all that the filter accepts.
pub fn search(
    search: &Search,
    library: &Library,
    ids: Option<&HashSet<String>>,
    hits: &mut Hits<impl Write>,
) -> Result<()> {
    // Freeing a large catalog takes longer than ending the process does.
    let catalog = std::mem::ManuallyDrop::new(cli::catalog(library)?);
    if catalog.entries().is_empty() && search.classes != [Class::Books] {
        cli::say("the library is empty; 'daybook import' fills it");
    }
    let scopes = scopes(search, library, &catalog, ids);
    let mut survey = Survey::of_talk(search, library, &scopes);
    let seldom_said = survey.ranker().seldom_said;
    survey.deepen(|tally| tally.unread & seldom_said != 0);
    let ranker = survey.ranker();
    let bar = if search.every_match { 0.0 } else { survey.bar(&ranker, hits.room()) };
    survey.deepen(|tally| tally.unread != 0 && ranker.ceiling(tally) >= bar);
    let tallies = survey.tallies;
    let mut found =
        if ids.is_none() { in_books::hits(search, library, &ranker) } else { Vec::new() };
    let rank =
        |(scope, tally)| ranker.score(tally).map(|(score, place)| Ranked { scope, score, place });
    let mut ranked: Vec<Ranked<'_>> = scopes.iter().zip(&tallies).filter_map(rank).collect();
    // The sort is stable, so among equals the newest is first.
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));

    if search.every_match {
        ranked.sort_by_key(|it| !it.scope.entry.is_fullest);
        found.iter().try_for_each(|hit| hits.print(hit))?;
        let mut seen = RecentSet::default();
        return ranked
            .iter()
            .try_for_each(|it| every_match(search, library, &ranker, it.scope, &mut seen, hits));
    }
    let mut sessions = HashSet::new();
    ranked.retain(|it| sessions.len() < hits.room() && sessions.insert(&it.scope.shown.session.id));
    let best = parallel::map(&ranked, |reader: &mut TextReader, ranked| {
        best_match(search, library, ranked, reader)
    });
    found.extend(best.into_iter().filter_map(|hit| hit.map_err(unreadable).ok()));
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.iter().try_for_each(|hit| hits.print(hit))
}

fn scopes<'a>(
    search: &Search,
    library: &Library,
    catalog: &'a Catalog,
    ids: Option<&HashSet<String>>,
) -> Vec<Scope<'a>> {
    let scope = |entry: &'a CatalogEntry| {
        let top = catalog.top(entry);
        let is_chosen =
            ids.is_none_or(|ids| ids.contains(&top.session.id) || ids.contains(&entry.session.id));
        let shown = if search.filter.subagents { entry } else { top };
        (is_chosen && search.filter.accepts(library, catalog, shown))
            .then_some(Scope { entry, shown })
    };
    catalog.entries().iter().filter(|entry| !entry.is_empty()).filter_map(scope).collect()
}

fn best_match(
    search: &Search,
    library: &Library,
    ranked: &Ranked<'_>,
    reader: &mut TextReader,
) -> Result<Hit> {
    let Ranked { scope, score, place } = *ranked;
    let mut find = |is_wanted: &dyn Fn(&Block<'_>) -> bool| {
        library.scan_text(scope.entry, reader, |hit: &mut Option<Hit>, block| {
            if is_wanted(block)
                && let Some(document) = block.documents().find(|it| it.seq == place.seq)
            {
                *hit = Some(snippet::hit(&search.query, &document, &library.redactor));
            }
        })
    };
    let hit = match find(&|block| block.offset == place.block)? {
        Some(hit) => hit,
        // An import has replaced the file since the scan, and its blocks have moved.
        None => find(&|block| search.classes.contains(&block.class))?.unwrap_or_default(),
    };
    Ok(with_session(Hit { score: rounded(score), ..hit }, &about(scope)))
}

fn every_match(
    search: &Search,
    library: &Library,
    ranker: &Ranker,
    scope: &Scope<'_>,
    seen: &mut RecentSet,
    hits: &mut Hits<impl Write>,
) -> Result<()> {
    let (session, about) = (&scope.entry.session, about(scope));
    let (mut found, mut title, mut printed) = (Vec::new(), None, Ok(()));
    let (before, mut lowered) = (hits.printed, Vec::new());
    let print = |found: &mut Vec<Hit>, hits: &mut Hits<_>| {
        found.sort_by_key(|hit| hit.seq);
        found.drain(..).try_for_each(|hit| hits.print(&with_session(hit, &about)))
    };
    if hits.room() > 0 {
        library.scan_text(scope.entry, &mut TextReader::default(), |(): &mut (), block| {
            if !search.classes.contains(&block.class) || search.query.passing(block.sieve()) == 0 {
                return;
            }
            for document in block.documents() {
                let Some(counts) =
                    Counts::of(&search.query, &document, &mut lowered).filter(|it| it.literal != 0)
                else {
                    continue;
                };
                // Versions of a session mostly hold the same events.
                if session.versions > 1 && !seen.insert((&session.id, document.seq, &document.text))
                {
                    continue;
                }
                let score =
                    rounded(ranker.score_document(counts.strengths(&search.query, &document)));
                let hit =
                    Hit { score, ..snippet::hit(&search.query, &document, &library.redactor) };
                if document.kind == Kind::Title { title = Some(hit) } else { found.push(hit) }
            }
            if found.len() >= SORTED_TOGETHER {
                printed = printed.clone().and_then(|()| print(&mut found, hits));
                found.clear();
            }
        })?;
    }
    found.extend(title.filter(|_| found.is_empty() && hits.printed == before));
    printed.and_then(|()| print(&mut found, hits))
}

/// The part of a hit that comes from the session.
fn about(scope: &Scope<'_>) -> Hit {
    let (matched, shown) = (&scope.entry.session, scope.shown.record());
    Hit {
        subagent_id: (matched.id != shown.id).then(|| matched.id.clone()),
        session_id: shown.id,
        external_id: shown.external_id,
        agent: shown.agent,
        cwd: shown.cwd,
        title: shown.title,
        version: matched.version,
        superseded: !scope.entry.is_fullest,
        resume: shown.resume,
        ..Hit::default()
    }
}

pub fn with_session(hit: Hit, about: &Hit) -> Hit {
    let Hit { kind, seq, timestamp, snippet, highlights, score, .. } = hit;
    Hit { kind, seq, timestamp, snippet, highlights, score, ..about.clone() }
}
