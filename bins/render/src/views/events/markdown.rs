//! The timeline as Markdown, complete. All of a transcript's text is fenced or escaped.

use std::io::{self, Write};

use base::error::Result;
use records::timeline::{EntryKind, TimelineEntry};

use super::{Heading, Layout, Step, via_note};
use crate::markdown::{code, fence, inline};
use crate::screen::Screen;
use crate::words;

/// A document with a top-level heading for each session.
#[derive(Default)]
pub struct Markdown {
    /// The turn of the latest entry.
    turn: u64,
}

impl Layout for Markdown {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        let noun = if heading.is_subagent { "Subagent: " } else { "" };
        writeln!(out, "# {noun}{}\n\n- Session: {}", inline(&heading.title), code(&heading.id))?;
        for (name, fact) in &heading.facts {
            writeln!(out, "- {name}: {}", inline(fact))?;
        }
        self.turn = 0;
        Ok(writeln!(out)?)
    }

    fn entry(&mut self, Step { entry, turn, time, .. }: &Step, out: &mut Screen) -> Result<()> {
        let mark = if entry.rewound { " (rewound)" } else { "" };
        if entry.kind.is_prompt() {
            writeln!(out, "## Turn {turn}{mark}\n")?;
        }
        write!(out, "### [{time}] {}{mark}", entry.kind.label())?;
        if std::mem::replace(&mut self.turn, *turn) != *turn {
            write!(out, " · {}", words::turn_name(*turn))?;
        }
        writeln!(out, "\n")?;
        Ok(contents(entry, out)?)
    }
}

/// Everything in an entry but its label and time.
pub fn contents(entry: &TimelineEntry, out: &mut impl Write) -> io::Result<()> {
    let notes = [
        (!entry.subject.is_empty()).then(|| code(&entry.subject)),
        entry.answers.as_ref().map(|call| format!("from {}", code(call))),
        entry.status(),
        via_note(entry).map(str::to_owned),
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
