//! The estimate before a run of summaries, and the marks and counts that come of it.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::mark::{Mark, State};
use records::summary::{Batch, Cost, Estimate};

use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::views::View;
use crate::words;

pub struct Estimates(Table<4>);

impl Estimates {
    pub fn new() -> Self {
        Self(Table::new([
            Column::new("ID", Color::Plain),
            Column::new("CALLS", Color::Plain).number(),
            Column::new("TOKENS", Color::Plain).number(),
            Column::new("TITLE", Color::Plain).shrinks_to(20),
        ]))
    }
}

impl View for Estimates {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let estimate: Estimate = record.parse()?;
        let Some(session_id) = &estimate.session_id else {
            self.0.flush(out)?;
            out.blank_line()?;
            writeln!(out, "{estimate}")?;
            if estimate.calls > 0 && estimate.cost_usd.is_none() {
                let hint = "For dollars, set 'model' in config.json to a full name with a price.";
                writeln!(out, "{}", out.style.paint(Color::Dim, hint))?;
            }
            return Ok(());
        };
        let (calls, tokens) = (estimate.calls.to_string(), estimate.input_tokens.to_string());
        let title = words::title(estimate.title.as_deref());
        self.0.row([&words::short_id(session_id), &calls, &tokens, &title], out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.0.flush(out)
    }
}

pub struct Marks {
    /// Show only the sessions that were given up on. In a run, `summarize` has reported the rest.
    pub only_given_up: bool,
}

impl View for Marks {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let mark: Mark = record.parse()?;
        let (id, attempts) =
            (words::short_id(&mark.session_id), words::count(mark.attempts.into(), "attempt"));
        match (mark.state, &mark.message) {
            (State::Terminal, _) if self.only_given_up => writeln!(
                out,
                "Gave up on {id} after {attempts}; 'daybook process --retry-failed' tries again"
            )?,
            _ if self.only_given_up => {}
            (state, Some(message)) => {
                let state = out.style.paint(Color::Bad, state.name());
                writeln!(out, "{id}  {state} after {attempts}: {}", words::one_line(message))?;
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
            (batch.empty, "empty", Color::Plain),
            (batch.failed, "failed", Color::Alarm),
            (batch.left, "left", Color::Bad),
        ];
        let counts: Vec<String> = [(batch.summarized, "summarized", Color::Good)]
            .into_iter()
            .chain(others.into_iter().filter(|&(count, ..)| count > 0))
            .map(|(count, name, color)| {
                out.style.paint(color, format!("{count} {name}")).to_string()
            })
            .collect();
        Ok(writeln!(out, "{}; {}", counts.join(", "), describe_cost(&batch.cost))?)
    }
}

/// Calls, tokens and dollars. A zero is left out, since it may only mean that none was reported.
pub fn describe_cost(cost: &Cost) -> String {
    let mut parts = vec![words::count(cost.calls, "call")];
    if cost.tokens.total() > 0 {
        parts.push(words::count(cost.tokens.total(), "token"));
    }
    if cost.usd > 0.0 {
        let decimals = if cost.usd < 0.01 { 4 } else { 2 };
        parts.push(format!("${:.decimals$}", cost.usd));
    }
    parts.join(", ")
}
