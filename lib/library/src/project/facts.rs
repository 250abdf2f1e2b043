//! What the catalog knows of a session's place in git.

use serde::{Deserialize, Serialize};

use super::Repository;
use crate::cache::entry::CatalogEntry;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct GitFacts {
    /// From git's files, when the session was kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<Box<Repository>>,
    /// The remote that the agent recorded for the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logged_remote: Option<String>,
    /// The remote that a git command printed in the session's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed_remote: Option<String>,
    /// The branches that it was on or committed to, besides the one in its record.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pull_requests: Vec<u64>,

    /// The main checkout, if that is not the session's folder. This and the fields after it depend
    /// on the other sessions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// The project's folder, if that is not the main checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_folder: Option<String>,
}

impl GitFacts {
    /// The remote that is certain for this very session.
    pub(crate) fn stated_remote(&self) -> Option<&str> {
        let on_disk = self.repository.as_ref().and_then(|repository| repository.remote.as_deref());
        on_disk.or(self.logged_remote.as_deref())
    }
}

impl CatalogEntry {
    /// The folder that it began in, with no final slash.
    pub(crate) fn folder(&self) -> Option<&str> {
        let cwd = self.session.cwd.as_deref().filter(|cwd| !cwd.is_empty())?;
        let folder = cwd.trim_end_matches('/');
        Some(if folder.is_empty() { "/" } else { folder })
    }

    /// The main checkout of its repository, or outside git its own folder.
    pub(crate) fn main_folder(&self) -> Option<&str> {
        self.git.main.as_deref().or(self.folder())
    }

    /// The folder that its project is named after.
    pub(crate) fn project_folder(&self) -> Option<&str> {
        self.git.project_folder.as_deref().or(self.main_folder())
    }

    /// The top of the checkout that it ran in, as far as that is known.
    pub fn checkout(&self) -> Option<&str> {
        if let Some(repository) = &self.git.repository {
            return Some(&repository.checkout);
        }
        let (folder, main) = (self.folder()?, self.main_folder()?);
        let is_subfolder = base::paths::is_within(folder, main)
            && super::grouping::without_worktree(folder) == folder;
        Some(if is_subfolder { main } else { folder })
    }

    /// Its project's key. The sessions that have no folder share one.
    pub fn project_key(&self) -> &str {
        self.session.project_key.as_deref().unwrap_or(super::key::NO_FOLDER)
    }
}
