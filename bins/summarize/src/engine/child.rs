//! Runs the model's program, and terminates it on a signal.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use base::error::{Error, Result};
use base::wait::{NO_TIMEOUT, wait_until};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::signals::Signals;

const KILL_TIMEOUT: Duration = Duration::from_secs(5);
/// Far more than any answer needs.
const MAX_OUTPUT_BYTES: u64 = 8 << 20;

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// `None` if a signal interrupted it. Files are used in place of pipes, so that neither side can
/// block the other.
pub fn run(command: &mut Command, prompt: &str, signals: &Signals) -> Result<Option<Output>> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(prompt.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // It gets its own process group, so that its children can be terminated with it.
    let mut child = command.process_group(0).spawn().map_err(|why| {
        let program = command.get_program().display();
        Error::new(format!("{program} cannot be started: {why}; check that it runs by hand"))
    })?;
    wait_until(NO_TIMEOUT, || !matches!(child.try_wait(), Ok(None)) || signals.status().is_some());
    match child.try_wait()? {
        Some(status) => Ok(Some(Output { status, stdout: read(stdout)?, stderr: read(stderr)? })),
        None => terminate(child).map(|()| None),
    }
}

fn terminate(mut child: Child) -> Result<()> {
    let group = Pid::from_child(&child);
    // Signalling fails only when the group has already exited.
    let _ = kill_process_group(group, Signal::TERM);
    let is_gone =
        || !matches!(child.try_wait(), Ok(None)) && test_kill_process_group(group).is_err();
    if !wait_until(KILL_TIMEOUT, is_gone) {
        let _ = kill_process_group(group, Signal::KILL);
        child.wait()?;
    }
    Ok(())
}

fn read(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
