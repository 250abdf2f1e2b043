//! The JSON Schema and the section 5 pages, compared with the programs' output.

mod adapters;
mod pages;
mod programs;
mod validator;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use daybook_tests::{Transcript, World, checkout};
use regex::Regex;
use serde_json::{Value, json};

use validator::Schema;

static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::new(serde_json::from_str(&manual("daybook.schema.json")).unwrap()));

fn manual(name: &str) -> String {
    fs::read_to_string(checkout().join("man").join(name))
        .unwrap_or_else(|why| panic!("man/{name}: {why}"))
}

/// Runs a script, and fails unless it prints records that are valid and have no undescribed field.
#[track_caller]
fn checked(world: &World, script: &str) -> Vec<Value> {
    let outcome = world.run(script);
    let records = outcome.records();
    assert!(!records.is_empty(), "{script} printed nothing: {}", outcome.stderr);
    records.iter().for_each(|record| assert_described(record, script));
    records
}

fn assert_described(record: &Value, origin: &str) {
    let verdict = SCHEMA.check(record);
    let (faults, undescribed) = (&verdict.faults, verdict.undescribed());
    assert!(
        faults.is_empty() && undescribed.is_empty() && SCHEMA.types().contains(type_of(record)),
        "{origin}\nfaults: {faults:?}\nnot in the schema: {undescribed:?}\n{:.2000}",
        record.to_string()
    );
}

fn type_of(record: &Value) -> &str {
    record["type"].as_str().unwrap()
}

/// The first group of each match of `pattern` in the product's source.
fn in_source(pattern: &str) -> BTreeSet<String> {
    fn search(path: &Path, pattern: &Regex, found: &mut BTreeSet<String>) {
        match fs::read_dir(path) {
            Ok(entries) => entries.for_each(|entry| search(&entry.unwrap().path(), pattern, found)),
            Err(_) => {
                // A file that is not UTF-8 is not source code.
                let text = String::from_utf8(fs::read(path).unwrap()).unwrap_or_default();
                found.extend(pattern.captures_iter(&text).map(|groups| groups[1].to_owned()));
            }
        }
    }
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), BTreeSet::new());
    for folder in ["lib", "bins", "scripts"] {
        search(&checkout().join(folder), &pattern, &mut found);
    }
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

#[test]
fn the_schema_has_exactly_the_types_that_the_source_declares() {
    let declared = in_source(r#"tag = "type",\s+rename = "([^"]+)""#);
    let mut described = SCHEMA.types();
    described.retain(|name| !records::event::is_event_type(name));
    assert_eq!(described, declared.iter().map(String::as_str).collect());
}

/// One real record of each of a few types.
fn samples() -> impl Fn(&str) -> Value {
    let world = World::new();
    Transcript::new(1).prompt("Fix the cart").write("a.txt", "a\n").save(&world);
    let records = checked(&world, "store add && store list | extract && search cart");
    move |name| records.iter().find(|record| type_of(record) == name).unwrap().clone()
}

#[test]
fn a_bad_record_is_rejected_and_the_fault_is_named() {
    let sample = samples();
    let changes = [
        ("message", "/sessionId", json!("00000001"), "pattern"),
        ("message", "/eventId", json!("1"), "pattern"),
        ("message", "/seq", json!(0), "minimum"),
        ("message", "/at/line", json!("1"), "type"),
        ("message", "/data/origin", json!("robot"), "enum"),
        ("session.imported", "/seq", json!(1), "const"),
        ("session.end", "/timestamp", json!("2026-03-02T10:00:00Z"), "type"),
        ("tool.call", "/data/kind", json!("bash"), "enum"),
        ("tool.result", "/data/exitCode", json!(0.5), "type"),
        ("file.change", "/data/op", json!("copy"), "enum"),
        ("usage", "/data/inputTokens", json!(-1), "minimum"),
        ("session", "/parent", json!(""), "pattern"),
        ("session", "/type", json!(null), "type"),
        ("hit", "/highlights/0", json!([1]), "minItems"),
        ("hit", "/highlights/0", json!([1, 2, 3]), "maxItems"),
    ];
    for (name, place, value, keyword) in changes {
        let mut record = sample(name);
        *record.pointer_mut(place).unwrap() = value;
        assert_eq!(SCHEMA.check(&record).faults, [format!("{place}: {keyword}")], "{name}");
    }
    for (name, field) in [("message", "at"), ("message", "type"), ("session", "resume")] {
        let mut record = sample(name);
        record.as_object_mut().unwrap().remove(field);
        assert_eq!(SCHEMA.check(&record).faults, [format!("/{field}: required")]);
    }
    let later = json!({"type": "later", "schemaVersion": 2});
    assert_eq!(SCHEMA.check(&later).faults, ["/schemaVersion: const"]);
}

#[test]
fn unknown_fields_and_types_are_valid_but_noticed() {
    let mut call = samples()("tool.call");
    call["mood"] = json!(1);
    call["data"]["mood"] = json!(1);
    call["data"]["arguments"]["mood"] = json!(1);
    let verdict = SCHEMA.check(&call);
    assert!(verdict.faults.is_empty());
    assert_eq!(verdict.undescribed(), ["/data/mood", "/mood"]);
    assert!(SCHEMA.check(&json!({"type": "later", "seq": "any"})).faults.is_empty());
}

#[test]
#[should_panic(expected = "not in the schema")]
fn output_of_an_unknown_type_fails_these_tests() {
    checked(&World::new(), r#"echo '{"type": "later"}'"#);
}

#[test]
#[should_panic(expected = "does not know the keyword oneOf")]
fn a_keyword_that_would_go_unchecked_fails_these_tests() {
    Schema::new(json!({"$defs": {"unused": {"oneOf": []}}}));
}
