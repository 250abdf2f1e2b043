//! The lock that makes a daemon its library's only one.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::Result;
use base::files::{Lock, is_at};
use base::wait::wait_until;
use library::home::Home;

/// Whoever asks whether a daemon runs holds the lock for an instant.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct PidFile {
    lock: Lock,
    path: PathBuf,
}

impl PidFile {
    /// `None` if another daemon has it.
    pub fn take(home: &Home) -> Result<Option<Self>> {
        let (path, mut attempt) = (home.daemon_pid_file(), Ok(None));
        wait_until(PATIENCE, || {
            clear_stale_id(&path);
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
        is_at(self.lock.file(), &self.path)
    }
}

/// The id that a killed daemon left may be a stranger's by now, and `--stop` would signal it if it
/// showed under the next daemon's lock. A shared lock proves that none runs, and looks like none.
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
