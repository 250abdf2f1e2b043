//! Changing the ledger, under a lock, in steps that a kill cannot leave half done.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability, create_private_dir, if_exists, is_at, private_file};
use base::wait;
use memchr::memmem::Finder;
use records::hook::LedgerEntry;
use redact::Redactor;

use super::line::{format_line, parse_line, redacted, rewrite, with_prompts};

/// A write within one page is done whole or not at all, even if the writer is killed.
const PAGE_BYTES: u64 = 4096;
const SEARCH_BLOCK_BYTES: u64 = 32 << 10;

/// The ledger, locked. The lock is on the file itself, where other loggers take it too.
pub struct Ledger {
    /// With links resolved, so that replacing the file keeps them.
    path: PathBuf,
    /// `None` for a device: naming `/dev/null` turns the ledger off.
    file: Option<File>,
    length: u64,
}

impl Ledger {
    /// Creates the file if need be. `None` if somebody else holds it for longer than `timeout`.
    pub fn lock(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        let open = || private_file().read(true).open(path).map(fs_err::File::into_file);
        wait::poll(timeout, || {
            let file = open().or_else(|_| {
                path.parent().map_or(Ok(()), create_private_dir)?;
                Ok::<_, Error>(open()?)
            })?;
            if !file.metadata()?.is_file() {
                return Ok(Some(Self { path: path.to_owned(), file: None, length: 0 }));
            }
            match file.try_lock() {
                // The holder before may have replaced the file that was opened.
                Ok(()) if is_at(&file, path) => {
                    let (path, length) = (fs_err::canonicalize(path)?, file.metadata()?.len());
                    Ok(Some(Self { path, file: Some(file), length }))
                }
                Err(std::fs::TryLockError::Error(why)) => {
                    Err(Error::from(why).about(path.display()))
                }
                _ => Ok(None),
            }
        })
    }

    /// Like `lock`, with a long timeout, for a command that a person runs.
    pub fn wait(path: &Path) -> Result<Self> {
        Self::lock(path, Duration::from_secs(30))?.ok_or_else(|| {
            Error::new(format!("{}: another program keeps it locked; try again", path.display()))
        })
    }

    /// Adds the session's line. If it has one, this sets its `latest:` to the entry's last prompt.
    pub fn note(self, entry: &LedgerEntry) -> Result<()> {
        let latest = entry.latest.as_ref().unwrap_or(&entry.prompt);
        let id = format!("{}`", entry.external_id);
        let Some((offset, old, new)) = self.search(&id, |line| rewrite(entry, line, latest))?
        else {
            return self.append(std::slice::from_ref(entry));
        };
        let same = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
        let replaced = offset + same as u64..offset + old.len() as u64;
        if old == new { Ok(()) } else { self.splice(replaced, &new.as_bytes()[same..]) }
    }

