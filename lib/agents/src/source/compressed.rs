//! Compressed input: streamed, and stopped before a small file can fill the disk.

use std::io::{self, BufRead, BufReader, Read};
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use base::error::Result;

static MAX_EXPANDED_BYTES: AtomicU64 = AtomicU64::new(4 << 30);

/// How far one compressed file may expand.
#[derive(Debug, Clone, Copy)]
pub struct MaxBytes(u64);

impl MaxBytes {
    /// Sets the limit for the rest of this process.
    pub fn apply(self) {
        MAX_EXPANDED_BYTES.store(self.0, Ordering::Relaxed);
    }

    pub fn check(expanded: u64) -> io::Result<()> {
        let limit = MAX_EXPANDED_BYTES.load(Ordering::Relaxed);
        if expanded <= limit {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it expands to more than {limit} bytes; if that is right, raise --max-bytes"
        )))
    }
}

impl FromStr for MaxBytes {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let factor: Option<u64> = match unit.to_ascii_uppercase().as_str() {
            "" => Some(1),
            "K" | "KIB" => Some(1 << 10),
            "M" | "MIB" => Some(1 << 20),
            "G" | "GIB" => Some(1 << 30),
            _ => None,
        };
        let count = text.strip_suffix(unit).and_then(|digits| digits.parse::<u64>().ok());
        let bytes = count.zip(factor).map(|(count, factor)| count.saturating_mul(factor));
        bytes.map(Self).ok_or("not a size; write 1000000, 500M or 8G")
    }
}

/// The content of a stream that may be compressed.
pub fn unpacked(reader: impl Read + 'static) -> Result<Box<dyn Read>> {
    let mut reader = BufReader::new(reader);
    if is_zstd(reader.fill_buf()?) {
        return Ok(Box::new(TolerantDecoder::new(reader)?));
    }
    Ok(Box::new(reader))
}

/// Whether a stream is compressed, and ends in the middle of a frame.
pub(crate) fn ends_mid_frame(reader: impl Read) -> bool {
    let mut reader = BufReader::new(reader);
    reader.fill_buf().is_ok_and(is_zstd)
        && TolerantDecoder::new(reader)
            .is_ok_and(|mut frames| io::copy(&mut frames, &mut io::sink()).is_ok() && frames.is_cut)
}

/// A file may open with a frame of data or with a skippable one.
fn is_zstd(start: &[u8]) -> bool {
    matches!(start, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

/// Stops without an error where a compressed log was cut off, so that the rows before the cut are kept.
struct TolerantDecoder<R> {
    decoder: zstd::Decoder<'static, R>,
    expanded: u64,
    is_cut: bool,
}

impl<R: BufRead> TolerantDecoder<R> {
    fn new(reader: R) -> io::Result<Self> {
        Ok(Self { decoder: zstd::Decoder::with_buffer(reader)?, expanded: 0, is_cut: false })
    }
}

impl<R: BufRead> Read for TolerantDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.decoder.read(buffer) {
            Ok(count) => {
                self.expanded += count as u64;
                MaxBytes::check(self.expanded).map(|()| count)
            }
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.is_cut = true;
                Ok(0)
            }
            Err(error) if error.kind() == io::ErrorKind::Other => Err(io::Error::other(format!(
                "the compressed data is corrupt ({error}); 'zstd -dc' prints what precedes the fault"
            ))),
            Err(error) => Err(error),
        }
    }
}
