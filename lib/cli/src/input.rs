//! Reading records from standard input.

use std::io::Read;

use base::error::{Error, ErrorExt, Result};
use base::lines::Lines;
use records::event::SCHEMA_VERSION;
use records::line::{Lead, Record, unknown_schema};

use crate::keep_going;

/// Calls `visit` with each record. A line that is no record, or that `visit` rejects, is reported
/// and the rest are read. An unknown `schemaVersion` ends the run.
pub fn each_record(
    input: impl Read,
    mut visit: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::unlimited(input);
    while let Some(line) = lines.next_line()? {
        let bytes = line.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line.bytes).trim_ascii();
        if bytes.is_empty() {
            continue;
        }
        let place = |error: Error| error.about(format_args!("input line {}", line.number));
        let Some(lead) = keep_going(Lead::of(bytes).map_err(place))? else { continue };
        if let Some(version) = lead.schema_version.filter(|&version| version != SCHEMA_VERSION) {
            return Err(place(unknown_schema(version)));
        }
        let record = Record {
            type_name: lead.type_name,
            line: bytes,
            is_last_buffered: line.is_last_buffered,
        };
        keep_going(visit(&record).map_err(place))?;
    }
    Ok(())
}
