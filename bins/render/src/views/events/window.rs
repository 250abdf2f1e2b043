//! `--at SEQ`: one event of the first session in full, and a few entries around it.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::io::Write;

use base::error::Result;
use records::timeline::TimelineEntry;

use super::text::{Text, write_entry};
use super::{Heading, Layout};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

const ENTRIES_BEFORE: usize = 5;
const ENTRIES_AFTER: u64 = 10;

pub struct Window {
    seq: u64,
    text: Text,
    sessions: u64,
    /// The latest entries before the event, as they will be printed.
    before: VecDeque<Vec<u8>>,
    earlier: u64,
    later: u64,
    is_reached: bool,
}

impl Window {
    pub fn new(seq: u64, text: Text) -> Self {
        // Event 0 is the heading.
        let is_reached = seq == 0;
        Self { seq, text, sessions: 0, before: VecDeque::new(), earlier: 0, later: 0, is_reached }
    }

    fn print_before(&mut self, out: &mut Screen) -> Result<()> {
        print_omitted_count(std::mem::take(&mut self.earlier), "earlier entry", out)?;
        Ok(self.before.drain(..).try_for_each(|entry| out.write_all(&entry))?)
    }
}

impl Layout for Window {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        self.sessions += 1;
        if self.sessions == 1 { self.text.session(heading, out) } else { Ok(()) }
    }

    fn entry(&mut self, entry: &TimelineEntry, time: &str, out: &mut Screen) -> Result<()> {
        let style = out.style;
        match entry.seq.cmp(&self.seq) {
            _ if self.sessions > 1 => {}
            Ordering::Less => {
                if self.before.len() == ENTRIES_BEFORE {
                    self.before.pop_front();
                    self.earlier += 1;
                }
                let mut printed = Vec::new();
                write_entry(&mut printed, style, entry, time, self.text.is_verbose)?;
                self.before.push_back(printed);
            }
            Ordering::Equal => {
                self.is_reached = true;
                self.print_before(out)?;
                self.text.wait_for(entry, out)?;
                writeln!(out, "{}", style.paint(Color::Match, format!("▼ event {}", self.seq)))?;
                write_entry(out, style, entry, time, true)?;
            }
            Ordering::Greater => {
                self.print_before(out)?;
                self.later += 1;
                if self.later <= ENTRIES_AFTER {
                    self.text.entry(entry, time, out)?;
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        self.print_before(out)?;
        if !self.is_reached {
            let seq = self.seq;
            cli::fail(format_args!("nothing to show at event {seq}; search again for its number"));
        }
        print_omitted_count(self.later.saturating_sub(ENTRIES_AFTER), "later entry", out)
    }
}

fn print_omitted_count(entries: u64, noun: &str, out: &mut Screen) -> Result<()> {
    if entries > 0 {
        let note = format!("… {}", words::count(entries, noun));
        writeln!(out, "{}", out.style.paint(Color::Dim, note))?;
    }
    Ok(())
}
