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
use cli::programs::extract::{ADAPTER, MAX_BYTES, PROGRAM, RAW};

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let forced = args.get::<String>(ADAPTER)?.map(|name| agents::named(&name)).transpose()?;
    if let Some(max_bytes) = args.get::<MaxBytes>(MAX_BYTES)? {
        max_bytes.apply();
    }
    let how =
        Streaming { redactor: &cli::redactor(args)?, raw: args.has(RAW), notify: &cli::report };
    let paths: Vec<PathBuf> = args.operands.iter().map(PathBuf::from).collect();
    printer::with_printer(|out| {
        if paths.is_empty() || paths == [PathBuf::from("-")] {
            stdin::extract(args, forced, &how, out)
        } else {
            paths::extract(&paths, forced, &how, out)
        }
    })?;
    Ok(cli::SUCCESS)
}
