//! The import that a new session starts, for the sessions that no hook reported.

use std::os::unix::fs::FileExt;
use std::time::Duration;

use base::error::Result;
use base::files::Lock;
use library::home::Home;

use crate::importer;
use crate::jobs::Job;

const INTERVAL: Duration = Duration::from_secs(10 * 60);

/// Starts a detached import of every agent's home, unless one ran lately or still runs.
pub fn start_if_due(home: &Home) -> Result<()> {
    let Some(lock) = Lock::attempt(&home.catch_up_lock())? else { return Ok(()) };
    // The lock file is empty before the first import, and its time is that of the last.
    let stamp = lock.file().metadata()?;
    let last = stamp.modified()?;
    let is_recent = stamp.len() > 0 && last.elapsed().is_ok_and(|age| age < INTERVAL);
    // A corrected config may let in what was left out.
    let configured = home.config().metadata().and_then(|config| config.modified());
    let has_new_config = configured.is_ok_and(|time| time > last && time.elapsed().is_ok());
    if is_recent && !has_new_config && importer::last_failure(home).is_none() {
        return Ok(());
    }
    lock.file().write_all_at(b"\n", 0)?;
    Job::CatchUp.start(home, Some(lock.file().try_clone()?))
}
