//! `page` and `dropped` records.

use std::io::Write;

use base::error::Result;
use records::chronicle::{Dropped, Page};
use records::line::Record;

use super::View;
use crate::screen::Screen;
use crate::words;

pub struct Written;

impl View for Written {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let page: Page = record.parse()?;
        Ok(writeln!(out, "Wrote {}", words::one_line(&page.path))?)
    }
}

pub struct Removed;

impl View for Removed {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let line = match record.parse()? {
            Dropped { sessions: 0, .. } => "Nothing to remove.".to_owned(),
            Dropped { summaries: 0, .. } => "No summary to remove; any marks are cleared.".into(),
            Dropped { summaries, .. } => format!(
                "Removed {}. Transcripts stay, and 'daybook process' reads them again.",
                words::count(summaries, "summary")
            ),
        };
        Ok(writeln!(out, "{line}")?)
    }
}
