//! `attribute blame`: which session wrote each line of a file that is on disk now.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::lines::{write_line, write_record};
use base::paths::comparable;
use base::text::{self, project_name};
use cli::Args;
use cli::programs::attribute::EVENTS;
use jiff::Timestamp;
use library::Library;
use library::project::{Relation, checkout_of, plain_path};
use records::attribution::Blame;
use records::work::{ChangeKind, Line, Sign, Work};
use redact::{MARK, Redactor, is_secret_file};

use crate::align::{Text, weight};
use crate::authors::{Candidate, authors, candidates};
use crate::git;
use crate::history::{History, Step};
use crate::reason::{Reasons, Said};
use crate::why::CLOCK_SKEW;

/// A file that is gone must have had this much of a text's weight, to be taken for its former self.
const MIN_RENAME_WEIGHT: usize = 10;

/// What `FILE[:LINE[-LINE]]` names.
struct Target {
    file: PathBuf,
    lines: Option<RangeInclusive<usize>>,
    /// The git checkout that holds the file. Without one, the current folder if the file is under
    /// it, or else the file's own folder.
    top: PathBuf,
    /// Whether the name that was typed, or the file that it links to, is that of a secret file.
    is_secret: bool,
}

impl Target {
    fn of(args: &Args) -> Result<Self> {
        let [operand] = &args.words()[..] else { return Err(Error::usage("name one file")) };
        let (name, lines) = if !Path::new(operand).exists()
            && let Some((name, lines)) = operand.rsplit_once(':')
            && let Some(lines) = line_range(lines)
        {
            (name, Some(lines))
        } else {
            (operand.as_str(), None)
        };
        let file = Path::new(name).canonicalize().ok().filter(|file| file.is_file());
        let file = file.ok_or_else(|| {
            Error::new(format!("{name} is not a file; 'daybook recover' rebuilds one that is gone"))
        })?;
        let here = std::env::current_dir()?;
        let top = checkout_of(&file).or_else(|| file.ancestors().find(|folder| *folder == here));
        let top = top.or(file.parent()).unwrap_or(&file).to_owned();
        let is_secret = is_secret_file(name) || is_secret_file(&file.to_string_lossy());
        Ok(Self { file, lines, top, is_secret })
    }
}

/// `7`, `7-20` or `7-`.
fn line_range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=if last.is_empty() { usize::MAX } else { last.parse().ok()? })
}

pub fn print_checkout(args: &Args, out: &mut impl Write) -> Result<()> {
    write_line(out, Target::of(args)?.top.as_os_str().as_encoded_bytes())
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (Target { file, lines, top, is_secret }, filter) = (Target::of(args)?, args.filter()?);
    let path = file.strip_prefix(&top).unwrap_or(&file).to_string_lossy().into_owned();
    let content = text::decode(&fs_err::read(&file)?);
    let source: Vec<&str> = content.lines().collect();
    if let Some(lines) = &lines
        && (lines.is_empty() || !(1..=source.len()).contains(lines.start()))
    {
        let (line, count) = (lines.start(), source.len());
        return Err(Error::usage(if lines.is_empty() {
            format!("the range of lines that starts at {line} ends before it")
        } else {
            format!("{path} has no line {line}: its last is {count}")
        }));
    }
    let text = Text::new(source.iter().map(|line| Line::of(line)).collect());
    let name = comparable(project_name(&path));
    let wanted = |work: &Work| {
        let Work::Change(change) = work else { return false };
        let mut lines = change.hunks.iter().flat_map(|hunk| hunk.lines());
        matches!(change.kind, ChangeKind::From(_))
            || !change.replacements.is_empty()
            || project_name(&plain_path(&change.path)) == name
            || lines.any(|(sign, line)| sign == Sign::Added && text.has(line))
    };
    let (library, catalog) = (Library::open(args.home()?)?, &mut None);
    let history = if !args.has(EVENTS) {
        History::of_library(
            &library,
            catalog.insert(cli::catalog(&library)?),
            &filter,
            &top,
            &wanted,
        )?
    } else if filter.narrows() {
        return Err(Error::usage("--events takes no filter; give it to 'store list'"));
    } else if io::stdin().is_terminal() {
        return Err(Error::usage("pipe in the events that extract prints"));
    } else {
        History::of_events(&library, io::stdin().lock(), &top, &wanted)?
    };

    let committed = if top.join(".git").exists() { git::committed_at(&file) } else { None };
    let deadline =
        committed.and_then(|time| time.checked_add(CLOCK_SKEW).ok()).unwrap_or(Timestamp::MAX);
    let mut found = candidates(&history, &[&comparable(&path)]);
    let mut written = authors(&text, &source, &found, deadline);
    if let Some(renamed) = renamed_by_hand(&history, &text, &written, &top) {
        found.extend(renamed);
        written = authors(&text, &source, &found, deadline);
    }

    let shown = if is_secret { masked(&source) } else { redacted(&content, &library.redactor) };
    let mut numbered: Vec<_> = (1..).zip(written).zip(shown).collect();
    numbered.retain(|((number, _), _)| lines.as_ref().is_none_or(|lines| lines.contains(number)));
    let event = |step: &Option<&Step>| step.map(|step| (step.author, step.seq));
    let mut reasons = Reasons::new(&history);
    for run in numbered.chunk_by(|((_, first), _), ((_, second), _)| event(first) == event(second))
    {
        let ((line, step), _) = run[0];
        let origin = step.map(|step| origin(step, &history, &mut reasons)).transpose()?;
        let lines = run.iter().map(|(_, text)| text.clone()).collect();
        write_record(
            out,
            &Blame { path: path.clone(), line, lines, ..origin.unwrap_or_default() },
        )?;
    }
    Ok(())
}

