//! `mark lock`

use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use base::error::{Error, ErrorExt, Result};
use base::files::Lock;
use cli::Args;
use cli::programs::mark::{QUIET, SCRIBE, UNATTENDED};
use library::marks::{self, scribe};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub fn run(args: &Args) -> Result<u8> {
    let (unattended, is_scribe, quiet) = (args.has(UNATTENDED), args.has(SCRIBE), args.has(QUIET));
    let Some((program, arguments)) = args.operands.split_first() else {
        return Err(Error::usage("name a command after --"));
    };
    if marks::is_inside_model() {
        // The lock's holder is waiting for that call, so waiting for the lock would never end.
        cli::fail("this was started by one of daybook's own calls to a model, so it does nothing");
        return Ok(cli::FAILURE);
    }
    let name = if is_scribe { "scribe" } else { "process" };
    let home = args.home()?;
    let (path, lifeline) = if is_scribe {
        (home.scribe_lock(), home.scribe_lifeline())
    } else {
        (home.processing_lock(), home.processing_lifeline())
    };
    let lock = if is_scribe {
        // The scribe may run as a hook, and an agent takes a hook's status 2 as an order to block.
        let lock = scribe::lock_wait().and_then(|wait| Lock::within(&path, wait));
        let Some(lock) = cli::keep_going(lock)? else {
            return Ok(cli::FAILURE);
        };
        lock
    } else {
        Lock::attempt(&path)?
    };
    let message = match (is_scribe, unattended) {
        (true, _) => "another scribe is at work; the job is queued for 'daybook scribe --pending'",
        (false, true) => "another run is at work, so this one does nothing",
        (false, false) => "waiting for another run to finish",
    };
    if lock.is_none() && !quiet {
        cli::say(message);
    }
    let _lock = match lock {
        Some(lock) => lock,
        None if is_scribe || unattended => return Ok(cli::SUCCESS),
        None => Lock::wait(&path)?,
    };
    let mut command = Command::new(program);
    supervise(command.args(arguments).env("DAYBOOK_LOCK", name), &lifeline)
}

/// Runs the command in this process group, so that it keeps the terminal. Signals are forwarded to
/// it. A `summarize` further down watches the lock on `lifeline`, which is released on a signal or
/// when this program dies.
fn supervise(command: &mut Command, lifeline: &Path) -> Result<u8> {
    let mut held = Some(Lock::wait(lifeline)?);
    // Under nohup there is no terminal, and SIGHUP must stay ignored.
    let hangup = io::stderr().is_terminal().then_some(SIGHUP);
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM].into_iter().chain(hangup))?;
    let child = command.env(marks::LIFELINE, lifeline).spawn();
    let mut child = child.map_err(|why| Error::from(why).about(command.get_program().display()))?;
    loop {
        if let Some(status) = child.try_wait()? {
            let code = status.code().or(status.signal().map(|signal| 128 + signal));
            return Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(cli::TROUBLE));
        }
        for signal in
            signals.wait().filter(|&number| number != SIGCHLD).filter_map(Signal::from_named_raw)
        {
            kill_process(Pid::from_child(&child), signal).map_err(io::Error::from)?;
            drop(held.take());
        }
    }
}
