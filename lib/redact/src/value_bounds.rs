//! Finds where a value ends, whether it is quoted or not.

use std::ops::Range;

use super::bytes::*;
use super::names::NameKind;
use super::scan::Span;
use super::tokens;
use super::values::{self, EXAMINED_BYTES, ValueSyntax};

/// A quote that is not closed within this many bytes does not start a string.
const MAX_QUOTED_BYTES: usize = 512;

/// The word or the quoted string at `start`, if it is a secret.
pub(crate) fn argument(
    text: &[u8],
    start: usize,
    name_kind: NameKind,
    syntax: ValueSyntax,
) -> Option<Span> {
    if quote_length(text, start) > 0 {
        return secret_span(text, quoted(text, start)?, name_kind, ValueSyntax::Literal);
    }
    let span = secret_span(text, plain_word(text, start), name_kind, syntax)?;
    Some(Span { end: word(text, start, |_| false).end, ..span })
}

/// The span of a value, if it is a secret.
pub(crate) fn secret_span(
    text: &[u8],
    value: Range<usize>,
    name_kind: NameKind,
    syntax: ValueSyntax,
) -> Option<Span> {
    let found = text.get(value.clone())?;
    values::is_secret(name_kind, found, syntax)
        .then(|| Span::new(value, tokens::kind_of(found).unwrap_or(name_kind.label())))
}

/// The inside of the string that opens at `at`, if it closes on the same line.
pub(crate) fn quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    let opener = text.get(at..at + quote_length(text, at)).filter(|opener| !opener.is_empty())?;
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
    let limit = text.len().min(end + MAX_QUOTED_BYTES);
    while end < limit && text[end] != b'\n' {
        if text[end..].starts_with(opener) {
            let is_joined = matches!(&text[start..end], [b'+', .., b'+'] | [b'.', b'$', .., b'.']);
            return (!is_joined).then_some(start..end);
        }
        end += if text[end] == b'\\' { quote_length(text, end).max(2) } else { 1 };
    }
    // Truncated output can leave a string unclosed.
    let open = plain_word(text, start);
    values::is_random(&text[open.clone()]).then(|| word(text, start, |_| false))
}

/// The unquoted word at `start`, cut at `EXAMINED_BYTES`.
pub(crate) fn plain_word(text: &[u8], start: usize) -> Range<usize> {
    word(within(text, start, EXAMINED_BYTES), start, |_| false)
}

/// The unquoted word at `start`, without the punctuation that follows it.
pub(crate) fn word(text: &[u8], start: usize, ends_at: impl Fn(usize) -> bool) -> Range<usize> {
    let start = start.min(text.len());
    let ends = |&at: &usize| match text[at] {
        ..=b' ' | b'"' | b'\'' | b'`' => true,
        b'\\' => {
            line_break_length(text, at) > 0
                || quote_length(text, at) > 0
                || byte(text, at + 1) <= b' '
        }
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
