//! `chapter` records: a row each, or a block for one that has its detail.

use std::io::Write;

use daybook::Result;
use daybook::internal::chronicle::{Chapter, Detail, Standing};
use daybook::internal::record::Record;
use daybook::internal::summary::Summary;

use super::{View, paragraphs, wrapped};
use crate::options::Options;
use crate::outline::{self, Section};
use crate::screen::Screen;
use crate::style::Ink;
use crate::table::{Column, Table};
use crate::words;

const FILES_SHOWN: usize = 30;

pub struct Chapters {
    rows: Vec<Chapter>,
    is_verbose: bool,
}

impl Chapters {
    pub fn new(options: &Options) -> Self {
        Self { rows: Vec::new(), is_verbose: options.verbose }
    }

    fn block(&self, chapter: &Chapter, detail: &Detail, out: &mut Screen) -> Result<()> {
        out.gap()?;
        let number = format!("#{}  ", chapter.number);
        wrapped(out, &number, number.len(), Ink::Bold, &words::title(chapter.title.as_deref()))?;
        let facts = [
            out.clock.minute(chapter.started.as_deref()),
            chapter.agent.clone(),
            words::count(chapter.prompts, "prompt"),
            format!("daybook show {}", words::short_id(&chapter.session_id)),
        ];
        wrapped(out, &" ".repeat(number.len()), number.len(), Ink::Dim, &facts.join(" · "))?;
        if let Some(caveat) = caveat(chapter, detail) {
            wrapped(out, &" ".repeat(number.len()), number.len(), Ink::Id, caveat)?;
        }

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
        let mut files = outline::files(&detail.files_changed, chapter.cwd.as_deref());
        files.items.truncate(if self.is_verbose { usize::MAX } else { FILES_SHOWN });
        section(&files, (detail.files_changed.len() - files.items.len()) as u64, out)?;
        if let Some(summary) = summary.filter(|_| self.is_verbose) {
            section(&outline::list("Commands run", &summary.commands_run, true), 0, out)?;
        }
        if let Some(tags) = summary.map(|it| &it.answer.tags).filter(|tags| !tags.is_empty()) {
            writeln!(out)?;
            wrapped(out, "  Tags: ", 8, Ink::Plain, &tags.join(", "))?;
        }
        Ok(())
    }
}

impl View for Chapters {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let chapter: Chapter = record.parse()?;
        let Some(detail) = &chapter.detail else {
            self.rows.push(chapter);
            return Ok(());
        };
        self.pause(out)?;
        self.block(&chapter, detail, out)
    }

    fn pause(&mut self, out: &mut Screen) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        // One project's own list runs from its first session, under a heading that names it.
        let is_one_project = rows.iter().zip(1..).all(|(row, number)| {
            row.number == number && rows.first().is_some_and(|first| first.project == row.project)
        });
        let is_headed = is_one_project && !out.is_blank();
        let column = |heading| if is_headed { "" } else { heading };
        let mut table = Table::new([
            Column::new(column("PROJECT"), Ink::Tool).shrinks_to(16).cut_in_front(),
            Column::new("#", Ink::Id).number(),
            Column::new("STARTED", Ink::Dim).dropped(4),
            Column::new("ID", Ink::Id).dropped(2),
            Column::new("PROMPTS", Ink::Plain).number().dropped(1),
            Column::new("DECISIONS", Ink::Plain).number().dropped(3),
            Column::new("TITLE", Ink::Plain).shrinks_to(30),
        ]);
        for row in &rows {
            let decisions = match (row.state, row.decisions) {
                (Standing::Done, Some(count)) => count.to_string(),
                (Standing::Pending, Some(count)) => format!("{count}+"),
                (state, _) => state.name().to_owned(),
            };
            let cells = [
                if is_headed { "" } else { &row.project },
                &row.number.to_string(),
                &out.clock.minute(row.started.as_deref()),
                &words::short_id(&row.session_id),
                &row.prompts.to_string(),
                &decisions,
                &words::title(row.title.as_deref()),
            ];
            table.row(cells, out)?;
        }
        table.flush(out)
    }
}

/// What a reader should know before trusting the block to be the whole story.
fn caveat(chapter: &Chapter, detail: &Detail) -> Option<&'static str> {
    Some(match (&detail.summary, chapter.state) {
        _ if detail.only_new => "Only what no earlier session had.",
        (_, Standing::Failed) => {
            "Summarizing failed; 'daybook process --retry-failed' tries again."
        }
        (None, _) => "Not summarized yet; 'daybook process' does that.",
        (Some(_), Standing::Pending) => "The session went on after its summary.",
        (Some(summary), _) if summary.empty => "It held no real work.",
        _ => return None,
    })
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
