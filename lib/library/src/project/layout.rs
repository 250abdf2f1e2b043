//! What a folder's path alone says about its repository. Paths here are in their comparable spelling.

use std::sync::LazyLock;

use base::paths::{comparable, user_home};

/// Folders inside a checkout that hold its worktrees, and endings of a folder beside it that does.
const WORKTREE_MARKS: [&str; 9] = [
    "/.worktrees/",
    "/.worktree/",
    "/.trees/",
    "/.conductor/",
    ".worktrees/",
    "-worktrees/",
    "__worktrees/",
    "_worktrees/",
    "/conductor/workspaces/",
];
const PARENTS_OF_HOMES: [&str; 4] = ["/home", "/Users", "C:/Users", "/mnt/c/Users"];
static OWN_HOME: LazyLock<Option<String>> =
    LazyLock::new(|| Some(comparable(user_home()?.to_str()?).into_owned()));

/// Where a worktree's path says that its repository is.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Layout<'a> {
    Main(&'a str),
    /// A tool keeps the worktrees of all repositories in one folder. One of the first two names in
    /// this path under it is the repository's.
    Pooled(&'a str),
}

/// `None` unless the path has one of the usual forms of a worktree.
pub(super) fn layout(folder: &str) -> Option<Layout<'_>> {
    let marked = WORKTREE_MARKS.iter().filter_map(|mark| folder.split_once(mark));
    // Such as REPOSITORY/.TOOL/worktrees/NAME.
    let of_tool = folder.split_once("/worktrees/").and_then(|(before, rest)| {
        let (before, tool) = before.rsplit_once('/')?;
        tool.starts_with('.').then_some((before, rest))
    });
    let (main, rest) = marked.chain(of_tool).min_by_key(|(main, _)| main.len())?;
    let is_tools_own = main.rsplit_once('/').is_some_and(|(_, name)| name.starts_with('.'));
    Some(if is_too_wide(main) || is_tools_own { Layout::Pooled(rest) } else { Layout::Main(main) })
}

/// Whether a folder holds many unrelated projects, as a home does.
pub(super) fn is_too_wide(folder: &str) -> bool {
    matches!(folder, "" | "/" | "/root" | "/tmp")
        || parent(folder).is_some_and(|parent| PARENTS_OF_HOMES.contains(&parent))
        || OWN_HOME.as_deref() == Some(folder)
}

pub(super) fn parent(folder: &str) -> Option<&str> {
    Some(folder.rsplit_once('/')?.0).filter(|parent| !parent.is_empty())
}

/// A folder, and each one above it that is not too wide, the nearest first.
pub(super) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| parent(folder).filter(|up| !is_too_wide(up)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_worktree_layouts_name_their_checkout() {
        for folder in [
            "/w/shop/.worktrees/me/fix/src",
            "/w/shop/.claude/worktrees/fix",
            "/w/shop/.worktrees/a/.claude/worktrees/b",
            "/w/shop.worktrees/fix",
            "/w/shop-worktrees/fix",
            "/w/shop__worktrees/fix",
        ] {
            assert_eq!(layout(folder), Some(Layout::Main("/w/shop")), "{folder}");
        }
        assert_eq!(layout("/home/a/.codex/worktrees/1f/shop"), Some(Layout::Pooled("1f/shop")));
        assert_eq!(layout("/home/a/.claude-worktrees/shop/x"), Some(Layout::Pooled("shop/x")));
        assert_eq!(layout("/w/worktrees/shop"), None);
        assert_eq!(layout("/w/git-worktrees"), None);
    }
}
