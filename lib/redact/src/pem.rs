//! Private keys in PEM format, even if their lines are numbered, quoted, escaped or truncated.

use std::ops::Range;

use super::bytes::*;
use super::scan::Span;
use super::values::is_random;

/// The most bytes between two lines of a key, such as a path from grep or an encrypted key's
/// headers.
const MAX_GAP: usize = 256;
/// Keys are wrapped at 64 columns or more, and the words of a path are shorter than this.
const MIN_KEY_LINE: usize = 40;
/// How far back to look for the start of a key that has only an END line.
const MAX_KEY_BYTES: usize = 16 << 10;

pub(crate) fn private_key(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let Some((boundary_line, is_begin)) = boundary_line(text, trigger) else { return };
    let key = if is_begin {
        end_of_key(text, boundary_line.end).map(|end| boundary_line.start..end)
    } else {
        start_of_key(text, boundary_line.start).map(|start| start..boundary_line.end)
    };
    spans.extend(key.map(|key| Span::new(key, "private-key")));
}

/// The BEGIN or END line around the words `PRIVATE KEY`, and whether it is BEGIN.
fn boundary_line(text: &[u8], words: Range<usize>) -> Option<(Range<usize>, bool)> {
    let is_label = |next: u8| next.is_ascii_uppercase() || next.is_ascii_digit() || next == b' ';
    let label = run_start(text, words.start, 32, is_label);
    let label_end = run_end(within(text, words.end, 8), words.end, is_label);
    let start = run_start(text, label, 5, |next| next == b'-');
    let end = run_end(within(text, label_end, 5), label_end, |next| next == b'-');
    let name = text[label..words.end].trim_ascii_start();
    let is_begin = name.starts_with(b"BEGIN ");
    (start < label && (is_begin || name.starts_with(b"END "))).then_some((start..end, is_begin))
}

fn is_key_line(run: &[u8]) -> bool {
    // An OpenSSH key starts with many zero bytes, which base64 writes as `A`.
    run.len() >= MIN_KEY_LINE
        && (is_random(run) || contains(run, "AAAA") || run.starts_with(b"MII"))
}

/// Scans forward from BEGIN. `None` if no key follows, as in code that only mentions the line.
fn end_of_key(text: &[u8], mut at: usize) -> Option<usize> {
    let mut end = None;
    let mut last = at;
    let mut is_only_base64 = true;
    let mut has_body = false;
    while at < text.len().min(last + MAX_GAP) {
        if text[at..].starts_with(b"-----BEGIN") {
            break;
        }
        if text[at..].starts_with(b"-----END") {
            let label = run_end(within(text, at, 48), at + 5, |next| {
                next.is_ascii_uppercase() || next == b' '
            });
            let close = run_end(within(text, label, 5), label, |next| next == b'-');
            return (end.is_some() || (has_body && is_only_base64)).then_some(close);
        }
        let run = &text[at..run_end(text, at, is_base64)];
        let next = at + run.len();
        // The last line of a truncated key is short.
        let is_truncated_line =
            run.len() >= 8 && at - last <= 24 && (is_random(run) || run.starts_with(b"MII"));
        if is_key_line(run) || is_truncated_line {
            (end, last) = (Some(next), next);
        }
        has_body |= run.len() >= 6;
        let step = line_break_length(text, next);
        is_only_base64 &= step > 0 || b" \t-".contains(&byte(text, next));
        at = if run.is_empty() { next + step.max(1) } else { next };
    }
    end
}

/// Scans backward from an END whose BEGIN was cut off.
fn start_of_key(text: &[u8], boundary_line: usize) -> Option<usize> {
    let mut start = None;
    let mut at = boundary_line;
    let earliest = boundary_line.saturating_sub(MAX_KEY_BYTES);
    while at > earliest.max(start.unwrap_or(boundary_line).saturating_sub(MAX_GAP)) {
        if text[..at].ends_with(b"-----") || text[..at].ends_with(b"PRIVATE KEY") {
            break;
        }
        let run = run_start(text, at, MAX_KEY_BYTES, is_base64);
        let is_last_line = start.is_none()
            && boundary_line - at <= 24
            && at - run >= 16
            && is_random(&text[run..at]);
        if is_key_line(&text[run..at]) || is_last_line {
            // The letter of an escaped line break stays with its backslash.
            start = Some(run + usize::from(before(text, run) == b'\\'));
        }
        at = run.min(at - 1);
    }
    start
}
