//! Views of projects, of their sessions, and of what a model wrote about them.

mod chapters;
mod outcomes;
mod projects;
mod prose;
mod stats;
mod summaries;

use std::io::Write;

use base::error::Result;

use super::View;
use crate::options::{Format, Options};
use crate::screen::Screen;
use crate::style::Ink;
use crate::words;

/// Longer lines of prose are hard to read, however wide the terminal.
const WIDEST_PROSE: usize = 100;

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    Some(match (type_name, options.format) {
        ("project", Format::Text) => Box::new(projects::Projects::new()),
        ("chapter", Format::Text) => Box::new(chapters::Chapters::new(options)),
        ("summary", Format::Text) => Box::new(summaries::Summaries { is_verbose: options.verbose }),
        ("stats", Format::Text) => Box::new(stats::Totals::default()),
        ("story" | "recap", Format::Text) => Box::new(prose::Narrative),
        ("page", Format::Text) => Box::new(outcomes::Written),
        ("dropped", Format::Text) => Box::new(outcomes::Removed),
        _ => return None,
    })
}

/// Writes `lead` and then text, wrapped under itself or, after a label, under `indent` columns.
fn wrapped(out: &mut Screen, lead: &str, indent: usize, ink: Ink, text: &str) -> Result<()> {
    let (style, text) = (out.style, words::line(text));
    let room = |used| match style.width {
        Some(width) => width.min(WIDEST_PROSE).saturating_sub(used),
        None => usize::MAX,
    };
    let (first, mut rest) = words::wrap(&text, room(words::width(lead)));
    let lead_ink = if lead.trim().is_empty() { Ink::Plain } else { Ink::Dim };
    writeln!(out, "{}{}", style.paint(lead_ink, lead), style.paint(ink, first))?;
    while !rest.is_empty() {
        let line;
        (line, rest) = words::wrap(rest, room(indent));
        writeln!(out, "{:indent$}{}", "", style.paint(ink, line))?;
    }
    Ok(())
}

fn paragraphs(out: &mut Screen, prose: &str) -> Result<()> {
    for paragraph in crate::outline::paragraphs(prose) {
        writeln!(out)?;
        wrapped(out, "  ", 2, Ink::Plain, &paragraph)?;
    }
    Ok(())
}
