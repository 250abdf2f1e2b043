//! Codex's hooks and its `notify` setting: where they are wired, and what their payloads mean.

use std::path::PathBuf;

use base::id;
use base::json::Field;
use records::event::{Data, Event, Origin};
use serde::Deserialize;
use serde_json::json;

use super::thread::{self, Thread};
use super::trust::TRUST;
use super::{Adapter, Agent, Codex, Emitter, Head, files, restore};
use crate::Detail;
use crate::payload::{Occasion, Payload, PayloadReader};
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::wiring::{COMMON_EVENTS, HookWiring, McpWiring, NotifySetting, Syntax};

pub(crate) static WIRING: HookWiring = HookWiring {
    agent: &Codex,
    name: "Codex",
    is_default: false,
    hooks_file: "hooks.json",
    events: COMMON_EVENTS,
    disable_key: "disableAllHooks",
    approval_command: Some("/hooks"),
    trust: Some(TRUST),
    notify: Some(NotifySetting { file: "config.toml", key: "notify", flag: "--codex-notify" }),
    skill_file: "skills/daybook/SKILL.md",
    mcp: McpWiring {
        file: || Some(Codex.home()?.join("config.toml")),
        syntax: Syntax::Toml,
        table: "mcp_servers",
        program: "codex",
        scope: &[],
        approval: "A new Codex session runs the read-only tools unasked. It asks before book_add, \
            and 'codex exec' refuses it. To allow it, put this under [mcp_servers.daybook] in its \
            config.toml:",
        approval_setting: r#"default_tools_approval_mode = "approve""#,
        session_key: Some("threadId"),
        call_key: None,
    },
    session_id_variable: "CODEX_THREAD_ID",
    hook_variables: &[],
};

/// The payload of `notify`. It names no transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", bound = "'de: 'a")]
struct Notification<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    thread_id: Field<'a>,
    turn_id: Field<'a>,
    input_messages: Field<'a>,
    /// Present for a thread that a person drives, and absent for a subagent's.
    client: Field<'a>,
}

impl PayloadReader for Codex {
    fn read_own_fields(&self, json: &str, payload: &mut Payload) {
        let Ok(notification) = serde_json::from_str::<Notification<'_>>(json) else { return };
        let prompts: Vec<Field<'_>> = notification.input_messages.parse().unwrap_or_default();
        payload.messages.splice(..0, prompts.into_iter().filter_map(Field::string));
        payload.external_id = payload.external_id.take().or(notification.thread_id.string());
        payload.event = notification.kind.string().unwrap_or_default();
        if payload.event == "agent-turn-complete" {
            payload.occasion = Occasion::Turn;
            payload.sender = Some(Codex.about().id);
            // Versions that never name a client give their turns numbers, not UUIDs.
            payload.is_from_subagent =
                notification.client.string().is_none() && id::is_uuid(notification.turn_id.tag());
        }
    }

    fn interpret(&self, payload: &mut Payload) {
        payload.messages = payload.messages.iter().flat_map(|text| typed(text)).collect();
        if payload.occasion != Occasion::Turn {
            return;
        }
        payload.transcript = payload.external_id.as_deref().and_then(|thread| {
            restore::find_rollout(&Codex.home()?, &|path| files::thread_of(path) == Some(thread))
        });
        // The rollout's header is better evidence than the payload.
        if let Some(rollout) = payload.transcript.clone()
            && let Ok(head) = Head::of(&SourceFile::transcript(rollout))
        {
            payload.is_from_subagent =
                Thread::of_head(&head, payload.external_id.as_deref()).is_subagent;
        }
        payload.is_from_subagent |=
            payload.messages.first().is_some_and(|prompt| thread::is_title_request(prompt));
    }
}

/// The person's words in a message. It is read as a row, so that the ledger and the library agree.
fn typed(text: &str) -> Vec<String> {
    let content = [json!({"type": "input_text", "text": text})];
    let message = json!({"type": "message", "role": "user", "content": content});
    let row = json!({"type": "response_item", "payload": message}).to_string() + "\n";
    let rollout = SourceFile::in_memory(TRANSCRIPT.to_owned(), PathBuf::new(), row.into_bytes());
    let mut said = Vec::new();
    let mut keep = |event: Event| {
        match event.data {
            Data::Message(message) if message.origin == Origin::Human => {
                said.push(message.content.plain().into())
            }
            _ => {}
        }
        Ok(())
    };
    let out = &mut Emitter::new("", 1, Detail::Words, &mut keep);
    // Reading from memory cannot fail.
    let _ = Codex.read(&Files::new(rollout, Vec::new()), None, out);
    said
}
