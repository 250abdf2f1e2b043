//! Starts programs in a sandbox that lets them write only in the target, and hides the home folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use base::error::{Error, Result};
use base::paths::user_home;
use tempfile::TempDir;

/// What stays readable in the home folder, besides the folders on PATH: toolchains and their
/// packages, and no folder that holds credentials.
const TOOLCHAINS: &str = ".asdf .bun/install .cargo/git .cargo/registry .local/lib .local/share/mise \
    .local/share/pipx .local/share/uv/python .local/share/uv/tools .nvm .pyenv .rbenv .rustup \
    .sdkman/candidates .volta go/pkg";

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
    /// The command's temporary folder under sandbox-exec, which cannot give it a /tmp of its own.
    scratch: Option<Rc<TempDir>>,
}

impl Sandbox {
    pub fn none(target: &Path) -> Self {
        Self { tool: Tool::None, target: target.to_owned(), allows_network: true, scratch: None }
    }

    /// Finds this system's sandbox tool, and checks that it works.
    pub fn find(target: &Path, allows_network: bool) -> Result<Self> {
        let tool = if cfg!(target_os = "macos") { Tool::Seatbelt } else { Tool::Bubblewrap };
        // sandbox-exec compares paths with their links resolved.
        let scratch = Rc::new(tempfile::tempdir_in(std::env::temp_dir().canonicalize()?)?);
        let trial = Self {
            tool,
            target: scratch.path().to_owned(),
            allows_network,
            scratch: Some(scratch),
        };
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
        if let (Tool::Seatbelt, Some(scratch)) = (self.tool, &self.scratch) {
            command.env("TMPDIR", scratch.path());
        }
        command
    }

    fn bubblewrap(&self, program: &str, cwd: &Path) -> Command {
        let mut command = Command::new("bwrap");
        command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
        // These folders hold the sockets of services, which a read-only mount would leave usable.
        for folder in ["/tmp", "/run"].into_iter().filter(|folder| Path::new(folder).is_dir()) {
            command.args(["--tmpfs", folder]);
        }
        if let Some(home) = hidden_home() {
            command.arg("--tmpfs").arg(&home);
            for folder in needed_in(&home) {
                command.arg("--ro-bind").args([&folder, &folder]);
            }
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
        let mut command = Command::new("sandbox-exec");
        // A path is passed as a parameter, so that it needs no quoting in the profile.
        let mut count = 0;
        let mut subpath = |folder: &Path| {
            count += 1;
            let mut definition = OsString::from(format!("P{count}="));
            definition.push(folder);
            command.arg("-D").arg(definition);
            format!("(subpath (param \"P{count}\"))")
        };
        // Of the rules that match, the last decides.
        let mut profile = "(version 1)(allow default)(deny file-write*)".to_owned();
        if let Some(home) = hidden_home() {
            let rule = subpath(&home);
            profile += &format!("(deny file-read-data {rule})(deny network-outbound {rule})");
            for folder in needed_in(&home) {
                profile += &format!("(allow file-read-data {})", subpath(&folder));
            }
        }
        for folder in self.scratch.iter().map(|scratch| scratch.path()).chain([&*self.target]) {
            profile += &format!("(allow file-read-data file-write* {})", subpath(folder));
        }
        profile += "(allow file-write* (literal \"/dev/null\") (subpath \"/dev/fd\"))";
        if !self.allows_network {
            profile += "(deny network*)";
        }
        command.args(["-p", &profile, program]);
        command
    }
}

/// The home folder holds credentials, and sockets that act for the person outside the sandbox.
fn hidden_home() -> Option<PathBuf> {
    user_home()?.canonicalize().ok().filter(|home| home.is_dir() && home.parent().is_some())
}

/// The folders in the home folder that a command may need to run.
fn needed_in(home: &Path) -> Vec<PathBuf> {
    let toolchains = TOOLCHAINS.split_whitespace().map(|folder| home.join(folder));
    let mut folders: Vec<PathBuf> = std::env::split_paths(&search_path()).collect();
    // A virtual environment or a Node release keeps its libraries beside its programs.
    let programs = folders.iter().filter(|folder| folder.ends_with("bin"));
    let libraries: Vec<PathBuf> = programs.map(|folder| folder.with_file_name("lib")).collect();
    folders.extend(libraries.into_iter().chain(toolchains));
    let real = folders.into_iter().filter_map(|folder| folder.canonicalize().ok());
    real.filter(|folder| folder.starts_with(home) && folder != home).collect()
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
