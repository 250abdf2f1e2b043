//! Writing the stream on a thread of its own, so that parsing goes on while a pipe is full.

use std::io::Write;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use daybook::internal::{cli, event};
use daybook::{Event, Result};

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
    /// Answered once all before it is written.
    Wait(SyncSender<()>),
}

pub struct Printer {
    queue: SyncSender<Vec<Item>>,
    batch: Vec<Item>,
    bytes: usize,
}

/// Runs `produce` with a printer to stdout, and waits until all is written.
pub fn with_printer(produce: impl FnOnce(&mut Printer) -> Result<()>) -> Result<()> {
    let (queue, batches) = sync_channel(BATCHES);
    let writer = std::thread::Builder::new().spawn(|| write(batches))?;
    let mut printer = Printer { queue, batch: Vec::new(), bytes: 0 };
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
        if bytes > 4 * BATCH_BYTES {
            // Huge events must not pile up in the queue.
            let (done, wait) = sync_channel(1);
            self.batch.push(Item::Wait(done));
            self.flush()?;
            return wait.recv().map_err(|_| writer_gone());
        }
        if self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        self.queue.send(std::mem::take(&mut self.batch)).map_err(|_| writer_gone())
    }
}

fn writer_gone() -> daybook::Error {
    std::io::Error::from(std::io::ErrorKind::BrokenPipe).into()
}

fn write(batches: Receiver<Vec<Item>>) -> Result<()> {
    let mut out = cli::stdout()?;
    for batch in batches {
        for item in batch {
            match item {
                Item::Event(event) => cli::write_record(&mut out, &event)?,
                Item::Line(line) => cli::write_line(&mut out, &line)?,
                Item::Wait(done) => done.send(()).unwrap_or(()),
            }
        }
        out.flush()?;
    }
    Ok(())
}
