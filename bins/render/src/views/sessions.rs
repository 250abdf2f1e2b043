//! `session` records, as a table.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::session::Session;

use super::View;
use crate::options::Options;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

const BRIEF_ROWS: u64 = 10;
/// On a narrower terminal the time of day gives way to the title.
const MIN_WIDTH_FOR_TIME: usize = 100;

pub struct Sessions {
    table: Table<6>,
    is_brief: bool,
    seen: u64,
    left_out: u64,
}

impl Sessions {
    pub fn new(options: &Options) -> Self {
        let table = Table::new([
            Column::new("ID", Color::Id),
            Column::new("UPDATED", Color::Dim).dropped(4),
            Column::new("AGENT", Color::Plain).dropped(2),
            Column::new("PROJECT", Color::Tool).shrinks_to(10).cut_in_front().dropped(3),
            Column::new("PROMPTS", Color::Plain).number().dropped(1),
            Column::new("TITLE", Color::Plain).shrinks_to(44),
        ]);
        Self { table, is_brief: options.brief, seen: 0, left_out: 0 }
    }
}

impl View for Sessions {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        self.seen += 1;
        if !self.is_brief {
            out.page_if_long();
        } else if self.seen > BRIEF_ROWS {
            self.left_out += 1;
            return Ok(());
        }
        let session: Session = record.parse()?;
        // The labels come before the title, so that truncation cannot remove them.
        let title = format!(
            "{}{}{}{}",
            session
                .continues
                .as_deref()
                .map(|id| format!("[continues {}] ", words::short_id(id)))
                .unwrap_or_default(),
            if session.parent.is_some() { "[subagent] " } else { "" },
            if session.source_gone { "[source gone] " } else { "" },
            words::title(session.title.as_deref())
        );
        let mut updated = out.clock.minute(session.updated.or(session.started).as_deref());
        if out.style.available_width(0) < MIN_WIDTH_FOR_TIME {
            updated.truncate(updated.find(' ').unwrap_or(updated.len()));
        }
        let cells = [
            &words::short_id(&session.id),
            &updated,
            &session.agent,
            session.project.as_deref().unwrap_or("-"),
            &session.prompts.to_string(),
            &title,
        ];
        self.table.row(cells, out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.table.flush(out)?;
        match std::mem::take(&mut self.left_out) {
            0 => Ok(()),
            more => {
                Ok(writeln!(out, "{}", out.style.paint(Color::Dim, format!("… and {more} more")))?)
            }
        }
    }
}
