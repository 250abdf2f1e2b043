//! story.md: a project's history as one narrative.

use std::io::{Read, Write};

use base::error::Result;
use records::summary::Story;

use super::{missing_record, summary};
use crate::clock::Clock;
use crate::markdown::inline;
use crate::words;

/// Reads a `story` record.
pub fn write(input: impl Read, clock: &Clock, out: &mut impl Write) -> Result<()> {
    let mut story = None;
    cli::each_record(input, |record| {
        if record.type_name == "story" {
            story = Some(record.parse::<Story>()?);
        }
        Ok(())
    })?;
    let prose = story.ok_or_else(|| missing_record("story"))?.prose;
    writeln!(out, "# {}\n", inline(&words::title(Some(&prose.title))))?;
    summary::paragraphs(out, &prose.summary)?;
    for section in &prose.sections {
        writeln!(out, "## {}\n", inline(&words::title(Some(&section.heading))))?;
        section.paragraphs.iter().try_for_each(|text| summary::paragraphs(out, text))?;
    }
    Ok(writeln!(
        out,
        "---\n\nWritten by {} from {}, {}.\n",
        inline(prose.model.as_deref().unwrap_or("a model")),
        words::count(prose.session_ids.len() as u64, "session"),
        clock.minute(Some(&prose.created)),
    )?)
}
