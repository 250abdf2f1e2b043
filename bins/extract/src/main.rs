//! extract: turns any agent's transcripts into one stream of events.

mod paths;
mod printer;
mod stdin;

use std::path::PathBuf;
use std::process::ExitCode;

use agents::extract::Streaming;
use agents::source::MaxBytes;
use base::error::Result;
use cli::Args;
use library::config::Config;

const USAGE: &str = "\
usage: extract [--adapter NAME] [--raw] [--max-bytes SIZE] [PATH...]

Prints the events of transcripts as JSON lines, not redacted. A PATH is a file,
a folder, an agent's home, or - for stdin. With no PATH, stdin holds a transcript,
or session records from 'store list'.

  --adapter NAME    read files as this format instead of detecting it
  --raw             add each source row as data.raw
  --max-bytes SIZE  how far a compressed file may expand (4G)
  --library DIR     where the sessions of session records are kept
";

fn main() -> ExitCode {
    cli::run("extract", run)
}

fn run() -> Result<u8> {
    let mut args = Args::new(USAGE);
    let (mut forced, mut raw) = (None, false);
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--adapter" => forced = Some(agents::named(&args.value::<String>()?)?),
            "--max-bytes" => args.value::<MaxBytes>()?.apply(),
            "--raw" => raw = true,
            _ => return Err(args.unknown()),
        }
    }
    let config = args.home().map_or(Ok(Config::default()), |home| Config::load(&home))?;
    let how = Streaming { redactor: &config.redactor()?, raw, notify: &cli::report };
    let paths: Vec<PathBuf> = args.operands.iter().map(PathBuf::from).collect();
    printer::with_printer(|out| {
        if paths.is_empty() || paths == [PathBuf::from("-")] {
            stdin::extract(&args, forced, &how, out)
        } else {
            paths::extract(&paths, forced, &how, out)
        }
    })?;
    Ok(cli::SUCCESS)
}
