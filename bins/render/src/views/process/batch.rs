//! The estimate before a run of summaries, and the marks and counts that come of it.

use std::io::Write;

use base::error::Result;
use library::marks::{Mark, State};
use records::line::Record;
use records::summary::{Batch, Cost, Estimate};

use crate::screen::Screen;
use crate::style::Ink;
use crate::table::{Column, Table};
use crate::views::View;
use crate::words;

pub struct Estimates(Table<4>);

impl Estimates {
    pub fn new() -> Self {
        Self(Table::new([
            Column::new("ID", Ink::Plain),
            Column::new("CALLS", Ink::Plain).number(),
            Column::new("TOKENS", Ink::Plain).number(),
            Column::new("TITLE", Ink::Plain).shrinks_to(20),
        ]))
    }
}

impl View for Estimates {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let estimate: Estimate = record.parse()?;
        let Some(session_id) = &estimate.session_id else {
            self.0.flush(out)?;
            out.gap()?;
            return Ok(writeln!(out, "{estimate}")?);
        };
        let (calls, tokens) = (estimate.calls.to_string(), estimate.input_tokens.to_string());
        let title = words::title(estimate.title.as_deref());
        self.0.row([&words::short_id(session_id), &calls, &tokens, &title], out)
    }

    fn pause(&mut self, out: &mut Screen) -> Result<()> {
        self.0.flush(out)
    }
}

pub struct Marks {
    /// In a run, `summarize` has told of each outcome already.
    pub only_terminal: bool,
}

impl View for Marks {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let mark: Mark = record.parse()?;
        let (id, attempts) =
            (words::short_id(&mark.session_id), words::count(mark.attempts.into(), "attempt"));
        match (mark.state, &mark.message) {
            (State::Terminal, _) if self.only_terminal => writeln!(
                out,
                "Gave up on {id} after {attempts}; 'daybook process --retry-failed' tries again"
            )?,
            _ if self.only_terminal => {}
            (state, Some(message)) => {
                let state = out.style.paint(Ink::Bad, state.name());
                writeln!(out, "{id}  {state} after {attempts}: {}", words::line(message))?;
            }
            (state, None) => writeln!(out, "{id}  {}", state.name())?,
        }
        Ok(())
    }
}

pub struct Counts;

impl View for Counts {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let batch: Batch = record.parse()?;
        let others = [
            (batch.empty, "empty", Ink::Plain),
            (batch.failed, "failed", Ink::Alarm),
            (batch.left, "left", Ink::Bad),
        ];
        let counts: Vec<String> = [(batch.summarized, "summarized", Ink::Good)]
            .into_iter()
            .chain(others.into_iter().filter(|count| count.0 > 0))
            .map(|(count, name, ink)| out.style.paint(ink, format!("{count} {name}")).to_string())
            .collect();
        Ok(writeln!(out, "{}; {}", counts.join(", "), spent(&batch.cost))?)
    }
}

/// A program that reports no cost is not said to be free.
pub fn spent(cost: &Cost) -> String {
    let mut parts = vec![words::count(cost.calls, "call")];
    parts.extend(Some(cost.tokens.total()).filter(|&n| n > 0).map(|n| words::count(n, "token")));
    let decimals = if cost.usd < 0.01 { 4 } else { 2 };
    parts.extend((cost.usd > 0.0).then(|| format!("${:.decimals$}", cost.usd)));
    parts.join(", ")
}
