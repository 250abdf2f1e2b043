//! `blame` records: the lines, each marked with its origin, and then each origin once.

use std::io::Write;

use base::error::Result;
use base::text;
use records::line::Record;
use records::recovery::Blame;

use crate::screen::Screen;
use crate::style::Ink;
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
        let (ink, mark) = match blame.session_id.as_deref().map(words::short_id) {
            Some(id) => (Ink::Id, format!("{id} [{}]", self.number(blame))),
            None => (Ink::Dim, "no session".to_owned()),
        };
        for (offset, line) in lines.iter().enumerate() {
            let mark = out.style.paint(ink, format!("{mark:17}"));
            let number = out.style.paint(Ink::Dim, format!("{:>5}", first.saturating_add(offset)));
            writeln!(out, "{mark}{number}  {}", text::printable(line).replace('\n', " "))?;
        }
        Ok(())
    }

    fn pause(&mut self, out: &mut Screen) -> Result<()> {
        for (origin, number) in std::mem::take(&mut self.origins).into_iter().zip(1..) {
            let style = out.style;
            let id = words::short_id(origin.session_id.as_deref().unwrap_or(""));
            let time = out.clock.minute(origin.timestamp.as_deref());
            let agent = words::line(origin.agent.as_deref().unwrap_or(""));
            let title = style.paint(Ink::Bold, words::title(origin.title.as_deref()));
            out.gap()?;
            writeln!(
                out,
                "{}  {}  {agent}  {title}",
                style.paint(Ink::Id, format!("[{number}] {id}")),
                style.paint(Ink::Dim, time)
            )?;
            for (name, ink, said) in
                [("prompt", Ink::Person, origin.prompt), ("agent ", Ink::Agent, origin.said)]
            {
                said.map(|said| {
                    writeln!(out, "  {}  {}", style.paint(ink, name), words::line(&said))
                })
                .transpose()?;
            }
            let shown = origin.subagent_id.as_deref().map_or(id, words::short_id);
            let show = origin.seq.map(|seq| format!("daybook show {shown} --at {seq}"));
            let resume = origin.resume.map(|command| text::printable(&command).replace('\n', " "));
            for command in [show, resume].into_iter().flatten() {
                writeln!(out, "  {}", style.paint(Ink::Dim, command))?;
            }
        }
        Ok(())
    }
}

impl Blames {
    /// The footnote of an origin, from 1. Edits with the same words around them share one.
    fn number(&mut self, blame: Blame) -> usize {
        let is_same = |it: &Blame| {
            (&it.session_id, &it.subagent_id, &it.prompt, &it.said)
                == (&blame.session_id, &blame.subagent_id, &blame.prompt, &blame.said)
        };
        let known = self.origins.iter().position(is_same);
        if known.is_none() {
            self.origins.push(blame);
        }
        known.map_or(self.origins.len(), |index| index + 1)
    }
}
