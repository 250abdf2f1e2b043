//! `store list`, `store summaries` and `store cat`

use std::io::{self, Write};

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::text;
use cli::Args;
use library::{CatalogEntry, Filter, Library};

pub fn list(args: Args) -> Result<u8> {
    list_with(args, false)
}

/// Like `list`, with each session's summary after it.
pub fn summaries(args: Args) -> Result<u8> {
    list_with(args, true)
}

fn list_with(mut args: Args, with_summaries: bool) -> Result<u8> {
    let (mut filter, mut all_versions, mut needs_id) = (Filter::default(), false, false);
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--all-versions" => all_versions = true,
            "--require-id" => needs_id = true,
            _ => cli::take_filter(&mut filter, &flag, &mut args)?,
        }
    }
    if needs_id && args.operands.is_empty() {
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
    let names = args.words();
    let mut named: Vec<&CatalogEntry> =
        names.iter().filter_map(|name| catalog.find(name).map_err(cli::fail).ok()).collect();
    if names.is_empty() {
        filter.select(&library, &catalog).try_for_each(print)?;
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

pub fn cat(mut args: Args) -> Result<u8> {
    let (mut wanted, mut names_only) = (None::<String>, false);
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--file" => wanted = Some(args.value()?),
            "--files" => names_only = true,
            _ => return Err(args.unknown()),
        }
    }
    let [name] = &args.words()[..] else { return Err(Error::usage("cat takes one session id")) };
    let library = Library::open_with_adapters(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let entry = catalog.find(name)?;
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
