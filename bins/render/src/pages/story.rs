//! story.md: a project's history as one narrative.

use std::io::Write;
use std::path::PathBuf;

use base::error::Result;
use library::project::Project;
use records::summary::Story;

use super::file::{self, Kind};
use super::{Source, summary};
use crate::markdown::inline;
use crate::words;

pub fn write(source: &Source<'_>, projects: &[Project<'_>], story: &Story) -> Result<PathBuf> {
    let prose = &story.prose;
    let path = source.folder_of(projects, &prose.session_ids)?.join("story.md");
    file::replace(path, Kind::Story, &source.stamp(story), |out| {
        writeln!(out, "# {}\n", inline(&words::title(Some(&prose.title))))?;
        summary::paragraphs(out, &prose.summary)?;
        for section in &prose.sections {
            writeln!(out, "## {}\n", inline(&words::title(Some(&section.heading))))?;
            section.paragraphs.iter().try_for_each(|text| summary::paragraphs(out, text))?;
        }
        writeln!(
            out,
            "---\n\nWritten by {} from {}, {}.\n",
            inline(prose.model.as_deref().unwrap_or("a model")),
            words::count(prose.session_ids.len() as u64, "session"),
            source.clock.minute(Some(&prose.created)),
        )?;
        let sessions = prose.session_ids.iter().filter_map(|id| source.catalog.get(id));
        let members = sessions.flat_map(|entry| source.catalog.family(entry));
        file::write_sources(out, &members.map(|it| it.session.id.clone()).collect::<Vec<_>>())
    })
}
