//! Finds secrets and replaces each with [`MARK`].
//!
//! The built-in rules are constant tables and hand-written scanners, so a program that redacts one
//! prompt has no patterns to compile first.

mod bytes;
mod fields;
mod filter;
mod headers;
mod inventory;
mod json_line;
mod known;
mod kubernetes;
mod labels;
mod names;
mod password_flags;
mod pem;
mod scan;
mod secret_file_parts;
mod secret_files;
mod shell;
mod stream;
mod tokens;
mod urls;
mod value_bounds;
mod values;

pub use filter::{Input, filter};
pub use inventory::Inventory;
pub use known::KnownSecrets;
pub use secret_files::{is_secret_file, touches_secret_file};
pub use stream::StreamRedactor;

use std::borrow::Cow;

use base::error::{Error, Result};
use regex::Regex;

use scan::Span;

pub const MARK: &str = "[REDACTED]";

/// Replacing a secret can reveal another that was joined to it, so changed text is scanned again,
/// up to this many times.
const MAX_PASSES: usize = 8;

/// Called with the kind and the text of each secret that is removed.
type OnSecret<'a> = &'a mut dyn FnMut(&'static str, &str);

/// The built-in rules, plus the user's patterns and exceptions. The default has only the built-in
/// rules.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    patterns: Vec<Regex>,
    exceptions: Vec<Regex>,
    /// Only a stream's own copy has any.
    known: KnownSecrets,
}

impl Redactor {
    pub fn new(patterns: &[String], exceptions: &[String]) -> Result<Self> {
        Ok(Self {
            patterns: compile("redact_patterns", patterns)?,
            exceptions: compile("redact_exceptions", exceptions)?,
            known: KnownSecrets::default(),
        })
    }

    /// Returns the text without its secrets, borrowed if it had none.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.text_reporting(text, &mut |_, _| {})
    }

    fn text_reporting<'a>(&self, text: &'a str, on_secret: OnSecret<'_>) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_PASSES {
            // Colour codes can separate a secret from its name, and they are dropped on display. So
            // the text is scanned without them first.
            let shown = has_escape(&text).then(|| base::text::printable(&text));
            let cleaned = |version: &str| {
                let spans = self.find(version);
                (!spans.is_empty()).then(|| replace(version, &spans, on_secret))
            };
            let Some(clean) = shown.as_deref().into_iter().chain([&*text]).find_map(cleaned) else {
                break;
            };
            text = Cow::Owned(clean);
        }
        text
    }

    /// Returns the secrets in a text, sorted and without overlaps.
    fn find(&self, text: &str) -> Vec<Span> {
        let mut spans = scan::find(text.as_bytes());
        spans.extend(self.known.find(text));
        self.apply_user_rules(text, spans)
    }

    /// Adds the matches of the user's patterns, drops the user's exceptions, and merges spans that
    /// overlap.
    fn apply_user_rules(&self, text: &str, mut spans: Vec<Span>) -> Vec<Span> {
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

/// The matches of a user's pattern, or of its group named `secret`. Existing marks are skipped, so
/// that marks do not nest.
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

fn replace(text: &str, spans: &[Span], on_secret: OnSecret<'_>) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        on_secret(span.kind, &text[span.range()]);
        clean.push_str(&text[copied..span.start]);
        clean.push_str(MARK);
        copied = span.end;
    }
    clean + &text[copied..]
}
