//! Archiving after a turn. Hooks leave requests in a folder, and one process serves them all.
//!
//! An agent may write the end of a turn after its hook has fired, so a transcript is watched for a
//! while. A request stays until then, so that the next process takes over from one that was killed.
//! Imports are spaced out, and a request is never removed while its transcript waits for one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use base::error::Result;
use base::files::{Lock, create_private_dir, private_file};
use library::home::Home;

use crate::importer::Importer;
use crate::jobs::Job;

const WATCH_DURATION: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The first pause between imports is short, since a turn's late rows come at once.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_secs(5);
/// After a slow import the pause is this many times as long as the import, up to `LONGEST_PAUSE`.
const PAUSE_PER_IMPORT_TIME: u32 = 9;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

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
    let importer = Importer::new(home)?;
    let mut watcher = Watcher::default();
    loop {
        while watcher.round(home, &importer)? {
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
    /// When each request was first seen.
    seen: HashMap<PathBuf, Instant>,
    /// Each path's size and time when it was last archived.
    archived: HashMap<PathBuf, (u64, SystemTime)>,
    /// When the last import began, and the earliest time for the next.
    last_import: Option<Instant>,
    next_import: Option<Instant>,
}

impl Watcher {
    /// Archives what is newly asked for or has changed, unless it is too soon for another import.
    /// Returns whether there were any requests.
    fn round(&mut self, home: &Home, importer: &Importer<'_>) -> Result<bool> {
        let (requests, now) = (requests(home), Instant::now());
        let (mut due, mut expired) = (HashMap::new(), Vec::new());
        for request in &requests {
            let seen = *self.seen.entry(request.clone()).or_insert(now);
            let is_expired = now - seen > WATCH_DURATION;
            let path = std::fs::read(request).unwrap_or_default();
            let path = PathBuf::from(OsString::from_vec(path));
            // A session that was never prompted has no transcript.
            if let Ok(about) = std::fs::metadata(&path) {
                let state = (about.len(), about.modified()?);
                let is_new = self.last_import.is_none_or(|last| last < seen);
                let has_changed = self.archived.get(&path) != Some(&state);
                // A folder's modification time does not change with the files deep inside it.
                let is_last_check = about.is_dir() && is_expired;
                if (about.is_file() || about.is_dir()) && (is_new || has_changed || is_last_check) {
                    due.insert(path.clone(), state);
                }
            }
            if is_expired {
                expired.push((request, path));
            }
        }
        if !due.is_empty() && self.next_import.is_none_or(|next| now >= next) {
            importer.import_paths(&Vec::from_iter(due.keys().cloned()));
            self.archived.extend(due.drain());
            let shortest = if self.last_import.is_none() { FIRST_PAUSE } else { PAUSE };
            let pause = (now.elapsed() * PAUSE_PER_IMPORT_TIME).clamp(shortest, LONGEST_PAUSE);
            (self.last_import, self.next_import) = (Some(now), Some(Instant::now() + pause));
        }
        for (request, _) in expired.into_iter().filter(|(_, path)| !due.contains_key(path)) {
            self.seen.remove(request);
            fs_err::remove_file(request)?;
        }
        Ok(!requests.is_empty())
    }
}
