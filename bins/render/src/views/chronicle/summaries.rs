//! `summary` records, and the body that a chapter shares with them.

use std::io::Write;

use base::error::Result;
use records::chronicle::Detail;
use records::line::Record;
use records::summary::Summary;

use super::{View, paragraphs, write_wrapped};
use crate::outline::{self, Section};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

const MAX_FILES: usize = 30;

pub struct Summaries {
    pub is_verbose: bool,
}

impl View for Summaries {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let summary: Summary = record.parse()?;
        out.page_if_long();
        out.blank_line()?;
        let id = format!("{}  ", words::short_id(&summary.session_id));
        let title = if summary.empty { Some("(no real work)") } else { summary.title() };
        write_wrapped(out, &id, id.len(), Color::Bold, &words::title(title))?;
        let files_changed = summary.files_changed.clone();
        let detail = Detail { summary: Some(summary), files_changed, ..Detail::default() };
        write_detail(&detail, None, self.is_verbose, out)
    }
}

/// What happened in a session. Paths inside `folder` are shown relative to it.
pub fn write_detail(
    detail: &Detail,
    folder: Option<&str>,
    is_verbose: bool,
    out: &mut Screen,
) -> Result<()> {
    let summary = detail.summary.as_ref().filter(|summary| !summary.empty);
    if let Some(Summary { answer, .. }) = summary {
        paragraphs(out, &answer.summary)?;
        if !detail.only_new {
            paragraphs(out, &answer.narrative)?;
        }
        outline::of_answer(answer).iter().try_for_each(|part| section(part, 0, out))?;
    }
    let heading = if summary.is_some() { "Prompts since the summary" } else { "Prompts" };
    section(&outline::list(heading, &detail.prompts, false), detail.more_prompts, out)?;
    let mut files = outline::files(&detail.files_changed, folder);
    files.items.truncate(if is_verbose { usize::MAX } else { MAX_FILES });
    section(&files, (detail.files_changed.len() - files.items.len()) as u64, out)?;
    if is_verbose && let Some(summary) = summary {
        section(&outline::list("Commands run", &summary.commands_run, true), 0, out)?;
    }
    if let Some(summary) = summary
        && !summary.answer.tags.is_empty()
    {
        writeln!(out)?;
        write_wrapped(out, "  Tags: ", 8, Color::Plain, &summary.answer.tags.join(", "))?;
    }
    Ok(())
}

fn section(section: &Section, left_out: u64, out: &mut Screen) -> Result<()> {
    if section.items.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n  {}", out.style.paint(Color::Tool, section.heading))?;
    for item in &section.items {
        let badges = (!item.badges.is_empty()).then(|| format!(" [{}]", item.badges.join(", ")));
        let color = if item.notes.is_empty() { Color::Plain } else { Color::Bold };
        write_wrapped(
            out,
            "  - ",
            4,
            color,
            &format!("{}{}", item.text, badges.unwrap_or_default()),
        )?;
        for (label, note) in &item.notes {
            write_wrapped(out, &format!("    {label}: "), 6, Color::Plain, note)?;
        }
    }
    if left_out > 0 {
        writeln!(out, "    {}", out.style.paint(Color::Dim, format!("… and {left_out} more")))?;
    }
    Ok(())
}
