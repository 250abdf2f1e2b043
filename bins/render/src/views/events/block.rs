//! A label and the text under it: the unit that the text views select, cut and print.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

use base::text::start_within;

use crate::style::{Color, Style};
use crate::words;

const INDENT: &str = "    ";

/// Only its label starts in the first column, so no text can pass for another block.
#[derive(Default)]
pub struct Block<'a> {
    /// The event that it shows. A heading has 0.
    pub seq: u64,
    pub turn: u64,
    /// Whether `--last` counts it.
    pub is_prompt: bool,
    /// In a playback, the wait before it.
    pub pause: Duration,
    /// Lines above the label.
    pub notes: Vec<(Color, String)>,
    pub label: Vec<(Color, String)>,
    pub texts: Vec<Lines<'a>>,
    pub ends_in_blank_line: bool,
}

pub struct Lines<'a> {
    /// `None` for a diff, in which each line's first character decides.
    color: Option<Color>,
    text: Cow<'a, str>,
}

impl<'a> Block<'a> {
    pub fn push(&mut self, color: Color, text: impl Into<Cow<'a, str>>) {
        self.push_lines(Lines { color: Some(color), text: text.into() });
    }

    pub fn push_diff(&mut self, diff: Cow<'a, str>) {
        self.push_lines(Lines { color: None, text: diff });
    }

    fn push_lines(&mut self, lines: Lines<'a>) {
        if !lines.text.is_empty() {
            self.texts.push(lines);
        }
    }

    pub fn into_owned(self) -> Block<'static> {
        let Self { seq, turn, is_prompt, pause, notes, label, texts, ends_in_blank_line } = self;
        let own = |Lines { color, text }| Lines { color, text: Cow::Owned(text.into_owned()) };
        let texts = texts.into_iter().map(own).collect();
        Block { seq, turn, is_prompt, pause, notes, label, texts, ends_in_blank_line }
    }

    /// The bytes of its texts, one after another. An offset counts in these, so it does not depend
    /// on width or colour.
    pub fn len(&self) -> usize {
        self.texts.iter().map(|lines| lines.text.len()).sum()
    }

    /// Each text with the offset of its start.
    fn placed(&self) -> impl Iterator<Item = (usize, &Lines<'a>)> {
        self.texts.iter().scan(0, |offset, lines| {
            let start = *offset;
            *offset += lines.text.len();
            Some((start, lines))
        })
    }

    /// The end of `range`, or the end of a line or a word in its second half.
    pub fn natural_end(&self, range: Range<usize>) -> usize {
        let ends_in = |(start, lines): &(usize, &Lines<'_>)| start + lines.text.len() > range.end;
        let Some((start, lines)) = self.placed().find(ends_in) else { return range.end };
        let before = start_within(&lines.text, range.end - start);
        let after = |separator| before.rfind(separator).map(|at| start + at + 1);
        let ends = [after('\n').or(Some(start)), after(' ')].into_iter().flatten();
        ends.into_iter()
            .find(|&end| end > range.start.midpoint(range.end))
            .unwrap_or(start + before.len())
    }

    /// How many bytes `write` gives.
    pub fn size(&self, range: Range<usize>, style: Style) -> usize {
        let mut printed = Vec::new();
        self.write(&mut printed, range, style).map_or(usize::MAX, |()| printed.len())
    }

    /// Writes the label, and the part of the text that is in `range`.
    pub fn write(&self, out: &mut impl Write, range: Range<usize>, style: Style) -> io::Result<()> {
        if range.start == 0 {
            for (color, note) in &self.notes {
                writeln!(out, "{}", style.paint(*color, note))?;
            }
        }
        let continued = (range.start > 0).then(|| (Color::Dim, "…".to_owned()));
        let mut used = 0;
        for (color, part) in self.label.iter().chain(&continued) {
            let gap = if used == 0 { "" } else { " " };
            write!(out, "{gap}{}", style.paint(*color, part))?;
            used += gap.len() + words::width(part);
        }
        let mut writer = LineWriter { out, style, used: Some(used) };
        for (start, Lines { color, text }) in self.placed() {
            let [first, last] = [range.start, range.end]
                .map(|offset| start_within(text, offset.saturating_sub(start)).len());
            let mut starts_line = first == 0 || text[..first].ends_with('\n');
            for line in text[first..last].lines() {
                match color {
                    None if starts_line => writer.diff_line(line)?,
                    _ => writer.line(color.unwrap_or(Color::Plain), line)?,
                }
                starts_line = true;
            }
        }
        if writer.used.is_some() {
            writeln!(out)?;
        }
        if self.ends_in_blank_line && range.end >= self.len() { writeln!(out) } else { Ok(()) }
    }
}

/// The lines after a label: the first beside it, the others indented.
struct LineWriter<'a, W> {
    out: &'a mut W,
    style: Style,
    /// The columns that the label took, until its line is ended.
    used: Option<usize>,
}

impl<W: Write> LineWriter<'_, W> {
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
