//! Giving every session its project's key and name, after the owner's aliases.

use std::collections::{HashMap, HashSet};

use base::paths::{comparable, is_windows_path, is_within, user_home};
use base::{id, text, time};

use super::grouping::{Place, places};
use super::key::key;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::config::Config;

/// Ends a chain of aliases that forms a loop.
const MAX_ALIAS_STEPS: usize = 8;

/// One project while it is being put together.
#[derive(Default)]
struct Group {
    /// The main folder that gives the project its key. An alias's own project has that of its first
    /// session.
    folder: String,
    key: String,
    name: String,
    /// What a name that two projects share is lengthened with, a part at a time from its end.
    long_name: String,
}

/// Sets `project`, `projectKey` and the main folder of every entry. A subagent has its parent's.
pub(crate) fn assign(catalog: &mut Catalog, config: &Config) {
    let is_top = |entry: &&CatalogEntry| {
        entry.folder().is_some() && std::ptr::eq(catalog.top(entry), *entry)
    };
    let mut sessions: Vec<&CatalogEntry> = catalog.sessions().filter(is_top).collect();
    sessions.sort_by_cached_key(|entry| {
        (entry.session.started.as_deref().and_then(time::recorded), &entry.session.id)
    });
    let places = places(&sessions);
    let (mut groups, mut group_of) = group(&places);
    lengthen_shared_names(&mut groups, &group_of);
    if !config.project_aliases.is_empty() {
        apply_aliases(config, &sessions, &places, &mut groups, &mut group_of);
        groups.iter_mut().for_each(Group::shorten_name);
        lengthen_shared_names(&mut groups, &group_of);
    }

    let indexes: HashMap<&str, usize> =
        sessions.iter().zip(0..).map(|(entry, index)| (&*entry.session.id, index)).collect();
    let assigned = |entry: &CatalogEntry| {
        let top = catalog.top(catalog.get(&entry.session.id)?);
        let index = *indexes.get(&*top.session.id)?;
        let Place { folder, remote } = places[index];
        Some((&groups[group_of[index]], folder.to_owned(), remote.map(str::to_owned)))
    };
    let assigned: Vec<_> = catalog.entries.iter().map(assigned).collect();
    for (entry, assigned) in catalog.entries.iter_mut().zip(assigned) {
        let (group, main, remote) = match assigned {
            Some((group, main, remote)) => (Some(group), Some(main), remote),
            None => (None, None, None),
        };
        entry.session.project = group.map(|group| group.name.clone());
        entry.session.project_key = group.map(|group| group.key.clone());
        entry.git.main = main.filter(|main| Some(main.as_str()) != entry.folder());
        entry.git.remote = remote;
        let own = entry.main_folder();
        entry.git.project_folder =
            group.map(|group| group.folder.clone()).filter(|folder| Some(folder.as_str()) != own);
    }
}

