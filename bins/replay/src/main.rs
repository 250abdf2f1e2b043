//! replay: rebuilds a project's files from the events of its sessions.

mod decisions;
mod executor;
mod files;
mod identity;
mod options;
mod paths;
mod player;
mod reconcile;
mod recover;
mod repository;
mod sandbox;
mod shell;
mod spool;
mod steps;
mod target;
mod unreplayed;
mod verdict;
mod visits;

use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Instant;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_line;
use cli::Args;
use cli::programs::replay::{BLAME, PROGRAM, PROJECT_OF};
use library::config::Config;

use decisions::Decisions;
use options::Options;
use player::Player;
use recover::Recoverer;
use spool::Spool;
use steps::Selection;

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let (started, mut out) = (Instant::now(), cli::stdout()?);
    if let Some(file) = args.get::<String>(PROJECT_OF)? {
        return Err(run_attribute(args, &["checkout", "--", &file]));
    }
    if let Some(file) = args.get::<String>(BLAME)? {
        return Err(run_attribute(args, &["blame", "--events", "--", &file]));
    }
    let (options, home) = (Options::parse(args)?, args.home().ok());
    options.check(home.as_ref())?;
    if io::stdin().is_terminal() {
        return Err(Error::usage("pipe in the events that extract prints"));
    }
    let redactor = home.as_ref().map_or(Ok(Config::default()), Config::load)?.redactor()?;
    let spool = Spool::new()?;
    let selection = Selection { sessions: &options.sessions, cutoff: options.cutoff };
    let history =
        steps::collect(io::stdin().lock(), &spool, &options.roots, &selection, |other| {
            write_line(&mut out, other.line)
        })?;
    let player = Player::new(&history, &spool, &options.roots, &redactor);
    let status = if history.steps.is_empty() {
        return Err(nothing_found(&options));
    } else if options.plan {
        decisions::print_plan(&options, player, &mut out)?
    } else {
        let decisions = Decisions::load(&options, &player)?;
        Recoverer::new(&options, player, decisions)?.run(started, &mut out)?
    };
    out.flush()?;
    Ok(status)
}

/// `--blame` and `--project-of` were released as flags of this program. It returns only on failure.
fn run_attribute(args: &Args, words: &[&str]) -> Error {
    match library::daemon::sibling("attribute") {
        Ok(program) => {
            let failure = Command::new(&program).args(args.library_flag()).args(words).exec();
            Error::from(failure).about(program.display())
        }
        Err(error) => error,
    }
}

fn nothing_found(options: &Options) -> Error {
    let roots = options.roots.iter().collect::<Vec<_>>().join(" or ");
    let when = if options.cutoff.is_some() { " before the cutoff" } else { "" };
    Error::new(format!(
        "no session touched {roots}{when}; --source-root is the folder as the sessions knew it, which 'daybook list --json' shows"
    ))
}
