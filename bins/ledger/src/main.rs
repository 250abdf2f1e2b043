//! ledger: reads the one-line-a-session Markdown file, and fills it in.

mod add;

use std::io::Write;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use cli::programs::ledger::{LIMIT, PROGRAM};
use library::config::Config;
use library::ledger;
use records::hook::LedgerEntry;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| match args.command() {
        "" if args.operands.is_empty() => print(&entries(args)?),
        "find" => find(args),
        "add" => add::run(args),
        _ => Err(args.unknown_command()),
    })
}

fn entries(args: &Args) -> Result<Vec<LedgerEntry>> {
    let redactor = Config::load(&args.home()?)?.redactor()?;
    let entries = ledger::read(&ledger::path()?)?;
    Ok(entries.into_iter().map(|entry| ledger::redacted(entry, &redactor)).collect())
}

fn find(args: &Args) -> Result<u8> {
    let limit = args.get(LIMIT)?.unwrap_or(usize::MAX);
    if args.words().concat().trim().is_empty() {
        return Err(Error::usage("give the words to look for"));
    }
    let mut found = ledger::find(entries(args)?, &args.words());
    found.truncate(limit);
    if found.is_empty() { Ok(cli::FAILURE) } else { print(&found) }
}

fn print(entries: &[LedgerEntry]) -> Result<u8> {
    let mut out = cli::stdout()?;
    entries.iter().try_for_each(|entry| write_record(&mut out, entry))?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
