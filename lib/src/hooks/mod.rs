//! What hooks are told, and what they leave behind: the journal and the ledger.

pub mod journal;
pub mod ledger;
mod log;
mod payload;
mod restored;

pub use log::{append_bounded, fault_log, log_fault};
pub use payload::{Occasion, Payload, is_plain_id};
pub use restored::Restored;
