//! `chronicle pages`: updates the pages under `projects/` from the library.
//!
//! This decides which pages are needed and gathers their records. `render` formats each one.

mod contents;
mod files;
mod renderer;

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use base::error::Result;
use base::id;
use base::lines::{write_line, write_record};
use base::time::{self, Zone};
use cli::Args;
use cli::programs::chronicle::TIMEZONE;
use jiff::tz::TimeZone;
use library::project::Project;
use library::{CatalogEntry, Library};
use records::chronicle::{Page, PageKind};
use records::figures::Figures;
use records::line::{Record, to_json};
use records::store::Forgotten;
use records::summary::{Insight, Story};

use crate::chapter::Reader;
use contents::SummarizedSession;
use files::{PageFile, PageFolder};

/// Raise this when `render` lays pages out differently, so that all are written again.
const LAYOUT_VERSION: u32 = 2;

/// The input records that ask for a story page or an insight page, or for its removal.
#[derive(Default)]
struct Requests {
    story: Option<Story>,
    figures: Option<Figures>,
    insight: Option<Insight>,
    /// The sessions that have lost a version, which a page may quote.
    forgotten: Vec<String>,
}

impl Requests {
    fn add(&mut self, record: &Record<'_>) -> Result<()> {
        match &*record.type_name {
            "story" => self.story = Some(record.parse()?),
            "figures" => self.figures = Some(record.parse()?),
            "insight" => self.insight = Some(record.parse()?),
            "forgotten" => self.forgotten.push(record.parse::<Forgotten>()?.session_id),
            _ => {}
        }
        Ok(())
    }
}

struct PageWriter {
    reader: Reader,
    folder: PageFolder,
    /// The value of `--timezone`, to pass on to `render`.
    zone_name: Option<String>,
    zone: TimeZone,
}

/// Passes stdin on, updates the pages, and adds a `page` record for each one that stdin asked for.
pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let zone = args.get::<NamedZone>(TIMEZONE)?;
    args.no_operands()?;
    let mut requests = Requests::default();
    let read = read_requests(&mut requests, out);
    // The pages are updated even after bad input or a closed pipe: a story has been paid for.
    for path in update(Library::open(args.home()?)?, zone, &requests)? {
        write_record(out, &Page { path: path.to_string_lossy().into() })?;
    }
    read
}

fn read_requests(requests: &mut Requests, out: &mut impl Write) -> Result<()> {
    if io::stdin().is_terminal() {
        return Ok(());
    }
    cli::each_record(io::stdin().lock(), |record| {
        requests.add(record)?;
        write_line(out, record.line)?;
        if record.is_last_buffered {
            out.flush()?;
        }
        Ok(())
    })
}

/// Returns the paths of the requested pages that were written.
fn update(library: Library, zone: Option<NamedZone>, requests: &Requests) -> Result<Vec<PathBuf>> {
    if !library.exists() {
        return Ok(Vec::new());
    }
    // The catalog is read under the lock, so that a slower run cannot restore a forgotten page.
    let folder = PageFolder::lock(&library.home)?;
    let reader = Reader { catalog: cli::catalog(&library)?, library };
    let (zone_name, zone) = match zone {
        Some(NamedZone { name, zone }) => (Some(name), zone),
        None => (None, time::local_zone()),
    };
    let writer = PageWriter { reader, folder, zone_name, zone };
    let projects = Project::all(&writer.reader.catalog);
    writer.update_projects(&projects, &requests.forgotten)?;

    let mut written = Vec::new();
    if let Some(story) = &requests.story {
        written.extend(cli::keep_going(writer.write_story(&projects, story))?);
    }
    if let Some(figures) = &requests.figures {
        let page = writer.write_insight(&projects, figures, requests.insight.as_ref());
        written.extend(cli::keep_going(page)?);
    }
    Ok(written)
}

