//! What an agent tells a hook. Claude Code's hooks and Codex's share one shape; `notify` has another.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::id::is_plain_id;
use base::json::Field;
use serde::Deserialize;

/// Why a hook fired, as far as daybook cares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Start,
    Prompt,
    /// A turn or the session has ended, or the conversation is about to be compacted.
    Pause,
    /// Codex's `notify`, which stands for both a prompt and the end of its turn.
    Turn,
    Other,
}

#[derive(Debug, Clone, Default)]
pub struct Payload {
    /// The agent's name for what happened.
    pub event: String,
    /// The agent's id for the session, if it is safe as a shell word and as a file name.
    pub external_id: Option<String>,
    pub cwd: Option<String>,
    /// `notify` names none.
    pub transcript: Option<PathBuf>,
    /// The prompt, or for `notify` all of the session's so far. Some may be the harness's text.
    pub messages: Vec<String>,
    pub is_from_subagent: bool,
    /// `notify` names one for a thread that a person drives, and none for a subagent's.
    pub client: Option<String>,
    pub turn_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Fields<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    transcript_path: Field<'a>,
    cwd: Field<'a>,
    prompt: Field<'a>,
    agent_id: Field<'a>,
    client: Field<'a>,
    #[serde(rename = "turn-id")]
    turn_id: Field<'a>,
    #[serde(rename = "type")]
    notice: Field<'a>,
    #[serde(rename = "thread-id")]
    thread_id: Field<'a>,
    #[serde(rename = "input-messages")]
    input_messages: Field<'a>,
}

impl Payload {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let json = String::from_utf8_lossy(json);
        let json = json.trim_start_matches('\u{feff}').trim();
        if !json.starts_with('{') {
            return Err(Error::new("the hook's payload is not a JSON object"));
        }
        let fields: Fields<'_> = serde_json::from_str(json)
            .map_err(|why| Error::new(format!("the hook's payload is not JSON: {why}")))?;
        let mut messages: Vec<Field<'_>> = fields.input_messages.parse().unwrap_or_default();
        messages.push(fields.prompt);
        let event = fields.hook_event_name.string().or_else(|| fields.notice.string());
        let external_id = fields.session_id.string().or_else(|| fields.thread_id.string());
        Ok(Self {
            event: event.unwrap_or_default(),
            external_id: external_id.filter(|id| is_plain_id(id)),
            cwd: fields.cwd.string(),
            transcript: fields.transcript_path.string().map(PathBuf::from),
            messages: messages.into_iter().filter_map(Field::string).collect(),
            is_from_subagent: fields.agent_id.string().is_some(),
            client: fields.client.string(),
            turn_id: fields.turn_id.string(),
        })
    }

    pub fn occasion(&self) -> Occasion {
        match self.event.as_str() {
            "SessionStart" => Occasion::Start,
            "UserPromptSubmit" => Occasion::Prompt,
            "" if !self.messages.is_empty() => Occasion::Prompt,
            "Stop" | "SessionEnd" | "PreCompact" => Occasion::Pause,
            "agent-turn-complete" => Occasion::Turn,
            _ => Occasion::Other,
        }
    }
}
