//! A change to a file, reduced to fingerprints of its lines.

use std::time::{Duration, Instant};

use base::id::fingerprint;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use crate::event::{Edit, FileChange, FileOp};

/// After this long a diff is still right, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);
const CONTEXT_LINES: usize = 3;
/// Only the start of a larger text is kept, which bounds the memory that one change takes.
const MAX_LINES: usize = 100_000;
const MAX_REPLACEMENT_BYTES: usize = 400;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    /// The file's path afterwards.
    pub path: String,
    pub kind: ChangeKind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hunks: Vec<Hunk>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replacements: Vec<Replacement>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    #[default]
    Edit,
    Create,
    /// The file got a whole text, and the log does not say which of its lines were new.
    Overwrite,
    /// A script named the file and wrote to some file. Its lines may be among the file's.
    Script,
    Delete,
    /// It was moved or copied here from this path.
    From(String),
}

/// Consecutive lines of a diff.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hunk {
    /// One of `+`, `-` and a space for each line.
    signs: String,
    lines: Vec<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Added,
    Removed,
    Context,
}

/// A change within a line whose other text is unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Replacement {
    pub old: String,
    pub new: String,
}

/// The fingerprint of a line without its white space, so that a formatter does not change it. The
/// two lowest bits hold its `weight`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line(u32);

impl Line {
    pub fn of(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut visible = Vec::with_capacity(text.len());
        visible.extend(text.bytes().filter(|byte| !byte.is_ascii_whitespace()));
        let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let weight = match visible.iter().filter(is_letter).count() {
            0 => 0,
            1..12 => 1,
            12..28 => 2,
            _ => 3,
        };
        Self((fingerprint(&visible) as u32) << 2 | weight)
    }

    /// How well the line identifies its author: 0 for a blank line or a brace, up to 3 for a long one.
    pub fn weight(self) -> usize {
        (self.0 & 3) as usize
    }
}

impl Hunk {
    pub fn push(&mut self, sign: Sign, line: Line) {
        self.signs.push(match sign {
            Sign::Added => '+',
            Sign::Removed => '-',
            Sign::Context => ' ',
        });
        self.lines.push(line);
    }

    pub fn lines(&self) -> impl Iterator<Item = (Sign, Line)> {
        self.signs.chars().filter_map(Sign::of).zip(self.lines.iter().copied())
    }

    pub(super) fn adding(text: &str) -> Self {
        let lines = lines_of(text);
        Self { signs: "+".repeat(lines.len()), lines }
    }
}

impl Sign {
    pub fn of(mark: char) -> Option<Self> {
        match mark {
            '+' => Some(Self::Added),
            '-' => Some(Self::Removed),
            ' ' => Some(Self::Context),
            _ => None,
        }
    }
}

impl Change {
    pub(super) fn new(path: String, kind: ChangeKind) -> Self {
        Self { path, kind, ..Self::default() }
    }

    /// `None` if the file was only seen.
    pub(super) fn of(event: &FileChange) -> Option<Self> {
        let kind = match event.op {
            FileOp::Seen => return None,
            FileOp::Delete => return Some(Self::new(event.path.clone(), ChangeKind::Delete)),
            _ if event.to.is_some() => ChangeKind::From(event.path.clone()),
            _ if event.created => ChangeKind::Create,
            _ => ChangeKind::Edit,
        };
        let mut change = Self::new(event.to.as_ref().unwrap_or(&event.path).clone(), kind);
        let mut recorded =
            event.diff.iter().chain(&event.chunks).map(|diff| parse_diff(&diff.text()));
        if let Some(hunks) = recorded.find(|hunks| !hunks.is_empty()) {
            change.hunks = hunks;
        } else if !event.edits.is_empty() {
            event.edits.iter().for_each(|edit| change.add_edit(edit));
        } else if let Some(text) = &event.content {
            change.hunks = match &event.before {
                Some(before) => compare(&before.text(), &text.text()),
                None => vec![Hunk::adding(&text.text())],
            };
            if event.before.is_none() && change.kind == ChangeKind::Edit {
                change.kind = ChangeKind::Overwrite;
            }
        }
        Some(change)
    }

    /// An edit may begin and end in the middle of a line.
    fn add_edit(&mut self, edit: &Edit) {
        let (old, new) = (edit.old.text(), edit.new.text());
        self.hunks.extend(compare(&old, &new));
        let (mut old, mut new) = (old.lines(), new.lines());
        let first = (old.next(), new.next());
        for (old, new) in [first, (old.next_back(), new.next_back())] {
            self.add_replacement(old.unwrap_or_default(), new.unwrap_or_default());
        }
    }

    pub(super) fn add_replacement(&mut self, old: &str, new: &str) {
        let is_short = old.len().max(new.len()) <= MAX_REPLACEMENT_BYTES;
        if is_short && old.trim() != new.trim() && Line::of(new).weight() > 0 {
            self.replacements.push(Replacement { old: old.to_owned(), new: new.to_owned() });
        }
    }
}

fn lines_of(text: &str) -> Vec<Line> {
    text.lines().take(MAX_LINES).map(Line::of).collect()
}

/// The hunks of a unified diff of one file, or the chunks of an `apply_patch`.
pub(super) fn parse_diff(diff: &str) -> Vec<Hunk> {
    let has_headers = ["--- ", "diff ", "Index: "].iter().any(|start| diff.starts_with(start));
    let lines = diff.lines().skip_while(|line| has_headers && !line.starts_with("@@"));
    let (mut hunks, mut hunk) = (Vec::new(), Hunk::default());
    for line in lines.take(MAX_LINES) {
        let mut chars = line.chars();
        match Sign::of(chars.next().unwrap_or(' ')) {
            Some(sign) => hunk.push(sign, Line::of(chars.as_str())),
            None if line.starts_with("@@") => hunks.push(std::mem::take(&mut hunk)),
            None => {}
        }
    }
    hunks.push(hunk);
    hunks.retain(|hunk| !hunk.lines.is_empty());
    hunks
}

fn compare(old: &str, new: &str) -> Vec<Hunk> {
    let (old, new) = (lines_of(old), lines_of(new));
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let hunk_of = |ops: Vec<similar::DiffOp>| {
        let mut hunk = Hunk::default();
        let mut push = |sign, lines: &[Line]| lines.iter().for_each(|&line| hunk.push(sign, line));
        for (tag, old_range, new_range) in ops.iter().map(similar::DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                push(Sign::Context, &new[new_range]);
            } else {
                push(Sign::Removed, &old[old_range]);
                push(Sign::Added, &new[new_range]);
            }
        }
        hunk
    };
    similar::group_diff_ops(ops, CONTEXT_LINES).into_iter().map(hunk_of).collect()
}
