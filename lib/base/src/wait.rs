//! Waiting for something that gives no signal, with a timeout.

use std::time::{Duration, Instant};

use crate::error::Result;

/// The timeout of a wait that ends in some other way.
pub const NO_TIMEOUT: Duration = Duration::MAX;

/// The pause doubles from the first to the longest, so a short wait ends soon and a long one is cheap.
const FIRST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// Calls `attempt` until it gives a value or fails. `None` if the timeout passed first.
pub fn poll<T>(
    timeout: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<Option<T>> {
    let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        let value = attempt()?;
        if value.is_some() || start.elapsed() >= timeout {
            return Ok(value);
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

/// Whether `is_done` came true before the timeout.
pub fn wait_until(timeout: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    matches!(poll(timeout, || Ok(is_done().then_some(()))), Ok(Some(())))
}
