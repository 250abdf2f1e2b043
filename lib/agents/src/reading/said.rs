//! What the person says inside a tool's result: a refusal, or the answers to a question.
//!
//! Output may quote these formulas. So a refusal must open a failed result, and an answer must come
//! from a tool that asks.

use base::error::Result;
use records::event::{self, Data, ToolResult, Via};
use serde_json::Value;

use crate::Emitter;

/// How Claude Code, Copilot, OpenCode, Gemini and Codex open a refusal.
const REFUSALS: [&str; 9] = [
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "The user rejected this tool call",
    "The user rejected permission to use this specific tool call",
    "[Operation Cancelled] Reason: User denied",
    "[Operation Cancelled] Reason: User did not allow",
    "exec command rejected by user",
    "patch rejected by user",
    "rejected by user",
];
/// The person's words follow one of these, in the refusal's first line.
const LEAD_INS: [&str; 4] = [
    "the user said:",
    "following reason for the rejection:",
    "User feedback:",
    "with the following feedback:",
];
/// What a harness adds after the person's words.
const AFTERWORDS: [&str; 2] = ["\n\nNote: The user's next message", "\n<system-reminder>"];
const ASKING_TOOLS: [&str; 5] =
    ["AskUserQuestion", "ask_user", "ask_user_question", "question", "request_user_input"];

/// Emits the result of a call of `tool`, and then what the person said in it.
/// `answers` is the log's own record of the answers, if it has one besides the text.
pub(crate) fn emit_result(
    mut result: ToolResult,
    tool: &str,
    answers: Option<Value>,
    out: &mut Emitter<'_>,
) -> Result<()> {
    let mut said = None;
    if result.is_error && result.exit_code.is_none() && is_refusal(result.content.json()) {
        result.refused = true;
        said = reason(&result.content.text()).map(|words| (Via::Refusal, words.to_owned()));
    } else if !result.is_error && ASKING_TOOLS.contains(&tool) {
        let words = answers.as_ref().map(strings_in).filter(|words| !words.is_empty());
        let words = words.unwrap_or_else(|| answers_in(&result.content.text()));
        said = (!words.is_empty()).then(|| (Via::Answer, words.join("\n")));
    }
    out.emit(Data::ToolResult(result))?;
    said.map_or(Ok(()), |(via, words)| out.emit(event::message_via(via, words.into())))
}

fn is_refusal(json: &str) -> bool {
    let text = json.strip_prefix('"').unwrap_or_default();
    let text = text.strip_prefix("Error: ").unwrap_or(text);
    REFUSALS.iter().any(|opening| text.starts_with(opening))
}

fn reason(refusal: &str) -> Option<&str> {
    let formula = refusal.lines().next()?;
    let end_of = |lead_in: &&str| Some(formula.find(lead_in)? + lead_in.len());
    let words = &refusal[LEAD_INS.iter().filter_map(end_of).min()?..];
    let end = AFTERWORDS.iter().filter_map(|afterword| words.find(afterword)).min();
    Some(words[..end.unwrap_or(words.len())].trim()).filter(|words| !words.is_empty())
}

/// The answers in what the model was told: JSON, one labelled answer, or `"question"="answer"` pairs.
fn answers_in(told: &str) -> Vec<String> {
    if let Ok(json) = serde_json::from_str::<Value>(told) {
        return strings_in(&json["answers"]);
    }
    let labels = ["User responded: ", "User selected: "];
    if let Some(answer) = labels.iter().find_map(|label| told.strip_prefix(label)) {
        return vec![answer.to_owned()];
    }
    let pairs = told.rsplit_once("\". You can now continue").map_or("", |(pairs, _)| pairs);
    let mut answers: Vec<&str> = pairs.split("\"=\"").skip(1).collect();
    // Each answer but the last runs on into the next question.
    for answer in answers.iter_mut().rev().skip(1) {
        *answer = answer.rsplit_once("\", \"").map_or(*answer, |(answer, _)| answer);
    }
    answers.into_iter().filter(|answer| *answer != "Unanswered").map(str::to_owned).collect()
}

/// The strings in a value, in order. An `id` names the question, and is no answer.
fn strings_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => {
            let answers = fields.iter().filter(|(name, _)| *name != "id");
            answers.flat_map(|(_, value)| strings_in(value)).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agents_answers_are_found() {
        let pairs = r#"User has answered your questions: "Which "queue"?"="a, "b"", "When?"="now". You can now continue."#;
        assert_eq!(answers_in(pairs), [r#"a, "b""#, "now"]);
        assert_eq!(answers_in(r#"{"answers":{"queue":{"answers":["outbox"]}}}"#), ["outbox"]);
        assert_eq!(answers_in("User responded: later"), ["later"]);
        assert!(answers_in("User dismissed the dialog without answering.").is_empty());
    }

    #[test]
    fn a_reason_ends_before_the_harness_speaks_again() {
        let refusal =
            "No. To tell you how to proceed, the user said:\nkeep it\n\n<system-reminder>x";
        assert_eq!(reason(refusal), Some("keep it"));
        assert_eq!(reason("The user rejected this tool call. User feedback: "), None);
    }
}
