//! One folder for each agent, and for each format that people save conversations in.

mod aider;
mod chatgpt;
pub(crate) mod claude;
mod claude_ai;
mod cline;
mod codex;
mod copilot;
mod cowork;
mod ctxcrate;
mod cursor;
mod deepseek;
pub mod events;
mod gemini;
mod generic;
mod kilo;
mod kimi;
mod markdown;
mod opencode;
mod pi;
mod qwen;
pub(crate) mod unsupported;
mod vscode;

use crate::database::DatabaseReader;
use crate::payload::PayloadReader;
use crate::{Adapter, Agent};

/// Makes several tables from one list, so that a program links only the one that it uses.
macro_rules! register {
    ($($format:expr,)*) => {
        pub(crate) static AGENTS: &[&dyn Agent] = &[$(&$format),*];
        pub(crate) static ADAPTERS: &[&dyn Adapter] = &[$(&$format),*];
        pub(crate) fn payload_readers() -> impl Iterator<Item = &'static dyn PayloadReader> {
            [$($format.payload_reader()),*].into_iter().flatten()
        }
        pub(crate) fn database_readers() -> impl Iterator<Item = &'static dyn DatabaseReader> {
            [$($format.database_reader()),*].into_iter().flatten()
        }
    };
}

// A file is offered to the adapters in this order, the specific formats before the generic one.
// Markdown comes early, since it may quote any agent's rows. Claude Code comes after the others that
// name a file by a UUID, since it takes any such file.
register! {
    events::Events,
    aider::Aider,
    markdown::Markdown,
    ctxcrate::Ctxcrate,
    codex::Codex,
    chatgpt::ChatGpt,
    claude_ai::ClaudeAi,
    vscode::VsCode,
    cursor::Cursor,
    qwen::Qwen,
    kimi::Kimi,
    cline::Cline,
    cowork::Cowork,
    claude::Claude,
    deepseek::DeepSeek,
    gemini::Gemini,
    copilot::Copilot,
    pi::Pi,
    kilo::Kilo,
    opencode::OpenCode,
    generic::Generic,
}