impl PageWriter {
    /// Writes the session pages and chronicles that are out of date, and removes obsolete pages.
    fn update_projects(&self, projects: &[Project<'_>], forgotten: &[String]) -> Result<()> {
        let existing = self.folder.list()?;
        let by_digest = existing.iter().map(|page| (&*page.inputs_digest, page)).collect();
        let mut wanted = HashSet::new();
        for project in projects {
            self.update_project(project, &by_digest, &mut wanted)?;
        }
        for page in &existing {
            let is_wanted = match page.kind {
                PageKind::Session | PageKind::Chronicle => wanted.contains(&page.path),
                PageKind::Story | PageKind::Insight => page.session_ids().is_some_and(|ids| {
                    self.has_sessions(&ids) && !ids.iter().any(|id| forgotten.contains(id))
                }),
            };
            if !is_wanted {
                self.folder.remove(page).unwrap_or_else(cli::fail);
            }
        }
        Ok(())
    }

    /// Adds the paths of all of the project's pages to `wanted`. A failed write, even on a full
    /// disk, does not end the run, since obsolete pages must still be removed.
    fn update_project(
        &self,
        project: &Project<'_>,
        existing: &HashMap<&str, &PageFile>,
        wanted: &mut HashSet<PathBuf>,
    ) -> Result<()> {
        let folder = project.pages(&self.reader.library.home);
        let up_to_date = |digest: &str| {
            let page = existing.get(digest).filter(|page| page.path.starts_with(&folder));
            page.map(|page| page.path.clone())
        };
        let mut sessions = Vec::new();
        for (number, entry) in project.numbered().filter(|(_, entry)| entry.summary.is_some()) {
            let digest = self.inputs_digest(&self.session_inputs(entry)?)?;
            let page = up_to_date(&digest).or_else(|| {
                self.write_session(project, entry, &digest, wanted).map_err(cli::fail).ok()
            });
            wanted.extend(page.clone());
            let link =
                page.and_then(|page| Some(page.strip_prefix(&folder).ok()?.to_str()?.into()));
            sessions.push(SummarizedSession { number, entry, link, digest });
        }
        if !sessions.is_empty() {
            let inputs =
                sessions.iter().map(|session| (session.number, &session.digest, &session.link));
            let digest = self.inputs_digest(&to_json(inputs.collect::<Vec<_>>())?)?;
            wanted.extend(up_to_date(&digest).or_else(|| {
                self.write_chronicle(project, &sessions, &digest).map_err(cli::fail).ok()
            }));
        }
        Ok(())
    }

    /// All that a session's page depends on. The time zone is left out, since a page names its own.
    fn session_inputs(&self, entry: &CatalogEntry) -> Result<String> {
        let members = self.reader.catalog.family(entry).into_iter().map(|member| {
            let session = &member.session;
            (&session.id, session.version, session.activity, &session.title)
        });
        to_json((
            entry.summary.as_ref().map(|summary| &summary.digest),
            members.collect::<Vec<_>>(),
        ))
    }

    /// A page that holds this digest is up to date.
    fn inputs_digest(&self, inputs_json: &str) -> Result<String> {
        let config = &self.reader.library.config;
        let rules = (env!("CARGO_PKG_VERSION"), &config.redact_patterns, &config.redact_exceptions);
        let all = format!("[{LAYOUT_VERSION},{},{inputs_json}]", to_json(rules)?);
        let mut digest = id::digest(all.as_bytes());
        digest.truncate(32);
        Ok(digest)
    }

    fn has_sessions(&self, session_ids: &[String]) -> bool {
        session_ids.iter().all(|id| self.reader.catalog.get(id).is_some())
    }
}

/// A time zone, and its name as it was typed.
struct NamedZone {
    name: String,
    zone: TimeZone,
}

impl std::str::FromStr for NamedZone {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        name.parse().map(|Zone(zone)| Self { name: name.to_owned(), zone })
    }
}
