//! What hooks are told, and what they leave behind: the journal and the ledger.

pub mod journal;
mod log;
mod payload;

pub use log::{append_bounded, fault_log, log_fault};
pub use payload::{Occasion, Payload};
