//! Adding up a session's prompts and usage, apart from those that it copied.
//!
//! Which events were copied is known only at the end, so each tally is kept until then.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};

use agents::Marks;
use base::error::Result;
use base::lines::write_record;

use super::copies::Tally;

/// Beyond this many, they wait in a temporary file, so that memory does not follow the session.
/// A `SpooledTempFile` would make every session pay for writing and parsing them.
const MAX_IN_MEMORY: usize = 1 << 14;

/// Each tally, with its event's number.
#[derive(Default)]
pub(super) struct Tallies {
    earlier: Option<File>,
    latest: Vec<(u64, Tally)>,
}

#[derive(Default, Clone, Copy)]
pub(super) struct Totals {
    pub own: Tally,
    pub copied: Tally,
}

impl Tallies {
    pub fn push(&mut self, seq: u64, tally: Tally) -> Result<()> {
        if self.latest.len() == MAX_IN_MEMORY {
            let file = self.earlier.take().map_or_else(tempfile::tempfile, Ok)?;
            let mut out = BufWriter::new(self.earlier.insert(file));
            self.latest.drain(..).try_for_each(|numbered| write_record(&mut out, &numbered))?;
            out.flush()?;
        }
        self.latest.push((seq, tally));
        Ok(())
    }

    pub fn totals(self, marks: &Marks) -> Result<Totals> {
        let mut totals = Totals::default();
        let mut add = |(seq, tally): (u64, Tally)| {
            let sum = if marks.copied.contains(seq) { &mut totals.copied } else { &mut totals.own };
            *sum = sum.plus(tally);
        };
        if let Some(mut file) = self.earlier {
            file.rewind()?;
            for numbered in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter()
            {
                add(numbered?);
            }
        }
        self.latest.into_iter().for_each(add);
        Ok(totals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_in_the_file_count_like_those_in_memory() {
        let mut tally = Tally { prompts: 1, ..Tally::default() };
        (tally.usage.output_tokens, tally.usage.cache_write_tokens) = (3, 7);
        (tally.bill.cost_usd, tally.bill.unpriced_tokens) = (Some(0.25), 2);
        let (mut tallies, mut marks) = (Tallies::default(), Marks::default());
        for seq in 0..40_000 {
            tallies.push(seq, tally).unwrap();
        }
        assert!(tallies.latest.len() <= MAX_IN_MEMORY);
        marks.copied.insert(10..20_010);
        marks.copied.insert(39_000..40_000);
        let Totals { own, copied } = tallies.totals(&marks).unwrap();
        let figures = |sum: Tally| {
            (sum.prompts, sum.usage.total(), sum.bill.cost_usd, sum.bill.unpriced_tokens)
        };
        assert_eq!(figures(own), (19_000, 190_000, Some(4750.0), 38_000));
        assert_eq!(figures(copied), (21_000, 210_000, Some(5250.0), 42_000));
    }
}
