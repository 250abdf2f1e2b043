//! Prints blocks from the place that `--from` names, within the budget of `--max-bytes`.

use std::io::Write;
use std::ops::Range;

use base::error::{Error, ErrorExt, Result};

use super::Heading;
use super::block::Block;
use super::part::{Part, Place};
use crate::screen::Screen;
use crate::style::{Color, Style};
use crate::words;

const CUT_NOTE: &str = "… cut here. For more:";
/// A block is split only if it gets this share of the budget. Otherwise it opens the next part.
const MIN_SHARE_FOR_SPLIT: usize = 8;

pub struct Printer {
    part: Part,
    /// Where printing starts, until that place is reached.
    from: Option<Place>,
    /// The short ids of the main sessions so far.
    roots: Vec<String>,
    /// The session that the blocks are of, as a `Place` names it.
    session: Option<String>,
    /// Under a budget, the blocks so far. Only the end shows whether room is needed for a command.
    held: Vec<Held>,
    held_bytes: usize,
}

struct Held {
    block: Block<'static>,
    session: Option<String>,
    start: usize,
    size: usize,
}

/// What a view has left out after its last block.
pub struct Rest {
    pub note: String,
    pub seq: u64,
    pub turn: u64,
}

impl Printer {
    pub fn new(part: &Part) -> Self {
        let (roots, session, held, held_bytes) = Default::default();
        Self { part: part.clone(), from: part.from.clone(), roots, session, held, held_bytes }
    }

    /// The blocks that follow are of this session.
    pub fn begin(&mut self, heading: &Heading) {
        let id = words::short_id(&heading.id);
        if self.from.as_ref().is_some_and(|from| self.is_in(from)) && !self.roots.is_empty() {
            self.from = None;
        }
        if !self.roots.is_empty() {
            self.session = Some(id.clone());
        }
        if !heading.follows_parent {
            self.roots.push(id);
        }
    }

    fn is_in(&self, place: &Place) -> bool {
        place.session == self.session
    }

    pub fn print(&mut self, block: Block<'_>, out: &mut Screen) -> Result<()> {
        if self.from.as_ref().is_some_and(|from| !self.is_in(from) || block.seq < from.seq) {
            return Ok(());
        }
        let from = self.from.take().filter(|from| from.seq == block.seq);
        let (start, style) = (from.map_or(0, |from| from.offset.min(block.len())), out.style);
        match self.part.max_bytes {
            None => {
                if !block.pause.is_zero() {
                    out.flush()?;
                    std::thread::sleep(block.pause);
                }
                block.write(out, start..block.len(), style)?;
            }
            Some(budget) if self.held_bytes <= budget => {
                // More than twice the budget of text cannot fit, however it is printed.
                let end = block.len().min(start.saturating_add(budget.saturating_mul(2)));
                let size = block.size(start..end, style);
                let size = if end < block.len() { size.max(budget + 1) } else { size };
                self.held_bytes += size;
                let session = self.session.clone();
                self.held.push(Held { block: block.into_owned(), session, start, size });
            }
            Some(_) => {}
        }
        Ok(())
    }

    pub fn finish(&mut self, rest: Option<Rest>, out: &mut Screen) -> Result<()> {
        if let Some(from) = self.from.take().filter(|_| !self.roots.is_empty()) {
            cli::fail(format_args!("nothing to show from {from} on"));
        }
        let style = out.style;
        let mut ending =
            rest.map_or(String::new(), |Rest { note, seq, turn }| match self.part.command {
                Some(_) => {
                    self.ending(&note, &Place { session: None, seq, offset: 0 }, turn, style)
                }
                None => format!("{}\n", style.paint(Color::Dim, note)),
            });
        let mut ends: Vec<usize> = self.held.iter().map(|held| held.block.len()).collect();
        if let Some(budget) =
            self.part.max_bytes.filter(|&max| self.held_bytes + ending.len() > max)
        {
            let (index, end) = self.find_cut(budget, style).ok_or_else(|| {
                Error::usage(format!("--max-bytes {budget} leaves no room for text; give more"))
            })?;
            ending = self.cut_ending(&self.held[index], end, style);
            ends.truncate(index);
            ends.extend((end > self.held[index].start).then_some(end));
        }
        for (held, end) in self.held.iter().zip(ends) {
            held.block.write(out, held.start..end, style)?;
        }
        Ok(out.write_all(ending.as_bytes())?)
    }

    /// The held block and the offset in it at which to stop, so that the ending fits too.
    fn find_cut(&self, budget: usize, style: Style) -> Option<(usize, usize)> {
        let mut used = self.held_bytes;
        for (index, held) in self.held.iter().enumerate().rev() {
            used -= held.size;
            let Some(room) =
                budget.checked_sub(used + self.cut_ending(held, held.start, style).len())
            else {
                continue;
            };
            let follows_text = self.held[..index].iter().any(|earlier| earlier.block.seq > 0);
            let worth_splitting = !follows_text || room >= budget / MIN_SHARE_FOR_SPLIT;
            match self.longest_fit(held, budget - used, style) {
                Some(range) if worth_splitting => return Some((index, range.end)),
                _ if index > 0 => return Some((index, held.start)),
                _ => {}
            }
        }
        None
    }

    /// The most of a block, short of all of it, that fits in `room` with the ending after it.
    fn longest_fit(&self, held: &Held, room: usize, style: Style) -> Option<Range<usize>> {
        let Held { block, start, .. } = held;
        let fits =
            |end| block.size(*start..end, style) + self.cut_ending(held, end, style).len() <= room;
        let (mut low, mut high) = (*start, block.len().min(start + room + 1));
        while low + 1 < high {
            let middle = low.midpoint(high);
            if fits(middle) { low = middle } else { high = middle }
        }
        let end = block.natural_end(*start..low);
        (end > *start && fits(end)).then_some(*start..end)
    }

    fn cut_ending(&self, held: &Held, offset: usize, style: Style) -> String {
        let place = Place { session: held.session.clone(), seq: held.block.seq, offset };
        self.ending(CUT_NOTE, &place, held.block.turn, style)
    }

    /// The command has no colour and a line to itself, so that it can be run as it is.
    fn ending(&self, note: &str, place: &Place, turn: u64, style: Style) -> String {
        format!(
            "{}\n{}\n",
            style.paint(Color::Dim, note),
            self.part.way_on(&self.roots, place, turn)
        )
    }
}
