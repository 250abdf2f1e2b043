//! Keep, find and read the sessions of coding agents.

// Without the programs, part of what they share has no caller.
#![cfg_attr(not(feature = "internal"), allow(dead_code, unused_imports))]

/// Opens private modules to daybook's own programs under `internal`.
macro_rules! shared_modules {
    ($($name:ident),* $(,)?) => {
        /// What daybook's own programs share. No promise of stability covers it.
        #[cfg(feature = "internal")]
        #[doc(hidden)]
        pub mod internal {
            $(pub mod $name { pub use crate::$name::*; })*
        }
    };
}

mod adapter;
mod checkup;
mod chronicle;
mod cli;
mod config;
mod content;
mod discover;
mod document;
mod error;
mod event;
mod extract;
mod home;
mod hooks;
mod id;
mod json;
mod library;
mod lines;
mod marks;
mod parallel;
mod record;
mod recovery;
mod redact;
mod service;
mod source;
mod summary;
mod text;
mod time;
mod timeline;

shared_modules! {
    adapter,
    checkup,
    chronicle,
    cli,
    config,
    discover,
    document,
    error,
    event,
    extract,
    home,
    hooks,
    id,
    json,
    library,
    lines,
    marks,
    parallel,
    record,
    recovery,
    redact,
    service,
    source,
    summary,
    text,
    time,
    timeline,
}

pub use content::Content;
pub use error::{Error, Result};
pub use event::{Data, Event};
pub use record::Session;
