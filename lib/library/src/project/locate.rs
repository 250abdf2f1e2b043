//! Finding the project that a folder on this machine belongs to, though no session ran in it.

use std::collections::HashMap;
use std::path::Path;

use base::paths::{comparable, env_path, user_home};
use serde::{Deserialize, Serialize};

use super::Repository;
use super::grouping::without_worktree;
use super::layout::upwards;
use crate::cache::catalog::Catalog;

/// A folder, a remote or a checkout's fingerprint, with the project of its latest session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Landmark {
    /// This field comes first, so that a line can be found without parsing the others.
    pub landmark: String,
    pub key: String,
    /// The remote that the session is known to have had.
    pub remote: Option<String>,
}

pub(crate) fn landmarks(catalog: &Catalog) -> HashMap<String, Landmark> {
    let mut found = HashMap::new();
    for entry in catalog.sessions().filter(|entry| entry.session.parent.is_none()) {
        let Some(key) = &entry.session.project_key else { continue };
        let repository = entry.git.repository.as_ref();
        let names = [
            entry.folder(),
            entry.main_folder(),
            repository.map(|repository| &*repository.checkout),
            repository.and_then(|repository| repository.fingerprint.as_deref()),
            entry.git.remote.as_deref(),
        ];
        for name in names.into_iter().flatten().map(comparable) {
            if !found.contains_key(&*name) {
                let remote = entry.git.stated_remote().map(str::to_owned);
                let landmark = Landmark { landmark: name.to_string(), key: key.clone(), remote };
                found.insert(name.into_owned(), landmark);
            }
        }
    }
    found
}

/// The key of a folder's project. Outside git, only a session in that very folder gives it one.
pub(crate) fn key_of_folder(
    folder: &str,
    look_up: &dyn Fn(&str) -> Option<Landmark>,
) -> Option<String> {
    let Some(repository) = Repository::holding(folder) else {
        let folders = [folder, without_worktree(folder)];
        return folders.into_iter().find_map(|folder| Some(look_up(&comparable(folder))?.key));
    };
    let (folder, checkout) = (comparable(folder), comparable(&repository.checkout));
    let main = comparable(&repository.main);
    let folders = upwards(&folder).take_while(|above| above.len() >= checkout.len());
    // The folder may have held another repository then.
    let is_same_repository = |known: &Landmark| {
        known.remote.is_none() || repository.remote.is_none() || known.remote == repository.remote
    };
    let by_folder = folders.chain([&*main]).filter_map(look_up).find(is_same_repository);
    let mut identities = repository.fingerprint.iter().chain(&repository.remote);
    let found = by_folder.or_else(|| identities.find_map(|name| look_up(&comparable(name))));
    found.map(|known| known.key)
}

/// A typed path as logs may spell it. They mostly hold resolved paths, but the folder may be gone,
/// or have been reached by a link.
pub(crate) fn spellings(typed: &str) -> Vec<String> {
    if base::paths::is_windows_path(typed) {
        return vec![typed.to_owned()];
    }
    let path = match Path::new(typed).strip_prefix("~").ok().zip(user_home()) {
        Some((rest, home)) => home.join(rest),
        None => typed.into(),
    };
    let through_links = if typed == "." { env_path("PWD") } else { None };
    let all =
        [base::paths::resolve_links(&path).ok(), std::path::absolute(&path).ok(), through_links];
    let mut all: Vec<String> =
        all.iter().flatten().map(|path| path.to_string_lossy().into()).collect();
    all.dedup();
    all
}

/// Whether a name for a project is a path, and not a part of one.
pub(crate) fn is_path(name: &str) -> bool {
    name.starts_with(['/', '~'])
        || base::paths::is_windows_path(name)
        || name.split('/').any(|part| matches!(part, "." | ".."))
}

impl Catalog {
    /// The key of the project that a folder on this machine is a checkout of, or is in a checkout of.
    pub(crate) fn project_at(&self, typed: &str) -> Option<String> {
        let landmarks = landmarks(self);
        let look_up = |name: &str| landmarks.get(name).cloned();
        spellings(typed).iter().find_map(|folder| key_of_folder(folder, &look_up))
    }

    /// Like `project_at`, or else the nearest project above the folder. One in the home folder or in
    /// `/` does not count.
    pub(crate) fn project_around(&self, typed: &str) -> Option<String> {
        self.project_at(typed).or_else(|| {
            let landmarks = landmarks(self);
            spellings(typed).iter().find_map(|folder| {
                upwards(&comparable(folder))
                    .find_map(|above| Some(landmarks.get(above)?.key.clone()))
            })
        })
    }
}
