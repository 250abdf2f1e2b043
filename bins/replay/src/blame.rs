//! Finds which session wrote each line of a file that is on disk now.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::text;
use fs_err as fs;
use library::resume_command;
use records::recovery::Blame;
use redact::Redactor;
use similar::{DiffOp, TextDiff};

use crate::files::text::{Text, visible};
use crate::files::tree::Version;
use crate::player::Player;
use crate::spool::Spool;
use crate::steps::{SavedMessage, Session};

const MAX_MESSAGE_LENGTH: usize = 400;
/// A diff that reaches this limit is still correct, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);
/// A shorter line, such as a lone brace, is too common to identify its author.
const MIN_DISTINCTIVE_LINE: usize = 8;

/// The step that wrote each line.
type Authors = Vec<Option<usize>>;

/// What `FILE[:LINE]` names.
pub struct BlameTarget {
    pub file: PathBuf,
    line: Option<usize>,
    /// The git checkout that holds the file. Without one, the current folder if the file is under
    /// it, or else the file's own folder.
    pub project: PathBuf,
}

impl BlameTarget {
    pub fn find(operand: &str) -> Result<Self> {
        let (name, line) = if !Path::new(operand).exists()
            && let Some((name, line)) = operand.rsplit_once(':')
            && let Ok(line) = line.parse()
        {
            (name, Some(line))
        } else {
            (operand, None)
        };
        let file = Path::new(name).canonicalize().ok().filter(|file| file.is_file());
        let file = file.ok_or_else(|| {
            Error::new(format!("{name} is not a file; 'daybook recover' rebuilds one that is gone"))
        })?;
        let folders = || file.ancestors().skip(1);
        let here = std::env::current_dir()?;
        let project = folders().find(|folder| folder.join(".git").exists());
        let project =
            project.or_else(|| folders().find(|folder| *folder == here)).or(file.parent());
        Ok(Self { project: project.unwrap_or(&file).to_owned(), file, line })
    }
}

pub fn run(subject: &BlameTarget, mut player: Player<'_>, out: &mut impl Write) -> Result<u8> {
    let history = player.history;
    for (index, step) in history.steps.iter().enumerate() {
        player.simulate(index, step, &player.action(step)?)?;
    }
    let path = player.executor.roots.relative(&subject.file.to_string_lossy()).unwrap_or_default();
    let now = visible(&Text::decode(&fs::read(&subject.file)?).body);
    let versions = player.tree.files.get(&path).map_or(&[][..], |tracked| &tracked.versions);
    let authors = attribute(versions, &now, player.tree.spool)?;
    let mut lines: Vec<_> =
        (1..).zip(authors).zip(redacted(&now, player.executor.redactor)).collect();
    if let Some(wanted) = subject.line {
        let count = lines.len();
        lines.retain(|((number, _), _)| *number == wanted);
        if lines.is_empty() {
            return Err(Error::usage(format!("{path} has no line {wanted}: its last is {count}")));
        }
    }
    for run in lines.chunk_by(|((_, first), _), ((_, second), _)| first == second) {
        let ((line, author), _) = run[0];
        let origin = author.map(|index| origin(index, &player)).transpose()?.unwrap_or_default();
        let lines = run.iter().map(|(_, text)| text.clone()).collect();
        write_record(out, &Blame { path: path.clone(), line, lines, ..origin })?;
    }
    Ok(cli::SUCCESS)
}

fn attribute(versions: &[Version], now: &str, spool: &Spool) -> Result<Authors> {
    let (mut text, mut authors, mut replacements) = (String::new(), Authors::new(), Vec::new());
    for version in versions {
        match *version {
            Version::Whole(blob, author) => {
                let next = visible(&Text::decode(&spool.get(blob)?).body);
                authors = carry_authors(&text, &authors, &next, author);
                text = next;
                // Edits made while the whole text was unknown are located in the next whole text.
                for (blob, author) in replacements.drain(..).rev() {
                    attribute_replacement(&text, &mut authors, &spool.load(blob)?, author);
                }
            }
            Version::Replacement(blob, author) => replacements.push((blob, author)),
        }
    }
    authors = carry_authors(&text, &authors, now, None);
    for (blob, author) in replacements.into_iter().rev() {
        attribute_replacement(now, &mut authors, &spool.load(blob)?, author);
    }
    Ok(authors)
}

