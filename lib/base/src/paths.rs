//! Paths from the environment and from logs.

use std::path::PathBuf;

/// A path from the environment. An empty variable counts as unset.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `$HOME` alone: falling back to the password file would let a cleared environment reach real sessions.
pub fn user_home() -> Option<PathBuf> {
    env_path("HOME")
}

/// A path from a log, made absolute against the folder that the agent was in.
pub fn resolve_path(cwd: Option<&str>, path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
    match cwd {
        Some(cwd) if !is_absolute => {
            format!("{}/{}", cwd.trim_end_matches('/'), path.trim_start_matches("./"))
        }
        _ => path.to_owned(),
    }
}

/// A path as seen from a project's folder, if it is inside.
pub fn relative<'a>(path: &'a str, folder: Option<&str>) -> &'a str {
    let inside = |folder: &str| path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/');
    folder.and_then(inside).unwrap_or(path)
}
