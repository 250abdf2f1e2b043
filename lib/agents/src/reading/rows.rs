//! Reading a JSONL transcript row by row, including damaged lines.

use base::error::{Error, Result};
use base::lines::{Lines, MAX_LINE};

use super::salvage;
use crate::Emitter;
use crate::source::SourceFile;

const HUGE_ROW_BYTES: usize = 4 << 20;

/// The text of one row. It starts with `{`, but may prove not to be JSON.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row<'a> {
    pub line: u64,
    pub text: &'a str,
}

/// Why a row was not read. `?` on a parse gives the first, and on an emit the second.
#[derive(Debug)]
pub(crate) enum RowError {
    NotJson,
    Fatal(Error),
}

impl From<serde_json::Error> for RowError {
    fn from(_: serde_json::Error) -> Self {
        Self::NotJson
    }
}

impl From<Error> for RowError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// Calls `visit` with each row, numbered from `lines_before + 1`, and returns the last number.
///
/// `visit` must parse the row before it does anything else. If that fails, it is called again with
/// each row that can be salvaged from the line, so a valid line is parsed only once.
pub(crate) fn each_row(
    file: &SourceFile,
    lines_before: u64,
    out: &mut Emitter<'_>,
    mut visit: impl FnMut(&Row<'_>, &mut Emitter<'_>) -> std::result::Result<(), RowError>,
) -> Result<u64> {
    let mut lines = Lines::new(file.open_text()?);
    let mut number = lines_before;
    while let Some(line) = lines.next_line()? {
        number = lines_before + line.number;
        if line.is_too_long {
            let limit = MAX_LINE >> 20;
            out.report(
                &file.path,
                line.number,
                format!("a line of over {limit} MiB is kept but not parsed"),
            );
            out.emit_unreadable(number, "")?;
            continue;
        }
        let (text, mut fault) = salvage::clean(line.bytes);
        let is_huge = text.len() > HUGE_ROW_BYTES;
        out.delay_events(is_huge)?;
        let mut read =
            |text: &str, out: &mut Emitter<'_>| match visit(&Row { line: number, text }, out) {
                Ok(()) => Ok(true),
                Err(RowError::NotJson) => Ok(false),
                Err(RowError::Fatal(error)) => Err(error),
            };
        if !(text.is_empty() || text.starts_with('{') && read(&text, out)?) {
            let pieces = salvage::split(&text);
            // The agent is still writing an unfinished last row: it is not damage, and gives no event yet.
            let is_in_progress =
                |piece: &salvage::Piece<'_>| !line.is_finished && piece.is_row_start();
            let finished = pieces.len() - usize::from(pieces.last().is_some_and(is_in_progress));
            out.is_unfinished |= finished < pieces.len();
            fault = (finished > 0).then(|| salvage::describe(&text, &pieces[..finished]));
            for piece in &pieces[..finished] {
                if !(piece.is_whole && read(piece.text, out)?) {
                    out.emit_unreadable(number, piece.text)?;
                }
            }
        }
        if let Some(fault) = fault {
            out.report(&file.path, line.number, fault);
        }
        if is_huge {
            drop(text);
            lines.release();
        }
        out.delay_events(false)?;
    }
    Ok(number)
}
