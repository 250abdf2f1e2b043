//! Being told to stop. Until the first question a signal ends the program as it would any other.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use base::error::Result;
use base::files::Lock;
use base::paths::env_path;
use library::marks;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{Asked, NoAnswer};

/// How often a wait looks up.
pub const TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Signals {
    received: Arc<AtomicUsize>,
    caught: OnceLock<Result<()>>,
}

impl Signals {
    /// A shell passes no signal on to its pipeline, so `mark lock` lets go of a lock instead.
    pub fn watch_lifeline() -> Self {
        if let Some(Ok(lifeline)) = env_path(marks::LIFELINE).map(File::open) {
            thread::spawn(move || {
                if lifeline.lock_shared().is_ok() {
                    drop(lifeline);
                    let _ = signal_hook::low_level::raise(SIGTERM);
                }
            });
        }
        Self::default()
    }

    pub fn catch(&self) -> Result<()> {
        let register = || {
            // Under nohup there is no terminal, and SIGHUP must stay ignored.
            let hangup = io::stderr().is_terminal().then_some(SIGHUP);
            for signal in [SIGINT, SIGTERM].into_iter().chain(hangup) {
                signal_hook::flag::register_usize(signal, self.received.clone(), signal as usize)?;
            }
            Ok(())
        };
        self.caught.get_or_init(register).clone()
    }

    /// The exit status for the signal that came, if one did.
    pub fn status(&self) -> Option<u8> {
        let signal = self.received.load(Ordering::Relaxed);
        u8::try_from(128 + signal).ok().filter(|_| signal != 0)
    }

    pub fn wait_for_lock(&self, path: &Path) -> Asked<Lock> {
        while self.status().is_none() {
            match Lock::attempt(path)? {
                Some(lock) => return Ok(lock),
                None => thread::sleep(TICK),
            }
        }
        Err(NoAnswer::Stopped)
    }
}
