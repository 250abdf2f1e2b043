//! `--at`: one event or turn in full, and a few entries around it.

use std::collections::VecDeque;

use base::error::Result;

use super::block::Block;
use super::part::Target;
use super::printer::{Printer, Rest};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

const ENTRIES_BEFORE: usize = 5;
const ENTRIES_AFTER: u64 = 10;
/// Under a budget, the entries before the target get this part of it at most.
const SHARE_BEFORE: usize = 4;

pub struct Window {
    target: Target,
    room_before: usize,
    /// The latest entries before the target.
    before: VecDeque<Block<'static>>,
    earlier: u64,
    later: u64,
    /// The event and the turn of the first entry after the window.
    next: Option<(u64, u64)>,
    is_reached: bool,
}

impl Window {
    pub fn new(target: Target, max_bytes: Option<usize>) -> Self {
        // Event 0 is the heading.
        let is_reached = target == Target::Event(0);
        let room_before = max_bytes.map_or(usize::MAX, |bytes| bytes / SHARE_BEFORE);
        let (before, earlier, later, next) = Default::default();
        Self { target, room_before, before, earlier, later, next, is_reached }
    }

    pub fn take(
        &mut self,
        mut block: Block<'_>,
        printer: &mut Printer,
        out: &mut Screen,
    ) -> Result<()> {
        let is_later = match self.target {
            Target::Event(seq) => block.seq > seq,
            Target::Turn(turn) => block.turn > turn,
        };
        if is_later {
            // An empty reply has a turn's number too.
            if matches!(self.target, Target::Turn(_))
                && !std::mem::replace(&mut self.is_reached, true)
            {
                block
                    .notes
                    .push((Color::Match, format!("▼ turn {} has nothing to show", self.target)));
            }
            self.later += 1;
            if self.later > ENTRIES_AFTER {
                self.next.get_or_insert((block.seq, block.turn));
                return Ok(());
            }
        } else if !self.target.is_at(block.seq, block.turn) {
            if self.before.len() == ENTRIES_BEFORE {
                self.drop_earliest();
            }
            self.before.push_back(block.into_owned());
            return Ok(());
        } else if !std::mem::replace(&mut self.is_reached, true) {
            let noun = if matches!(self.target, Target::Event(_)) { "event" } else { "turn" };
            block.notes.push((Color::Match, format!("▼ {noun} {}", self.target)));
        }
        self.print_before(Some(block), printer, out)
    }

    fn drop_earliest(&mut self) {
        self.earlier += u64::from(self.before.pop_front().is_some());
    }

    fn print_before(
        &mut self,
        next: Option<Block<'_>>,
        printer: &mut Printer,
        out: &mut Screen,
    ) -> Result<()> {
        let style = out.style;
        let size = |block: &Block<'_>| block.size(0..block.len(), style);
        while self.before.iter().map(size).sum::<usize>() > self.room_before {
            self.drop_earliest();
        }
        for mut block in self.before.drain(..).chain(next) {
            if self.earlier > 0 {
                let earlier = words::count(std::mem::take(&mut self.earlier), "earlier entry");
                block.notes.insert(0, (Color::Dim, format!("… {earlier}")));
            }
            printer.print(block, out)?;
        }
        Ok(())
    }

    /// `turns` is how many the session has.
    pub fn finish(
        &mut self,
        turns: u64,
        printer: &mut Printer,
        out: &mut Screen,
    ) -> Result<Option<Rest>> {
        self.print_before(None, printer, out)?;
        match self.target {
            _ if self.is_reached => {}
            Target::Event(seq) => {
                cli::fail(format_args!(
                    "nothing to show at event {seq}; search again for its number"
                ));
            }
            Target::Turn(turn) => super::report_missing_turn(turn, turns),
        }
        let later = words::count(self.later.saturating_sub(ENTRIES_AFTER), "later entry");
        Ok(self.next.map(|(seq, turn)| Rest { note: format!("… {later}"), seq, turn }))
    }
}
