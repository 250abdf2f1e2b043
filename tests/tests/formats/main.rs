//! The adapters for the other agents and for saved conversations.
//!
//! The fixtures hold the same conversation in each format, and each is named after its adapter.

mod agents;
mod contract;
mod damage;
mod databases;
mod deepseek;
mod documents;
mod putting_back;
mod rewinds;
mod saved;
mod talk;
mod unread;

use daybook_tests::{World, checkout};
use serde_json::Value;

const PROMPT: &str = "Raise the limit";
const REPLY: &str = "Raised it.";
const AGENTS: [&str; 5] =
    ["deepseek-harness.jsonl", "gemini.jsonl", "copilot.jsonl", "pi.jsonl", "opencode.json"];
const SAVED: [&str; 3] = ["ctxcrate.jsonl", "json.jsonl", "markdown.md"];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(checkout().join("tests/fixtures/formats").join(name)).unwrap()
}

fn rows(name: &str) -> Vec<Value> {
    fixture(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// The events of an undamaged file, under a name that does not reveal its format.
#[track_caller]
fn extract(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    let world = World::new();
    world.write("saved", bytes);
    let outcome = world.run("extract saved").expect(0);
    assert_eq!(outcome.stderr, "");
    outcome.records()
}

/// One field of the `data` of each event of a type.
fn column(events: &[Value], kind: &str, field: &str) -> Value {
    let of_kind = events.iter().filter(|event| event["type"] == kind);
    of_kind.map(|event| event["data"][field].clone()).collect()
}

fn said<'a>(events: &'a [Value], origin: &str) -> Vec<&'a str> {
    let messages =
        events.iter().map(|event| &event["data"]).filter(|data| data["origin"] == origin);
    messages.filter_map(|message| message["content"].as_str()).collect()
}

/// What the events say, apart from where they are and how their JSON is spelled.
fn story(events: &[Value]) -> Vec<[&Value; 3]> {
    events.iter().map(|event| [&event["type"], &event["timestamp"], &event["data"]]).collect()
}

/// The counts that an import prints last.
#[track_caller]
fn import(world: &World, arguments: &str) -> Value {
    world.records(&format!("store add {arguments}")).pop().unwrap()
}
