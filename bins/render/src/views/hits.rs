//! `hit` records: the session, the text that matched, and the ways back in.

use std::fmt::Write as _;
use std::io::Write;

use base::error::Result;
use base::text;
use records::line::Record;
use records::session::Hit;

use super::View;
use crate::screen::Screen;
use crate::style::{Ink, Style};
use crate::words;

const INDENT: &str = "  ";

pub struct Hits;

impl View for Hits {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let hit: Hit = record.parse()?;
        let style = out.style;
        out.page_if_long();
        out.gap()?;
        heading(&hit, out)?;
        for line in snippet(&hit, style) {
            writeln!(out, "{INDENT}{line}")?;
        }
        // Commands are for copying, so they are never cut.
        let id = words::short_id(hit.subagent_id.as_ref().unwrap_or(&hit.session_id));
        let version = if hit.superseded { format!("@{}", hit.version) } else { String::new() };
        let show = format!("daybook show {id}{version} --at {}", hit.seq);
        let show =
            hit.path.as_ref().map_or(show, |path| format!("{}:{}", words::line(path), hit.seq));
        let resume = hit.resume.map(|command| text::printable(&command).replace('\n', " "));
        for command in [Some(show), resume].into_iter().flatten() {
            writeln!(out, "{INDENT}{}", style.paint(Ink::Dim, command))?;
        }
        Ok(())
    }
}

fn heading(hit: &Hit, out: &mut Screen) -> Result<()> {
    let project = words::line(hit.cwd.as_deref().map_or("", text::project_name));
    // A title or a summary has no time of its own.
    let kind = if hit.path.is_some() {
        String::new()
    } else {
        format!("in its {}", words::line(&hit.kind))
    };
    let parts = [
        (
            Ink::Id,
            if hit.path.is_some() { "Book".to_owned() } else { words::short_id(&hit.session_id) },
        ),
        (
            Ink::Dim,
            if matches!(&*hit.kind, "title" | "summary" | "book") {
                kind
            } else {
                out.clock.minute(hit.timestamp.as_deref())
            },
        ),
        (Ink::Plain, words::line(&hit.agent)),
        (Ink::Tool, words::truncate(&project, out.style.room(0) / 4).into_owned()),
        (Ink::Bold, words::title(hit.title.as_deref())),
    ];
    let mut used = 0;
    for (ink, part) in parts {
        let gap = if used == 0 { "" } else { "  " };
        let part = words::truncate(&part, out.style.room(used + gap.len()));
        if !part.is_empty() {
            write!(out, "{gap}{}", out.style.paint(ink, &part))?;
            used += gap.len() + words::width(&part);
        }
    }
    Ok(writeln!(out)?)
}

/// The snippet with its matches painted. It is wrapped, since a cut could remove the match.
fn snippet(hit: &Hit, style: Style) -> Vec<String> {
    let is_match = |at| hit.highlights.iter().any(|&(start, end)| (start..end).contains(&at));
    let printable = text::printable(&hit.snippet);
    // Once something has been removed, the ranges no longer say where the matches are.
    let is_intact = printable.len() == hit.snippet.len();
    let flat = printable.replace(char::is_whitespace, " ");
    let (mut rest, mut position, mut lines) = (flat.as_str(), 0, Vec::new());
    while !rest.is_empty() {
        let (line, after) = words::wrap(rest, style.room(INDENT.len()));
        let marked = line.chars().zip(position..).map(|(c, at)| (c, is_intact && is_match(at)));
        let mut painted = String::new();
        for run in marked.collect::<Vec<_>>().chunk_by(|a, b| a.1 == b.1) {
            let ink = if run.iter().any(|marked| marked.1) { Ink::Match } else { Ink::Plain };
            let run: String = run.iter().map(|marked| marked.0).collect();
            let _ = write!(painted, "{}", style.paint(ink, run));
        }
        lines.push(painted);
        position += rest[..rest.len() - after.len()].chars().count();
        rest = after;
    }
    lines
}
