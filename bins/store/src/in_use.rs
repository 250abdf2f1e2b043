//! Whether an agent may still write to a session's file.

use std::path::Path;
use std::process::{Command, Stdio};

use records::session::Session;
use rustix::process::{Pid, test_kill_process};

pub fn is_in_use(session: &Session, file: &Path) -> bool {
    let agent = agents::find_agent(&session.agent).zip(session.external_id.as_deref());
    let processes = agent.map(|(agent, id)| agent.processes(id)).unwrap_or_default();
    let is_alive =
        |pid: i32| pid > 0 && Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid).is_ok());
    processes.into_iter().any(is_alive) || file.canonicalize().is_ok_and(|file| is_open(&file))
}

/// Whether one of this user's processes has the file open.
fn is_open(file: &Path) -> bool {
    if cfg!(target_os = "linux") {
        let list = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut descriptors =
            list(Path::new("/proc")).flat_map(|process| list(&process.path().join("fd")));
        descriptors
            .any(|descriptor| descriptor.path().read_link().is_ok_and(|target| target == file))
    } else {
        let lsof = Command::new("/usr/sbin/lsof")
            .args(["-t", "--"])
            .arg(file)
            .stderr(Stdio::null())
            .output();
        lsof.is_ok_and(|found| !found.stdout.is_empty())
    }
}
