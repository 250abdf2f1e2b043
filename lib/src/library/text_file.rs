//! The text that search scans: a file for each version of each session, in blocks of one class.
//!
//! A block is a 16-byte header (class, raw length, stored length, checksum) and its documents.
//! Talk is stored plain and the rest compressed. An empty block ends the file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;

use zstd::bulk::Decompressor;

use super::staging::Packer;
use crate::document::{Class, Document, Kind};
use crate::error::{Error, Result};

/// Larger blocks compress better. Smaller ones stay in the processor's cache while they are scanned.
const BLOCK: usize = 1 << 20;
const HEADER: usize = 16;
/// Most files are small, and one read then gets all of it.
const READ_AHEAD: usize = 16 << 10;
const END: u32 = u32::MAX;
const SECRET: u8 = 0x80;

pub struct TextWriter<'a> {
    out: BufWriter<&'a File>,
    packer: &'a mut Packer,
    blocks: [Vec<u8>; Class::ALL.len()],
}

impl<'a> TextWriter<'a> {
    pub fn new(file: &'a File, packer: &'a mut Packer) -> Self {
        Self { out: BufWriter::with_capacity(64 << 10, file), packer, blocks: Default::default() }
    }

    /// A document is its kind, its time's length, its seq, its text's length, its time and its text.
    pub fn add(&mut self, document: Document<'_>) -> Result<()> {
        let class = document.kind.class();
        let time = document.timestamp.filter(|time| time.len() <= u8::MAX.into()).unwrap_or("");
        let mut lead = vec![
            document.kind as u8 | if document.is_secret { SECRET } else { 0 },
            time.len() as u8,
        ];
        lead.extend(u32::try_from(document.seq).unwrap_or(u32::MAX).to_le_bytes());
        lead.extend(length(&document.text)?.to_le_bytes());
        lead.extend(time.bytes());
        if self.blocks[class as usize].len() + document.text.len() > BLOCK {
            self.flush(class)?;
        }
        if document.text.len() > BLOCK {
            // It is a block by itself, made in place: it may be tens of megabytes.
            let mut block = document.text.into_owned();
            block.splice(..0, lead);
            self.blocks[class as usize] = block;
            return self.flush(class);
        }
        self.blocks[class as usize].extend(lead);
        self.blocks[class as usize].extend_from_slice(&document.text);
        Ok(())
    }

    fn flush(&mut self, class: Class) -> Result<()> {
        let raw = std::mem::take(&mut self.blocks[class as usize]);
        if raw.is_empty() {
            return Ok(());
        }
        let stored = if class == Class::Talk { &raw } else { self.packer.pack(&raw)? };
        write_block(&mut self.out, class as u32, length(&raw)?, stored)
    }

    pub fn finish(mut self) -> Result<()> {
        Class::ALL.into_iter().try_for_each(|class| self.flush(class))?;
        write_block(&mut self.out, END, 0, &[])?;
        Ok(self.out.flush()?)
    }
}

fn length(bytes: &[u8]) -> Result<u32> {
    u32::try_from(bytes.len()).map_err(|_| Error::new("a text of over 4 GiB cannot be searched"))
}

fn write_block(out: &mut impl Write, class: u32, raw_length: u32, stored: &[u8]) -> Result<()> {
    let fields = [class, raw_length, length(stored)?];
    let [a, b, c] = fields;
    out.write_all([a, b, c, checksum(fields, stored)].map(u32::to_le_bytes).as_flattened())?;
    Ok(out.write_all(stored)?)
}

fn checksum(fields: [u32; 3], stored: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(fields.map(u32::to_le_bytes).as_flattened());
    hasher.update(stored);
    hasher.finalize()
}

/// The documents of one block.
pub struct Block<'a> {
    /// Where it is in its file, by which it can be asked for again.
    pub offset: u64,
    rest: &'a [u8],
}

impl<'a> Iterator for Block<'a> {
    type Item = Document<'a>;

    fn next(&mut self) -> Option<Document<'a>> {
        let (&[kind, time_length], rest) = self.rest.split_first_chunk()?;
        let (&seq, rest) = rest.split_first_chunk()?;
        let (&text_length, rest) = rest.split_first_chunk()?;
        let (time, rest) = rest.split_at_checked(time_length.into())?;
        let (text, rest) = rest.split_at_checked(u32::from_le_bytes(text_length) as usize)?;
        self.rest = rest;
        Some(Document {
            kind: *Kind::ALL.get(usize::from(kind & !SECRET))?,
            seq: u32::from_le_bytes(seq).into(),
            timestamp: std::str::from_utf8(time).ok().filter(|time| !time.is_empty()),
            text: Cow::Borrowed(text),
            is_secret: kind & SECRET != 0,
        })
    }
}

/// One thread's buffers for reading text files.
#[derive(Default)]
pub struct TextReader {
    window: Vec<u8>,
    /// The part of the file that `window` starts with.
    held: std::ops::Range<u64>,
    raw: Vec<u8>,
    decompressor: Option<Decompressor<'static>>,
}

impl TextReader {
    /// Visits the blocks that `wanted` picks by class and offset. `None` if the file is damaged.
    pub(super) fn scan(
        &mut self,
        file: &File,
        first_offset: u64,
        wanted: &dyn Fn(Class, u64) -> bool,
        visit: &mut dyn FnMut(Block<'_>),
    ) -> Option<()> {
        self.held = 0..0;
        let mut offset = 0;
        loop {
            let header = self.load(file, offset, HEADER)?;
            let words: &[[u8; 4]; 4] = self.window[header].as_chunks().0.try_into().ok()?;
            let [class, raw_length, stored_length, sum] = words.map(u32::from_le_bytes);
            let fields = [class, raw_length, stored_length];
            if class == END {
                return (sum == checksum(fields, &[])).then_some(());
            }
            let class = *Class::ALL.get(class as usize)?;
            if wanted(class, first_offset + offset) {
                let stored = self.load(file, offset + HEADER as u64, stored_length as usize)?;
                let stored =
                    Some(&self.window[stored]).filter(|stored| checksum(fields, stored) == sum)?;
                if class != Class::Talk {
                    self.raw.clear();
                    self.raw.reserve((raw_length as usize).max(BLOCK));
                    self.decompressor
                        .get_or_insert_default()
                        .decompress_to_buffer(stored, &mut self.raw)
                        .ok()?;
                }
                visit(Block {
                    offset: first_offset + offset,
                    rest: if class == Class::Talk { stored } else { &self.raw },
                });
            }
            offset += HEADER as u64 + u64::from(stored_length);
        }
    }

    /// Where in `window` these bytes of the file are, once they have been read.
    fn load(&mut self, file: &File, offset: u64, length: usize) -> Option<std::ops::Range<usize>> {
        let end = offset + length as u64;
        if offset < self.held.start || end > self.held.end {
            // A damaged length must not become an allocation.
            if length > 2 * BLOCK && end > file.metadata().ok()?.len() {
                return None;
            }
            let wanted = length + if offset == 0 { READ_AHEAD } else { HEADER };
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
            self.held = offset..offset + filled as u64;
        }
        let start = (offset - self.held.start) as usize;
        Some(start..start + length)
    }
}
