//! chronicle.md: a project's timeline, and then each summary.

use std::io::{Read, Write};

use base::error::Result;
use records::chronicle::{Chapter, Page, ProjectRecord};
use records::summary::Summary;

use super::{missing_record, summary};
use crate::clock::Clock;
use crate::markdown::{code, inline};
use crate::{outline, words};

/// A summarized session.
struct Row {
    chapter: Chapter,
    /// The relative path of its page, if it has one.
    link: Option<String>,
}

impl Row {
    fn title(&self) -> String {
        inline(&words::title(self.chapter.title.as_deref()))
    }

    fn link_with(&self, text: &str) -> Option<String> {
        self.link.as_deref().map(|link| format!("[{text}]({})", words::one_line(link)))
    }
}

/// Reads a `project`, each `chapter` with its `page` after it, and then the summaries.
pub fn write(input: impl Read, clock: &Clock, out: &mut impl Write) -> Result<()> {
    let (mut project, mut rows, mut has_timeline) = (None, Vec::<Row>::new(), false);
    cli::each_record(input, |record| {
        match (&*record.type_name, rows.last_mut()) {
            ("project", _) => project = Some(record.parse()?),
            ("chapter", _) => rows.push(Row { chapter: record.parse()?, link: None }),
            ("page", Some(row)) => row.link = Some(record.parse::<Page>()?.path),
            ("summary", _) => {
                if !std::mem::replace(&mut has_timeline, true) {
                    write_timeline(project.as_ref(), &rows, clock, out)?;
                }
                write_summary(&record.parse()?, &rows, clock, out)?;
            }
            _ => {}
        }
        Ok(())
    })?;
    if has_timeline { Ok(()) } else { write_timeline(project.as_ref(), &rows, clock, out) }
}

fn write_timeline(
    project: Option<&ProjectRecord>,
    rows: &[Row],
    clock: &Clock,
    out: &mut impl Write,
) -> Result<()> {
    let project = project.ok_or_else(|| missing_record("project"))?;
    writeln!(out, "# Chronicle of {}\n", inline(&project.name))?;
    let place = project.cwd.as_deref().map(|folder| format!(" in {}", code(folder)));
    let count = words::count(rows.len() as u64, "summarized session");
    writeln!(out, "{count}{}, oldest first.\n", place.unwrap_or_default())?;
    writeln!(out, "## Timeline\n")?;
    writeln!(out, "| # | Started | Session | Agent | Prompts | Decisions |")?;
    writeln!(out, "|--:|---|---|---|--:|--:|")?;
    for row in rows {
        let (chapter, title) = (&row.chapter, row.title());
        writeln!(
            out,
            "| {} | {} | {} | {} | {} | {} |",
            chapter.number,
            clock.minute(chapter.started.as_deref()),
            row.link_with(&title).unwrap_or(title),
            inline(&chapter.agent),
            chapter.prompts,
            chapter.decisions.unwrap_or(0),
        )?;
    }
    Ok(writeln!(out)?)
}

fn write_summary(
    summary: &Summary,
    rows: &[Row],
    clock: &Clock,
    out: &mut impl Write,
) -> Result<()> {
    let row = rows.iter().find(|row| row.chapter.session_id == summary.session_id);
    let row = row.ok_or_else(|| missing_record("chapter"))?;
    let chapter = &row.chapter;
    writeln!(out, "## {}. {}\n", chapter.number, row.title())?;
    let facts = [
        clock.minute_and_zone(chapter.started.as_deref()),
        Some(inline(&chapter.agent)),
        Some(code(&words::short_id(&chapter.session_id))),
        row.link_with("full log"),
    ];
    writeln!(out, "{}\n", facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))?;
    summary::write(out, summary, "###")?;
    let files = outline::files(&summary.files_changed, chapter.cwd.as_deref());
    Ok(summary::section(out, &files, "###")?)
}
