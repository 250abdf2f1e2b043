//! The lock that makes a daemon its library's only one.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use daybook::Result;
use daybook::internal::home::{Home, Lock};
use daybook::internal::service;

/// Whoever asks whether a daemon runs holds the lock for an instant.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct PidFile {
    lock: Lock,
    path: PathBuf,
}

impl PidFile {
    /// `None` if another daemon has it.
    pub fn take(home: &Home) -> Result<Option<Self>> {
        let (path, mut attempt) = (service::pid_file(home), Ok(None));
        service::wait_until(PATIENCE, || {
            attempt = Lock::attempt(&path);
            !matches!(attempt, Ok(None))
        });
        let Some(lock) = attempt? else { return Ok(None) };
        lock.file().set_len(0)?;
        lock.file().write_all(format!("{}\n", std::process::id()).as_bytes())?;
        Ok(Some(Self { lock, path }))
    }

    /// A lock on a file that was removed or replaced keeps nobody out.
    pub fn is_in_place(&self) -> bool {
        let identity = |about: std::fs::Metadata| (about.dev(), about.ino());
        self.lock.file().metadata().map(identity).ok() == self.path.metadata().map(identity).ok()
    }
}

impl Drop for PidFile {
    /// The file stays, since removing it would let two daemons lock different ones.
    fn drop(&mut self) {
        let _ = self.lock.file().set_len(0);
    }
}
