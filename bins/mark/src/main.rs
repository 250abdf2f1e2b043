//! mark: remembers what is done, failed or due.

mod lock;
mod pending;
mod record;
mod scribe;

use std::process::ExitCode;

use cli::programs::mark::PROGRAM;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| match args.command() {
        "pending" => pending::pending(args),
        "state" => pending::state(args),
        "record" => record::run(args),
        "lock" => lock::run(args),
        "target" => scribe::target(args),
        "queue" => scribe::queue(args),
        "due" => scribe::due(args),
        _ => Err(args.unknown_command()),
    })
}
