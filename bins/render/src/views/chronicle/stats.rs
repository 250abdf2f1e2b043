//! `stats` records, as a table.

use std::io::Write;

use base::error::Result;
use records::chronicle::Stats;
use records::line::Record;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

#[derive(Default)]
pub struct Totals(Option<Table<8>>);

fn table(by: &str) -> Table<8> {
    let heading = match by {
        "day" => "DAY",
        "week" => "WEEK",
        "month" => "MONTH",
        "branch" => "BRANCH",
        "project" => "PROJECT",
        "agent" => "AGENT",
        "model" => "MODEL",
        _ => "GROUP",
    };
    Table::new([
        Column::new(heading, Color::Tool).shrinks_to(28).cut_in_front(),
        Column::new("SESSIONS", Color::Plain).number(),
        Column::new("PROMPTS", Color::Plain).number(),
        // Two of these three would not add up to the tokens.
        Column::new("INPUT", Color::Dim).number().dropped(1),
        Column::new("OUTPUT", Color::Dim).number().dropped(1),
        Column::new("CACHE", Color::Dim).number().dropped(1),
        Column::new("TOKENS", Color::Plain).number(),
        Column::new("COST", Color::Plain).number(),
    ])
}

fn notes(total: &Stats) -> Vec<String> {
    let date = words::one_line(&total.prices_as_of);
    let mut notes =
        vec![format!("Cost is at list prices of {date}; a subscription pays differently.")];
    if total.bill.unpriced_tokens > 0 {
        let tokens = words::rounded(total.bill.unpriced_tokens);
        notes.push(format!(
            "{tokens} tokens are unpriced; see --by model, and 'prices' in daybook-config(5)."
        ));
    }
    notes
}

impl View for Totals {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let row: Stats = record.parse()?;
        let [sessions, prompts] = [row.sessions, row.prompts].map(words::thousands);
        let cache = row.usage.cache_read_tokens.saturating_add(row.usage.cache_write_tokens);
        let [input, output, cache, tokens] =
            [row.usage.input_tokens, row.usage.output_tokens, cache, row.tokens]
                .map(words::rounded);
        let group = row.name.as_deref().or(row.group.as_deref()).unwrap_or("Total");
        let table = self.0.get_or_insert_with(|| table(&row.by));
        let cost = row.bill.to_string();
        table.row([group, &sessions, &prompts, &input, &output, &cache, &tokens, &cost], out)?;
        if row.group.is_some() || row.tokens == 0 {
            return Ok(());
        }
        self.flush_pending(out)?;
        out.blank_line()?;
        for note in notes(&row) {
            writeln!(out, "{}", out.style.paint(Color::Dim, &note))?;
        }
        Ok(())
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.0.take().map_or(Ok(()), |mut table| table.flush(out))
    }
}
