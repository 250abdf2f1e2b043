//! The timeline as text. Only an entry's first line starts in the first column.

use std::io::{self, Write};

use base::error::Result;
use records::timeline::{EntryKind, Pace, TimelineEntry};

use super::{Heading, Layout};
use crate::options::Options;
use crate::screen::Screen;
use crate::style::{Color, Style};
use crate::words;

const INDENT: &str = "    ";

pub struct Text {
    pub is_verbose: bool,
    replay: Option<Pace>,
    /// A copy of `replay` for this session: a subagent's clock starts before its parent's ends.
    pace: Option<Pace>,
}

impl Text {
    pub fn new(options: &Options) -> Self {
        Self { is_verbose: options.verbose, replay: options.replay, pace: None }
    }

    /// In a playback, sleeps for the recorded gap before `entry`.
    pub fn wait_for(&mut self, entry: &TimelineEntry, out: &mut Screen) -> io::Result<()> {
        if let Some(pace) = &mut self.pace {
            out.flush()?;
            std::thread::sleep(pace.pause_before(entry));
        }
        Ok(())
    }
}

impl Layout for Text {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        self.pace = self.replay;
        out.page()?;
        out.blank_line()?;
        let style = out.style;
        let noun = if heading.is_subagent { "Subagent" } else { "Session" };
        let id = words::short_id(&heading.id);
        write!(out, "{noun} {}", style.paint(Color::Id, &id))?;
        let mut block = Block { out, style, used: Some(noun.len() + 1 + words::width(&id)) };
        block.line(Color::Bold, &heading.title)?;
        let facts = heading.facts.iter().map(|(name, fact)| match *name {
            "Agent" | "Folder" | "Started" => fact.clone(),
            _ => format!("{} {fact}", name.to_lowercase()),
        });
        block.lines(Color::Dim, &facts.collect::<Vec<_>>().join(" · "))?;
        Ok(writeln!(out)?)
    }

    fn entry(&mut self, entry: &TimelineEntry, time: &str, out: &mut Screen) -> Result<()> {
        self.wait_for(entry, out)?;
        let style = out.style;
        Ok(write_entry(out, style, entry, time, self.is_verbose)?)
    }
}

pub fn write_entry(
    out: &mut impl Write,
    style: Style,
    entry: &TimelineEntry,
    time: &str,
    in_full: bool,
) -> io::Result<()> {
    let (label_color, color) = colors(entry.kind);
    let (time, label) = (format!("[{time}]"), format!("{}:", entry.kind.label()));
    write!(out, "{} {}", style.paint(Color::Dim, &time), style.paint(label_color, &label))?;
    let mut block = Block { out, style, used: Some(time.len() + 1 + label.len()) };
    block.lines(color, &entry.subject)?;
    let mut body_line = |line: &str| match entry.kind {
        EntryKind::Diff => block.diff_line(line),
        _ => block.line(color, line),
    };
    let mut omitted = 0;
    let preview = if in_full { None } else { entry.preview() };
    match preview {
        None => entry.body.lines().try_for_each(body_line)?,
        Some(preview) => {
            omitted = preview.omitted as u64;
            for (line, is_cut) in preview.lines {
                body_line(&format!("{line}{}", if is_cut { "…" } else { "" }))?;
            }
        }
    }
    if block.used.is_some() {
        block.line(Color::Dim, if entry.kind.is_result() { "(no output)" } else { "(empty)" })?;
    }
    if in_full {
        block.lines(Color::Dim, &entry.arguments)?;
    }
    let notes = [
        (omitted > 0).then(|| format!("… {}", words::count(omitted, "more line"))),
        entry.status().map(|status| format!("[{status}]")),
        entry.answers.as_ref().map(|call| format!("[from {call}]")),
    ];
    block.lines(Color::Dim, &notes.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

/// The colours of a label and of its text.
fn colors(kind: EntryKind) -> (Color, Color) {
    match kind {
        EntryKind::User | EntryKind::Brief => (Color::Person, Color::Bold),
        EntryKind::Agent => (Color::Agent, Color::Plain),
        EntryKind::Tool | EntryKind::Shell | EntryKind::Diff => (Color::Tool, Color::Plain),
        _ if kind.is_failure() => (Color::Alarm, Color::Plain),
        _ => (Color::Dim, Color::Dim),
    }
}

/// The lines after a label: the first beside it, the others indented.
struct Block<'a, W> {
    out: &'a mut W,
    style: Style,
    /// The columns that the label took, until its line is ended.
    used: Option<usize>,
}

impl<W: Write> Block<'_, W> {
    fn lines(&mut self, color: Color, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| self.line(color, line))
    }

    /// Wraps here, because the terminal would wrap to the first column.
    fn line(&mut self, color: Color, mut line: &str) -> io::Result<()> {
        if line.is_empty() {
            self.used = None;
            return writeln!(self.out);
        }
        while !line.is_empty() {
            let (lead, used) = self.used.take().map_or((INDENT, 0), |used| (" ", used));
            let (fits, rest) = words::wrap(line, self.style.available_width(used + lead.len()));
            writeln!(self.out, "{lead}{}", self.style.paint(color, fits))?;
            line = rest;
        }
        Ok(())
    }

    fn diff_line(&mut self, line: &str) -> io::Result<()> {
        match line.split_at_checked(1) {
            Some(("+", text)) => self.line(Color::Good, format!("+ {text}").trim_end()),
            Some(("-", text)) => self.line(Color::Bad, format!("- {text}").trim_end()),
            Some((" ", text)) => self.line(Color::Plain, format!("  {text}").trim_end()),
            _ => self.line(Color::Dim, line),
        }
    }
}
