//! The repository that holds a folder, from git's files. Starting git would take longer than a hook.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::id;
use base::paths::{comparable, is_same, normalize};
use redact::Redactor;
use serde::{Deserialize, Serialize};

use super::layout::is_too_wide;
use crate::archive::manifest::Version;

/// How many clones of local clones are followed back.
const MAX_LOCAL_CLONES: usize = 4;
const MAX_FILE_BYTES: u64 = 1 << 20;
const FINGERPRINT_CHARS: usize = 16;

/// What git's files said about a session's folder. Manifests store it, since the folder will go.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    /// The top of the checkout that holds the folder.
    pub checkout: String,
    /// The checkout that this one is a worktree or a local clone of, or else this one.
    pub main: String,
    /// See [`remote_name`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// Identifies `main` on this disk, even after it is moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl Repository {
    /// What a session's next manifest says. If its folder is gone, what was known before stands.
    pub(crate) fn to_keep(cwd: Option<&str>, versions: &[Version]) -> Option<Self> {
        let known = || versions.iter().rev().find_map(|version| version.latest.repository.clone());
        match cwd {
            Some(cwd) if Path::new(cwd).is_dir() => Self::holding(cwd).or_else(known),
            _ => known(),
        }
    }

    /// `None` outside git. A repository of dot files in HOME does not claim the folders under it.
    pub(crate) fn holding(folder: &str) -> Option<Self> {
        let checkout = checkout_of(Path::new(folder))?;
        let top = checkout.to_str()?;
        if is_too_wide(&comparable(top)) && !is_same(top, folder) {
            return None;
        }
        let mut repository = Self::read(checkout)?;
        for _ in 0..MAX_LOCAL_CLONES {
            let local = repository.remote.as_deref().filter(|remote| remote.starts_with('/'));
            match local.and_then(|origin| Self::read(Path::new(origin))) {
                Some(origin) => repository = Self { checkout: repository.checkout, ..origin },
                None => break,
            }
        }
        Some(repository)
    }

    fn read(checkout: &Path) -> Option<Self> {
        let own = git_folder(checkout)?;
        let (common, main) = match first_line(&own.join("commondir")) {
            Some(relative) => {
                let common = own.join(relative).canonicalize().ok()?;
                let is_hidden = common.file_name()?.as_encoded_bytes().starts_with(b".");
                let main = if is_hidden { common.parent()? } else { &common }.to_owned();
                (common, main)
            }
            None => (own, checkout.to_owned()),
        };
        let main = main.to_str()?.to_owned();
        let first_entry = first_line(&common.join("logs/HEAD"));
        let cloned_from = || Some(first_entry.as_ref()?.split_once("\tclone: from ")?.1.to_owned());
        let url = read(&common.join("config")).and_then(|config| origin_url(&config));
        let remote = url.or_else(cloned_from).and_then(|url| match url.strip_prefix('.') {
            Some(_) => remote_name(&format!("{main}/{url}")),
            None => remote_name(&url),
        });
        // A move keeps the inode. The first entry of the reflog tells a reused inode apart.
        let fingerprint = first_entry.zip(common.metadata().ok()).map(|(entry, folder)| {
            let commits: String = entry.split('\t').take(1).collect();
            id::digest(format!("{} {commits}", folder.ino()).as_bytes())[..FINGERPRINT_CHARS].into()
        });
        Some(Self { checkout: checkout.to_str()?.to_owned(), main, remote, fingerprint })
    }
}

/// The top of the checkout that holds a folder.
pub fn checkout_of(folder: &Path) -> Option<&Path> {
    if !folder.is_absolute() {
        return None;
    }
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// What `git rev-parse --abbrev-ref HEAD` would print: `HEAD` itself when it is detached.
pub fn branch_of(folder: &Path) -> Option<String> {
    let head = first_line(&git_folder(checkout_of(folder)?)?.join("HEAD"))?;
    let is_commit_id = head.len() >= 40 && head.bytes().all(|byte| byte.is_ascii_hexdigit());
    match head.strip_prefix("ref:").map(str::trim_start) {
        // A repository that keeps its references in a reftable has only this placeholder.
        Some("refs/heads/.invalid") => None,
        Some(name) => Some(name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()),
        None => is_commit_id.then(|| "HEAD".to_owned()),
    }
}

/// In a worktree or a submodule, `.git` is a file that points to the folder.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let git = checkout.join(".git");
    let git = match first_line(&git) {
        Some(pointer) => checkout.join(pointer.strip_prefix("gitdir:")?.trim()),
        None => git,
    };
    git.is_dir().then_some(git)
}

