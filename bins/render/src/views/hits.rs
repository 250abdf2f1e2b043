//! `hit` records: the session, the text that matched, and the commands to show and resume it.

use std::fmt::Write as _;
use std::io::Write;

use base::error::Result;
use base::text;
use records::line::Record;
use records::session::Hit;

use super::View;
use crate::screen::Screen;
use crate::style::{Color, Style};
use crate::words;

const INDENT: &str = "  ";

pub struct Hits;

impl View for Hits {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let hit: Hit = record.parse()?;
        let style = out.style;
        out.page_if_long();
        out.blank_line()?;
        heading(&hit, out)?;
        for line in snippet(&hit, style) {
            writeln!(out, "{INDENT}{line}")?;
        }
        // Commands are for copying, so they are never cut.
        let id = words::short_id(hit.subagent_id.as_ref().unwrap_or(&hit.session_id));
        let version = if hit.superseded { format!("@{}", hit.version) } else { String::new() };
        let show = format!("daybook show {id}{version} --at {}", hit.seq);
        let show =
            hit.path.as_ref().map_or(show, |path| format!("{}:{}", words::one_line(path), hit.seq));
        let resume = hit.resume.map(|command| text::printable(&command).replace('\n', " "));
        for command in [Some(show), resume].into_iter().flatten() {
            writeln!(out, "{INDENT}{}", style.paint(Color::Dim, command))?;
        }
        Ok(())
    }
}

fn heading(hit: &Hit, out: &mut Screen) -> Result<()> {
    let project = words::one_line(hit.cwd.as_deref().map_or("", text::project_name));
    let (id, time) = if hit.path.is_some() {
        ("Book".to_owned(), String::new())
    } else if matches!(&*hit.kind, "title" | "summary" | "book") {
        // A title or a summary has no time of its own.
        (words::short_id(&hit.session_id), format!("in its {}", hit.kind))
    } else {
        (words::short_id(&hit.session_id), out.clock.minute(hit.timestamp.as_deref()))
    };
    let parts = [
        (Color::Id, id),
        (Color::Dim, time),
        (Color::Plain, words::one_line(&hit.agent)),
        (Color::Tool, words::truncate(&project, out.style.available_width(0) / 4).into_owned()),
        (Color::Bold, words::title(hit.title.as_deref())),
    ];
    let mut used = 0;
    for (color, part) in parts {
        let gap = if used == 0 { "" } else { "  " };
        let part = words::truncate(&part, out.style.available_width(used + gap.len()));
        if !part.is_empty() {
            write!(out, "{gap}{}", out.style.paint(color, &part))?;
            used += gap.len() + words::width(&part);
        }
    }
    Ok(writeln!(out)?)
}

/// The snippet with its matches painted. It is wrapped, since a cut could remove the match.
fn snippet(hit: &Hit, style: Style) -> Vec<String> {
    let is_match = |at| hit.highlights.iter().any(|&(start, end)| (start..end).contains(&at));
    let printable = text::printable(&hit.snippet);
    // If any character was removed, the ranges no longer point at the matches.
    let is_intact = printable.len() == hit.snippet.len();
    let flat = printable.replace(char::is_whitespace, " ");
    let (mut rest, mut position, mut lines) = (flat.as_str(), 0, Vec::new());
    while !rest.is_empty() {
        let (line, after) = words::wrap(rest, style.available_width(INDENT.len()));
        let marked = line.chars().zip(position..).map(|(c, at)| (c, is_intact && is_match(at)));
        let mut painted = String::new();
        for run in marked.collect::<Vec<_>>().chunk_by(|(_, a), (_, b)| a == b) {
            let color =
                if run.iter().any(|&(_, is_match)| is_match) { Color::Match } else { Color::Plain };
            let run: String = run.iter().map(|&(c, _)| c).collect();
            let _ = write!(painted, "{}", style.paint(color, run));
        }
        lines.push(painted);
        position += rest[..rest.len() - after.len()].chars().count();
        rest = after;
    }
    lines
}
