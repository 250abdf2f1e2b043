//! What a call came to: an answer that fits its schema, or a failure of one kind.

use std::collections::BTreeMap;

use records::event::Tokens;
use records::summary::{Cost, FailureKind};
use serde::Deserialize;
use serde_json::Value;

use super::child::Output;
use super::{Asked, NoAnswer, Reply, schema};

const LOG_IN: &str = "run claude and log in, or set keep_api_env in config.json to use an API key";
const WAIT: &str = "try again later, or with fewer --workers";
const UPDATE: &str = "update Claude Code, and check model and effort in config.json";
const CONNECT: &str = "check the connection to the model";

/// Words that show trouble which every session would meet, and its remedy.
const INFRA: &[(&str, &str)] = &[
    ("not logged in", LOG_IN),
    ("/login", LOG_IN),
    ("invalid api key", LOG_IN),
    ("authentication", LOG_IN),
    ("unauthorized", LOG_IN),
    ("credit balance", "add credit to the account"),
    ("rate limit", WAIT),
    ("usage limit", WAIT),
    ("limit reached", WAIT),
    ("hit your", WAIT),
    ("selected model", "correct model in config.json"),
    ("unknown option", UPDATE),
    ("error: option", UPDATE),
    ("--json-schema", UPDATE),
    ("unable to connect", CONNECT),
    ("connection refused", CONNECT),
    ("connection error", CONNECT),
];
const TOO_LONG: [&str; 4] =
    ["prompt is too long", "stdin input exceeds", "context length", "context window"];

/// What `claude -p --output-format json` prints. Its `subtype` is `success` even for failures.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    is_error: bool,
    result: Option<String>,
    errors: Vec<String>,
    structured_output: Option<Value>,
    terminal_reason: Option<String>,
    api_error_status: Option<u16>,
    total_cost_usd: Option<f64>,
    usage: Option<Usage>,
    #[serde(rename = "modelUsage")]
    models: BTreeMap<String, ModelUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelUsage {
    #[serde(rename = "costUSD")]
    usd: f64,
}

pub fn judge(output: &Output, is_claude: bool, schema: &Value) -> Asked<Reply<Value>> {
    let mut envelope = Envelope::of(&output.stdout, is_claude).unwrap_or_default();
    let cost = envelope.cost();
    if !output.status.success() || envelope.is_error {
        let (kind, message) = classify(&envelope, output);
        return Err(NoAnswer::failed(kind, message, cost));
    }
    let unusable = |message: String| NoAnswer::failed(FailureKind::Parse, message, cost);
    let Some(mut answer) = envelope.structured_output.take() else {
        let printed = envelope.result.as_deref().unwrap_or(output.stdout.trim());
        return Err(unusable(format!("the model gave no structured answer, but '{printed}'")));
    };
    schema::drop_nulls(&mut answer);
    schema::check(&answer, schema).map_err(unusable)?;
    let dearest = envelope.models.into_iter().max_by(|a, b| a.1.usd.total_cmp(&b.1.usd));
    Ok(Reply { answer, model: dearest.map(|(name, _)| name), cost })
}

impl Envelope {
    /// Another program may print the bare answer, and put it in a fence or after some chatter.
    fn of(stdout: &str, is_claude: bool) -> Option<Self> {
        let braced =
            || serde_json::from_str(stdout.get(stdout.find('{')?..=stdout.rfind('}')?)?).ok();
        let printed = match serde_json::from_str(stdout).ok().or_else(braced)? {
            // The setting `verbose` makes it an array.
            Value::Array(rows) => rows.into_iter().rfind(|row| row["type"] == "result")?,
            other => other,
        };
        if is_claude || printed["type"] == "result" {
            return Self::deserialize(printed).ok();
        }
        Some(Self { structured_output: Some(printed), ..Self::default() })
    }

    fn cost(&self) -> Cost {
        let mut tokens = Tokens::default();
        if let Some(usage) = &self.usage {
            tokens.input_tokens = usage.input_tokens;
            tokens.output_tokens = usage.output_tokens;
            tokens.cache_read_tokens = usage.cache_read_input_tokens;
            tokens.cache_write_tokens = usage.cache_creation_input_tokens;
        }
        Cost { calls: 1, usd: self.total_cost_usd.unwrap_or_default().max(0.0), tokens }
    }
}

fn classify(envelope: &Envelope, output: &Output) -> (FailureKind, String) {
    let ended = format!("the model's program ended with {}", output.status);
    let said =
        envelope.errors.iter().chain(&envelope.result).chain([&output.stderr, &output.stdout]);
    let message = said.map(|text| text.trim()).find(|text| !text.is_empty()).unwrap_or(&ended);
    let lower = message.to_lowercase();
    match envelope.terminal_reason.as_deref() {
        Some("structured_output_retry_exhausted") => {
            return (FailureKind::StructuredOutput, message.to_owned());
        }
        Some("prompt_too_long" | "blocking_limit") => {
            return (FailureKind::Context, message.to_owned());
        }
        _ => {}
    }
    let remedy = match (envelope.api_error_status, output.status.code()) {
        (Some(401 | 403), _) => Some(LOG_IN),
        (Some(429), _) => Some(WAIT),
        (_, Some(126 | 127)) => Some("check that the model's program runs by hand"),
        _ => INFRA.iter().find(|(words, _)| lower.contains(words)).map(|&(_, remedy)| remedy),
    };
    match remedy {
        Some(remedy) => {
            (FailureKind::Infra, format!("{}; {remedy}", message.trim_end_matches('.')))
        }
        None if TOO_LONG.iter().any(|words| lower.contains(words)) => {
            (FailureKind::Context, message.to_owned())
        }
        None => (FailureKind::Transient, message.to_owned()),
    }
}
