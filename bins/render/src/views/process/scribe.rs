//! What the scribe read, and what reached the Books.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::mark::{Cursor, Extraction, Status};
use records::summary::{Delivery, Receipt};

use super::batch::describe_cost;
use crate::screen::Screen;
use crate::style::Color;
use crate::views::View;
use crate::words;

pub struct Receipts;

impl View for Receipts {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let receipt: Receipt = record.parse()?;
        let verdict = match receipt.status {
            Delivery::Appended => out.style.paint(Color::Good, "Added to"),
            Delivery::Duplicate => out.style.paint(Color::Plain, "Already in"),
            Delivery::Refused => out.style.paint(Color::Alarm, "Not added to"),
        };
        let (book, claim) = (words::one_line(&receipt.book), words::one_line(&receipt.claim));
        Ok(writeln!(out, "{verdict} {book}: {claim}")?)
    }
}

pub struct Extractions;

impl View for Extractions {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let extraction: Extraction = record.parse()?;
        let line = |cursor: &Option<Cursor>| cursor.as_ref().map_or(0, |cursor| cursor.line);
        let characters = words::count(extraction.characters, "character");
        let excerpt =
            format!("{characters} of lines {} to {}", line(&extraction.from), line(&extraction.to));
        let claims = words::count(extraction.claims.len() as u64, "claim");
        let more = if extraction.more { "; more is left" } else { "" };
        let status = match extraction.status {
            Status::Waiting => {
                format!("waits: {}", words::one_line(&extraction.reason.unwrap_or_default()))
            }
            Status::Due => format!("would take 1 call, for {excerpt}{more}"),
            Status::Extracted => {
                format!("has {claims} to deliver; the next run does, with no call")
            }
            Status::Delivered => {
                format!("gave {claims} from {excerpt} ({}){more}", describe_cost(&extraction.cost))
            }
        };
        Ok(writeln!(out, "Session {} {status}", words::short_id(&extraction.session_id))?)
    }
}
