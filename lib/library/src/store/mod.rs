//! The library and its cache: the only code that knows where things are on disk.
//!
//! At every instant, a manifest on its shelf has all of its pieces on theirs. Writers hold one lock,
//! and publish by renaming. Readers take no lock: what they read is immutable or replaced whole.

mod archive;
mod catalog;
mod catalog_file;
mod filter;
mod forget;
mod import;
mod index;
mod leftovers;
mod manifest;
mod mend;
mod overlap;
mod pieces;
mod recent;
mod shelf;
mod sieve;
mod staging;
mod stamps;
mod summaries;
mod sync;
mod text_file;
mod verify;

use std::path::PathBuf;

use base::error::{Error, Result};
use base::files::{Durability, Lock, create_private_dir, if_exists, replace_file};
use redact::Redactor;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::home::Home;
use shelf::Shelf;

pub use catalog::{Catalog, CatalogEntry, resume_command};
pub use filter::Filter;
pub use forget::Forgotten;
pub use import::Progress;
pub use recent::{Recent, recent};
pub use sieve::Sieve;
pub use summaries::SummaryNote;
pub use sync::{SyncReport, Transfer};
pub use text_file::{Block, TextReader};
pub use verify::{Fault, Verdict};

/// The newest layout of `library/` that this version can read.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct FormatFile {
    format: u32,
}

pub struct Library {
    pub home: Home,
    pub config: Config,
    pub redactor: Redactor,
}

impl Library {
    /// Opens a library without writing to it. One that does not exist yet is empty.
    pub fn open(home: Home) -> Result<Self> {
        let config = Config::load(&home)?;
        let library = Self { redactor: config.redactor()?, config, home };
        let path = library.format_path();
        let Some(bytes) = if_exists(fs_err::read(&path))? else { return Ok(library) };
        let problem = match serde_json::from_slice(&bytes) {
            Ok(FormatFile { format: FORMAT }) => return Ok(library),
            Ok(FormatFile { format }) => format!(
                "the library has format {format}, and this daybook reads {FORMAT}; update daybook"
            ),
            Err(why) => format!(
                "{why}; if no newer daybook wrote this library, the file should hold {{\"format\":{FORMAT}}}"
            ),
        };
        Err(Error::new(format!("{}: {problem}", path.display())))
    }

    pub fn exists(&self) -> bool {
        self.home.library().is_dir()
    }

    /// Creates what is missing.
    pub fn init(&self) -> Result<()> {
        self.lock().map(drop)
    }

    /// Becomes the only writer, of a library that has all its folders.
    fn lock(&self) -> Result<Lock> {
        let lock = Lock::wait(&self.lock_path())?;
        for shelf in Shelf::ALL {
            create_private_dir(&self.shelf(shelf))?;
        }
        if !self.format_path().exists() {
            let format = serde_json::to_string(&FormatFile { format: FORMAT })? + "\n";
            replace_file(&self.format_path(), format.as_bytes(), Durability::Synced)?;
        }
        Ok(lock)
    }

    fn lock_path(&self) -> PathBuf {
        self.home.state().join("store.lock")
    }

    fn format_path(&self) -> PathBuf {
        self.home.library().join("format.json")
    }
}
