//! Finding secrets, and putting a mark in their place.
//!
//! The built-in rules are constant tables and hand-written scanners, so that a program which
//! redacts one prompt has nothing to compile first.

mod bytes;
mod commands;
mod conceal;
mod fields;
mod files;
mod filter;
mod headers;
mod inventory;
mod kubernetes;
mod names;
mod pem;
mod scan;
mod shell;
mod stream;
mod tokens;
mod urls;
mod values;
mod walk;
mod words;

pub use files::{is_secret_file, touches_secret_file};
pub use filter::{Input, filter};
pub use inventory::Inventory;
pub use stream::StreamRedactor;

use std::borrow::Cow;

use base::error::{Error, Result};
use regex::Regex;

use scan::Span;

pub const MARK: &str = "[REDACTED]";

/// A mark can uncover a secret that was glued to the one it replaced, so changed text is read again.
const MAX_PASSES: usize = 8;

/// Is told the kind and the text of each secret that is removed.
type Witness<'a> = &'a mut dyn FnMut(&'static str, &str);

/// The built-in rules, with the owner's patterns and exceptions. The default has none of the owner's.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    patterns: Vec<Regex>,
    exceptions: Vec<Regex>,
}

impl Redactor {
    pub fn new(patterns: &[String], exceptions: &[String]) -> Result<Self> {
        Ok(Self {
            patterns: compile("redact_patterns", patterns)?,
            exceptions: compile("redact_exceptions", exceptions)?,
        })
    }

    /// The text without its secrets. It is borrowed if it had none.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.witnessed_text(text, &mut |_, _| {})
    }

    fn witnessed_text<'a>(&self, text: &'a str, witness: Witness<'_>) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_PASSES {
            // Colour codes may split a secret from its name, and are dropped when the text is shown.
            let shown = has_escape(&text).then(|| base::text::printable(&text));
            let cleaned = |form: &str| {
                let spans = self.find(form);
                (!spans.is_empty()).then(|| replace(form, &spans, witness))
            };
            let Some(clean) = shown.as_deref().into_iter().chain([&*text]).find_map(cleaned) else {
                break;
            };
            text = Cow::Owned(clean);
        }
        text
    }

    /// The secrets of a text, in order and apart.
    fn find(&self, text: &str) -> Vec<Span> {
        self.settle(text, scan::find(text.as_bytes()))
    }

    /// Applies the owner's rules to what the built-in ones found, and joins spans that overlap.
    fn settle(&self, text: &str, mut spans: Vec<Span>) -> Vec<Span> {
        for pattern in &self.patterns {
            spans.extend(matches_between_marks(pattern, text));
        }
        spans.retain(|span| text.get(span.range()).is_some_and(|secret| !secret.is_empty()));
        spans.sort_by_key(|span| span.start);
        for exception in &self.exceptions {
            let mut allowed = exception.find_iter(text).peekable();
            spans.retain(|span| {
                while allowed.next_if(|found| found.end() <= span.start).is_some() {}
                let is_inside = allowed
                    .peek()
                    .is_some_and(|found| found.start() <= span.start && span.end <= found.end());
                !is_inside && !exception.is_match(&text[span.range()])
            });
        }
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        spans
    }
}

fn has_escape(text: &str) -> bool {
    memchr::memchr(0x1b, text.as_bytes()).is_some()
}

fn compile(key: &str, patterns: &[String]) -> Result<Vec<Regex>> {
    let compile_one = |pattern: &String| {
        let bad = |why: &str| {
            Error::new(format!("{key} in config.json: '{pattern}': {why}; correct it or remove it"))
        };
        // The regex crate draws the pattern over several lines, and gives the reason last.
        let regex = Regex::new(pattern).map_err(|why| {
            bad(why.to_string().lines().last().unwrap_or("").trim_start_matches("error: "))
        })?;
        if regex.is_match("") { Err(bad("it matches empty text")) } else { Ok(regex) }
    };
    patterns.iter().map(compile_one).collect()
}

/// An owner's matches, or their group named `secret`. Marks are passed over, or they would nest.
fn matches_between_marks(pattern: &Regex, text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for groups in pattern.captures_iter(text) {
        let Some(found) = groups.name("secret").or(groups.get(0)) else { continue };
        let reach = MARK.len() - 1;
        let from = found.start().saturating_sub(reach);
        let around = &text.as_bytes()[from..text.len().min(found.end() + reach)];
        let mut start = found.start();
        for mark in memchr::memmem::find_iter(around, MARK).map(|at| from + at) {
            spans.push(Span::new(start..mark, "custom"));
            start = mark + MARK.len();
        }
        spans.push(Span::new(start..found.end(), "custom"));
    }
    spans
}

fn replace(text: &str, spans: &[Span], witness: Witness<'_>) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        witness(span.kind, &text[span.range()]);
        clean.push_str(&text[copied..span.start]);
        clean.push_str(MARK);
        copied = span.end;
    }
    clean + &text[copied..]
}
