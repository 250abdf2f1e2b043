//! Parsing a claim, and refusing one that asks for more than `book` does.

use base::error::{Error, ErrorExt, Result};
use records::summary::Claim;
use records::turn::Speaker;
use serde_json::Value;

const ONLY_APPENDS: &str = "book only appends; it never changes or removes what a Book says";
const NO_AUTHORITY: &str = "an entry cannot claim manual input or human approval";

/// Fields that ask for more than an append, each with its one harmless value and the reason to
/// refuse. If they were ignored, the sender would believe that the request was carried out.
const REFUSED_FIELDS: &[(&[&str], &str, &str)] = &[
    (&["action", "op", "mode"], "append", ONLY_APPENDS),
    (&["replace", "replaces", "delete"], "", ONLY_APPENDS),
    (&["create"], "", "only the owner starts a Book, with 'daybook book new NAME'"),
    (&["section"], "timeline", "book writes to the Timeline alone; the Trail is the owner's"),
    (&["trail"], "", "book writes to the Timeline alone; the Trail is the owner's"),
    (&["manual", "approved", "approval", "approvedBy"], "", NO_AUTHORITY),
];

pub fn speaker(name: &str) -> Result<Speaker> {
    serde_json::from_value(name.into()).map_err(|_| Error::usage("--speaker is person or agent"))
}

/// The claim, and the reason to refuse it if there is one. A refused claim has only the fields that
/// identify it.
pub fn read(fields: Value) -> (Claim, Option<String>) {
    let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
    let (book, claim, session_id) = (text("book"), text("claim"), text("sessionId"));
    let named = Claim { book, claim, session_id, ..Claim::default() };
    if let Some(reason) = refusal_reason(&fields) {
        return (named, Some(reason.to_owned()));
    }
    match serde_json::from_value(fields) {
        Ok(claim) => (claim, None),
        Err(why) => (named, Some(format!("{why}; daybook-book(1) lists a claim's fields"))),
    }
}

fn refusal_reason(fields: &Value) -> Option<&'static str> {
    let is = |name: &str, word: &str| {
        fields[name].as_str().is_some_and(|value| value.eq_ignore_ascii_case(word))
    };
    let asks = |name: &str, harmless: &str| {
        !matches!(fields[name], Value::Null | Value::Bool(false)) && !is(name, harmless)
    };
    if ["speaker", "source", "origin"].iter().any(|name| is(name, "manual")) {
        return Some(NO_AUTHORITY);
    }
    let mut rules = REFUSED_FIELDS.iter();
    rules
        .find(|(names, harmless, _)| names.iter().any(|name| asks(name, harmless)))
        .map(|&(_, _, reason)| reason)
}
