//! A session's files, wherever they are: in an agent's folder, in the library or in memory.

mod compressed;

use std::fmt;
use std::io::{BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use base::error::Result;
use base::text;

pub(crate) use compressed::ends_mid_frame;
pub use compressed::{MaxBytes, unpacked};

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
}

/// Bytes that can be read any number of times.
pub trait Open: fmt::Debug + Send + Sync {
    fn open(&self) -> Result<Box<dyn Read>>;

    /// Whether they are compressed, and end in the middle of a frame.
    fn is_cut_off(&self) -> bool {
        false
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
            Bytes::Disk | Bytes::Memory(_) => false,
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
}
