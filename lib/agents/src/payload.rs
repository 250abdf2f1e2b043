//! What an agent tells a hook, and what a hook answers.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::id::is_plain_id;
use base::json::Field;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::formats::payload_readers;
use crate::{Agent, known_agents};

/// The part of hook payloads that differs from one agent to another.
pub trait PayloadReader: Agent {
    /// Reads the fields of a payload that lacks the common `hook_event_name`, if they are this agent's.
    fn read_own_fields(&self, _json: &str, _payload: &mut Payload) {}

    /// Leaves only what a person typed in `messages`, and looks up what the payload does not say.
    fn interpret(&self, payload: &mut Payload);

    /// The agent's name for the folder that the session began in. `cwd` follows the agent's `cd`.
    fn starting_folder<'a>(&self, _payload: &'a Payload) -> Option<&'a str> {
        None
    }
}

/// What a hook prints when a session starts: `context` for the model, and a `warning` for the person.
pub fn start_output(context: Option<&str>, warning: Option<&str>) -> Option<String> {
    let mut output = serde_json::Map::new();
    if let Some(context) = context {
        let fields = json!({"hookEventName": "SessionStart", "additionalContext": context});
        output.insert("hookSpecificOutput".to_owned(), fields);
    }
    if let Some(warning) = warning {
        output.insert("systemMessage".to_owned(), warning.into());
    }
    if output.is_empty() { None } else { Some(Value::Object(output).to_string()) }
}

/// Why a hook fired.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Occasion {
    Start,
    Prompt,
    /// A turn or the session has ended, or the conversation is about to be compacted.
    Pause,
    /// One notification that reports both a prompt and the end of its turn.
    Turn,
    #[default]
    Other,
}

/// Why a session starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StartCause {
    /// It has no conversation yet.
    #[default]
    New,
    Resume,
    Compaction,
}

#[derive(Debug, Clone, Default)]
pub struct Payload {
    /// The agent's name for what happened.
    pub event: String,
    pub occasion: Occasion,
    pub start_cause: StartCause,
    /// The agent's id for the session, if it is safe as a shell word and as a file name.
    pub external_id: Option<String>,
    pub cwd: Option<String>,
    pub transcript: Option<PathBuf>,
    /// The prompt, or for `Occasion::Turn` all of the session's prompts so far. Until
    /// `PayloadReader::interpret` has run, some may be text that the agent injected.
    pub messages: Vec<String>,
    pub is_from_subagent: bool,
    /// The id of the agent, if only one agent sends payloads of this shape.
    pub(crate) sender: Option<&'static str>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct CommonFields<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    transcript_path: Field<'a>,
    cwd: Field<'a>,
    prompt: Field<'a>,
    agent_id: Field<'a>,
    source: Field<'a>,
    /// The session finder's other names for `session_id` and `prompt`.
    id: Field<'a>,
    input: Field<'a>,
}

impl Payload {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let json = String::from_utf8_lossy(json);
        let json = json.trim_start_matches('\u{feff}').trim();
        if !json.starts_with('{') {
            return Err(Error::new("the hook's payload is not a JSON object"));
        }
        let fields: CommonFields<'_> = serde_json::from_str(json)
            .map_err(|why| Error::new(format!("the hook's payload is not JSON: {why}")))?;
        let event = fields.hook_event_name.string().unwrap_or_default();
        let text_of = |names: [Field<'_>; 2]| {
            names.into_iter().filter_map(Field::string).find(|text| !text.is_empty())
        };
        let mut payload = Self {
            occasion: occasion_of(&event),
            start_cause: match fields.source.tag() {
                "resume" | "fork" => StartCause::Resume,
                "compact" => StartCause::Compaction,
                _ => StartCause::New,
            },
            event,
            external_id: text_of([fields.session_id, fields.id]),
            cwd: fields.cwd.string(),
            transcript: fields.transcript_path.string().map(PathBuf::from),
            messages: text_of([fields.prompt, fields.input]).into_iter().collect(),
            is_from_subagent: fields.agent_id.string().is_some(),
            sender: None,
        };
        if payload.event.is_empty() {
            payload_readers().for_each(|reader| reader.read_own_fields(json, &mut payload));
        }
        if payload.event.is_empty() && !payload.messages.is_empty() {
            payload.occasion = Occasion::Prompt;
        }
        payload.external_id.take_if(|id| !is_plain_id(id));
        Ok(payload)
    }

    /// The agent that the payload's shape proves, else the one that the hook command `named`, else
    /// the default one.
    pub fn reader(&self, named: Option<&str>) -> Result<&'static dyn PayloadReader> {
        let is_sender = |reader: &&dyn PayloadReader| match self.sender.or(named) {
            Some(id) => reader.about().id == id,
            None => reader.hook_wiring().is_some_and(|wiring| wiring.is_default),
        };
        payload_readers().find(is_sender).ok_or_else(|| Error::new("this agent has no hooks"))
    }
}

fn occasion_of(event_name: &str) -> Occasion {
    let wirings = known_agents().iter().filter_map(|agent| agent.hook_wiring());
    let event = wirings.flat_map(|wiring| wiring.events).find(|event| event.name == event_name);
    event.map_or(Occasion::Other, |event| event.occasion)
}
