//! The record that ends a sync.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::store::SyncReport;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

pub struct Synced;

impl View for Synced {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let report: SyncReport = record.parse()?;
        for path in &report.repaired {
            writeln!(
                out,
                "{}: {}",
                out.style.paint(Color::Good, "repaired"),
                words::one_line(path)
            )?;
        }
        for (verb, transfer) in [("Received", &report.received), ("Sent", &report.sent)] {
            let summaries = if transfer.summaries == 1 { "summary" } else { "summaries" };
            writeln!(
                out,
                "{verb} {} and {} {summaries}",
                words::count(transfer.sessions, "session"),
                transfer.summaries
            )?;
        }
        for id in report.still_stored.iter().map(|id| words::short_id(id)) {
            writeln!(
                out,
                "{id} is forgotten, and hidden in both. To erase its bytes, run 'daybook forget {id}' in each."
            )?;
        }
        Ok(())
    }
}
