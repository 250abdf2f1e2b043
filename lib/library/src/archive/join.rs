//! Reading several versions as one. If a transcript is deleted while its session is open, the agent
//! writes on into a new file, which holds only the later turns.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use agents::source::{Bytes, Files, Open, SourceFile};
use base::error::Result;
use base::id::Digest;
use serde::{Deserialize, Serialize};

/// An earlier version, whose rows come before those of the next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Join {
    pub version: u32,
    pub head: Digest,
    /// How many lines at the start of the next version repeat this one's.
    pub repeated_lines: u64,
}

/// One transcript after the other. Of two companions with one name, the later is taken.
pub fn join(earlier: Files, repeated_lines: u64, later: Files) -> Files {
    let only_earlier =
        earlier.companions.into_iter().filter(|file| later.get(&file.name).is_none());
    let companions = only_earlier.chain(later.companions.iter().cloned()).collect();
    let joined =
        Joined { earlier: earlier.transcript, repeated_lines, later: later.transcript.clone() };
    Files::new(
        SourceFile { bytes: Bytes::Elsewhere(Arc::new(joined)), ..later.transcript },
        companions,
    )
}

#[derive(Debug)]
struct Joined {
    earlier: SourceFile,
    repeated_lines: u64,
    later: SourceFile,
}

impl Open for Joined {
    fn open(&self) -> Result<Box<dyn Read>> {
        let mut later = BufReader::new(self.later.open()?);
        for _ in 0..self.repeated_lines {
            later.skip_until(b'\n')?;
        }
        Ok(Box::new(WholeLines { reader: self.earlier.open()?, last: b'\n' }.chain(later)))
    }
}

/// Adds a newline to input that ends without one.
struct WholeLines {
    reader: Box<dyn Read>,
    last: u8,
}

impl Read for WholeLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = self.reader.read(buffer)?;
        if count == 0 && self.last != b'\n' {
            count = (&b"\n"[..]).read(buffer)?;
        }
        self.last = buffer[..count].last().copied().unwrap_or(self.last);
        Ok(count)
    }
}
