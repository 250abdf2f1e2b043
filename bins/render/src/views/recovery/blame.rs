//! `blame` records: the lines, each marked with its origin, and then each origin once.

use std::io::Write;

use base::error::Result;
use base::text;
use records::line::Record;
use records::recovery::Blame;

use crate::screen::Screen;
use crate::style::Color;
use crate::views::View;
use crate::words;

#[derive(Default)]
pub struct Blames {
    origins: Vec<Blame>,
}

impl View for Blames {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let mut blame: Blame = record.parse()?;
        let (first, lines) = (blame.line, std::mem::take(&mut blame.lines));
        out.page_if_long();
        let (color, mark) = match blame.session_id.as_deref().map(words::short_id) {
            Some(id) => (Color::Id, format!("{id} [{}]", self.number(blame))),
            None => (Color::Dim, "no session".to_owned()),
        };
        for (offset, line) in lines.iter().enumerate() {
            let mark = out.style.paint(color, format!("{mark:17}"));
            let number =
                out.style.paint(Color::Dim, format!("{:>5}", first.saturating_add(offset)));
            writeln!(out, "{mark}{number}  {}", text::printable(line).replace('\n', " "))?;
        }
        Ok(())
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        for (origin, number) in std::mem::take(&mut self.origins).into_iter().zip(1..) {
            let style = out.style;
            let id = words::short_id(origin.session_id.as_deref().unwrap_or(""));
            let time = out.clock.minute(origin.timestamp.as_deref());
            let agent = words::one_line(origin.agent.as_deref().unwrap_or(""));
            let title = style.paint(Color::Bold, words::title(origin.title.as_deref()));
            out.blank_line()?;
            writeln!(
                out,
                "{}  {}  {agent}  {title}",
                style.paint(Color::Id, format!("[{number}] {id}")),
                style.paint(Color::Dim, time)
            )?;
            for (name, color, said) in
                [("prompt", Color::Person, origin.prompt), ("agent ", Color::Agent, origin.said)]
            {
                if let Some(said) = said {
                    writeln!(out, "  {}  {}", style.paint(color, name), words::one_line(&said))?;
                }
            }
            let shown = origin.subagent_id.as_deref().map_or(id, words::short_id);
            let show = origin.seq.map(|seq| format!("daybook show {shown} --at {seq}"));
            let resume = origin.resume.map(|command| text::printable(&command).replace('\n', " "));
            for command in [show, resume].into_iter().flatten() {
                writeln!(out, "  {}", style.paint(Color::Dim, command))?;
            }
        }
        Ok(())
    }
}

impl Blames {
    /// The footnote number of an origin, from 1. Edits with the same prompt and reply share one.
    fn number(&mut self, blame: Blame) -> usize {
        let is_same = |origin: &Blame| {
            (&origin.session_id, &origin.subagent_id, &origin.prompt, &origin.said)
                == (&blame.session_id, &blame.subagent_id, &blame.prompt, &blame.said)
        };
        let known = self.origins.iter().position(is_same);
        if known.is_none() {
            self.origins.push(blame);
        }
        known.map_or(self.origins.len(), |index| index + 1)
    }
}
