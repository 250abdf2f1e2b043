//! Text files for sessions that are not in the library, so that they are searched in the same way.

use std::fs::File;
use std::io::Seek;

use base::error::{Error, Result};

use crate::archive::staging::Compressor;
use crate::cache::text_file::{Block, TextReader, TextWriter};
use crate::document::Document;

/// A temporary file with no name, which holds one text file after another.
pub struct TextSpool(File);

impl TextSpool {
    pub fn write(fill: impl FnOnce(&mut SpoolWriter<'_>) -> Result<()>) -> Result<Self> {
        let (file, mut compressor) = (tempfile::tempfile()?, Compressor::default());
        let mut writer = SpoolWriter { file: &file, text: TextWriter::new(&file, &mut compressor) };
        fill(&mut writer)?;
        writer.text.end_text()?;
        drop(writer);
        Ok(Self(file))
    }

    /// Gives `visit` each block of the text that starts at `start`.
    pub fn scan(
        &self,
        start: u64,
        reader: &mut TextReader,
        mut visit: impl FnMut(&mut Block<'_>),
    ) -> Result<()> {
        let scanned = reader.scan(&self.0, start, 0, &|_| None, &mut visit);
        scanned.ok_or_else(|| Error::new("a temporary file cannot be read back"))
    }
}

pub struct SpoolWriter<'a> {
    file: &'a File,
    text: TextWriter<'a>,
}

impl SpoolWriter<'_> {
    /// Ends the current text, and returns where the next one starts.
    pub fn start_text(&mut self) -> Result<u64> {
        self.text.end_text()?;
        Ok(self.file.stream_position()?)
    }

    pub fn add(&mut self, document: Document<'_>) -> Result<()> {
        self.text.add(document)
    }
}
