//! The path of each kind of page, and the records that `render` needs for it.

use std::collections::HashSet;
use std::path::PathBuf;

use agents::extract::{Notice, Streaming};
use base::error::{Error, Result};
use base::{id, time};
use library::CatalogEntry;
use library::project::Project;
use records::chronicle::{Page, PageKind};
use records::figures::Figures;
use records::line::to_json;
use records::summary::{Insight, Story};

use super::PageWriter;
use super::files::{self, NewPage};
use crate::chapter::Reader;

const MAX_SLUG_BYTES: usize = 60;

pub struct SummarizedSession<'a> {
    pub number: usize,
    pub entry: &'a CatalogEntry,
    /// The path of its page within the project's folder. `None` if that could not be written.
    pub link: Option<String>,
    /// The digest of its page's inputs.
    pub digest: String,
}

impl PageWriter {
    /// `taken` holds the paths of other sessions' pages.
    pub fn write_session(
        &self,
        project: &Project<'_>,
        entry: &CatalogEntry,
        inputs_digest: &str,
        taken: &HashSet<PathBuf>,
    ) -> Result<PathBuf> {
        let Reader { library, catalog } = &self.reader;
        let summary = library.summary(entry)?.ok_or_else(|| Error::new("the summary is gone"))?;
        let folder = project.pages(&library.home);
        let mut path =
            files::session(&folder, &self.file_stem(entry, id::short(&entry.session.id)));
        if taken.contains(&path) {
            path = files::session(&folder, &self.file_stem(entry, &entry.session.id));
        }
        let page = NewPage { path, kind: PageKind::Session, inputs_digest, session_ids: &[] };
        self.write(page, |renderer| {
            renderer.send(&to_json(&entry.session)?)?;
            renderer.send(&to_json(summary)?)?;
            let notify = |notice| {
                if let Notice::Failure(error) = notice {
                    cli::fail(error);
                }
            };
            let how = Streaming { redactor: &library.redactor, raw: false, notify: &notify };
            library.stream(catalog, entry, &how, &mut |event| renderer.send(&to_json(event)?))
        })
    }

    pub fn write_chronicle(
        &self,
        project: &Project<'_>,
        sessions: &[SummarizedSession<'_>],
        inputs_digest: &str,
    ) -> Result<PathBuf> {
        let library = &self.reader.library;
        let path = project.pages(&library.home).join(Project::CHRONICLE);
        let page = NewPage { path, kind: PageKind::Chronicle, inputs_digest, session_ids: &[] };
        self.write(page, |renderer| {
            renderer.send(&to_json(self.reader.project(project))?)?;
            for session in sessions {
                renderer.send(&to_json(self.reader.chapter(
                    project,
                    session.number,
                    session.entry,
                ))?)?;
                if let Some(path) = session.link.clone() {
                    renderer.send(&to_json(Page { path })?)?;
                }
            }
            for session in sessions {
                if let Some(summary) = library.summary(session.entry)? {
                    renderer.send(&to_json(summary)?)?;
                }
            }
            Ok(())
        })
    }

    pub fn write_story(&self, projects: &[Project<'_>], story: &Story) -> Result<PathBuf> {
        let catalog = &self.reader.catalog;
        let sessions = story.prose.session_ids.iter().filter_map(|id| catalog.get(id));
        let members = sessions.flat_map(|entry| catalog.family(entry));
        let page = NewPage {
            path: files::story(&self.project_folder(projects, &story.prose.session_ids)?),
            kind: PageKind::Story,
            inputs_digest: &self.inputs_digest(&to_json(story)?)?,
            session_ids: &members.map(|member| member.session.id.clone()).collect::<Vec<_>>(),
        };
        self.write(page, |renderer| renderer.send(&to_json(story)?))
    }

    pub fn write_insight(
        &self,
        projects: &[Project<'_>],
        figures: &Figures,
        insight: Option<&Insight>,
    ) -> Result<PathBuf> {
        let page = NewPage {
            path: files::insight(&self.project_folder(projects, &figures.session_ids)?),
            kind: PageKind::Insight,
            inputs_digest: &self
                .inputs_digest(&to_json((figures, insight.map(|insight| &insight.prose)))?)?,
            session_ids: &figures.session_ids,
        };
        self.write(page, |renderer| {
            renderer.send(&to_json(figures)?)?;
            insight.map_or(Ok(()), |insight| renderer.send(&to_json(insight)?))
        })
    }

    /// The folder for a page about these sessions: that of the first one's project.
    fn project_folder(&self, projects: &[Project<'_>], session_ids: &[String]) -> Result<PathBuf> {
        let has_first = |project: &&Project<'_>| {
            project.sessions.iter().any(|entry| Some(&entry.session.id) == session_ids.first())
        };
        match projects.iter().find(has_first) {
            Some(project) if self.has_sessions(session_ids) => {
                Ok(project.pages(&self.reader.library.home))
            }
            _ => Err(Error::new(
                "the page is about a session that is not in the library; make it again",
            )),
        }
    }

    /// For example, `2026-04-01_0611_abc12345_fix-the-login`.
    fn file_stem(&self, entry: &CatalogEntry, id: &str) -> String {
        let started = match entry.session.started.as_deref().and_then(time::recorded) {
            Some(time) => self.zone.to_datetime(time).strftime("%Y-%m-%d_%H%M").to_string(),
            None => "0000-00-00_0000".to_owned(),
        };
        let title = entry.session.title.as_deref().unwrap_or_default();
        format!("{started}_{id}_{}", slug(&self.reader.library.redactor.text(title)))
    }
}

fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-");
    let fits = |&(at, c): &(usize, char)| at + c.len_utf8() <= MAX_SLUG_BYTES;
    let cut: String = joined.char_indices().take_while(fits).map(|(_, c)| c).collect();
    if cut.is_empty() { "untitled" } else { cut.trim_end_matches('-') }.to_owned()
}
