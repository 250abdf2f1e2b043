//! Finding the end of a JSON string, and checking and undoing its escapes, 32 bytes at a time.
//!
//! Source code has an escape on every line, and a call of memchr for each costs more than it saves.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use wide::u8x32;

const CHUNK: usize = 32;

/// A bit for each position in the chunk that holds `byte`.
#[inline]
fn match_mask(chunk: &[u8; CHUNK], byte: u8) -> u32 {
    u8x32::new(*chunk).simd_eq(u8x32::splat(byte)).to_bitmask()
}

#[inline]
fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// The position after the quote that closes the string which opens at `start`.
#[inline]
pub fn string_end(json: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    while let Some(chunk) = json.get(at..)?.first_chunk() {
        let backslashes = match_mask(chunk, b'\\');
        // One backslash, with no other before it, surely escapes a quote.
        let mut quotes =
            match_mask(chunk, b'"') & !((backslashes << 1) & !(backslashes << 2) & !0b11);
        while quotes != 0 {
            let quote = at + quotes.trailing_zeros() as usize;
            if !is_escaped(json, quote) {
                return Some(quote + 1);
            }
            quotes &= quotes - 1;
        }
        at += CHUNK;
    }
    (at..json.len()).find(|&at| json[at] == b'"' && !is_escaped(json, at)).map(|at| at + 1)
}

/// The inside of the string that `json` starts with, if it fits in one chunk and has no escape.
#[inline]
pub(super) fn short_and_plain(json: &str) -> Option<&str> {
    let rest = json.strip_prefix('"')?;
    let chunk = rest.as_bytes().first_chunk()?;
    let length = (match_mask(chunk, b'"') | match_mask(chunk, b'\\')).trailing_zeros() as usize;
    if chunk.get(length) == Some(&b'"') { rest.get(..length) } else { None }
}

#[inline]
fn next_backslash(bytes: &[u8]) -> Option<usize> {
    let (chunks, tail) = bytes.as_chunks();
    for (index, chunk) in chunks.iter().enumerate() {
        let found = match_mask(chunk, b'\\');
        if found != 0 {
            return Some(index * CHUNK + found.trailing_zeros() as usize);
        }
    }
    tail.iter().position(|&byte| byte == b'\\').map(|at| chunks.len() * CHUNK + at)
}

/// Decodes a JSON string, borrowing it when it has no escapes.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let mut rest = json.strip_prefix('"')?.strip_suffix('"')?;
    let Some(mut at) = next_backslash(rest.as_bytes()) else { return Some(Cow::Borrowed(rest)) };
    let mut text = String::with_capacity(rest.len());
    loop {
        text.push_str(&rest[..at]);
        let (character, length) = unescape(&rest[at..]);
        text.push(character);
        rest = rest.get(at + length..)?;
        match next_backslash(rest.as_bytes()) {
            Some(next) => at = next,
            None => return Some(Cow::Owned(text + rest)),
        }
    }
}

/// Splits the inside of a JSON string at each `\n`. The lines stay as they are spelled.
pub fn lines(spelled: &str) -> impl Iterator<Item = &str> {
    static NEWLINE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\\n"));
    let bytes = spelled.as_bytes();
    let ends = NEWLINE.find_iter(bytes).filter(|&at| !is_escaped(bytes, at)).chain([bytes.len()]);
    ends.scan(0, |start, end| spelled.get(std::mem::replace(start, end + 2)..end))
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
/// Half a surrogate pair, which serde_json refuses, reads as U+FFFD.
#[inline]
pub fn unescape(text: &str) -> (char, usize) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    match text.as_bytes().get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\x08', 2),
        Some(b'f') => ('\x0c', 2),
        Some(b'u') => match unit(0)
            .and_then(|first| char::decode_utf16([first, unit(6).unwrap_or(0)]).next())
        {
            Some(Ok(character)) => (character, 6 * character.len_utf16()),
            Some(Err(_)) => (char::REPLACEMENT_CHARACTER, 6),
            None => ('\\', 1),
        },
        Some(&other) if other.is_ascii() => (other.into(), 2),
        _ => ('\\', 1),
    }
}

/// Whether there is no control character, and every backslash starts a valid escape or ends one.
pub(super) fn has_valid_strings(bytes: &[u8]) -> bool {
    let is_unusual = |before: u8, byte: u8| {
        let is_usual = (byte == b'n') | (byte == b't') | (byte == b'"') | (byte == b'\\');
        (byte < b' ') | ((before == b'\\') & !is_usual)
    };
    let is_valid = |at: usize| match &bytes[at..] {
        [..b' ', ..] => false,
        _ if !is_escaped(bytes, at) => true,
        [b'u', digits @ ..] => {
            digits.get(..4).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
        }
        rest => matches!(rest, [b'r' | b'b' | b'f' | b'/', ..]),
    };
    let Some((&first, rest)) = bytes.split_first() else { return false };
    let check = |from: usize, to: usize| {
        (from..to).all(|at| !is_unusual(bytes[at - 1], bytes[at]) || is_valid(at))
    };
    let chunks = bytes.as_chunks::<CHUNK>().0.iter().zip(rest.as_chunks::<CHUNK>().0);
    let body = chunks.enumerate().all(|(index, (befores, chunk))| {
        let has_unusual = befores
            .iter()
            .zip(chunk)
            .fold(false, |any, (&before, &byte)| any | is_unusual(before, byte));
        !has_unusual || check(index * CHUNK + 1, (index + 1) * CHUNK + 1)
    });
    first >= b' ' && body && check(rest.len() / CHUNK * CHUNK + 1, bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_decode_as_serde_decodes_them() {
        for json in [r#""plain""#, r#""a\n\t\"\\\/\b\f\r""#, r#""\u00e9\ud83d\ude00\\u0041é""#] {
            assert_eq!(string(json).unwrap(), serde_json::from_str::<String>(json).unwrap());
        }
        assert_eq!(string(r#""a\ud83d b\ude00""#).unwrap(), "a\u{fffd} b\u{fffd}");
    }

    #[test]
    fn only_an_escaped_newline_ends_a_line() {
        assert!(lines(r"a\nC:\\new\\\n\né\n").eq(["a", r"C:\\new\\", "", "é", ""]));
        assert!(lines("").eq([""]));
    }

    #[test]
    fn a_string_ends_in_the_same_place_wherever_the_chunks_fall() {
        for padding in 0..2 * CHUNK {
            for inside in [r#"\""#, r"\\", r#"\\\""#, r"\\\\", r#"\"\"a\\"#, ""] {
                let json = format!(r#""{}{inside}""#, "x".repeat(padding));
                let row = format!(r#"{json},"{}""#, "y".repeat(CHUNK));
                assert_eq!(string_end(row.as_bytes(), 0), Some(json.len()), "{row}");
                assert_eq!(string(&json).unwrap(), serde_json::from_str::<String>(&json).unwrap());
            }
        }
    }
}
