//! Agents that keep their sessions in SQLite.
//!
//! A database is never archived, since it holds sign-in tokens too. Each session's rows are written
//! out as JSON lines, and those are its source. Only `Found::into_sessions` reaches SQLite, so a
//! program that does not call it links none.

mod connection;
pub(crate) mod rows;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::id::fingerprint;
use rusqlite::Connection;

use crate::discover::Found;
use crate::formats::database_readers;
use crate::source::{Bytes, Files, Open, SourceFile, Spool, Stamp, TRANSCRIPT};
use crate::{Adapter, Group, Head};
use connection::Database;
pub(crate) use connection::Queried;

/// The companion that holds what changes with every turn, so that the transcript only grows.
pub(crate) const SESSION_FILE: &str = "session.json";
/// A source is opened several times. The latest sessions' rows are kept, so that each time gives
/// the same bytes.
const KEPT_SESSIONS: usize = 32;
/// A commit reaches the log some time before readers can see it.
const COMMIT_DELAY: Duration = Duration::from_secs(2);

/// Knows one agent's database by its tables.
pub(crate) trait DatabaseReader: Sync {
    fn adapter(&self) -> &'static dyn Adapter;

    /// `None` if the database is not this agent's.
    fn recognize(&self, path: &Path, tables: &[String]) -> Option<Box<dyn Tables>>;
}

/// The tables of one database. Each call runs in one transaction.
pub(crate) trait Tables: Send {
    /// Every session, by its id. This runs whenever the file has changed, so it loads no long value.
    fn list(&mut self, db: &Connection) -> Queried<BTreeMap<String, Stamp>>;

    /// Writes a session's rows, and returns the content of its `SESSION_FILE`.
    fn write(&mut self, db: &Connection, id: &str, rows: &mut dyn Write) -> Queried<Vec<u8>>;
}

pub(crate) fn detect(head: &Head) -> bool {
    head.bytes.starts_with(b"SQLite format 3\0")
}

/// A database as it is found. It stands for its sessions, and cannot be opened as a file.
pub(crate) fn group(path: PathBuf) -> Group {
    let file = SourceFile { name: TRANSCRIPT.to_owned(), path, bytes: Bytes::Database };
    Group { files: Files::new(file, Vec::new()), is_certain: true, may_have_parent: false }
}

/// `None` if it cannot be told from the files whether the database changes after this moment.
pub(crate) fn stamp(path: &Path) -> Option<Stamp> {
    let path = path.canonicalize().ok()?;
    let state = fingerprint(connection::stamps_of(&path));
    let age = |file: &PathBuf| file.metadata().ok()?.modified().ok()?.elapsed().ok();
    let is_recent =
        connection::files_of(&path).iter().filter_map(age).any(|age| age < COMMIT_DELAY);
    (!is_recent).then_some(Stamp { state, bytes: 0 })
}

impl Found {
    pub fn is_database(&self) -> bool {
        matches!(self.group.files.transcript.bytes, Bytes::Database)
    }

    /// The sessions in a database, each with the path `DATABASE/ID`. Anything else gives itself.
    pub fn into_sessions(self) -> Result<Vec<Self>> {
        if !self.is_database() {
            return Ok(vec![self]);
        }
        sessions(self.path(), self.is_named).map_err(|why| why.about(self.path().display()))
    }
}

fn sessions(path: &Path, is_named: bool) -> Result<Vec<Found>> {
    let mut database = Database::new(path)?;
    let names = database.read(rows::table_names)?;
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let recognize =
        |reader: &dyn DatabaseReader| Some((reader.adapter(), reader.recognize(path, &names)?));
    let (adapter, mut tables) = database_readers().find_map(recognize).ok_or_else(|| {
        Error::new(
            "the database's tables are not those of an agent, or a version, that daybook reads; \
             see 'daybook adapters'",
        )
    })?;
    let listed = database.read(|db| tables.list(db))?;
    let store = Arc::new(Mutex::new(Store { database, tables, kept: VecDeque::new() }));
    let found = |(id, stamp): (String, Stamp)| {
        let file = |name: &'static str| {
            let share = Share { store: Arc::clone(&store), id: id.clone(), name, stamp };
            let path = path.join(id.replace('/', "_"));
            SourceFile { name: name.to_owned(), path, bytes: Bytes::Elsewhere(Arc::new(share)) }
        };
        let files = Files::new(file(TRANSCRIPT), vec![file(SESSION_FILE)]);
        let group = Group { files, is_certain: true, may_have_parent: false };
        Found { adapter: Some(adapter), group, is_named }
    };
    Ok(listed.into_iter().map(found).collect())
}

struct Store {
    database: Database,
    tables: Box<dyn Tables>,
    kept: VecDeque<Written>,
}

#[derive(Clone)]
struct Written {
    id: String,
    rows: Spool,
    session: Arc<[u8]>,
}

impl Store {
    fn written(&mut self, id: &str) -> Result<Written> {
        if let Some(kept) = self.kept.iter().find(|kept| kept.id == id) {
            return Ok(kept.clone());
        }
        let written = self.database.read(|db| {
            let mut rows = BufWriter::new(tempfile::tempfile()?);
            let session = self.tables.write(db, id, &mut rows)?.into();
            let rows = Spool::whole(rows.into_inner().map_err(io::Error::from)?);
            Ok(Written { id: id.to_owned(), rows, session })
        })?;
        self.kept.truncate(KEPT_SESSIONS - 1);
        self.kept.push_front(written.clone());
        Ok(written)
    }
}

/// One of a session's two files. Nothing is read until it is opened.
struct Share {
    store: Arc<Mutex<Store>>,
    id: String,
    name: &'static str,
    stamp: Stamp,
}

impl fmt::Debug for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} of {}", self.name, self.id)
    }
}

impl Open for Share {
    fn open(&self) -> Result<Box<dyn Read>> {
        let mut store = self.store.lock().map_err(|_| Error::new("an earlier read failed"))?;
        let Written { rows, session, .. } = store.written(&self.id)?;
        Ok(if self.name == TRANSCRIPT { Box::new(rows) } else { Box::new(Cursor::new(session)) })
    }

    fn is_document(&self) -> bool {
        true
    }

    fn stamp(&self) -> Option<Stamp> {
        Some(if self.name == TRANSCRIPT { self.stamp } else { Stamp::default() })
    }
}
