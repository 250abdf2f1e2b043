//! `mark pending` and `mark state`

use std::io::{self, IsTerminal, Write};

use base::error::{Error, ErrorExt, Result};
use base::lines::{write_line, write_record};
use base::{id, time};
use cli::programs::mark::{FORCE, LIMIT, RETRY_FAILED, UNATTENDED};
use cli::{Args, each_record};
use jiff::Timestamp;
use library::Library;
use library::config::Config;
use library::marks::{self, Spending};
use records::mark::{Mark, State};
use records::session::Session;

pub fn pending(args: &Args) -> Result<u8> {
    let (force, retry) = (args.has(FORCE), args.has(RETRY_FAILED));
    let (unattended, mut limit) = (args.has(UNATTENDED), args.get(LIMIT)?.unwrap_or(usize::MAX));
    let (library, mut out) = (Library::open(args.home()?)?, cli::stdout()?);
    let is_excluded = |folder: &str| library.config.skips(folder) || marks::is_own_call(folder);
    let mut sessions = read(args, &library, &mut out)?;
    sessions.retain(|(session, mark)| {
        let is_wanted = match mark.state {
            State::Unprocessed => true,
            State::Retriable => !(unattended && marks::is_backing_off(mark)),
            State::Done => force,
            State::Terminal => retry,
        };
        is_wanted
            && !(unattended && is_in_use(session, &library.config))
            && !session.cwd.as_deref().is_some_and(is_excluded)
    });
    // Otherwise sessions that always fail would use up every limit.
    sessions.sort_by_key(|(_, mark)| (mark.state == State::Done, mark.attempts));
    if unattended && let Some(cap) = library.config.max_calls_per_day {
        // Sessions beyond today's remaining calls are not worth reading. One more is passed on, so
        // that `summarize` reaches the cap and reports it.
        let left = cap.saturating_sub(Spending::today(&library.home)?.unattended.calls);
        limit = limit.min(usize::try_from(left).unwrap_or(usize::MAX).saturating_add(1));
    }
    for (session, _) in sessions.iter().take(limit) {
        write_record(&mut out, session)?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

/// Whether the session was active lately, even if no hook reported it. A summary made now would
/// have to be paid for again after the next turn.
fn is_in_use(session: &Session, config: &Config) -> bool {
    let updated = session.updated.as_deref().and_then(time::recorded);
    let idle = updated.map(|updated| Timestamp::now().duration_since(updated).as_secs_f64());
    // A time far in the future comes from a wrong clock, and must not delay the session forever.
    idle.is_some_and(|seconds| seconds.abs() < config.quiet_seconds())
}

pub fn state(args: &Args) -> Result<u8> {
    let (library, mut out) = (Library::open(args.home()?)?, cli::stdout()?);
    for (_, mark) in read(args, &library, &mut out)? {
        write_record(&mut out, &mark)?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

/// The sessions on stdin. Other records are passed on.
fn read(args: &Args, library: &Library, out: &mut impl Write) -> Result<Vec<(Session, Mark)>> {
    args.no_operands()?;
    if io::stdin().is_terminal() {
        return Err(Error::usage("pipe in session records, as from 'store list'"));
    }
    let mut sessions = Vec::new();
    each_record(io::stdin().lock(), |record| {
        if record.type_name != "session" {
            return write_line(out, record.line);
        }
        let session: Session = record.parse()?;
        if !id::is_digest(&session.id) {
            return Err(Error::new("the session's id is not daybook's; pipe in 'store list'"));
        }
        sessions.push(session);
        Ok(())
    })?;
    let catalog = cli::catalog(library)?;
    let with_mark = |session: Session| {
        let summary = catalog.get(&session.id).and_then(|entry| entry.summary.as_ref());
        let mark = marks::of(&library.home, &session, summary.map(|note| note.activity));
        (session, mark)
    };
    Ok(sessions.into_iter().map(with_mark).collect())
}
