//! Cutting a file into pieces. Pieces are named by their content, so bytes that recur are stored
//! once if they are cut out in the same way each time.

use std::io::Read;

use base::error::Result;
use fastcdc::v2020::FastCDC;

/// The size limit of a piece. It also limits the memory that archiving and reading use.
pub(crate) const PIECE_BYTES: usize = 4 << 20;
/// Base64 of this length is an image or another attachment, and becomes a piece by itself.
const MIN_ATTACHMENT_BYTES: usize = 16 << 10;

/// How a file changes, which decides where it is cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// It is appended to. Large pieces compress best, so only its attachments are cut out.
    Log,
    /// It is written again whole. Its content chooses the cuts, so a change alters few pieces.
    Document,
}

/// Gives `visit` each piece of `reader`, which is at `offset` in its file. If it had less than
/// `PIECE_BYTES`, `buffer` then holds all of it.
pub(crate) fn each_piece(
    reader: &mut dyn Read,
    shape: Shape,
    mut offset: u64,
    buffer: &mut Vec<u8>,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    buffer.clear();
    buffer.reserve(PIECE_BYTES);
    let mut is_large = false;
    loop {
        reader.take((PIECE_BYTES - buffer.len()) as u64).read_to_end(buffer)?;
        // If the agent has written more since this short read, the next import takes that.
        let is_last = buffer.len() < PIECE_BYTES;
        is_large |= !is_last;
        let mut start = 0;
        while start < buffer.len() {
            let rest = &buffer[start..];
            let length = match shape {
                Shape::Log => first_of_log(rest, is_large),
                Shape::Document => first_of_document(rest, offset),
            };
            let may_go_on = length == rest.len() && !is_last;
            if may_go_on && start > 0 {
                break;
            }
            visit(&rest[..length])?;
            start += length;
            offset += length as u64;
        }
        if is_last {
            return Ok(());
        }
        buffer.drain(..start);
    }
}

/// The text of a log that needs several pieces is cut by its content too, so that an edited or
/// shifted copy shares most of them.
fn first_of_log(bytes: &[u8], is_large: bool) -> usize {
    match first_attachment(bytes).unwrap_or(bytes.len()) {
        0 => base64_length(bytes),
        text if is_large => {
            first_chunk(&bytes[..text], PIECE_BYTES / 4, PIECE_BYTES / 2, PIECE_BYTES)
        }
        text => text,
    }
}

/// Where the first attachment starts.
fn first_attachment(bytes: &[u8]) -> Option<usize> {
    // Every attachment covers one of these places, so the text between them is not looked at.
    for place in (0..bytes.len()).step_by(MIN_ATTACHMENT_BYTES) {
        let (before, after) = bytes.split_at(place);
        let behind = before.iter().rev().take_while(|&&byte| is_base64(byte)).count();
        let ahead = base64_length(&after[..after.len().min(MIN_ATTACHMENT_BYTES)]);
        if behind + ahead >= MIN_ATTACHMENT_BYTES {
            return Some(place - behind);
        }
    }
    None
}

/// How many bytes of base64 `bytes` start with.
fn base64_length(bytes: &[u8]) -> usize {
    // With no branch inside a block, the compiler tests all its bytes at once.
    let is_whole = |block: &&[u8; 64]| block.iter().fold(true, |all, &byte| all & is_base64(byte));
    let whole = 64 * bytes.as_chunks().0.iter().take_while(is_whole).count();
    whole + bytes[whole..].iter().take_while(|&&byte| is_base64(byte)).count()
}

fn is_base64(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'/') < 11)
        | (byte == b'+')
        | (byte == b'=')
}

/// The first piece is small, because a header's time changes at every turn. Later pieces grow with
/// their offset, because each rewrite lists all of them.
fn first_of_document(bytes: &[u8], offset: u64) -> usize {
    let average = match offset {
        0 => 2 << 10,
        1..0x4_0000 => 8 << 10,
        0x4_0000..0x80_0000 => 32 << 10,
        _ => 128 << 10,
    };
    first_chunk(bytes, average / 2, average, average * 4)
}

fn first_chunk(bytes: &[u8], min: usize, average: usize, max: usize) -> usize {
    FastCDC::new(bytes, min, average, max).next().map_or(bytes.len(), |chunk| chunk.length)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(bytes: &[u8]) -> Vec<usize> {
        let mut lengths = Vec::new();
        let note = |piece: &[u8]| {
            lengths.push(piece.len());
            Ok(())
        };
        each_piece(&mut &*bytes, Shape::Log, 0, &mut Vec::new(), note).unwrap();
        lengths
    }

    #[test]
    fn an_attachment_is_cut_out_alike_wherever_it_lies() {
        let least = MIN_ATTACHMENT_BYTES;
        for text in [1, least - 1, least, least + 1, PIECE_BYTES - least] {
            let file = |image| [vec![b','; text], vec![b'A'; image], b"\"}".to_vec()].concat();
            assert_eq!(lengths(&file(least)), [text, least, 2]);
            assert_eq!(lengths(&file(PIECE_BYTES + least)), [text, PIECE_BYTES, least, 2]);
        }
        assert_eq!(lengths(&[vec![b'A'; least - 1], vec![b',']].concat()), [least]);
    }
}
