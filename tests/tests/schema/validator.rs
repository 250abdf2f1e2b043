//! JSON Schema, as far as daybook's own uses it. Any other keyword is a panic, not a pass.

use std::collections::{BTreeSet, HashMap};

use regex::Regex;
use serde_json::Value;

pub struct Schema {
    root: Value,
    patterns: HashMap<String, Regex>,
}

/// What became of one record. Places are JSON pointers.
#[derive(Default)]
pub struct Verdict {
    pub faults: Vec<String>,
    /// The fields of the objects that the schema looks into.
    fields: BTreeSet<String>,
    described: BTreeSet<String>,
}

impl Verdict {
    /// The fields that are valid only because the schema is silent about them.
    pub fn undescribed(&self) -> Vec<&str> {
        self.fields.difference(&self.described).map(String::as_str).collect()
    }
}

impl Schema {
    pub fn new(root: Value) -> Self {
        let mut schema = Self { root: root.clone(), patterns: HashMap::new() };
        schema.prepare(&root);
        schema
    }

    /// Visits every rule, even those that no record reaches.
    fn prepare(&mut self, rules: &Value) {
        for (keyword, rule) in rules.as_object().expect("a schema is an object") {
            match keyword.as_str() {
                "$defs" | "properties" => {
                    rule.as_object().unwrap().values().for_each(|rules| self.prepare(rules));
                }
                "allOf" => list(rule).iter().for_each(|rules| self.prepare(rules)),
                "items" | "if" | "then" | "else" => self.prepare(rule),
                "$ref" => assert!(self.resolve(rule).is_object(), "{rule} is not a schema"),
                "pattern" => {
                    self.patterns.insert(text(rule).to_owned(), Regex::new(text(rule)).unwrap());
                }
                "type" | "const" | "enum" | "required" | "minimum" | "minItems" | "maxItems" => {}
                "$schema" | "title" | "description" => {}
                _ => panic!("the validator does not know the keyword {keyword}"),
            }
        }
    }

    fn resolve(&self, reference: &Value) -> &Value {
        let found = text(reference).strip_prefix('#').and_then(|place| self.root.pointer(place));
        found.unwrap_or_else(|| panic!("{reference} leads nowhere"))
    }

    /// The types of record that have rules.
    pub fn types(&self) -> BTreeSet<&str> {
        let cases = list(&self.root["then"]["allOf"]).iter();
        cases.map(|case| text(&case["if"]["properties"]["type"]["const"])).collect()
    }

    pub fn definition(&self, name: &str) -> &Value {
        &self.root["$defs"][name]
    }

    pub fn check(&self, record: &Value) -> Verdict {
        let mut verdict = Verdict::default();
        self.apply(&self.root, record, "", &mut verdict);
        verdict
    }

    fn apply(&self, rules: &Value, value: &Value, place: &str, verdict: &mut Verdict) {
        for (keyword, rule) in rules.as_object().unwrap() {
            match (keyword.as_str(), value) {
                ("$ref", _) => self.apply(self.resolve(rule), value, place, verdict),
                ("allOf", _) => {
                    list(rule).iter().for_each(|rules| self.apply(rules, value, place, verdict));
                }
                ("if", _) => {
                    let mut trial = Verdict::default();
                    self.apply(rule, value, place, &mut trial);
                    let branch = if trial.faults.is_empty() { "then" } else { "else" };
                    if let Some(rules) = rules.get(branch) {
                        self.apply(rules, value, place, verdict);
                    }
                }
                ("properties", Value::Object(fields)) => {
                    for (name, field) in fields {
                        let place = format!("{place}/{name}");
                        if let Some(rules) = rule.get(name) {
                            self.apply(rules, field, &place, verdict);
                            verdict.described.insert(place.clone());
                        }
                        verdict.fields.insert(place);
                    }
                }
                ("required", Value::Object(fields)) => {
                    let names = list(rule).iter().map(text);
                    let missing = names.filter(|name| !fields.contains_key(*name));
                    verdict.faults.extend(missing.map(|name| format!("{place}/{name}: required")));
                }
                ("items", Value::Array(items)) => {
                    for (index, item) in items.iter().enumerate() {
                        self.apply(rule, item, &format!("{place}/{index}"), verdict);
                    }
                }
                _ if self.allows(keyword, rule, value) => {}
                _ => verdict.faults.push(format!("{place}: {keyword}")),
            }
        }
    }

    fn allows(&self, keyword: &str, rule: &Value, value: &Value) -> bool {
        match (keyword, value) {
            ("type", _) => list(rule).iter().any(|name| has_type(value, text(name))),
            ("const", _) => value == rule,
            ("enum", _) => list(rule).contains(value),
            ("pattern", Value::String(string)) => self.patterns[text(rule)].is_match(string),
            ("minimum", Value::Number(number)) => number.as_f64() >= rule.as_f64(),
            ("minItems", Value::Array(items)) => Some(items.len() as u64) >= rule.as_u64(),
            ("maxItems", Value::Array(items)) => Some(items.len() as u64) <= rule.as_u64(),
            _ => true,
        }
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => panic!("{name} is not a type"),
    }
}

fn text(rule: &Value) -> &str {
    rule.as_str().unwrap_or_else(|| panic!("{rule} is not a string"))
}

/// A list's items, or the one value that stands for a list.
fn list(rule: &Value) -> &[Value] {
    rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice)
}
