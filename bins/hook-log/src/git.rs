//! A folder's checkout and branch, from git's files. Starting git would take longer than the whole hook.

use std::io::Read;
use std::path::Path;

/// The top of the checkout that holds a folder.
pub fn root(folder: &Path) -> Option<&Path> {
    if !folder.is_absolute() {
        return None;
    }
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// What `git rev-parse --abbrev-ref HEAD` would print: `HEAD` itself when it is detached.
pub fn branch(folder: &Path) -> Option<String> {
    let root = root(folder)?;
    let mut git = root.join(".git");
    // In a worktree or a submodule, `.git` is a file that points to the folder.
    if let Some(pointer) = first_line(&git) {
        git = root.join(pointer.strip_prefix("gitdir:")?.trim_start());
    }
    let head = first_line(&git.join("HEAD"))?;
    match head.strip_prefix("ref:").map(str::trim_start) {
        // A repository that keeps its references in a reftable has only this placeholder.
        Some("refs/heads/.invalid") => None,
        Some(name) => Some(name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()),
        None => is_commit_id(&head).then(|| "HEAD".to_owned()),
    }
}

fn is_commit_id(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn first_line(path: &Path) -> Option<String> {
    let mut text = String::new();
    if !path.is_file() {
        return None;
    }
    let file = std::fs::File::open(path).ok()?;
    file.take(4096).read_to_string(&mut text).ok()?;
    Some(text.lines().next()?.to_owned())
}
