//! `attribute why`: which sessions made a commit.
//!
//! Content decides, so the commit may have been rebased, and the checkout may be anywhere.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::io::Write;

use base::error::{Error, Result};
use base::lines::write_record;
use base::text::{self, project_name};
use cli::Args;
use cli::programs::attribute::FROM;
use jiff::{SignedDuration, Timestamp};
use library::Library;
use library::project::{Relation, plain_path};
use records::attribution::{CommitRecord, Contribution, Evidence, Prompt};
use records::work::{ChangeKind, Line, MadeCommit, Sign, Work};

use crate::align::Text;
use crate::authors::{Candidate, authors, candidates};
use crate::git::{self, Commit, FileDiff};
use crate::history::{History, Step};
use crate::reason::Reasons;

/// How much later than a commit a step of it may be recorded.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(2);
/// A session made a commit if it wrote one in this many of its lines.
const SHARE: usize = 5;
const MAX_PROMPTS: usize = 3;
/// The ends of the names of files that tools write. Their lines are not counted.
const GENERATED: [&str; 5] = [".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js"];

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let first = args.get::<String>(FROM)?;
    let head = [OsString::from("HEAD")];
    let revisions = if args.operands.is_empty() { &head[..] } else { &args.operands };
    let (filter, names) = (args.filter()?, git::file_names(revisions)?);
    let wanted = |work: &Work| match work {
        Work::Change(change) if matches!(change.kind, ChangeKind::From(_)) => true,
        Work::Change(change) => names.contains(project_name(&plain_path(&change.path))),
        _ => true,
    };
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let history = History::of_library(&library, &catalog, &filter, &git::top()?, &wanted)?;
    let (mut reasons, mut count) = (Reasons::new(&history), 0);
    git::each_commit(revisions, |commit| {
        if count == 0 && first.as_ref().is_some_and(|first| !commit.id.starts_with(first)) {
            return Ok(());
        }
        count += 1;
        write_record(out, &explain(&commit, &history, &mut reasons)?)
    })?;
    match first {
        _ if count > 0 => {}
        Some(first) => return Err(Error::new(format!("{first} is not among these commits"))),
        None => cli::say(format_args!("there is no commit in '{}'", args.words().join(" "))),
    }
    Ok(())
}

/// The lines of a commit that are counted, and the step behind each one that has any.
#[derive(Default)]
struct Tally<'a> {
    lines: usize,
    steps: Vec<&'a Step>,
}

fn explain(
    commit: &Commit,
    history: &History<'_>,
    reasons: &mut Reasons<'_>,
) -> Result<CommitRecord> {
    let latest = commit.committed.max(commit.authored);
    let deadline = latest.checked_add(CLOCK_SKEW).unwrap_or(Timestamp::MAX);
    let (mut added, mut removed) = (Tally::default(), Tally::default());
    for file in &commit.files {
        let paths: Vec<&str> =
            file.new_path.iter().chain(&file.old_path).map(String::as_str).collect();
        let Some(&path) = paths.first() else { continue };
        if GENERATED.iter().any(|end| path.ends_with(end)) {
            continue;
        }
        let distinct = if paths.last() == Some(&path) { &paths[..1] } else { &paths };
        let mut found = candidates(history, distinct);
        found.retain(|candidate| candidate.step.time <= deadline);
        tally_added(file, &found, history, &mut added);
        tally_removed(file, &found, &mut removed);
    }
    let (tally, evidence) =
        if added.lines > 0 { (&added, Evidence::Wrote) } else { (&removed, Evidence::Removed) };

    let mut by_session: BTreeMap<&str, Vec<&Step>> = BTreeMap::new();
    for step in &tally.steps {
        by_session.entry(session_id(history, step)).or_default().push(step);
    }
    let committing = committing_step(commit, history);
    let committer = committing.map(|(step, _)| session_id(history, step));
    by_session.retain(|id, steps| steps.len() * SHARE >= tally.lines || Some(*id) == committer);
    committer.map(|id| by_session.entry(id).or_default());
    let mut sessions = Vec::new();
    for (id, steps) in by_session {
        let committing = committing.filter(|_| Some(id) == committer);
        let evidence = match committing {
            Some((_, evidence)) if steps.is_empty() || steps.len() * SHARE < tally.lines => {
                evidence
            }
            _ => evidence,
        };
        sessions.extend(contribution(
            &steps,
            committing.map(|(step, _)| step),
            evidence,
            history,
            reasons,
        )?);
    }
    sessions.sort_by_key(|session| Reverse(session.lines));
    let clean = |text: &str| text::one_line(&history.library.redactor.text(text), usize::MAX);
    Ok(CommitRecord {
        commit: commit.id.clone(),
        subject: clean(&commit.subject),
        author: clean(&commit.author),
        timestamp: commit.date.clone(),
        lines: tally.lines,
        sessions,
    })
}

