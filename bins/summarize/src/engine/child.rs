//! Running the model's program to its end, or ending it.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use base::error::{Error, Result};
use base::wait::{NO_TIMEOUT, wait_until};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::signals::Signals;

const GRACE: Duration = Duration::from_secs(5);
/// No answer comes near this.
const LONGEST_OUTPUT: u64 = 8 << 20;

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// `None` if a signal cut it short. Files stand in for pipes, so neither side can block the other.
pub fn run(command: &mut Command, prompt: &str, signals: &Signals) -> Result<Option<Output>> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(prompt.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // In a group of its own, whatever it starts can be ended with it.
    let mut child = command.process_group(0).spawn().map_err(|why| {
        let program = command.get_program().display();
        Error::new(format!("{program} cannot be started: {why}; check that it runs by hand"))
    })?;
    wait_until(NO_TIMEOUT, || !matches!(child.try_wait(), Ok(None)) || signals.status().is_some());
    match child.try_wait()? {
        Some(status) => Ok(Some(Output { status, stdout: read(stdout)?, stderr: read(stderr)? })),
        None => end(child).map(|()| None),
    }
}

fn end(mut child: Child) -> Result<()> {
    let group = Pid::from_child(&child);
    // Signalling fails only when the group is gone, which is the aim.
    let _ = kill_process_group(group, Signal::TERM);
    let is_gone =
        || !matches!(child.try_wait(), Ok(None)) && test_kill_process_group(group).is_err();
    if !wait_until(GRACE, is_gone) {
        let _ = kill_process_group(group, Signal::KILL);
        child.wait()?;
    }
    Ok(())
}

fn read(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LONGEST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
