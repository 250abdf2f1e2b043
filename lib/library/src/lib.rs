//! Everything that daybook keeps on disk: the archive, the cache, the state and the config.

pub mod books;
pub mod config;
pub mod daemon;
pub mod document;
pub mod export;
pub mod home;
pub mod journal;
pub mod ledger;
pub mod logs;
pub mod marks;
mod own_calls;
pub mod project;
pub mod store;
