//! `chronicle rewind`

use std::io::Write;
use std::str::FromStr;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::paths::relative;
use base::recent::RecentSet;
use cli::Args;
use cli::programs::chronicle::{DELETE, DIFF, PROJECT, PRUNE, SINCE, SUMMARY};
use library::CatalogEntry;
use library::project::Project;
use records::chronicle::{Chapter, Detail, Dropped};

use crate::chapter::Reader;

#[derive(Clone, Copy)]
enum Action {
    List,
    Show(Number),
    Since(Number),
    Diff(Number),
    Summary(Number),
    Delete(Number),
    Prune,
}

/// A session's number, with or without the `#` that lists put before it.
#[derive(Clone, Copy)]
struct Number(usize);

impl FromStr for Number {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        digits.parse().map(Self).map_err(|_| "not a session's number, as 'daybook rewind' lists it")
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (name, action) = parse(args)?;
    let reader = Reader::open(args)?;
    let project = Project::find(&reader.catalog, name.as_deref())?;
    let sessions = &project.sessions;
    let index = |Number(number)| {
        number.checked_sub(1).filter(|&index| index < sessions.len()).ok_or_else(|| {
            let (name, last) = (project.name(), sessions.len());
            Error::new(format!("{name} has no session {number}; its numbers run from 1 to {last}"))
        })
    };
    let from = |number| index(number).map(|index| project.numbered().skip(index));
    match action {
        Action::List => reader.print_list(&project, out),
        Action::Show(number) => reader.print_details(&project, from(number)?.take(1), out),
        Action::Since(number) => reader.print_details(&project, from(number)?, out),
        Action::Diff(number) => {
            write_record(out, &diff_chapter(&reader, &project, index(number)?)?)
        }
        Action::Summary(number) => reader.print_records(&sessions[index(number)?..], out),
        Action::Delete(number) => print_for_drop(&[sessions[index(number)?]], out),
        Action::Prune => {
            let has_no_decisions = |entry: &&CatalogEntry| {
                entry.summary.as_ref().is_some_and(|summary| summary.decisions == 0)
            };
            let to_prune: Vec<&CatalogEntry> =
                sessions.iter().copied().filter(has_no_decisions).collect();
            print_for_drop(&to_prune, out)
        }
    }
}

/// Prints the input of `store drop`, which passes the count on only after it has removed them.
fn print_for_drop(sessions: &[&CatalogEntry], out: &mut impl Write) -> Result<()> {
    sessions.iter().try_for_each(|entry| write_record(out, &entry.record()))?;
    let summaries = sessions.iter().filter(|entry| entry.summary.is_some()).count() as u64;
    write_record(out, &Dropped { sessions: sessions.len() as u64, summaries })
}

fn parse(args: &Args) -> Result<(Option<String>, Action)> {
    let (name, mut actions) = (args.get(PROJECT)?, Vec::new());
    actions.extend(args.get_all(SINCE)?.into_iter().map(Action::Since));
    actions.extend(args.get_all(DIFF)?.into_iter().map(Action::Diff));
    actions.extend(args.get_all(SUMMARY)?.into_iter().map(Action::Summary));
    actions.extend(args.get_all(DELETE)?.into_iter().map(Action::Delete));
    actions.extend(args.has(PRUNE).then_some(Action::Prune));
    for word in args.words() {
        let not_number =
            |why| Error::usage(format!("'{word}' is {why}; a project needs --project"));
        actions.push(Action::Show(word.parse().map_err(not_number)?));
    }
    match actions[..] {
        [] => Ok((name, Action::List)),
        [action] => Ok((name, action)),
        _ => Err(Error::usage("give one of N, --since, --diff, --summary, --delete and --prune")),
    }
}

/// A session's chapter, without anything that an earlier session had.
fn diff_chapter(reader: &Reader, project: &Project<'_>, index: usize) -> Result<Chapter> {
    let mut seen = RecentSet::default();
    for earlier in &project.sessions[..index] {
        if let Some(mut detail) = cli::keep_going(reader.detail(earlier))? {
            keep_new(&mut detail, earlier, &mut seen);
        }
    }
    let entry = project.sessions[index];
    let mut detail = Detail { only_new: true, ..reader.detail(entry)? };
    keep_new(&mut detail, entry, &mut seen);
    Ok(Chapter { detail: Some(detail), ..reader.chapter(project, index + 1, entry) })
}

/// Removes what is in `seen`, and adds the rest to it. Sentences are compared by their words alone.
fn keep_new(detail: &mut Detail, entry: &CatalogEntry, seen: &mut RecentSet) {
    detail.files_changed.retain(|path| seen.insert(("file", relative(path, entry.checkout()))));
    let Some(summary) = &mut detail.summary else { return };
    summary.files_changed.retain(|path| detail.files_changed.contains(path));
    summary.commands_run.retain(|command| seen.insert(("command", command)));
    let mut is_new = |kind: &str, text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        seen.insert((kind, words.map(str::to_lowercase).collect::<Vec<_>>()))
    };
    let answer = &mut summary.answer;
    // A decision whose status has changed counts as new.
    answer.decisions.retain(|decision| is_new(decision.status.name(), &decision.decision));
    answer
        .problems
        .retain(|problem| is_new("problem", &format!("{} {}", problem.symptom, problem.fix)));
    answer.extras.retain(|extra| is_new(&extra.name, &extra.text));
    let notes = [
        ("reasoning", &mut answer.human_reasoning),
        ("follow-up", &mut answer.follow_ups),
        ("architecture", &mut answer.architecture),
        ("plan", &mut answer.plan_changes),
        ("detail", &mut answer.technical_details),
        ("activity", &mut answer.notable_activity),
        ("tag", &mut answer.tags),
    ];
    for (kind, notes) in notes {
        notes.retain(|note| is_new(kind, note));
    }
}
