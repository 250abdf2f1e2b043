//! `mark target`, `mark queue` and `mark due`: which sessions the scribe reads.

use std::io::{self, IsTerminal, Read, Write};
use std::num::NonZeroU64;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use agents::payload::Payload;
use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use cli::programs::mark::{DUE_LIMIT, FROM_LINE, PENDING};
use library::marks::scribe::{self, Notes, Request};
use library::{Catalog, CatalogEntry, Filter, Library};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const DEFAULT_LIMIT: usize = 3;
const MAX_PAYLOAD_BYTES: u64 = 16 << 20;

pub fn target(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let (stdin, mut bytes) = (io::stdin(), Vec::new());
    // A hook writes its payload at once. An open pipe with no data must not delay the run.
    let timeout = Timespec { tv_sec: 2, tv_nsec: 0 };
    if !stdin.is_terminal()
        && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&timeout)) != Ok(0)
    {
        stdin.lock().take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes)?;
    }
    if !bytes.trim_ascii().is_empty() {
        let Payload { transcript, external_id, .. } = Payload::parse(&bytes)?;
        let path = transcript.filter(|path| !path.as_os_str().is_empty());
        if let Some(target) =
            path.map(std::path::absolute).transpose()?.or(external_id.map(Into::into))
        {
            io::stdout().write_all(&[target.as_os_str().as_bytes(), b"\n"].concat())?;
        }
    }
    Ok(cli::SUCCESS)
}

pub fn queue(args: &Args) -> Result<u8> {
    let from_line = args.get::<NonZeroU64>(FROM_LINE)?;
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    for entry in named_sessions(args, &library, &catalog)?.ok_or_else(no_target)? {
        let notes = Notes::of(&library.home, &entry.session.id);
        let from_line = from_line.map(u64::from).or_else(|| notes.request()?.from_line);
        notes.save_request(&Request { activity: entry.session.activity, from_line })?;
    }
    Ok(cli::SUCCESS)
}

pub fn due(args: &Args) -> Result<u8> {
    let (pending, limit) = (args.has(PENDING), args.get(DUE_LIMIT)?.unwrap_or(DEFAULT_LIMIT));
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let named = named_sessions(args, &library, &catalog)?;
    let others = match &named {
        _ if pending => due_sessions(&library, &catalog, named.is_none())?,
        Some(_) => Vec::new(),
        None => return Err(no_target()),
    };
    let named = named.unwrap_or_default();
    let is_other =
        |entry: &&CatalogEntry| named.iter().all(|one| one.session.id != entry.session.id);
    let mut out = cli::stdout()?;
    for entry in named.iter().copied().chain(others.into_iter().filter(is_other)).take(limit) {
        write_record(&mut out, &entry.record())?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

fn no_target() -> Error {
    Error::usage("name a transcript or a session's id, or give --pending")
}

/// The sessions to read, in order: those with claims that are paid for but not delivered, then the
/// queued ones, then those that have grown. In each group the least recently tried comes first, so
/// that a session that keeps failing does not block the others.
fn due_sessions<'a>(
    library: &Library,
    catalog: &'a Catalog,
    include_grown: bool,
) -> Result<Vec<&'a CatalogEntry>> {
    let (interval, filter, mut due) = (scribe::interval()?, Filter::default(), Vec::new());
    for session in filter.select(library, catalog).map(|entry| &entry.session) {
        let notes = Notes::of(&library.home, &session.id);
        let Some(progress) = cli::keep_going(notes.progress())? else { continue };
        let is_queued = notes.request().is_some_and(|request| request.is_open(&progress));
        let rank = match progress.undelivered {
            _ if session.cwd.as_deref().is_some_and(|cwd| library.config.skips(cwd)) => continue,
            Some(_) => 0,
            None if progress.is_resting(interval) => continue,
            None if is_queued => 1,
            None if include_grown && session.activity > progress.read_up_to => 2,
            None => continue,
        };
        due.extend(catalog.get(&session.id).map(|entry| ((rank, progress.attempted), entry)));
    }
    due.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(due.into_iter().map(|(_, entry)| entry).collect())
}

/// The sessions that the operand names. The list is empty for a transcript that is not in the
/// library.
fn named_sessions<'a>(
    args: &Args,
    library: &Library,
    catalog: &'a Catalog,
) -> Result<Option<Vec<&'a CatalogEntry>>> {
    let path = match &args.operands[..] {
        [] => return Ok(None),
        [operand] => Path::new(operand),
        _ => return Err(Error::usage("name one transcript or id at a time")),
    };
    let name = path.to_string_lossy();
    if !path.is_file() {
        if name.contains(['/', '.']) {
            return Err(Error::new(format!("{name} is not a file; name a transcript or an id")));
        }
        return Ok(Some(vec![catalog.top(catalog.find(&name)?)]));
    }
    let ids =
        library.run_store("identify", &[path.as_os_str()], |ids| Ok(io::read_to_string(ids)?))?;
    let mut entries = Vec::<&CatalogEntry>::new();
    for top in ids.lines().filter_map(|id| catalog.get(id)).map(|entry| catalog.top(entry)) {
        if entries.iter().all(|entry| entry.session.id != top.session.id) {
            entries.push(top);
        }
    }
    Ok(Some(entries))
}
