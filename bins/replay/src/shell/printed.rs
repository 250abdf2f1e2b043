//! Finds the calls whose output shows the working tree: `git diff` and grep.

use base::error::Result;
use base::paths::{normalize, resolve_path};
use base::shell::{Command, Parsed};

use super::outcome::Call;
use super::programs::{self, WriteScope};
use crate::files::proof::{self, Matches};
use crate::files::tree::Tree;
use crate::paths::{self, Roots};

/// The first command of a pipeline, and the folder that it ran in.
pub struct Invocation {
    /// For git, without the flags before the subcommand.
    pub words: Vec<String>,
    pub folder: Option<String>,
}

impl Invocation {
    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.words.len() >= words.len()
            && self.words.iter().zip(words).all(|(own, word)| own == word)
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|own| words.contains(&own.as_str()))
    }

    /// The words after the subcommand and before any `--`, without flags.
    pub fn operands(&self) -> Vec<&str> {
        let words = self.words.iter().skip(2).map(String::as_str).take_while(|&word| word != "--");
        words.filter(|&word| word == "-" || !word.starts_with('-')).collect()
    }
}

/// What a call ran, in order, apart from `cd`. A folder that depends on a variable is unknown.
pub fn invocations(parsed: &Parsed, call: &Call) -> Vec<Invocation> {
    let enter = |folder: Option<&str>, to: &str| {
        let is_known = !to.contains(['$', '`', '~']) && to != "-";
        let to = resolve_path(folder, to);
        (is_known && (to.starts_with('/') || folder.is_some())).then(|| normalize(&to))
    };
    let (mut cwd, mut found) = (call.cwd.as_deref().map(normalize), Vec::new());
    for command in parsed.pipelines().into_iter().filter_map(<[Command]>::first) {
        let (mut words, mut folder) = (command.texts(), cwd.clone());
        if words.first().is_some_and(|name| name == "cd" || name == "pushd") {
            cwd = words.get(1).and_then(|to| enter(cwd.as_deref(), to));
            continue;
        }
        while let [git, flag, value, ..] = &words[..]
            && git == "git"
            && flag.starts_with('-')
        {
            if flag == "-C" {
                folder = enter(folder.as_deref(), value);
            }
            let length = if flag == "-C" || flag == "-c" { 2 } else { 1 };
            words.drain(1..=length);
        }
        if !words.is_empty() {
            found.push(Invocation { words, folder });
        }
    }
    found
}

/// Checks the tree against what a call printed. The call has been interpreted already.
pub fn check(tree: &mut Tree<'_>, roots: &Roots, parsed: &Parsed, call: &Call) -> Result<()> {
    if call.output.contains("diff --git ") {
        check_diffs(tree, roots, &invocations(parsed, call), call)?;
    }
    if (call.command.contains("grep ") || call.command.contains("rg "))
        && let [search] = &invocations(parsed, call)[..]
        && let Some(matches) = numbered_matches(search, call)
    {
        proof::check_matches(tree, roots, &matches)?;
    }
    Ok(())
}

fn numbered_matches(search: &Invocation, call: &Call) -> Option<Matches> {
    let has_letter = |letters: &[char]| {
        let mut flags = search.words.iter().filter_map(|word| word.strip_prefix('-'));
        flags.any(|flag| !flag.starts_with('-') && flag.contains(letters))
    };
    let is_ripgrep = search.starts_with(&["rg"]);
    let rewrites = has_letter(&['b']) || (is_ripgrep && has_letter(&['r']));
    let is_plain = (is_ripgrep || search.starts_with(&["grep"]))
        && (has_letter(&['n']) || search.has_any(&["--line-number"]))
        && !rewrites
        && !["--column", "--vimgrep", "--replace", "sed ", "awk ", "cut ", "tr "]
            .iter()
            .any(|word| call.command.contains(word));
    let cwd = search.folder.clone();
    let names_no_file = !has_letter(&['h']);
    let last = search.words.last().filter(|_| names_no_file);
    let file = last.map(|word| resolve_path(cwd.as_deref(), word));
    is_plain.then(|| Matches { cwd, file, output: call.output.clone() })
}