fn read(path: &Path) -> Option<String> {
    // Opening a FIFO would wait for ever.
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(base::text::decode(&bytes))
}

fn first_line(path: &Path) -> Option<String> {
    Some(read(path)?.lines().next()?.to_owned())
}

/// The URL of `origin`, or else of the first remote. Only one key is needed, and a crate for git's
/// config would be linked into every program.
fn origin_url(config: &str) -> Option<String> {
    let (mut remote, mut urls) = (None, Vec::new());
    for line in config.lines().map(str::trim) {
        if let Some(section) = line.strip_prefix('[') {
            remote = section.strip_prefix("remote ").and_then(|name| name.split('"').nth(1));
        } else if let Some((name, (key, value))) = remote.zip(line.split_once('='))
            && key.trim().eq_ignore_ascii_case("url")
        {
            urls.push((name, value.trim().trim_matches('"')));
        }
    }
    let (_, url) = urls.iter().find(|(name, _)| *name == "origin").or(urls.first())?;
    Some((*url).to_owned())
}

/// A remote as `host/path` in lower case, or as a local folder. It is the same for every protocol,
/// and has no user, password, port or query. `None` if a credential could not be told from the rest.
pub(crate) fn remote_name(url: &str) -> Option<String> {
    let url = url.strip_prefix("file://").unwrap_or(url);
    if url.starts_with('/') {
        return Some(normalize(url.trim_end_matches('/').trim_end_matches("/.git")));
    }
    let (has_scheme, rest) = url.split_once("://").map_or((false, url), |(_, rest)| (true, rest));
    let (user, address) = rest.rsplit_once('@').unwrap_or(("", rest));
    if user.contains('?') || url.contains(char::is_whitespace) || url.contains("::") {
        return None;
    }
    let address = address.split(['?', '#', ';']).next()?;
    let (host, path) = address.split_once(if has_scheme { '/' } else { ':' })?;
    let (host, path) = (host.split(':').next()?, path.trim_matches('/'));
    let name = format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path));
    let is_clean = !host.is_empty() && !path.is_empty() && Redactor::default().text(&name) == name;
    is_clean.then(|| name.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_remote_has_one_name_with_no_credential() {
        for url in [
            "https://example.com/acme/shop",
            "https://Example.com/Acme/Shop.git/",
            "git@example.com:acme/shop.git",
            "example.com:acme/shop",
            "ssh://git@example.com:2222/acme/shop.git",
            "https://hunter2@example.com/acme/shop.git",
            "https://me:hun/ter@2#@example.com:8443/acme/shop.git",
            "https://example.com/acme/shop.git?private_token=hunter2",
        ] {
            assert_eq!(remote_name(url).as_deref(), Some("example.com/acme/shop"), "{url}");
        }
        assert_eq!(remote_name("file:///srv/a/../shop/.git").as_deref(), Some("/srv/shop"));
    }

    #[test]
    fn a_remote_that_may_hide_a_credential_has_no_name() {
        for url in
            ["https://example.com/shop?token=a@b/c", "ext::ssh -i hunter2 %S x", "me:pw@host"]
        {
            assert_eq!(remote_name(url), None, "{url}");
        }
    }

    #[test]
    fn origin_is_preferred_to_other_remotes() {
        let config = "[remote \"up\"]\n\turl = a:b\n[remote \"origin\"]\r\n\tURL=\"c:d\"\r\n";
        assert_eq!(origin_url(config).as_deref(), Some("c:d"));
        assert_eq!(origin_url("[submodule \"x\"]\n\turl = a:b\n"), None);
    }
}
