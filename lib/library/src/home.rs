//! Every path that daybook keeps files at. No other file builds one.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::id::SessionId;
use base::paths::{env_path, user_home};

use crate::archive::files::Folder;

/// The root's name under HOME, unless `$DAYBOOK_HOME` names another folder.
pub const DEFAULT_NAME: &str = ".daybook";

/// The folder that holds the config, the library, the cache and the state.
#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { root: std::path::absolute(&root).unwrap_or(root) }
    }

    /// `$DAYBOOK_HOME`, else `~/.daybook`.
    pub fn from_env() -> Result<Self> {
        let root = env_path("DAYBOOK_HOME").or_else(|| Some(user_home()?.join(DEFAULT_NAME)));
        root.map(Self::at)
            .ok_or_else(|| Error::new("HOME is not set; name a folder with --library"))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.json")
    }

    /// The Markdown and HTML pages, in one folder for each project.
    pub fn projects(&self) -> PathBuf {
        self.root.join("projects")
    }

    /// The default folder of Books.
    pub fn books(&self) -> PathBuf {
        self.root.join("books")
    }

    /// Resolves a path from config.json. It may start with `~/`, and a relative one starts at the root.
    pub fn configured_path(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), user_home()) {
            (Ok(rest), Some(user)) => user.join(rest),
            _ => self.root.join(path),
        }
    }
}

/// The archive.
impl Home {
    pub fn library(&self) -> PathBuf {
        self.root.join("library")
    }

    pub fn format_file(&self) -> PathBuf {
        self.library().join("format.json")
    }

    /// Exists if the library has format 2. Unlike the format file, no copy of an older library
    /// replaces it.
    pub(crate) fn delta_marker(&self) -> PathBuf {
        self.library().join("format-2")
    }

    pub(crate) fn archive_folder(&self, folder: Folder) -> PathBuf {
        self.library().join(folder.name())
    }

    /// Files that are written but not yet published.
    pub(crate) fn staging_folder(&self) -> PathBuf {
        self.library().join("tmp")
    }
}

/// The cache.
impl Home {
    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub(crate) fn catalog_file(&self) -> PathBuf {
        self.cache().join("catalog")
    }

    /// Each project's latest titles.
    pub(crate) fn recent_file(&self) -> PathBuf {
        self.cache().join("recent")
    }

    /// Which sources have been imported, and in what state.
    pub(crate) fn sources_file(&self) -> PathBuf {
        self.cache().join("sources")
    }

    pub(crate) fn text_folder(&self) -> PathBuf {
        self.cache().join("text")
    }

    /// The searchable text of one version of a session.
    pub(crate) fn text_file(&self, session_id: &str, version: u32) -> PathBuf {
        self.text_folder().join(format!("{session_id}.{version}"))
    }

    pub(crate) fn shared_text_folder(&self) -> PathBuf {
        self.cache().join("shared")
    }

    /// The text that a session and its forks have in common.
    pub(crate) fn shared_text_file(&self, name: u64) -> PathBuf {
        self.shared_text_folder().join(format!("{name:016x}"))
    }
}

/// The state.
impl Home {
    pub fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    /// Held by whoever writes the archive or the catalog. It also counts publications.
    pub fn store_lock(&self) -> PathBuf {
        self.state().join("store.lock")
    }

    /// Held by `process` from start to end.
    pub fn processing_lock(&self) -> PathBuf {
        self.state().join("process.lock")
    }

    /// See `marks::LIFELINE`.
    pub fn processing_lifeline(&self) -> PathBuf {
        self.state().join("process.lifeline")
    }

    pub fn scribe_lock(&self) -> PathBuf {
        self.state().join("scribe.lock")
    }

    pub fn scribe_lifeline(&self) -> PathBuf {
        self.state().join("scribe.lifeline")
    }

    /// Held while pages under `projects/` are written.
    pub fn pages_lock(&self) -> PathBuf {
        self.state().join("pages.lock")
    }

