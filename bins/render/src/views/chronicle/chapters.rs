//! `chapter` records: a row each, or a block for one that has its detail.

use base::error::Result;
use records::chronicle::{Chapter, Detail, Standing};
use records::line::Record;

use super::{View, summaries, wrapped};
use crate::options::Options;
use crate::screen::Screen;
use crate::style::Ink;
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

        summaries::account(detail, chapter.cwd.as_deref(), self.is_verbose, out)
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
