//! Turns a call's output into an answer that fits its schema, or a classified failure.

use std::collections::BTreeMap;

use records::event::Tokens;
use records::summary::{Cost, FailureKind};
use serde::Deserialize;
use serde_json::Value;

use super::child::Output;
use super::{AskResult, NoAnswer, Reply, schema};

const LOG_IN: &str = "run claude and log in, or set keep_api_env in config.json to use an API key";
const WAIT: &str = "try again later, or with fewer --workers";
const UPDATE: &str = "update Claude Code, and check model and effort in config.json";
const CONNECT: &str = "check the connection to the model";

/// Phrases of errors that every session would hit, each with the advice to give.
const INFRA_ERRORS: &[(&str, &str)] = &[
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
const CONTEXT_ERRORS: [&str; 4] =
    ["prompt is too long", "stdin input exceeds", "context length", "context window"];

/// What `claude -p --output-format json` prints. Its `subtype` is `success` even for failures.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeOutput {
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

pub fn parse_reply(output: &Output, is_claude: bool, schema: &Value) -> AskResult<Reply<Value>> {
    let mut parsed = ClaudeOutput::of(&output.stdout, is_claude).unwrap_or_default();
    let cost = parsed.cost();
    if !output.status.success() || parsed.is_error {
        let (kind, message) = classify(&parsed, output);
        return Err(NoAnswer::failed(kind, message, cost));
    }
    let parse_failure = |message: String| NoAnswer::failed(FailureKind::Parse, message, cost);
    let Some(mut answer) = parsed.structured_output.take() else {
        let printed = parsed.result.as_deref().unwrap_or(output.stdout.trim());
        return Err(parse_failure(format!("the model gave no structured answer, but '{printed}'")));
    };
    schema::drop_nulls(&mut answer);
    schema::check(&answer, schema).map_err(parse_failure)?;
    let main_model = parsed.models.into_iter().max_by(|(_, a), (_, b)| a.usd.total_cmp(&b.usd));
    Ok(Reply { answer, model: main_model.map(|(name, _)| name), cost })
}

impl ClaudeOutput {
    /// Another program may print the bare answer, perhaps in a code fence or after other text.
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

fn classify(parsed: &ClaudeOutput, output: &Output) -> (FailureKind, String) {
    let ended = format!("the model's program ended with {}", output.status);
    let messages =
        parsed.errors.iter().chain(&parsed.result).chain([&output.stderr, &output.stdout]);
    let message = messages.map(|text| text.trim()).find(|text| !text.is_empty()).unwrap_or(&ended);
    let lower = message.to_lowercase();
    match parsed.terminal_reason.as_deref() {
        Some("structured_output_retry_exhausted") => {
            return (FailureKind::StructuredOutput, message.to_owned());
        }
        Some("prompt_too_long" | "blocking_limit") => {
            return (FailureKind::Context, message.to_owned());
        }
        _ => {}
    }
    let advice = match (parsed.api_error_status, output.status.code()) {
        (Some(401 | 403), _) => Some(LOG_IN),
        (Some(429), _) => Some(WAIT),
        (_, Some(126 | 127)) => Some("check that the model's program runs by hand"),
        _ => {
            INFRA_ERRORS.iter().find(|(words, _)| lower.contains(words)).map(|&(_, advice)| advice)
        }
    };
    match advice {
        Some(advice) => {
            (FailureKind::Infra, format!("{}; {advice}", message.trim_end_matches('.')))
        }
        None if CONTEXT_ERRORS.iter().any(|words| lower.contains(words)) => {
            (FailureKind::Context, message.to_owned())
        }
        None => (FailureKind::Transient, message.to_owned()),
    }
}