/// The authors of a new text. An unchanged line keeps its author, and a new line gets `author`.
fn carry_authors(old: &str, authors: &Authors, new: &str, author: Option<usize>) -> Authors {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut carried = vec![author; new.len()];
    for op in TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old, &new).ops() {
        if let DiffOp::Equal { old_index, new_index, len } = *op {
            carried[new_index..new_index + len]
                .copy_from_slice(&authors[old_index..old_index + len]);
        }
    }
    carried
}

/// Attributes to `author` the lines that a replacement added, if they have no author yet and can be
/// located unambiguously.
fn attribute_replacement(
    text: &str,
    authors: &mut Authors,
    (old, new): &(String, String),
    author: usize,
) {
    let (old, new) = (visible(old), visible(new));
    let added = carry_authors(&old, &vec![None; old.lines().count()], &new, Some(author));
    let unique_offset = |piece: &str| text.find(piece).filter(|&at| text.rfind(piece) == Some(at));
    let line_of = |at: usize| text[..at].matches('\n').count();
    let start = unique_offset(&new).map(line_of);
    for ((piece, offset), _) in new.lines().zip(0..).zip(added).filter(|(_, added)| added.is_some())
    {
        let line = match start {
            Some(start) => Some(start + offset),
            None if piece.trim().len() >= MIN_DISTINCTIVE_LINE => unique_offset(piece).map(line_of),
            None => None,
        };
        if let Some(line) = line.and_then(|line| authors.get_mut(line)) {
            line.get_or_insert(author);
        }
    }
}

/// Redacts the whole text, since a private key spans lines, and then splits it into the same lines.
fn redacted(text: &str, redactor: &Redactor) -> Vec<String> {
    let clean = redactor.text(text);
    if clean.lines().count() == text.lines().count() {
        return clean.lines().map(str::to_owned).collect();
    }
    let kept: HashSet<&str> = clean.lines().collect();
    text.lines()
        .map(|line| if kept.contains(line) { line } else { "[REDACTED]" }.to_owned())
        .collect()
}

/// The session that made a step, and the messages around it.
fn origin(index: usize, player: &Player<'_>) -> Result<Blame> {
    let (sessions, step) = (&player.history.sessions, &player.history.steps[index]);
    let own = &sessions[step.session];
    let parent = |session: &&Session| {
        sessions.iter().find(|other| Some(&other.id) == session.header.parent.as_ref())
    };
    let top = std::iter::successors(Some(own), parent).take(sessions.len()).last().unwrap_or(own);
    let (before, after) = own.messages.split_at(step.messages);
    let asked = if top.id == own.id {
        before
    } else {
        &top.messages[..top.messages.partition_point(|message| message.time <= step.time)]
    };
    let prompt = asked.iter().rfind(|message| message.is_prompt);
    let said =
        [before.last(), after.first()].into_iter().flatten().find(|message| !message.is_prompt);
    let quote = |message: &SavedMessage| -> Result<String> {
        let whole = String::from_utf8_lossy(&player.tree.spool.get(message.text)?).into_owned();
        Ok(text::one_line(&player.executor.redactor.text(&whole), MAX_MESSAGE_LENGTH))
    };
    let header = &top.header;
    let external_id = header.source.external_id.clone();
    let resumable = if header.parent.is_none() { external_id.as_deref() } else { None };
    Ok(Blame {
        session_id: Some(top.id.clone()),
        subagent_id: (top.id != own.id).then(|| own.id.clone()),
        agent: Some(header.adapter.id.clone()),
        title: header.title.clone(),
        seq: Some(step.seq),
        timestamp: step.called.map(|time| format!("{time:.3}")),
        prompt: prompt.map(quote).transpose()?,
        said: said.map(quote).transpose()?,
        resume: resumable
            .and_then(|id| resume_command(&header.adapter.id, id, header.cwd.as_deref())),
        external_id,
        ..Blame::default()
    })
}
