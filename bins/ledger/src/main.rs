//! ledger: reads the one-line-a-session Markdown file, and fills it in.

mod add;

use std::io::Write;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use library::config::Config;
use library::ledger;
use records::hook::LedgerEntry;

const USAGE: &str = "\
usage: ledger
       ledger find [--limit N] WORD...
       store list | ledger add

Prints the entries of $DAYBOOK_LEDGER or ~/agent-sessions.md as JSON lines.

  find  only those that hold every word, newest first; exits 1 if none does
          --limit N  at most N
  add   add a line for each piped session that has none, and print those entries

  --library DIR  use this folder instead of $DAYBOOK_HOME or ~/.daybook
";

fn main() -> ExitCode {
    cli::run("ledger", || {
        let mut args = Args::new(USAGE);
        match args.subcommand()?.as_deref() {
            None => print(&entries(&args)?),
            Some("find") => find(args),
            Some("add") => add::run(args),
            Some(other) => Err(Error::usage(format!("'{other}' is not a command of ledger"))),
        }
    })
}

fn entries(args: &Args) -> Result<Vec<LedgerEntry>> {
    let redactor = Config::load(&args.home()?)?.redactor()?;
    let entries = ledger::read(&ledger::path()?)?;
    Ok(entries.into_iter().map(|entry| ledger::redacted(entry, &redactor)).collect())
}

fn find(mut args: Args) -> Result<u8> {
    let mut limit = usize::MAX;
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--limit" => limit = args.value()?,
            _ => return Err(args.unknown()),
        }
    }
    if args.words().concat().trim().is_empty() {
        return Err(Error::usage("give the words to look for"));
    }
    let mut found = ledger::find(entries(&args)?, &args.words());
    found.truncate(limit);
    if found.is_empty() { Ok(cli::FAILURE) } else { print(&found) }
}

fn print(entries: &[LedgerEntry]) -> Result<u8> {
    let mut out = cli::stdout()?;
    entries.iter().try_for_each(|entry| write_record(&mut out, entry))?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
