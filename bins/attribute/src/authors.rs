//! Deciding which change wrote each line of a text.
//!
//! Only changes count, so a read or a look at another branch cannot take a line from its author.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use library::project::{Relation, before_suffix};
use records::work::{ChangeKind, Hunk, Line, Replacement, Sign};

use crate::align::{Alignment, Text, weight};
use crate::history::{History, Step};

/// The weight of matching lines that shows a folder to be a checkout of the same repository.
const PROOF_WEIGHT: usize = 4;
/// A shorter piece of a line is too common to identify its author.
const MIN_DISTINCTIVE_BYTES: usize = 8;
const MAX_FORMER_PATHS: usize = 32;

/// A step that changed the file, under its present path or a former one.
pub struct Candidate<'a> {
    pub step: &'a Step,
    /// The folder that the step's path is in, as the file is in the checkout.
    pub top: &'a str,
    pub relation: Relation,
}

/// The steps that may have changed the file with one of these paths in the checkout, or a file that
/// was moved or copied to it.
pub fn candidates<'a>(history: &'a History<'_>, paths: &[&str]) -> Vec<Candidate<'a>> {
    let mut paths: Vec<(String, Timestamp)> =
        paths.iter().map(|path| ((*path).to_owned(), Timestamp::MAX)).collect();
    let mut found = Vec::new();
    for next in 0..MAX_FORMER_PATHS {
        let Some((path, until)) = paths.get(next).cloned() else { break };
        for step in history.steps_named_like(&path).filter(|step| step.time <= until) {
            let Some(top) = before_suffix(&step.change.path, &path) else { continue };
            let relation = history.relation(top, step);
            if relation != Relation::Unrelated {
                found.push(Candidate { step, top, relation });
            }
        }
        for step in history.moves().filter(|step| step.time <= until) {
            if let Some(former) = former_path(history, step, &path)
                && paths.iter().all(|(known, _)| *known != former)
            {
                paths.push((former, step.time));
            }
        }
    }
    found
}

/// The path that a file had before this step moved it, or a folder above it. It is a whole path if
/// the file came from outside the checkout.
fn former_path(history: &History<'_>, step: &Step, path: &str) -> Option<String> {
    let ChangeKind::From(source) = &step.change.kind else { return None };
    let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.find_map(|end| {
        let top = before_suffix(&step.change.path, &path[..end])?;
        let inside = base::paths::relative(source, Some(top).filter(|top| !top.is_empty()));
        let is_related = history.relation(top, step) != Relation::Unrelated;
        is_related.then(|| format!("{inside}{}", &path[end..]))
    })
}

/// How good a claim to a line is. The fields are compared in order, and the greater wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_in_time: bool,
    is_original: bool,
    is_anchored: bool,
    /// False if the line may have been in the file before.
    is_new: bool,
    relation: Relation,
    /// The weight of the anchor, or the most for a hunk that is nearly all still there.
    fit: usize,
    /// The latest to add a line wins, but the earliest to write a whole text that has it.
    time: i64,
}

/// The step that wrote each line. `source` is the text of the lines, and `deadline` is when the
/// text was committed.
pub fn authors<'a>(
    text: &Text,
    source: &[&str],
    candidates: &[Candidate<'a>],
    deadline: Timestamp,
) -> Vec<Option<&'a Step>> {
    let mut copies: HashMap<(usize, &Hunk), usize> = HashMap::new();
    for Candidate { step, .. } in candidates {
        step.change
            .hunks
            .iter()
            .for_each(|hunk| *copies.entry((step.author, hunk)).or_default() += 1);
    }
    let align = |Candidate { step, .. }: &Candidate<'a>| {
        let hunks = step.change.hunks.iter();
        let alignments = hunks.flat_map(|hunk| text.align(hunk, copies[&(step.author, hunk)]));
        alignments.filter(|alignment| is_convincing(alignment, &step.change.kind)).collect()
    };
    let alignments: Vec<Vec<Alignment>> = candidates.iter().map(align).collect();
    let proven = proven_checkouts(text, candidates, &alignments);
    let is_related = |candidate: &Candidate<'_>| {
        candidate.relation == Relation::Same || proven.contains(candidate.top)
    };

    let mut claims: Vec<Option<(Rank, &Step)>> = vec![None; text.lines.len()];
    for (candidate, alignments) in candidates.iter().zip(&alignments) {
        if !is_related(candidate) {
            continue;
        }
        let step = candidate.step;
        let is_new = !matches!(step.change.kind, ChangeKind::Overwrite | ChangeKind::Script);
        let time = step.time.as_millisecond();
        for alignment in alignments {
            let is_whole = alignment.found * 10 >= alignment.total * 9;
            for found in alignment.matches.iter().filter(|found| found.is_added) {
                let rank = Rank {
                    is_in_time: step.time <= deadline,
                    is_original: !step.is_copy,
                    is_anchored: found.anchor > 0,
                    is_new,
                    relation: candidate.relation,
                    fit: if is_whole || !is_new { usize::MAX } else { found.anchor },
                    time: if is_new { time } else { -time },
                };
                if claims[found.index].is_none_or(|(best, _)| rank > best) {
                    claims[found.index] = Some((rank, step));
                }
            }
        }
    }
    let mut authors: Vec<_> = claims.into_iter().map(|claim| Some(claim?.1)).collect();
    credit_replacements(source, candidates, &is_related, &mut authors);
    authors
}

