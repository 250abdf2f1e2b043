//! Bytes in a temporary file that has no name, so that they can be read more than once.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use base::error::Result;

use super::{Open, Stamp};

#[derive(Debug, Clone)]
pub(crate) struct Spool {
    file: Arc<File>,
    unread: Range<u64>,
    stamp: Option<Stamp>,
}

impl Spool {
    pub(crate) fn whole(file: File) -> Self {
        Self { file: Arc::new(file), unread: 0..u64::MAX, stamp: None }
    }

    /// One session's share of the file. `state` is a fingerprint of those bytes.
    pub(crate) fn share(&self, range: Range<u64>, state: u64) -> Self {
        let stamp = Some(Stamp { state, bytes: range.end - range.start });
        Self { file: Arc::clone(&self.file), unread: range, stamp }
    }
}

impl Open for Spool {
    fn open(&self) -> Result<Box<dyn Read>> {
        super::unpacked(self.clone())
    }

    fn is_cut_off(&self) -> bool {
        super::ends_mid_frame(self.clone())
    }

    fn is_document(&self) -> bool {
        self.stamp.is_some()
    }

    fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (buffer.len() as u64).min(self.unread.end - self.unread.start) as usize;
        let count = self.file.read_at(&mut buffer[..wanted], self.unread.start)?;
        self.unread.start += count as u64;
        Ok(count)
    }
}
