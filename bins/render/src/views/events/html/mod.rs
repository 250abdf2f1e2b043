//! The timeline as one offline page, complete, with no scripts.

mod calls;
mod prose;
mod summary;

use std::io::{self, BufWriter, Seek, Write};

use base::error::Result;
use base::text::one_line;
use records::summary::Summary;
use records::timeline::EntryKind;
use tempfile::SpooledTempFile;

use super::{Heading, Layout, Step, via_note};
use crate::html::{self, Escaped};
use crate::screen::Screen;
use crate::words;

use calls::Run;

const STYLE: &str = include_str!("timeline.css");
const MAX_SPOOL_IN_MEMORY: usize = 8 << 20;

#[derive(Default)]
pub struct Html {
    /// The ids of the sessions so far. Anchors hold their numbers, never a transcript's text.
    session_ids: Vec<String>,
    /// The latest turn that has an anchor.
    turn: u64,
    /// The entries of a main session and its subagents. Its summary comes later, and goes above them.
    body: Spool,
    run: Run,
    /// The links to sessions and turns. They are written last, and the stylesheet puts them first.
    contents: String,
}

/// Part of the page that waits for what goes before it.
struct Spool(BufWriter<SpooledTempFile>);

impl Default for Spool {
    fn default() -> Self {
        Self(BufWriter::new(SpooledTempFile::new(MAX_SPOOL_IN_MEMORY)))
    }
}

impl Spool {
    fn drain_into(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut file = std::mem::take(self).0.into_inner()?;
        file.rewind()?;
        io::copy(&mut file, out).map(drop)
    }
}

/// A turn's anchor. `session` counts from 1.
fn anchor(session: usize, turn: u64) -> String {
    match session {
        1 => format!("turn-{turn}"),
        _ => format!("session-{session}-turn-{turn}"),
    }
}

impl Html {
    fn flush_body(&mut self, out: &mut Screen) -> io::Result<()> {
        self.run.close(&mut self.body.0)?;
        self.body.drain_into(out)
    }

    /// Anchors for the turns up to this one. A summary may cite a turn that shows nothing.
    fn anchors_up_to(&mut self, turn: u64) -> String {
        let first = std::mem::replace(&mut self.turn, turn) + 1;
        let span = |turn| format!("<span id=\"{}\"></span>", anchor(self.session_ids.len(), turn));
        (first..=turn).map(span).collect()
    }

    fn message(&mut self, Step { entry, turn, time, .. }: &Step) -> io::Result<()> {
        let (out, anchor) = (&mut self.body.0, anchor(self.session_ids.len(), *turn));
        let (class, mark) = rewound_marks(entry.rewound);
        let is_prompt = entry.kind.is_prompt();
        if is_prompt {
            let preview = one_line(&entry.body, 80);
            let link = format!("href=\"#{anchor}\">{turn}. {}", Escaped(&preview));
            self.contents += &format!("<a class=\"turn{class}\" {link}</a>\n");
        }
        let kind = match entry.kind {
            EntryKind::Agent => "agent",
            EntryKind::Teammate => "teammate",
            _ => "prompt",
        };
        let (label, name) = (entry.kind.label(), words::turn_name(*turn));
        let via = via_note(entry).map(|note| format!("<span>{note}</span> ")).unwrap_or_default();
        write!(out, "<article class=\"{kind}{class}\"><p><b>{label}</b> {mark}{via}")?;
        writeln!(out, "<time>{time}</time> <a href=\"#{anchor}\">{name}</a></p>")?;
        if entry.kind == EntryKind::User && !is_document(&entry.body) {
            let font = if needs_monospace(&entry.body) { " fixed" } else { "" };
            writeln!(
                out,
                "<div dir=\"auto\" class=\"typed{font}\">{}</div>",
                Escaped(&entry.body)
            )?;
        } else {
            prose::write(out, &entry.body)?;
        }
        writeln!(out, "</article>")
    }

    fn compaction(&mut self, Step { entry, time, .. }: &Step) -> io::Result<()> {
        let (out, session) = (&mut self.body.0, self.session_ids.len());
        let anchor = format!("session-{session}-event-{}", entry.seq);
        self.contents += &format!("<a class=\"compaction\" href=\"#{anchor}\">Compacted</a>\n");
        let (class, mark) = rewound_marks(entry.rewound);
        write!(out, "<details id=\"{anchor}\" class=\"compaction{class}\"><summary>")?;
        write!(out, "<b>Compacted</b> {mark}<span>the agent went on from a summary</span> ")?;
        writeln!(out, "<time>{time}</time></summary>")?;
        prose::write(
            out,
            if entry.body.is_empty() { "The log has no summary." } else { &entry.body },
        )?;
        writeln!(out, "</details>")
    }
}

impl Layout for Html {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        if self.session_ids.is_empty() {
            html::open_page(out, &heading.title, STYLE)?;
            writeln!(out, "<main>")?;
        }
        self.session_ids.push(heading.id.clone());
        self.turn = 0;
        let anchor = format!("session-{}", self.session_ids.len());
        let noun = if heading.is_subagent { "Subagent: " } else { "" };
        let title = format!("{noun}{}", Escaped(&heading.title));
        self.contents += &format!("<a class=\"session\" href=\"#{anchor}\">{title}</a>\n");
        let out: &mut dyn Write = if heading.follows_parent {
            self.run.close(&mut self.body.0)?;
            &mut self.body.0
        } else {
            self.flush_body(out)?;
            out
        };
        writeln!(out, "<header id=\"{anchor}\">\n<h1>{title}</h1>\n<dl>")?;
        writeln!(out, "<dt>Session</dt><dd><code>{}</code></dd>", Escaped(&heading.id))?;
        for (name, fact) in &heading.facts {
            writeln!(out, "<dt>{name}</dt><dd>{}</dd>", Escaped(fact))?;
        }
        Ok(writeln!(out, "</dl>\n</header>")?)
    }

    fn entry(&mut self, step: &Step, _out: &mut Screen) -> Result<()> {
        let (anchors, kind) = (self.anchors_up_to(step.turn), step.entry.kind);
        if !kind.is_prompt() && !matches!(kind, EntryKind::Agent | EntryKind::Compaction) {
            return Ok(self.run.add(step, &anchors, &mut self.body.0)?);
        }
        self.run.close(&mut self.body.0)?;
        self.body.0.write_all(anchors.as_bytes())?;
        Ok(if kind == EntryKind::Compaction { self.compaction(step) } else { self.message(step) }?)
    }

    fn summary(&mut self, summary: Summary, out: &mut Screen) -> Result<()> {
        if !summary.empty && self.session_ids.contains(&summary.session_id) {
            summary::write(out, &summary, &self.session_ids)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        if self.session_ids.is_empty() {
            return Ok(());
        }
        self.flush_body(out)?;
        writeln!(out, "</main>\n<nav aria-label=\"Turns\">\n{}</nav>", self.contents)?;
        Ok(html::close_page(out)?)
    }
}

/// A class to add, and a badge.
fn rewound_marks(is_rewound: bool) -> (&'static str, &'static str) {
    if is_rewound { (" rewound", "<mark>rewound</mark> ") } else { ("", "") }
}

/// Whether a prompt is written in Markdown, as a pasted plan is. Markdown would mangle a pasted log.
fn is_document(prompt: &str) -> bool {
    prompt.lines().any(|line| line.starts_with("## "))
}

/// Whether a message holds code or a table, which line up only in a monospace font.
fn needs_monospace(message: &str) -> bool {
    message.lines().any(|line| line.trim_start().starts_with("```") || line.starts_with('|'))
}