/// The steps on a file that the checkout no longer has, if they added most of the lines that have no
/// author. No log shows a rename that a person made.
fn renamed_by_hand<'a>(
    history: &'a History<'_>,
    text: &Text,
    written: &[Option<&Step>],
    top: &Path,
) -> Option<Vec<Candidate<'a>>> {
    let unwritten = text.lines.iter().zip(written).filter(|(_, step)| step.is_none());
    let unwritten: HashSet<Line> = unwritten.map(|(line, _)| *line).collect();
    let mut added: HashMap<&str, HashSet<Line>> = HashMap::new();
    for step in &history.steps {
        let lines = step.change.hunks.iter().flat_map(|hunk| hunk.lines());
        let shared = lines.filter(|(sign, line)| *sign == Sign::Added && unwritten.contains(line));
        added.entry(&step.change.path).or_default().extend(shared.map(|(_, line)| line));
    }
    let weight_of = |lines: &HashSet<Line>| weight(&Vec::from_iter(lines.iter().copied()));
    let (former, lines) = added.iter().max_by_key(|(path, lines)| (weight_of(lines), *path))?;
    if weight_of(lines) < MIN_RENAME_WEIGHT.max(weight_of(&unwritten) / 2) {
        return None;
    }
    let step = history.steps_named_like(former).find(|step| step.change.path == *former)?;
    let inside = history.path_in_checkout(step)?;
    if top.join(inside).exists() {
        return None;
    }
    let mut found = candidates(history, &[inside]);
    // The same text in another project is more likely a licence or a template than a rename.
    found.retain(|candidate| {
        candidate.relation == Relation::Same || lines.len() * 2 > text.lines.len()
    });
    Some(found)
}

/// The lines of a file that is secret as a whole.
fn masked(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| if line.trim().is_empty() { "" } else { MARK }.to_owned()).collect()
}

/// Redacts the whole text, since a private key spans lines, and then splits it into the same lines.
fn redacted(text: &str, redactor: &Redactor) -> Vec<String> {
    let clean = redactor.text(text);
    if clean.lines().count() == text.lines().count() {
        return clean.lines().map(str::to_owned).collect();
    }
    let kept: HashSet<&str> = clean.lines().collect();
    text.lines().map(|line| if kept.contains(line) { line } else { MARK }.to_owned()).collect()
}

/// The session that took a step, and the messages around it.
fn origin(step: &Step, history: &History<'_>, reasons: &mut Reasons<'_>) -> Result<Blame> {
    let own = &history.authors[step.author];
    let (top, reason) = (&history.authors[own.top], reasons.of(step)?);
    let quote = |said: &Said| said.quote(&history.library.redactor);
    Ok(Blame {
        session_id: Some(top.session.id.clone()),
        external_id: top.session.external_id.clone(),
        subagent_id: (own.top != step.author).then(|| own.session.id.clone()),
        version: own.older_version(),
        agent: Some(top.session.agent.clone()),
        title: top.session.title.clone(),
        seq: Some(step.seq),
        timestamp: step.timestamp.as_ref().map(|_| format!("{:.3}", step.time)),
        prompt: reason.prompt.map(quote),
        go_ahead: reason.go_ahead.map(quote),
        said: reason.said.map(quote),
        resume: top.resume(),
        ..Blame::default()
    })
}
