//! `project` records: a table of several, or the heading of one whose sessions follow.

use std::io::Write;

use base::error::Result;
use records::chronicle::ProjectRecord;
use records::line::Record;

use super::{View, write_wrapped};
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

pub struct Projects {
    table: Table<6>,
    /// The first record, held until it is known whether other projects follow.
    first: Option<ProjectRecord>,
    is_list: bool,
}

impl Projects {
    pub fn new() -> Self {
        let table = Table::new([
            Column::new("PROJECT", Color::Tool).shrinks_to(30).cut_in_front(),
            Column::new("SESSIONS", Color::Plain).number().dropped(1),
            Column::new("DONE", Color::Plain).number(),
            Column::new("PENDING", Color::Plain).number(),
            Column::new("FAILED", Color::Plain).number(),
            Column::new("UPDATED", Color::Dim).dropped(2),
        ]);
        Self { table, first: None, is_list: false }
    }

    fn row(&mut self, project: &ProjectRecord, out: &mut Screen) -> Result<()> {
        let [sessions, done, pending, failed] =
            [project.sessions, project.done, project.pending, project.failed].map(words::thousands);
        let updated = out.clock.local(project.updated.as_deref());
        let updated = updated.map(|time| time.date().to_string()).unwrap_or_default();
        self.table.row([&project.name, &sessions, &done, &pending, &failed, &updated], out)
    }
}

impl View for Projects {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let project: ProjectRecord = record.parse()?;
        if !std::mem::replace(&mut self.is_list, true) {
            self.first = Some(project);
            return Ok(());
        }
        if let Some(first) = self.first.take() {
            self.row(&first, out)?;
        }
        self.row(&project, out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.is_list = false;
        if let Some(project) = self.first.take() {
            heading(&project, out)?;
        }
        self.table.flush(out)
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        if let Some(project) = self.first.take() {
            self.row(&project, out)?;
        }
        self.table.flush(out)
    }
}

fn heading(project: &ProjectRecord, out: &mut Screen) -> Result<()> {
    let ProjectRecord { done, pending, failed, .. } = project;
    let sessions = words::count(project.sessions, "session");
    out.blank_line()?;
    let name = out.style.paint(Color::Bold, words::one_line(&project.name));
    writeln!(out, "{name}: {sessions}, {done} done, {pending} pending, {failed} failed")?;
    if let Some(folder) = &project.cwd {
        write_wrapped(out, "", 0, Color::Dim, folder)?;
    }
    // The path is for copying, so it is never cut.
    if let Some(page) = &project.page {
        writeln!(out, "{}", out.style.paint(Color::Dim, words::one_line(page)))?;
    }
    Ok(writeln!(out)?)
}
