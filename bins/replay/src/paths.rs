//! Maps recorded paths to paths in the project. Nothing here reads the disk.

use std::cell::RefCell;
use std::collections::HashMap;

use base::paths::{comparable, is_windows_path, normalize};
use globset::GlobBuilder;
use regex::{Captures, Regex, RegexBuilder};

/// The folders that the project was in. Each of them maps to the target.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    /// Each folder, and a key under which it is known.
    folders: Vec<(String, String)>,
    /// The one spelling that is used for each name with accents.
    spellings: RefCell<HashMap<String, String>>,
}

/// The same for all the spellings of a normalized path. Windows ignores case.
fn key_of(normal: &str) -> String {
    let on_drive = normal.strip_prefix('/').filter(|rest| is_windows_path(rest));
    let key = comparable(on_drive.unwrap_or(normal));
    if key.starts_with('/') { key.into_owned() } else { key.to_lowercase() }
}

impl Roots {
    pub fn new(folders: impl IntoIterator<Item = String>) -> Self {
        let mut roots = Vec::new();
        for folder in folders.into_iter().map(|folder| normalize(&folder)) {
            // Git Bash calls `C:\a` `/c/a`.
            if let Some((drive, rest)) =
                folder.split_once(":/").filter(|(drive, _)| drive.len() == 2)
            {
                roots.push((folder.clone(), key_of(&format!("{}/{rest}", drive.to_lowercase()))));
            }
            roots.push((folder.clone(), key_of(&folder)));
        }
        // Longest first, so that a worktree inside a checkout is the root of its own files.
        roots.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        Self { folders: roots, ..Self::default() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.folders.chunk_by(|one, next| one.0 == next.0).map(|keys| keys[0].0.as_str())
    }

    /// The root of an absolute path, and the path relative to it.
    pub fn split(&self, path: &str) -> Option<(&str, String)> {
        let normal = normalize(path);
        let key = key_of(&normal);
        let (root, inside) = self
            .folders
            .iter()
            .find_map(|(root, root_key)| Some((root, below(&key, root_key)?)))?;
        // The key is only for comparing, so the names are taken from the path itself.
        let mut names: Vec<&str> =
            normal.rsplit('/').take(inside.split_terminator('/').count()).collect();
        names.reverse();
        Some((
            root,
            names.into_iter().map(|name| self.spelling(name)).collect::<Vec<_>>().join("/"),
        ))
    }

    /// An absolute path relative to its root. Empty for a root itself.
    pub fn relative(&self, path: &str) -> Option<String> {
        self.split(path).map(|(_, inside)| inside)
    }

    fn spelling(&self, name: &str) -> String {
        if name.is_ascii() {
            return name.to_owned();
        }
        let mut spellings = self.spellings.borrow_mut();
        spellings.entry(comparable(name).into_owned()).or_insert_with(|| name.to_owned()).clone()
    }

    /// Spells the names in this relative path as it does, whichever way the log composes them.
    pub fn prefer_spelling(&self, path: &str) {
        let names = path.split('/').filter(|name| !name.is_ascii());
        self.spellings
            .borrow_mut()
            .extend(names.map(|name| (comparable(name).into_owned(), name.to_owned())));
    }

    /// Like `relative`, but only for a path that may be written: not a root, and nothing in `.git`.
    pub fn file(&self, path: &str) -> Option<String> {
        self.relative(path).filter(|path| !path.is_empty() && !is_in_git(path))
    }

    /// Whether a folder is a root or holds one.
    pub fn contains_root(&self, folder: &str) -> bool {
        let key = key_of(&normalize(folder));
        self.folders.iter().any(|(_, root)| below(root, &key).is_some())
    }

    pub fn overlaps(&self, folder: &str) -> bool {
        self.contains_root(folder) || self.relative(folder).is_some()
    }

    /// Whether a command contains the last component of a root.
    pub fn is_named_in(&self, command: &str) -> bool {
        let command = comparable(command);
        self.iter().any(|root| command.contains(&*comparable(base_name(root))))
    }

    /// The most likely value of `~`.
    pub fn home(&self) -> Option<String> {
        self.iter().find_map(|root| match root.split('/').collect::<Vec<_>>()[..] {
            ["", "root", ..] => Some("/root".to_owned()),
            ["", homes @ ("home" | "Users"), user, ..] => Some(format!("/{homes}/{user}")),
            _ => None,
        })
    }
}

/// `path` relative to `folder`, if it is inside. The empty folder contains every relative path.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        return if path.starts_with('/') { None } else { Some(path) };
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

/// The same for names that macOS and Windows take for one.
pub fn folded(path: &str) -> String {
    comparable(path).to_lowercase()
}

/// Whether a folder of the project is in a git worktree, going by the usual layouts.
pub fn is_in_worktree(folder: &str) -> bool {
    parents(folder)
        .any(|parent| matches!(base_name(parent), ".worktrees" | "worktrees" | ".worktree"))
}

/// Whether any component is `.git`. macOS ignores case and some invisible characters in names, so
/// this does too.
pub fn is_in_git(path: &str) -> bool {
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{206f}' | '\u{feff}');
    path.split('/').any(|name| {
        name.chars().filter(|c| !is_ignored(c)).map(|c| c.to_ascii_lowercase()).eq(".git".chars())
    })
}

/// Compiles a shell pattern for whole paths. `**` crosses folders, and a backslash escapes.
pub fn glob(pattern: &str) -> Option<Regex> {
    // globset reads braces as alternatives, and `**` inside a name as `*`.
    let pattern = Regex::new(r"(?s)\\.|[{}]").ok()?.replace_all(pattern, |found: &Captures<'_>| {
        if found[0].len() == 1 { format!("\\{}", &found[0]) } else { found[0].to_owned() }
    });
    let cross_folders =
        |name: &str| if name == "**" { name.to_owned() } else { name.replace("**", "{*,*/**/*}") };
    let pattern = pattern.split('/').map(cross_folders).collect::<Vec<_>>().join("/");
    let mut builder = GlobBuilder::new(&pattern);
    let glob = builder.literal_separator(true).allow_unclosed_class(true).build().ok()?;
    // globset matches bytes, but a shell's `?` and `[…]` match characters. So its expression is
    // compiled as Unicode, with the escaped bytes turned back into characters.
    let escaped_bytes = Regex::new(r"\\\\|(?:\\x[0-9a-f]{2})+").ok()?;
    let expression = escaped_bytes.replace_all(glob.regex(), |found: &Captures<'_>| {
        let bytes = found[0].split("\\x").skip(1).map(|hex| u8::from_str_radix(hex, 16).ok());
        let text =
            bytes.collect::<Option<Vec<u8>>>().and_then(|bytes| String::from_utf8(bytes).ok());
        text.filter(|text| !text.is_empty()).unwrap_or_else(|| found[0].to_owned())
    });
    RegexBuilder::new(expression.trim_start_matches("(?-u)"))
        .dot_matches_new_line(true)
        .build()
        .ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_matches_as_in_a_shell() {
        for (pattern, matching, other) in [
            ("src/*.rs", "src/a.rs", "src/a/b.rs"),
            ("src/**/b.rs", "src/b.rs", "lib/b.rs"),
            ("src/**.rs", "src/a/b/c.rs", "src/a.go"),
            ("caf?", "café", "cafés"),
            ("[à-é]日", "è日", "e日"),
            ("[!a]", "é", "a"),
            ("{{name}}/\\[id]", "{{name}}/[id]", "name/i"),
            ("a[b", "a[b", "ab"),
        ] {
            let glob = super::glob(pattern).unwrap();
            assert!(glob.is_match(matching) && !glob.is_match(other), "{pattern}");
        }
    }
}
