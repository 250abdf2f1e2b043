//! Deciding which sessions belong to one repository.
//!
//! A session has a main folder, and perhaps a remote. Sessions with the same remote are one project,
//! and so are those with the same main folder and no remote. No rule joins two remotes, so a folder
//! that is used for one repository after another cannot merge them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use base::paths::comparable;
use base::text::project_name;

use super::Repository;
use super::layout::{Layout, layout, upwards};
use crate::cache::entry::CatalogEntry;

/// Where one session ran.
#[derive(Debug, Clone)]
pub(super) struct Place<'a> {
    /// The main checkout, or outside git the session's own folder, as it was recorded.
    pub folder: &'a str,
    pub remote: Option<&'a str>,
}

impl Place<'_> {
    /// The same for all the sessions of one repository.
    pub fn identity(&self) -> Cow<'_, str> {
        comparable(self.remote.unwrap_or(self.folder))
    }
}

/// The place of each session. They all have a folder, and come oldest first.
pub(super) fn places<'a>(sessions: &[&'a CatalogEntry]) -> Vec<Place<'a>> {
    let folders = MainFolders::of(sessions);
    let mut places: Vec<Place<'a>> = (sessions.iter())
        .map(|entry| Place { folder: folders.of_session(entry), remote: entry.git.stated_remote() })
        .collect();
    let by_folder = by_folder(&places);
    follow_moves(sessions, &by_folder, &mut places);
    for indexes in self::by_folder(&places).values() {
        share_remotes(sessions, indexes, &mut places);
    }
    places
}

fn cwd(entry: &CatalogEntry) -> &str {
    entry.folder().unwrap_or_default()
}

fn by_folder<'a>(places: &[Place<'a>]) -> HashMap<Cow<'a, str>, Vec<usize>> {
    let mut indexes: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, place) in places.iter().enumerate() {
        indexes.entry(comparable(place.folder)).or_default().push(index);
    }
    indexes
}

/// Gives each session the latest folder and remote of its checkout. One that git's files were not
/// read for goes with the next session in its folder that they were read for.
fn follow_moves<'a>(
    sessions: &[&'a CatalogEntry],
    by_folder: &HashMap<Cow<'a, str>, Vec<usize>>,
    places: &mut [Place<'a>],
) {
    let fingerprint =
        |index: usize| sessions[index].git.repository.as_ref()?.fingerprint.as_deref();
    let mut latest: HashMap<&str, Place<'a>> = HashMap::new();
    for (index, place) in places.iter().enumerate() {
        if let Some(fingerprint) = fingerprint(index) {
            let remote = place.remote.or_else(|| latest.get(fingerprint)?.remote);
            latest.insert(fingerprint, Place { remote, ..*place });
        }
    }
    for indexes in by_folder.values() {
        let mut next = indexes.iter().rev().find_map(|&index| fingerprint(index));
        for &index in indexes.iter().rev() {
            next = fingerprint(index).or(next);
            let has_only_remote = fingerprint(index).is_none() && places[index].remote.is_some();
            if let Some(place) = next.and_then(|next| latest.get(next))
                && !has_only_remote
            {
                places[index] = place.clone();
            }
        }
    }
}

/// Gives the sessions of one folder that have no remote that of the next one that has. If none has,
/// they get the one that git printed most often.
fn share_remotes<'a>(sessions: &[&'a CatalogEntry], indexes: &[usize], places: &mut [Place<'a>]) {
    let most_printed = || {
        let mut counts: BTreeMap<&'a str, usize> = BTreeMap::new();
        let printed =
            indexes.iter().filter_map(|&index| sessions[index].git.printed_remote.as_deref());
        printed.for_each(|remote| *counts.entry(remote).or_default() += 1);
        counts.into_iter().min_by_key(|&(_, count)| Reverse(count)).map(|(remote, _)| remote)
    };
    let mut next =
        indexes.iter().rev().find_map(|&index| places[index].remote).or_else(most_printed);
    for &index in indexes.iter().rev() {
        next = places[index].remote.or(next);
        places[index].remote = next;
    }
}

/// Finds the main folder of a session that git's files were not read for. The maps' keys are
/// comparable spellings.
#[derive(Default)]
struct MainFolders<'a> {
    /// The main folder of each checkout that git's files were read for.
    checkouts: HashMap<Cow<'a, str>, &'a str>,
    /// The folders that a log shows to be in git.
    in_git: HashMap<Cow<'a, str>, &'a str>,
    /// The remotes that were logged in each folder or under it.
    remotes: HashMap<String, HashSet<&'a str>>,
    /// The folders that have each name.
    by_name: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> MainFolders<'a> {
    fn of(sessions: &[&'a CatalogEntry]) -> Self {
        let mut known = Self::default();
        let mut seen = HashSet::new();
        for entry in sessions {
            let remote = entry.git.stated_remote().or(entry.git.printed_remote.as_deref());
            let folder = match entry.git.repository.as_deref() {
                Some(Repository { checkout, main, .. }) => {
                    known.checkouts.insert(comparable(checkout), main);
                    known.checkouts.insert(comparable(main), main);
                    main
                }
                None => without_worktree(cwd(entry)),
            };
            let is_in_git = entry.session.branch.is_some() || folder != cwd(entry);
            if !seen.insert((folder, remote, is_in_git)) {
                continue;
            }
            if is_in_git || remote.is_some() {
                known.in_git.entry(comparable(folder)).or_insert(folder);
            }
            for above in upwards(&comparable(folder)) {
                known.remotes.entry(above.to_owned()).or_default().extend(remote);
            }
            if layout(&comparable(folder)).is_none() {
                known.by_name.entry(project_name(folder)).or_default().insert(folder);
            }
        }
        known
    }

    fn of_session(&self, entry: &'a CatalogEntry) -> &'a str {
        if let Some(repository) = &entry.git.repository {
            return &repository.main;
        }
        let folder = without_worktree(cwd(entry));
        let spelling = comparable(folder);
        if let Some(main) = upwards(&comparable(cwd(entry))).find_map(|up| self.checkouts.get(up)) {
            return main;
        }
        if let Some(Layout::Pooled(names)) = layout(&spelling) {
            let named = names.split('/').take(2).find_map(|name| self.by_name.get(name));
            let only = named.filter(|folders| folders.len() == 1).and_then(|one| one.iter().next());
            return only.copied().unwrap_or(folder);
        }
        // A folder with a remote of its own, under one that holds several, is a nested repository.
        let remotes = |folder: &str| self.remotes.get(folder).map_or(0, HashSet::len);
        let is_own = |above: &&str| remotes(&spelling) == 0 || remotes(above) == remotes(&spelling);
        let tops = upwards(&spelling).take_while(is_own).filter_map(|above| self.in_git.get(above));
        let top = tops.last().copied().unwrap_or(folder);
        self.checkouts.get(&comparable(top)).copied().unwrap_or(top)
    }
}

/// The checkout that a worktree's path names, in the path's own spelling. Any other folder is
/// returned as it is.
pub(super) fn without_worktree(folder: &str) -> &str {
    // Each separator is one byte, so a length in this spelling holds for the original too.
    let with_slashes = if base::paths::is_windows_path(folder) {
        Cow::Owned(folder.replace('\\', "/"))
    } else {
        Cow::Borrowed(folder)
    };
    match layout(&with_slashes) {
        Some(Layout::Main(main)) => &folder[..main.len()],
        _ => folder,
    }
}
