//! Copies an input to an output without its secrets.

use std::borrow::Cow;
use std::io::{Read, Write};

use base::error::{ErrorExt, Result};
use base::lines::Lines;

use super::scan::Span;
use super::{Redactor, StreamRedactor, has_escape, replace};

/// Text is redacted in batches of lines, since a private key, or a name and its value, can span
/// several lines.
const BATCH_BYTES: usize = 1 << 20;
/// How much of a batch is scanned again with the next, in case a secret spans the two.
const OVERLAP_BYTES: usize = 8 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// A line that is not JSON is still redacted, as text.
    JsonLines,
    Text,
}

/// Text without secrets is copied byte for byte. The output is flushed when the input pauses.
pub fn filter(
    redactor: &Redactor,
    kind: Input,
    input: impl Read,
    out: &mut impl Write,
) -> Result<()> {
    let mut records = StreamRedactor::new(redactor);
    let mut batch = Batch { redactor, bytes: Vec::new(), written: 0 };
    let mut lines = Lines::unlimited(input);
    while let Some(line) = lines.next_line()? {
        let bytes = line.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line.bytes);
        let first = bytes.trim_ascii_start().first();
        // After plain text, a quoted string on its own line is more likely code than JSON.
        let may_be_json =
            matches!(first, Some(b'{' | b'[')) || (first == Some(&b'"') && batch.bytes.is_empty());
        let text = (kind == Input::JsonLines && may_be_json).then(|| lossy(bytes));
        let clean = text.as_ref().map(|text| records.json(text, &mut |_, _| {})).transpose();
        let clean =
            clean.map_err(|error| error.about(format_args!("input line {}", line.number)))?;
        if let Some(clean) = clean.flatten() {
            batch.finish(out)?;
            out.write_all(match &clean {
                Cow::Borrowed(_) => line.bytes,
                Cow::Owned(clean) => clean.as_bytes(),
            })?;
            out.write_all(b"\n")?;
        } else {
            batch.bytes.extend_from_slice(line.bytes);
            batch.bytes.extend(line.is_finished.then_some(b'\n'));
        }
        if line.is_last_buffered || batch.bytes.len() > BATCH_BYTES {
            batch.write(out)?;
            out.flush()?;
        }
    }
    batch.finish(out)
}

/// `from_utf8_lossy` alone is several times slower on valid text.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Lines of text. The first `written` bytes are already output, and are kept as context.
struct Batch<'r> {
    redactor: &'r Redactor,
    bytes: Vec<u8>,
    written: usize,
}

impl Batch<'_> {
    fn write(&mut self, out: &mut impl Write) -> Result<()> {
        if self.written == self.bytes.len() {
            return Ok(());
        }
        let text = lossy(&self.bytes);
        let seen = lossy(&self.bytes[..self.written]).len();
        let is_new = |span: &Span| span.end > seen;
        let clip =
            |span: Span| Span::new(span.start.saturating_sub(seen)..span.end - seen, span.kind);
        let spans: Vec<Span> =
            self.redactor.find(&text).into_iter().filter(is_new).map(clip).collect();
        let has_secret_behind_escapes = || {
            has_escape(&text[seen..]) && matches!(self.redactor.text(&text[seen..]), Cow::Owned(_))
        };
        if spans.is_empty() && !has_secret_behind_escapes() {
            out.write_all(&self.bytes[self.written..])?;
        } else {
            let clean = replace(&text[seen..], &spans, &mut |_, _| {});
            out.write_all(self.redactor.text(&clean).as_bytes())?;
        }
        self.bytes.drain(..self.bytes.len().saturating_sub(OVERLAP_BYTES));
        self.written = self.bytes.len();
        Ok(())
    }

    fn finish(&mut self, out: &mut impl Write) -> Result<()> {
        self.write(out)?;
        self.bytes.clear();
        self.written = 0;
        Ok(())
    }
}
