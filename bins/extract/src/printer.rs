//! Writing the stream on a thread of its own, so that parsing goes on while a pipe is full.

use std::io::Write;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use base::error::Result;
use base::lines::{write_line, write_record};
use records::event::{self, Event};

/// At most this many batches of about this many bytes wait to be written.
const BATCHES: usize = 16;
const BATCH_BYTES: usize = 256 << 10;

#[expect(
    clippy::large_enum_variant,
    reason = "nearly all are events, and a box for each costs time"
)]
enum Item {
    Event(Event),
    /// A record that is passed on.
    Line(Vec<u8>),
}

pub struct Printer {
    queue: SyncSender<Vec<Item>>,
    /// Batches come back to be emptied, or the two threads would contend for the allocator's lock.
    written: Receiver<Vec<Item>>,
    unwritten: usize,
    batch: Vec<Item>,
    bytes: usize,
}

/// Runs `produce` with a printer to stdout, and waits until all is written.
pub fn with_printer(produce: impl FnOnce(&mut Printer) -> Result<()>) -> Result<()> {
    let (queue, batches) = sync_channel(BATCHES);
    let (returns, written) = channel();
    let writer = std::thread::Builder::new().spawn(|| write(batches, returns))?;
    let mut printer = Printer { queue, written, unwritten: 0, batch: Vec::new(), bytes: 0 };
    let (produced, flushed) = (produce(&mut printer), printer.flush());
    drop(printer);
    // If the writer failed, that is the cause of any failure here.
    writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    produced.and(flushed)
}

impl Printer {
    pub fn event(&mut self, event: Event) -> Result<()> {
        self.push(event::weight(&event), Item::Event(event))
    }

    pub fn line(&mut self, line: &[u8]) -> Result<()> {
        self.push(line.len(), Item::Line(line.to_vec()))
    }

    fn push(&mut self, bytes: usize, item: Item) -> Result<()> {
        self.batch.push(item);
        self.bytes += bytes;
        if self.bytes >= BATCH_BYTES {
            self.flush()?;
        }
        // Huge events must not pile up in the queue.
        while bytes > 4 * BATCH_BYTES && self.unwritten > 0 {
            self.written.recv().map_err(|_| writer_gone())?;
            self.unwritten -= 1;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.queue.send(std::mem::take(&mut self.batch)).map_err(|_| writer_gone())?;
        self.unwritten += 1;
        for written in self.written.try_iter() {
            self.batch = written;
            self.batch.clear();
            self.unwritten -= 1;
        }
        self.bytes = 0;
        Ok(())
    }
}

fn writer_gone() -> base::error::Error {
    std::io::Error::from(std::io::ErrorKind::BrokenPipe).into()
}

fn write(batches: Receiver<Vec<Item>>, returns: Sender<Vec<Item>>) -> Result<()> {
    let mut out = cli::stdout()?;
    for batch in batches {
        for item in &batch {
            match item {
                Item::Event(event) => write_record(&mut out, event)?,
                Item::Line(line) => write_line(&mut out, line)?,
            }
        }
        out.flush()?;
        // After the last batch, nobody waits for it.
        returns.send(batch).unwrap_or(());
    }
    Ok(())
}
