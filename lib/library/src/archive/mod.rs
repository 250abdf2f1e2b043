//! The archive, `library/`: every byte of every session, in immutable files named by their digest.
//!
//! At every instant, each published manifest has all of its pieces. Writers hold one lock and
//! publish by renaming. Readers take no lock, because what they read is immutable or replaced whole.

pub(crate) mod append;
pub(crate) mod compare;
mod cut;
pub(crate) mod delta;
pub(crate) mod files;
mod forget;
pub(crate) mod forget_version;
pub(crate) mod join;
mod leftovers;
pub(crate) mod manifest;
mod pieces;
mod read;
mod repair;
pub(crate) mod resemblance;
pub(crate) mod staging;
mod strays;
mod summaries;
pub(crate) mod sync;
pub(crate) mod verify;

use std::time::Duration;

use base::error::{Error, Result};
use base::files::{Durability, Lock, create_private_dir, if_exists, replace_file};
use base::paths::env_path;
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::archive::files::Folder;
use crate::home::Home;

/// How long a program waits for the lock if it `must_not_wait`. Each stage of a pipeline may do so.
pub(crate) const BRIEF_WAIT: Duration = Duration::from_millis(60);

/// Whether an answer from what is there is better than a wait for a writer.
pub(crate) fn must_not_wait() -> bool {
    env_path("DAYBOOK_NO_WAIT").is_some()
}

/// The layout of a `library/` whose pieces are all whole. A sync sends its files in this one.
const FORMAT: u32 = 1;
/// The layout that has deltas too. A library takes it with its first, because a daybook that does
/// not know them would erase their bases.
const DELTA_FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct FormatFile {
    format: u32,
}

/// The archive's format, if it has one yet. It fails if this version cannot read that.
pub(crate) fn read_format(home: &Home) -> Result<Option<u32>> {
    let path = home.format_file();
    let Some(bytes) = if_exists(fs_err::read(&path))? else { return Ok(None) };
    let problem = match serde_json::from_slice(&bytes) {
        Ok(FormatFile { format: format @ (FORMAT | DELTA_FORMAT) }) => return Ok(Some(format)),
        Ok(FormatFile { format }) => format!(
            "the library has format {format}, and this daybook reads up to {DELTA_FORMAT}; update daybook"
        ),
        Err(why) => format!(
            "{why}; if no newer daybook wrote this library, the file should hold {{\"format\":{FORMAT}}}"
        ),
    };
    Err(Error::new(format!("{}: {problem}", path.display())))
}

impl Library {
    pub fn exists(&self) -> bool {
        self.home.library().is_dir()
    }

    /// Creates the archive's folders and format file, if they are missing.
    pub fn init(&self) -> Result<()> {
        self.lock_for_writing().map(drop)
    }

    /// Waits for the writer's lock, then creates whatever `init` promises.
    fn lock_for_writing(&self) -> Result<Lock> {
        let lock = if must_not_wait() {
            let lock = Lock::within(&self.home.store_lock(), BRIEF_WAIT)?;
            lock.ok_or_else(|| Error::new("the library is being written to"))?
        } else {
            Lock::wait(&self.home.store_lock())?
        };
        for folder in Folder::ALL {
            create_private_dir(&self.home.archive_folder(folder))?;
        }
        self.write_format()?;
        Ok(lock)
    }

    /// Gives the library the format that has deltas.
    fn allow_deltas(&self) -> Result<()> {
        if !self.home.delta_marker().exists() {
            replace_file(&self.home.delta_marker(), b"", Durability::Synced)?;
        }
        self.write_format()
    }

    /// Writes the format file if it is missing, or lower than the library needs.
    fn write_format(&self) -> Result<()> {
        let format = if self.home.delta_marker().exists() { DELTA_FORMAT } else { FORMAT };
        if read_format(&self.home)?.is_some_and(|written| written >= format) {
            return Ok(());
        }
        let line = serde_json::to_string(&FormatFile { format })? + "\n";
        replace_file(&self.home.format_file(), line.as_bytes(), Durability::Synced)
    }
}
