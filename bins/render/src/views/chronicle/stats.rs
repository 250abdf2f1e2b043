//! `stats` records, as a table.

use base::error::Result;
use records::chronicle::Stats;
use records::line::Record;

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::table::{Column, Table};
use crate::words;

#[derive(Default)]
pub struct Totals(Option<Table<7>>);

fn table(by: &str) -> Table<7> {
    let heading = match by {
        "day" => "DAY",
        "project" => "PROJECT",
        "agent" => "AGENT",
        "model" => "MODEL",
        _ => "GROUP",
    };
    Table::new([
        Column::new(heading, Color::Tool).shrinks_to(28).cut_in_front(),
        Column::new("SESSIONS", Color::Plain).number(),
        Column::new("PROMPTS", Color::Plain).number(),
        Column::new("INPUT", Color::Dim).number().dropped(2),
        Column::new("OUTPUT", Color::Dim).number().dropped(3),
        Column::new("CACHE", Color::Dim).number().dropped(1),
        Column::new("TOKENS", Color::Plain).number(),
    ])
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
        table.row([group, &sessions, &prompts, &input, &output, &cache, &tokens], out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.0.take().map_or(Ok(()), |mut table| table.flush(out))
    }
}
