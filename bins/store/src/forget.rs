//! `store forget`

use std::io::Write;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::id;
use base::lines::write_record;
use base::paths::user_home;
use cli::Args;
use cli::programs::store::FORCE;
use library::home::DEFAULT_NAME;
use library::ledger::{self, Ledger};
use library::{Library, journal};
use records::store::Forgotten;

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
    let strays = library.forget(&sessions)?;
    let ids: Vec<String> = sessions.iter().map(|session| session.session_id.clone()).collect();
    for erased in
        [journal::erase(&library.home, &ids), erase_from_ledger(args, &library, &sessions)]
    {
        erased.unwrap_or_else(|why| cli::fail(format_args!("{why}; then run forget again")));
    }
    for session in &sessions {
        if let Some((version, path)) =
            session.version.zip(library.source_of_forgotten(&catalog, session))
        {
            cli::warn(format_args!(
                "{} still holds {}@{version}; until that is edited out, the file is not imported",
                path.display(),
                id::short(&session.session_id)
            ));
        }
    }
    if strays > 0 {
        cli::warn(
            "some files belong to no session, and may hold its text; 'daybook verify' names them",
        );
    }
    let mut out = cli::stdout()?;
    sessions.iter().try_for_each(|session| write_record(&mut out, session))?;
    out.flush()?;
    Ok(cli::SUCCESS)
}

/// The owner's ledger, unless the library is a copy or somebody else's.
pub fn own_ledger(args: &Args) -> Option<PathBuf> {
    let resolved = |root: &Path| root.canonicalize().ok();
    let is_default =
        || Some(resolved(args.home().ok()?.root())? == resolved(&user_home()?.join(DEFAULT_NAME))?);
    if !args.names_library() || is_default() == Some(true) { ledger::path().ok() } else { None }
}

/// A session that has other versions keeps its line, with its title in place of its prompts.
fn erase_from_ledger(args: &Args, library: &Library, sessions: &[Forgotten]) -> Result<()> {
    let Some(path) = own_ledger(args).filter(|path| path.exists()) else { return Ok(()) };
    let catalog = library.catalog()?;
    let (mut gone, mut titles) = (Vec::new(), Vec::new());
    for id in sessions.iter().map(|session| session.session_id.clone()) {
        match catalog.get(&id).and_then(|entry| entry.session.title.as_deref()) {
            Some(title) => titles.push((id, ledger::excerpt(&library.redactor, title))),
            None => gone.push(id),
        }
    }
    Ledger::wait(&path)?.remove(&gone)?;
    Ledger::wait(&path)?.replace_prompts(&titles)
}
