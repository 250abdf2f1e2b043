//! Work that a hook leaves to a detached copy of this program.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base::error::Result;
use library::home::Home;
use library::ledger::{Ledger, LedgerEntry};
use serde::{Deserialize, Serialize};

use crate::archive;
use crate::importer::Importer;

const VARIABLE: &str = "DAYBOOK_HOOK_JOB";

#[derive(Serialize, Deserialize)]
pub enum Job {
    Archive,
    CatchUp,
    /// A line that met a locked ledger.
    Ledger {
        path: PathBuf,
        entry: Box<LedgerEntry>,
    },
}

impl Job {
    pub fn from_env() -> Option<Self> {
        serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()
    }

    /// A `lock` becomes the job's stdin, so it is held without a gap.
    pub fn start(&self, home: &Home, lock: Option<File>) -> Result<()> {
        // The agent waits until the hook's pipes close, and may signal its process group at exit.
        Command::new(std::env::current_exe()?)
            .arg("--library")
            .arg(home.root())
            .env(VARIABLE, serde_json::to_string(self)?)
            .current_dir("/")
            .stdin(lock.map_or_else(Stdio::null, Stdio::from))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(())
    }

    pub fn run(self, home: &Home) -> Result<()> {
        match self {
            Self::Archive => archive::serve(home),
            Self::CatchUp => Importer::new(home).map(|importer| importer.import_agent_homes()),
            Self::Ledger { path, entry } => Ledger::wait(&path)?.note(&entry),
        }
    }
}
