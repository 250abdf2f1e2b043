//! Reading lines of any length with bounded memory.

use std::io::{self, Read, Write};

use serde::Serialize;

use crate::error::Result;

/// A longer line is archived, but not parsed.
pub const MAX_LINE: usize = 256 << 20;
const CHUNK: usize = 128 << 10;

/// One line, without its newline.
#[derive(Debug)]
pub struct Line<'a> {
    /// From 1.
    pub number: u64,
    /// Empty if the line is too long.
    pub bytes: &'a [u8],
    /// False for a last line that has no newline, which may still be being written.
    pub is_finished: bool,
    pub is_too_long: bool,
    /// Whether reading on may mean waiting. A filter flushes its output then.
    pub is_last_buffered: bool,
}

/// Reads lines as slices of its buffer, so that none is copied.
pub struct Lines<R> {
    reader: R,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    number: u64,
    limit: usize,
}

impl<R: Read> Lines<R> {
    /// For a transcript.
    pub fn new(reader: R) -> Self {
        Self::with_limit(reader, MAX_LINE)
    }

    /// For daybook's own records. An event may hold its row several times over, so none is too long.
    pub fn unlimited(reader: R) -> Self {
        Self::with_limit(reader, usize::MAX)
    }

    fn with_limit(reader: R, limit: usize) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, end: 0, number: 0, limit }
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let mut searched = 0;
        let mut is_too_long = false;
        let (length, is_finished) = loop {
            if let Some(at) = memchr::memchr(b'\n', &self.buffer[self.start + searched..self.end]) {
                break (searched + at, true);
            }
            if is_too_long || self.end - self.start > self.limit {
                is_too_long = true;
                self.start = self.end;
            }
            searched = self.end - self.start;
            if self.fill()? == 0 {
                if searched == 0 && !is_too_long {
                    return Ok(None);
                }
                break (searched, false);
            }
        };
        is_too_long |= length > self.limit;
        let bytes = if is_too_long { &[] } else { &self.buffer[self.start..self.start + length] };
        self.start += length + usize::from(is_finished);
        self.number += 1;
        let is_last_buffered = self.start == self.end;
        Ok(Some(Line { number: self.number, bytes, is_finished, is_too_long, is_last_buffered }))
    }

    /// Frees the memory that the lines so far took.
    pub fn release(&mut self) {
        self.buffer = self.buffer[self.start..self.end].to_vec();
        (self.start, self.end) = (0, self.buffer.len());
    }

    fn fill(&mut self) -> io::Result<usize> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        // Pages are touched a chunk at a time, so resident memory follows the line and not the capacity.
        let room = (self.buffer.len() * 2).clamp(CHUNK / 8, CHUNK);
        if self.buffer.len() < self.end + room {
            self.buffer.resize(self.end + room, 0);
        }
        loop {
            match self.reader.read(&mut self.buffer[self.end..self.end + room]) {
                Ok(count) => {
                    self.end += count;
                    return Ok(count);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

/// Writes one record as a JSON line.
pub fn write_record(out: &mut impl Write, record: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    Ok(out.write_all(b"\n")?)
}

/// Writes bytes and a newline.
pub fn write_line(out: &mut impl Write, line: &[u8]) -> Result<()> {
    out.write_all(line)?;
    Ok(out.write_all(b"\n")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_past_the_limit_is_skipped_and_the_next_one_read() {
        let input = format!("a\n{}\n\nlast", "x".repeat(500_000));
        let mut lines = Lines::with_limit(input.as_bytes(), 200_000);
        let mut seen = Vec::new();
        while let Some(line) = lines.next_line().unwrap() {
            seen.push((line.number, line.bytes.len(), line.is_too_long, line.is_finished));
        }
        assert_eq!(
            seen,
            [(1, 1, false, true), (2, 0, true, true), (3, 0, false, true), (4, 4, false, false)]
        );
    }
}
