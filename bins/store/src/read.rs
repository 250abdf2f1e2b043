//! `store list`, `store summaries` and `store cat`

use std::io::{self, Write};

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::text;
use cli::Args;
use cli::programs::store::{ALL_VERSIONS, FILE, FILES, OR_NEWEST, REQUIRE_ID, SUMMARY};
use library::{CatalogEntry, Library};

/// With no session, these would print nothing at all. Other verbs have a message of their own.
const LISTING_VERBS: [&str; 3] = ["list", "history", "secrets"];

pub fn list(args: &Args) -> Result<u8> {
    list_with(args, args.has(SUMMARY))
}

/// Like `list`, with each session's summary after it.
pub fn summaries(args: &Args) -> Result<u8> {
    list_with(args, true)
}

fn list_with(args: &Args, with_summaries: bool) -> Result<u8> {
    let (filter, all_versions) = (args.filter()?, args.has(ALL_VERSIONS));
    if args.has(REQUIRE_ID) && args.operands.is_empty() {
        return Err(Error::usage("name a session by its id, which 'daybook list' shows"));
    }
    let library = Library::open_with_adapters(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let mut out = cli::stdout()?;
    let mut print = |entry: &CatalogEntry| {
        let versions = if all_versions { catalog.versions(entry) } else { vec![entry] };
        versions.into_iter().try_for_each(|version| write_record(&mut out, &version.record()))?;
        let summary =
            if with_summaries { cli::keep_going(library.summary(entry))?.flatten() } else { None };
        summary.map_or(Ok(()), |summary| write_record(&mut out, &summary))
    };
    let mut names = args.words();
    if names.is_empty() && args.has(OR_NEWEST) {
        let none = || {
            Error::new("no session began in this folder; name one, or 'last' for the newest of all")
        };
        names.push(catalog.newest_here().ok_or_else(none)?.session.id.clone());
    }
    let mut named: Vec<&CatalogEntry> =
        names.iter().filter_map(|name| catalog.find(name).map_err(cli::fail).ok()).collect();
    if names.is_empty() {
        let mut selected = filter.select(&library, &catalog).peekable();
        let is_explained = args.verb_line().is_some_and(|line| LISTING_VERBS.contains(&line.verb));
        if is_explained && selected.peek().is_none() {
            cli::explain_no_sessions(&library, &catalog);
        }
        selected.try_for_each(print)?;
    } else if named.is_empty() {
        return Ok(cli::TROUBLE);
    } else {
        named.sort_by_key(|entry| {
            (std::cmp::Reverse(entry.updated_at), &entry.session.id, entry.session.version)
        });
        named.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let accepted = named.into_iter().filter(|entry| filter.accepts(&library, &catalog, entry));
        let shown = accepted
            .flat_map(|entry| if filter.subagents { catalog.family(entry) } else { vec![entry] });
        shown.take(filter.limit.unwrap_or(usize::MAX)).try_for_each(&mut print)?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

pub fn cat(args: &Args) -> Result<u8> {
    let (wanted, names_only) = (args.get::<String>(FILE)?, args.has(FILES));
    let [name] = &args.words()[..] else { return Err(Error::usage("cat takes one session id")) };
    let library = Library::open_with_adapters(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let entry = catalog.find(name)?;
    let entry = &if name.contains('@') { entry.unjoined() } else { entry.clone() };
    let mut out = cli::stdout()?;
    if names_only {
        library
            .files_of(entry)?
            .iter()
            .try_for_each(|file| writeln!(out, "{}", text::printable(&file.name)))?;
    } else {
        let missing = |wanted| {
            Error::new(format!("session {name} has no file '{wanted}'; --files names them"))
        };
        let file = match wanted {
            Some(wanted) => {
                library.files_of(entry)?.get(&wanted).cloned().ok_or_else(|| missing(wanted))?
            }
            None => library.transcript(entry)?,
        };
        io::copy(&mut file.open()?, &mut out)?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}
