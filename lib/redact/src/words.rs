//! Where a value ends, quoted or not.

use std::ops::Range;

use super::bytes::*;
use super::names::Meaning;
use super::scan::Span;
use super::tokens;
use super::values::{self, Form, JUDGED};

/// A quote that is not closed within this many bytes opens nothing.
const LONGEST_QUOTED: usize = 512;

/// The word or the quoted string at `start`, if it is a secret.
pub fn argument(text: &[u8], start: usize, meaning: Meaning, form: Form) -> Option<Span> {
    if quote(text, start) > 0 {
        return judge(text, quoted(text, start)?, meaning, Form::Literal);
    }
    let span = judge(text, plain_word(text, start), meaning, form)?;
    Some(Span { end: word(text, start, |_| false).end, ..span })
}

pub fn judge(text: &[u8], value: Range<usize>, meaning: Meaning, form: Form) -> Option<Span> {
    let found = text.get(value.clone())?;
    values::is_secret(meaning, found, form)
        .then(|| Span::new(value, tokens::kind_of(found).unwrap_or(meaning.kind())))
}

/// The inside of the string that opens at `at`, if it closes on the same line.
pub fn quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    let opener = text.get(at..at + quote(text, at)).filter(|opener| !opener.is_empty())?;
    let start = at + opener.len();
    // In `"password: " + name` the quote closes a string.
    if matches!(
        rest(text, start),
        [b' ' | b'\n', ..]
            | [b',' | b')' | b';' | b']', b' ' | b'\n' | b';' | b',' | b')' | b'"', ..]
    ) {
        return None;
    }
    let mut end = run_end(text, start, |next| is_base64(next) || is_url_safe(next) || next == b'.');
    let limit = text.len().min(end + LONGEST_QUOTED);
    while end < limit && text[end] != b'\n' {
        if text[end..].starts_with(opener) {
            let is_joined = matches!(&text[start..end], [b'+', .., b'+'] | [b'.', b'$', .., b'.']);
            return (!is_joined).then_some(start..end);
        }
        end += if text[end] == b'\\' { quote(text, end).max(2) } else { 1 };
    }
    // Output that was cut short leaves a string open.
    let open = plain_word(text, start);
    values::is_random(&text[open.clone()]).then(|| word(text, start, |_| false))
}

/// The start of the unquoted word at `start`.
pub fn plain_word(text: &[u8], start: usize) -> Range<usize> {
    word(within(text, start, JUDGED), start, |_| false)
}

/// The unquoted word at `start`, without the punctuation that follows it.
pub fn word(text: &[u8], start: usize, ends_at: impl Fn(usize) -> bool) -> Range<usize> {
    let start = start.min(text.len());
    let ends = |&at: &usize| match text[at] {
        ..=b' ' | b'"' | b'\'' | b'`' => true,
        b'\\' => line_break(text, at) > 0 || quote(text, at) > 0 || byte(text, at + 1) <= b' ',
        b'<' => byte(text, at + 1) == b'/',
        // Typographic punctuation, and that of CJK text.
        0xe2 | 0xe3 | 0xef => !has_at(text, at, "…") && !has_at(text, at, "•"),
        _ => ends_at(at),
    };
    let end = (start..text.len()).find(ends).unwrap_or(text.len());
    let word = &text[start..end];
    let is_trailing = |last| match last {
        b',' | b';' | b':' => true,
        b'.' => !word.ends_with(b"..."),
        b')' => !word.contains(&b'('),
        b']' => !word.contains(&b'['),
        b'}' => !word.contains(&b'{'),
        _ => false,
    };
    start..start + run_start(word, word.len(), 4, is_trailing)
}
