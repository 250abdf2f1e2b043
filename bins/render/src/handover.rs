//! `--pages`: hands the input to `chronicle pages`, which does the work and passes the records on.

use std::process::{ChildStdout, Command, Stdio};

use base::error::{Error, Result};
use library::daemon::sibling;
use library::home::Home;

/// Calls `show` with the output of `chronicle pages`, and returns that program's exit status.
pub fn through_chronicle_pages(
    home: &Home,
    zone_name: Option<&str>,
    show: impl FnOnce(ChildStdout) -> Result<()>,
) -> Result<u8> {
    let mut command = Command::new(sibling("chronicle")?);
    command.args(["pages", "--library"]).arg(home.root());
    command.args(zone_name.map(|name| format!("--timezone={name}")));
    let spawned = command.stdout(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|why| Error::new(format!("cannot start chronicle: {why}")))?;
    let shown = child.stdout.take().map_or(Ok(()), show);
    // The pages are finished even if the records could not be shown.
    let status = child.wait()?;
    shown?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    code.ok_or_else(|| Error::new(format!("chronicle failed ({status})")))
}
