//! Archiving after a turn. Hooks leave requests in a folder, and one process serves them all.
//!
//! An agent may write the end of a turn after its hook has fired, so a transcript is watched for a
//! while. A request stays until then, so that the next process takes over from one that was killed.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use base::error::Result;
use base::files::{Lock, create_private_dir, private_file};
use library::daemon;
use library::home::Home;
use library::logs::log_fault;

use crate::jobs::Job;

const WATCH_DURATION: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Keeps a command line well within the system's limit.
const MAX_PATHS_PER_COMMAND: usize = 200;

/// Has a transcript or a folder archived soon, and returns at once.
pub fn request(home: &Home, path: &Path) -> Result<()> {
    create_private_dir(&home.archive_queue())?;
    let name = format!("{}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    let path = std::path::absolute(path)?.into_os_string().into_vec();
    private_file().open(home.archive_queue().join(name))?.write_all(&path)?;
    match Lock::attempt(&home.archive_queue_lock())? {
        Some(lock) => Job::Archive.start(home, Some(lock.file().try_clone()?)),
        None => Ok(()),
    }
}

/// Serves requests until none is left. The lock is on stdin.
pub fn serve(home: &Home) -> Result<()> {
    let lock = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    // Found now, since an update may replace this program while it watches.
    let mut watcher = Watcher { store: daemon::sibling("store")?, ..Watcher::default() };
    loop {
        while watcher.round(home)? {
            std::thread::sleep(POLL_INTERVAL);
        }
        // A hook that came just now found the lock held, and relies on this process.
        lock.unlock()?;
        if requests(home).is_empty() || lock.try_lock().is_err() {
            return Ok(());
        }
    }
}

fn requests(home: &Home) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(home.archive_queue()).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

#[derive(Default)]
struct Watcher {
    store: PathBuf,
    /// When each request was first seen.
    seen: HashMap<PathBuf, Instant>,
    /// Each path's size and time when it was last archived.
    archived: HashMap<PathBuf, (u64, SystemTime)>,
}

impl Watcher {
    /// Archives what is newly asked for or has changed, and says whether there were any requests.
    fn round(&mut self, home: &Home) -> Result<bool> {
        let requests = requests(home);
        let (mut due, mut served) = (HashSet::new(), Vec::new());
        for request in &requests {
            let is_new = !self.seen.contains_key(request);
            if self.seen.entry(request.clone()).or_insert_with(Instant::now).elapsed()
                > WATCH_DURATION
            {
                served.push(request);
            }
            let path = std::fs::read(request).unwrap_or_default();
            let path = PathBuf::from(OsString::from_vec(path));
            // A session that was never prompted has no transcript.
            let Ok(about) = std::fs::metadata(&path) else { continue };
            let state = (about.len(), about.modified()?);
            let has_changed = self.archived.insert(path.clone(), state) != Some(state);
            // A folder's modification time does not change with the files deep inside it.
            let is_last_check = about.is_dir() && served.last() == Some(&request);
            if (about.is_file() || about.is_dir()) && (is_new || has_changed || is_last_check) {
                due.insert(path);
            }
        }
        for paths in Vec::from_iter(due).chunks(MAX_PATHS_PER_COMMAND) {
            store_add(&self.store, home, paths).unwrap_or_else(|fault| log_fault(home, fault));
        }
        for request in served {
            self.seen.remove(request);
            fs_err::remove_file(request)?;
        }
        Ok(!requests.is_empty())
    }
}

fn store_add(store: &Path, home: &Home, paths: &[PathBuf]) -> Result<()> {
    let mut command = Command::new(store);
    command.args(["add", "--quiet", "--library"]).arg(home.root()).args(paths);
    let fail = |why: String| base::error::Error::new(format!("{}: {why}", store.display()));
    let output = command.stdin(Stdio::null()).output().map_err(|why| fail(why.to_string()))?;
    if output.status.success() {
        return Ok(());
    }
    Err(fail(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr))))
}
