//! Handles panics, signals and timeouts. Each becomes a line in the log, and exit status 0.

use std::ffi::{CString, c_uint};
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use library::home::Home;
use library::logs::log_fault;
use rustix::fs::{Mode, OFlags};
use signal_hook::consts::{SIGALRM, SIGXFSZ};

/// A hook exits after this long, so that it never blocks the session.
const TIMEOUT_SECONDS: c_uint = 4;
/// A signal handler cannot rotate the log, so it adds nothing to a long one.
const MAX_LOG_BYTES: u64 = 128 << 10;

pub fn contain(home: &Home) {
    let home = home.clone();
    std::panic::set_hook(Box::new(move |panic| {
        log_fault(&home, panic);
        std::process::exit(0)
    }));
    // Past a file size limit, a write should fail and not kill.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)));
}

/// Uses an alarm: with a watchdog thread, a normal exit would wait for that thread to be scheduled.
#[allow(unsafe_code)]
pub fn limit_time(home: &Home) {
    // SAFETY: this is POSIX's signature, and no argument can make the call unsound.
    unsafe extern "C" {
        safe fn alarm(seconds: c_uint) -> c_uint;
    }
    let log = CString::new(home.fault_log().into_os_string().into_vec()).unwrap_or_default();
    let line = format!("{:.0} a hook ran out of time\n", jiff::Timestamp::now());
    let give_up = move || {
        let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NONBLOCK;
        if let Ok(file) = rustix::fs::open(log.as_c_str(), flags, Mode::RUSR | Mode::WUSR)
            && rustix::fs::seek(&file, rustix::fs::SeekFrom::End(0))
                .is_ok_and(|size| size < MAX_LOG_BYTES)
        {
            let _ = rustix::io::write(file, line.as_bytes());
        }
        signal_hook::low_level::exit(0)
    };
    // SAFETY: the handler allocates nothing, and makes only calls that are safe in one.
    if unsafe { signal_hook::low_level::register(SIGALRM, give_up) }.is_ok() {
        alarm(TIMEOUT_SECONDS);
    }
}
