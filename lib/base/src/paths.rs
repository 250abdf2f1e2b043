//! Paths from the environment and from logs.

use std::io;
use std::path::{Component, Path, PathBuf};

/// A path from the environment. An empty variable counts as unset.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `$HOME`, with no fallback. Falling back to the password file would let a cleared environment reach real sessions.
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

/// An absolute path without `.`, `..` or doubled slashes. It does not look at the disk.
/// A Windows path becomes `/C:/folder`.
pub fn normalize(path: &str) -> String {
    let separators: &[char] = if is_windows_path(path) { &['/', '\\'] } else { &['/'] };
    let mut names = Vec::new();
    for name in path.split(separators) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}

/// Whether a path starts with a drive, as in `C:\`.
pub fn is_windows_path(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
}

/// An absolute path with its symbolic links resolved, as far as it exists.
///
/// This cannot use [`normalize`]: after a link, `..` leads to the parent of the link's target.
pub fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            name => real.push(name),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(real)
}