fn check_diffs(tree: &mut Tree<'_>, roots: &Roots, ran: &[Invocation], call: &Call) -> Result<()> {
    let is_diff = |invocation: &Invocation| invocation.starts_with(&["git", "diff"]);
    let Some(first) = ran.iter().position(is_diff) else { return Ok(()) };
    let (before, after) = ran.split_at(first);
    let has_staged_all = before.last().is_some_and(|invocation| {
        invocation.starts_with(&["git", "add"]) && invocation.has_any(&["-A", "--all"])
    });
    let Some(folder) = &ran[first].folder else { return Ok(()) };
    let is_safe = |invocation: &Invocation| match is_diff(invocation) {
        true => {
            invocation.folder.as_ref() == Some(folder)
                && shows_working_tree(invocation, tree, roots)
                && (has_staged_all || !invocation.has_any(&["--cached", "--staged"]))
        }
        false => changes_nothing(invocation),
    };
    if ran.iter().any(may_print_another_diff) || !after.iter().all(is_safe) {
        return Ok(());
    }
    for diff in proof::file_diffs(&call.output) {
        if let Some(path) = locate(diff.path, folder, tree, roots) {
            proof::check_diff(tree, &path, &diff)?;
        }
    }
    Ok(())
}

fn may_print_another_diff(invocation: &Invocation) -> bool {
    let printers: [&[&str]; 7] =
        [&["gh"], &["cat"], &["head"], &["tail"], &["curl"], &["git", "show"], &["git", "stash"]];
    printers.iter().any(|words| invocation.starts_with(words))
        || (invocation.starts_with(&["git"]) && invocation.has_any(&["-p", "--patch", "-v"]))
}

fn changes_nothing(invocation: &Invocation) -> bool {
    let words: Vec<Option<&str>> = invocation.words.iter().map(|word| Some(&**word)).collect();
    match words[..] {
        [Some("git"), Some("status" | "log" | "branch" | "add"), ..] => true,
        [Some("echo"), ..] => true,
        [Some(name), ref arguments @ ..] => {
            programs::write_scope(name, arguments) == WriteScope::Nothing
        }
        _ => false,
    }
}

/// Whether a `git diff` names at most one commit, so that its new side is not a commit.
fn shows_working_tree(diff: &Invocation, tree: &Tree<'_>, roots: &Roots) -> bool {
    let is_path = |word: &str| {
        let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
        let path = roots.relative(&resolve_path(diff.folder.as_deref(), word));
        word.ends_with('/')
            || (!extension.is_empty() && extension.chars().all(char::is_alphabetic))
            || path.is_some_and(|path| tree.exists(&path) || tree.is_folder(&path))
    };
    let is_range = |word: &str| {
        (word.contains("..") && !word.contains("../")) || word.contains([':', '$', '`', '!', '@'])
    };
    let operands = diff.operands();
    !diff.has_any(&["-R", "--no-index", "--relative"])
        && !operands.iter().any(|word| is_range(word))
        && operands.iter().filter(|word| !is_path(word)).count() <= 1
}

/// The file that a diff's path names. The top of the repository is `folder` or one above it, and
/// most often the root.
fn locate(path: &str, folder: &str, tree: &Tree<'_>, roots: &Roots) -> Option<String> {
    let inside = roots.relative(folder)?;
    let is_inner = |inner: &String| paths::below(&inside, inner).is_some();
    let has_own_top =
        paths::is_in_worktree(&inside) || tree.inner_repositories.iter().any(is_inner);
    let mut tops: Vec<&str> = paths::parents(folder).chain([folder]).collect();
    let is_root = |top: &&str| roots.relative(top).is_some_and(|inside| inside.is_empty());
    if has_own_top {
        tops.retain(|top| roots.file(top).is_some());
    }
    tops.sort_by_key(|top| !is_root(top));
    let mut candidates = tops.iter().filter_map(|top| roots.file(&paths::join(top, path)));
    let is_known =
        |file: &String| tree.files.contains_key(file) || tree.base_texts.contains_key(file);
    let names_root = path.split('/').next() == Some(paths::base_name(folder));
    candidates.find(is_known).or_else(|| {
        if inside.is_empty() && !names_root { roots.file(&paths::join(folder, path)) } else { None }
    })
}
