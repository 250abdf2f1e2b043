//! Hiding every project but one.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::paths::{comparable, is_within};

use super::key::key;
use super::locate::{is_path, spellings};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

impl Catalog {
    /// The catalog of one project, or of all that is under a folder. Unlike `--project`, a name
    /// must match whole, so that `acme` does not let `acme-rival` in.
    pub fn confined_to(self, name: &str) -> Result<Self> {
        let folders = if is_path(name) { spellings(name) } else { Vec::new() };
        let keys: HashSet<String> = if is_path(name) {
            self.project_at(name).into_iter().collect()
        } else {
            let named = self.sessions().filter(|entry| is_called(entry, name));
            named.map(|entry| entry.project_key().to_owned()).collect()
        };
        if keys.len() > 1 {
            return Err(Error::new(format!("several projects are called '{name}'; give its path")));
        }
        let is_inside = |entry: &CatalogEntry| {
            let is_under = |folder| folders.iter().any(|above| is_within(folder, above));
            keys.contains(entry.project_key()) || entry.folder().is_some_and(is_under)
        };
        let inside = self.sessions().filter(|entry| is_inside(self.top(entry)));
        let ids: HashSet<String> = inside.map(|entry| entry.session.id.clone()).collect();
        let mut confined = Self::default();
        confined.entries = self.entries;
        confined.entries.retain(|entry| ids.contains(&entry.session.id));
        confined.is_confined = true;
        Ok(confined)
    }
}

fn is_called(entry: &CatalogEntry, name: &str) -> bool {
    let plain = |name: &str| comparable(name).to_lowercase();
    // Namesakes are told apart by the folders above them, as in `work/shop`.
    let is_own =
        |project: &str| format!("/{}", plain(project)).ends_with(&format!("/{}", plain(name)));
    entry.session.project.as_deref().is_some_and(is_own)
        || entry.project_key() == name
        || key(entry.folder()) == name
}
