//! The steps of a search: scan, correct the words that occur nowhere, and rank.

use std::collections::{HashMap, HashSet};

use base::error::Result;
use library::CatalogEntry;

use crate::corpus::Target;
use crate::query::{Syntax, TermSet, members};
use crate::rank::{Overlap, Ranker, Score, sessions_saying};
use crate::scan::{self, Evidence};
use crate::{Search, spelling};

/// A word is common if this many sessions say it, which is enough to fill the default places.
const COMMON_SESSIONS: f32 = 20.0;
/// A long query is ranked by its talk, so there a word is common sooner: if this share of the sessions
/// says it, and at least this many.
const COMMON_SHARE_IN_LONG_QUERY: f32 = 0.03;
const COMMON_SESSIONS_IN_LONG_QUERY: f32 = 4.0;
/// After this many hits for a long query, one with no strong overlap needs this share of the best score.
const FIRST_HITS: usize = 5;
const MIN_SCORE_SHARE: f32 = 0.5;

pub struct Ranked<'a> {
    pub target: &'a Target<'a>,
    pub score: Score,
}

pub struct Found<'a> {
    pub ranker: Ranker,
    /// Best first. Several versions of a session may be there.
    pub ranked: Vec<Ranked<'a>>,
}

struct Scan {
    evidence: Vec<Evidence>,
    /// The terms for which tool text was read.
    uncommon: TermSet,
}

/// Ranks the targets. It may correct the query, and tells the person what it changed or missed.
pub fn find<'a>(search: &mut Search<'_>, targets: &'a [Target<'a>]) -> Result<Found<'a>> {
    let mut scan = Scan::new(search, targets);
    if search.query.syntax == Syntax::Words && !targets.is_empty() {
        let mut absent = scan.absent_words(search);
        let corrections = spelling::corrections(search, targets, &absent);
        for (wrong, right) in &corrections {
            search.note(&format!("nothing matches '{wrong}', so '{right}' is searched for"));
        }
        if !corrections.is_empty() {
            search.query = search.query.corrected(&corrections)?;
            scan = Scan::new(search, targets);
            absent = scan.absent_words(search);
        }
        if !absent.is_empty() {
            search.note(&format!("nothing matches '{}'", absent.join("', '")));
        }
    }
    Ok(scan.rank(search, targets))
}

impl Scan {
    fn new(search: &Search<'_>, targets: &[Target<'_>]) -> Self {
        let mut evidence = scan::read_talk(search, targets);
        let common = if search.query.is_short() {
            COMMON_SESSIONS
        } else {
            COMMON_SESSIONS_IN_LONG_QUERY.max(COMMON_SHARE_IN_LONG_QUERY * targets.len() as f32)
        };
        let uncommon = search.query.terms_where(|term| sessions_saying(&evidence, term) < common);
        scan::read_tools(search, targets, &mut evidence, uncommon, |_| true);
        Self { evidence, uncommon }
    }

    fn absent_words(&self, search: &Search<'_>) -> Vec<String> {
        let is_absent = |&term: &usize| {
            let mut fields =
                self.evidence.iter().flat_map(|session| [&session.talk, &session.tools]);
            fields.all(|field| field.occurrences(term) == 0.0)
        };
        let absent = members(self.uncommon).filter(is_absent);
        absent.map(|term| search.query.terms[term].as_str().to_owned()).collect()
    }

    fn rank<'a>(mut self, search: &Search<'_>, targets: &'a [Target<'a>]) -> Found<'a> {
        let query = &search.query;
        let ranker = Ranker::new(query, &self.evidence, self.uncommon);
        let current = if search.every_match { HashMap::new() } else { current_versions(targets) };
        let scores = |evidence: &[Evidence], is_wanted: &dyn Fn(usize) -> bool| {
            let score = |index: usize| {
                // An earlier version is mostly shorter, so it would win, and show what was scrubbed.
                if current.get(&index).is_some_and(|&now| evidence[now].covers(&evidence[index])) {
                    return None;
                }
                let score = ranker.score(&evidence[index])?;
                (score.overlap > Overlap::CommonWords || search.every_match)
                    .then_some((index, score))
            };
            let wanted = (0..targets.len()).filter(|&index| is_wanted(index));
            let mut scores: Vec<_> = wanted.filter_map(score).collect();
            // The sort is stable, so among equal scores the newest session is first.
            scores.sort_by(|(_, a), (_, b)| b.value.total_cmp(&a.value));
            scores
        };
        let mut ranked = scores(&self.evidence, &|_| true);
        if !query.is_short() && !search.every_match {
            let min_score = ranked.first().map_or(0.0, |(_, best)| MIN_SCORE_SHARE * best.value);
            let mut keys = HashSet::new();
            ranked.retain(|(index, score)| {
                keys.insert(targets[*index].key());
                keys.len() <= FIRST_HITS
                    || score.overlap == Overlap::Strong
                    || score.value >= min_score
            });
        }

        // The remaining places go to sessions that have the common words in tool text alone.
        let all_terms = query.terms_where(|_| true);
        let keys: HashSet<&str> = ranked.iter().map(|&(index, _)| targets[index].key()).collect();
        let has_room = query.is_short() && keys.len() < search.limit;
        if self.uncommon != all_terms && (has_room || search.every_match) {
            let listed: HashSet<usize> = ranked.iter().map(|&(index, _)| index).collect();
            let is_unlisted = |index: usize| !listed.contains(&index);
            scan::read_tools(search, targets, &mut self.evidence, all_terms, is_unlisted);
            // They follow the others, so that the limit does not change which hits come first.
            let lowest = ranked.last().map_or(f32::MAX, |(_, score)| score.value);
            let rest = scores(&self.evidence, &is_unlisted).into_iter();
            ranked.extend(
                rest.map(|(index, score)| {
                    (index, Score { value: score.value.min(lowest), ..score })
                }),
            );
        }
        if ranked.is_empty() && self.evidence.iter().any(|session| ranker.score(session).is_some())
        {
            search.note("no session shares more than common words with the query");
        }
        let ranked =
            ranked.into_iter().map(|(index, score)| Ranked { target: &targets[index], score });
        Found { ranked: ranked.collect(), ranker }
    }
}

/// For the index of each superseded version, that of its session's current version.
fn current_versions(targets: &[Target<'_>]) -> HashMap<usize, usize> {
    let versions = |is_current: bool| {
        targets.iter().enumerate().filter_map(move |(index, target)| match target {
            Target::Stored { entry, .. } if entry.is_current == is_current => Some((index, *entry)),
            _ => None,
        })
    };
    let by_id: HashMap<_, _> = versions(true).map(|now| (&now.1.session.id, now)).collect();
    let pair = |(index, entry): (usize, &CatalogEntry)| {
        let &(now, current) = by_id.get(&entry.session.id)?;
        // Two files with one id are shown one after the other, but a hit names the one that has it.
        let is_other_file =
            current.standing.is_appended_whole() && current.session.source != entry.session.source;
        (!is_other_file).then_some((index, now))
    };
    versions(false).filter_map(pair).collect()
}

impl Found<'_> {
    /// Keeps the best version of each of the first sessions.
    pub fn keep_best(&mut self, limit: usize) {
        let mut keys = HashSet::new();
        self.ranked.retain(|ranked| keys.len() < limit && keys.insert(ranked.target.key()));
    }
}
