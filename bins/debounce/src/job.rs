//! One run of the command, in a process group that can be stopped whole.

use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::lines::Lines;
use base::wait::wait_until;
use library::config::Config;
use library::daemon;
use library::home::Home;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::log::Log;

/// Longer than the 5 s that `summarize` gives its own children.
const STOP_TIMEOUT: Duration = Duration::from_secs(8);

/// The command to run. Its paths are resolved once, because after an update this program's own path
/// is stale.
pub enum JobCommand {
    Process { driver: OsString, programs: OsString },
    Given { program: OsString, arguments: Vec<OsString> },
}

impl JobCommand {
    pub fn new(words: &[OsString]) -> Result<Self> {
        Ok(match words {
            [program, rest @ ..] => {
                Self::Given { program: program.clone(), arguments: rest.into() }
            }
            [] => {
                let mut programs = daemon::sibling("debounce")?;
                programs.pop();
                let driver = daemon::driver().map_or("daybook".into(), OsString::from);
                Self::Process { driver, programs: programs.into() }
            }
        })
    }

    fn command(&self, config: &Config) -> Command {
        let (Self::Process { driver: program, .. } | Self::Given { program, .. }) = self;
        let mut command = Command::new(program);
        match self {
            Self::Given { arguments, .. } => command.args(arguments),
            Self::Process { programs, .. } => command
                .args(["process", "--unattended", "--quiet", "--workers"])
                .arg(config.concurrency.max(1).to_string())
                .env("DAYBOOK_EXEC_PATH", programs),
        };
        command
    }
}

pub struct Job {
    child: Child,
}

impl Job {
    pub fn start(job_command: &JobCommand, home: &Home, config: &Config) -> Result<Self> {
        let (output, writer) = io::pipe()?;
        let mut command = job_command.command(config);
        // By turning background mode on, the owner asked for this library to be refreshed.
        command.env("DAYBOOK_HOME", home.root()).env_remove("DAYBOOK_NO_REFRESH");
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        let child = command
            .spawn()
            .map_err(|why| Error::from(why).about(command.get_program().display()))?;
        let log = Log::new(home, config);
        std::thread::spawn(move || copy_lines(output, &log));
        Ok(Self { child })
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Job {
    /// Stops the process group with SIGTERM, and with SIGKILL after `STOP_TIMEOUT`.
    fn drop(&mut self) {
        if self.status().is_some() {
            return;
        }
        let group = Pid::from_child(&self.child);
        let _ = kill_process_group(group, Signal::TERM);
        let is_gone = || self.status().is_some() && test_kill_process_group(group).is_err();
        if !wait_until(STOP_TIMEOUT, is_gone) {
            let _ = kill_process_group(group, Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

fn copy_lines(output: PipeReader, log: &Log) {
    let mut lines = Lines::new(output);
    while let Ok(Some(line)) = lines.next_line() {
        log.say(String::from_utf8_lossy(line.bytes));
    }
}
