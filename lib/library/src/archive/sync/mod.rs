//! Merging two libraries. Each receives the files that it lacks or has only in a damaged copy.
//!
//! The two sides do the same, whether they are in one process or at the ends of a pipe. Each lists
//! what it holds, says what it lacks, sends what the other should have, and checks what arrives.
//! A side holds its lock only to list and to publish, so a stalled connection blocks no import.

mod receive;
mod remote;
mod side;
mod wire;

use base::error::{Error, Result};
use base::files::create_private_dir;
use base::id::SessionId;
use records::store::{ForgetCommand, SyncReport, Transfer};
use serde::{Deserialize, Serialize};

use crate::Library;
use receive::Receiver;
use side::Side;

pub use remote::serve_sync;
pub use wire::Connection;

/// What a sync reports as it goes, in bytes.
#[derive(Debug, Clone, Copy)]
pub enum SyncProgress {
    Sending(u64),
    Receiving(u64),
    Moved(u64),
}

/// What became of one library.
#[derive(Debug, Serialize, Deserialize)]
struct Outcome {
    received: Transfer,
    repaired: Vec<String>,
    damaged: Vec<String>,
    /// The forgotten sessions that it has bytes of, each with the command that erases them.
    still_stored: Vec<(SessionId, String)>,
}

impl Library {
    /// Merges with a library on this machine.
    pub fn sync(
        &self,
        other: &Library,
        observe: &mut dyn FnMut(SyncProgress),
    ) -> Result<SyncReport> {
        create_private_dir(&self.home.library())?;
        create_private_dir(&other.home.library())?;
        if fs_err::canonicalize(self.home.library())? == fs_err::canonicalize(other.home.library())?
        {
            return Err(Error::new("a library cannot be synced with itself; name another"));
        }
        let (mut mine, mut theirs) = (Side::check(self)?, Side::check(other)?);
        mine.meet(theirs.holdings());
        theirs.meet(mine.holdings());
        let here = copy(&theirs, &mine, SyncProgress::Receiving, observe)?;
        let there = copy(&mine, &theirs, SyncProgress::Sending, observe)?;
        Ok(report(other.home.root().to_string_lossy().into_owned(), None, here, there))
    }
}

fn copy(
    from: &Side<'_>,
    to: &Side<'_>,
    direction: fn(u64) -> SyncProgress,
    observe: &mut dyn FnMut(SyncProgress),
) -> Result<Outcome> {
    let (items, mut receiver) = (from.to_send(to.lacks()), Receiver::new(to));
    observe(direction(from.size_of(&items)));
    for item in items {
        let Some(compressed) = from.compressed(item)? else { continue };
        receiver.accept(item.clone(), &compressed)?;
        observe(SyncProgress::Moved(compressed.len() as u64));
    }
    receiver.finish()
}

/// `host` is that of the other library, if it is on another machine.
fn report(other: String, host: Option<&str>, here: Outcome, there: Outcome) -> SyncReport {
    let mut report = SyncReport {
        other,
        received: here.received.clone(),
        sent: there.received.clone(),
        ..SyncReport::default()
    };
    for (outcome, host) in [(here, None), (there, host)] {
        let placed = |path: String| host.map(|host| format!("{host}:")).unwrap_or_default() + &path;
        report.damaged.extend(outcome.damaged.into_iter().map(placed));
        report.repaired.extend(outcome.repaired.into_iter().map(placed));
        for (session_id, command) in outcome.still_stored {
            report.still_stored.push(session_id.to_string());
            report.forget_commands.push(ForgetCommand { host: host.map(str::to_owned), command });
        }
    }
    for list in [&mut report.damaged, &mut report.repaired, &mut report.still_stored] {
        list.sort();
        list.dedup();
    }
    report
}
