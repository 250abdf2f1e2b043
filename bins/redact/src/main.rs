//! Removes secrets from JSON lines or from text.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::{Args, each_record};
use library::config::Config;
use records::event::is_event_type;
use records::session::Secret;
use redact::{Input, Inventory, Redactor, filter};

const USAGE: &str = "\
usage: daybook redact [--text | --list] [FILE...]

Copies JSON lines from each FILE, or from stdin, with every secret replaced by [REDACTED].

  --text         read plain text, not JSON lines
  --list         read events, and print one masked record for each secret of each session
  --library DIR  take redact_patterns and redact_exceptions from DIR/config.json
";

fn main() -> ExitCode {
    cli::run("redact", run)
}

fn run() -> Result<u8> {
    let mut args = Args::new(USAGE);
    let (mut kind, mut lists) = (Input::JsonLines, false);
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--text" => kind = Input::Text,
            "--list" => lists = true,
            _ => return Err(args.unknown()),
        }
    }
    if lists && kind == Input::Text {
        return Err(Error::usage("--list reads events, so it cannot go with --text"));
    }
    // With no HOME there is no config, and the built-in rules still apply.
    let config = args.home().map_or_else(|_| Ok(Config::default()), |home| Config::load(&home))?;
    let redactor = config.redactor()?;
    if args.operands.is_empty() {
        args.operands.push("-".into());
    }
    let mut out = cli::stdout()?;
    for path in args.operands.iter().map(Path::new) {
        let Some(input) = cli::keep_going(open(path))? else { continue };
        let done = if lists {
            list(&redactor, input, &mut out)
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
    let mut print = |secrets: Vec<Secret>| -> Result<()> {
        secrets.iter().try_for_each(|secret| write_record(out, secret))?;
        Ok(out.flush()?)
    };
    let mut inventory = Inventory::new(redactor);
    let mut has_warned = false;
    each_record(input, |record| {
        if is_event_type(&record.type_name) {
            return print(inventory.read(&String::from_utf8_lossy(record.line))?);
        }
        // An empty list must not pass for a clean bill.
        if !std::mem::replace(&mut has_warned, true) {
            cli::warn("--list skips records that are not events; pipe them through extract first");
        }
        Ok(())
    })?;
    print(inventory.finish())
}
