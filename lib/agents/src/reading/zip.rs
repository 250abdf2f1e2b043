//! The files in a ZIP, read in place. Nothing is unpacked to disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use base::error::{Error, Result};
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::folders::inside;
use crate::Head;
use crate::source::{Bytes, MaxBytes, Open, SourceFile};

pub(crate) fn detect(head: &Head) -> bool {
    head.bytes.starts_with(b"PK\x03\x04")
}

/// The files whose names are wanted. A log is unpacked if it is compressed as well.
pub(crate) fn members(
    zip: &SourceFile,
    is_wanted: fn(&str) -> bool,
    is_log: fn(&str) -> bool,
) -> Result<Vec<SourceFile>> {
    let broken = |why| Error::new(format!("the ZIP cannot be read ({why}); export it again"));
    // A ZIP is read from its end, so one that is not a plain file is copied first.
    let mut copy = None;
    if !zip.is_on_disk() {
        let mut file = tempfile::NamedTempFile::new()?;
        io::copy(&mut zip.open()?, &mut file)?;
        copy = Some(file.into_temp_path());
    }
    let place =
        Arc::new(ZipPath { path: copy.as_deref().unwrap_or(&zip.path).into(), _copy: copy });
    let mut archive =
        ZipArchive::new(io::BufReader::new(File::open(&place.path)?)).map_err(broken)?;
    let (mut files, mut expanded) = (Vec::new(), 0u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(broken)?;
        let name = entry.name().map_err(broken)?.into_owned();
        if !entry.is_file() || !is_wanted(&name) || inside(&[&name]).is_none() {
            continue;
        }
        let Some(start) = entry.data_start() else { continue };
        let is_deflated = entry.compression() == CompressionMethod::Deflated;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::Stored) {
            let what = "is encrypted, or packed by another method than deflate; unzip it first";
            return Err(Error::new(format!("{name} {what}")));
        }
        expanded = expanded.saturating_add(entry.size());
        MaxBytes::check(expanded)?;
        let member = Member {
            zip: Arc::clone(&place),
            start,
            packed_size: entry.compressed_size(),
            size: entry.size(),
            checksum: entry.crc32(),
            is_deflated,
            is_log: is_log(&name),
        };
        let (path, bytes) = (zip.path.join(&name), Bytes::Elsewhere(Arc::new(member)));
        files.push(SourceFile { name, path, bytes });
    }
    Ok(files)
}

#[derive(Debug)]
struct ZipPath {
    path: Box<Path>,
    /// Removed when the last member is dropped.
    _copy: Option<tempfile::TempPath>,
}

#[derive(Debug)]
struct Member {
    zip: Arc<ZipPath>,
    start: u64,
    packed_size: u64,
    size: u64,
    checksum: u32,
    is_deflated: bool,
    is_log: bool,
}

impl Open for Member {
    fn open(&self) -> Result<Box<dyn Read>> {
        let mut file = fs_err::File::open(&*self.zip.path)?;
        file.seek(SeekFrom::Start(self.start))?;
        let packed = file.take(self.packed_size);
        let content: Box<dyn Read> =
            if self.is_deflated { Box::new(DeflateDecoder::new(packed)) } else { Box::new(packed) };
        // The stated size passed the limit, so no more than that is taken.
        let reader = ChecksumReader {
            content: CrcReader::new(content.take(self.size)),
            checksum: self.checksum,
        };
        if self.is_log { crate::source::unpacked(reader) } else { Ok(Box::new(reader)) }
    }
}

struct ChecksumReader<R> {
    content: CrcReader<R>,
    checksum: u32,
}

impl<R: Read> Read for ChecksumReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.content.crc().sum() != self.checksum {
            let what = "a file in the ZIP does not match its checksum; export it again";
            return Err(io::Error::new(io::ErrorKind::InvalidData, what));
        }
        Ok(count)
    }
}
