//! `--pages`: the Markdown and HTML under `projects/`, which are rendered from the library alone.

mod chronicle;
mod file;
mod insight;
mod session;
mod story;
mod summary;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::files::Lock;
use base::id;
use library::home::Home;
use library::project::Project;
use library::store::{Catalog, CatalogEntry, Library};
use records::figures::Figures;
use records::line::Record;
use records::summary::{Insight, Story};
use redact::StreamRedactor;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use file::{Found, Kind};

/// It changes with the layout of pages, so that they are all written again.
const LAYOUT: u32 = 1;

/// The record of a story or an insight page that was written.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename = "page")]
pub struct Page {
    pub path: String,
}

/// What the input has asked for, beyond the pages that follow from the library.
pub struct Pages {
    home: Home,
    story: Option<Story>,
    figures: Option<Figures>,
    insight: Option<Insight>,
}

/// What any page is made from.
struct Source<'a> {
    library: &'a Library,
    catalog: &'a Catalog,
    clock: &'a Clock,
}

impl Pages {
    pub fn new(home: Home) -> Self {
        Self { home, story: None, figures: None, insight: None }
    }

    pub fn note(&mut self, record: &Record<'_>) -> Result<()> {
        match &*record.type_name {
            "story" => self.story = Some(record.parse()?),
            "figures" => self.figures = Some(record.parse()?),
            "insight" => self.insight = Some(record.parse()?),
            _ => {}
        }
        Ok(())
    }

    /// Brings `projects/` in line with the library, and tells of the pages that were asked for.
    pub fn write(self, clock: &Clock, tell: &mut dyn FnMut(&Page) -> Result<()>) -> Result<()> {
        let library = &Library::open(self.home.clone())?;
        if !library.exists() {
            return Ok(());
        }
        // The catalog is read under the lock, so that a slower run cannot bring a forgotten page back.
        let lock = Lock::wait(&self.home.state().join("pages.lock"))?;
        let source = Source { library, catalog: &cli::catalog(library)?, clock };
        let projects = Project::all(source.catalog);
        source.bring_in_line(&projects)?;

        let mut written = Vec::new();
        if let Some(story) = &self.story {
            let write = || story::write(&source, &projects, &source.redacted(story)?);
            written.extend(cli::keep_going(write())?);
        }
        if let Some(figures) = &self.figures {
            let write = || {
                let narrative = source.redacted(&self.insight)?.map(|insight| insight.prose);
                insight::write(&source, &projects, &source.redacted(figures)?, narrative.as_ref())
            };
            written.extend(cli::keep_going(write())?);
        }
        drop(lock);
        written.iter().try_for_each(|path| tell(&Page { path: path.to_string_lossy().into() }))
    }
}

impl Source<'_> {
    fn bring_in_line(&self, projects: &[Project<'_>]) -> Result<()> {
        let root = self.library.home.projects();
        let found = file::find_all(&root)?;
        let by_stamp: HashMap<&str, &Found> = found.iter().map(|it| (&*it.stamp, it)).collect();
        let mut wanted = HashSet::new();
        projects.iter().for_each(|project| self.update_project(project, &by_stamp, &mut wanted));
        for page in &found {
            let is_wanted = match page.kind {
                Kind::Session | Kind::Chronicle => wanted.contains(&page.path),
                Kind::Story | Kind::Insight => page.sources().is_some_and(|ids| self.has_all(&ids)),
            };
            if !is_wanted {
                page.remove(&root).unwrap_or_else(cli::fail);
            }
        }
        Ok(())
    }

    /// Writes the project's pages that are missing or out of date, and notes the paths of all.
    fn update_project(
        &self,
        project: &Project<'_>,
        found: &HashMap<&str, &Found>,
        wanted: &mut HashSet<PathBuf>,
    ) {
        let folder = project.pages(&self.library.home);
        let mut ensure = |stamp: &str, write: &dyn Fn(&HashSet<PathBuf>) -> Result<PathBuf>| {
            let current = found.get(stamp).filter(|page| page.path.starts_with(&folder));
            let path = match current {
                Some(page) => Some(page.path.clone()),
                // Not even a full disk ends the run, since what should be gone must still go.
                None => write(wanted).map_err(cli::fail).ok(),
            };
            wanted.extend(path.clone());
            path
        };
        let mut chapters = Vec::new();
        for (number, entry) in project.numbered().filter(|(_, entry)| entry.summary.is_some()) {
            let stamp = self.stamp(&self.inputs(entry));
            let write = |taken: &_| session::write(self, &folder, entry, &stamp, taken);
            let page = ensure(&stamp, &write);
            chapters.push(chronicle::Chapter { number, entry, page, stamp });
        }
        if !chapters.is_empty() {
            let inputs = chapters.iter().map(|it| (it.number, &it.stamp, it.link()));
            let stamp = self.stamp(&inputs.collect::<Vec<_>>());
            ensure(&stamp, &|_| chronicle::write(self, project, &chapters, &stamp));
        }
    }

    /// All that a session's page depends on. The time zone is left out: a page names its own.
    fn inputs<'a>(&'a self, entry: &'a CatalogEntry) -> impl Serialize {
        let members = self.catalog.family(entry).into_iter().map(|member| {
            let session = &member.session;
            (&session.id, session.version, session.activity, &session.title)
        });
        (entry.summary.as_ref().map(|note| &note.digest), members.collect::<Vec<_>>())
    }

    /// A page that bears the stamp of its inputs is up to date.
    fn stamp(&self, inputs: &impl Serialize) -> String {
        let config = &self.library.config;
        let rules = (env!("CARGO_PKG_VERSION"), &config.redact_patterns, &config.redact_exceptions);
        let mut stamp =
            id::digest(&serde_json::to_vec(&(LAYOUT, rules, inputs)).unwrap_or_default());
        stamp.truncate(32);
        stamp
    }

    fn has_all(&self, session_ids: &[String]) -> bool {
        session_ids.iter().all(|id| self.catalog.get(id).is_some())
    }

    /// Where a page about these sessions belongs.
    fn folder_of(&self, projects: &[Project<'_>], session_ids: &[String]) -> Result<PathBuf> {
        let has_first = |project: &&Project<'_>| {
            project.sessions.iter().any(|entry| Some(&entry.session.id) == session_ids.first())
        };
        let project = projects.iter().find(has_first).filter(|_| self.has_all(session_ids));
        project.map(|project| project.pages(&self.library.home)).ok_or_else(|| {
            Error::new("the page tells of a session that is not in the library; make it again")
        })
    }

    /// A record without its secrets. The owner may have added patterns since it was made.
    fn redacted<T: Serialize + DeserializeOwned>(&self, record: &T) -> Result<T> {
        let line = serde_json::to_string(record)?;
        Ok(serde_json::from_str(&StreamRedactor::new(&self.library.redactor).line(&line)?)?)
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
