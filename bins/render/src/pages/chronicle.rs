//! chronicle.md: a project's timeline, and then each summary.

use std::io::Write;
use std::path::PathBuf;

use base::error::Result;
use library::project::Project;
use library::store::CatalogEntry;

use super::file::{self, Kind, SESSIONS};
use super::{Source, file_name, summary};
use crate::markdown::{code, inline};
use crate::{outline, words};

/// A summarized session.
pub struct Chapter<'a> {
    pub number: usize,
    pub entry: &'a CatalogEntry,
    /// `None` if its page could not be written.
    pub page: Option<PathBuf>,
    pub stamp: String,
}

impl Chapter<'_> {
    pub fn link(&self) -> Option<String> {
        self.page.as_deref().map(|page| format!("{SESSIONS}/{}", file_name(page)))
    }

    fn title(&self, source: &Source<'_>) -> String {
        let title = words::title(self.entry.session.title.as_deref());
        inline(&source.library.redactor.text(&title))
    }

    fn linked(&self, text: String) -> String {
        self.link().map(|link| format!("[{text}]({link})")).unwrap_or(text)
    }
}

pub fn write(
    source: &Source<'_>,
    project: &Project<'_>,
    chapters: &[Chapter<'_>],
    stamp: &str,
) -> Result<PathBuf> {
    let path = project.pages(&source.library.home).join(Project::CHRONICLE);
    let redactor = &source.library.redactor;
    file::replace(path, Kind::Chronicle, stamp, |out| {
        writeln!(out, "# Chronicle of {}\n", inline(&redactor.text(project.name())))?;
        let place = project.folder.map(|folder| format!(" in {}", code(&redactor.text(folder))));
        let count = words::count(chapters.len() as u64, "summarized session");
        writeln!(out, "{count}{}, oldest first.\n", place.unwrap_or_default())?;
        timeline(source, chapters, out)?;
        chapters.iter().try_for_each(|chapter| account(source, chapter, out))
    })
}

fn timeline(source: &Source<'_>, chapters: &[Chapter<'_>], out: &mut impl Write) -> Result<()> {
    writeln!(out, "## Timeline\n")?;
    writeln!(out, "| # | Started | Session | Agent | Prompts | Decisions |")?;
    writeln!(out, "|--:|---|---|---|--:|--:|")?;
    for chapter in chapters {
        let session = &chapter.entry.session;
        writeln!(
            out,
            "| {} | {} | {} | {} | {} | {} |",
            chapter.number,
            source.clock.minute(session.started.as_deref()),
            chapter.linked(chapter.title(source)),
            inline(&session.agent),
            session.prompts,
            chapter.entry.summary.as_ref().map_or(0, |note| note.decisions),
        )?;
    }
    Ok(writeln!(out)?)
}

fn account(source: &Source<'_>, chapter: &Chapter<'_>, out: &mut impl Write) -> Result<()> {
    let summary = source.library.summary(chapter.entry)?;
    let Some(summary) = source.redacted(&summary)? else { return Ok(()) };
    let session = &chapter.entry.session;
    writeln!(out, "## {}. {}\n", chapter.number, chapter.title(source))?;
    let facts = [
        source.clock.minute_and_zone(session.started.as_deref()),
        Some(inline(&session.agent)),
        Some(code(&words::short_id(&session.id))),
        chapter.page.is_some().then(|| chapter.linked("full log".to_owned())),
    ];
    writeln!(out, "{}\n", facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))?;
    summary::write(out, &summary, "###")?;
    let files = outline::files(&summary.files_changed, session.cwd.as_deref());
    Ok(summary::section(out, &files, "###")?)
}
