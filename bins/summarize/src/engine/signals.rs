//! Handles the signals that stop a run. Before the first question, they have their default effect.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use base::error::Result;
use base::files::Lock;
use base::paths::env_path;
use base::wait;
use library::marks;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{AskResult, NoAnswer};

#[derive(Default)]
pub struct Signals {
    received: Arc<AtomicUsize>,
    caught: OnceLock<Result<()>>,
}

impl Signals {
    /// A shell does not pass signals on to its pipeline. So `mark lock` releases a lock instead,
    /// and this raises SIGTERM when it does.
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

    /// The exit status for the signal that was received, if any.
    pub fn status(&self) -> Option<u8> {
        let signal = self.received.load(Ordering::Relaxed);
        if signal == 0 { None } else { u8::try_from(128 + signal).ok() }
    }

    pub fn wait_for_lock(&self, path: &Path) -> AskResult<Lock> {
        let lock = wait::poll(wait::NO_TIMEOUT, || match self.status() {
            Some(_) => Ok(Some(Err(NoAnswer::Stopped))),
            None => Ok(Lock::attempt(path)?.map(Ok)),
        })?;
        lock.unwrap_or(Err(NoAnswer::Stopped))
    }
}
