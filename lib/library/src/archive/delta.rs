//! A piece that is stored as its difference from other pieces, which are its bases.
//!
//! The file has the piece's name with another extension. Its first line is JSON that lists the
//! bases, and the rest is what `zstd --patch-from` makes from their joined bytes. A base is always
//! stored whole, so no union of two libraries can make a piece depend on itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use base::error::Result;
use base::id::Digest;
use serde::{Deserialize, Serialize};
use zstd::zstd_safe::CParameter;

use crate::archive::cut::PIECE_BYTES;
use crate::archive::files::{ArchiveItem, read_whole};

pub(crate) const EXTENSION: &str = "delta";
/// Enough for a piece that overlaps three others. Reading it takes this much more memory.
pub(crate) const MAX_BASE_BYTES: usize = 10 << 20;
/// zstd's window has to span the bases and the piece.
const WINDOW_LOG: u32 = (MAX_BASE_BYTES + PIECE_BYTES).next_power_of_two().ilog2();

#[derive(Serialize, Deserialize)]
struct FirstLine {
    bases: Vec<Digest>,
}

/// Where a piece is stored as a delta, given where it would be stored whole.
pub(crate) fn path_beside(whole: &Path) -> PathBuf {
    whole.with_extension(EXTENSION)
}

/// The file for `piece`. `base_bytes` are those of all the `bases`, in order.
pub(crate) fn encode(piece: &[u8], bases: Vec<Digest>, base_bytes: &[u8]) -> Result<Vec<u8>> {
    let mut file = serde_json::to_vec(&FirstLine { bases })?;
    file.push(b'\n');
    let mut encoder = zstd::Encoder::with_ref_prefix(file, 3, base_bytes)?;
    for parameter in [
        CParameter::WindowLog(WINDOW_LOG),
        CParameter::EnableLongDistanceMatching(true),
        // With smaller tables, zstd indexes only the end of the bases.
        CParameter::HashLog(20),
        CParameter::ChainLog(18),
        // Someone who reads it with the zstd program then learns of a wrong base.
        CParameter::ChecksumFlag(true),
    ] {
        encoder.set_parameter(parameter)?;
    }
    encoder.set_pledged_src_size(Some(piece.len() as u64))?;
    encoder.write_all(piece)?;
    Ok(encoder.finish()?)
}

/// The piece in `file`, whose bases are in `folder`. `None` if the file itself is damaged.
pub(crate) fn decode(mut file: &[u8], folder: &Path) -> Result<Option<Vec<u8>>> {
    let Some(bases) = read_bases(&mut file) else { return Ok(None) };
    let mut base_bytes = Vec::new();
    for digest in bases {
        let path = folder.join(ArchiveItem::Piece(digest.clone()).file_name());
        base_bytes.extend(read_whole(&path, &digest)?);
        if base_bytes.len() > MAX_BASE_BYTES {
            return Ok(None);
        }
    }
    Ok(apply(file, &base_bytes))
}

/// Whether `file` gives `piece` back.
pub(crate) fn restores(mut file: &[u8], piece: &[u8], base_bytes: &[u8]) -> bool {
    read_bases(&mut file).and_then(|_| apply(file, base_bytes)).is_some_and(|bytes| bytes == piece)
}

/// The bases that the file at `path` names. There are none if it is missing or damaged.
pub(crate) fn bases(path: &Path) -> Vec<Digest> {
    let file = std::fs::File::open(path).ok();
    file.and_then(|file| read_bases(&mut BufReader::new(file))).unwrap_or_default()
}

fn read_bases(file: &mut impl BufRead) -> Option<Vec<Digest>> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line).ok()?;
    serde_json::from_slice(&line).ok().map(|FirstLine { bases }| bases)
}

fn apply(frame: &[u8], base_bytes: &[u8]) -> Option<Vec<u8>> {
    let mut piece = Vec::new();
    let decoder = zstd::Decoder::with_ref_prefix(frame, base_bytes).ok()?;
    decoder.take(PIECE_BYTES as u64 + 1).read_to_end(&mut piece).ok()?;
    Some(piece)
}
