//! A session's files, wherever they are: in an agent's folder, in the library or in memory.

mod compressed;
mod spool;
mod stamp;

use std::fmt;
use std::io::{BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use base::error::{Error, Result};
use base::id::fingerprint;
use base::lines::MAX_LINE;
use base::text;

pub(crate) use compressed::ends_mid_frame;
pub use compressed::{MaxBytes, unpacked};
pub(crate) use spool::Spool;
pub use stamp::Stamp;

use crate::Part;

/// The name of a source's first file.
pub const TRANSCRIPT: &str = "transcript";

/// One file of a session.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// Its place in the session, the same on every machine, such as `tool-results/a.txt`.
    pub name: String,
    /// Where it is or was. It is also what messages call the file.
    pub path: PathBuf,
    pub bytes: Bytes,
}

/// Where a file's bytes come from.
#[derive(Debug, Clone)]
pub enum Bytes {
    /// The file at `path`, as it is.
    Disk,
    /// The file at `path`, unpacked if it is zstd, so that both forms of a log are one session.
    Log,
    Memory(Shared),
    Elsewhere(Arc<dyn Open>),
    /// A SQLite store at `path`. It cannot be opened, so that it is never archived.
    Database,
}

/// Bytes that can be read any number of times.
pub trait Open: fmt::Debug + Send + Sync {
    fn open(&self) -> Result<Box<dyn Read>>;

    /// Whether they are compressed, and end in the middle of a frame.
    fn is_cut_off(&self) -> bool {
        false
    }

    /// Whether they may change anywhere, and not only grow.
    fn is_document(&self) -> bool {
        false
    }

    /// `None` if they have to be read in order to tell whether they changed.
    fn stamp(&self) -> Option<Stamp> {
        None
    }
}

/// Bytes in memory that are cheap to clone.
#[derive(Debug, Clone)]
pub struct Shared(pub Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl SourceFile {
    pub fn transcript(path: PathBuf) -> Self {
        Self { name: TRANSCRIPT.to_owned(), path, bytes: Bytes::Log }
    }

    pub fn on_disk(name: String, path: PathBuf) -> Self {
        Self { name, path, bytes: Bytes::Disk }
    }

    /// A session's share of a file that many sessions have in common.
    pub(crate) fn in_memory(name: String, path: PathBuf, bytes: Vec<u8>) -> Self {
        Self { name, path, bytes: Bytes::Memory(Shared(Arc::new(bytes))) }
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(self.bytes, Bytes::Disk | Bytes::Log)
    }

    pub fn open(&self) -> Result<Box<dyn Read>> {
        match &self.bytes {
            // A bare file can be read into a buffer that nobody has cleared first.
            Bytes::Disk => Ok(Box::new(fs_err::File::open(&self.path)?.into_file())),
            Bytes::Log => unpacked(fs_err::File::open(&self.path)?.into_file()),
            Bytes::Memory(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            Bytes::Elsewhere(place) => place.open(),
            Bytes::Database => {
                Err(Error::new("it is a database of many sessions, not a transcript"))
            }
        }
    }

    /// `None` for a stream, or if the file cannot be looked at.
    pub fn stamp(&self) -> Option<Stamp> {
        match &self.bytes {
            Bytes::Disk | Bytes::Log => self.path.metadata().ok().as_ref().map(Stamp::of_file),
            Bytes::Memory(content) => {
                Some(Stamp { state: fingerprint(content.as_ref()), bytes: 0 })
            }
            Bytes::Elsewhere(place) => place.stamp(),
            Bytes::Database => crate::database::stamp(&self.path),
        }
    }

    /// The content as UTF-8 with no byte order mark, however it was saved.
    pub(crate) fn open_text(&self) -> Result<Box<dyn Read>> {
        Ok(Box::new(text::utf8_reader(BufReader::new(self.open()?))?))
    }

    /// A warning, if the file is compressed and cut off. `open` ends quietly at the cut.
    pub fn cut_warning(&self) -> Option<String> {
        let is_cut = match &self.bytes {
            Bytes::Log => std::fs::File::open(&self.path).is_ok_and(ends_mid_frame),
            Bytes::Elsewhere(place) => place.is_cut_off(),
            Bytes::Disk | Bytes::Memory(_) | Bytes::Database => false,
        };
        let what = "the last compressed frame is cut off; the rows before the cut were read";
        is_cut.then(|| format!("{}: {what}", self.path.display()))
    }

    /// The first `limit` bytes.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// All the files of one transcript. The transcript is the first.
#[derive(Debug, Clone)]
pub struct Files {
    pub transcript: SourceFile,
    /// Subagents, spilled output, backups and the like, sorted by name.
    pub companions: Vec<SourceFile>,
}

impl Files {
    pub fn new(transcript: SourceFile, mut companions: Vec<SourceFile>) -> Self {
        companions.sort_by(|a, b| a.name.cmp(&b.name));
        Self { transcript, companions }
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceFile> {
        std::iter::once(&self.transcript).chain(&self.companions)
    }

    pub fn get(&self, name: &str) -> Option<&SourceFile> {
        if name == TRANSCRIPT {
            return Some(&self.transcript);
        }
        let index = self.companions.binary_search_by(|file| file.name.as_str().cmp(name)).ok()?;
        self.companions.get(index)
    }

    /// The text of a companion, or nothing if there is none.
    pub(crate) fn text_of(&self, name: &str) -> Result<String> {
        let bytes = self.get(name).map(|file| file.read(MAX_LINE as u64)).transpose()?;
        Ok(text::decode(&bytes.unwrap_or_default()))
    }

    /// The transcript, or the file of the subagent that `part` names.
    pub(crate) fn log_of(&self, part: Option<&str>) -> Result<&SourceFile> {
        let name = part.unwrap_or(TRANSCRIPT);
        self.get(name).ok_or_else(|| Error::new(format!("{name} is not among the session's files")))
    }

    /// The subagents whose ids `id_in` finds in the companions' names. A subagent has none.
    pub(crate) fn parts(&self, part: Option<&str>, id_in: fn(&str) -> Option<&str>) -> Vec<Part> {
        let as_part = |file: &SourceFile| {
            Some(Part { name: file.name.clone(), external_id: id_in(&file.name)?.to_owned() })
        };
        if part.is_some() {
            Vec::new()
        } else {
            self.companions.iter().filter_map(as_part).collect()
        }
    }
}
