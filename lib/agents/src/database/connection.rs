//! Reading another program's database while it runs, and leaving its folder as it was.

use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use rustix::process::{Flock, FlockType, fcntl_getlk};

use crate::source::Stamp;

/// A search waits this long for a store that is locked.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_ATTEMPTS: usize = 3;
/// The byte of the header that is 2 in a database with a write-ahead log.
const LOG_MODE_OFFSET: usize = 19;
const LOCKED: &str = "the database is locked by another program; the next import tries again";

/// An error of SQLite's or of ours, so that `?` takes both.
pub(crate) struct Failure(Error);

pub(crate) type Queried<T> = std::result::Result<T, Failure>;

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self(Error::new(match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked), _) => LOCKED.to_owned(),
            (_, rusqlite::Error::SqlInputError { msg, .. }) => {
                format!("the database is of a version that daybook does not read ({msg})")
            }
            _ => format!("the database cannot be read ({error})"),
        }))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(error.into())
    }
}

pub(super) struct Database {
    path: PathBuf,
    /// There is only one, since closing any handle of a file drops all of a process's locks on it.
    link: Option<Link>,
}

struct Link {
    connection: Connection,
    /// If it takes no locks: the files as they were before it was opened.
    unlocked_at: Option<[Option<Stamp>; 2]>,
}

impl Database {
    pub(super) fn new(path: &Path) -> Result<Self> {
        Ok(Self { path: path.canonicalize()?, link: None })
    }

    /// Runs `query` in one transaction. It is run again if a writer came between.
    pub(super) fn read<T>(
        &mut self,
        mut query: impl FnMut(&Connection) -> Queried<T>,
    ) -> Result<T> {
        for _ in 0..MAX_ATTEMPTS {
            let link = self.link.take().map_or_else(|| self.connect(), Ok);
            let mut link = link.map_err(|Failure(why)| why)?;
            let transaction = link.connection.transaction().map_err(Failure::from);
            let answer = transaction.and_then(|transaction| query(&transaction));
            if link.unlocked_at.is_none_or(|stamps| stamps == stamps_of(&self.path)) {
                self.link = Some(link);
                return answer.map_err(|Failure(why)| why);
            }
        }
        Err(Error::new("the database kept changing as it was read; the next import tries again"))
    }

    /// Readers of a write-ahead log lock through its `-shm` file, and SQLite would create that and
    /// leave it behind. Where there is none, no program has the database open for sharing, so it is
    /// read without locks, and `read` checks that it did not change.
    fn connect(&self) -> Queried<Link> {
        let stamps = stamps_of(&self.path);
        let has_log = stamps[1].is_some();
        let mut header = Vec::new();
        let file = std::fs::File::open(&self.path)?;
        (&file).take(LOG_MODE_OFFSET as u64 + 1).read_to_end(&mut header)?;
        let is_shared = has_log && beside(&self.path, "-shm").exists();
        let takes_locks = is_shared || header.get(LOG_MODE_OFFSET) != Some(&2);
        let is_held = || fcntl_getlk(&file, &Flock::from(FlockType::ReadLock));
        if !takes_locks && is_held().is_ok_and(|holder| holder.is_some()) {
            return Err(Failure(Error::new(LOCKED)));
        }
        drop(file);

        let options = match (takes_locks, has_log) {
            (true, _) => "",
            (false, true) => "?vfs=unix-none",
            (false, false) => "?immutable=1",
        };
        let name = percent_encode(self.path.as_os_str().as_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{name}{options}"), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(LOCK_TIMEOUT)?;
        if !takes_locks {
            // In this mode the log's index is kept in memory.
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        Ok(Link { connection, unlocked_at: (!takes_locks).then_some(stamps) })
    }
}

/// The path of one of the files that SQLite keeps beside a database.
fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The stamps of a database and of its log.
pub(super) fn stamps_of(database: &Path) -> [Option<Stamp>; 2] {
    let [main, log] = files_of(database).map(|path| path.metadata().ok());
    [main.as_ref().map(Stamp::of_file), log.as_ref().map(Stamp::of_log)]
}

pub(super) fn files_of(database: &Path) -> [PathBuf; 2] {
    [database.to_owned(), beside(database, "-wal")]
}
