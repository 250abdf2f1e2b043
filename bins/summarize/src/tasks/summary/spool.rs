//! A temporary file that holds the material for the model, to keep it out of memory.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use base::error::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Spool {
    file: File,
    length: u64,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, length: 0 })
    }

    /// Returns the range to pass to `get`.
    pub fn put(&mut self, value: &impl Serialize) -> Result<Range<u64>> {
        let (bytes, start) = (serde_json::to_vec(value)?, self.length);
        self.file.write_all(&bytes)?;
        self.length += bytes.len() as u64;
        Ok(start..self.length)
    }

    pub fn get<T: DeserializeOwned>(&self, range: &Range<u64>) -> Result<T> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}
