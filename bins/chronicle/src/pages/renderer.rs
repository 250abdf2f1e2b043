//! Running `render --as-page` with a new page as its output.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, Stdio};

use base::error::{Error, ErrorExt, Result};
use base::lines::write_line;
use library::daemon::sibling;
use redact::StreamRedactor;

use super::PageWriter;
use super::files::NewPage;

/// The input of a running `render`.
pub struct Renderer<'a> {
    input: BufWriter<ChildStdin>,
    redactor: StreamRedactor<'a>,
}

impl Renderer<'_> {
    /// Redacts every record, even a summary: the owner may have added patterns since it was made.
    pub fn send(&mut self, record: &str) -> Result<()> {
        write_line(&mut self.input, self.redactor.line(record)?.as_bytes())
    }
}

impl PageWriter {
    /// Replaces a page with what `render` prints. If either side fails, the old page stays.
    pub(super) fn write(
        &self,
        page: NewPage<'_>,
        send_records: impl FnOnce(&mut Renderer<'_>) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut command = Command::new(sibling("render")?);
        command.args(["--as-page", page.kind.name()]).stdin(Stdio::piped());
        command.args(self.zone_name.iter().map(|name| format!("--timezone={name}")));
        // `render` holds a session's log in a temporary file, and /tmp may be small or in memory.
        command.envs(page.path.parent().map(|folder| ("TMPDIR", folder)));
        self.folder.replace(&page, |file| {
            let spawned = command.stdout(file.try_clone()?).spawn();
            let mut child = spawned.map_err(|why| Error::from(why).about("cannot start render"))?;
            let sent = child.stdin.take().map_or(Ok(()), |stdin| {
                let mut renderer = Renderer {
                    input: BufWriter::with_capacity(64 << 10, stdin),
                    redactor: StreamRedactor::new(&self.reader.library.redactor),
                };
                send_records(&mut renderer)?;
                Ok::<_, Error>(renderer.input.flush()?)
            });
            let status = child.wait()?;
            match sent {
                Err(error) if !error.is_closed_pipe() => Err(error),
                Ok(()) if status.success() => Ok(()),
                _ => Err(Error::new(format!("render failed ({status})"))),
            }
        })?;
        Ok(page.path)
    }
}
