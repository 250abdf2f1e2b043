//! The lock that allows one daemon for each library.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::Result;
use base::files::{Lock, is_at};
use base::wait::wait_until;
use library::home::Home;

/// A program that checks for a daemon holds the lock briefly.
const LOCK_TIMEOUT: Duration = Duration::from_millis(300);

pub struct PidFile {
    lock: Lock,
    path: PathBuf,
}

impl PidFile {
    /// `None` if another daemon has it.
    pub fn take(home: &Home) -> Result<Option<Self>> {
        let (path, mut attempt) = (home.daemon_pid_file(), Ok(None));
        wait_until(LOCK_TIMEOUT, || {
            clear_stale_id(&path);
            attempt = Lock::attempt(&path);
            !matches!(attempt, Ok(None))
        });
        let Some(lock) = attempt? else { return Ok(None) };
        lock.file().set_len(0)?;
        lock.file().write_all(format!("{}\n", std::process::id()).as_bytes())?;
        Ok(Some(Self { lock, path }))
    }

    /// Whether the path still names the locked file. If not, another daemon could start.
    pub fn is_in_place(&self) -> bool {
        is_at(self.lock.file(), &self.path)
    }
}

/// Clears the id that a killed daemon left. It may belong to another process by now, which `--stop`
/// would signal once the next daemon held the lock. A shared lock proves that no daemon runs, and
/// is not mistaken for one.
fn clear_stale_id(path: &Path) {
    if let Ok(file) = File::options().write(true).open(path)
        && file.try_lock_shared().is_ok()
    {
        let _ = file.set_len(0);
    }
}

impl Drop for PidFile {
    /// The file stays, since removing it would let two daemons lock different ones.
    fn drop(&mut self) {
        let _ = self.lock.file().set_len(0);
    }
}
