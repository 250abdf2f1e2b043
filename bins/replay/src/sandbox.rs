//! Starts programs in a sandbox that lets them write only in the target.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Tool {
    Bubblewrap,
    Seatbelt,
    None,
}

#[derive(Debug, Clone)]
pub struct Sandbox {
    tool: Tool,
    target: PathBuf,
    allows_network: bool,
}

impl Sandbox {
    pub fn none(target: &Path) -> Self {
        Self { tool: Tool::None, target: target.to_owned(), allows_network: true }
    }

    /// Finds this system's sandbox tool, and checks that it works.
    pub fn find(target: &Path, allows_network: bool) -> Result<Self> {
        let tool = if cfg!(target_os = "macos") { Tool::Seatbelt } else { Tool::Bubblewrap };
        let scratch = tempfile::tempdir()?;
        let trial = Self { tool, target: scratch.path().canonicalize()?, allows_network };
        let failure = match trial.command("true", &trial.target).output() {
            Ok(output) if output.status.success() => {
                return Ok(Self { target: target.to_owned(), ..trial });
            }
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(why) => why.to_string(),
        };
        let name = if tool == Tool::Seatbelt { "sandbox-exec" } else { "bubblewrap (bwrap)" };
        Err(Error::new(format!(
            "recorded commands are confined with {name}, which does not start here ({failure}); install it, or pass --no-sandbox to run them with your full permissions"
        )))
    }

    /// The program inherits only PATH, HOME, USER, the locale and the time zone.
    pub fn command(&self, program: &str, cwd: &Path) -> Command {
        let mut command = match self.tool {
            Tool::Bubblewrap => self.bubblewrap(program, cwd),
            Tool::Seatbelt => self.seatbelt(program),
            Tool::None => Command::new(program),
        };
        let kept = ["HOME", "LANG", "LC_ALL", "TZ", "USER"].into_iter();
        let kept = kept.filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .env_clear()
            .envs(kept)
            .env("PATH", search_path())
            .current_dir(cwd)
            .stdin(Stdio::null());
        command
    }

    fn bubblewrap(&self, program: &str, cwd: &Path) -> Command {
        let mut command = Command::new("bwrap");
        command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
        // These folders hold the sockets of services, which a read-only mount would leave usable.
        for folder in ["/tmp", "/run"].into_iter().filter(|folder| Path::new(folder).is_dir()) {
            command.args(["--tmpfs", folder]);
        }
        command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        if self.allows_network {
            command.arg("--share-net");
            if let Some(file) = Path::new("/etc/resolv.conf")
                .canonicalize()
                .ok()
                .filter(|file| file.starts_with("/run"))
            {
                command.arg("--ro-bind").args([&file, &file]);
            }
        }
        command.arg("--bind").args([&self.target, &self.target]).arg("--chdir").arg(cwd);
        command.args(["--", program]);
        command
    }

    fn seatbelt(&self, program: &str) -> Command {
        let network = if self.allows_network { "" } else { "(deny network*)" };
        let profile = format!(
            "(version 1)(allow default)(deny file-write*){network}\
             (allow file-write* (subpath (param \"TARGET\")) (literal \"/dev/null\") (subpath \"/dev/fd\"))"
        );
        let mut target = OsString::from("TARGET=");
        target.push(&self.target);
        let mut command = Command::new("sandbox-exec");
        command.arg("-D").arg(target).args(["-p", &profile, program]);
        command
    }
}

/// PATH without daybook's own programs, whose names are common words, and without relative folders.
fn search_path() -> OsString {
    let own = std::env::current_exe().ok().and_then(|exe| exe.parent()?.canonicalize().ok());
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let is_kept = |folder: &PathBuf| {
        folder.is_absolute() && (own.is_none() || folder.canonicalize().ok() != own)
    };
    std::env::join_paths(std::env::split_paths(&path).filter(is_kept)).unwrap_or(path)
}
