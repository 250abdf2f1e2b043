//! Every record that passes between the programs, and the views of events that they share.

pub mod attribution;
pub mod bill;
mod build;
pub mod chronicle;
pub mod event;
pub mod figures;
pub mod frame;
pub mod handoff;
pub mod hook;
pub mod line;
pub mod log;
pub mod mark;
pub mod own_calls;
pub mod recovery;
pub mod session;
pub mod setup;
pub mod store;
pub mod summary;
pub mod timeline;
pub mod turn;
pub mod work;
