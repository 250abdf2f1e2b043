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
        let cased = folding.apply(&document.text);
        buffer.clear();
        buffer.extend(cased.iter().map(u8::to_ascii_lowercase));
        Self { cased, lowered: buffer, is_output }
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

    /// Whether this place is in a line of `git log`. Every later session prints that line too, so
    /// it says little about this one.
    pub fn is_in_git_log(&self, at: usize) -> bool {
        if !self.is_output {
            return false;
        }
        let earliest = at.saturating_sub(MAX_LOG_LINE_BYTES);
        let start = match memchr::memrchr(b'\n', &self.cased[earliest..at]) {
            Some(newline) => earliest + newline + 1,
            None if earliest == 0 => 0,
            None => return false,
        };
        let line = &self.cased[start..];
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

/// How many hexadecimal digits a text starts with.
pub fn hex_length(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count()
}
