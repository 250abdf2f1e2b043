//! Everything that daybook keeps on disk. `home` names every path.
//!
//! - `archive` is `library/`: the sources' bytes, which cannot be derived again.
//! - `cache` is `cache/`: what is derived from the archive, and may be deleted.
//! - `state` is `state/`: locks, logs, and notes about work on this machine.
//! - `import` reads sources, and writes them to the archive and the cache.
//!
//! Nothing here parses a flag or prints. Warnings are returned to the caller.

mod archive;
pub mod books;
mod cache;
pub mod config;
pub mod document;
pub mod export;
mod filter;
pub mod home;
mod import;
pub mod ledger;
pub mod prices;
pub mod project;
mod state;

use base::error::{Error, Result};
use redact::Redactor;

use cache::rebuild::{InProcess, Rebuilder};
use cache::via_store::ViaStore;
use config::Config;
use home::Home;

pub use archive::sync::{Connection, SyncProgress, serve_sync};
pub use archive::verify::{Fault, Verification};
pub use cache::bloom::BloomFilter;
pub use cache::catalog::Catalog;
pub use cache::entry::{CatalogEntry, SummaryNote, resume_command};
pub use cache::recent::{Recent, recent};
pub use cache::text_file::spool::{SpoolWriter, TextSpool};
pub use cache::text_file::{Block, TextReader};
pub use cache::work::RecordedWork;
pub use filter::{FileNames, Filter};
pub use import::Progress;
pub use state::{daemon, journal, last_config, logs, marks};

/// An open library: its folder, its config, and the redactor that the config describes.
pub struct Library {
    pub home: Home,
    pub config: Config,
    pub redactor: Redactor,
    rebuilder: &'static dyn Rebuilder,
}

impl Library {
    /// Opens a library without writing to it. One that does not exist yet is empty.
    ///
    /// If the cache is missing or stale, `store` is run to rebuild it. So a program that only reads
    /// the cache links no adapter.
    pub fn open(home: Home) -> Result<Self> {
        Self::open_with(home, &ViaStore)
    }

    /// Like `open`, but rebuilds the cache in this process, which links every adapter.
    pub fn open_with_adapters(home: Home) -> Result<Self> {
        Self::open_with(home, &InProcess)
    }

    /// Like `open`, with a config from elsewhere, and with no check of the archive's format. It lets
    /// `doctor` check a library whose config does not load.
    pub fn with_config(home: Home, config: Config) -> Self {
        let redactor = config.redactor().unwrap_or_default();
        Self { home, config, redactor, rebuilder: &ViaStore }
    }

    /// Like `open`, but if config.json does not load, it has the last settings that did, and returns
    /// the file's error too. This is only for archiving: what shows text or spends money has to stop.
    pub fn open_for_archiving(home: Home) -> Result<(Self, Option<Error>)> {
        let (config, redactor, config_fault) = last_config::load(&home)?;
        archive::read_format(&home)?;
        Ok((Self { home, config, redactor, rebuilder: &ViaStore }, config_fault))
    }

    /// Makes it rebuild the cache in this process, as `open_with_adapters` does.
    pub fn with_adapters(self) -> Self {
        Self { rebuilder: &InProcess, ..self }
    }

    fn open_with(home: Home, rebuilder: &'static dyn Rebuilder) -> Result<Self> {
        let config = Config::load(&home)?;
        let redactor = config.redactor()?;
        archive::read_format(&home)?;
        Ok(Self { home, config, redactor, rebuilder })
    }
}
