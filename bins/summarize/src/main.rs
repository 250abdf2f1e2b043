//! summarize: asks a model, safely and within a budget.

mod engine;
mod options;
mod tasks;

use std::io::Write;
use std::process::ExitCode;

use base::error::Result;
use cli::Args;
use cli::programs::summarize::PROGRAM;

use engine::Engine;
use options::Options;

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let options = Options::parse(args)?;
    let task = tasks::named(&options.task)?;
    let engine = Engine::new(options)?;
    let mut out = cli::stdout()?;
    task(&engine, &mut out)?;
    out.flush()?;
    Ok(engine.status())
}
