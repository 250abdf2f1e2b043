//! daybook-records(5) and daybook-config(5) leave nothing out.

use std::collections::{BTreeMap, BTreeSet};

use library::config::Config;
use serde_json::{Value, json};

use crate::{SCHEMA, in_source, manual};

/// The words of a page's lines that start with one of `macros`.
fn words(page: &str, macros: &[&str]) -> BTreeSet<String> {
    let lines = page.lines().filter(|line| macros.iter().any(|name| line.starts_with(name)));
    lines.flat_map(str::split_whitespace).map(str::to_owned).collect()
}

#[test]
fn every_config_key_is_in_its_page_with_its_default() {
    let page = manual("daybook-config.5");
    let items = page.lines().filter_map(|line| line.strip_prefix(".It Li ")?.split_once(" Pq "));
    let default = |text: &str| serde_json::from_str::<Value>(&text.replace("\\(dq", "\"")).unwrap();
    // 5 and 5.0 count as the same default.
    let plain = |value: Value| value.as_f64().map_or(value, Value::from);
    let documented: BTreeMap<String, Value> =
        items.map(|(key, text)| (key.to_owned(), plain(default(text)))).collect();
    let defaults: BTreeMap<String, Value> =
        serde_json::from_value(json!(Config::default())).unwrap();
    assert_eq!(documented, defaults.into_iter().map(|(key, value)| (key, plain(value))).collect());
}

#[test]
fn every_variable_is_in_the_config_page() {
    let mut documented = words(&manual("daybook-config.5"), &[".It Ev "]);
    documented.retain(|word| word.starts_with("DAYBOOK_"));
    assert_eq!(documented, in_source(r"\b(DAYBOOK_[A-Z_]+)"));
}

#[test]
fn every_type_of_record_is_in_its_page() {
    let documented = words(&manual("daybook-records.5"), &[".Ss ", ".It Sy "]);
    for name in SCHEMA.types() {
        assert!(documented.contains(name), "daybook-records(5) lacks the type {name}");
    }
}

#[test]
fn every_field_of_events_sessions_and_hits_is_in_the_page() {
    let page = manual("daybook-records.5");
    let events = SCHEMA.types().into_iter().filter(|name| records::event::is_event_type(name));
    for name in events.chain(["session", "hit"]) {
        let (_, rest) = page.split_once(&format!("\n.Ss {name}\n")).unwrap();
        let section = rest.split("\n.Ss ").next().unwrap().split("\n.Sh ").next().unwrap();
        let documented = words(section, &[".It Li ", ".Li "]);
        let fields = &SCHEMA.definition(name)["properties"];
        let fields = fields.get("data").map_or(fields, |data| &data["properties"]);
        for field in fields.as_object().unwrap().keys() {
            assert!(documented.contains(field), "daybook-records(5) lacks {field} under {name}");
        }
    }
}
