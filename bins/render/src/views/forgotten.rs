//! `forgotten` records.

use std::io::Write;

use base::error::Result;
use records::line::Record;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

pub struct Forgotten;

impl View for Forgotten {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let session: records::store::Forgotten = record.parse()?;
        let what = if session.parent.is_some() { "subagent" } else { "session" };
        let id = out.style.paint(Color::Id, words::short_id(&session.session_id)).to_string();
        let version =
            session.version.map(|number| format!("version {number} of ")).unwrap_or_default();
        Ok(writeln!(out, "Forgot {version}{what} {id}")?)
    }
}
