//! Columns that fit the terminal.

use std::io::Write;

use base::error::Result;

use crate::screen::Screen;
use crate::style::Color;
use crate::words;

const GAP: usize = 2;
/// Rows are measured this many at a time, so a table of any length streams.
const BATCH_ROWS: usize = 2000;

#[derive(Clone, Copy)]
pub struct Column {
    heading: &'static str,
    color: Color,
    is_number: bool,
    keeps_end: bool,
    min_width: Option<usize>,
    drop_order: Option<u8>,
}

impl Column {
    pub const fn new(heading: &'static str, color: Color) -> Self {
        Self {
            heading,
            color,
            is_number: false,
            keeps_end: false,
            min_width: None,
            drop_order: None,
        }
    }

    /// Aligned to the right.
    pub const fn number(self) -> Self {
        Self { is_number: true, ..self }
    }

    /// Its cells may be cut, down to this width.
    pub const fn shrinks_to(self, width: usize) -> Self {
        Self { min_width: Some(width), ..self }
    }

    /// A cut keeps the end of a cell, which is what tells paths apart.
    pub const fn cut_in_front(self) -> Self {
        Self { keeps_end: true, ..self }
    }

    /// It is left out when cutting is not enough. Lower numbers go first, and equal ones together.
    pub const fn dropped(self, order: u8) -> Self {
        Self { drop_order: Some(order), ..self }
    }
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    content_widths: [usize; N],
    rows: Vec<[String; N]>,
    has_heading: bool,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N]) -> Self {
        let content_widths = columns.map(|column| words::width(column.heading));
        Self { columns, content_widths, rows: Vec::new(), has_heading: false }
    }

    /// Adds a row. Its cells are made printable here.
    pub fn row(&mut self, cells: [&str; N], out: &mut Screen) -> Result<()> {
        let cells = cells.map(words::one_line);
        for (width, cell) in self.content_widths.iter_mut().zip(&cells) {
            *width = words::width(cell).max(*width);
        }
        self.rows.push(cells);
        if self.rows.len() < BATCH_ROWS { Ok(()) } else { self.flush(out) }
    }

    /// Prints the rows that are waiting, under the heading if they are the first.
    pub fn flush(&mut self, out: &mut Screen) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let widths = self.fit(out.style.available_width(0));
        if !std::mem::replace(&mut self.has_heading, true) {
            let headings = self.columns.map(|column| column.heading.to_owned());
            self.print(&headings, widths, Some(Color::Dim), out)?;
        }
        let rows = std::mem::take(&mut self.rows);
        rows.iter().try_for_each(|row| self.print(row, widths, None, out))
    }

    /// Each column's width; 0 for one that is left out.
    fn fit(&self, available_width: usize) -> [usize; N] {
        let total = |widths: &[usize; N]| {
            let spaced = widths.iter().filter(|&&width| width > 0).map(|width| width + GAP);
            spaced.sum::<usize>().saturating_sub(GAP)
        };
        let mut widths = self.content_widths;
        for (width, column) in widths.iter_mut().zip(&self.columns) {
            *width = column.min_width.map_or(*width, |min_width| min_width.min(*width));
        }
        while total(&widths) > available_width {
            let shown = (0..N).filter(|&index| widths[index] > 0);
            let orders = shown.clone().filter_map(|index| self.columns[index].drop_order);
            match (orders.min(), shown.clone().next_back()) {
                (Some(order), _) => (0..N)
                    .filter(|&index| self.columns[index].drop_order == Some(order))
                    .for_each(|index| widths[index] = 0),
                (None, Some(last)) => widths[last] -= 1,
                (None, None) => break,
            }
        }
        // The spare room goes to the columns that were cut, in proportion to what they kept.
        let mut spare = available_width - total(&widths);
        let kept = widths;
        while let Some(index) = (0..N)
            .filter(|&index| {
                spare > 0 && kept[index] > 0 && widths[index] < self.content_widths[index]
            })
            .min_by_key(|&index| widths[index] * 100 / kept[index])
        {
            widths[index] += 1;
            spare -= 1;
        }
        widths
    }

    fn print(
        &self,
        row: &[String; N],
        widths: [usize; N],
        color: Option<Color>,
        out: &mut Screen,
    ) -> Result<()> {
        // Padding is written only before the next cell, so that no line ends in spaces.
        let mut pending_spaces = 0;
        for ((cell, width), column) in row.iter().zip(widths).zip(&self.columns) {
            let text = if words::width(cell) <= width {
                cell.into()
            } else if column.keeps_end {
                words::truncate_front(cell, width).into()
            } else {
                words::truncate(cell, width)
            };
            let padding = width.saturating_sub(words::width(&text));
            let before = if column.is_number { padding } else { 0 };
            if !text.is_empty() {
                let text = out.style.paint(color.unwrap_or(column.color), &text);
                write!(out, "{}{text}", " ".repeat(pending_spaces + before))?;
                pending_spaces = padding - before + GAP;
            } else if width > 0 {
                pending_spaces += width + GAP;
            }
        }
        Ok(writeln!(out)?)
    }
}
