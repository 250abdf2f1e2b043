//! Reading the payload from a stdin that may never close.

use std::io::{self, IsTerminal, Read};
use std::time::{Duration, Instant};

use base::error::{Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::de::IgnoredAny;

/// Claude Code gives a SessionEnd hook a second and a half.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
/// On a busy machine, whatever writes the payload may be slow to start.
const FIRST_BYTE_TIMEOUT: Duration = Duration::from_millis(1800);
const CHUNK: usize = 16 << 10;
const MAX_PAYLOAD_BYTES: usize = 256 << 20;

/// Reads until a whole JSON value has come, the input ends, or nothing comes for a while.
pub fn read_stdin() -> Result<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    if stdin.is_terminal() {
        return Err(Error::new("no payload was given; see 'hook-log --help'"));
    }
    let (mut json, mut chunk) = (Vec::new(), [0; CHUNK]);
    let mut next_try = 0;
    while json.len() < MAX_PAYLOAD_BYTES {
        // A long payload is full of braces, so it is parsed only when its size doubles or input pauses.
        if json.trim_ascii_end().ends_with(b"}")
            && (json.len() >= next_try || !is_ready(&stdin, Duration::from_millis(20)))
        {
            if serde_json::from_slice::<IgnoredAny>(&json).is_ok() {
                break;
            }
            next_try = json.len() * 2;
        }
        if json.is_empty() && !is_ready(&stdin, FIRST_BYTE_TIMEOUT) {
            return Err(Error::new("no payload came in time"));
        }
        if !is_ready(&stdin, IDLE_TIMEOUT) {
            break;
        }
        match stdin.read(&mut chunk)? {
            0 => break,
            count => json.extend_from_slice(&chunk[..count]),
        }
    }
    Ok(json)
}

fn is_ready(stdin: &io::StdinLock<'_>, timeout: Duration) -> bool {
    let start = Instant::now();
    loop {
        let left = Timespec::try_from(timeout.saturating_sub(start.elapsed())).ok();
        match poll(&mut [PollFd::new(stdin, PollFlags::IN)], left.as_ref()) {
            Err(rustix::io::Errno::INTR) => {}
            other => return other != Ok(0),
        }
    }
}