/// The groups, and the group of each place.
fn group(places: &[Place<'_>]) -> (Vec<Group>, Vec<usize>) {
    let (mut indexes, mut chosen) = (HashMap::new(), Vec::<&Place<'_>>::new());
    // The oldest folder names the project, unless a later one has the remote's name.
    let has_remotes_name = |place: &Place<'_>| {
        let name = |path| folder_name(path).to_lowercase();
        place.remote.is_some_and(|remote| name(remote) == name(place.folder))
    };
    let mut group_of = Vec::new();
    for place in places {
        let index = *indexes.entry(place.identity()).or_insert(chosen.len());
        match chosen.get_mut(index) {
            None => chosen.push(place),
            Some(first) if !has_remotes_name(first) && has_remotes_name(place) => *first = place,
            Some(_) => {}
        }
        group_of.push(index);
    }
    let mut keys = HashSet::new();
    let mut groups: Vec<Group> = Vec::new();
    for place in &chosen {
        let mut key = key(Some(place.folder));
        if !keys.insert(key.clone()) {
            key = format!("{key}--{}", id::short(&id::digest(place.identity().as_bytes())));
        }
        let long_name = comparable(place.folder).into_owned();
        groups.push(Group { folder: place.folder.to_owned(), key, long_name, ..Group::default() });
    }
    // One folder that has held several repositories cannot name them.
    let uses = count(groups.iter().map(|group| group.long_name.clone()));
    for (group, place) in groups.iter_mut().zip(chosen) {
        if uses[&group.long_name] > 1 {
            group.long_name = place.identity().into_owned();
        }
        group.shorten_name();
    }
    (groups, group_of)
}

impl Group {
    fn shorten_name(&mut self) {
        self.name = folder_name(&self.long_name).to_owned();
    }
}

/// A bare repository's name does not include `.git`.
fn folder_name(folder: &str) -> &str {
    let name = text::project_name(folder);
    name.strip_suffix(".git").filter(|name| !name.is_empty()).unwrap_or(name)
}

fn count(names: impl Iterator<Item = String>) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

/// Turns two projects named `api` into `acme/api` and `globex/api`.
fn lengthen_shared_names(groups: &mut [Group], group_of: &[usize]) {
    let in_use: HashSet<usize> = group_of.iter().copied().collect();
    for parts in 2.. {
        let uses = count(in_use.iter().map(|&index| groups[index].name.clone()));
        let mut has_changed = false;
        for &index in &in_use {
            let Group { name, long_name, .. } = &mut groups[index];
            let start = long_name.rmatch_indices('/').nth(parts - 1).map_or(0, |(at, _)| at + 1);
            if uses[name] > 1 && *name != long_name[start..] {
                long_name[start..].clone_into(name);
                has_changed = true;
            }
        }
        if !has_changed {
            break;
        }
    }
}

/// One side of an alias.
enum Alias {
    Folder(String),
    Name(String),
}

impl Alias {
    fn parse(text: &str) -> Self {
        match text.strip_prefix("~/").zip(user_home()) {
            Some((rest, home)) => Self::Folder(home.join(rest).to_string_lossy().into_owned()),
            None if text.starts_with('/') || is_windows_path(text) => Self::Folder(text.to_owned()),
            None => Self::Name(text.trim().to_owned()),
        }
    }

    fn text(&self) -> &str {
        let (Self::Folder(text) | Self::Name(text)) = self;
        text
    }

    fn covers(&self, entry: &CatalogEntry, place: &Place<'_>, group: &Group) -> bool {
        match self {
            Self::Folder(folder) => {
                entry.folder().into_iter().chain([place.folder]).any(|own| is_within(own, folder))
            }
            Self::Name(name) => *name == group.name || *name == group.key,
        }
    }
}

fn apply_aliases(
    config: &Config,
    sessions: &[&CatalogEntry],
    places: &[Place<'_>],
    groups: &mut Vec<Group>,
    group_of: &mut [usize],
) {
    let parse = |(from, to): (&String, &String)| (Alias::parse(from), Alias::parse(to));
    let mut aliases: Vec<_> = config.project_aliases.iter().map(parse).collect();
    aliases.retain(|(from, to)| !from.text().is_empty() && !to.text().is_empty());
    // The longest folder is the most specific.
    aliases.sort_by_key(|(from, _)| std::cmp::Reverse(from.text().len()));
    let original = group_of.to_vec();
    let covers = |alias: &Alias, index: usize| {
        alias.covers(sessions[index], &places[index], &groups[original[index]])
    };
    let alias_of = |index: usize| aliases.iter().position(|(from, _)| covers(from, index));
    // The alias at the end of each alias's chain, and a session of the project that it names.
    let named_session = |alias: usize| {
        let named = (0..sessions.len()).filter(|&index| covers(&aliases[alias].1, index));
        named.min_by_key(|&index| places[index].folder.len())
    };
    let resolve = |mut alias: usize| {
        for _ in 0..MAX_ALIAS_STEPS {
            match named_session(alias).and_then(alias_of) {
                Some(next) if next != alias => alias = next,
                _ => break,
            }
        }
        (alias, named_session(alias))
    };
    let targets: Vec<_> = (0..aliases.len()).map(resolve).collect();
    let moves: Vec<_> = (0..sessions.len()).map(|index| Some(targets[alias_of(index)?])).collect();
    let mut created = HashMap::new();
    for (index, target) in moves.into_iter().enumerate() {
        let Some((alias, named)) = target else { continue };
        let to = &aliases[alias].1;
        group_of[index] = match named {
            Some(named) => original[named],
            None => *created.entry(to.text()).or_insert_with(|| {
                let folder = match to {
                    Alias::Folder(folder) => folder,
                    Alias::Name(_) => places[index].folder,
                };
                let (key, long_name) = (key(Some(to.text())), comparable(to.text()).into_owned());
                groups.push(Group {
                    folder: folder.to_owned(),
                    key,
                    long_name,
                    ..Group::default()
                });
                groups.len() - 1
            }),
        };
    }
}
