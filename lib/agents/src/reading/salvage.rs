//! Getting rows out of a damaged line: crashes leave NUL bytes, cut rows and missing newlines.

use std::borrow::Cow;
use std::sync::LazyLock;

use base::json;
use memchr::memmem::Finder;

/// How many passes over a line the search for rows may cost. Without a bound it could be quadratic.
const MAX_PASSES: usize = 32;

static UNICODE_ESCAPE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\\u"));

/// Part of a line: a whole JSON object, or what lies between such objects.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Piece<'a> {
    pub text: &'a str,
    pub is_whole: bool,
}

impl Piece<'_> {
    pub(crate) fn is_row_start(&self) -> bool {
        !self.is_whole && self.text.starts_with('{')
    }
}

/// A line as valid UTF-8 with no lone surrogate escapes, and what had to be repaired.
pub(crate) fn clean(line: &[u8]) -> (Cow<'_, str>, Option<&'static str>) {
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii();
    let (text, fault) = match simdutf8::basic::from_utf8(line) {
        Ok(text) => (Cow::Borrowed(text), None),
        Err(_) => {
            (String::from_utf8_lossy(line), Some("bytes that are not UTF-8 were read as U+FFFD"))
        }
    };
    let halves = lone_surrogates(&text);
    if halves.is_empty() {
        return (text, fault);
    }
    let mut text = text.into_owned();
    for at in halves {
        text.replace_range(at..at + 6, "\\ufffd");
    }
    (Cow::Owned(text), Some("half a surrogate pair was read as U+FFFD"))
}

fn lone_surrogates(text: &str) -> Vec<usize> {
    let mut halves = Vec::new();
    let mut resume = 0;
    for at in UNICODE_ESCAPE.find_iter(text.as_bytes()) {
        let is_surrogate = matches!(text.as_bytes().get(at + 2), Some(b'd' | b'D'));
        let is_escaped =
            || text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        if at < resume || !is_surrogate || is_escaped() {
            continue;
        }
        let (character, length) = json::unescape(&text[at..]);
        if character == char::REPLACEMENT_CHARACTER {
            halves.push(at);
        }
        resume = at + length;
    }
    halves
}

/// Splits a line that is not one row.
pub(crate) fn split(line: &str) -> Vec<Piece<'_>> {
    let is_filler = |c: char| c == '\0' || c == '\u{feff}' || c.is_ascii_whitespace();
    let mut pieces = Vec::new();
    let mut budget = MAX_PASSES * line.len();
    let (mut unread, mut at) = (0, 0);
    let mut push = |range: std::ops::Range<usize>, is_whole: bool| {
        let text = line[range].trim_matches(is_filler);
        if !text.is_empty() {
            pieces.push(Piece { text, is_whole });
        }
    };
    while let Some(start) = memchr::memchr(b'{', &line.as_bytes()[at..]).map(|found| at + found) {
        let rest = &line[start..];
        let length = json::value_length(rest);
        let cost = length.unwrap_or_else(|error_at| error_at).max(1);
        let Some(left) = budget.checked_sub(cost) else { break };
        budget = left;
        // An object inside a cut row is followed by its parent's punctuation; a row is not.
        let stands_alone = |&length: &usize| {
            let follows_a_row = line[unread..start].chars().all(is_filler);
            let is_nested = rest[length..].trim_start().starts_with([',', '}', ']']);
            rest[..length].contains('"') && (follows_a_row || !is_nested)
        };
        match length.ok().filter(stands_alone) {
            Some(length) => {
                push(unread..start, false);
                push(start..start + length, true);
                (unread, at) = (start + length, start + length);
            }
            None => at = start + 1,
        }
    }
    push(unread..line.len(), false);
    pieces
}

/// What was wrong with a line that `split` made these pieces of.
pub(crate) fn describe(line: &str, pieces: &[Piece<'_>]) -> &'static str {
    match pieces.iter().filter(|piece| piece.is_whole).count() {
        0 if pieces.iter().any(Piece::is_row_start) => "a row is cut off or is not valid JSON",
        0 => "the line is not a JSON row",
        whole if whole < pieces.len() => "a row is cut off; the rest of the line was read",
        _ if line.contains('\0') => "NUL bytes were skipped",
        _ => "rows have no newline between them; all were read",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole_rows(line: &str) -> Vec<&str> {
        split(line).into_iter().filter(|piece| piece.is_whole).map(|piece| piece.text).collect()
    }

    #[test]
    fn rows_are_found_after_every_possible_cut() {
        let cut = r#"{"a":{"b":[{"c":"{\"d\":1}"},{"e":2}],"f":"é"},"g":1}"#;
        let next = r#"{"type":"user","m":{"n":1}}"#;
        for end in (1..cut.len()).filter(|&end| cut.is_char_boundary(end)) {
            let line = format!("{}{next}", &cut[..end]);
            assert_eq!(whole_rows(&line).last(), Some(&next), "{line}");
        }
    }

    #[test]
    fn nul_bytes_and_missing_newlines_separate_rows() {
        assert_eq!(
            whole_rows("\0\0{\"a\":1}{\"b\":2}\0 {\"c\":3}"),
            [r#"{"a":1}"#, r#"{"b":2}"#, r#"{"c":3}"#]
        );
    }

    #[test]
    fn only_real_halves_of_surrogate_pairs_are_replaced() {
        let (text, fault) = clean(br#"{"a":"\ud83d\ude00 \\ud83d \ud83d \ude00"}"#);
        assert_eq!(text, r#"{"a":"\ud83d\ude00 \\ud83d \ufffd \ufffd"}"#);
        assert!(fault.is_some());
    }
}
