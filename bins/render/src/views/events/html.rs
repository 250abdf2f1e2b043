//! The timeline as one offline page, complete, with no scripts.

use std::io::{self, Write};

use base::error::Result;
use base::text::one_line;
use records::timeline::{EntryKind, TimelineEntry};

use super::{Heading, Layout};
use crate::html::{self, Escaped};
use crate::screen::Screen;

const STYLE: &str = include_str!("timeline.css");
/// A longer diff starts folded.
const MAX_UNFOLDED_DIFF_LINES: usize = 40;

#[derive(Default)]
pub struct Html {
    sessions: u64,
    turns: u64,
    /// A call's `<details>` is left unclosed, so that a result that directly follows goes inside
    /// it.
    is_in_call: bool,
    /// The links to sessions and turns. They are written last, and the stylesheet puts them first.
    contents: String,
}

impl Html {
    fn close_call(&mut self, out: &mut Screen) -> io::Result<()> {
        if std::mem::take(&mut self.is_in_call) { writeln!(out, "</details>") } else { Ok(()) }
    }

    /// Anchors are made of numbers alone, never of a transcript's text.
    fn open_turn(&mut self, prompt: &TimelineEntry, out: &mut Screen) -> io::Result<()> {
        self.turns += 1;
        let (turn, preview) = (self.turns, one_line(&prompt.body, 80));
        let anchor = match self.sessions {
            1 => format!("turn-{turn}"),
            session => format!("session-{session}-turn-{turn}"),
        };
        self.contents += &format!("<a href=\"#{anchor}\">{turn}. {}</a>\n", Escaped(&preview));
        writeln!(out, "<h2 id=\"{anchor}\"><a href=\"#{anchor}\">Turn {turn}</a></h2>")
    }
}

impl Layout for Html {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        self.close_call(out)?;
        if self.sessions == 0 {
            html::open_page(out, &heading.title, STYLE)?;
            writeln!(out, "<main>")?;
        }
        (self.sessions, self.turns) = (self.sessions + 1, 0);
        let anchor = format!("session-{}", self.sessions);
        let noun = if heading.is_subagent { "Subagent: " } else { "" };
        let title = format!("{noun}{}", Escaped(&heading.title));
        self.contents += &format!("<a class=\"session\" href=\"#{anchor}\">{title}</a>\n");
        writeln!(out, "<header id=\"{anchor}\">\n<h1>{title}</h1>\n<dl>")?;
        writeln!(out, "<dt>Session</dt><dd><code>{}</code></dd>", Escaped(&heading.id))?;
        for (name, fact) in &heading.facts {
            writeln!(out, "<dt>{name}</dt><dd>{}</dd>", Escaped(fact))?;
        }
        Ok(writeln!(out, "</dl>\n</header>")?)
    }

    fn entry(&mut self, entry: &TimelineEntry, time: &str, out: &mut Screen) -> Result<()> {
        if self.is_in_call && entry.follows_call {
            writeln!(
                out,
                "<div class=\"result {}\"><p>{}</p>",
                class(entry),
                caption(entry, time, "")
            )?;
            texts(entry, out)?;
            writeln!(out, "</div>")?;
            return Ok(self.close_call(out)?);
        }
        self.close_call(out)?;
        if entry.kind.is_prompt() {
            self.open_turn(entry, out)?;
        }
        if entry.kind.is_prompt() || entry.kind == EntryKind::Agent {
            let font_class = if needs_monospace(&entry.body) { " class=\"fixed\"" } else { "" };
            writeln!(
                out,
                "<article class=\"{}\"><p>{}</p>",
                class(entry),
                caption(entry, time, "")
            )?;
            return Ok(writeln!(
                out,
                "<div dir=\"auto\"{font_class}>{}</div></article>",
                Escaped(&entry.body)
            )?);
        }
        let is_short_diff = entry.kind == EntryKind::Diff
            && entry.body.lines().nth(MAX_UNFOLDED_DIFF_LINES).is_none();
        let open = if is_short_diff { " open" } else { "" };
        let preview = entry.body.lines().next().map(|line| one_line(line, 160)).unwrap_or_default();
        let summary = caption(entry, time, &preview);
        writeln!(out, "<details class=\"{}\"{open}><summary>{summary}</summary>", class(entry))?;
        texts(entry, out)?;
        self.is_in_call = true;
        if !matches!(entry.kind, EntryKind::Tool | EntryKind::Shell) {
            self.close_call(out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        if self.sessions == 0 {
            return Ok(());
        }
        self.close_call(out)?;
        writeln!(out, "</main>\n<nav aria-label=\"Turns\">\n{}</nav>", self.contents)?;
        Ok(html::close_page(out)?)
    }
}

/// Whether a message holds code or a table, which line up only in a monospace font.
fn needs_monospace(message: &str) -> bool {
    message.lines().any(|line| line.trim_start().starts_with("```") || line.starts_with('|'))
}

fn class(entry: &TimelineEntry) -> &'static str {
    match entry.kind {
        EntryKind::Agent => "agent",
        EntryKind::Diff => "diff",
        kind if kind.is_prompt() => "prompt",
        kind if kind.is_failure() => "failed",
        kind if kind.is_background() => "background",
        _ => "tool",
    }
}

/// The label, the subject or else `fallback`, the status and the time.
fn caption(entry: &TimelineEntry, time: &str, fallback: &str) -> String {
    let subject = match (&entry.answers, entry.subject.as_str()) {
        (Some(call), _) => format!("from {call}"),
        (None, "") => fallback.to_owned(),
        (None, subject) => subject.to_owned(),
    };
    let status = entry.status().map(|status| format!("<em>{status}</em> ")).unwrap_or_default();
    let label = entry.kind.label();
    format!("<b>{label}</b> <code>{}</code> {status}<time>{time}</time>", Escaped(&subject))
}

fn texts(entry: &TimelineEntry, out: &mut Screen) -> io::Result<()> {
    if entry.kind == EntryKind::Diff && !entry.body.is_empty() {
        return diff(&entry.body, out);
    }
    for text in [&entry.body, &entry.arguments].into_iter().filter(|text| !text.is_empty()) {
        writeln!(out, "<pre>{}</pre>", Escaped(text))?;
    }
    Ok(())
}

fn diff(diff: &str, out: &mut Screen) -> io::Result<()> {
    write!(out, "<pre>")?;
    for line in diff.split_inclusive('\n') {
        let element = match line.as_bytes().first() {
            Some(b'+') => "ins",
            Some(b'-') => "del",
            Some(b'@') => "i",
            _ => "span",
        };
        write!(out, "<{element}>{}</{element}>", Escaped(line))?;
    }
    writeln!(out, "</pre>")
}
