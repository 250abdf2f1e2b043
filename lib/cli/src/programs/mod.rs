//! The command line of each program, one file each.

pub mod attribute;
pub mod book;
pub mod chronicle;
pub mod debounce;
pub mod extract;
pub mod filters;
pub mod flags;
pub mod hook_log;
pub mod ledger;
pub mod mark;
pub mod mcp;
pub mod redact;
pub mod render;
pub mod replay;
pub mod search;
pub mod setup;
pub mod shared;
pub mod store;
pub mod summarize;

use crate::program::Program;

pub static ALL: &[&Program] = &[
    &attribute::PROGRAM,
    &book::PROGRAM,
    &chronicle::PROGRAM,
    &debounce::PROGRAM,
    &extract::PROGRAM,
    &flags::PROGRAM,
    &hook_log::PROGRAM,
    &ledger::PROGRAM,
    &mark::PROGRAM,
    &mcp::PROGRAM,
    &redact::PROGRAM,
    &render::PROGRAM,
    &replay::PROGRAM,
    &search::PROGRAM,
    &setup::PROGRAM,
    &store::PROGRAM,
    &summarize::PROGRAM,
];

pub fn named(name: &str) -> Option<&'static Program> {
    ALL.iter().copied().find(|program| program.name == name)
}
