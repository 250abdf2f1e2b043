//! The commits, pull requests and remotes that git and `gh` report.

use std::path::Path;

use base::paths::normalize;
use serde::{Deserialize, Serialize};

use super::commands::Invocation;
use super::{Work, WorkReader};
use crate::event::{Event, PullRequest, ToolResult};

const COMMITTING: [&str; 4] = ["commit", "cherry-pick", "revert", "rebase"];
const TEMPORARY_FOLDERS: [&str; 4] = ["/tmp", "/private/tmp", "/var/folders", "/private/var"];

/// A commit that a session made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MadeCommit {
    /// The short id that git printed. A quiet commit has none.
    pub id: Option<String>,
    pub branch: Option<String>,
    pub subject: String,
    /// Whether it replaced the commit before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub amends: bool,
}

impl MadeCommit {
    /// Adds it to a session's commits, in place of the one that it amends.
    pub fn add_to(self, commits: &mut Vec<Self>) {
        let is_same_branch = |last: &mut Self| {
            last.branch == self.branch || last.branch.is_none() || self.branch.is_none()
        };
        if self.amends {
            commits.pop_if(is_same_branch);
        }
        commits.push(self);
    }
}

/// Collects the commits that a session made. Those in scratch repositories are left out.
#[derive(Default)]
pub struct Commits {
    reader: WorkReader,
    /// Oldest first. Subjects are not redacted.
    pub made: Vec<MadeCommit>,
}

impl Commits {
    pub fn observe(&mut self, event: &Event) {
        for work in self.reader.read(event) {
            if let Work::Commit(commit) = work {
                commit.add_to(&mut self.made);
            }
        }
    }
}

pub(super) fn work(
    invocations: &[Invocation],
    cwd: Option<&str>,
    result: &ToolResult,
    has_succeeded: bool,
) -> Vec<Work> {
    let is_git = |run: &&Invocation| matches!(run.program.as_str(), "git" | "gh");
    let runs: Vec<&Invocation> = invocations.iter().filter(is_git).collect();
    let starts_repository = |run: &&Invocation| matches!(run.git_command(), Some("init" | "clone"));
    let is_scratch = |run: &&Invocation| {
        is_elsewhere(run, cwd)
            && (runs.iter().any(starts_repository)
                || (is_temporary(run.folder.as_deref()) && !is_temporary(cwd)))
    };
    let is_reporting = |run: &&Invocation| {
        let reports = |name| COMMITTING.contains(&name) || matches!(name, "push" | "remote");
        run.git_command().is_some_and(reports) || opens_pull_request(run)
    };
    let reporting: Vec<&Invocation> = runs.iter().copied().filter(is_reporting).collect();
    if reporting.is_empty() || reporting.iter().any(is_scratch) {
        return Vec::new();
    }
    let output = result.content.plain();
    let mut work: Vec<Work> =
        commits(&runs, &output, has_succeeded).into_iter().map(Work::Commit).collect();
    if runs.iter().any(|run| opens_pull_request(run)) {
        work.extend(output.lines().filter_map(pull_request_at));
    }
    work.extend(remote(&runs, &output));
    work
}

/// Whether it ran neither under the call's folder nor above it.
fn is_elsewhere(run: &Invocation, cwd: Option<&str>) -> bool {
    let Some((folder, cwd)) = run.folder.as_deref().zip(cwd) else { return false };
    let (folder, cwd) = (normalize(folder), normalize(cwd));
    let is_above = Path::new(&cwd).starts_with(&folder) && !TEMPORARY_FOLDERS.contains(&&*folder);
    folder.contains('$') || !(is_above || Path::new(&folder).starts_with(&cwd))
}

fn is_temporary(folder: Option<&str>) -> bool {
    folder.is_some_and(|folder| {
        TEMPORARY_FOLDERS.iter().any(|top| Path::new(folder).starts_with(top))
    })
}

fn opens_pull_request(run: &Invocation) -> bool {
    run.program == "gh" && run.operands().take(2).eq(["pr", "create"])
}

fn commits(runs: &[&Invocation], output: &str, has_succeeded: bool) -> Vec<MadeCommit> {
    let commits = |run: &&&Invocation| {
        run.git_command().is_some_and(|name| COMMITTING.contains(&name))
            && !run.has_flag("--dry-run")
    };
    let committing: Vec<&Invocation> = runs.iter().filter(commits).copied().collect();
    if committing.is_empty() {
        return Vec::new();
    }
    let mut printed: Vec<MadeCommit> = output.lines().filter_map(printed_commit).collect();
    for (commit, run) in printed.iter_mut().zip(&committing) {
        commit.amends = run.has_flag("--amend");
    }
    // A later command of the line may hide the failure from the exit status.
    let has_failed = ["nothing to commit", "nothing added to commit", "no changes added", "fatal:"]
        .iter()
        .any(|message| output.contains(message));
    if !printed.is_empty() || !has_succeeded || has_failed {
        return printed;
    }
    committing.into_iter().filter_map(|run| quiet_commit(run, output)).collect()
}

/// Reads `[main 1a2b3c4] Subject`, `[main (root-commit) 1a2b3c4] ...` or `[detached HEAD 1a2b3c4] ...`.
fn printed_commit(line: &str) -> Option<MadeCommit> {
    let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (place, id) = place.rsplit_once(' ').filter(|(_, id)| is_commit_id(id))?;
    let branch = place.split(" (").next().filter(|name| !name.contains(' '));
    Some(MadeCommit {
        id: Some(id.to_owned()),
        branch: branch.map(str::to_owned),
        subject: subject.trim().to_owned(),
        amends: false,
    })
}

