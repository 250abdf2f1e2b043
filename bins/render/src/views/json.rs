//! Records as they came: one on each line, or in one array.

use std::io::Write;

use base::error::Result;
use base::lines::write_line;
use records::line::Record;
use serde::de::IgnoredAny;

use super::View;
use crate::screen::Screen;

pub struct Json {
    is_array: bool,
    is_empty: bool,
}

impl Json {
    pub fn new(is_array: bool) -> Self {
        Self { is_array, is_empty: true }
    }
}

impl View for Json {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        if !self.is_array {
            return write_line(out, record.line);
        }
        // One truncated line would make the whole array invalid.
        record.parse::<IgnoredAny>()?;
        out.write_all(if std::mem::take(&mut self.is_empty) { b"[\n" } else { b",\n" })?;
        Ok(out.write_all(record.line)?)
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        if self.is_array {
            out.write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
        }
        Ok(())
    }
}
