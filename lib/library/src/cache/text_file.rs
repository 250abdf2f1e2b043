//! The text that search scans: a file for each version of each session, in blocks of one class.
//!
//! A block is a header, a Bloom filter and its documents, each with a checksum. Talk is stored
//! plain, and the rest is compressed. An empty block ends the file.

pub(crate) mod spool;

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use base::error::{Error, Result};
use base::folding::Folding;
use zstd::bulk::Decompressor;

use crate::archive::staging::Compressor;
use crate::cache::bloom::{self, BloomFilter};
use crate::document::{Class, Document, Kind};

/// Larger blocks compress better. Smaller ones stay in the processor's cache while they are scanned.
const BLOCK_BYTES: usize = 1 << 20;
const HEADER_BYTES: usize = 36;
/// One read of this size covers a small file, and the first Bloom filter of most others.
const READ_AHEAD_BYTES: usize = 4 << 10;
const END: u32 = u32::MAX;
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

/// One block of a file. Nothing but its header is read until it is asked for.
pub struct Block<'a> {
    pub class: Class,
    /// Its position, which identifies it in a later scan.
    pub offset: u64,
    header: Header,
    /// Where its Bloom filter starts in `file`.
    start: u64,
    file: &'a File,
    reader: &'a mut TextReader,
    is_damaged: bool,
}

impl Block<'_> {
    pub fn document_count(&self) -> u32 {
        self.header.documents
    }

    pub fn text_length(&self) -> u32 {
        self.header.text_length
    }

    pub fn bloom_filter(&mut self) -> BloomFilter<'_> {
        let found = self.reader.load_checked(self.file, self.start, self.header.bloom);
        self.is_damaged |= found.is_none();
        BloomFilter(&self.reader.window[found.unwrap_or_default()])
    }

    /// A damaged block has no documents, and the scan ends after it.
    pub fn documents(&mut self) -> BlockDocuments<'_> {
        let Header { bloom, stored, raw_length, .. } = self.header;
        let found =
            self.reader.load_checked(self.file, self.start + u64::from(bloom.length), stored);
        let raw = found.and_then(|stored| match self.class {
            Class::Talk => Some(&self.reader.window[stored]),
            _ => self.reader.decompress(stored, raw_length as usize),
        });
        self.is_damaged |= raw.is_none();
        BlockDocuments { rest: raw.unwrap_or_default() }
    }
}

/// The documents of one block.
pub struct BlockDocuments<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for BlockDocuments<'a> {
    type Item = Document<'a>;

    fn next(&mut self) -> Option<Document<'a>> {
        let (&[kind, time_length], rest) = self.rest.split_first_chunk()?;
        let (&seq, rest) = rest.split_first_chunk()?;
        let (&text_length, rest) = rest.split_first_chunk()?;
        let (time, rest) = rest.split_at_checked(time_length.into())?;
        let (text, rest) = rest.split_at_checked(u32::from_le_bytes(text_length) as usize)?;
        self.rest = rest;
        Some(Document {
            kind: *Kind::ALL.get(usize::from(kind & !SECRET_FLAG))?,
            seq: u32::from_le_bytes(seq).into(),
            timestamp: std::str::from_utf8(time).ok().filter(|time| !time.is_empty()),
            text: Cow::Borrowed(text),
            is_secret: kind & SECRET_FLAG != 0,
        })
    }
}

/// One thread's buffers for reading text files.
#[derive(Default)]
pub struct TextReader {
    window: Vec<u8>,
    /// The part of the file that `window` starts with.
    window_range: Range<u64>,
    raw: Vec<u8>,
    decompressor: Option<Decompressor<'static>>,
}

impl TextReader {
    /// Visits each block of the text that starts at `at`. `None` if what was read is damaged.
    pub(crate) fn scan(
        &mut self,
        file: &File,
        mut at: u64,
        first_offset: u64,
        visit: &mut dyn FnMut(&mut Block<'_>),
    ) -> Option<()> {
        self.window_range = 0..0;
        loop {
            let header = self.load(file, at, HEADER_BYTES)?;
            let header = Header::parse(&self.window[header])?;
            if header.class == END {
                return Some(());
            }
            let (class, start) =
                (*Class::ALL.get(header.class as usize)?, at + HEADER_BYTES as u64);
            let offset = first_offset + at;
            let mut block =
                Block { class, offset, header, start, file, reader: self, is_damaged: false };
            visit(&mut block);
            if block.is_damaged {
                return None;
            }
            at = start + u64::from(header.bloom.length) + u64::from(header.stored.length);
        }
    }

    /// Like `load`, but `None` unless the bytes match their checksum.
    fn load_checked(&mut self, file: &File, offset: u64, extent: Extent) -> Option<Range<usize>> {
        let place = self.load(file, offset, extent.length as usize)?;
        (crc32fast::hash(&self.window[place.clone()]) == extent.checksum).then_some(place)
    }

    fn decompress(&mut self, stored: Range<usize>, raw_length: usize) -> Option<&[u8]> {
        self.raw.clear();
        self.raw.reserve(raw_length.max(BLOCK_BYTES));
        let decompressor = self.decompressor.get_or_insert_default();
        decompressor.decompress_to_buffer(&self.window[stored], &mut self.raw).ok()?;
        Some(&self.raw)
    }

    /// Reads these bytes of the file if `window` lacks them, and returns their place in it.
    fn load(&mut self, file: &File, offset: u64, length: usize) -> Option<Range<usize>> {
        let end = offset + length as u64;
        if offset < self.window_range.start || end > self.window_range.end {
            let wanted = length + if offset == 0 { READ_AHEAD_BYTES } else { HEADER_BYTES };
            if self.window.len() < wanted {
                self.window.resize(wanted, 0);
            }
            let mut filled = 0;
            while filled < length {
                filled += file
                    .read_at(&mut self.window[filled..wanted], offset + filled as u64)
                    .ok()
                    .filter(|&count| count > 0)?;
            }
            self.window_range = offset..offset + filled as u64;
        }
        let start = (offset - self.window_range.start) as usize;
        Some(start..start + length)
    }
}
