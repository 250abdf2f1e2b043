//! The known fragments of a file whose whole text the log never shows.

use std::collections::BTreeMap;
use std::fmt::Write;

use records::event::{FileChange, FileOp};
use serde::{Deserialize, Serialize};

use super::patch::{self, Hunk};
use super::text::{self, visible};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fragments {
    /// Lines by their index, from 0.
    lines: BTreeMap<usize, String>,
    /// How many lines the file has, once its last has been seen.
    length: Option<usize>,
    /// Whether a line may be wrong or misplaced. If so, the lines are never joined into a whole
    /// file.
    is_unreliable: bool,
    /// Text whose position in the file is not known.
    unplaced: Vec<String>,
    /// The last whole text, from before a change that the log does not record.
    outdated: Option<String>,
}

impl Fragments {
    pub fn outdated(text: String) -> Self {
        Self { outdated: Some(text), ..Self::default() }
    }

    /// A file whose start is known, and whose rest is not.
    pub fn starting(text: &str) -> Self {
        Self { lines: numbered(0, text).collect(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.unplaced.is_empty() && self.outdated.is_none()
    }

    /// Records a change at an unknown position.
    pub fn mark_changed(&mut self) {
        (self.length, self.is_unreliable) = (None, !self.lines.is_empty());
    }

    pub fn add_unplaced(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.unplaced.push(text);
        }
    }

    /// Adds lines that were read.
    pub fn add(&mut self, at: usize, text: &str, is_last: bool) {
        let new: Vec<(usize, String)> = numbered(at, text).collect();
        let differs = |(at, line): &(usize, String)| {
            self.lines.get(at).is_some_and(|known| known.trim_end() != line.trim_end())
        };
        self.is_unreliable |= new.iter().any(differs);
        if is_last {
            self.length = Some(at + new.len());
            self.lines.split_off(&(at + new.len()));
        }
        self.lines.extend(new);
    }

    /// The file, once every line is known.
    pub fn whole(&self) -> Option<String> {
        if self.is_unreliable {
            return None;
        }
        let length = self.length?;
        self.lines.keys().copied().eq(0..length).then(|| joined(self.lines.values()))
    }

    pub fn apply(&mut self, change: &FileChange) {
        for text in self.unplaced.iter_mut().chain(&mut self.outdated) {
            if let Some(changed) = super::change::applied(text, change) {
                *text = changed.body;
            }
        }
        if change.op == FileOp::Edit && self.edit_in_place(change) {
            return;
        }
        let hunks = change.diff.as_ref().map(|diff| patch::hunks(&visible(&diff.text())));
        let hunks = hunks.unwrap_or_default();
        if hunks.is_empty() {
            self.mark_changed();
            for (_, new) in super::change::replacements(change) {
                if !self.unplaced.iter().any(|known| known.contains(&new)) {
                    self.add_unplaced(new);
                }
            }
        }
        hunks.iter().rev().for_each(|hunk| self.replace(hunk));
        self.is_unreliable |= change.op != FileOp::Patch && !hunks.is_empty();
    }

    /// Applies an edit whose old text lies within one run of known lines. Returns whether it did.
    fn edit_in_place(&mut self, change: &FileChange) -> bool {
        let edited = self.runs().into_iter().find_map(|(at, old)| {
            let new = text::edit(&joined(&old), change)?.body;
            let new = new.split_inclusive('\n').map(str::to_owned).collect();
            let mut hunk = Hunk::default();
            (hunk.old_at, hunk.old, hunk.new) = (at, old, new);
            Some(hunk)
        });
        let Some(hunk) = edited else { return false };
        self.replace(&hunk);
        self.is_unreliable |= change.edits.iter().any(|edit| edit.all);
        true
    }

    fn replace(&mut self, hunk: &Hunk) {
        let mut replaced = self.lines.split_off(&hunk.old_at);
        let later = replaced.split_off(&(hunk.old_at + hunk.old.len()));
        let moved = |at: usize| (at + hunk.new.len()).saturating_sub(hunk.old.len());
        self.lines.extend((hunk.old_at..).zip(hunk.new.iter().cloned()));
        self.lines.extend(later.into_iter().map(|(at, line)| (moved(at), line)));
        self.length = self.length.map(moved);
    }

    fn runs(&self) -> Vec<(usize, Vec<String>)> {
        let mut runs: Vec<(usize, Vec<String>)> = Vec::new();
        for (&at, line) in &self.lines {
            match runs.last_mut() {
                Some((start, lines)) if *start + lines.len() == at => lines.push(line.clone()),
                _ => runs.push((at, vec![line.clone()])),
            }
        }
        runs
    }

    /// The text of the `.partial` file.
    pub fn partial_file_text(&self) -> String {
        let mut text = String::new();
        let mut section = |note: &str, lines: &str| {
            let end = if lines.is_empty() || lines.ends_with('\n') { "" } else { "\n" };
            let _ = write!(text, "[daybook: {note}]\n{lines}{end}");
        };
        let mut next = 0;
        for (at, lines) in self.runs() {
            match at - next {
                0 => section("the start of the file", &joined(&lines)),
                _ => section(
                    &format!("gap: lines {} to {at} are unknown", next + 1),
                    &joined(&lines),
                ),
            }
            next = at + lines.len();
        }
        if self.length != Some(next) && next > 0 {
            section(&format!("gap: whatever follows line {next} is unknown"), "");
        }
        for piece in &self.unplaced {
            section("gap: the place of the next lines is unknown", piece);
        }
        if let Some(outdated) = &self.outdated {
            section("gap: the file changed unseen; its last known text follows", outdated);
        }
        text
    }
}

fn numbered(at: usize, text: &str) -> impl Iterator<Item = (usize, String)> {
    (at..).zip(text.split_inclusive('\n').map(str::to_owned))
}

/// Only the last line may lack its newline.
fn joined<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    lines.into_iter().fold(String::new(), |mut text, line| {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text + line
    })
}
