//! `log` records, as Markdown that also reads well on a terminal, and `decided` records.

use std::io::Write;

use base::error::Result;
use jiff::civil::Date;
use records::line::Record;
use records::log::{Decided, LogEntry};
use records::summary::{Decision, DecisionStatus};

use super::{View, write_wrapped};
use crate::markdown::{code, inline};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

/// Without `--verbose`, more files than this are counted.
const MAX_FILES: usize = 5;

#[derive(Default)]
pub struct Log {
    is_verbose: bool,
    /// The day and the project's key under whose headings the next entry would stand.
    day: Option<String>,
    project: Option<String>,
}

impl Log {
    pub fn new(is_verbose: bool) -> Self {
        Self { is_verbose, ..Self::default() }
    }

    fn headings(&mut self, entry: &LogEntry, out: &mut Screen) -> Result<()> {
        let mut headings = Vec::new();
        if self.day.replace(entry.day.clone()).as_ref() != Some(&entry.day) {
            let named =
                entry.day.parse::<Date>().map(|day| day.strftime("%A %Y-%m-%d").to_string());
            headings.push((
                Color::Bold,
                format!("## {}", named.unwrap_or_else(|_| inline(&entry.day))),
            ));
            self.project = None;
        }
        if self.project.replace(entry.project_key.clone()).as_ref() != Some(&entry.project_key) {
            let name = entry.project.as_deref().unwrap_or("(no folder)");
            headings.push((Color::Tool, format!("### {}", inline(name))));
        }
        for (color, heading) in headings {
            out.blank_line()?;
            writeln!(out, "{}", out.style.paint(color, heading))?;
            out.blank_line()?;
        }
        Ok(())
    }

    fn files(&self, paths: &[String]) -> Option<String> {
        let shown = if self.is_verbose { paths.len() } else { paths.len().min(MAX_FILES) };
        let list = paths[..shown].iter().map(|path| code(path)).collect::<Vec<_>>().join(", ");
        match paths.len() - shown {
            _ if paths.is_empty() => None,
            0 => Some(list),
            more => Some(format!("{list} and {more} more")),
        }
    }
}

impl View for Log {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let entry: LogEntry = record.parse()?;
        self.headings(&entry, out)?;
        let style = out.style;
        let branch = entry.branch.as_deref().map(|name| format!("{}, ", code(name)));
        let id = inline(&words::short_id(&entry.session_id));
        let cost = match entry.bill.cost_usd {
            Some(_) => format!(", {} at list prices", entry.bill),
            None if entry.bill.unpriced_tokens > 0 => ", unpriced".to_owned(),
            None => String::new(),
        };
        let title = format!("- {} ", inline(&words::title(entry.title.as_deref())));
        let about = format!("({}{id}{cost})", branch.unwrap_or_default());
        write!(out, "{}", style.fill(&[(Color::Plain, &title), (Color::Dim, &about)], 2))?;

        let mut items = Vec::new();
        for commit in &entry.commits {
            let id = commit.id.as_deref().map(|id| format!("{} ", code(id))).unwrap_or_default();
            items.push(("Commit", format!("{id}{}", inline(&commit.subject))));
        }
        for request in &entry.pull_requests {
            let url =
                request.url.as_deref().map(|url| format!(" {}", link(url))).unwrap_or_default();
            items.push(("Pull request", format!("#{}{url}", request.number)));
        }
        items.extend(self.files(&entry.files_changed).map(|files| ("Changed", files)));
        items.extend(
            entry.decisions.iter().map(|decision| (label(decision), inline(&decision.decision))),
        );
        items.extend(entry.follow_ups.iter().map(|note| ("To do", inline(note))));
        for (label, text) in items {
            let (label, text) = (format!("{label}:"), format!(" {text}"));
            let parts = [(Color::Plain, "  - "), (Color::Dim, &label), (Color::Plain, &text)];
            write!(out, "{}", style.fill(&parts, 4))?;
        }
        Ok(())
    }
}

/// The address of a pull request stays bare, so that it can be clicked. Any other text is made inert.
fn link(url: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/.-_".contains(c);
    let is_address = url.strip_prefix("https://").is_some_and(|rest| rest.chars().all(is_plain));
    if is_address { url.to_owned() } else { code(url) }
}

fn label(decision: &Decision) -> &'static str {
    match decision.status {
        DecisionStatus::Made => "Decided",
        DecisionStatus::Rejected => "Rejected",
        DecisionStatus::Reversed => "Reversed",
        DecisionStatus::Tentative => "Tentative",
    }
}

/// Decisions, under a heading for each session.
#[derive(Default)]
pub struct Decisions {
    session_id: Option<String>,
}

impl View for Decisions {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let Decided { project, session_id, title, updated, decision, .. } = record.parse()?;
        let (style, id) = (out.style, words::short_id(&session_id));
        if self.session_id.replace(session_id.clone()) != Some(session_id) {
            out.blank_line()?;
            writeln!(
                out,
                "{}  {}  {}  {}",
                style.paint(Color::Id, &id),
                style.paint(Color::Dim, out.clock.minute(updated.as_deref())),
                style.paint(Color::Tool, words::one_line(project.as_deref().unwrap_or("-"))),
                style.paint(Color::Bold, words::title(title.as_deref()))
            )?;
        }
        write_wrapped(
            out,
            &format!("  {}: ", label(&decision)),
            4,
            Color::Plain,
            &decision.decision,
        )?;
        if !decision.reason.trim().is_empty() {
            write_wrapped(out, "    Why: ", 4, Color::Plain, &decision.reason)?;
        }
        let citation = &decision.citation;
        let source = if citation.verified {
            let id = citation.subagent_id.as_deref().map_or(id, words::short_id);
            format!("daybook show {id} --at {}", words::turn_name(citation.turn))
        } else {
            "unverified: its quote was not found in the session".to_owned()
        };
        Ok(writeln!(out, "    {}", style.paint(Color::Dim, source))?)
    }
}
