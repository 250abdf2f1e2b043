//! An unlinked temporary file that holds every text, so that memory does not grow with the history.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use base::error::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// An immutable range of bytes in the spool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blob {
    offset: u64,
    pub length: u64,
}

pub struct Spool {
    file: File,
    end: Cell<u64>,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, end: Cell::new(0) })
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Blob> {
        self.file.write_all_at(bytes, self.end.get())?;
        Ok(self.allocate(bytes.len() as u64))
    }

    pub fn put_all(&self, mut reader: impl Read) -> Result<Blob> {
        (&self.file).seek(SeekFrom::Start(self.end.get()))?;
        Ok(self.allocate(io::copy(&mut reader, &mut &self.file)?))
    }

    fn allocate(&self, length: u64) -> Blob {
        Blob { offset: self.end.replace(self.end.get() + length), length }
    }

    pub fn get(&self, blob: Blob) -> Result<Vec<u8>> {
        let mut bytes = vec![0; blob.length as usize];
        self.file.read_exact_at(&mut bytes, blob.offset)?;
        Ok(bytes)
    }

    pub fn copy(&self, blob: Blob, out: &mut impl Write) -> Result<()> {
        (&self.file).seek(SeekFrom::Start(blob.offset))?;
        io::copy(&mut (&self.file).take(blob.length), out)?;
        Ok(())
    }

    pub fn save(&self, value: &impl Serialize) -> Result<Blob> {
        self.put(&serde_json::to_vec(value)?)
    }

    pub fn load<T: DeserializeOwned>(&self, blob: Blob) -> Result<T> {
        Ok(serde_json::from_slice(&self.get(blob)?)?)
    }
}
