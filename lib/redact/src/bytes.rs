//! Byte-level helpers that the scanners share. None of them panics past the end of the text.

/// The byte at `at`, or 0 outside the text.
pub(crate) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0 at the start.
pub(crate) fn before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

pub(crate) fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The text cut `reach` bytes after `at`. A scanner that may find nothing looks no further than
/// this, which keeps the whole scan linear.
pub(crate) fn within(text: &[u8], at: usize, reach: usize) -> &[u8] {
    &text[..text.len().min(at + reach)]
}

/// The end of the run of bytes from `at` that pass the test.
pub(crate) fn run_end(text: &[u8], at: usize, test: impl Fn(u8) -> bool) -> usize {
    at + rest(text, at).iter().take_while(|&&next| test(next)).count()
}

/// The start of the run of at most `reach` bytes before `at` that pass the test.
pub(crate) fn run_start(text: &[u8], at: usize, reach: usize, test: impl Fn(u8) -> bool) -> usize {
    at - text[..at].iter().rev().take(reach).take_while(|&&next| test(next)).count()
}

pub(crate) fn skip_blanks(text: &[u8], at: usize) -> usize {
    run_end(within(text, at, 80), at, is_blank)
}

/// Whether `word` is at `at`, ignoring ASCII case.
pub(crate) fn has_at(text: &[u8], at: usize, word: &str) -> bool {
    text.get(at..at + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
}

pub(crate) fn ends_with(text: &[u8], word: &str) -> bool {
    text.len().checked_sub(word.len()).is_some_and(|at| has_at(text, at, word))
}

pub(crate) fn contains(text: &[u8], word: &str) -> bool {
    (0..text.len()).any(|at| has_at(text, at, word))
}

/// Whether the text is in a space-separated list of words, ignoring ASCII case.
pub(crate) fn is_one_of(text: &[u8], words: &str) -> bool {
    words.as_bytes().split(|&next| next == b' ').any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether a word may start at `at`. The end of an escape (`\n`, `%20`, a colour code) counts as a
/// word boundary.
pub(crate) fn starts_word(text: &[u8], at: usize) -> bool {
    match &text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', b'0'..=b'7', last] if last.is_ascii_hexdigit() => true,
        [.., b'm'] => {
            let colour = run_start(text, at - 1, 16, |next| next.is_ascii_digit() || next == b';');
            before(text, colour) == b'['
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// The length of the line break at `at`, or 0 if there is none. It may be escaped several times.
pub(crate) fn line_break_length(text: &[u8], at: usize) -> usize {
    let letter = run_end(within(text, at, 8), at, |next| next == b'\\');
    match byte(text, letter) {
        b'\n' | b'\r' if letter == at => 1,
        b'n' | b'r' if letter > at => letter + 1 - at,
        _ => 0,
    }
}

pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    (at..text.len()).find(|&end| line_break_length(text, end) > 0).unwrap_or(text.len())
}

/// The start of the line after the one that holds `at`.
pub(crate) fn next_line(text: &[u8], at: usize) -> usize {
    let end = line_end(text, at);
    let next = end + line_break_length(text, end);
    let is_return = matches!(before(text, next), b'\r' | b'r');
    if is_return { next + line_break_length(text, next) } else { next }
}

/// The length of the quote at `at` with the backslashes that escape it, or 0 if there is none.
pub(crate) fn quote_length(text: &[u8], at: usize) -> usize {
    let mark = run_end(within(text, at, 7), at, |next| next == b'\\');
    if is_quote(byte(text, mark)) { mark + 1 - at } else { 0 }
}

pub(crate) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn is_url_safe(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}

pub(crate) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The last 64 bytes of a JSON key, which are all that the rules use. The limit matters because the
/// key is read again for each item of an array.
pub(crate) fn key_suffix(key: &str) -> &str {
    key.get(key.len().saturating_sub(64)..).unwrap_or(" ")
}
