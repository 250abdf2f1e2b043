//! Running the model's program to its end, or ending it.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use base::error::{Error, Result};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::signals::{Signals, TICK};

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
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(Output { status, stdout: read(stdout)?, stderr: read(stderr)? }));
        }
        if signals.status().is_some() {
            end(child)?;
            return Ok(None);
        }
        thread::sleep(TICK);
    }
}

fn end(mut child: Child) -> Result<()> {
    let (group, start) = (Pid::from_child(&child), Instant::now());
    // Signalling fails only when the group is gone, which is the aim.
    let _ = kill_process_group(group, Signal::TERM);
    while child.try_wait()?.is_none() || test_kill_process_group(group).is_ok() {
        if start.elapsed() >= GRACE {
            let _ = kill_process_group(group, Signal::KILL);
            child.wait()?;
            break;
        }
        thread::sleep(TICK);
    }
    Ok(())
}

fn read(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LONGEST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
