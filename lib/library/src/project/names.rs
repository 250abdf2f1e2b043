//! The values of `--project`, and the sessions that they choose.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use base::paths::{comparable, is_within};
use base::text::project_matches;

use super::key::{key, names_folder};
use super::locate::{is_path, spellings};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

/// A name chooses the sessions whose folder has it, and all the sessions of a project that it names.
#[derive(Debug, Clone, Default)]
pub struct ProjectNames {
    typed: Vec<String>,
    /// The spellings of those that are paths.
    folders: Vec<String>,
    /// Those that may be any part of a path.
    parts: Vec<String>,
    /// The keys of the projects that are named.
    keys: OnceLock<HashSet<String>>,
}

impl ProjectNames {
    pub fn new(typed: Vec<String>) -> Self {
        let paths = typed.iter().filter(|name| is_path(name));
        let folders = paths.flat_map(|name| spellings(name)).collect();
        // The path of a folder does not choose another whose name only starts the same.
        let is_folder = |name: &&String| {
            is_path(name) && spellings(name).iter().any(|path| Path::new(path).is_dir())
        };
        let parts = typed.iter().filter(|name| !is_folder(name)).cloned().collect();
        Self { typed, folders, parts, keys: OnceLock::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.typed.is_empty()
    }

    /// Whether the folder alone shows that a session is chosen.
    pub(crate) fn has_folder(&self, folder: Option<&str>) -> bool {
        folder.is_some_and(|folder| self.folders.iter().any(|above| is_within(folder, above)))
            || self.parts.iter().any(|part| names_folder(part, folder))
    }

    pub(crate) fn has(&self, catalog: &Catalog, entry: &CatalogEntry) -> bool {
        self.keys.get_or_init(|| self.named_keys(catalog)).contains(entry.project_key())
            || self.has_folder(entry.session.cwd.as_deref())
    }

    fn named_keys(&self, catalog: &Catalog) -> HashSet<String> {
        let (paths, names): (Vec<&String>, _) = self.typed.iter().partition(|name| is_path(name));
        let mut keys: HashSet<String> =
            paths.into_iter().filter_map(|path| catalog.project_at(path)).collect();
        let mut seen = HashSet::new();
        for entry in
            catalog.sessions().filter(|entry| seen.insert((entry.folder(), entry.project_key())))
        {
            if names.iter().any(|name| names_project(name.trim_matches('…'), entry)) {
                keys.insert(entry.project_key().to_owned());
            }
        }
        keys
    }
}

/// Whether a name is part of the project's name, or is the key or the name of one of its checkouts.
fn names_project(name: &str, entry: &CatalogEntry) -> bool {
    let ends_path = |folder: &str| {
        comparable(folder).strip_suffix(&*comparable(name)).is_some_and(|rest| rest.ends_with('/'))
    };
    entry.session.project.as_deref().is_some_and(|project| project_matches(project, name))
        || entry.main_folder().is_some_and(ends_path)
        || entry.project_key() == name
        || (name.contains('-') && key(entry.folder()) == name)
}
