//! Views of projects, of their sessions, and of what a model wrote about them.

mod chapters;
mod log;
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
use crate::style::Color;
use crate::words;

/// Longer lines of prose are hard to read, however wide the terminal.
const MAX_PROSE_WIDTH: usize = 100;

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    Some(match (type_name, options.format) {
        ("project", Format::Text) => Box::new(projects::Projects::new()),
        ("chapter", Format::Text) => Box::new(chapters::Chapters::new(options)),
        ("summary", Format::Text) => Box::new(summaries::Summaries { is_verbose: options.verbose }),
        ("stats", Format::Text) => Box::new(stats::Totals::default()),
        ("log", Format::Text | Format::Markdown) => Box::new(log::Log::new(options.verbose)),
        ("decided", Format::Text) => Box::new(log::Decisions::default()),
        ("story" | "recap", Format::Text) => Box::new(prose::Narrative),
        ("page", Format::Text) => Box::new(outcomes::Written),
        ("dropped", Format::Text) => Box::new(outcomes::Removed),
        _ => return None,
    })
}

/// Writes `prefix` and then text, wrapped under itself or, after a label, under `indent` columns.
fn write_wrapped(
    out: &mut Screen,
    prefix: &str,
    indent: usize,
    color: Color,
    text: &str,
) -> Result<()> {
    let (style, text) = (out.style, words::one_line(text));
    let available_width = |used| match style.width {
        Some(width) => width.min(MAX_PROSE_WIDTH).saturating_sub(used),
        None => usize::MAX,
    };
    let (first, mut rest) = words::wrap(&text, available_width(words::width(prefix)));
    let prefix_color = if prefix.trim().is_empty() { Color::Plain } else { Color::Dim };
    writeln!(out, "{}{}", style.paint(prefix_color, prefix), style.paint(color, first))?;
    while !rest.is_empty() {
        let line;
        (line, rest) = words::wrap(rest, available_width(indent));
        writeln!(out, "{:indent$}{}", "", style.paint(color, line))?;
    }
    Ok(())
}

fn paragraphs(out: &mut Screen, prose: &str) -> Result<()> {
    for paragraph in crate::outline::paragraphs(prose) {
        writeln!(out)?;
        write_wrapped(out, "  ", 2, Color::Plain, &paragraph)?;
    }
    Ok(())
}
