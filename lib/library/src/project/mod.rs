//! Sorting sessions into projects, and finding the project that a person means.

mod confine;
mod facts;
mod files;
mod grouping;
mod key;
mod layout;
mod locate;
mod names;
mod naming;
mod repository;

pub(crate) use facts::GitFacts;
pub(crate) use files::WantedFile;
pub use files::{Checkout, Relation, before_suffix, plain_path};
pub use key::key;
use key::names_folder;
use locate::is_path;
pub(crate) use locate::{key_of_folder, landmarks};
pub use names::ProjectNames;
pub(crate) use naming::assign;
pub(crate) use repository::{Repository, remote_name};
pub use repository::{branch_of, checkout_of};

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use base::error::{Error, Result};
use base::{text, time};

use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::home::Home;

const MAX_CANDIDATES_LISTED: usize = 10;

/// The sessions of one repository, or outside git, of one folder.
#[derive(Debug, Clone)]
pub struct Project<'a> {
    pub key: String,
    /// The checkout that it is named after.
    pub folder: Option<&'a str>,
    /// Oldest first, without subagents. A session's number is its place here, from 1.
    pub sessions: Vec<&'a CatalogEntry>,
}

impl<'a> Project<'a> {
    /// The name of its main page.
    pub const CHRONICLE: &'static str = "chronicle.md";

    /// Every project, the one with the latest activity first.
    pub fn all(catalog: &'a Catalog) -> Vec<Self> {
        let mut by_key: HashMap<&str, Vec<&CatalogEntry>> = HashMap::new();
        for entry in catalog.sessions() {
            if !entry.is_empty() && entry.session.parent.is_none() {
                by_key.entry(entry.project_key()).or_default().push(entry);
            }
        }
        let project = |(key, mut sessions): (&str, Vec<&'a CatalogEntry>)| {
            // A fork has its original's start time. The id breaks the tie, because it does not
            // change as either grows.
            sessions.sort_by_cached_key(|entry| {
                (entry.session.started.as_deref().and_then(time::recorded), &entry.session.id)
            });
            let folder = sessions.first().and_then(|entry| entry.project_folder());
            Self { key: key.to_owned(), folder, sessions }
        };
        let mut projects: Vec<Self> = by_key.into_iter().map(project).collect();
        projects.sort_by_cached_key(|project| {
            (Reverse(project.latest().and_then(|entry| entry.updated_at)), project.key.clone())
        });
        projects
    }

    /// The one project that has this key, path, name or part of a name, else the current folder's.
    pub fn find(catalog: &'a Catalog, name: Option<&str>) -> Result<Self> {
        let projects = Self::all(catalog);
        let name = name.filter(|name| !name.is_empty()).unwrap_or(".");
        let is_path = is_path(name);
        // A narrow list shows only the end of a key.
        let cut = name.strip_prefix('…');
        let matching = |test: &dyn Fn(&Self) -> bool| {
            let found: Vec<_> = projects.iter().filter(|project| test(project)).collect();
            if found.is_empty() { None } else { Some(found) }
        };
        let by_path =
            || catalog.project_around(name).and_then(|key| matching(&|project| project.key == key));
        let by_folder =
            |test: &dyn Fn(Option<&str>) -> bool| matching(&|project| project.folders().any(test));
        let is_alike = |project: &Self| {
            let own = text::project_name(project.name());
            text::project_matches(own, name) && text::project_matches(name, own)
        };
        let as_path = if is_path { by_path() } else { None };
        let found = as_path
            .or_else(|| matching(&|project| project.key == name))
            .or_else(|| matching(&|project| project.name() == name))
            .or_else(|| by_folder(&|folder| key(folder) == name))
            .or_else(|| matching(&|project| text::project_name(project.name()) == name))
            .or_else(|| by_folder(&|folder| folder.map(text::project_name) == Some(name)))
            .or_else(|| by_folder(&|folder| cut.is_some_and(|end| key(folder).ends_with(end))))
            .or_else(|| matching(&|project| !is_path && is_alike(project)))
            .or_else(|| by_folder(&|folder| !is_path && names_folder(name, folder)))
            .or_else(|| {
                matching(&|project| !is_path && text::project_matches(project.name(), name))
            })
            .or_else(|| if name.contains('/') { by_path() } else { None });
        match found.as_deref() {
            Some([project]) => Ok((*project).clone()),
            Some(several) => Err(Error::new(format!(
                "'{name}' is ambiguous: {} projects match; give one of these keys:{}",
                several.len(),
                list_keys(several.iter().copied())
            ))),
            None if projects.is_empty() => {
                Err(Error::new("the library has no sessions; run 'daybook import'"))
            }
            None if name == "." => Err(Error::new(format!(
                "no session began in this folder; name a project, such as:{}",
                list_keys(projects.iter())
            ))),
            None => Err(Error::new(format!(
                "no project matches '{name}'; see 'daybook query projects'"
            ))),
        }
    }

    /// Its name, or its key if it has no folder.
    pub fn name(&self) -> &str {
        let name = self.sessions.first().and_then(|entry| entry.session.project.as_deref());
        name.unwrap_or(&self.key)
    }

    /// Its own folder, and each folder that a session began in.
    fn folders(&self) -> impl Iterator<Item = Option<&'a str>> {
        let folders = self.sessions.iter().map(|entry| entry.folder());
        folders.chain([self.folder]).collect::<BTreeSet<_>>().into_iter()
    }

    /// The session that was active last.
    pub fn latest(&self) -> Option<&'a CatalogEntry> {
        self.sessions.iter().copied().max_by_key(|entry| entry.updated_at)
    }

    pub fn numbered(&self) -> impl DoubleEndedIterator<Item = (usize, &'a CatalogEntry)> {
        self.sessions.iter().enumerate().map(|(index, entry)| (index + 1, *entry))
    }

    /// The folder of its pages.
    pub fn pages(&self, home: &Home) -> PathBuf {
        home.projects().join(&self.key)
    }
}

fn list_keys<'p, 'a: 'p>(projects: impl Iterator<Item = &'p Project<'a>>) -> String {
    projects.take(MAX_CANDIDATES_LISTED).map(|project| format!("\n  {}", project.key)).collect()
}
