//! debounce: waits until all is quiet, and then runs a command.

mod daemon;
mod job;
mod log;
mod pid_file;
mod schedule;

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitCode};

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::programs::debounce::{ACTIONS, BG, PROGRAM, STOP};
use library::config::Config;
use library::daemon::{daemon_pid, sibling};
use library::home::Home;
use records::setup::{DaemonStatus, ProcessingMode};

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| {
        if ACTIONS.iter().filter(|&&action| args.has(action)).count() > 1 {
            return Err(Error::usage("give only one of --bg, --stop and --status"));
        }
        let home = args.home()?;
        // Otherwise 'daybook daemon stop' would start a daemon that runs `stop`.
        if !std::env::args_os().any(|word| word == "--") {
            args.no_operands()?;
        }
        match args.last_of(ACTIONS) {
            None => daemon::run(&home, &args.operands),
            Some(action) if action == BG => start(&home, &args.operands),
            Some(action) if action == STOP => args.no_operands().and_then(|()| stop(&home)),
            Some(_) => args.no_operands().and_then(|()| status(&home)),
        }
    })
}

fn start(home: &Home, command: &[OsString]) -> Result<u8> {
    let config = Config::load(home)?;
    if let Some(pid) = daemon_pid(home) {
        cli::say(format_args!("a daemon is already running, as process {pid}"));
        return Ok(cli::SUCCESS);
    }
    let mut daemon = Command::new(sibling("debounce")?);
    daemon.arg("--").args(command);
    let pid = library::daemon::start(daemon, home)?;
    cli::say(format_args!("started process {pid}; its log is {}", home.daemon_log().display()));
    if config.processing_mode == ProcessingMode::Foreground {
        cli::say(daemon::IDLE_MESSAGE);
    }
    Ok(cli::SUCCESS)
}

fn stop(home: &Home) -> Result<u8> {
    match library::daemon::stop(home)? {
        Some(pid) => cli::say(format_args!("stopped process {pid}")),
        None => cli::say("no daemon is running"),
    }
    if mode(home) == Some(ProcessingMode::Background) {
        cli::say("the next session starts one; 'daybook uninstall-daemon' ends background mode");
    }
    Ok(cli::SUCCESS)
}

fn status(home: &Home) -> Result<u8> {
    let pid = daemon_pid(home);
    let status = DaemonStatus {
        running: pid.is_some(),
        pid,
        mode: mode(home),
        log: home.daemon_log().to_string_lossy().into_owned(),
    };
    let mut out = cli::stdout()?;
    write_record(&mut out, &status)?;
    out.flush()?;
    Ok(if status.running { cli::SUCCESS } else { cli::FAILURE })
}

fn mode(home: &Home) -> Option<ProcessingMode> {
    Config::load(home).ok().map(|config| config.processing_mode)
}
