//! `chronicle`: reads the library as projects, each a numbered run of sessions.

mod browse;
mod chapter;
mod dedup;
mod figures;
mod gist;
mod log;
mod pages;
mod rewind;
mod stats;

use std::io::Write;
use std::process::ExitCode;

use cli::programs::chronicle::PROGRAM;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| {
        let mut out = cli::stdout()?;
        match args.command() {
            "projects" => browse::projects(args, &mut out),
            "timeline" => browse::timeline(args, &mut out),
            "sessions" => browse::sessions(args, &mut out),
            "rewind" => rewind::run(args, &mut out),
            "select" => browse::select(args, &mut out),
            "figures" => browse::figures(args, &mut out),
            "log" => log::log(args, &mut out),
            "decisions" => log::decisions(args, &mut out),
            "pages" => pages::run(args, &mut out),
            "stats" => stats::run(args, &mut out),
            _ => Err(args.unknown_command()),
        }?;
        out.flush()?;
        Ok(cli::SUCCESS)
    })
}
