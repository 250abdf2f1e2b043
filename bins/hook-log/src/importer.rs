//! Runs `store add` for the detached jobs, and keeps a note while it cannot archive anything.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use base::error::Result;
use base::files::{Durability, replace_file};
use base::text;
use library::home::Home;
use library::logs::log_fault;
use library::{Library, daemon};

/// Keeps a command line well within the system's limit.
const MAX_PATHS_PER_COMMAND: usize = 200;
const MAX_FAILURE_CHARS: usize = 300;

pub struct Importer<'a> {
    home: &'a Home,
    store: PathBuf,
}

impl<'a> Importer<'a> {
    /// Finds `store` now, since an update may replace this program while it runs.
    pub fn new(home: &'a Home) -> Result<Self> {
        Ok(Self { home, store: daemon::sibling("store")? })
    }

    pub fn import_paths(&self, paths: &[PathBuf]) {
        paths.chunks(MAX_PATHS_PER_COMMAND).for_each(|paths| self.run(paths));
    }

    pub fn import_agent_homes(&self) {
        self.run(&[]);
    }

    fn run(&self, paths: &[PathBuf]) {
        let mut command = Command::new(&self.store);
        command.args(["add", "--quiet", "--library"]).arg(self.home.root()).args(paths);
        let (status, why) = match command.stdin(Stdio::null()).output() {
            Ok(output) => {
                let said = String::from_utf8_lossy(&output.stderr);
                (output.status.code(), format!("{}: {said}", output.status))
            }
            Err(why) => (None, why.to_string()),
        };
        if status != Some(cli::SUCCESS.into()) {
            log_fault(self.home, format_args!("{}: {why}", self.store.display()));
        }
        // One bad source stops nothing else. If the library does not open, SessionStart finds that
        // out for itself.
        let has_run = [cli::SUCCESS, cli::FAILURE].iter().any(|&code| status == Some(code.into()));
        let note = self.home.archive_failure();
        if has_run {
            let _ = std::fs::remove_file(note);
        } else if let Ok(library) = Library::open(self.home.clone()) {
            let why = text::one_line(&library.redactor.text(&why), MAX_FAILURE_CHARS);
            // A full disk may still have room for an empty file.
            if replace_file(&note, why.as_bytes(), Durability::Rebuildable).is_err() {
                let _ = base::files::private_file().open(note);
            }
        }
    }
}

/// Why the last import by a hook could archive nothing, if that is so.
pub fn last_failure(home: &Home) -> Option<String> {
    let why = std::fs::read_to_string(home.archive_failure()).ok()?;
    Some(if why.is_empty() { "the disk may be full".to_owned() } else { why })
}
