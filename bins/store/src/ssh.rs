//! Reaching the daybook of another machine through `ssh`.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::text::shell_word;
use base::wait::wait_until;
use library::{Connection, Library, SyncProgress};
use records::store::SyncReport;

/// A shell that is not a login's often lacks the folder that daybook installs into. `sh` is named,
/// since the person's own shell may have another syntax.
const DEFAULT_COMMAND: &str =
    r#"sh -c 'PATH="$PATH:$HOME/.local/bin" exec daybook store sync --serve'"#;
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// The statuses of a shell that finds no program, and of ssh when it cannot connect.
const NOT_FOUND: i32 = 127;
const SSH_FAILED: i32 = 255;

/// `[USER@]HOST:[DIR]`
#[derive(Debug, PartialEq, Eq)]
pub struct Remote<'a> {
    /// As it was typed, with the user.
    host: &'a str,
    folder: &'a str,
}

impl<'a> Remote<'a> {
    /// `None` for a local path. As with scp, a name is remote if it has a colon before any slash.
    pub fn parse(operand: &'a OsStr) -> Result<Option<Self>> {
        let mut separators = operand.as_encoded_bytes().iter().filter(|byte| b":/".contains(byte));
        if separators.next() != Some(&b':') {
            return Ok(None);
        }
        let remote = operand.to_str().and_then(Self::split).ok_or_else(|| {
            let name = operand.display();
            Error::usage(format!(
                "'{name}' is not [USER@]HOST:[DIR]; for a folder here, write ./{name}"
            ))
        })?;
        Ok(Some(remote))
    }

    fn split(text: &'a str) -> Option<Self> {
        // An IPv6 address is in brackets.
        let first = text.find([':', '['])?;
        let has_brackets = text[first..].starts_with('[');
        let colon = if has_brackets { first + text[first..].find("]:")? + 1 } else { first };
        let (host, folder) = (&text[..colon], &text[colon + 1..]);
        // ssh reads a leading dash as a flag, and may pass these names to a shell in a ProxyCommand.
        let is_plain = |name: &str| {
            let name = name.trim_start_matches('[').trim_end_matches(']');
            let is_allowed = |c: char| c.is_alphanumeric() || "._-+:%".contains(c);
            !name.is_empty() && !name.starts_with('-') && name.chars().all(is_allowed)
        };
        let is_url = folder.starts_with("//");
        if host.split('@').all(is_plain) && !is_url { Some(Self { host, folder }) } else { None }
    }

    /// The folder travels in the pipe, so no shell ever sees it.
    pub fn sync(
        &self,
        library: &Library,
        program: Option<&str>,
        observe: &mut dyn FnMut(SyncProgress),
    ) -> Result<SyncReport> {
        let command = program.map_or(DEFAULT_COMMAND.to_owned(), |program| {
            format!("exec {} store sync --serve", shell_word(program.trim_start_matches("~/")))
        });
        let mut ssh = Command::new("ssh")
            .args([self.host.replace(['[', ']'], ""), command])
            // It names this machine's library, and ssh may be set to pass variables on.
            .env_remove("DAYBOOK_HOME")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|why| Error::new(format!("cannot run ssh: {why}")))?;
        let pipes = ssh.stdout.take().zip(ssh.stdin.take());
        let (input, output) = pipes.ok_or_else(|| Error::new("ssh has no pipes"))?;
        let mut connection = Connection::new(input, output);
        let result = library.sync_over(&mut connection, self.host, self.folder, observe);
        let is_greeted = connection.is_greeted();
        drop(connection);
        if !wait_until(EXIT_TIMEOUT, || !matches!(ssh.try_wait(), Ok(None))) {
            let _ = ssh.kill();
        }
        let status = ssh.wait()?.code();
        result.map_err(|why| {
            let why = match status {
                _ if is_greeted => &why.to_string(),
                Some(NOT_FOUND) => "daybook was not found there; install it, or give its path with --remote-program",
                Some(SSH_FAILED) => "ssh could not connect",
                _ => "no daybook that can sync over ssh answered; it must be version 0.2.0 or later",
            };
            Error::new(format!("{}: {why}", self.host))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_before_any_slash_names_a_host() {
        let parse = |text| {
            Remote::parse(OsStr::new(text))
                .map(|found| found.map(|remote| (remote.host, remote.folder)))
        };
        assert_eq!(parse("me@box:a:b").unwrap(), Some(("me@box", "a:b")));
        assert_eq!(parse("box:").unwrap(), Some(("box", "")));
        assert_eq!(parse("me@[::1]:/a").unwrap(), Some(("me@[::1]", "/a")));
        assert_eq!(parse("box:a[1]:b").unwrap(), Some(("box", "a[1]:b")));
        assert_eq!(parse("./a:b").unwrap(), None);
        for bad in
            [":a", "-oX=y:a", "me@-x:", "[-x]:", "a b:", "a;b:", "$(a):", "@box:", "ssh://box/a"]
        {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
