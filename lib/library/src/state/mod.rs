//! The state, `state/`: locks, logs, and notes about work on this machine. It is never synced.

pub mod daemon;
pub mod journal;
pub mod last_config;
pub mod logs;
pub mod marks;
mod scrub;
