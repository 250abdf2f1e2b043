//! The daemon as the other programs see it.

use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::config::{Config, ProcessingMode};
use crate::error::{Error, ErrorExt, Result};
use crate::home::Home;

/// What an agent sets for its hooks. A daemon outlives that session and is no part of it.
const SESSION_VARIABLES: [&str; 4] =
    ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR"];

/// The daemon holds a flock on this file and writes its process id there.
pub fn pid_file(home: &Home) -> PathBuf {
    home.state().join("daemon.pid")
}

pub fn log_file(home: &Home) -> PathBuf {
    home.state().join("daemon.log")
}

/// Whether somebody holds this lock file. It creates nothing, and two askers do not see each other.
pub fn is_held(lock: &Path) -> bool {
    let held = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(lock).is_ok_and(held)
}

/// The running daemon's process id. The flock decides: a number alone may be stale.
pub fn daemon_pid(home: &Home) -> Option<u32> {
    let path = pid_file(home);
    let mut text = String::new();
    is_held(&path).then(|| File::open(&path).ok()?.take(32).read_to_string(&mut text).ok())??;
    text.trim().parse().ok()
}

/// In background mode, starts a daemon if there is none. It returns at once, whatever happens.
pub fn revive(home: &Home, config: &Config) {
    if config.processing_mode == ProcessingMode::Background && !is_held(&pid_file(home)) {
        // `doctor` reports a daemon that is not running, and a hook has nobody to tell.
        let _ = sibling("debounce").and_then(|program| detach(Command::new(program), home));
    }
}

/// Starts a daemon for `home` with no terminal, so that it outlives its caller.
#[allow(unsafe_code)]
pub fn detach(mut daemon: Command, home: &Home) -> Result<Child> {
    daemon.env("DAYBOOK_HOME", home.root()).current_dir("/");
    daemon.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    for name in SESSION_VARIABLES {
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
