//! Starting, finding and stopping the daemon, and finding daybook's other programs.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::files::is_held;
use base::wait::wait_until;
use records::setup::ProcessingMode;
use rustix::process::{Pid, Signal, kill_process};

use crate::config::Config;
use crate::home::Home;

/// launchd gives a job its label in this variable. The plist sets it too, so as not to depend on that.
pub const LAUNCHD_LABEL_VARIABLE: &str = "XPC_SERVICE_NAME";

/// Longer than a daemon may take to stop its children.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
const START_TIMEOUT: Duration = Duration::from_secs(10);

/// The running daemon's process id. The flock shows whether one runs, because the id in the file
/// may be stale.
///
/// While a daemon starts or exits, it briefly holds the lock with no id in the file. This waits
/// until that is over, so `None` means that another daemon can start.
pub fn daemon_pid(home: &Home) -> Option<u32> {
    let (path, mut pid) = (home.daemon_pid_file(), None);
    wait_until(START_TIMEOUT, || {
        if !is_held(&path) {
            return true;
        }
        pid = read_pid(&path);
        pid.is_some()
    });
    pid
}

fn read_pid(path: &Path) -> Option<u32> {
    let mut text = String::new();
    File::open(path).ok()?.take(32).read_to_string(&mut text).ok()?;
    text.trim().parse().ok()
}

/// In background mode, starts a daemon if none is running. It does not wait, and ignores errors.
pub fn revive(home: &Home, config: &Config) {
    if config.processing_mode == ProcessingMode::Background && !is_held(&home.daemon_pid_file()) {
        // A hook may not print. `doctor` reports a daemon that is not running.
        let _ = sibling("debounce").and_then(|program| detach(Command::new(program), home));
    }
}

/// Starts a detached daemon, and waits until it holds the lock. It returns the process id.
pub fn start(daemon: Command, home: &Home) -> Result<u32> {
    let mut child = detach(daemon, home)?;
    wait_until(START_TIMEOUT, || {
        daemon_pid(home).is_some() || !matches!(child.try_wait(), Ok(None))
    });
    daemon_pid(home)
        .ok_or_else(|| Error::new("the daemon did not start; run 'daybook daemon' to see why"))
}

/// Stops the daemon and waits until it has gone. It returns the process id, if one was running.
pub fn stop(home: &Home) -> Result<Option<u32>> {
    let Some(number) = daemon_pid(home) else { return Ok(None) };
    let signalled = i32::try_from(number).ok().and_then(Pid::from_raw).is_some_and(|pid| {
        matches!(kill_process(pid, Signal::TERM), Ok(()) | Err(rustix::io::Errno::SRCH))
    });
    if signalled && wait_until(STOP_TIMEOUT, || daemon_pid(home) != Some(number)) {
        return Ok(Some(number));
    }
    Err(Error::new(format!("the daemon does not stop; end it with 'kill -9 {number}'")))
}

/// Starts a daemon for `home` with no terminal, so that it outlives its caller.
#[allow(unsafe_code)]
fn detach(mut daemon: Command, home: &Home) -> Result<Child> {
    daemon.env("DAYBOOK_HOME", home.root()).current_dir("/");
    daemon.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // A daemon outlives the session whose hook started it.
    for name in agents::wiring::all().into_iter().flat_map(|wiring| wiring.hook_variables) {
        daemon.env_remove(name);
    }
    // SAFETY: setsid is one system call, which is safe between fork and exec.
    unsafe { daemon.pre_exec(|| rustix::process::setsid().map(drop).map_err(io::Error::from)) };
    daemon.spawn().map_err(|why| Error::from(why).about("cannot start the daemon"))
}

/// Another of daybook's programs, in the folder of the one that is running.
pub fn sibling(name: &str) -> Result<PathBuf> {
    Ok(fs_err::canonicalize(std::env::current_exe()?)?.with_file_name(name))
}

/// The driver that belongs to the running program: an installed one, or a checkout's.
pub fn driver() -> Option<PathBuf> {
    let program = sibling("setup").ok()?;
    let prefix = program.ancestors().nth(3)?;
    ["bin/daybook", "scripts/daybook"]
        .map(|at| prefix.join(at))
        .into_iter()
        .find(|path| path.is_file())
}
