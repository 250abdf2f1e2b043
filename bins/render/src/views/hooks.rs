//! Views of ledger entries and of restored sessions.

use std::io::Write;

use base::error::Result;
use base::text;
use library::ledger;
use records::line::Record;
use records::store::Restored;

use super::View;
use crate::options::{Format, Options};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

const INDENT: &str = "  ";

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    match (type_name, options.format) {
        ("ledger", Format::Text) => Some(Box::new(LedgerEntries)),
        ("restored", Format::Text) => Some(Box::new(RestoredSessions)),
        _ => None,
    }
}

struct LedgerEntries;

impl View for LedgerEntries {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let entry: ledger::LedgerEntry = record.parse()?;
        let style = out.style;
        out.page_if_long();
        out.blank_line()?;
        let branch = entry.branch.map(|name| format!(" ({})", words::one_line(&name)));
        writeln!(
            out,
            "{}  {}  {}  {}{}",
            style.paint(Color::Id, words::short_id(&entry.session_id)),
            style.paint(Color::Dim, words::one_line(&entry.time)),
            words::one_line(&entry.agent),
            style.paint(Color::Tool, words::one_line(text::project_name(&entry.cwd))),
            branch.unwrap_or_default(),
        )?;
        let latest = entry.latest.map(|prompt| (Color::Plain, format!("latest: {prompt}")));
        for (color, prompt) in [(Color::Bold, entry.prompt)].into_iter().chain(latest) {
            let prompt = words::one_line(&prompt);
            let mut rest = prompt.as_str();
            while !rest.is_empty() {
                let (line, after) = words::wrap(rest, style.available_width(INDENT.len()));
                writeln!(out, "{INDENT}{}", style.paint(color, line))?;
                rest = after;
            }
        }
        command(&entry.resume, out)
    }
}

struct RestoredSessions;

impl View for RestoredSessions {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let Restored { session_id, written, extended, present, conflicts, missing, resume } =
            record.parse()?;
        let id = out.style.paint(Color::Id, words::short_id(&session_id)).to_string();
        let outcomes = [
            (written, "restored"),
            (extended, "extended"),
            (present, "already there"),
            (conflicts, "in the way"),
            (missing, "missing"),
        ];
        let counts: Vec<String> = outcomes
            .iter()
            .filter(|(paths, _)| !paths.is_empty())
            .map(|(paths, what)| format!("{} {what}", words::count(paths.len() as u64, "file")))
            .collect();
        writeln!(out, "Session {id}: {}", counts.join(", "))?;
        resume.map_or(Ok(()), |resume| command(&resume, out))
    }
}

/// A command is for copying, so it is never cut.
fn command(command: &str, out: &mut Screen) -> Result<()> {
    let style = out.style;
    let command = text::printable(command).replace('\n', " ");
    Ok(writeln!(out, "{INDENT}{}", style.paint(Color::Dim, command))?)
}
