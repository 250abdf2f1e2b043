//! The record that ends a sync.

use std::io::Write;

use base::error::Result;
use base::text;
use records::line::Record;
use records::store::{ForgetCommand, SyncReport};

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
        if !report.forget_commands.is_empty() {
            writeln!(
                out,
                "What was forgotten is hidden, but stored until 'daybook forget' erases it:"
            )?;
        }
        for ForgetCommand { host, command } in &report.forget_commands {
            let place = host.as_ref().map(|host| format!("  # on {host}")).unwrap_or_default();
            writeln!(out, "  {}{place}", text::printable(command).replace('\n', " "))?;
        }
        Ok(())
    }
}
