//! `attribute`: says which session wrote each line of a file, or made a commit.

mod align;
mod authors;
mod blame;
mod git;
mod history;
mod reason;
mod why;

use std::io::Write;
use std::process::ExitCode;

use cli::programs::attribute::PROGRAM;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| {
        let mut out = cli::stdout()?;
        match args.command() {
            "blame" => blame::run(args, &mut out),
            "checkout" => blame::print_checkout(args, &mut out),
            "why" => why::run(args, &mut out),
            _ => Err(args.unknown_command()),
        }?;
        out.flush()?;
        Ok(cli::SUCCESS)
    })
}
