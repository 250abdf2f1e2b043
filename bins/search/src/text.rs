//! A document's text, in the form in which a query is looked for in it.

use std::borrow::Cow;

use base::folding::Folding;
use library::document::{Document, Kind};

/// The length of a commit id as git abbreviates it, at least.
pub const SHORT_COMMIT_ID_LENGTH: usize = 7;
/// A longer line is not one of `git log`.
const MAX_LOG_LINE_BYTES: usize = 200;

pub struct Text<'a> {
    /// Folded, with ASCII letters in their own case.
    pub cased: Cow<'a, [u8]>,
    /// The same in lower case. Searching this is faster than ignoring case.
    pub lowered: &'a [u8],
    is_output: bool,
}

impl<'a> Text<'a> {
    /// With no folding the text is for a pattern, which needs no `lowered`.
    pub fn new(
        document: &'a Document<'_>,
        folding: Option<Folding>,
        buffer: &'a mut Vec<u8>,
    ) -> Self {
        let is_output = document.kind == Kind::Output;
        let Some(folding) = folding else {
            return Self { cased: Cow::Borrowed(&document.text), lowered: &[], is_output };
        };
        let mut cased = Cow::Borrowed(&*document.text);
        if !lower_into(&cased, buffer)
            && let Cow::Owned(folded) = folding.apply(&document.text)
        {
            lower_into(&folded, buffer);
            cased = Cow::Owned(folded);
        }
        let lowered = &buffer[..cased.len()];
        Self { cased, lowered, is_output }
    }

    /// Whether a word, or a part of an identifier, starts or ends here.
    pub fn is_boundary(&self, at: usize) -> bool {
        let text = &self.cased;
        match (at.checked_sub(1).and_then(|before| text.get(before)), text.get(at)) {
            (Some(before), Some(after))
                if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() =>
            {
                let is_camel_case_start = before.is_ascii_lowercase()
                    || text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                after.is_ascii_uppercase() && is_camel_case_start
            }
            _ => true,
        }
    }

    /// Where the letters that follow `at` end.
    pub fn word_end(&self, at: usize) -> usize {
        (at..).find(|&end| self.is_boundary(end)).unwrap_or(at)
    }

    /// Whether this place is in a commit's subject as `git log` prints it, or in the title of a pull
    /// request as `gh` does. Later sessions print those too, so they say little about this one.
    pub fn is_in_listing(&self, at: usize) -> bool {
        if !self.is_output {
            return false;
        }
        let earliest = at.saturating_sub(MAX_LOG_LINE_BYTES);
        let before = &self.cased[earliest..at];
        if let Some(quote) = memchr::memrchr(b'"', before)
            && before[..quote].trim_ascii_end().ends_with(br#""title":"#)
        {
            return true;
        }
        let start = match memchr::memrchr(b'\n', before) {
            Some(newline) => earliest + newline + 1,
            None if earliest == 0 => 0,
            None => return false,
        };
        let line = &self.cased[start..];
        let number = line.iter().take(8).take_while(|byte| byte.is_ascii_digit()).count();
        if line.starts_with(b"title:\t") || (number > 0 && is_row_of_table(&line[number..])) {
            return true;
        }
        let graph = line.iter().take(40).take_while(|byte| b"*|/\\ ".contains(byte)).count();
        // The long format indents the message, below the date and an empty line.
        let is_long_format = graph == 4
            && self.cased[..start].strip_suffix(b"\n\n").is_some_and(|before| {
                let header = before.rsplitn(2, |&byte| byte == b'\n').next();
                header.is_some_and(|header| header.starts_with(b"Date: "))
            });
        let line = &line[graph..];
        let digits = hex_length(line);
        is_long_format || (digits >= SHORT_COMMIT_ID_LENGTH && line.get(digits) == Some(&b' '))
    }
}

/// Whether a line goes on with tab-separated columns. Numbered lines of code have only indentation.
fn is_row_of_table(rest: &[u8]) -> bool {
    let line = rest.iter().take(MAX_LOG_LINE_BYTES).take_while(|&&byte| byte != b'\n').count();
    let mut columns = rest[..line].split(|&byte| byte == b'\t');
    columns.next() == Some(b"") && columns.filter(|column| !column.is_empty()).count() >= 3
}

/// Copies a text to the start of `buffer`, in lower case. It returns whether the text is ASCII, which
/// costs nothing in the same pass.
fn lower_into(text: &[u8], buffer: &mut Vec<u8>) -> bool {
    if buffer.len() < text.len() {
        buffer.resize(text.len(), 0);
    }
    let mut bits = 0;
    for (lower, byte) in buffer.iter_mut().zip(text) {
        *lower = byte.to_ascii_lowercase();
        bits |= byte;
    }
    bits.is_ascii()
}

/// How many hexadecimal digits a text starts with.
pub fn hex_length(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count()
}
