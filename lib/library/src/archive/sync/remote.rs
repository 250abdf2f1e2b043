//! A sync over a pipe. The client speaks first in each exchange, and the server answers in kind.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use records::store::SyncReport;

use super::receive::Receiver;
use super::side::{Holdings, Side};
use super::wire::{Connection, Message, Name, PROTOCOL, unexpected};
use super::{Outcome, SyncProgress, report};
use crate::Library;
use crate::archive::FORMAT;
use crate::archive::files::ArchiveItem;

type Observer<'a> = &'a mut dyn FnMut(SyncProgress);

impl Library {
    /// Merges with the library in `folder` on `host`, where `serve_sync` is at the other end of `pipe`.
    pub fn sync_over(
        &self,
        pipe: &mut Connection,
        host: &str,
        folder: &str,
        observe: Observer<'_>,
    ) -> Result<SyncReport> {
        let Message::Daybook { protocol, format } = pipe.receive_greeting()? else {
            return Err(unexpected());
        };
        if (protocol, format) != (PROTOCOL, FORMAT) {
            let older = if protocol > PROTOCOL || format > FORMAT { "here" } else { "there" };
            return Err(Error::new(format!(
                "its daybook has library format {format} and sync protocol {protocol}, and this one \
                 has {FORMAT} and {PROTOCOL}; update daybook {older}"
            )));
        }
        pipe.send(&Message::Open { folder: folder.to_owned() })?;
        let Message::Opened { root } = pipe.receive()? else { return Err(unexpected()) };

        let mut side = Side::check(self)?;
        send_holdings(pipe, &side)?;
        side.meet(receive_holdings(pipe)?);
        send_lacks(pipe, &side)?;
        let lacks = receive_lacks(pipe)?;
        send_files(pipe, &side, &lacks, observe)?;
        let Message::Outcome(there) = pipe.receive()? else { return Err(unexpected()) };
        let here = receive_files(pipe, &side, observe)?;
        Ok(report(format!("{host}:{root}"), Some(host), here, there))
    }
}

/// The other end of `sync_over`. `open` is given the folder that the client asks for. It returns
/// whether the sync was done. If not, the client was told why, as far as the pipe allowed.
pub fn serve_sync(pipe: &mut Connection, open: impl FnOnce(&str) -> Result<Library>) -> bool {
    let Err(why) = serve(pipe, open) else { return true };
    let _ = pipe.send(&Message::Failed(why.to_string())).and_then(|()| pipe.flush());
    false
}

fn serve(pipe: &mut Connection, open: impl FnOnce(&str) -> Result<Library>) -> Result<()> {
    pipe.send(&Message::Daybook { protocol: PROTOCOL, format: FORMAT })?;
    let Message::Open { folder } = pipe.receive()? else { return Err(unexpected()) };
    let library = open(&folder)?;
    pipe.send(&Message::Opened { root: library.home.root().to_string_lossy().into_owned() })?;
    // Both sides check their files at the same time.
    pipe.flush()?;

    let mut side = Side::check(&library)?;
    side.meet(receive_holdings(pipe)?);
    send_holdings(pipe, &side)?;
    let lacks = receive_lacks(pipe)?;
    send_lacks(pipe, &side)?;
    let outcome = receive_files(pipe, &side, &mut |_| {})?;
    pipe.send(&Message::Outcome(outcome))?;
    send_files(pipe, &side, &lacks, &mut |_| {})?;
    pipe.flush()
}

fn send_holdings(pipe: &mut Connection, side: &Side<'_>) -> Result<()> {
    let Holdings { intact, damaged } = side.holdings();
    let intact = intact.into_iter().map(Name).map(Message::Intact);
    let damaged = damaged.into_iter().map(Name).map(Message::Damaged);
    intact.chain(damaged).chain([Message::End]).try_for_each(|message| pipe.send(&message))
}

fn receive_holdings(pipe: &mut Connection) -> Result<Holdings> {
    let mut holdings = Holdings::default();
    loop {
        match pipe.receive()? {
            Message::Intact(Name(item)) => holdings.intact.insert(item),
            Message::Damaged(Name(item)) => holdings.damaged.insert(item),
            Message::End => return Ok(holdings),
            _ => return Err(unexpected()),
        };
    }
}

fn send_lacks(pipe: &mut Connection, side: &Side<'_>) -> Result<()> {
    let lacks = side.lacks().iter().cloned().map(Name).map(Message::Lacks);
    lacks.chain([Message::End]).try_for_each(|message| pipe.send(&message))
}

fn receive_lacks(pipe: &mut Connection) -> Result<BTreeSet<ArchiveItem>> {
    let mut lacks = BTreeSet::new();
    loop {
        match pipe.receive()? {
            Message::Lacks(Name(item)) => lacks.insert(item),
            Message::End => return Ok(lacks),
            _ => return Err(unexpected()),
        };
    }
}

fn send_files(
    pipe: &mut Connection,
    side: &Side<'_>,
    lacks: &BTreeSet<ArchiveItem>,
    observe: Observer<'_>,
) -> Result<()> {
    let items = side.to_send(lacks);
    let total = side.size_of(&items);
    observe(SyncProgress::Sending(total));
    pipe.send(&Message::Total(total))?;
    for item in items {
        let Some(compressed) = side.compressed(item)? else { continue };
        let bytes = compressed.len() as u64;
        pipe.send(&Message::File { name: Name(item.clone()), bytes })?;
        pipe.send_bytes(&compressed)?;
        observe(SyncProgress::Moved(bytes));
    }
    pipe.send(&Message::End)
}

fn receive_files(pipe: &mut Connection, side: &Side<'_>, observe: Observer<'_>) -> Result<Outcome> {
    let mut receiver = Receiver::new(side);
    let mut receive_all = || loop {
        match pipe.receive()? {
            Message::Total(bytes) => observe(SyncProgress::Receiving(bytes)),
            Message::File { name: Name(item), bytes } => {
                receiver.accept(item, &pipe.receive_bytes(bytes)?)?;
                observe(SyncProgress::Moved(bytes));
            }
            Message::End => return Ok(()),
            _ => return Err(unexpected()),
        }
    };
    if let Err(why) = receive_all() {
        // What arrived whole is kept, so that the next sync has less to do.
        let _ = receiver.publish();
        return Err(why);
    }
    receiver.finish()
}
