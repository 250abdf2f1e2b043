//! Checks a stream or a JSON export, and spools it as one JSONL source for each session.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use base::content::{Content, ContentExt};
use base::error::{Error, ErrorExt, Result};
use base::lines::{Lines, write_line};
use records::event::SCHEMA_VERSION;
use records::line::unknown_schema;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::validate::{Checked, Validator};
use crate::Head;
use crate::reading::items::find_item;
use crate::source::{Bytes, Open, SourceFile, TRANSCRIPT};

/// Whether a file is one of `daybook export --format json`, however it has been indented or sorted.
pub(crate) fn is_document(head: &Head) -> bool {
    let start = head.bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
    let opens_with = |opening: &str| start.clone().take(opening.len()).eq(opening.bytes());
    let own_header =
        |text: &str| (super::is_own_event(text)? && text.contains("\"children\"")).then_some(());
    opens_with(r#"{"format":"daybook","#)
        || (opens_with("{")
            && head.find_row(super::is_own_event) != Some(true)
            && find_item(head, own_header).is_some())
}

pub(crate) fn sessions(file: &SourceFile, head: &Head) -> Result<Vec<SourceFile>> {
    let mut splitter = Splitter::new()?;
    let reader = BufReader::new(file.open_text()?);
    if is_document(head) {
        let mut document = serde_json::Deserializer::from_reader(reader);
        document.deserialize_map(Document(&mut splitter))?;
        document.end()?;
    } else {
        let mut lines = Lines::unlimited(reader);
        while let Some(line) = lines.next_line()? {
            splitter
                .add(line.bytes.trim_ascii())
                .map_err(|error| error.about(format_args!("line {}", line.number)))?;
        }
    }
    splitter.finish(&file.path)
}

pub(crate) struct Splitter {
    spool: BufWriter<File>,
    validator: Validator,
    written: u64,
    sessions: Vec<Range<u64>>,
}

impl Splitter {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            spool: BufWriter::new(tempfile::tempfile()?),
            validator: Validator::default(),
            written: 0,
            sessions: Vec::new(),
        })
    }

    pub(crate) fn add(&mut self, line: &[u8]) -> Result<()> {
        let checked = if line.is_empty() { Checked::Other } else { self.validator.check(line)? };
        if checked != Checked::Other {
            write_line(&mut self.spool, line)?;
            self.written += line.len() as u64 + 1;
        }
        if checked == Checked::End {
            self.sessions.push(self.sessions.last().map_or(0, |last| last.end)..self.written);
        }
        Ok(())
    }

    pub(crate) fn finish(self, path: &Path) -> Result<Vec<SourceFile>> {
        self.validator.finish()?;
        if self.sessions.is_empty() {
            return Err(Error::new("there are no events"));
        }
        let file = Arc::new(self.spool.into_inner().map_err(io::IntoInnerError::into_error)?);
        let source = |range| {
            let bytes = Bytes::Elsewhere(Arc::new(Slice { file: Arc::clone(&file), range }));
            SourceFile { name: TRANSCRIPT.to_owned(), path: path.to_owned(), bytes }
        };
        Ok(self.sessions.into_iter().map(source).collect())
    }
}

#[derive(Debug, Clone)]
struct Slice {
    file: Arc<File>,
    range: Range<u64>,
}

impl Open for Slice {
    fn open(&self) -> Result<Box<dyn Read>> {
        Ok(Box::new(self.clone().take(self.range.end - self.range.start)))
    }
}

impl Read for Slice {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.range.start)?;
        self.range.start += count as u64;
        Ok(count)
    }
}

/// Reads a JSON export, and its `events`, one event at a time.
struct Document<'a>(&'a mut Splitter);

impl<'de> DeserializeSeed<'de> for Document<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, events: D) -> std::result::Result<(), D::Error> {
        events.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an export with a list of events")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> std::result::Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "events" => fields.next_value_seed(Document(self.0))?,
                "schemaVersion" => match fields.next_value()? {
                    SCHEMA_VERSION => {}
                    other => return Err(de::Error::custom(unknown_schema(other))),
                },
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> std::result::Result<(), A::Error> {
        while let Some(event) = events.next_element::<Box<RawValue>>()? {
            self.0.add(Content::raw(&event).json().as_bytes()).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
