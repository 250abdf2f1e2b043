//! `chapter` records: a row each, or a block for one that has its detail.

use base::error::Result;
use records::chronicle::{Chapter, Detail, Standing};
use records::line::Record;

use super::{View, summaries, write_wrapped};
use crate::options::Options;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

pub struct Chapters {
    rows: Vec<Chapter>,
    is_verbose: bool,
}

impl Chapters {
    pub fn new(options: &Options) -> Self {
        Self { rows: Vec::new(), is_verbose: options.verbose }
    }

    fn block(&self, chapter: &Chapter, detail: &Detail, out: &mut Screen) -> Result<()> {
        out.blank_line()?;
        let number = format!("#{}  ", chapter.number);
        write_wrapped(
            out,
            &number,
            number.len(),
            Color::Bold,
            &words::title(chapter.title.as_deref()),
        )?;
        let facts = [
            out.clock.minute(chapter.started.as_deref()),
            chapter.agent.clone(),
            words::count(chapter.prompts, "prompt"),
            format!("daybook show {}", words::short_id(&chapter.session_id)),
        ];
        write_wrapped(
            out,
            &" ".repeat(number.len()),
            number.len(),
            Color::Dim,
            &facts.join(" · "),
        )?;
        if let Some(caveat) = caveat(chapter, detail) {
            write_wrapped(out, &" ".repeat(number.len()), number.len(), Color::Id, caveat)?;
        }

        summaries::write_detail(detail, chapter.cwd.as_deref(), self.is_verbose, out)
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
        self.flush_pending(out)?;
        self.block(&chapter, detail, out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        // A list of one project starts at session 1, under a heading that names the project.
        let is_one_project = rows.iter().zip(1..).all(|(row, number)| {
            row.number == number && rows.first().is_some_and(|first| first.project == row.project)
        });
        let has_project_heading = is_one_project && !out.is_at_start();
        let column = |heading| if has_project_heading { "" } else { heading };
        let mut table = Table::new([
            Column::new(column("PROJECT"), Color::Tool).shrinks_to(16).cut_in_front(),
            Column::new("#", Color::Id).number(),
            Column::new("STARTED", Color::Dim).dropped(4),
            Column::new("ID", Color::Id).dropped(2),
            Column::new("PROMPTS", Color::Plain).number().dropped(1),
            Column::new("DECISIONS", Color::Plain).number().dropped(3),
            Column::new("TITLE", Color::Plain).shrinks_to(30),
        ]);
        for row in &rows {
            let decisions = match (row.state, row.decisions) {
                (Standing::Done, Some(count)) => count.to_string(),
                (Standing::Pending, Some(count)) => format!("{count}+"),
                (state, _) => state.name().to_owned(),
            };
            // A record from 0.1.0 has only the key.
            let name = if row.project_name.is_empty() { &row.project } else { &row.project_name };
            let cells = [
                if has_project_heading { "" } else { name },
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

/// Why the block may not cover the whole session, if there is a reason.
fn caveat(chapter: &Chapter, detail: &Detail) -> Option<&'static str> {
    if detail.only_new {
        return Some("Only what no earlier session had.");
    }
    Some(match (&detail.summary, chapter.state) {
        (_, Standing::Failed) => {
            "Summarizing failed; 'daybook process --retry-failed' tries again."
        }
        (None, _) => "Not summarized yet; 'daybook process' does that.",
        (Some(_), Standing::Pending) => "The session went on after its summary.",
        (Some(summary), _) if summary.empty => "It held no real work.",
        _ => return None,
    })
}
