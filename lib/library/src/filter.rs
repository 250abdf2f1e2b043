//! Choosing sessions by project, folder, agent, title, time, branch, file and pull request.

use std::path::PathBuf;
use std::sync::OnceLock;

use base::{paths, time};
use jiff::Timestamp;
use records::session::Session;
use records::work::{ChangeKind, Work};

use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::cache::text_file::TextReader;
use crate::document::{Class, Document, Kind};
use crate::project::{ProjectNames, WantedFile};

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub projects: ProjectNames,
    pub roots: Vec<PathBuf>,
    pub agents: Vec<String>,
    pub branches: Vec<String>,
    pub files: FileNames,
    pub pull_requests: Vec<u64>,
    /// In lower case.
    pub query: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub limit: Option<usize>,
    pub subagents: bool,
}

/// The values of `--file`.
#[derive(Debug, Clone, Default)]
pub struct FileNames {
    typed: Vec<String>,
    wanted: OnceLock<Vec<WantedFile>>,
}

impl FileNames {
    pub fn new(typed: Vec<String>) -> Self {
        Self { typed, wanted: OnceLock::new() }
    }

    /// Whether this session or a subagent of it changed one of them.
    fn changed_by(&self, library: &Library, catalog: &Catalog, entry: &CatalogEntry) -> bool {
        let resolve = || self.typed.iter().map(|typed| WantedFile::new(typed, catalog)).collect();
        let wanted = self.wanted.get_or_init(resolve);
        let is_wanted = |path: &str| wanted.iter().any(|file| file.is(path, entry));
        let changes = |work: &Work| match work {
            Work::Change(change) => match &change.kind {
                ChangeKind::From(source) => is_wanted(source) || is_wanted(&change.path),
                _ => is_wanted(&change.path),
            },
            _ => false,
        };
        catalog.family(entry).into_iter().any(|member| {
            // As for `--root`, a session that cannot be read passes.
            let found = library.work_of(member, &mut TextReader::default(), &changes);
            found.map_or(true, |found| !found.is_empty())
        })
    }
}

impl Filter {
    /// Whether a session that is not in the library passes, as far as its record shows. This does not
    /// check `roots`.
    pub fn passes(&self, session: &Session) -> bool {
        (self.projects.is_empty() || self.projects.has_folder(session.cwd.as_deref()))
            && (self.branches.is_empty()
                || session.branch.iter().any(|name| self.branches.contains(name)))
            && !self.needs_library()
            && self.passes_record(session)
    }

    /// Whether it chooses by what a session did, which `passes` cannot tell.
    pub fn needs_library(&self) -> bool {
        !self.files.typed.is_empty() || !self.pull_requests.is_empty()
    }

    fn passes_record(&self, session: &Session) -> bool {
        let recorded = |time: &Option<String>| time.as_deref().and_then(time::recorded);
        let has_words = |query: &String| {
            [&session.title, &session.external_id]
                .into_iter()
                .flatten()
                .any(|text| text.to_lowercase().contains(query))
        };
        (self.agents.is_empty() || self.agents.contains(&session.agent))
            && self.query.as_ref().is_none_or(has_words)
            && self.since.is_none_or(|since| {
                recorded(&session.updated).is_some_and(|updated| updated >= since)
            })
            && self.until.is_none_or(|until| {
                recorded(&session.started).is_some_and(|started| started <= until)
            })
    }

    pub fn is_in_period(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time <= until)
    }

    /// Whether the filter could exclude any session.
    pub fn narrows(&self) -> bool {
        let lists = self.roots.len() + self.agents.len() + self.branches.len();
        lists > 0
            || !self.projects.is_empty()
            || self.needs_library()
            || self.query.is_some()
            || self.since.or(self.until).is_some()
    }

    pub fn is_under_root(&self, path: &str) -> bool {
        let is_under = |path: &str| {
            self.roots.iter().any(|root| paths::is_within(path, &root.to_string_lossy()))
        };
        is_under(path) || (path.starts_with('/') && is_under(&paths::normalize(path)))
    }

    /// Whether a session passes. What its subagents did counts as its own.
    pub fn accepts(&self, library: &Library, catalog: &Catalog, entry: &CatalogEntry) -> bool {
        let touches = |member: &CatalogEntry| {
            let is_under = |path: Document<'_>| {
                path.kind == Kind::Path && self.is_under_root(&String::from_utf8_lossy(&path.text))
            };
            let scan =
                library.scan_text(member, &mut TextReader::default(), |found: &mut bool, block| {
                    *found |= block.class == Class::Paths && block.documents().any(is_under);
                });
            // A session that cannot be read may be the wanted one, so it passes. The next stage
            // reports the error.
            scan.unwrap_or(true)
        };
        let in_family =
            |test: &dyn Fn(&CatalogEntry) -> bool| catalog.family(entry).into_iter().any(test);
        let is_on_branch = |member: &CatalogEntry| {
            let mut branches = member.session.branch.iter().chain(&member.git.branches);
            branches.any(|name| self.branches.contains(name))
        };
        let has_pull_request = |member: &CatalogEntry| {
            member.git.pull_requests.iter().any(|number| self.pull_requests.contains(number))
        };
        self.passes_record(&entry.session)
            && (self.projects.is_empty() || self.projects.has(catalog, entry))
            && (self.branches.is_empty() || in_family(&is_on_branch))
            && (self.pull_requests.is_empty() || in_family(&has_pull_request))
            && (self.files.typed.is_empty() || self.files.changed_by(library, catalog, entry))
            && (self.roots.is_empty()
                || entry.folders().any(|folder| self.is_under_root(folder))
                || in_family(&touches))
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
            let is_main = entry.session.parent.is_none() && !entry.session.internal;
            !entry.is_empty() && (self.subagents || is_main || is_orphan(entry))
        };
        catalog
            .sessions()
            .filter(is_listed)
            .filter(|entry| self.accepts(library, catalog, entry))
            .take(self.limit.unwrap_or(usize::MAX))
    }
}
