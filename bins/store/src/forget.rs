//! `store forget`

use std::io::Write;

use daybook::internal::cli::{self, Args};
use daybook::internal::error::ErrorExt;
use daybook::internal::library::Library;
use daybook::{Error, Result};

pub fn run(mut args: Args) -> Result<u8> {
    let mut force = false;
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--force" => force = true,
            _ => return Err(args.unknown()),
        }
    }
    if args.operands.is_empty() {
        return Err(Error::usage("name the session to forget"));
    }
    let library = Library::open(args.home()?)?;
    let catalog = library.catalog()?;
    // Every id is resolved before anything is removed, since there is no undoing it.
    let plans = args
        .words()
        .iter()
        .map(|name| library.plan_forgetting(&catalog, name, force))
        .collect::<Result<Vec<_>>>()?;
    let sessions = plans.concat();
    library.forget(&sessions)?;
    let mut out = cli::stdout()?;
    sessions.iter().try_for_each(|session| cli::write_record(&mut out, session))?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
