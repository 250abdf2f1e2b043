//! Printing hits, up to a limit and within a budget.

use std::io::Write;

use base::error::Result;
use base::lines::write_record;
use records::session::Hit;

/// The least that `render` prints around a snippet: its date, its speaker and its command.
const RENDERED_OVERHEAD: usize = 50;

/// The value of `--max-bytes`, and what it counts.
#[derive(Clone, Copy)]
pub enum Budget {
    /// The records.
    Json(usize),
    /// The text that `render` makes of them. Only `render` knows its size, so it gets a few more
    /// hits than fit, best first, and leaves some out.
    Text(usize),
}

impl Budget {
    pub fn bytes(self) -> usize {
        let (Self::Json(bytes) | Self::Text(bytes)) = self;
        bytes
    }
}

pub struct HitWriter<W> {
    pub out: W,
    pub printed: usize,
    limit: usize,
    left: Option<Budget>,
}

impl<W: Write> HitWriter<W> {
    pub fn new(out: W, limit: usize, budget: Option<Budget>) -> Self {
        Self { out, printed: 0, limit, left: budget }
    }

    pub fn is_full(&self) -> bool {
        self.printed >= self.limit || self.left.is_some_and(|left| left.bytes() == 0)
    }

    pub fn print(&mut self, hit: &Hit) -> Result<()> {
        if self.is_full() {
            return Ok(());
        }
        let mut line = Vec::new();
        write_record(&mut line, hit)?;
        match &mut self.left {
            Some(Budget::Json(left)) if line.len() > *left => {
                if self.printed == 0 {
                    cli::say(format_args!("the first hit needs --max-bytes {}", line.len()));
                }
                *left = 0;
                return Ok(());
            }
            Some(Budget::Json(left)) => *left -= line.len(),
            Some(Budget::Text(left)) => {
                *left = left.saturating_sub(hit.snippet.len() + RENDERED_OVERHEAD)
            }
            None => {}
        }
        self.printed += 1;
        Ok(self.out.write_all(&line)?)
    }
}
