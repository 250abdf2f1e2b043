//! daybook's folder, and the private files inside it.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::paths::{env_path, user_home};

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
        let root = env_path("DAYBOOK_HOME").or_else(|| Some(user_home()?.join(".daybook")));
        root.map(Self::at)
            .ok_or_else(|| Error::new("HOME is not set; name a folder with --library"))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.json")
    }

    pub fn library(&self) -> PathBuf {
        self.root.join("library")
    }

    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    /// Notes about one session, such as cached answers. Forgetting the session removes the folder.
    pub fn session_state(&self, session_id: &str) -> PathBuf {
        self.state().join("sessions").join(session_id)
    }

    pub fn projects(&self) -> PathBuf {
        self.root.join("projects")
    }

    pub fn books(&self) -> PathBuf {
        self.root.join("books")
    }
}

/// A path from config.json. It may start with `~/`, and a relative one starts at daybook's folder.
pub fn configured_path(home: &Home, path: &Path) -> PathBuf {
    match path.strip_prefix("~").ok().zip(user_home()) {
        Some((rest, user)) => user.join(rest),
        None => home.root().join(path),
    }
}
