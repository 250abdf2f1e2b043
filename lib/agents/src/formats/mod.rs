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

use crate::{Adapter, Head};

/// The particular formats come before the general ones. Markdown is first, since it may quote any.
pub static BUILT_IN: &[&dyn Adapter] = &[
    &markdown::Markdown,
    &ctxcrate::Ctxcrate,
    &codex::Codex,
    &claude::Claude,
    &deepseek::DeepSeek,
    &gemini::Gemini,
    &copilot::Copilot,
    &pi::Pi,
    &opencode::OpenCode,
    &generic::Generic,
];

/// Whether a file that nobody named is beyond doubt a session, and no README or settings file.
pub fn is_plainly_a_session(head: &Head) -> bool {
    let starts_as_json = matches!(head.bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    let is_particular = |adapter: &&dyn Adapter| {
        ![markdown::Markdown.about().id, generic::Generic.about().id].contains(&adapter.about().id)
    };
    let mut particular = super::all().iter().copied().filter(is_particular);
    markdown::has_dialogue(head)
        || starts_as_json && (generic::has_talk(head) || particular.any(|it| it.detect(head)))
}