    /// Held during a model call that a cost limit applies to.
    pub fn paying_lock(&self) -> PathBuf {
        self.state().join("paying.lock")
    }

    pub fn spending_file(&self) -> PathBuf {
        self.state().join("spending.json")
    }

    pub(crate) fn spending_lock(&self) -> PathBuf {
        self.state().join("spending.lock")
    }

    /// The journal file that is being appended to.
    pub(crate) fn journal(&self) -> PathBuf {
        self.state().join("journal.jsonl")
    }

    /// Where hooks log their errors, one to a line, because they may not print.
    pub fn fault_log(&self) -> PathBuf {
        self.state().join("hook-errors.log")
    }

    /// The transcripts that hooks have asked to have imported.
    pub fn archive_queue(&self) -> PathBuf {
        self.state().join("to-archive")
    }

    pub fn archive_queue_lock(&self) -> PathBuf {
        self.state().join("to-archive.lock")
    }

    /// Held during the import that a new session starts. Its time is that of the last one.
    pub fn catch_up_lock(&self) -> PathBuf {
        self.state().join("catch-up.lock")
    }

    /// Says why, for as long as the imports that hooks start can archive nothing.
    pub fn archive_failure(&self) -> PathBuf {
        self.state().join("archive-failure")
    }

    /// A copy of the last config.json that loaded.
    pub(crate) fn last_config(&self) -> PathBuf {
        self.state().join("last-config.json")
    }

    /// The daemon holds a flock on this file and writes its process id there.
    pub fn daemon_pid_file(&self) -> PathBuf {
        self.state().join("daemon.pid")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.state().join("daemon.log")
    }

    /// What `install-hooks` changed in agents' settings.
    pub fn wiring_file(&self) -> PathBuf {
        self.state().join("wiring.json")
    }

    /// Cached model answers that draw on several sessions.
    pub fn shared_answers(&self) -> PathBuf {
        self.state().join("answers")
    }

    /// Which `redact_patterns` have been applied to the ledger, the journal and cached answers.
    pub(crate) fn patterns_stamp(&self) -> PathBuf {
        self.state().join("patterns")
    }

    pub(crate) fn sessions_state(&self) -> PathBuf {
        self.state().join("sessions")
    }

    /// All state about one session. Forgetting the session removes the folder.
    pub(crate) fn session_state(&self, session_id: &str) -> PathBuf {
        self.sessions_state().join(session_id)
    }

    /// Cached model answers about one session.
    pub fn session_answers(&self, session_id: &str) -> PathBuf {
        self.session_state(session_id).join("answers")
    }

    pub(crate) fn mark_file(&self, session_id: &SessionId) -> PathBuf {
        self.session_state(session_id.as_str()).join("mark.json")
    }

    pub(crate) fn scribe_files(&self, session_id: &str) -> ScribeFiles {
        let folder = self.session_state(session_id).join("scribe");
        ScribeFiles {
            progress: folder.join("progress.json"),
            request: folder.join("queued.json"),
            receipts: folder.join("receipts.jsonl"),
            folder,
        }
    }
}

/// The scribe's files about one session.
pub(crate) struct ScribeFiles {
    pub folder: PathBuf,
    pub progress: PathBuf,
    pub request: PathBuf,
    pub receipts: PathBuf,
}

/// `$DAYBOOK_LEDGER`, else `~/agent-sessions.md`. It is the only file outside the root.
pub fn ledger_path() -> Result<PathBuf> {
    let path = env_path("DAYBOOK_LEDGER").or_else(|| Some(user_home()?.join("agent-sessions.md")));
    let path = path.ok_or_else(|| Error::new("HOME is not set; name a file in DAYBOOK_LEDGER"))?;
    Ok(std::path::absolute(path)?)
}

/// The name that a full log is renamed to.
pub(crate) fn rotated(log: &Path) -> PathBuf {
    let mut name = log.as_os_str().to_owned();
    name.push(".1");
    name.into()
}
