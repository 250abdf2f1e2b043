//! `summary` records, and the body that a chapter shares with them.

use std::io::Write;

use base::error::Result;
use records::chronicle::Detail;
use records::line::Record;
use records::summary::Summary;

use super::{View, paragraphs, wrapped};
use crate::outline::{self, Section};
use crate::screen::Screen;
use crate::style::Ink;
use crate::words;

const FILES_SHOWN: usize = 30;

pub struct Summaries {
    pub is_verbose: bool,
}

impl View for Summaries {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let summary: Summary = record.parse()?;
        out.page_if_long();
        out.gap()?;
        let id = format!("{}  ", words::short_id(&summary.session_id));
        let title = if summary.empty { Some("(no real work)") } else { summary.title() };
        wrapped(out, &id, id.len(), Ink::Bold, &words::title(title))?;
        let files_changed = summary.files_changed.clone();
        let detail = Detail { summary: Some(summary), files_changed, ..Detail::default() };
        account(&detail, None, self.is_verbose, out)
    }
}

/// What happened in a session. Paths inside `folder` are shown relative to it.
pub fn account(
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
        outline::of_answer(answer).iter().try_for_each(|it| section(it, 0, out))?;
    }
    let heading = if summary.is_some() { "Prompts since the summary" } else { "Prompts" };
    section(&outline::list(heading, &detail.prompts, false), detail.more_prompts, out)?;
    let mut files = outline::files(&detail.files_changed, folder);
    files.items.truncate(if is_verbose { usize::MAX } else { FILES_SHOWN });
    section(&files, (detail.files_changed.len() - files.items.len()) as u64, out)?;
    if let Some(summary) = summary.filter(|_| is_verbose) {
        section(&outline::list("Commands run", &summary.commands_run, true), 0, out)?;
    }
    if let Some(tags) = summary.map(|it| &it.answer.tags).filter(|tags| !tags.is_empty()) {
        writeln!(out)?;
        wrapped(out, "  Tags: ", 8, Ink::Plain, &tags.join(", "))?;
    }
    Ok(())
}

fn section(section: &Section, left_out: u64, out: &mut Screen) -> Result<()> {
    if section.items.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n  {}", out.style.paint(Ink::Tool, section.heading))?;
    for item in &section.items {
        let badges = (!item.badges.is_empty()).then(|| format!(" [{}]", item.badges.join(", ")));
        let ink = if item.notes.is_empty() { Ink::Plain } else { Ink::Bold };
        wrapped(out, "  - ", 4, ink, &format!("{}{}", item.text, badges.unwrap_or_default()))?;
        for (label, note) in &item.notes {
            wrapped(out, &format!("    {label}: "), 6, Ink::Plain, note)?;
        }
    }
    if left_out > 0 {
        writeln!(out, "    {}", out.style.paint(Ink::Dim, format!("… and {left_out} more")))?;
    }
    Ok(())
}