fn session_id<'a, T>(history: &'a History<'_>, step: &Step<T>) -> &'a str {
    &history.authors[history.authors[step.author].top].session.id
}

fn lines_with(file: &FileDiff, wanted: Sign) -> impl Iterator<Item = Line> {
    let lines = file.lines.iter().filter(move |(sign, _)| *sign == wanted);
    lines.map(|(_, line)| Line::of(line)).filter(|line| line.weight() > 0)
}

fn removed_by(step: &Step) -> impl Iterator<Item = Line> {
    let lines = step.change.hunks.iter().flat_map(|hunk| hunk.lines());
    lines.filter(|(sign, _)| *sign == Sign::Removed).map(|(_, line)| line)
}

fn tally_added<'a>(
    file: &FileDiff,
    found: &[Candidate<'a>],
    history: &History<'_>,
    tally: &mut Tally<'a>,
) {
    tally.lines += lines_with(file, Sign::Added).count();
    if found.is_empty() {
        return;
    }
    let after = file.lines.iter().filter(|(sign, _)| *sign != Sign::Removed);
    let (signs, source): (Vec<Sign>, Vec<&str>) =
        after.map(|(sign, line)| (*sign, &**line)).unzip();
    let text = Text::new(source.iter().map(|line| Line::of(line)).collect());
    let moved: HashSet<Line> = lines_with(file, Sign::Removed).collect();
    let removals = found.iter().flat_map(|Candidate { step, .. }| {
        removed_by(step)
            .filter(|line| moved.contains(line))
            .map(|line| (session_id(history, step), line))
    });
    let removals: HashSet<(&str, Line)> = removals.collect();
    let written = authors(&text, &source, found, Timestamp::MAX);
    for ((sign, line), step) in signs.into_iter().zip(&text.lines).zip(written) {
        // A line that was only moved or indented is not the work of whoever first wrote it.
        let is_own = |step: &&Step| {
            !moved.contains(line) || removals.contains(&(session_id(history, step), *line))
        };
        if sign == Sign::Added && line.weight() > 0 {
            tally.steps.extend(step.filter(is_own));
        }
    }
}

/// For a commit that adds nothing. A file that was only renamed counts as one line.
fn tally_removed<'a>(file: &FileDiff, found: &[Candidate<'a>], tally: &mut Tally<'a>) {
    let latest = |test: &dyn Fn(&ChangeKind) -> bool| {
        // A path with no folder in it is too common to tell the repository by.
        let has_folder = file.old_path.as_ref().is_some_and(|path| path.contains('/'));
        let related =
            found.iter().filter(|candidate| has_folder || candidate.relation == Relation::Same);
        let steps = related.map(|candidate| candidate.step).filter(|step| test(&step.change.kind));
        steps.min_by_key(|step| (step.is_copy, Reverse(step.time)))
    };
    if file.lines.is_empty() {
        tally.lines += 1;
        tally.steps.extend(latest(&|kind| matches!(kind, ChangeKind::From(_))));
        return;
    }
    let deletion = latest(&|kind| *kind == ChangeKind::Delete && file.new_path.is_none());
    let lines: Vec<Line> = lines_with(file, Sign::Removed).collect();
    let gone: HashSet<Line> = lines.iter().copied().collect();
    let mut removers: HashMap<Line, &Step> = HashMap::new();
    for Candidate { step, .. } in found {
        // A step that removed mostly other lines belongs to another commit.
        let (own, others): (Vec<Line>, Vec<Line>) =
            removed_by(step).filter(|line| line.weight() > 0).partition(|line| gone.contains(line));
        for &line in own.iter().filter(|_| own.len() >= others.len()) {
            let known = removers.entry(line).or_insert(step);
            if (!step.is_copy, step.time) > (!known.is_copy, known.time) {
                *known = step;
            }
        }
    }
    tally.lines += lines.len();
    tally.steps.extend(lines.iter().filter_map(|line| deletion.or(removers.get(line).copied())));
}

