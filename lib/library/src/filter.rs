//! Choosing sessions by project, folder, agent, title and time.

use std::path::PathBuf;

use base::{paths, time};
use jiff::Timestamp;
use records::session::Session;

use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::cache::text_file::TextReader;
use crate::document::{Class, Document};
use crate::project::names_folder;

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub projects: Vec<String>,
    pub roots: Vec<PathBuf>,
    pub agents: Vec<String>,
    /// In lower case.
    pub query: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub limit: Option<usize>,
    pub subagents: bool,
}

impl Filter {
    /// Whether a session's record passes. This does not check `roots`, which needs the session's
    /// text.
    pub fn passes(&self, session: &Session) -> bool {
        let recorded = |time: &Option<String>| time.as_deref().and_then(time::recorded);
        let in_project = |name: &String| names_folder(name, session.cwd.as_deref());
        let has_words = |query: &String| {
            [&session.title, &session.external_id]
                .into_iter()
                .flatten()
                .any(|text| text.to_lowercase().contains(query))
        };
        (self.projects.is_empty() || self.projects.iter().any(in_project))
            && (self.agents.is_empty() || self.agents.contains(&session.agent))
            && self.query.as_ref().is_none_or(has_words)
            && self.since.is_none_or(|since| {
                recorded(&session.updated).is_some_and(|updated| updated >= since)
            })
            && self.until.is_none_or(|until| {
                recorded(&session.started).is_some_and(|started| started <= until)
            })
    }

    /// Whether the filter could exclude any session.
    pub fn narrows(&self) -> bool {
        let lists = self.projects.len() + self.roots.len() + self.agents.len();
        lists > 0 || self.query.is_some() || self.since.or(self.until).is_some()
    }

    pub fn is_under_root(&self, path: &str) -> bool {
        let is_under = |path: &str| {
            self.roots.iter().any(|root| paths::is_within(path, &root.to_string_lossy()))
        };
        is_under(path) || (path.starts_with('/') && is_under(&paths::normalize(path)))
    }

    /// Whether a session passes. For `--root`, what its subagents touched counts as its own.
    pub fn accepts(&self, library: &Library, catalog: &Catalog, entry: &CatalogEntry) -> bool {
        let touches = |member: &CatalogEntry| {
            let is_under =
                |path: Document<'_>| self.is_under_root(&String::from_utf8_lossy(&path.text));
            let scan =
                library.scan_text(member, &mut TextReader::default(), |found: &mut bool, block| {
                    *found |= block.class == Class::Paths && block.documents().any(is_under);
                });
            // A session that cannot be read may be the wanted one, so it passes. The next stage
            // reports the error.
            scan.unwrap_or(true)
        };
        self.passes(&entry.session)
            && (self.roots.is_empty()
                || entry.folders().any(|folder| self.is_under_root(folder))
                || catalog.family(entry).into_iter().any(touches))
    }

    /// The sessions that a list shows, newest first.
    pub fn select<'a>(
        &'a self,
        library: &'a Library,
        catalog: &'a Catalog,
    ) -> impl Iterator<Item = &'a CatalogEntry> {
        // Rebuilding files also needs the subagents whose parent is not in the library.
        let is_orphan = |entry: &CatalogEntry| {
            !self.roots.is_empty() && catalog.top(entry).session.id == entry.session.id
        };
        let is_listed = move |entry: &&CatalogEntry| {
            !entry.is_empty()
                && (self.subagents || entry.session.parent.is_none() || is_orphan(entry))
        };
        catalog
            .sessions()
            .filter(is_listed)
            .filter(|entry| self.accepts(library, catalog, entry))
            .take(self.limit.unwrap_or(usize::MAX))
    }
}
