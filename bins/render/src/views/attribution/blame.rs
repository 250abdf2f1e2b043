//! `blame` records: the lines, each marked with its origin, and then each origin once.

use std::fmt::Write as _;
use std::io::Write;

use base::error::Result;
use base::text;
use records::attribution::Blame;
use records::line::Record;

use super::{QUOTE_LENGTHS, Typed, cut_before, row};
use crate::screen::Screen;
use crate::style::Color;
use crate::views::View;
use crate::words;

/// The column at which the text of a prompt starts.
const QUOTE_INDENT: usize = 10;

pub struct Blames {
    typed: Typed,
    max_bytes: Option<usize>,
    path: String,
    lines: Vec<Line>,
    /// In the order of their first lines. Edits with the same prompt and reply share one.
    origins: Vec<Blame>,
}

struct Line {
    number: usize,
    text: String,
    origin: Option<usize>,
}

impl View for Blames {
    fn show(&mut self, record: &Record<'_>, _out: &mut Screen) -> Result<()> {
        let mut blame: Blame = record.parse()?;
        let (first, lines) = (blame.line, std::mem::take(&mut blame.lines));
        self.path.clone_from(&blame.path);
        let origin = if blame.session_id.is_some() { Some(self.index_of(blame)) } else { None };
        self.lines.extend(lines.iter().enumerate().map(|(offset, line)| Line {
            number: first.saturating_add(offset),
            text: text::printable(line).replace('\n', " "),
            origin,
        }));
        Ok(())
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let text = match self.max_bytes {
            Some(max_bytes) => self.text_within(max_bytes, out),
            None => self.text(self.lines.len(), usize::MAX, out),
        };
        (self.lines, self.origins) = Default::default();
        Ok(out.write_all(text.as_bytes())?)
    }
}

impl Blames {
    pub fn new(typed: Typed, max_bytes: Option<usize>) -> Self {
        Self { typed, max_bytes, path: String::new(), lines: Vec::new(), origins: Vec::new() }
    }

    fn index_of(&mut self, blame: Blame) -> usize {
        let is_same = |origin: &Blame| {
            (&origin.session_id, &origin.subagent_id, &origin.prompt, &origin.said)
                == (&blame.session_id, &blame.subagent_id, &blame.prompt, &blame.said)
        };
        self.origins.iter().position(is_same).unwrap_or_else(|| {
            self.origins.push(blame);
            self.origins.len() - 1
        })
    }

    /// As many lines as fit with their origins, and the command for the rest. Quotes are shortened
    /// only if not even one line fits.
    fn text_within(&self, max_bytes: usize, out: &Screen) -> String {
        let counts: Vec<usize> = (1..=self.lines.len()).collect();
        for length in QUOTE_LENGTHS {
            let whole = self.text(counts.len(), length, out);
            if whole.len() <= max_bytes {
                return whole;
            }
            let cut = |count: usize| self.text(count, length, out) + &self.way_on(count);
            let fitting = counts.partition_point(|&count| cut(count).len() <= max_bytes);
            if fitting > 0 {
                return cut(fitting);
            }
        }
        let shortest = self.text(1, QUOTE_LENGTHS[QUOTE_LENGTHS.len() - 1], out);
        cut_before(&shortest, &self.way_on(1), max_bytes)
    }

    /// The command for the lines after the first `count`.
    fn way_on(&self, count: usize) -> String {
        let Some((next, last)) = self.lines.get(count).zip(self.lines.last()) else {
            return String::new();
        };
        let is_range = |end: &str| end.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        let typed = self.typed.operands.first().unwrap_or(&self.path);
        let file = typed
            .rsplit_once(':')
            .filter(|(_, end)| is_range(end))
            .map_or(&**typed, |(file, _)| file);
        let prefix = if file.starts_with('-') { "./" } else { "" };
        let rest = format!("{prefix}{file}:{}-{}", next.number, last.number);
        format!("\nMore: {}\n", self.typed.again("blame", &[rest]))
    }

    /// The first `count` lines and their origins, with no line or quote longer than `length`.
    fn text(&self, count: usize, length: usize, out: &Screen) -> String {
        let (style, mut text) = (out.style, String::new());
        let id =
            |index: usize| words::short_id(self.origins[index].session_id.as_deref().unwrap_or(""));
        let lines = &self.lines[..count.min(self.lines.len())];
        for line in lines {
            let (color, mark) = match line.origin {
                Some(index) => (Color::Id, format!("{} [{}]", id(index), index + 1)),
                None => (Color::Dim, "no session".to_owned()),
            };
            let mark = style.paint(color, format!("{mark:17}"));
            let number = style.paint(Color::Dim, format!("{:>5}", line.number));
            let _ = writeln!(text, "{mark}{number}  {}", words::truncate(&line.text, length));
        }
        let cited = lines.iter().filter_map(|line| line.origin).max().map_or(0, |last| last + 1);
        for (index, origin) in self.origins[..cited].iter().enumerate() {
            let heading = [
                (Color::Id, &*format!("[{}] {}", index + 1, id(index))),
                (Color::Dim, &out.clock.minute(origin.timestamp.as_deref())),
                (Color::Plain, &words::one_line(origin.agent.as_deref().unwrap_or(""))),
                (Color::Bold, &text::one_line(&words::title(origin.title.as_deref()), length)),
            ];
            text.push('\n');
            text += &row(style, 0, &heading, QUOTE_INDENT);
            for (name, color, said) in [
                ("prompt", Color::Person, &origin.prompt),
                ("then  ", Color::Person, &origin.go_ahead),
                ("agent ", Color::Agent, &origin.said),
            ] {
                if let Some(said) = said {
                    let fields = [(color, name), (Color::Plain, &text::one_line(said, length))];
                    text += &row(style, 2, &fields, QUOTE_INDENT);
                }
            }
            let shown = origin.subagent_id.as_ref().or(origin.session_id.as_ref()).zip(origin.seq);
            let show = shown.map(|(id, seq)| self.typed.show(id, origin.version, seq));
            let resume = origin.resume.as_deref().filter(|_| length == usize::MAX);
            let resume = resume.map(|command| text::printable(command).replace('\n', " "));
            for command in [show, resume].into_iter().flatten() {
                let _ = writeln!(text, "  {}", style.paint(Color::Dim, command));
            }
        }
        text
    }
}
