//! Secrets under a label in prose, or in a Markdown table.

use std::ops::Range;

use super::bytes::*;
use super::names::{self, NameKind};
use super::scan::Span;
use super::value_bounds::{argument, secret_span};
use super::values::ValueSyntax;

const MAX_ROW_BYTES: usize = 400;
const MAX_REMARK_BYTES: usize = 40;
/// The words that make `key` or `token` a secret in prose, where a session key is often an id.
const CERTAIN_QUALIFIERS: &str = "api secret access private auth signing encryption master license \
    licence refresh bearer bot oauth admin deploy slack github gitlab npm vault";

/// Where a label of two words, such as `API key`, starts. `name` is the second word.
pub(crate) fn two_words(text: &[u8], name: Range<usize>) -> Option<usize> {
    if before(text, name.start) != b' ' || !is_one_of(&text[name.clone()], "key token") {
        return None;
    }
    let start = run_start(text, name.start - 1, 16, |next| next.is_ascii_alphabetic());
    let is_label = names::classify(&text[start..name.end]) == Some(NameKind::Credential);
    let is_certain = is_one_of(&text[start..name.start - 1], CERTAIN_QUALIFIERS);
    if is_label && is_certain { Some(start) } else { None }
}

/// `Password (staging): value` and `password for alice: value`. `at` follows the label and a blank.
pub(crate) fn after_remark(text: &[u8], at: usize, name_kind: NameKind) -> Option<Span> {
    let colon =
        run_end(within(text, at, MAX_REMARK_BYTES), at, |next| next != b':' && next != b'\n');
    let remark = text[at..colon].strip_suffix(b"**").unwrap_or(&text[at..colon]);
    let is_plain =
        |words: &[u8]| words.iter().all(|&next| is_url_safe(next) || b" .@".contains(&next));
    let is_remark = match remark {
        [b'(', words @ .., b')'] | [b'f', b'o', b'r', b' ', words @ ..] => is_plain(words),
        _ => false,
    };
    let after = colon + if has_at(text, colon, ":**") { 3 } else { 1 };
    if !is_remark || byte(text, colon) != b':' || byte(text, after) != b' ' {
        return None;
    }
    let span = argument(text, skip_blanks(text, after), name_kind, ValueSyntax::MaybeCode)?;
    secret_span(text, span.range(), name_kind, ValueSyntax::MaybeCode)
}

/// The cell after a label, or the cells below it if it is in a table's header. `bar` ends its cell.
pub(crate) fn in_table(text: &[u8], bar: usize, name_kind: NameKind, spans: &mut Vec<Span>) {
    let row = run_start(text, bar, MAX_ROW_BYTES, |next| next != b'\n');
    let column = memchr::memchr_iter(b'|', &text[row..bar]).count();
    if column == 0
        || byte(text, bar + 1) == b'|'
        || matches!(name_kind, NameKind::Authorization | NameKind::Cookie)
    {
        return;
    }
    let row_at = |start: usize| {
        start..run_end(within(text, start, MAX_ROW_BYTES), start, |next| next != b'\n')
    };
    let below = |above: &Range<usize>| {
        let next = row_at(text.len().min(above.end + 1));
        if byte(text, above.end) == b'\n' && text[next.clone()].contains(&b'|') {
            Some(next)
        } else {
            None
        }
    };
    let secret_in = |row: Range<usize>, column: usize| {
        secret_span(text, cell(text, row, column)?, name_kind, ValueSyntax::MaybeCode)
    };
    let own = row..row_at(bar).end;
    let mut rows = std::iter::successors(below(&own), below);
    let is_rule = |row: &[u8]| contains(row, "--") && !row.iter().any(u8::is_ascii_alphabetic);
    if rows.next().is_some_and(|row| is_rule(&text[row])) {
        spans.extend(rows.filter_map(|row| secret_in(row, column)));
    }
    spans.extend(secret_in(own, column + 1));
}

/// The text of a row's cell, counted from 1, without its blanks and its code or bold marks.
fn cell(text: &[u8], row: Range<usize>, column: usize) -> Option<Range<usize>> {
    let mut bars =
        memchr::memchr_iter(b'|', &text[row.clone()]).map(|at| row.start + at).skip(column - 1);
    let (open, close) = (bars.next()?, bars.next()?);
    let is_padding = |next| b" `*".contains(&next);
    let start = run_end(&text[..close], open + 1, is_padding);
    Some(start..run_start(text, close, close - start, is_padding))
}
