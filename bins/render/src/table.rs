//! Columns that fit the terminal.

use std::io::Write;

use base::error::Result;

use crate::screen::Screen;
use crate::style::Ink;
use crate::words;

const GAP: usize = 2;
/// Rows are measured this many at a time, so a table of any length streams.
const BATCH: usize = 2000;

#[derive(Clone, Copy)]
pub struct Column {
    heading: &'static str,
    ink: Ink,
    is_number: bool,
    keeps_end: bool,
    narrowest: Option<usize>,
    drop_order: Option<u8>,
}

impl Column {
    pub const fn new(heading: &'static str, ink: Ink) -> Self {
        Self { heading, ink, is_number: false, keeps_end: false, narrowest: None, drop_order: None }
    }

    /// Aligned to the right.
    pub const fn number(self) -> Self {
        Self { is_number: true, ..self }
    }

    /// Its cells may be cut, down to this width.
    pub const fn shrinks_to(self, width: usize) -> Self {
        Self { narrowest: Some(width), ..self }
    }

    /// A cut keeps the end of a cell, which is what tells paths apart.
    pub const fn cut_in_front(self) -> Self {
        Self { keeps_end: true, ..self }
    }

    /// It is left out when cutting is not enough. Lower numbers go first.
    pub const fn dropped(self, order: u8) -> Self {
        Self { drop_order: Some(order), ..self }
    }
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    widest: [usize; N],
    rows: Vec<[String; N]>,
    has_heading: bool,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N]) -> Self {
        let widest = columns.map(|column| words::width(column.heading));
        Self { columns, widest, rows: Vec::new(), has_heading: false }
    }

    /// Adds a row. Its cells are made printable here.
    pub fn row(&mut self, cells: [&str; N], out: &mut Screen) -> Result<()> {
        let cells = cells.map(words::line);
        for (widest, cell) in self.widest.iter_mut().zip(&cells) {
            *widest = words::width(cell).max(*widest);
        }
        self.rows.push(cells);
        if self.rows.len() < BATCH { Ok(()) } else { self.flush(out) }
    }

    /// Prints the rows that are waiting, under the heading if they are the first.
    pub fn flush(&mut self, out: &mut Screen) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let widths = self.fit(out.style.room(0));
        if !std::mem::replace(&mut self.has_heading, true) {
            let headings = self.columns.map(|column| column.heading.to_owned());
            self.print(&headings, widths, Some(Ink::Dim), out)?;
        }
        let rows = std::mem::take(&mut self.rows);
        rows.iter().try_for_each(|row| self.print(row, widths, None, out))
    }

    /// Each column's width; 0 for one that is left out.
    fn fit(&self, room: usize) -> [usize; N] {
        let total = |widths: &[usize; N]| {
            let spaced = widths.iter().filter(|&&width| width > 0).map(|width| width + GAP);
            spaced.sum::<usize>().saturating_sub(GAP)
        };
        let mut widths = self.widest;
        for (width, column) in widths.iter_mut().zip(&self.columns) {
            *width = column.narrowest.map_or(*width, |narrowest| narrowest.min(*width));
        }
        while total(&widths) > room {
            let shown = (0..N).filter(|&at| widths[at] > 0);
            let droppable = shown.clone().filter_map(|at| Some((self.columns[at].drop_order?, at)));
            match (droppable.min(), shown.clone().next_back()) {
                (Some((_, at)), _) => widths[at] = 0,
                (None, Some(last)) => widths[last] -= 1,
                (None, None) => break,
            }
        }
        // The spare room goes to the columns that were cut, in proportion to what they kept.
        let mut spare = room - total(&widths);
        let kept = widths;
        while let Some(at) = (0..N)
            .filter(|&at| spare > 0 && kept[at] > 0 && widths[at] < self.widest[at])
            .min_by_key(|&at| widths[at] * 100 / kept[at])
        {
            widths[at] += 1;
            spare -= 1;
        }
        widths
    }

    fn print(
        &self,
        row: &[String; N],
        widths: [usize; N],
        ink: Option<Ink>,
        out: &mut Screen,
    ) -> Result<()> {
        // Padding waits for the next cell, so that no line ends in spaces.
        let mut owed = 0;
        for ((cell, width), column) in row.iter().zip(widths).zip(&self.columns) {
            let text = match words::width(cell) > width {
                true if column.keeps_end => words::truncate_front(cell, width).into(),
                true => words::truncate(cell, width),
                false => cell.into(),
            };
            let slack = width.saturating_sub(words::width(&text));
            let before = if column.is_number { slack } else { 0 };
            if !text.is_empty() {
                let text = out.style.paint(ink.unwrap_or(column.ink), &text);
                write!(out, "{}{text}", " ".repeat(owed + before))?;
                owed = slack - before + GAP;
            } else if width > 0 {
                owed += width + GAP;
            }
        }
        Ok(writeln!(out)?)
    }
}
