//! The values that a session has seen in secret files. An agent may repeat one later, with no name
//! beside it that would give it away.

use std::borrow::Cow;
use std::collections::VecDeque;

use regex::Regex;

use super::bytes::*;
use super::names::NameKind;
use super::scan::{self, Span};
use super::value_bounds::{plain_word, quoted};
use super::values::{self, EXAMINED_BYTES, ValueSyntax};
use super::{MARK, urls};

/// Beyond this many, the oldest are dropped.
const MAX_VALUES: usize = 500;
const MIN_BYTES: usize = 6;
/// A shorter value of letters alone may be a word, as in `PASSWORD=postgres`. Removing it
/// everywhere would ruin the session.
const MIN_LETTERS_ONLY: usize = 12;

#[derive(Debug, Clone, Default)]
pub struct KnownSecrets {
    values: VecDeque<String>,
    pattern: Option<Regex>,
}

impl KnownSecrets {
    /// Notes the values in the text of a secret file, other than ordinary settings such as a port.
    pub fn learn(&mut self, text: &str) {
        let mut is_changed = false;
        for value in secret_values(text) {
            if !self.values.iter().any(|known| known == value) {
                if self.values.len() == MAX_VALUES {
                    self.values.pop_front();
                }
                self.values.push_back(value.to_owned());
                is_changed = true;
            }
        }
        if is_changed {
            let mut literals: Vec<String> =
                self.values.iter().map(|value| regex::escape(value)).collect();
            // The first alternative that matches wins, and one value may begin another.
            literals.sort_by_key(|literal| std::cmp::Reverse(literal.len()));
            self.pattern = Regex::new(&literals.join("|")).ok().or(self.pattern.take());
        }
    }

    pub fn remove_from<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.pattern.as_ref().map_or(Cow::Borrowed(text), |pattern| pattern.replace_all(text, MARK))
    }

    pub fn is_empty(&self) -> bool {
        self.pattern.is_none()
    }

    pub(crate) fn find(&self, text: &str) -> impl Iterator<Item = Span> {
        let matches = self.pattern.iter().flat_map(|pattern| pattern.find_iter(text));
        matches.map(|found| Span::new(found.range(), "secret-file-value"))
    }
}

fn secret_values(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_value = |span: &Span| !matches!(span.kind, "secret-file-text" | "private-key");
    let mut ranges: Vec<_> =
        scan::find(bytes).into_iter().filter(is_value).map(Span::range).collect();
    let is_generated = |value: &[u8]| {
        let is_one_run = value.iter().all(u8::is_ascii_alphanumeric);
        let is_mixed =
            value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
        (values::is_random(value) || (is_one_run && is_mixed && value.len() >= 8))
            && !contains(value, "://")
            && values::is_secret(NameKind::Password, value, ValueSyntax::Literal)
    };
    // Whatever its name, a value that looks generated is a secret here.
    for sign in memchr::memchr_iter(b'=', bytes) {
        let name = run_start(bytes, sign, 64, is_url_safe);
        let start = sign + 1;
        if name < sign && bytes[name] != b'-' {
            let value = quoted(within(bytes, start, EXAMINED_BYTES), start)
                .unwrap_or_else(|| plain_word(bytes, start));
            if is_generated(&bytes[value.clone()]) {
                ranges.push(value);
            }
        }
    }
    let in_pgpass = text.lines().filter_map(urls::pgpass_password);
    // A file may hold one bare value, which a reading tool puts after a line number.
    let mut words =
        text.split(|c: char| c.is_whitespace() || c == '→').filter(|word| word.len() > 1);
    let alone = words.next().filter(|word| words.next().is_none() && !word.contains(['=', ':']));
    let alone = alone.filter(|word| is_generated(word.as_bytes()));
    let values =
        ranges.into_iter().filter_map(|range| text.get(range)).chain(in_pgpass).chain(alone);
    values.filter(|value| {
        let is_words = value.bytes().all(|next| next.is_ascii_alphabetic() || next == b'_');
        let least = if is_words && !values::is_random(value.as_bytes()) {
            MIN_LETTERS_ONLY
        } else {
            MIN_BYTES
        };
        (least..=EXAMINED_BYTES).contains(&value.len())
            && !values::is_placeholder(value.as_bytes())
            && !MARK.contains(value)
    })
}
