//! Scanning the blocks of a text file.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use zstd::bulk::Decompressor;

use super::link::{Link, Run};
use super::{BLOCK_BYTES, END, Extent, HEADER_BYTES, Header, LINK_FLAG, SECRET_FLAG};
use crate::cache::bloom::BloomFilter;
use crate::document::{Class, Document, Kind};

/// One read of this size covers a small file, and the first Bloom filter of most others.
const READ_AHEAD_BYTES: usize = 4 << 10;

/// One block of a file. Nothing but its header is read until it is asked for.
pub struct Block<'a> {
    pub class: Class,
    /// Its position, which identifies it in a later scan.
    pub offset: u64,
    header: Header,
    /// Where its Bloom filter starts in `file`.
    start: u64,
    file: &'a File,
    runs: &'a [Run],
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

    pub(crate) fn checksum(&self) -> u32 {
        self.header.stored.checksum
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
        BlockDocuments { rest: raw.unwrap_or_default(), run: Run::default(), later: self.runs }
    }
}

/// The documents of one block.
pub struct BlockDocuments<'a> {
    rest: &'a [u8],
    /// What is left of the current run.
    run: Run,
    later: &'a [Run],
}

impl<'a> Iterator for BlockDocuments<'a> {
    type Item = Document<'a>;

    fn next(&mut self) -> Option<Document<'a>> {
        while self.run.taken == 0 {
            self.run = *self.later.split_off_first()?;
            (0..self.run.skipped).try_for_each(|_| self.next_stored().map(drop))?;
        }
        self.run.taken -= 1;
        let document = self.next_stored()?;
        Some(Document { seq: document.seq.wrapping_add_signed(self.run.shift), ..document })
    }
}

impl<'a> BlockDocuments<'a> {
    fn next_stored(&mut self) -> Option<Document<'a>> {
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
        open_shared: &dyn Fn(u64) -> Option<File>,
        visit: &mut dyn FnMut(&mut Block<'_>),
    ) -> Option<()> {
        self.window_range = 0..0;
        loop {
            let (header, start) = self.header(file, at)?;
            if header.class == END {
                return Some(());
            }
            let class = *Class::ALL.get((header.class & !LINK_FLAG) as usize)?;
            let offset = first_offset + at;
            let mut visit = |reader: &mut Self, file: &File, (header, start), runs: &[Run]| {
                let mut block =
                    Block { class, offset, header, start, file, runs, reader, is_damaged: false };
                visit(&mut block);
                (!block.is_damaged).then_some(())
            };
            if header.class & LINK_FLAG == 0 {
                visit(self, file, (header, start), &[Run::WHOLE])?;
            } else {
                let link = self.load_checked(file, start, header.stored)?;
                let link: Link = serde_json::from_slice(&self.window[link]).ok()?;
                let shared = open_shared(link.file)?;
                self.window_range = 0..0;
                let (lent, start) = self.header(&shared, link.offset)?;
                if lent.stored.checksum != link.checksum {
                    return None;
                }
                let Header { documents, text_length, .. } = header;
                visit(
                    self,
                    &shared,
                    (Header { documents, text_length, ..lent }, start),
                    &link.runs,
                )?;
                self.window_range = 0..0;
            }
            at = start + u64::from(header.bloom.length) + u64::from(header.stored.length);
        }
    }

    /// The header of the block at `at`, and where that header ends.
    fn header(&mut self, file: &File, at: u64) -> Option<(Header, u64)> {
        let header = self.load(file, at, HEADER_BYTES)?;
        Some((Header::parse(&self.window[header])?, at + HEADER_BYTES as u64))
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
