//! Logs of bounded size, which many processes append to without waiting for each other.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;

use base::error::{Error, ErrorExt, Result};
use base::files::{create_private_dir, is_at, private_file};
use base::text;
use redact::Redactor;

use crate::home::{Home, rotated};

const FAULT_LOG_BYTES: u64 = 128 << 10;
const FAULT_CHARS: usize = 600;

/// Appends whole lines. A file that has reached `limit` bytes is first renamed to `PATH.1`.
pub fn append_bounded(path: &Path, lines: &[u8], limit: u64) -> Result<()> {
    let mut file = open(path)?;
    if file.metadata()?.len() >= limit {
        // Of the writers that found it full, only the first may rename it.
        if file.try_lock().is_ok() && is_at(&file, path) {
            fs_err::rename(path, rotated(path))?;
        }
        file = open(path)?;
    }
    // A full disk may have cut the last line short.
    let mut last = *b"\n";
    if let Some(end) = file.metadata()?.len().checked_sub(1) {
        file.read_at(&mut last, end)?;
    }
    let line_break: &[u8] = if last == *b"\n" { b"" } else { b"\n" };
    file.write_all(&[line_break, lines].concat())
        .map_err(|why| Error::from(why).about(path.display()))
}

fn open(path: &Path) -> Result<File> {
    let open = || private_file().read(true).append(true).open(path).map(fs_err::File::into_file);
    open().or_else(|_| {
        path.parent().map_or(Ok(()), create_private_dir)?;
        Ok(open()?)
    })
}

pub fn log_fault(home: &Home, fault: impl Display) {
    let fault = text::one_line(&Redactor::default().text(&fault.to_string()), FAULT_CHARS);
    let line = format!("{:.0} {fault}\n", jiff::Timestamp::now());
    // There is nowhere to report a failure to write this log.
    let _ = append_bounded(&home.fault_log(), line.as_bytes(), FAULT_LOG_BYTES);
}
