//! Turning sessions into records, from their summaries or, without one, from their events.

use std::io::Write;

use base::error::Result;
use base::lines::write_record;
use base::recent::RecentSet;
use base::text;
use cli::Args;
use library::marks::{self, State};
use library::project::Project;
use library::{Catalog, CatalogEntry, Library};
use records::chronicle::{Chapter, Detail, ProjectRecord, Standing};
use records::event::{Data, FileOp, Origin};

use crate::dedup;

const MAX_PROMPTS: usize = 100;
const MAX_PROMPT_CHARS: usize = 240;
const MAX_FILES: usize = 10_000;

pub struct Reader {
    pub library: Library,
    pub catalog: Catalog,
}

impl Reader {
    pub fn open(args: &Args) -> Result<Self> {
        let library = Library::open(args.home()?)?;
        Ok(Self { catalog: cli::catalog(&library)?, library })
    }

    fn summary_state(&self, entry: &CatalogEntry) -> Standing {
        let summarized = entry.summary.as_ref().map(|summary| summary.activity);
        match marks::state(&self.library.home, &entry.session, summarized) {
            State::Done => Standing::Done,
            State::Terminal => Standing::Failed,
            State::Unprocessed | State::Retriable => Standing::Pending,
        }
    }

    pub fn project(&self, project: &Project<'_>) -> ProjectRecord {
        let states: Vec<_> =
            project.sessions.iter().map(|entry| self.summary_state(entry)).collect();
        let count = |wanted| states.iter().filter(|&&state| state == wanted).count() as u64;
        let page = project.pages(&self.library.home).join(Project::CHRONICLE);
        ProjectRecord {
            project: project.key.clone(),
            name: project.name().to_owned(),
            cwd: project.folder.map(str::to_owned),
            sessions: states.len() as u64,
            done: count(Standing::Done),
            pending: count(Standing::Pending),
            failed: count(Standing::Failed),
            started: project.sessions.iter().find_map(|entry| entry.session.started.clone()),
            updated: project.latest().and_then(|entry| entry.session.updated.clone()),
            page: page.is_file().then(|| page.to_string_lossy().into_owned()),
        }
    }

    pub fn chapter(&self, project: &Project<'_>, number: usize, entry: &CatalogEntry) -> Chapter {
        let session = entry.session.clone();
        Chapter {
            project: project.key.clone(),
            project_name: project.name().to_owned(),
            number,
            session_id: session.id,
            agent: session.agent,
            cwd: session.cwd,
            title: session.title,
            started: session.started,
            updated: session.updated,
            prompts: session.prompts,
            state: self.summary_state(entry),
            decisions: entry.summary.as_ref().map(|summary| summary.decisions),
            detail: None,
        }
    }

    pub fn detail(&self, entry: &CatalogEntry) -> Result<Detail> {
        let mut detail = Detail { summary: self.library.summary(entry)?, ..Detail::default() };
        let summary = detail.summary.as_ref().filter(|summary| !summary.empty);
        if let Some(summary) = summary
            && self.summary_state(entry) == Standing::Done
        {
            detail.files_changed.clone_from(&summary.files_changed);
            return Ok(detail);
        }
        let covered = summary.filter(|summary| summary.covered.version == entry.session.version);
        let covered_lines = covered.map(|summary| summary.covered.line);
        let mut paths = RecentSet::default();
        dedup::read_events(
            &self.library,
            &self.catalog,
            entry,
            agents::Detail::Words,
            &mut |event| {
                let is_covered =
                    event.at.zip(covered_lines).is_some_and(|(at, last)| at.line <= last);
                match event.data {
                    Data::Message(message) if message.origin != Origin::Human || is_covered => {}
                    Data::Message(_) if detail.prompts.len() >= MAX_PROMPTS => {
                        detail.more_prompts += 1;
                    }
                    Data::Message(message) => {
                        let prompt = message.content.plain();
                        let prompt = self.library.redactor.text(&prompt);
                        detail.prompts.push(text::one_line(&prompt, MAX_PROMPT_CHARS));
                    }
                    Data::FileChange(change) if change.op != FileOp::Seen => {
                        let changed = [Some(change.path), change.to].into_iter().flatten();
                        detail.files_changed.extend(changed.filter(|path| paths.insert(path)));
                        detail.files_changed.truncate(MAX_FILES);
                    }
                    _ => {}
                }
                Ok(())
            },
        )?;
        Ok(detail)
    }

    /// The project's record, and a chapter without detail for each session.
    pub fn print_list(&self, project: &Project<'_>, out: &mut impl Write) -> Result<()> {
        write_record(out, &self.project(project))?;
        project.numbered().try_for_each(|(number, entry)| {
            write_record(out, &self.chapter(project, number, entry))
        })
    }

    pub fn print_details<'a>(
        &self,
        project: &Project<'_>,
        sessions: impl Iterator<Item = (usize, &'a CatalogEntry)>,
        out: &mut impl Write,
    ) -> Result<()> {
        for (number, entry) in sessions {
            out.flush()?;
            let detail = cli::keep_going(self.detail(entry))?;
            if detail.is_some() {
                write_record(out, &Chapter { detail, ..self.chapter(project, number, entry) })?;
            }
        }
        Ok(())
    }

    /// Each session's record, and then its summary if it has one.
    pub fn print_records(&self, sessions: &[&CatalogEntry], out: &mut impl Write) -> Result<()> {
        for entry in sessions {
            write_record(out, &entry.record())?;
            if let Some(summary) = cli::keep_going(self.library.summary(entry))?.flatten() {
                write_record(out, &summary)?;
            }
        }
        Ok(())
    }
}
