//! Private keys in PEM armour, however their lines were numbered, quoted, escaped or cut.

use std::ops::Range;

use super::bytes::*;
use super::scan::Span;
use super::values::is_random;

/// The most that lies between two lines of a key: a path from grep, or an encrypted key's headers.
const LONGEST_GAP: usize = 256;
/// Keys are wrapped at 64 or more, and the words of a path are shorter than this.
const SHORTEST_LINE: usize = 40;
/// How far back the start of a key is sought when only its end is marked.
const LONGEST_KEY: usize = 16 << 10;

pub fn private_key(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let Some((armour, is_begin)) = armour(text, trigger) else { return };
    let key = if is_begin {
        end_of_key(text, armour.end).map(|end| armour.start..end)
    } else {
        start_of_key(text, armour.start).map(|start| start..armour.end)
    };
    spans.extend(key.map(|key| Span::new(key, "private-key")));
}

/// The BEGIN or END line around the words `PRIVATE KEY`, and whether it is the first.
fn armour(text: &[u8], words: Range<usize>) -> Option<(Range<usize>, bool)> {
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
    // Much of an OpenSSH key's head is zeros, which are written as A.
    run.len() >= SHORTEST_LINE
        && (is_random(run) || contains(run, "AAAA") || run.starts_with(b"MII"))
}

/// Reads on from BEGIN. Code that only names the armour has no key after it.
fn end_of_key(text: &[u8], mut at: usize) -> Option<usize> {
    let mut end = None;
    let mut last = at;
    let mut is_only_base64 = true;
    let mut has_body = false;
    while at < text.len().min(last + LONGEST_GAP) {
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
        // The line where a key was cut off is short.
        let is_stub =
            run.len() >= 8 && at - last <= 24 && (is_random(run) || run.starts_with(b"MII"));
        if is_key_line(run) || is_stub {
            (end, last) = (Some(next), next);
        }
        has_body |= run.len() >= 6;
        let step = line_break(text, next);
        is_only_base64 &= step > 0 || b" \t-".contains(&byte(text, next));
        at = if run.is_empty() { next + step.max(1) } else { next };
    }
    end
}

/// Reads back from an END whose BEGIN was cut off.
fn start_of_key(text: &[u8], armour: usize) -> Option<usize> {
    let mut start = None;
    let mut at = armour;
    let front = armour.saturating_sub(LONGEST_KEY);
    while at > front.max(start.unwrap_or(armour).saturating_sub(LONGEST_GAP)) {
        if text[..at].ends_with(b"-----") || text[..at].ends_with(b"PRIVATE KEY") {
            break;
        }
        let run = run_start(text, at, LONGEST_KEY, is_base64);
        let is_last_line =
            start.is_none() && armour - at <= 24 && at - run >= 16 && is_random(&text[run..at]);
        if is_key_line(&text[run..at]) || is_last_line {
            // The letter of an escaped line break stays with its backslash.
            start = Some(run + usize::from(before(text, run) == b'\\'));
        }
        at = run.min(at - 1);
    }
    start
}
