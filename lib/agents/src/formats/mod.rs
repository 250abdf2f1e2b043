//! One folder for each agent, and for each format that people save conversations in.

pub(crate) mod claude;
mod codex;
mod copilot;
mod ctxcrate;
mod deepseek;
pub mod events;
mod gemini;
mod generic;
mod markdown;
mod opencode;
mod pi;
pub(crate) mod unsupported;

use crate::payload::PayloadReader;
use crate::{Adapter, Agent};

/// Makes three tables from one list, so that a program links only the one that it uses.
macro_rules! register {
    ($($format:expr,)*) => {
        pub(crate) static AGENTS: &[&dyn Agent] = &[$(&$format),*];
        pub(crate) static ADAPTERS: &[&dyn Adapter] = &[$(&$format),*];
        pub(crate) fn payload_readers() -> impl Iterator<Item = &'static dyn PayloadReader> {
            [$($format.payload_reader()),*].into_iter().flatten()
        }
    };
}

// A file is offered to the adapters in this order, the specific formats before the generic one.
// Markdown comes early, since it may quote any agent's rows.
register! {
    events::Events,
    markdown::Markdown,
    ctxcrate::Ctxcrate,
    codex::Codex,
    claude::Claude,
    deepseek::DeepSeek,
    gemini::Gemini,
    copilot::Copilot,
    pi::Pi,
    opencode::OpenCode,
    generic::Generic,
}
