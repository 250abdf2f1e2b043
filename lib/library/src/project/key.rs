//! The name of a project's folder under `projects/`, and the names by which people ask for one.

use base::{id, text};
use redact::Redactor;

/// No plain key holds this, since a path has no empty part.
const SEPARATOR: &str = "--";
const MAX_SLUG_BYTES: usize = 100;
const DIGEST_CHARS: usize = 6;
pub(super) const NO_FOLDER: &str = "unknown--folder";

/// A folder's key. It depends only on the folder, so it is the same on every machine and never
/// changes.
///
/// A path that could be read back from its slug has the slug as its key. Any other gets a digest too.
pub fn key(folder: Option<&str>) -> String {
    let Some(folder) = folder.filter(|folder| !folder.is_empty()) else {
        return NO_FOLDER.to_owned();
    };
    let folder = folder.trim_end_matches('/');
    let shown = Redactor::default().text(folder);
    let words = shown.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    if is_plain(&shown) {
        return slug;
    }
    let end = slug[slug.len().saturating_sub(MAX_SLUG_BYTES)..].trim_start_matches('-');
    let end = if end.is_empty() { "folder" } else { end };
    format!("{end}{SEPARATOR}{}", &id::digest(folder.as_bytes())[..DIGEST_CHARS])
}

/// Some file systems ignore case, so of `/Users` and `/users`, and of `a` and `A`, only one is plain.
fn is_plain(folder: &str) -> bool {
    let is_word = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    let parts = folder.strip_prefix("/Users/").or_else(|| folder.strip_prefix('/'));
    folder.len() <= MAX_SLUG_BYTES
        && !folder.starts_with("/users/")
        && parts.is_some_and(|parts| parts.split('/').all(is_word))
}

/// Whether `name` is part of a folder's path or key. It may be copied from a list, which shortens
/// and cleans names.
pub(crate) fn names_folder(name: &str, folder: Option<&str>) -> bool {
    let name = name.trim_matches('…');
    let in_path = |folder: &str| {
        text::project_matches(folder, name)
            || text::project_matches(&text::one_line(folder, usize::MAX), name)
    };
    folder.is_some_and(in_path) || (name.contains('-') && key(folder).contains(name))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_simple_path_is_its_own_key() {
        assert_eq!(key(Some("/home/dev/shop/")), "home-dev-shop");
        assert_eq!(key(Some("/Users/alice/api")), "Users-alice-api");
    }

    #[test]
    fn folders_that_share_a_slug_have_keys_that_differ_in_more_than_case() {
        let long = |start: &str| format!("/{start}/{}", "x/".repeat(200));
        let (long_a, long_b) = (long("a"), long("b"));
        let folders = [
            "/a/b",
            "/a-b",
            "/a_b",
            "/a/B",
            "a/b",
            "/a//b",
            "/a/b/..",
            "/Users/a",
            "/users/a",
            "/",
            "/项目",
            "/工程",
            "/unknown/folder",
            &long_a,
            &long_b,
        ];
        let mut keys = HashSet::from([key(None)]);
        for folder in folders {
            let key = key(Some(folder));
            assert!(key.len() <= 110 && !key.starts_with('-'), "{key}");
            assert!(names_folder(&key, Some(folder)), "{key}");
            assert!(keys.insert(key.to_lowercase()), "{folder}");
        }
    }
}
