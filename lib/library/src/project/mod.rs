//! Sorting sessions into projects, and finding the project that a person means.

mod key;

pub use key::key;
pub(crate) use key::names_folder;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::paths::{env_path, is_same, user_home};
use base::{text, time};

use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::home::Home;

const MAX_CANDIDATES_LISTED: usize = 10;

/// The sessions that began in one folder.
#[derive(Debug, Clone)]
pub struct Project<'a> {
    pub key: String,
    pub folder: Option<&'a str>,
    /// Oldest first, without subagents. A session's number is its place here, from 1.
    pub sessions: Vec<&'a CatalogEntry>,
}

impl<'a> Project<'a> {
    /// The name of its main page.
    pub const CHRONICLE: &'static str = "chronicle.md";

    /// Every project, the one with the latest activity first.
    pub fn all(catalog: &'a Catalog) -> Vec<Self> {
        let mut by_folder: HashMap<Option<&str>, Vec<&CatalogEntry>> = HashMap::new();
        for entry in catalog.sessions() {
            if !entry.is_empty() && entry.session.parent.is_none() {
                by_folder.entry(folder_of(entry)).or_default().push(entry);
            }
        }
        let project = |(folder, mut sessions): (_, Vec<&'a CatalogEntry>)| {
            // A fork has its original's start time. The id breaks the tie, because it does not
            // change as either grows.
            sessions.sort_by_cached_key(|entry| {
                (entry.session.started.as_deref().and_then(time::recorded), &entry.session.id)
            });
            Self { key: key(folder), folder, sessions }
        };
        let mut projects: Vec<Self> = by_folder.into_iter().map(project).collect();
        projects.sort_by_cached_key(|project| {
            (Reverse(project.latest().and_then(|entry| entry.updated_at)), project.key.clone())
        });
        projects
    }

    /// The one project that has this key, path, name or part of a name, else the current folder's.
    pub fn find(catalog: &'a Catalog, name: Option<&str>) -> Result<Self> {
        let projects = Self::all(catalog);
        let name = name.filter(|name| !name.is_empty()).unwrap_or(".");
        let is_path = name.starts_with(['/', '~']) || name.split('/').any(is_dots);
        // A narrow list shows only the end of a key.
        let cut = name.strip_prefix('…');
        let matching = |test: &dyn Fn(&Self) -> bool| {
            let found: Vec<_> = projects.iter().filter(|project| test(project)).collect();
            if found.is_empty() { None } else { Some(found) }
        };
        let by_path = || nearest_project(&projects, name).map(|project| vec![project]);
        let is_alike = |project: &Self| {
            text::project_matches(project.name(), name)
                && text::project_matches(name, project.name())
        };
        let as_path = if is_path { by_path() } else { None };
        let found = as_path
            .or_else(|| matching(&|project| project.key == name))
            .or_else(|| matching(&|project| project.name() == name))
            .or_else(|| matching(&|project| cut.is_some_and(|end| project.key.ends_with(end))))
            .or_else(|| matching(&|project| !is_path && is_alike(project)))
            .or_else(|| matching(&|project| !is_path && names_folder(name, project.folder)))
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

    /// The last part of its folder, or its key if it has no folder.
    pub fn name(&self) -> &str {
        self.folder.map_or(&self.key, text::project_name)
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

fn folder_of(entry: &CatalogEntry) -> Option<&str> {
    let cwd = entry.session.cwd.as_deref().filter(|cwd| !cwd.is_empty())?;
    let folder = cwd.trim_end_matches('/');
    Some(if folder.is_empty() { "/" } else { folder })
}

fn is_dots(part: &str) -> bool {
    matches!(part, "." | "..")
}

/// The project in a folder, or the nearest one above it. A project in the home folder or in `/`
/// matches only that folder itself.
fn nearest_project<'p, 'a>(projects: &'p [Project<'a>], typed: &str) -> Option<&'p Project<'a>> {
    let home = user_home();
    let path = match Path::new(typed).strip_prefix("~").ok().zip(home.as_ref()) {
        Some((rest, home)) => home.join(rest),
        None => typed.into(),
    };
    // Logs mostly hold resolved paths, but the folder may be gone, or have been reached by a link.
    let through_links = if typed == "." { env_path("PWD") } else { None };
    let spellings = [path.canonicalize().ok(), std::path::absolute(&path).ok(), through_links];
    spellings.iter().flatten().find_map(|path| {
        let is_too_wide =
            |folder: &Path| folder.parent().is_none() || Some(folder) == home.as_deref();
        let above = path.ancestors().skip(1).take_while(|folder| !is_too_wide(folder));
        std::iter::once(path.as_path()).chain(above).find_map(|folder| {
            let is_here = |known: &str| is_same(known, &folder.to_string_lossy());
            projects.iter().find(|project| project.folder.is_some_and(is_here))
        })
    })
}

fn list_keys<'p, 'a: 'p>(projects: impl Iterator<Item = &'p Project<'a>>) -> String {
    projects.take(MAX_CANDIDATES_LISTED).map(|project| format!("\n  {}", project.key)).collect()
}
