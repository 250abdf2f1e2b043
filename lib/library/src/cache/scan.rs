//! Scanning a session's text files, and rebuilding those that are missing or damaged.

use std::fs::File;

use base::error::{Error, Result};

use crate::Library;
use crate::archive::staging::Compressor;
use crate::cache::entry::CatalogEntry;
use crate::cache::text_file::{Block, TextReader, TextWriter};
use crate::document::{Document, Kind};

/// The version number under which a summary's text file is kept.
pub(crate) const SUMMARY_TEXT: u32 = 0;

/// The offsets of a summary's blocks start here, beyond any block of its session.
const SUMMARY_OFFSET: u64 = 1 << 62;

impl Library {
    /// Gives `visit` each block of a session's text, then of its summary's, and returns the state
    /// that it built. A missing or damaged text file is rebuilt.
    pub fn scan_text<T: Default>(
        &self,
        entry: &CatalogEntry,
        reader: &mut TextReader,
        mut visit: impl FnMut(&mut T, &mut Block<'_>),
    ) -> Result<T> {
        let mut scan = |version: u32, first_offset: u64, state: &mut T| {
            let path = self.home.text_file(&entry.session.id, version);
            let mut scan = |file: File, state: &mut T| {
                self.scan_file(&file, first_offset, reader, &mut |block| visit(state, block))
            };
            if File::open(&path).ok().and_then(|file| scan(file, state)).is_some() {
                return Ok(());
            }
            if version != SUMMARY_TEXT {
                *state = T::default();
            }
            let unreadable = || Error::new(format!("{}: cannot be read back", path.display()));
            scan(self.rewrite_text(entry, version)?, state).ok_or_else(unreadable)
        };
        let mut state = T::default();
        scan(entry.session.version, 0, &mut state)?;
        if entry.summary.is_some() && entry.is_current {
            scan(SUMMARY_TEXT, SUMMARY_OFFSET, &mut state)?;
        }
        Ok(state)
    }

    /// `None` if the file is damaged, or a shared one that it links to.
    pub(super) fn scan_file(
        &self,
        file: &File,
        first_offset: u64,
        reader: &mut TextReader,
        visit: &mut dyn FnMut(&mut Block<'_>),
    ) -> Option<()> {
        let open_shared = |name| File::open(self.home.shared_text_file(name)).ok();
        reader.scan(file, 0, first_offset, &open_shared, visit)
    }

    /// Writes a text file again, and returns it open.
    fn rewrite_text(&self, entry: &CatalogEntry, version: u32) -> Result<File> {
        if version != SUMMARY_TEXT {
            return self.rebuild_text(entry);
        }
        let text = self.summary(entry)?.map(|summary| summary.search_text()).unwrap_or_default();
        let write = |writer: &mut TextWriter<'_>| writer.add(Document::whole(Kind::Summary, &text));
        Ok(self.write_text_file(&entry.session.id, version, &mut Compressor::default(), write)?.0)
    }

    /// Rebuilds the text file of one version from its transcript, and returns it open.
    pub fn rebuild_text(&self, entry: &CatalogEntry) -> Result<File> {
        self.rebuilder.text(self, entry)
    }
}
