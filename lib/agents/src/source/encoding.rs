//! Text as editors and shells save it, read as UTF-8.

use std::io::{self, Cursor, Read};

const CHUNK: u64 = 64 << 10;

/// Drops a byte order mark, and turns UTF-16 into UTF-8. Other bytes pass as they are.
pub fn as_utf8(mut reader: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let mut start = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut start)?;
    let (mark, unit): (u64, Option<Unit>) = match start[..] {
        [0xef, 0xbb, 0xbf, ..] => (3, None),
        [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
        [1..=255, 0, 1..=255, 0] => (0, Some(u16::from_le_bytes)),
        [0, 1..=255, 0, 1..=255] => (0, Some(u16::from_be_bytes)),
        _ => (0, None),
    };
    let mut start = Cursor::new(start);
    start.set_position(mark);
    let reader = start.chain(reader);
    Ok(match unit {
        Some(unit) => Box::new(Utf16 { reader, unit, held: None, decoded: Cursor::default() }),
        None => Box::new(reader),
    })
}

type Unit = fn([u8; 2]) -> u16;

struct Utf16<R> {
    reader: R,
    unit: Unit,
    /// The first half of a surrogate pair that the last chunk ended in.
    held: Option<u16>,
    decoded: Cursor<String>,
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            let mut bytes = Vec::new();
            let is_last =
                (self.reader.by_ref().take(CHUNK).read_to_end(&mut bytes)? as u64) < CHUNK;
            let units = bytes.as_chunks().0.iter().copied().map(self.unit);
            let mut units: Vec<u16> = self.held.into_iter().chain(units).collect();
            self.held = units.pop_if(|unit| !is_last && (0xd800..0xdc00).contains(unit));
            self.decoded = Cursor::new(String::from_utf16_lossy(&units));
        }
        self.decoded.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_that_straddles_two_chunks_is_one_character() {
        let text = format!("a{}", "😀".repeat(40_000));
        let units = [0xfeff].into_iter().chain(text.encode_utf16());
        let bytes: Vec<u8> = units.flat_map(u16::to_be_bytes).collect();
        assert_eq!(
            io::read_to_string(as_utf8(Box::new(Cursor::new(bytes))).unwrap()).unwrap(),
            text
        );
    }
}
