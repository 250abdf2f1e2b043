//! Changing files that belong to the owner, and saying what changed.

use std::io;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::files::{Draft, Durability, if_exists};
use base::lines::write_record;
use records::setup::{Note, Outcome, Step};
use serde::Serialize;

/// As many as the kernel would follow.
const MOST_LINKS: usize = 40;

#[derive(Default)]
pub struct Report {
    pub dry_run: bool,
    /// Held back, so that the steps read as one table.
    notes: Vec<Note>,
}

impl Report {
    pub fn new(dry_run: bool) -> Self {
        Self { dry_run, notes: Vec::new() }
    }

    pub fn step(&self, subject: &str, outcome: Outcome, path: &Path) {
        let path = path.to_string_lossy().into_owned();
        print(&Step { subject: subject.to_owned(), outcome, path, dry_run: self.dry_run });
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note { text: text.into(), command: None });
    }

    pub fn advise(&mut self, text: impl Into<String>, command: impl Into<String>) {
        self.notes.push(Note { text: text.into(), command: Some(command.into()) });
    }

    pub fn print_notes(&mut self) {
        self.notes.drain(..).for_each(|note| print(&note));
    }

    pub fn write(&self, path: &Path, text: &str) -> Result<()> {
        if self.dry_run { Ok(()) } else { write(path, text) }
    }

    pub fn remove_file(&self, path: &Path) -> Result<()> {
        if self.dry_run { Ok(()) } else { if_exists(fs_err::remove_file(path)).map(drop) }
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        self.print_notes();
    }
}

/// A closed pipe is ignored, so that the work is not left half done.
fn print(record: &impl Serialize) {
    let _ = write_record(&mut io::stdout(), record);
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    if_exists(fs_err::read_to_string(path))
}

/// Replaces a file in one step. Its mode, its owner and the links that lead to it survive.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let path = link_target(path);
    let draft = Draft::with_prefix(&path, ".daybook")?;
    draft.write_all(text.as_bytes())?;
    if let Ok(replaced) = path.metadata() {
        draft.keep_permissions(&replaced)?;
    }
    draft.commit(Durability::Synced).map(drop)
}

/// Unlike `canonicalize`, this follows a link to a file that does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

/// `1 session`, `2 sessions`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
