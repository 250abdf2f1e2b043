//! replay: rebuilds a project's files from the events of its sessions.

mod blame;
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
use std::process::ExitCode;
use std::time::Instant;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_line;
use cli::Args;
use cli::programs::replay::PROGRAM;
use library::config::Config;

use blame::BlameTarget;
use decisions::Decisions;
use options::Options;
use paths::Roots;
use player::Player;
use recover::Recoverer;
use spool::Spool;
use steps::Selection;

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let (started, mut out) = (Instant::now(), cli::stdout()?);
    let mut options = Options::parse(args)?;
    if let Some(operand) = &options.project_of {
        write_line(&mut out, BlameTarget::find(operand)?.project.as_os_str().as_encoded_bytes())?;
        return Ok(out.flush().map(|()| cli::SUCCESS)?);
    }
    let (home, subject) =
        (args.home().ok(), options.blame.as_deref().map(BlameTarget::find).transpose()?);
    match &subject {
        Some(subject) => options.roots = Roots::new(options::spellings(&subject.project)?),
        None => options.check(home.as_ref())?,
    }
    if io::stdin().is_terminal() {
        return Err(Error::usage("pipe in the events that extract prints"));
    }
    let redactor = home.as_ref().map_or(Ok(Config::default()), Config::load)?.redactor()?;
    let spool = Spool::new()?;
    let selection = Selection {
        sessions: &options.sessions,
        cutoff: options.cutoff,
        keeps_messages: subject.is_some(),
    };
    let history =
        steps::collect(io::stdin().lock(), &spool, &options.roots, &selection, |other| {
            write_line(&mut out, other.line)
        })?;
    let player = Player::new(&history, &spool, &options.roots, &redactor);
    let status = match &subject {
        Some(subject) => blame::run(subject, player, &mut out)?,
        None if history.steps.is_empty() => return Err(nothing_found(&options)),
        None if options.plan => decisions::print_plan(&options, player, &mut out)?,
        None => {
            let decisions = Decisions::load(&options, &player)?;
            Recoverer::new(&options, player, decisions)?.run(started, &mut out)?
        }
    };
    out.flush()?;
    Ok(status)
}

fn nothing_found(options: &Options) -> Error {
    let roots = options.roots.iter().collect::<Vec<_>>().join(" or ");
    let when = if options.cutoff.is_some() { " before the cutoff" } else { "" };
    Error::new(format!(
        "no session touched {roots}{when}; --source-root is the folder as the sessions knew it, which 'daybook list --json' shows"
    ))
}