/// A little of a hunk may match by chance, as the opening lines of one test match another's.
fn is_convincing(alignment: &Alignment, kind: &ChangeKind) -> bool {
    let Alignment { found, total, .. } = *alignment;
    match kind {
        ChangeKind::Script => found >= PROOF_WEIGHT && found * 2 >= total,
        ChangeKind::Create | ChangeKind::Overwrite if found >= PROOF_WEIGHT => true,
        _ => found > 0 && found * 3 >= total,
    }
}

/// The folders whose changes match the text too well for another project's file of the same name.
fn proven_checkouts<'a>(
    text: &Text,
    candidates: &[Candidate<'a>],
    alignments: &[Vec<Alignment>],
) -> HashSet<&'a str> {
    let mut matched: HashMap<&str, HashSet<usize>> = HashMap::new();
    for (candidate, alignments) in candidates.iter().zip(alignments) {
        let is_close = |alignment: &&Alignment| {
            alignment.found * 2 >= alignment.total || alignment.found >= 10 * PROOF_WEIGHT
        };
        let matches = alignments.iter().filter(is_close).flat_map(|alignment| &alignment.matches);
        matched.entry(candidate.top).or_default().extend(matches.map(|found| found.index));
    }
    let needed = PROOF_WEIGHT.min(weight(&text.lines).div_ceil(3));
    let weight_of = |indexes: &HashSet<usize>| -> usize {
        indexes.iter().map(|&index| text.lines[index].weight()).sum()
    };
    matched
        .into_iter()
        .filter(|(_, lines)| weight_of(lines) >= needed)
        .map(|(top, _)| top)
        .collect()
}

/// Gives lines that have no author yet to the changes that replaced a part of them.
fn credit_replacements<'a>(
    source: &[&str],
    candidates: &[Candidate<'a>],
    is_related: &dyn Fn(&Candidate<'_>) -> bool,
    authors: &mut [Option<&'a Step>],
) {
    let mut replacing: Vec<_> = candidates
        .iter()
        .filter(|candidate| !candidate.step.change.replacements.is_empty())
        .collect();
    if replacing.is_empty() {
        return;
    }
    replacing
        .sort_by_key(|candidate| (candidate.step.is_copy, std::cmp::Reverse(candidate.step.time)));
    let hunks = candidates.iter().flat_map(|candidate| &candidate.step.change.hunks);
    let lines = hunks.flat_map(|hunk| hunk.lines()).filter(|(sign, _)| *sign != Sign::Removed);
    let known: HashSet<Line> = lines.map(|(_, line)| line).collect();
    for candidate in replacing {
        for Replacement { old, new } in &candidate.step.change.replacements {
            let (old, new) = (old.trim(), new.trim());
            let holding: Vec<usize> =
                (0..source.len()).filter(|&at| source[at].contains(new)).collect();
            let is_distinctive = if is_related(candidate) {
                new.len() >= MIN_DISTINCTIVE_BYTES
            } else {
                Line::of(new).weight() > 1
            };
            for &at in &holding {
                // Undoing the replacement gives a line that the file is known to have had.
                let undone = [source[at].replacen(new, old, 1), source[at].replace(new, old)];
                let was_known = undone
                    .iter()
                    .map(|line| Line::of(line))
                    .any(|line| line.weight() > 0 && known.contains(&line));
                if was_known || (holding.len() == 1 && is_distinctive) {
                    authors[at].get_or_insert(candidate.step);
                }
            }
        }
    }
}
