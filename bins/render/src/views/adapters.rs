//! `adapter` records, as a table.

use base::error::Result;
use records::line::Record;
use records::store::AdapterRecord;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};

pub struct Adapters(Table<6>);

impl Adapters {
    pub fn new() -> Self {
        Self(Table::new([
            Column::new("ADAPTER", Color::Id),
            Column::new("VERSION", Color::Dim).dropped(1),
            Column::new("READS", Color::Plain).shrinks_to(30).dropped(3),
            Column::new("LOOKS IN", Color::Dim).shrinks_to(20).dropped(2),
            Column::new("CHECKED AGAINST", Color::Dim).shrinks_to(17),
            Column::new("WORKS", Color::Plain),
        ]))
    }
}

impl View for Adapters {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let AdapterRecord { id, version, description, home, checked, works } = record.parse()?;
        let [home, checked] = [home, checked].map(Option::unwrap_or_default);
        self.0.row([&id, &version, &description, &home, &checked, &works.join(" ")], out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.0.flush(out)
    }
}
