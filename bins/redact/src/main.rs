//! Removes secrets from JSON lines or from text.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::programs::redact::{LIST, NO_REDACT, PROGRAM, TEXT};
use cli::{Args, each_record};
use records::event::is_event_type;
use records::session::Secret;
use redact::{Input, Inventory, Redactor, filter};

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let kind = if args.has(TEXT) { Input::Text } else { Input::JsonLines };
    let lists = args.has(LIST);
    if lists && kind == Input::Text {
        return Err(Error::usage("--list reads events, so it cannot go with --text"));
    }
    let redactor = cli::redactor(args)?;
    let mut paths: Vec<&Path> = args.operands.iter().map(Path::new).collect();
    if paths.is_empty() {
        paths.push(Path::new("-"));
    }
    let mut out = cli::stdout()?;
    for path in paths {
        let Some(mut input) = cli::keep_going(open(path))? else { continue };
        let done = if lists {
            list(&redactor, input, &mut out)
        } else if args.has(NO_REDACT) {
            io::copy(&mut input, &mut out).map(drop).map_err(Error::from)
        } else {
            filter(&redactor, kind, input, &mut out)
        };
        done.map_err(|error| if path == "-" { error } else { error.about(path.display()) })?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    if path.is_dir() {
        return Err(Error::new(format!("{} is a folder; name the files in it", path.display())));
    }
    Ok(Box::new(File::open(path).map_err(|why| Error::from(why).about(path.display()))?))
}

fn list(redactor: &Redactor, input: impl Read, out: &mut impl Write) -> Result<()> {
    let (mut has_read, mut has_found) = (false, false);
    let mut print = |secrets: Vec<Secret>| -> Result<()> {
        has_found |= !secrets.is_empty();
        secrets.iter().try_for_each(|secret| write_record(out, secret))?;
        Ok(out.flush()?)
    };
    let mut inventory = Inventory::new(redactor);
    let mut has_warned = false;
    each_record(input, |record| {
        if is_event_type(&record.type_name) {
            has_read = true;
            return print(inventory.read(&String::from_utf8_lossy(record.line))?);
        }
        // An empty list must not pass for a clean bill.
        if !std::mem::replace(&mut has_warned, true) {
            cli::warn("--list skips records that are not events; pipe them through extract first");
        }
        Ok(())
    })?;
    print(inventory.finish())?;
    if has_read && !has_found {
        cli::say("no secret was found");
    }
    Ok(())
}
