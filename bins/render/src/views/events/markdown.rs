//! The timeline as Markdown, complete. All of a transcript's text is fenced or escaped.

use std::io::{self, Write};

use base::error::Result;
use records::timeline::{EntryKind, TimelineEntry};

use super::{Heading, Layout};
use crate::markdown::{code, fence, inline};
use crate::screen::Screen;

/// A document with a top-level heading for each session.
#[derive(Default)]
pub struct Markdown {
    /// The number of prompts so far in the current session.
    turns: u64,
}

impl Layout for Markdown {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        let noun = if heading.is_subagent { "Subagent: " } else { "" };
        writeln!(out, "# {noun}{}\n\n- Session: {}", inline(&heading.title), code(&heading.id))?;
        for (name, fact) in &heading.facts {
            writeln!(out, "- {name}: {}", inline(fact))?;
        }
        self.turns = 0;
        Ok(writeln!(out)?)
    }

    fn entry(&mut self, entry: &TimelineEntry, time: &str, out: &mut Screen) -> Result<()> {
        if entry.kind.is_prompt() {
            self.turns += 1;
            writeln!(out, "## Turn {}\n", self.turns)?;
        }
        writeln!(out, "### [{time}] {}\n", entry.kind.label())?;
        Ok(contents(entry, out)?)
    }
}

/// Everything in an entry but its label and time.
pub fn contents(entry: &TimelineEntry, out: &mut impl Write) -> io::Result<()> {
    let notes = [
        (!entry.subject.is_empty()).then(|| code(&entry.subject)),
        entry.answers.as_ref().map(|call| format!("from {}", code(call))),
        entry.status(),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if !notes.is_empty() {
        writeln!(out, "{}\n", notes.join(" · "))?;
    }
    let language = match entry.kind {
        EntryKind::Diff => "diff",
        EntryKind::Shell => "sh",
        _ => "text",
    };
    [(language, &entry.body), ("text", &entry.arguments)]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .try_for_each(|(language, text)| fence(out, language, text))
}
