//! Telling that paths in different checkouts name the same file.

use std::path::Path;

use base::paths::{comparable, is_same, is_windows_path, is_within, normalize};
use base::text::project_name;

use super::grouping::without_worktree;
use super::locate::{is_path, spellings};
use super::repository::{Repository, checkout_of};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

/// A recorded path in one spelling, with no `.` or `..`.
pub fn plain_path(path: &str) -> String {
    let path = comparable(path);
    if path.starts_with('/') || is_windows_path(&path) {
        let plain = normalize(&path);
        return plain[usize::from(is_windows_path(&path))..].to_owned();
    }
    path.trim_start_matches("./").to_owned()
}

/// What comes before `end` in a path, if the path ends with those whole names.
pub fn before_suffix<'a>(path: &'a str, end: &str) -> Option<&'a str> {
    match path.strip_suffix(end)? {
        "" => Some(""),
        before => before.strip_suffix('/'),
    }
}

/// A value of `--file`.
#[derive(Debug, Clone)]
pub(crate) struct WantedFile {
    /// The end of its path, or if a whole path was given, each spelling of that.
    ends: Vec<String>,
    /// For a whole path in a checkout, the project's key and the path within the checkout.
    in_project: Option<(String, String)>,
}

impl WantedFile {
    pub fn new(typed: &str, catalog: &Catalog) -> Self {
        if !is_path(typed) {
            return Self { ends: vec![plain_path(typed)], in_project: None };
        }
        let paths = spellings(typed);
        let in_project = paths.iter().find_map(|path| {
            let on_disk = checkout_of(Path::new(path)).and_then(Path::to_str);
            let recorded = catalog.sessions().filter_map(|entry| entry.checkout());
            let holding = on_disk.into_iter().chain(recorded).filter(|top| is_within(path, top));
            let checkout = holding.max_by_key(|top| top.len())?;
            let inside = plain_path(path).get(plain_path(checkout).len() + 1..)?.to_owned();
            Some((catalog.project_at(checkout)?, inside))
        });
        let mut ends: Vec<String> = paths.iter().map(|path| plain_path(path)).collect();
        // Such as `/src/cart.py`, which can only be the end of a path.
        ends.extend(typed.strip_prefix('/').map(plain_path));
        Self { ends, in_project }
    }

    /// Whether it is this file, which this session changed.
    pub fn is(&self, path: &str, entry: &CatalogEntry) -> bool {
        let path = plain_path(path);
        let is_in_project = |(key, inside): &(String, String)| {
            key == entry.project_key()
                && before_suffix(&path, inside).is_some_and(|top| entry.has_checkout_at(top))
        };
        self.ends.iter().any(|end| before_suffix(&path, end).is_some())
            || self.in_project.as_ref().is_some_and(is_in_project)
    }
}

impl CatalogEntry {
    /// Whether a folder is the top of the session's checkout, or of a worktree beside or inside it.
    fn has_checkout_at(&self, folder: &str) -> bool {
        let Some((top, main)) = self.checkout().zip(self.main_folder()) else { return false };
        let is_worktree = |folder| without_worktree(folder) != folder;
        let is_subfolder = is_within(folder, top) && is_worktree(top);
        is_within(top, folder)
            || is_same(folder, main)
            || (is_worktree(folder) && is_same(without_worktree(folder), main) && !is_subfolder)
    }
}

/// A checkout on this machine, or a folder outside git.
pub struct Checkout {
    top: String,
    project: Option<String>,
    remote: Option<String>,
}

/// How a folder that a session wrote in stands to a [`Checkout`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Unrelated,
    /// Only the content of its files can tell.
    Unknown,
    /// It is this checkout, or another of the same repository.
    Same,
}

impl Checkout {
    pub fn at(top: &Path, catalog: &Catalog) -> Self {
        let top = top.to_string_lossy().into_owned();
        let remote = Repository::holding(&top).and_then(|repository| repository.remote);
        Self { project: catalog.project_at(&top), remote, top }
    }

    /// `entry` is the session's, if it is in the library.
    pub fn relation(&self, folder: &str, entry: Option<&CatalogEntry>) -> Relation {
        if is_same(folder, &self.top) {
            return Relation::Same;
        }
        let Some(entry) = entry else { return Relation::Unknown };
        let is_in_own_checkout = entry.checkout().is_some_and(|top| is_within(folder, top));
        let is_same_project = self.project.as_deref() == Some(entry.project_key());
        // A fork has another remote, but nearly always the same name. A local remote may have any
        // name, and a clone that the library does not know may be of a repository that was renamed.
        let remotes = self.remote.as_deref().zip(entry.git.remote.as_deref());
        let is_hosted = |remote: &str| !remote.starts_with('/');
        let has_other_remote = self.project.is_some()
            && remotes.is_some_and(|(own, other)| {
                is_hosted(own) && is_hosted(other) && project_name(own) != project_name(other)
            });
        if is_same_project && entry.has_checkout_at(folder) {
            Relation::Same
        } else if is_in_own_checkout && (is_same_project || has_other_remote) {
            Relation::Unrelated
        } else {
            Relation::Unknown
        }
    }
}
