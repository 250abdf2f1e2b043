//! Paths from the environment and from logs.

use std::borrow::Cow;
use std::io;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// On macOS these are links into `/private`, and a log may hold either spelling.
const LINKED_INTO_PRIVATE: [&str; 3] = ["/tmp", "/var", "/etc"];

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
/// A Windows path becomes `/C:/folder`, and a path into WSL becomes the path inside it.
pub fn normalize(path: &str) -> String {
    let separators: &[char] = if is_foreign_path(path) { &['/', '\\'] } else { &['/'] };
    let path = inside_wsl(path).unwrap_or(path);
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

/// Whether a path is absolute on Windows, so that it must not be resolved on this system.
pub fn is_foreign_path(path: &str) -> bool {
    is_windows_path(path) || inside_wsl(path).is_some()
}

/// What follows the distribution in `\\wsl$\Ubuntu\home` or `\\wsl.localhost\Ubuntu\home`.
fn inside_wsl(path: &str) -> Option<&str> {
    let share = path.strip_prefix(r"\\").or_else(|| path.strip_prefix("//"))?;
    let mut parts = share.splitn(3, ['/', '\\']);
    let host = parts.next()?;
    let is_wsl = ["wsl$", "wsl.localhost"].iter().any(|name| host.eq_ignore_ascii_case(name));
    is_wsl.then(|| parts.nth(1).unwrap_or(""))
}

/// The drive and the rest of `/mnt/c/a`, which is WSL's name for `C:\a`.
fn on_mounted_drive(path: &str) -> Option<(char, &str)> {
    let (drive, rest) = path.strip_prefix("/mnt/")?.split_at_checked(1)?;
    let drive = drive.chars().next().filter(char::is_ascii_lowercase)?;
    (rest.is_empty() || rest.starts_with('/')).then_some((drive, rest))
}

/// One spelling for all the names of a folder or file, to compare or to use as a map's key. It does
/// not look at the disk, since the log may come from another machine. Never open it or store it.
///
/// Accents are composed (NFC), `/private/tmp` becomes `/tmp`, a final slash goes, `c:\a` and `/mnt/c/a`
/// become `C:/a`, and `\\wsl$\Ubuntu\a` becomes `/a`. Other letters keep their case.
pub fn comparable(path: &str) -> Cow<'_, str> {
    if inside_wsl(path).is_some() {
        return Cow::Owned(comparable(&normalize(path)).into_owned());
    }
    if let Some((drive, rest)) = on_mounted_drive(path) {
        let windows_path = format!("{drive}:/{}", rest.trim_start_matches('/'));
        return Cow::Owned(comparable(&windows_path).into_owned());
    }
    let is_linked = |rest: &&str| LINKED_INTO_PRIVATE.iter().any(|top| below(rest, top).is_some());
    let path = path.strip_prefix("/private").filter(is_linked).unwrap_or(path);
    if is_windows_path(path) {
        let mut spelling = path.nfc().collect::<String>().replace('\\', "/");
        spelling[..1].make_ascii_uppercase();
        spelling.truncate(spelling.trim_end_matches('/').len());
        return Cow::Owned(spelling);
    }
    let path = match path.trim_end_matches('/') {
        "" if !path.is_empty() => "/",
        trimmed => trimmed,
    };
    if path.is_ascii() || is_nfc(path) { Cow::Borrowed(path) } else { path.nfc().collect() }
}

/// Whether two paths have the same [`comparable`] spelling.
pub fn is_same(one: &str, other: &str) -> bool {
    comparable(one) == comparable(other)
}

/// Whether a path is a folder or is inside it, by their [`comparable`] spellings.
pub fn is_within(path: &str, folder: &str) -> bool {
    !folder.is_empty() && below(&comparable(path), &comparable(folder)).is_some()
}

/// What follows `folder` in `path`: nothing, or a slash and more.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_one_folder_are_the_same() {
        assert!(is_same("/Users/a/cafe\u{301}/", "/Users/a/caf\u{e9}"));
        assert!(is_same("/a/\u{1112}\u{1161}\u{11ab}", "/a/\u{d55c}"));
        assert!(is_same("/private/tmp", "/tmp/"));
        assert!(is_same("/private/var/folders/x", "/var/folders/x"));
        assert!(is_same(r"c:\Users\a\", "C:/Users/a"));
        assert!(is_same(r"C:\Users\a", "/mnt/c/Users/a"));
        assert!(is_same(r"\\wsl.localhost\Ubuntu\home\a", "/home/a"));
        assert_eq!(comparable("/"), "/");
    }

    #[test]
    fn other_folders_stay_apart() {
        assert!(!is_same("/a/cafe", "/a/caf\u{e9}"));
        assert!(!is_same("/a/Shop", "/a/shop"));
        assert!(!is_same("/private/tmpl", "/tmpl"));
        assert!(!is_same("/private/notes", "/notes"));
        assert!(!is_same(r"/a\b", "/a/b"));
    }

    #[test]
    fn a_folder_holds_whole_names_only() {
        assert!(is_within("/private/tmp/cafe\u{301}/a.md", "/tmp/caf\u{e9}"));
        assert!(is_within("/a", "/a/") && is_within("/a", "/") && is_within(r"c:\a", r"C:\"));
        assert!(!is_within("/ab", "/a") && !is_within("/a", ""));
    }
}
