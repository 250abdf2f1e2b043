//! `store cache`, `store identify` and `store live`: what needs an adapter, done for the programs
//! that link none. They run these through `Library::run_store`, so nothing here prints a warning.

use std::io::{self, Seek, Write};
use std::path::Path;

use agents::Detail;
use agents::discover::{Found, Survey};
use agents::extract::Source;
use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use library::Library;

/// Brings the cache up to date, and prints the catalog or one session's text file.
pub fn cache(args: &Args) -> Result<u8> {
    let library = Library::open_with_adapters(args.home()?)?;
    let (catalog, mut out) = (library.catalog()?, cli::stdout()?);
    match &args.words()[..] {
        [] => library.write_catalog(&catalog, &mut out)?,
        [name] => {
            let mut text = library.rebuild_text(catalog.find(name)?)?;
            text.rewind()?;
            io::copy(&mut text, &mut out)?;
        }
        _ => return Err(Error::usage("cache takes at most one session id")),
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

/// Prints daybook's id for a transcript and for each of its subagents, one to a line.
pub fn identify(args: &Args) -> Result<u8> {
    let [path] = &args.operands[..] else { return Err(Error::usage("name one transcript")) };
    let mut out = cli::stdout()?;
    for found in Survey::default().path_with_subagents(Path::new(path)) {
        if let Some(source) = Source::identify(&found, None)? {
            writeln!(out, "{}", source.id)?;
        }
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

/// Prints a session's own events, or nothing if it cannot be found.
pub fn live(args: &Args) -> Result<u8> {
    let [name] = &args.words()[..] else { return Err(Error::usage("live takes one session id")) };
    let (library, mut out) = (Library::open_with_adapters(args.home()?)?, cli::stdout()?);
    if let Some(source) = live_source(&library, name) {
        source.read(None, &library.redactor, Detail::Words, &mut |event| {
            write_record(&mut out, &event)
        })?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

/// Prefers the agent's own file, because the library's copy lacks the turn that is under way.
fn live_source(library: &Library, name: &str) -> Option<Source> {
    let identify = |found: &Found| Source::identify(found, None).ok().flatten();
    let catalog = library.catalog().ok()?;
    let Ok(entry) = catalog.find(name) else {
        let files = Survey::default().homes();
        let likely = files.iter().filter(|found| found.path().to_string_lossy().contains(name));
        return likely
            .filter_map(identify)
            .find(|source| source.external_id.as_deref() == Some(name));
    };
    let files = Survey::default().path_with_subagents(Path::new(&entry.session.source));
    match files.iter().filter_map(identify).find(|source| source.id == entry.session.id) {
        None if entry.part.is_none() => library.source(entry).ok(),
        live => live,
    }
}
