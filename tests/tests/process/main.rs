//! `process` and `scribe`, and the programs behind them, against a fake `claude`.

mod book;
mod budgets;
mod failures;
mod rereading;
mod scribe;
mod summaries;

use daybook_tests::{Transcript, World};
use serde_json::Value;

/// Defines `await CONDITION`, for a script that must wait for something in the background.
const AWAIT: &str =
    "await() { for _ in $(seq 1200); do eval \"$1\" && return; sleep 0.05; done; exit 99; }";

/// A machine with the fake and this many short sessions.
fn world(sessions: u32) -> World {
    let world = World::new();
    world.program("claude", include_str!("../../fixtures/fake-claude"));
    for number in 1..=sessions {
        session(number).save(&world);
    }
    world
}

fn session(number: u32) -> Transcript {
    Transcript::new(number).prompt(&format!("task number {number}.")).reply("It is done.")
}

/// Sets one of the fake's files.
fn fake(world: &World, name: &str, text: impl ToString) {
    world.write(&format!("fake-claude/{name}"), text.to_string());
}

fn calls(world: &World) -> usize {
    std::fs::read_to_string(world.path("fake-claude/calls")).map_or(0, |log| log.lines().count())
}

/// What the fake was given in one call: `prompt`, `argv` or `env`.
fn given(world: &World, call: usize, what: &str) -> String {
    world.read(&format!("fake-claude/{call}/{what}"))
}

fn configure(world: &World, config: Value) {
    world.write(".daybook/config.json", config.to_string());
}

/// Each session's state, newest first.
fn states(world: &World) -> Vec<String> {
    let marks = world.records("store list | mark state");
    marks.iter().map(|mark| mark["state"].as_str().unwrap().to_owned()).collect()
}

fn summary(world: &World) -> Value {
    let records = world.records("store summaries");
    records.into_iter().find(|record| record["type"] == "summary").expect("a summary")
}
