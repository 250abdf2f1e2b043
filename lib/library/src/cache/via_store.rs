//! Rebuilding the cache by running `store`, for programs that link no adapter.
//!
//! `store` saves what it rebuilds and also prints it, so this works in a library that cannot be
//! written.

use std::ffi::OsStr;
use std::fs::File;
use std::io::PipeReader;
use std::process::{Command, Stdio};

use base::error::{Error, ErrorExt, Result};

use super::rebuild::Rebuilder;
use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::daemon::sibling;

pub(crate) struct ViaStore;

impl Rebuilder for ViaStore {
    fn catalog(&self, library: &Library, _stale: Option<Catalog>) -> Result<Catalog> {
        let printed = library.run_store("cache", &[], |output| Ok(library.read_catalog(output)))?;
        // The config or the programs were changed in the meantime.
        printed.ok_or_else(|| {
            Error::new("the rebuilt catalog is for another config or version of daybook; try again")
        })
    }

    fn text(&self, library: &Library, entry: &CatalogEntry) -> Result<File> {
        let name = format!("{}@{}", entry.session.id, entry.session.version);
        let mut text = tempfile::tempfile()?;
        library.run_store("cache", &[name.as_ref()], |mut output| {
            Ok(std::io::copy(&mut output, &mut text)?)
        })?;
        Ok(text)
    }
}

impl Library {
    /// Runs a command of `store` on this library, and gives its output to `read`. If it fails, its
    /// message becomes the error. The command must not print warnings, which would be lost.
    pub fn run_store<T>(
        &self,
        command: &str,
        operands: &[&OsStr],
        read: impl FnOnce(PipeReader) -> Result<T>,
    ) -> Result<T> {
        let program = sibling("store")?;
        let (output, writer) = std::io::pipe()?;
        let store = Command::new(&program)
            .args([command, "--library"])
            .arg(self.home.root())
            .arg("--")
            .args(operands)
            .stdin(Stdio::null())
            .stdout(writer)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|why| Error::from(why).about(program.display()))?;
        let value = read(output);
        let ended = store.wait_with_output()?;
        if ended.status.success() {
            return value;
        }
        // A message starts with the command's name, which the caller prints again.
        Err(Error::new(match String::from_utf8_lossy(&ended.stderr).split_once(": ") {
            Some((_command, message)) => message.trim_end().to_owned(),
            None => format!("{} ended with {}", program.display(), ended.status),
        }))
    }
}
