//! The records that go to a Book, and those that come back.

use base::text;
use serde::{Deserialize, Serialize};

use crate::turn::Speaker;

const LONGEST_CLAIM: usize = 1000;

/// One entry for a Book's Timeline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "claim", default, rename_all = "camelCase")]
pub struct Claim {
    /// Its path in the folder of Books, with or without `.md`.
    pub book: String,
    pub claim: String,
    pub speaker: Speaker,
    pub session_id: String,
    pub turn: Option<u64>,
    /// The day it was said, as 2026-03-01. The default is today.
    pub date: Option<String>,
    pub quote: Option<String>,
}

impl Claim {
    /// Why this claim must be refused, if it must.
    pub fn objection(&self) -> Option<String> {
        let words = text::one_line(&self.claim, usize::MAX);
        if words.is_empty() {
            Some("the claim is empty".to_owned())
        } else if words.chars().count() > LONGEST_CLAIM {
            Some(format!("a claim has at most {LONGEST_CLAIM} characters; record one at a time"))
        } else if claims_authority(&words) {
            Some("an entry cannot claim manual input or human approval; say who said what".into())
        } else {
            None
        }
    }
}

/// Whether the text says that a person wrote or approved it. A rule that something must be
/// approved says no such thing.
fn claims_authority(claim: &str) -> bool {
    let lower = claim.to_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !matches!(*word, "" | "a" | "the"))
        .collect();
    let is_person = |word: &str| matches!(word, "human" | "owner" | "user" | "person");
    let asserts = |at: usize| match &words[at..] {
        _ if at > 0 && words[at - 1] == "be" => false,
        ["approved", "by", who, ..] | [who, "approved", ..] => is_person(who),
        ["manually", "entered" | "recorded", ..] | ["entered" | "recorded", "manually", ..] => true,
        ["source", "manual", ..] => true,
        _ => false,
    };
    lower.contains("[manual") || (0..words.len()).any(asserts)
}

/// What `book` did with a claim.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "receipt", default, rename_all = "camelCase")]
pub struct Receipt {
    pub book: String,
    pub session_id: String,
    pub status: Delivery,
    pub reason: Option<String>,
    pub claim: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    Appended,
    /// The Book had it already.
    Duplicate,
    #[default]
    Refused,
}
