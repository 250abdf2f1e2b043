//! Where things are on this machine, and how to name them in a command.

use std::path::{Path, PathBuf};

use agents::Agent;
use base::error::{Error, Result};
use base::files::is_executable;
use base::paths::user_home;
use library::daemon;
use library::home::{DEFAULT_NAME, Home};

pub fn owner_home() -> Result<PathBuf> {
    user_home().ok_or_else(|| Error::new("HOME is not set; set it to your home folder"))
}

/// The absolute path of a file in an agent's home.
pub fn agent_file(agent: &dyn Agent, name: &str) -> Result<PathBuf> {
    Ok(std::path::absolute(agent.home().map_or_else(owner_home, Ok)?)?.join(name))
}

/// The library's folder, unless it is the default one.
pub fn non_default_library(home: &Home) -> Option<&Path> {
    let is_default = user_home().is_some_and(|user| home.root() == user.join(DEFAULT_NAME));
    if is_default { None } else { Some(home.root()) }
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// The driver's path, or just its name if it cannot be found.
pub fn driver() -> PathBuf {
    daemon::driver().or_else(|| on_path("daybook")).unwrap_or_else(|| "daybook".into())
}

/// A path for a settings file, which can hold only text.
pub fn settings_text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        Error::new(format!("{path:?} cannot be named in a settings file; use a plainer path"))
    })
}
