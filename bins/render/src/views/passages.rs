//! `hit` records under `--max-bytes`: as many as fit, grouped by session.

use std::io::Write;

use base::error::Result;
use base::text;
use records::line::Record;
use records::session::Hit;

use super::View;
use super::hits::{HitCommands, INDENT, heading, snippet};
use crate::screen::Screen;
use crate::style::Color;

const MAX_TITLE_CHARS: usize = 70;
/// The command that gives more may take this part of the budget.
const MORE_SHARE: usize = 4;

pub struct Passages {
    commands: HitCommands,
    budget: usize,
    /// The last line, for when something is left out.
    more: String,
    is_cut: bool,
    used: usize,
    sessions: Vec<Session>,
}

struct Session {
    /// Its id, or the path of a Book.
    key: String,
    text: String,
}

impl Passages {
    pub fn new(commands: HitCommands, budget: usize) -> Self {
        let command = commands.search_with(budget.saturating_mul(2));
        let more = match command.filter(|command| command.len() <= budget / MORE_SHARE) {
            Some(command) => format!("… more: {command}\n"),
            None => "… more with a larger --max-bytes\n".to_owned(),
        };
        Self { commands, budget, used: more.len(), more, is_cut: false, sessions: Vec::new() }
    }

    /// Adds a hit if it fits.
    fn add(&mut self, hit: &Hit, out: &Screen) -> bool {
        let key = hit.path.as_ref().unwrap_or(&hit.session_id);
        let known = self.sessions.iter().position(|session| session.key == *key);
        let mut text = if known.is_some() { String::new() } else { heading(hit, "", out.style) };
        text += &self.passage(hit, out);
        // An empty line follows each session.
        let size = text.len() + usize::from(known.is_none());
        if self.used + size > self.budget {
            return false;
        }
        self.used += size;
        match known {
            Some(index) => self.sessions[index].text += &text,
            None => self.sessions.push(Session { key: key.clone(), text }),
        }
        true
    }

    fn passage(&self, hit: &Hit, out: &Screen) -> String {
        let time = hit.timestamp.as_deref().map(|time| out.clock.minute(Some(time)));
        let speaker = match hit.kind.as_str() {
            "prompt" => "person",
            "reply" => "agent",
            "call" => "tool call",
            "output" => "tool output",
            other => other,
        };
        let speaker = text::one_line(speaker, MAX_TITLE_CHARS);
        let rewound = hit.rewound.then(|| "(rewound)".to_owned());
        let superseded = hit.superseded.then(|| "(another version)".to_owned());
        let parts = [time, Some(speaker), superseded, rewound, Some(self.commands.open(hit))];
        let line = parts.into_iter().flatten().collect::<Vec<_>>().join("  ");
        let text = snippet(hit, &INDENT.repeat(2), out.style);
        format!("{INDENT}{}\n{text}", out.style.paint(Color::Dim, line))
    }
}

impl View for Passages {
    /// Hits come best first, so one that does not fit may give way to a shorter one.
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let mut hit: Hit = record.parse()?;
        hit.title = hit.title.map(|title| text::one_line(&title, MAX_TITLE_CHARS));
        while !self.add(&hit, out) {
            self.is_cut = true;
            // The best hit is shortened, however small the budget is.
            if !self.sessions.is_empty() || !shorten(&mut hit) {
                break;
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        for session in &self.sessions {
            out.blank_line()?;
            out.write_all(session.text.as_bytes())?;
        }
        if self.is_cut {
            out.blank_line()?;
            out.write_all(self.more.as_bytes())?;
        }
        Ok(())
    }
}

/// Cuts a quarter off the title or the snippet, whichever is longer. False if both are gone.
fn shorten(hit: &mut Hit) -> bool {
    let title = hit.title.get_or_insert_default();
    let longer = if 2 * title.len() > hit.snippet.len() { title } else { &mut hit.snippet };
    let length = longer.chars().count();
    *longer = text::one_line(longer, (length * 3 / 4).saturating_sub(1));
    length > 1
}
