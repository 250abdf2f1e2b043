//! `query`, `rewind`, `story`, `insight`, `stats`, and the pages under `projects/`.

mod browse;
mod counting;
mod log;
mod model;
mod pages;
mod repositories;
mod usage;

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

const SHOP: &str = ".daybook/projects/home-dev-shop";
const TOKEN: &str = concat!("ghp_", "Zk3vQ8mN1xT7bL5cR9yW2dF6hJ4sA0pE8uGi");

/// Three sessions in /home/dev/shop, none summarized.
fn shop() -> World {
    let world = World::new();
    let first = Transcript::new(1).prompt("add a cart").write("cart.rs", "a\nb\n");
    first.reply("The cart is in.").save(&world);
    let second = Transcript::new(2).prompt("speed up checkout").write("cart.rs", "c\n");
    second.write("pay.rs", "d\n").shell("cargo test", "1 failed", 101).save(&world);
    Transcript::new(3).prompt("look at the zebra").reply("It has stripes.").save(&world);
    world.ok("daybook import");
    world
}

/// The start of the agent's id for `Transcript::new(number)`.
fn id(number: u32) -> String {
    format!("{number:08x}")
}

/// Stores a summary of all of a session, later than any before it, and writes the pages.
fn summarize(world: &World, number: u32, answer: Value) {
    let records = world.records(&format!("store summaries {}", id(number)));
    let year = if records.len() > 1 { 2027 } else { 2026 };
    let summary = json!({
        "type": "summary",
        "schemaVersion": 1,
        "sessionId": records[0]["id"],
        "covered": {"activity": records[0]["activity"], "version": 1, "line": 4},
        "created": format!("{year}-04-01T00:00:00Z"),
        "answer": answer,
    });
    world.feed("store put | render --pages", summary.to_string()).expect(0);
}

fn deciding(title: &str, decisions: &[&str]) -> Value {
    let citation = json!({"turn": 1, "quote": "a cart", "verified": true});
    let decision = |text| json!({"decision": text, "status": "made", "citation": citation});
    json!({"title": title, "decisions": decisions.iter().map(decision).collect::<Vec<_>>()})
}

/// One field of each record of a type.
fn column(records: &[Value], type_name: &str, field: &str) -> Value {
    records
        .iter()
        .filter(|record| record["type"] == type_name)
        .map(|record| record[field].clone())
        .collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