    pub fn append(self, entries: &[LedgerEntry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let last = self.read(self.length.saturating_sub(1)..self.length)?;
        let mut lines = if matches!(last[..], [] | [b'\n']) { "" } else { "\n" }.to_owned();
        lines.extend(entries.iter().map(|entry| format_line(entry) + "\n"));
        self.splice(self.length..self.length, lines.as_bytes())
    }

    /// Removes the lines of these sessions.
    pub fn remove(self, session_ids: &[String]) -> Result<()> {
        let old = self.read(0..self.length)?;
        let is_kept = |line: &&[u8]| {
            let entry = parse_line(&String::from_utf8_lossy(line));
            entry.is_none_or(|entry| !session_ids.contains(&entry.session_id))
        };
        let new = old.split_inclusive(|&byte| byte == b'\n').filter(is_kept).collect::<Vec<_>>();
        if_exists(fs_err::remove_file(self.path.with_file_name(self.draft_name())))?;
        let new = new.concat();
        if new == old { Ok(()) } else { self.splice(0..self.length, &new) }
    }

    /// Gives each of these sessions this one prompt.
    pub fn replace_prompts(self, prompts: &[(String, String)]) -> Result<()> {
        self.change_prompts(|entry| match prompts.iter().find(|(id, _)| *id == entry.session_id) {
            Some((_, prompt)) => LedgerEntry { prompt: prompt.clone(), latest: None, ..entry },
            None => entry,
        })
    }

    pub(crate) fn redact(self, redactor: &Redactor) -> Result<()> {
        self.change_prompts(|entry| redacted(entry, redactor))
    }

    fn change_prompts(self, change: impl Fn(LedgerEntry) -> LedgerEntry) -> Result<()> {
        let (old, mut new) = (self.read(0..self.length)?, Vec::new());
        for line in old.split_inclusive(|&byte| byte == b'\n') {
            let changed =
                std::str::from_utf8(line).ok().and_then(|line| with_prompts(line, &change));
            new.extend_from_slice(changed.as_ref().map_or(line, String::as_bytes));
        }
        if new == old { Ok(()) } else { self.splice(0..self.length, &new) }
    }

    /// Finds the last line that holds `needle` and that `rewrite` accepts, and returns its offset,
    /// text and new text. It searches from the end, where the sessions in use are, so a long ledger
    /// is no slower.
    fn search(
        &self,
        needle: &str,
        rewrite: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<(u64, String, String)>> {
        let Some(file) = &self.file else { return Ok(None) };
        let (finder, mut block) = (Finder::new(needle), Vec::new());
        let (mut end, mut size) = (self.length, SEARCH_BLOCK_BYTES);
        while end > 0 {
            let start = end.saturating_sub(size);
            block.resize((end - start) as usize, 0);
            file.read_exact_at(&mut block, start)?;
            // The block's first line may have begun before it.
            let whole = match memchr::memchr(b'\n', &block[..block.len() - 1]) {
                _ if start == 0 => 0,
                Some(newline) => newline + 1,
                None => {
                    size *= 2;
                    continue;
                }
            };
            let places: Vec<usize> = finder.find_iter(&block[whole..]).collect();
            for at in places.into_iter().rev().map(|at| whole + at) {
                let from = memchr::memrchr(b'\n', &block[..at]).map_or(0, |newline| newline + 1);
                let to = memchr::memchr(b'\n', &block[at..]).map_or(block.len(), |rest| at + rest);
                let Ok(old) = std::str::from_utf8(&block[from..to]) else { continue };
                if let Some(new) = rewrite(old) {
                    return Ok(Some((start + from as u64, old.to_owned(), new)));
                }
            }
            end = start + whole as u64;
        }
        Ok(None)
    }

    fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.iter().try_for_each(|file| file.read_exact_at(&mut bytes, range.start))?;
        Ok(bytes)
    }

    /// Replaces a range with `new`. It writes in place if the change fits one page, and otherwise
    /// replaces the file with a copy.
    fn splice(&self, range: Range<u64>, new: &[u8]) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let length = self.length - (range.end - range.start) + new.len() as u64;
        let changed_end = if length == self.length { range.end } else { length.max(self.length) };
        let done = if range.start / PAGE_BYTES == changed_end.saturating_sub(1) / PAGE_BYTES {
            let old = self.read(range.start..changed_end.min(self.length))?;
            let mut page = [new, &old[(range.end - range.start) as usize..]].concat();
            // Until the file is cut to its new length, what is left over reads as blank lines.
            page.resize(page.len().max(old.len()), b'\n');
            let written = file.write_all_at(&page, range.start).and_then(|()| file.set_len(length));
            written.map_err(|why| {
                let _ = (file.write_all_at(&old, range.start), file.set_len(self.length));
                Error::from(why)
            })
        } else {
            self.replace(file, range, new)
        };
        done.map_err(|why| why.about(self.path.display()))
    }

    fn replace(&self, mut file: &File, range: Range<u64>, new: &[u8]) -> Result<()> {
        let draft = Draft::named(&self.path, &self.draft_name())?;
        file.rewind()?;
        io::copy(&mut file.take(range.start), &mut draft.file())?;
        draft.write_all(new)?;
        file.seek(SeekFrom::Start(range.end))?;
        io::copy(&mut file, &mut draft.file())?;
        draft.keep_permissions(&file.metadata()?)?;
        draft.commit(Durability::Rebuildable).map(drop)
    }

    fn draft_name(&self) -> String {
        format!(".{}.new", self.path.file_name().unwrap_or_default().to_string_lossy())
    }
}
