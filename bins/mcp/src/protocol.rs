//! JSON-RPC, and the methods of a server that offers only tools.

use base::lines::Line;
use records::own_calls::MCP_SERVER;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::tools::{self, INSTRUCTIONS, TOOLS};
use crate::workflow::Workflows;

/// The revisions that begin with `initialize`, newest first. A client of a later one sends
/// `server/discover`, and falls back to these when that method is not found.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    One(Response),
    Batch(Vec<Response>),
}

#[derive(Serialize)]
pub struct Response {
    jsonrpc: &'static str,
    id: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Result(Value),
    Error { code: i32, message: String },
}

#[derive(Deserialize)]
struct ToolCall {
    name: String,
    arguments: Option<Map<String, Value>>,
    #[serde(rename = "_meta")]
    meta: Option<Map<String, Value>>,
}

impl Outcome {
    fn error(code: i32, message: impl Into<String>) -> Self {
        Self::Error { code, message: message.into() }
    }

    fn to(self, id: Value) -> Response {
        Response { jsonrpc: "2.0", id, outcome: self }
    }
}

/// The answer to one line, if it needs one.
pub fn reply(line: &Line<'_>, workflows: &Workflows) -> Option<Reply> {
    if line.bytes.trim_ascii().is_empty() && !line.is_too_long {
        return None;
    }
    match serde_json::from_slice(line.bytes) {
        Err(why) => Some(Reply::One(Outcome::error(PARSE_ERROR, why.to_string()).to(Value::Null))),
        Ok(Value::Array(batch)) if !batch.is_empty() => {
            let responses: Vec<Response> =
                batch.iter().filter_map(|message| respond(message, workflows)).collect();
            (!responses.is_empty()).then_some(Reply::Batch(responses))
        }
        Ok(message) => respond(&message, workflows).map(Reply::One),
    }
}

fn respond(message: &Value, workflows: &Workflows) -> Option<Response> {
    let id = message.get("id").filter(|id| id.is_string() || id.is_number()).cloned();
    let is_response = message.get("result").or(message.get("error")).is_some();
    match (message["method"].as_str(), id) {
        (Some(method), Some(id)) => Some(call(method, &message["params"], workflows).to(id)),
        // A notification. None of them changes anything here.
        (Some(_), None) if message.get("id").is_none() => None,
        (None, _) if is_response => None,
        (_, id) => {
            let why = "a request is an object with a method, and a string or a number as its id";
            Some(Outcome::error(INVALID_REQUEST, why).to(id.unwrap_or_default()))
        }
    }
}

fn call(method: &str, params: &Value, workflows: &Workflows) -> Outcome {
    match method {
        "initialize" => {
            let asked = VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
            Outcome::Result(json!({
                "protocolVersion": asked.unwrap_or(VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": MCP_SERVER, "version": env!("CARGO_PKG_VERSION")},
                "instructions": INSTRUCTIONS,
            }))
        }
        "ping" => Outcome::Result(json!({})),
        "tools/list" => {
            let listed = TOOLS.iter().map(|tool| tool.description(workflows.is_confined()));
            Outcome::Result(json!({"tools": listed.collect::<Vec<_>>()}))
        }
        "tools/call" => match ToolCall::deserialize(params) {
            Ok(call) => call_tool(call, workflows),
            Err(why) => Outcome::error(INVALID_PARAMS, why.to_string()),
        },
        _ => Outcome::error(METHOD_NOT_FOUND, "Method not found"),
    }
}

fn call_tool(call: ToolCall, workflows: &Workflows) -> Outcome {
    let Some(tool) = tools::named(&call.name) else {
        let names: Vec<&str> = TOOLS.iter().map(|tool| tool.name).collect();
        return Outcome::error(INVALID_PARAMS, format!("no such tool; try {}", names.join(", ")));
    };
    let (arguments, meta) = (call.arguments.unwrap_or_default(), call.meta.unwrap_or_default());
    let (text, is_error) = match workflows.run(tool, arguments, &meta) {
        Ok(text) => (text, false),
        Err(error) => (error.to_string(), true),
    };
    // There is no structuredContent, since both agents would then drop the text.
    Outcome::Result(json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
}