/// A commit that printed nothing. A `git log --oneline` after it may still show its id.
fn quiet_commit(run: &Invocation, output: &str) -> Option<MadeCommit> {
    let is_short_flag = |word: &str, letter| {
        word.starts_with('-') && !word.starts_with("--") && word.contains(letter) && word.len() < 6
    };
    let is_quiet = |word: &String| word == "--quiet" || is_short_flag(word, 'q');
    if run.git_command() != Some("commit")
        || !(run.arguments.iter().any(is_quiet) || run.output.is_some())
    {
        return None;
    }
    let typed = run.arguments.iter().enumerate().find_map(|(index, word)| {
        if word == "--message" || (is_short_flag(word, 'm') && word.ends_with('m')) {
            return run.arguments.get(index + 1).map(String::as_str);
        }
        word.strip_prefix("--message=")
    });
    let subject = typed.or(run.input.as_deref())?.trim().lines().next()?;
    let id = output.lines().find_map(|line| {
        line.strip_suffix(subject)?.split(' ').next().filter(|id| is_commit_id(id))
    });
    Some(MadeCommit {
        id: id.map(str::to_owned),
        branch: None,
        subject: subject.to_owned(),
        amends: run.has_flag("--amend"),
    })
}

fn is_commit_id(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The pull request whose URL is all of this line.
fn pull_request_at(line: &str) -> Option<Work> {
    let url = line.trim();
    let (repository, number) = url.strip_prefix("https://")?.split_once("/pull/")?;
    if repository.contains([' ', '@']) {
        return None;
    }
    Some(Work::PullRequest(PullRequest { number: number.parse().ok()?, url: Some(url.to_owned()) }))
}

/// The URL of `origin`, from `git push` or `git remote -v`.
fn remote(runs: &[&Invocation], output: &str) -> Option<Work> {
    let (run, prefix) = runs.iter().find_map(|run| match run.git_command()? {
        "push" if run.operands().nth(1).is_none_or(|name| name == "origin") => Some((run, "To ")),
        "remote" => Some((run, "origin\t")),
        _ => None,
    })?;
    let mut urls = output.lines().filter_map(|line| line.strip_prefix(prefix)?.split(' ').next());
    let url = urls.find(|url| url.contains(':') && url.contains('/'))?;
    Some(Work::Remote { url: url.to_owned(), folder: run.folder.clone()? })
}

#[cfg(test)]
mod tests {
    use super::super::commands::invocations;
    use super::*;

    fn work_of(command: &str, output: &str) -> Vec<Work> {
        let (cwd, result) = (Some("/home/dev/shop"), ToolResult::default());
        work(
            &invocations(command, cwd),
            cwd,
            &ToolResult { content: output.into(), ..result },
            true,
        )
    }

    /// Each commit as `ID BRANCH SUBJECT`.
    fn made(commands: &[(&str, &str)]) -> Vec<String> {
        let mut commits = Vec::new();
        for work in commands.iter().flat_map(|(command, output)| work_of(command, output)) {
            if let Work::Commit(commit) = work {
                commit.add_to(&mut commits);
            }
        }
        let shown = |part: Option<String>| part.unwrap_or("-".to_owned());
        let describe = |commit: MadeCommit| {
            format!("{} {} {}", shown(commit.id), shown(commit.branch), commit.subject)
        };
        commits.into_iter().map(describe).collect()
    }

    #[test]
    fn a_commit_is_read_from_what_git_printed() {
        let commits = made(&[
            ("git init && git commit -m a", "[main (root-commit) 1111111] a\n 1 file changed"),
            ("git -C sub -c x=y commit -m b", "[fix/b 2222222] b [skip ci]"),
            ("bash -lc 'git commit --amend -m c'", "[fix/b 3333333] c"),
            ("git cherry-pick x", "[detached HEAD 4444444] d"),
        ]);
        assert_eq!(commits, ["1111111 main a", "3333333 fix/b c", "4444444 - d"]);
    }

    #[test]
    fn a_quiet_commit_is_read_from_its_command() {
        let commits = made(&[
            ("git commit -qm \"$(cat <<'EOF'\nAdd tax\n\nWhy.\nEOF\n)\"", ""),
            ("git commit -q -m Two && git log --oneline", "5555555 Two\n1111111 One"),
        ]);
        assert_eq!(commits, ["- - Add tax", "5555555 - Two"]);
    }

    #[test]
    fn mentions_failures_and_scratch_repositories_are_no_commits() {
        let printed = "[main 1111111] a";
        let commits = made(&[
            ("grep -r 'git commit' logs", printed),
            ("cd /tmp/try && git commit -m a", printed),
            ("cd $(mktemp -d) && git init && git commit -m a", printed),
            ("git commit -qm a; git status", "nothing to commit, working tree clean"),
            ("git commit -m a | tail -1", "lint failed"),
        ]);
        assert_eq!(commits, [""; 0]);
    }

    #[test]
    fn a_push_to_origin_names_the_remote_of_its_folder() {
        let pushed = "To example.com:acme/shop.git\n   1111111..2222222  main -> main";
        let (url, folder) = ("example.com:acme/shop.git".into(), "/home/dev/shop/lib".into());
        assert_eq!(work_of("cd lib && git push", pushed), [Work::Remote { url, folder }]);
        assert_eq!(work_of("git push deploy main", pushed), []);
    }
}
