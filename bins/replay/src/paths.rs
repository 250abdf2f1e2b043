//! Recorded paths, and where they fall in the project. Nothing here looks at the disk.

use regex::Regex;

/// The folders that the project was in. All of them stand for the target.
#[derive(Debug, Clone, Default)]
pub struct Roots(Vec<String>);

impl Roots {
    pub fn new(folders: impl IntoIterator<Item = String>) -> Self {
        let mut roots: Vec<String> = folders.into_iter().map(|it| normalize(&it)).collect();
        // A worktree inside a checkout is the nearer root of its files.
        roots.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        roots.dedup();
        Self(roots)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// An absolute path's place in the project; empty for a root itself.
    pub fn relative(&self, path: &str) -> Option<String> {
        let path = normalize(path);
        self.iter().find_map(|root| below(&path, root)).map(str::to_owned)
    }

    /// As `relative`, for what may be written: neither a root nor anything in `.git`.
    pub fn file(&self, path: &str) -> Option<String> {
        self.relative(path).filter(|path| !path.is_empty() && !is_in_git(path))
    }

    /// Whether a folder is a root or holds one.
    pub fn is_within(&self, folder: &str) -> bool {
        let folder = normalize(folder);
        self.iter().any(|root| below(root, &folder).is_some())
    }

    pub fn overlaps(&self, folder: &str) -> bool {
        self.is_within(folder) || self.relative(folder).is_some()
    }

    /// Whether a command spells out the name of a root.
    pub fn is_named_in(&self, command: &str) -> bool {
        self.iter().any(|root| command.contains(base_name(root)))
    }

    /// What `~` most probably was.
    pub fn home(&self) -> Option<String> {
        self.iter().find_map(|root| match root.split('/').collect::<Vec<_>>()[..] {
            ["", "root", ..] => Some("/root".to_owned()),
            ["", homes @ ("home" | "Users"), user, ..] => Some(format!("/{homes}/{user}")),
            _ => None,
        })
    }
}

/// A path with no `.`, `..` or doubled slash. One from Windows reads as `/C:/folder`.
pub fn normalize(path: &str) -> String {
    let is_windows = is_from_windows(path);
    let mut parts = Vec::new();
    for part in path.split(|c| c == '/' || (is_windows && c == '\\')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    format!("/{}", parts.join("/"))
}

pub fn is_from_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
}

/// What follows `folder` in `path`. The empty folder holds every relative path.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        return Some(path).filter(|path| !path.starts_with('/'));
    }
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn join(folder: &str, name: &str) -> String {
    match (folder, name) {
        ("", path) | (path, "") => path.to_owned(),
        _ => format!("{}/{name}", folder.trim_end_matches('/')),
    }
}

pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// The folders above a path, the nearest last.
pub fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).filter(|folder| !folder.is_empty())
}

/// macOS ignores case, and some invisible characters, in a name.
pub fn is_in_git(path: &str) -> bool {
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{206f}' | '\u{feff}');
    path.split('/').any(|name| {
        name.chars().filter(|c| !is_ignored(c)).map(|c| c.to_ascii_lowercase()).eq(".git".chars())
    })
}

/// A shell pattern for whole paths. `**` crosses folders, and a backslash quotes.
pub fn glob(pattern: &str) -> Option<Regex> {
    let mut regex = String::from("(?s)^");
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' if chars.next_if_eq(&'*').is_some() => {
                regex.push_str(if chars.next_if_eq(&'/').is_some() { "(?:.*/)?" } else { ".*" })
            }
            '*' => regex.push_str("[^/]*"),
            '?' => regex.push_str("[^/]"),
            '[' if chars.clone().any(|c| c == ']') => {
                regex.push_str(if chars.next_if(|c| "!^".contains(*c)).is_some() {
                    "[^"
                } else {
                    "["
                });
                for c in chars.by_ref().take_while(|&c| c != ']') {
                    regex.push_str(&if c == '-' {
                        c.into()
                    } else {
                        regex::escape(&c.to_string())
                    });
                }
                regex.push(']');
            }
            '\\' => regex.push_str(&regex::escape(&chars.next()?.to_string())),
            _ => regex.push_str(&regex::escape(&c.to_string())),
        }
    }
    Regex::new(&(regex + "$")).ok()
}
