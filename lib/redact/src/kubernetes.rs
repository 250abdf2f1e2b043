//! The values of a Kubernetes Secret, whatever their names.

use std::ops::Range;

use super::bytes::*;
use super::names::NameKind;
use super::scan::Span;
use super::value_bounds::argument;
use super::values::ValueSyntax;

/// Every value under `data:` or `stringData:` in the YAML document that says `kind: Secret`.
pub(crate) fn secret_data(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    const MAX_DISTANCE: usize = 16 << 10;
    if &text[trigger.clone()] != b"kind: Secret" || is_word(byte(text, trigger.end)) {
        return;
    }
    // kubectl sorts the keys, so `data` may come before `kind`. The search also stops at another
    // `kind`, so no text is scanned more than twice.
    let earliest = trigger.start.saturating_sub(MAX_DISTANCE);
    let is_bound = |at: &usize| {
        ["---", "kind: ", "apiVersion:"]
            .iter()
            .any(|bound| text[*at..].starts_with(bound.as_bytes()))
    };
    let mut at = (earliest..trigger.start).rev().find(is_bound).unwrap_or(earliest);
    let latest = text.len().min(trigger.end + MAX_DISTANCE);
    let is_end =
        |at: &usize| text[*at..].starts_with(b"kind: ") || text[*at..].starts_with(b"\n---");
    let text = &text[..(trigger.end..latest).find(is_end).unwrap_or(latest)];
    let mut data_column = None;
    while at < text.len() {
        let key = key_start(text, at);
        let colon = run_end(text, key, |next| is_url_safe(next) || next == b'.');
        let is_inside = data_column.is_some_and(|column| key - at > column);
        if byte(text, colon) == b':' && is_inside {
            let start = skip_blanks(text, colon + 1);
            let found = argument(text, start, NameKind::Password, ValueSyntax::Literal);
            spans.extend(found.map(|span| Span { kind: "kubernetes-secret", ..span }));
        } else if byte(text, colon) == b':' {
            data_column = is_one_of(&text[key..colon], "data stringData").then_some(key - at);
        }
        at = next_line(text, at);
    }
}

/// Skips a line's indentation, and any line number or diff sign.
fn key_start(text: &[u8], line: usize) -> usize {
    run_end(text, line, |next| !next.is_ascii_alphabetic() && !b"._\\\r\n".contains(&next))
}
