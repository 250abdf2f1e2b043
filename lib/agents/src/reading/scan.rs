//! Finding where the values of a JSON document begin and end. It does not validate them.

use std::io::{self, BufRead, Write};
use std::ops::ControlFlow;

use base::error::Result;
use base::lines::MAX_LINE;

/// With an event around it, a row this deep is still within what JSON parsers take.
pub(crate) const MAX_DEPTH: usize = 100;
/// How the comments and code fences that people leave in JSON begin. They run to the end of the line.
pub(crate) const COMMENT_STARTS: &[u8] = b"/#`";
/// The keys under which a document holds its rows.
const LIST_KEYS: [&[u8]; 3] = [b"\"messages\"", b"\"events\"", b"\"requests\""];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Row,
    /// The fields that precede a list.
    LeadingFields,
    /// An object that has a list, without the list.
    Fields,
    /// The start of a value that the end of the file cut off.
    Cut,
}

pub(crate) struct Item<'a> {
    pub kind: Kind,
    pub line: u64,
    pub bytes: &'a [u8],
}

type Visit<'a, T> = &'a mut dyn FnMut(Item<'_>) -> Option<T>;

/// Calls `visit` with each item until it returns `Some`.
pub(crate) fn scan<T>(input: impl BufRead, visit: Visit<'_, T>) -> Result<Option<T>> {
    let mut scanner = Scanner { input, line: 1 };
    while let Some(byte) = scanner.peek()? {
        let answer = match byte {
            b'[' => scanner.list(visit)?,
            b'{' => scanner.object(visit)?,
            _ => scanner.item(visit)?,
        };
        if answer.is_some() {
            return Ok(answer);
        }
    }
    Ok(None)
}

struct Scanner<R> {
    input: R,
    line: u64,
}

impl<R: BufRead> Scanner<R> {
    /// The first byte of the next key or value.
    fn peek(&mut self) -> Result<Option<u8>> {
        while let Some(&byte) = self.input.fill_buf()?.first() {
            if COMMENT_STARTS.contains(&byte) {
                self.input.skip_until(b'\n')?;
                self.line += 1;
                continue;
            }
            if !(byte.is_ascii_whitespace() || b",:\0".contains(&byte)) {
                return Ok(Some(byte));
            }
            self.line += u64::from(byte == b'\n');
            self.input.consume(1);
        }
        Ok(None)
    }

    /// Appends the next value, and says whether it was all there.
    fn value(&mut self, text: &mut Vec<u8>) -> Result<bool> {
        let mut nesting = Nesting::default();
        loop {
            let bytes = self.input.fill_buf()?;
            if bytes.is_empty() {
                return Ok(false);
            }
            let end = nesting.end_in(bytes);
            let taken = &bytes[..end.unwrap_or(bytes.len())];
            self.line += memchr::memchr_iter(b'\n', taken).count() as u64;
            if text.len() <= MAX_LINE {
                text.extend_from_slice(taken);
            }
            let count = taken.len();
            self.input.consume(count);
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    fn item<T>(&mut self, visit: Visit<'_, T>) -> Result<Option<T>> {
        let (line, mut bytes) = (self.line, Vec::new());
        let kind = if self.value(&mut bytes)? { Kind::Row } else { Kind::Cut };
        Ok(visit(Item { kind, line, bytes: &bytes }))
    }

    fn list<T>(&mut self, visit: Visit<'_, T>) -> Result<Option<T>> {
        self.input.consume(1);
        let mut next = self.peek()?;
        while next != Some(b']') {
            let mut is_cut = false;
            let answer = self.item(&mut |item| {
                is_cut = item.kind == Kind::Cut;
                visit(item)
            })?;
            if answer.is_some() || is_cut {
                return Ok(answer);
            }
            next = self.peek()?;
        }
        self.input.consume(1);
        Ok(None)
    }

    fn object<T>(&mut self, visit: Visit<'_, T>) -> Result<Option<T>> {
        let (line, mut kind, mut fields) = (self.line, Kind::Row, b"{".to_vec());
        self.input.consume(1);
        while self.peek()?.is_some_and(|byte| byte != b'}') {
            let (before, mut key) = (fields.len(), Vec::new());
            self.value(&mut key)?;
            if self.peek()? == Some(b'[')
                && LIST_KEYS.iter().any(|name| name.eq_ignore_ascii_case(&key))
            {
                kind = Kind::Fields;
                // What precedes a list may tell the format, and the list may be too long to wait for.
                let so_far = [&fields[..], b"}"].concat();
                let mut answer = visit(Item { kind: Kind::LeadingFields, line, bytes: &so_far });
                if answer.is_none() {
                    answer = self.list(visit)?;
                }
                if answer.is_some() {
                    return Ok(answer);
                }
                continue;
            }
            fields.extend([if before > 1 { &b","[..] } else { b"" }, &key, b":"].concat());
            if !self.value(&mut fields)? && kind == Kind::Fields {
                fields.truncate(before);
            }
        }
        match self.peek()? {
            Some(_) => self.input.consume(1),
            None if kind == Kind::Row => kind = Kind::Cut,
            None => {}
        }
        if kind != Kind::Cut {
            fields.push(b'}');
        }
        Ok(visit(Item { kind, line, bytes: &fields }))
    }
}

/// The scanner's state inside a value.
#[derive(Default)]
struct Nesting {
    depth: usize,
    has_begun: bool,
    is_in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    /// Where in these next bytes the value ends.
    fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.is_in_string && !self.is_escaped {
                at += memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..])?;
            }
            if let ControlFlow::Break(includes_byte) = self.take(*bytes.get(at)?) {
                return Some(at + usize::from(includes_byte));
            }
            at += 1;
        }
    }

    /// Breaks at the end of the value, with whether this byte is still part of it.
    fn take(&mut self, byte: u8) -> ControlFlow<bool> {
        let has_begun = std::mem::replace(&mut self.has_begun, true);
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' if self.is_in_string => self.is_escaped = true,
            // No string holds a newline, so a lost quote costs only its own item.
            b'"' | b'\n' if self.is_in_string => self.is_in_string = false,
            _ if self.is_in_string => {}
            b',' | b']' | b'}' | b'{' | b'\r' | b'\n' if has_begun && self.depth == 0 => {
                return ControlFlow::Break(false);
            }
            b'"' => self.is_in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => return ControlFlow::Continue(()),
        }
        if self.depth == 0 && !self.is_in_string {
            return ControlFlow::Break(true);
        }
        ControlFlow::Continue(())
    }
}

pub(crate) fn is_too_deep(json: &[u8]) -> bool {
    let mut nesting = Nesting::default();
    memchr::memchr2_iter(b'{', b'[', json).nth(MAX_DEPTH).is_some()
        && json.iter().any(|&byte| {
            let _ = nesting.take(byte);
            nesting.depth > MAX_DEPTH
        })
}

/// Writes valid JSON without the space between its values, so on one line.
pub(crate) fn write_compact(json: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut rest = json;
    while !rest.is_empty() {
        let (between, string) = rest.split_at(memchr::memchr(b'"', rest).unwrap_or(rest.len()));
        between.split(u8::is_ascii_whitespace).try_for_each(|word| out.write_all(word))?;
        let length = Nesting::default().end_in(string).unwrap_or(string.len());
        out.write_all(&string[..length])?;
        rest = &string[length..];
    }
    Ok(())
}
