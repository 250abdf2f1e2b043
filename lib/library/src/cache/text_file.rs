//! The text that search scans: a file for each version of each session, in blocks of one class.
//!
//! A block is a header, a Bloom filter and its documents, each with a checksum. Talk is stored
//! plain, and the rest is compressed. A block may be a link to one in a shared file. An empty
//! block ends the file.

pub(crate) mod link;
mod read;
pub(crate) mod spool;

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufWriter, Read, Write};

use base::error::{Error, Result};
use base::folding::Folding;

use crate::archive::staging::Compressor;
use crate::cache::bloom;
use crate::cache::text_file::link::Link;
use crate::document::{Class, Document};

pub use read::{Block, TextReader};

/// Larger blocks compress better. Smaller ones stay in the processor's cache while they are scanned.
const BLOCK_BYTES: usize = 1 << 20;
const HEADER_BYTES: usize = 36;
const END: u32 = u32::MAX;
/// Set in the class of a block that holds a `Link`.
const LINK_FLAG: u32 = 1 << 16;
const SECRET_FLAG: u8 = 0x80;

#[derive(Clone, Copy, Default)]
struct Header {
    class: u32,
    documents: u32,
    text_length: u32,
    raw_length: u32,
    bloom: Extent,
    stored: Extent,
}

#[derive(Clone, Copy, Default)]
struct Extent {
    length: u32,
    checksum: u32,
}

impl Extent {
    fn of(bytes: &[u8]) -> Result<Self> {
        Ok(Self { length: length(bytes)?, checksum: crc32fast::hash(bytes) })
    }
}

impl Header {
    fn write(self, out: &mut impl Write) -> Result<()> {
        let Self { class, documents, text_length, raw_length, bloom, stored } = self;
        let counts = [class, documents, text_length, raw_length];
        let extents = [bloom.length, bloom.checksum, stored.length, stored.checksum];
        let words = [counts, extents].map(|words| words.map(u32::to_le_bytes));
        let bytes = words.as_flattened().as_flattened();
        out.write_all(bytes)?;
        Ok(out.write_all(&crc32fast::hash(bytes).to_le_bytes())?)
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (bytes, &sum) = bytes.split_last_chunk()?;
        if crc32fast::hash(bytes) != u32::from_le_bytes(sum) {
            return None;
        }
        let mut words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        Some(Self {
            class: words.next()?,
            documents: words.next()?,
            text_length: words.next()?,
            raw_length: words.next()?,
            bloom: Extent { length: words.next()?, checksum: words.next()? },
            stored: Extent { length: words.next()?, checksum: words.next()? },
        })
    }
}

/// A block that is being filled.
#[derive(Default)]
struct PendingBlock {
    raw: Vec<u8>,
    /// The folded form of the documents that have one. Search looks in that, so the filter holds it.
    folded: Vec<u8>,
    documents: u32,
    text_length: u32,
}

pub struct TextWriter<'a> {
    out: BufWriter<&'a File>,
    compressor: &'a mut Compressor,
    blocks: [PendingBlock; Class::ALL.len()],
}

impl<'a> TextWriter<'a> {
    pub fn new(file: &'a File, compressor: &'a mut Compressor) -> Self {
        Self {
            out: BufWriter::with_capacity(64 << 10, file),
            compressor,
            blocks: Default::default(),
        }
    }

    /// A document is stored as its kind, its timestamp's length, its seq, its text's length, its
    /// timestamp and its text.
    pub fn add(&mut self, document: Document<'_>) -> Result<()> {
        let class = document.kind.class();
        let time = document.timestamp.filter(|time| time.len() <= u8::MAX.into()).unwrap_or("");
        let kind = document.kind as u8 | if document.is_secret { SECRET_FLAG } else { 0 };
        let seq = u32::try_from(document.seq).unwrap_or(u32::MAX).to_le_bytes();
        let text_length = length(&document.text)?.to_le_bytes();
        let prefix = [&[kind, time.len() as u8][..], &seq, &text_length, time.as_bytes()].concat();
        if self.blocks[class as usize].raw.len() + document.text.len() > BLOCK_BYTES {
            self.flush(class)?;
        }
        let block = &mut self.blocks[class as usize];
        block.documents += 1;
        block.text_length += length(&document.text)?;
        if let Cow::Owned(folded) = Folding::Plain.apply(&document.text) {
            block.folded.extend(folded);
        }
        if document.text.len() > BLOCK_BYTES {
            // It becomes a block by itself. Its buffer is reused, because it may be tens of
            // megabytes.
            block.raw = document.text.into_owned();
            block.raw.splice(..0, prefix);
            return self.flush(class);
        }
        block.raw.extend(prefix);
        block.raw.extend_from_slice(&document.text);
        Ok(())
    }

    /// Writes a block whose documents are in a shared file, after those that were added before.
    pub(crate) fn link(&mut self, class: Class, link: &Link, text_length: u32) -> Result<()> {
        self.flush(class)?;
        let stored = serde_json::to_vec(link)?;
        let header = Header {
            class: class as u32 | LINK_FLAG,
            documents: link.runs.iter().map(|run| run.taken).sum(),
            text_length,
            stored: Extent::of(&stored)?,
            ..Header::default()
        };
        header.write(&mut self.out)?;
        Ok(self.out.write_all(&stored)?)
    }

    /// Begins with the blocks of a finished file.
    pub(crate) fn copy_blocks(&mut self, file: &File) -> Result<()> {
        let length = file.metadata()?.len().saturating_sub(HEADER_BYTES as u64);
        Ok(std::io::copy(&mut file.take(length), self.out.get_mut()).map(drop)?)
    }

    fn flush(&mut self, class: Class) -> Result<()> {
        let PendingBlock { raw, folded, documents, text_length } =
            std::mem::take(&mut self.blocks[class as usize]);
        if raw.is_empty() {
            return Ok(());
        }
        let stored = if class == Class::Talk { &raw } else { self.compressor.compress(&raw)? };
        let bloom = match class {
            Class::Paths => Vec::new(),
            Class::Tools => bloom::build(&[&raw, &folded], raw.len() / 8),
            _ => bloom::build(&[&raw, &folded], raw.len() / 2),
        };
        let header = Header {
            class: class as u32,
            documents,
            text_length,
            raw_length: length(&raw)?,
            bloom: Extent::of(&bloom)?,
            stored: Extent::of(stored)?,
        };
        header.write(&mut self.out)?;
        self.out.write_all(&bloom)?;
        Ok(self.out.write_all(stored)?)
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_text()
    }

    /// Another text may follow in the same file.
    fn end_text(&mut self) -> Result<()> {
        Class::ALL.into_iter().try_for_each(|class| self.flush(class))?;
        Header { class: END, ..Header::default() }.write(&mut self.out)?;
        Ok(self.out.flush()?)
    }
}

fn length(bytes: &[u8]) -> Result<u32> {
    u32::try_from(bytes.len()).map_err(|_| Error::new("a text of over 4 GiB cannot be searched"))
}
