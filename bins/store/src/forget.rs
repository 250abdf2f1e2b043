//! `store forget`

use std::io::Write;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use cli::programs::store::FORCE;
use library::ledger::{self, Ledger};
use library::{Library, journal};

pub fn run(args: &Args) -> Result<u8> {
    let force = args.has(FORCE);
    if args.operands.is_empty() {
        return Err(Error::usage("name the session to forget"));
    }
    let library = Library::open_with_adapters(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    // Every id is resolved before anything is removed, because removal cannot be undone.
    let plans = args
        .words()
        .iter()
        .map(|name| library.plan_forgetting(&catalog, name, force))
        .collect::<Result<Vec<_>>>()?;
    let sessions = plans.concat();
    library.forget(&sessions)?;
    let ids: Vec<String> = sessions.iter().map(|session| session.session_id.clone()).collect();
    for erased in [journal::erase(&library.home, &ids), erase_from_ledger(&ids)] {
        erased.unwrap_or_else(|why| cli::fail(format_args!("{why}; then run forget again")));
    }
    let mut out = cli::stdout()?;
    sessions.iter().try_for_each(|session| write_record(&mut out, session))?;
    out.flush()?;
    Ok(cli::SUCCESS)
}

fn erase_from_ledger(session_ids: &[String]) -> Result<()> {
    match ledger::path() {
        Ok(path) if path.exists() => Ledger::wait(&path)?.remove(session_ids),
        _ => Ok(()),
    }
}
