//! Reading records from standard input.

use std::fmt::{self, Display};
use std::io::{BufRead, BufReader, Read};

use base::error::{Error, ErrorExt, Result};
use base::lines::Lines;
use records::event::SCHEMA_VERSION;
use records::line::{Record, RecordHead, unknown_schema};
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use crate::keep_going;

/// Calls `visit` with each record. A line that is no record, or that `visit` rejects, is reported
/// and the rest are read. An unknown `schemaVersion` ends the run. The input may also be a JSON array
/// of records, as `daybook list --json` prints.
pub fn each_record(
    input: impl Read,
    mut visit: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    let mut input = BufReader::new(input);
    if opens_array(input.fill_buf()?) {
        return each_in_array(input, visit);
    }
    let mut lines = Lines::unlimited(input);
    while let Some(line) = lines.next_line()? {
        let bytes = line.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line.bytes).trim_ascii();
        if !bytes.is_empty() {
            let place = format_args!("input line {}", line.number);
            one_record(bytes, place, line.is_last_buffered, &mut visit)?;
        }
    }
    Ok(())
}

/// Whether text starts like an array of records, and not like a line such as `[warning] ...`.
pub fn opens_array(start: &[u8]) -> bool {
    let rest = start.trim_ascii_start().strip_prefix(b"[");
    rest.is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]))
}

fn one_record(
    line: &[u8],
    place: impl Display,
    is_last_buffered: bool,
    visit: &mut impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    let place = |error: Error| error.about(&place);
    let Some(head) = keep_going(RecordHead::of(line).map_err(place))? else { return Ok(()) };
    if let Some(version) = head.schema_version.filter(|&version| version != SCHEMA_VERSION) {
        return Err(place(unknown_schema(version)));
    }
    let record = Record { type_name: head.type_name, line, is_last_buffered };
    keep_going(visit(&record).map_err(place)).map(drop)
}

fn each_in_array(input: impl Read, mut visit: impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
    let mut json = serde_json::Deserializer::from_reader(input);
    let mut elements = Elements { visit: &mut visit, failure: None };
    let read = json.deserialize_seq(&mut elements).and_then(|()| json.end());
    if let Some(failure) = elements.failure {
        return Err(failure);
    }
    keep_going(read.map_err(|why| Error::from(why).about("the array of records"))).map(drop)
}

/// Visits an array's elements as they are read, so that memory holds only one.
struct Elements<'a> {
    visit: &'a mut dyn FnMut(&Record<'_>) -> Result<()>,
    failure: Option<Error>,
}

impl<'de> Visitor<'de> for &mut Elements<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> std::result::Result<(), A::Error> {
        for number in 1u64.. {
            let Some(element) = array.next_element::<serde_json::Value>()? else { break };
            let (line, place) = (element.to_string(), format!("input record {number}"));
            if let Err(failure) = one_record(line.as_bytes(), place, false, &mut self.visit) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