/// The `git commit` that made it. A rebase changes the id, but keeps the subject and the author's date.
fn committing_step<'a>(
    commit: &Commit,
    history: &'a History<'_>,
) -> Option<(&'a Step<MadeCommit>, Evidence)> {
    let evidence = |step: &Step<MadeCommit>| {
        let is_same_time = step.time.duration_since(commit.authored).abs() <= CLOCK_SKEW;
        match &step.change.id {
            Some(id) if commit.id.starts_with(id) => Some(Evidence::CommitId),
            _ if is_same_time && step.change.subject == commit.subject => Some(Evidence::Subject),
            _ => None,
        }
    };
    let found = history.commits.iter().filter_map(|step| Some((step, evidence(step)?)));
    found.min_by_key(|(step, evidence)| (*evidence != Evidence::CommitId, step.is_copy))
}

/// One session's part in a commit. `steps` has a step for each line.
fn contribution(
    steps: &[&Step],
    committing: Option<&Step<MadeCommit>>,
    evidence: Evidence,
    history: &History<'_>,
    reasons: &mut Reasons<'_>,
) -> Result<Option<Contribution>> {
    let mut lines_by_step: BTreeMap<(usize, u64), (&Step, usize)> = BTreeMap::new();
    for step in steps {
        lines_by_step.entry((step.author, step.seq)).or_insert((step, 0)).1 += 1;
    }
    let redactor = &history.library.redactor;
    let mut prompts: BTreeMap<u64, Prompt> = BTreeMap::new();
    for &(step, lines) in lines_by_step.values() {
        if let Some(said) = reasons.of(step)?.prompt {
            let new = || Prompt { seq: said.seq, text: said.quote(redactor), lines: 0 };
            prompts.entry(said.seq).or_insert_with(new).lines += lines;
        }
    }
    let mut prompts: Vec<Prompt> = prompts.into_values().collect();
    if let Some(step) = committing.filter(|_| prompts.is_empty()) {
        let said = reasons.of(step)?.prompt;
        prompts.extend(said.map(|said| Prompt {
            seq: said.seq,
            text: said.quote(redactor),
            lines: 0,
        }));
    }
    prompts.sort_by_key(|prompt| Reverse(prompt.lines));
    prompts.truncate(MAX_PROMPTS);
    prompts.sort_by_key(|prompt| prompt.seq);

    let largest = lines_by_step.values().max_by_key(|(_, lines)| *lines);
    let cited = largest.map(|(step, _)| (step.author, step.seq, &step.timestamp));
    let cited = cited.or(committing.map(|step| (step.author, step.seq, &step.timestamp)));
    let Some((author, seq, timestamp)) = cited else { return Ok(None) };
    let own = &history.authors[author];
    let top = &history.authors[own.top];
    let summary =
        top.entry.map(|entry| cli::keep_going(history.library.summary(entry))).transpose()?;
    Ok(Some(Contribution {
        session_id: top.session.id.clone(),
        external_id: top.session.external_id.clone(),
        agent: top.session.agent.clone(),
        title: top.session.title.clone(),
        evidence,
        lines: steps.len(),
        committed: committing.is_some(),
        prompts,
        decisions: summary
            .flatten()
            .flatten()
            .map(|summary| summary.answer.decisions)
            .unwrap_or_default(),
        subagent_id: (own.top != author).then(|| own.session.id.clone()),
        version: own.older_version(),
        seq,
        timestamp: timestamp.clone(),
        resume: top.resume(),
    }))
}
