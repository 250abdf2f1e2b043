//! Where things are on this machine, and how to name them in a command.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::paths::user_home;
use library::daemon;
use library::home::Home;

pub fn owner_home() -> Result<PathBuf> {
    user_home().ok_or_else(|| Error::new("HOME is not set; set it to your home folder"))
}

pub fn agent_home(agent: &str) -> Result<PathBuf> {
    let home = agents::named(agent)?.home().map_or_else(owner_home, Ok)?;
    Ok(std::path::absolute(home)?)
}

/// The library's folder, unless it is the one that daybook would use unasked.
pub fn unusual_library(home: &Home) -> Option<&Path> {
    Some(home.root()).filter(|root| user_home().is_none_or(|it| *root != it.join(".daybook")))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|it| is_executable(it))
}

/// The driver's path, or just its name if it cannot be found.
pub fn driver() -> PathBuf {
    daemon::driver().or_else(|| on_path("daybook")).unwrap_or_else(|| "daybook".into())
}

/// A path for a settings file, which can hold only text.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        Error::new(format!("{path:?} cannot be named in a settings file; use a plainer path"))
    })
}
