//! `secret` records, by kind and then by session.

use std::collections::BTreeSet;
use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::session::Secret;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

/// Sorting needs all of them, so they are held to the end.
#[derive(Default)]
pub struct Secrets(Vec<Secret>);

impl View for Secrets {
    fn show(&mut self, record: &Record<'_>, _out: &mut Screen) -> Result<()> {
        self.0.push(record.parse()?);
        Ok(())
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        self.0
            .sort_by(|a, b| (&a.kind, &a.session_id, a.seq).cmp(&(&b.kind, &b.session_id, b.seq)));
        let mut table = Table::new([
            Column::new("KIND", Color::Bold),
            Column::new("SECRET", Color::Plain).shrinks_to(14),
            Column::new("SESSION", Color::Id),
            Column::new("AT", Color::Plain).number().dropped(4),
            Column::new("TIMES", Color::Plain).number().dropped(2),
            Column::new("FIRST SEEN", Color::Dim).dropped(1),
            Column::new("TITLE", Color::Plain).shrinks_to(16).dropped(3),
        ]);
        out.page_if_long();
        out.blank_line()?;
        for secret in &self.0 {
            let cells: [&str; 7] = [
                &secret.kind,
                &secret.masked,
                &words::short_id(&secret.session_id),
                &secret.seq.to_string(),
                &secret.count.to_string(),
                &out.clock.minute(secret.timestamp.as_deref()),
                &words::title(secret.title.as_deref()),
            ];
            table.row(cells, out)?;
        }
        table.flush(out)?;
        let sessions: BTreeSet<_> = self.0.iter().map(|secret| &secret.session_id).collect();
        let found = words::count(self.0.len() as u64, "secret");
        Ok(writeln!(out, "\n{found} in {}", words::count(sessions.len() as u64, "session"))?)
    }
}
