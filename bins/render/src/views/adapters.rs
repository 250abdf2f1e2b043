//! `adapter` records: a table in a pipe, and a paragraph each on a terminal, which it does not fit.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::store::AdapterRecord;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

/// The width of the longest label, and a gap.
const LABEL_WIDTH: usize = 19;

pub struct Adapters(Table<6>);

impl Adapters {
    pub fn new() -> Self {
        Self(Table::new([
            Column::new("ADAPTER", Color::Id),
            Column::new("VERSION", Color::Dim),
            Column::new("READS", Color::Plain),
            Column::new("LOOKS IN", Color::Dim),
            Column::new("CHECKED AGAINST", Color::Dim),
            Column::new("WORKS", Color::Plain),
        ]))
    }
}

impl View for Adapters {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let AdapterRecord { id, version, description, home, checked, works } = record.parse()?;
        let [home, checked] = [home, checked].map(Option::unwrap_or_default);
        let (style, works) = (out.style, works.join(" "));
        if style.width.is_none() {
            return self.0.row([&id, &version, &description, &home, &checked, &works], out);
        }
        out.page_if_long();
        out.blank_line()?;
        writeln!(out, "{}", style.paint(Color::Id, words::one_line(&id)))?;
        let facts = [
            ("reads", description),
            ("looks in", home),
            ("checked against", checked),
            ("works", works),
        ];
        for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
            let label = format!("{:LABEL_WIDTH$}", format!("  {label}"));
            let parts = [(Color::Dim, &*label), (Color::Plain, &words::one_line(fact))];
            write!(out, "{}", style.fill(&parts, LABEL_WIDTH))?;
        }
        Ok(())
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.0.flush(out)
    }
}
