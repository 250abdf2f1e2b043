//! What the scribe read, and what reached the Books.

use std::io::Write;

use base::error::Result;
use library::marks::scribe::{Cursor, Extraction, Status};
use records::line::Record;
use records::summary::{Delivery, Receipt};

use super::batch::spent;
use crate::screen::Screen;
use crate::style::Ink;
use crate::views::View;
use crate::words;

pub struct Receipts;

impl View for Receipts {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let receipt: Receipt = record.parse()?;
        let verdict = match receipt.status {
            Delivery::Appended => out.style.paint(Ink::Good, "Added to"),
            Delivery::Duplicate => out.style.paint(Ink::Plain, "Already in"),
            Delivery::Refused => out.style.paint(Ink::Alarm, "Not added to"),
        };
        let (book, claim) = (words::line(&receipt.book), words::line(&receipt.claim));
        Ok(writeln!(out, "{verdict} {book}: {claim}")?)
    }
}

pub struct Extractions;

impl View for Extractions {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let one: Extraction = record.parse()?;
        let line = |cursor: &Option<Cursor>| cursor.as_ref().map_or(0, |cursor| cursor.line);
        let characters = words::count(one.characters, "character");
        let stretch = format!("{characters} of lines {} to {}", line(&one.from), line(&one.to));
        let claims = words::count(one.claims.len() as u64, "claim");
        let more = if one.more { "; more is left" } else { "" };
        let news = match one.status {
            Status::Waiting => format!("waits: {}", words::line(&one.reason.unwrap_or_default())),
            Status::Due => format!("would take 1 call, for {stretch}{more}"),
            Status::Extracted => {
                format!("has {claims} to deliver; the next run does, with no call")
            }
            Status::Delivered => {
                format!("gave {claims} from {stretch} ({}){more}", spent(&one.cost))
            }
        };
        Ok(writeln!(out, "Session {} {news}", words::short_id(&one.session_id))?)
    }
}
