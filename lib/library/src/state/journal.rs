//! The journal: one JSON line for each hook that fired, in two files of bounded size.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use base::error::Result;
use base::files::{if_exists, is_at};
use base::lines::write_record;
use redact::Redactor;

use crate::home::{Home, rotated};
use crate::logs::append_bounded;

pub use records::hook::JournalEntry;

const FILE_BYTES: u64 = 1 << 20;

pub fn append(home: &Home, entry: &JournalEntry) -> Result<()> {
    let mut line = Vec::new();
    write_record(&mut line, entry)?;
    append_bounded(&home.journal(), &line, FILE_BYTES)
}

/// Every entry that is still kept, oldest first.
pub fn read(home: &Home) -> Result<Vec<JournalEntry>> {
    let mut entries = Vec::new();
    for file in [rotated(&home.journal()), home.journal()] {
        entries.extend(parse(&if_exists(fs_err::read(file))?.unwrap_or_default()));
    }
    Ok(entries)
}

/// The latest entry.
pub fn last(home: &Home) -> Result<Option<JournalEntry>> {
    for file in [home.journal(), rotated(&home.journal())] {
        let lines = if_exists(fs_err::read(file))?.unwrap_or_default();
        if let Some(entry) = parse(&lines).next_back() {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

/// Blanks the entries of these sessions.
pub fn erase(home: &Home, session_ids: &[String]) -> Result<()> {
    overwrite(home, |line| {
        let names = |id: &String| memchr::memmem::find(line, id.as_bytes()).is_some();
        let is_other =
            |entry: JournalEntry| !entry.session_id.is_some_and(|id| session_ids.contains(&id));
        (session_ids.iter().any(names) && !parse(line).any(is_other)).then(Vec::new)
    })
}

/// Redacts each prompt again. One that then no longer fits its line is left out.
pub(crate) fn redact(home: &Home, redactor: &Redactor) -> Result<()> {
    overwrite(home, |line| {
        let entry = parse(line).next()?;
        let prompt = entry.prompt.as_deref()?;
        let clean = redactor.text(prompt);
        if clean == prompt {
            return None;
        }
        let with = |prompt| serde_json::to_vec(&JournalEntry { prompt, ..entry.clone() }).ok();
        let mut choices = [Some(clean.into_owned()), None].into_iter().filter_map(with);
        Some(choices.find(|new| new.len() <= line.len()).unwrap_or_default())
    })
}

/// Overwrites each line for which `replacement` gives bytes, which must be no longer. It works in
/// place, so that writers and followers need no lock.
fn overwrite(home: &Home, replacement: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Result<()> {
    // The newer file goes first, because it may be rotated in the meantime.
    for file in [home.journal(), rotated(&home.journal())] {
        let opened = fs_err::OpenOptions::new().read(true).write(true).open(file);
        let Some(mut file) = if_exists(opened)? else { continue };
        let (mut lines, mut offset) = (Vec::new(), 0);
        file.read_to_end(&mut lines)?;
        for line in lines.split(|&byte| byte == b'\n') {
            if let Some(mut new) = replacement(line) {
                new.resize(line.len(), b' ');
                file.file().write_all_at(&new, offset)?;
            }
            offset += line.len() as u64 + 1;
        }
    }
    Ok(())
}

fn parse(lines: &[u8]) -> impl DoubleEndedIterator<Item = JournalEntry> {
    lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// Reads entries as they are appended, across rotation, truncation and removal.
#[derive(Debug)]
pub struct Follower {
    path: PathBuf,
    file: Option<File>,
    offset: u64,
}

impl Follower {
    /// Begins with the entries that the current file holds already.
    pub fn new(home: &Home) -> Self {
        Self { path: home.journal(), file: None, offset: 0 }
    }

    /// The entries appended since the last call. It does not wait.
    pub fn poll(&mut self) -> Result<Vec<JournalEntry>> {
        let is_current = self.file.as_ref().is_some_and(|file| is_at(file, &self.path));
        let mut entries = self.read_appended()?;
        if !is_current {
            self.file = if_exists(fs_err::File::open(&self.path))?.map(fs_err::File::into_file);
            self.offset = 0;
            entries.extend(self.read_appended()?);
        }
        Ok(entries)
    }

    fn read_appended(&mut self) -> Result<Vec<JournalEntry>> {
        let Some(file) = &mut self.file else { return Ok(Vec::new()) };
        if file.metadata()?.len() < self.offset {
            self.offset = 0;
        }
        let mut lines = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_to_end(&mut lines)?;
        lines.truncate(memchr::memrchr(b'\n', &lines).map_or(0, |end| end + 1));
        self.offset += lines.len() as u64;
        Ok(parse(&lines).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_follower_misses_nothing_while_the_journal_rotates() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let (mut follower, mut seen) = (Follower::new(&home), Vec::new());
        for number in 0..40 {
            let prompt = Some("x".repeat(100_000));
            append(
                &home,
                &JournalEntry { event: number.to_string(), prompt, ..JournalEntry::default() },
            )
            .unwrap();
            if number % 3 == 0 {
                seen.extend(follower.poll().unwrap().into_iter().map(|entry| entry.event));
            }
        }
        assert_eq!(seen, (0..40).map(|number| number.to_string()).collect::<Vec<_>>());
        assert_eq!(read(&home).unwrap().len(), 18);
        assert_eq!(last(&home).unwrap().unwrap().event, "39");
    }
}
