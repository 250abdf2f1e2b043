//! The start of a file, from which its format and its session are identified.

use std::io::{BufRead, BufReader, Read};

use base::error::Result;
use base::json;
use base::lines::MAX_LINE;
use serde::de::IgnoredAny;

use super::salvage;
use crate::source::SourceFile;

/// The head is this long, and then runs to the end of its line.
const HEAD_BYTES: u64 = 32 << 10;

#[derive(Debug)]
pub struct Head {
    pub(crate) bytes: Vec<u8>,
}

impl Head {
    pub fn of(file: &SourceFile) -> Result<Self> {
        let mut reader = BufReader::new(file.open_text()?);
        let mut bytes = Vec::with_capacity(HEAD_BYTES as usize);
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == HEAD_BYTES
            && reader.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut bytes)? == MAX_LINE
        {
            // That line will never be parsed, so the rows after it must identify the format.
            bytes.truncate(HEAD_BYTES as usize);
            bytes.shrink_to_fit();
            bytes.push(b'\n');
            reader.skip_until(b'\n')?;
            reader.take(HEAD_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(Self { bytes })
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.bytes.trim_ascii().is_empty()
    }

    pub(crate) fn starts_as_json(&self) -> bool {
        matches!(self.bytes.trim_ascii_start(), [b'{' | b'[', ..])
    }

    /// Whether the file holds only the start of one row, as when an agent has just created the file.
    pub(crate) fn is_first_row_unfinished(&self) -> bool {
        self.bytes.starts_with(b"{") && !self.bytes.contains(&b'\n')
    }

    /// The first answer that `probe` gives about a row. Damaged lines are salvaged.
    pub(crate) fn find_row<T>(&self, mut probe: impl FnMut(&str) -> Option<T>) -> Option<T> {
        let mut start = 0;
        memchr::memchr_iter(b'\n', &self.bytes).chain([self.bytes.len()]).find_map(|end| {
            let (text, _) = salvage::clean(&self.bytes[start..end]);
            start = end + 1;
            if json::parse::<IgnoredAny>(&text).is_ok() {
                return if text.starts_with('{') { probe(&text) } else { None };
            }
            salvage::split(&text)
                .iter()
                .filter(|piece| piece.is_whole)
                .find_map(|piece| probe(piece.text))
        })
    }
}
