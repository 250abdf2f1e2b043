//! Recreates git history in the target by running git.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Output;

use base::error::Result;
use jiff::Timestamp;

use crate::files::tree::{FileState, Tree};
use crate::files::{StepResult, Stop};
use crate::identity;
use crate::paths::{Roots, base_name, below, join};
use crate::sandbox::Sandbox;

/// A git operation to replay. Paths are relative to the project root.
#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    Init {
        branch: Option<String>,
    },
    Identify {
        key: String,
        value: String,
    },
    /// With no paths, stages everything.
    Stage {
        paths: Vec<String>,
        excluded: Vec<String>,
        is_tracked_only: bool,
        is_forced: bool,
    },
    Unstage(Vec<String>),
    Untrack(Vec<String>),
    /// The old paths, and the new one last.
    Move(Vec<String>),
    Commit(Commit),
    NewBranch {
        name: String,
        at: Option<String>,
        switches: bool,
    },
    RenameBranch(String),
    Switch(String),
    Tag {
        name: String,
        at: Option<String>,
        message: Option<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Commit {
    /// `None` keeps the message of the amended commit.
    pub message: Option<String>,
    pub author: Option<String>,
    /// The branch that git said it was on.
    pub branch: Option<String>,
    /// Whether the call also said that there was nothing to commit.
    pub is_in_doubt: bool,
    pub amends: bool,
    pub takes_all: bool,
    pub paths: Vec<String>,
}

pub struct Repository {
    folder: PathBuf,
    pub sandbox: Sandbox,
    name: String,
    email: String,
    /// The time of the step being replayed, and the branch that its session began on.
    pub time: Timestamp,
    pub first_branch: Option<String>,
    pub commits: usize,
    /// Whether the base may hold the step's commit already, so that an empty one is not made.
    pub may_hold_commit: bool,
    /// Whether the log shows `git init`. If not, the real repository tracked files that this one
    /// lacks.
    is_init_recorded: bool,
}

impl Repository {
    pub fn new(folder: PathBuf, roots: &Roots, base: Option<&Path>) -> Result<Self> {
        let setting = |key: &str, fallback: &str| -> Result<String> {
            Ok(identity::setting(key, roots, base)?.unwrap_or_else(|| fallback.to_owned()))
        };
        Ok(Self {
            sandbox: Sandbox::none(&folder),
            folder,
            name: setting("user.name", "daybook")?,
            email: setting("user.email", "daybook@localhost")?,
            time: Timestamp::UNIX_EPOCH,
            first_branch: None,
            commits: 0,
            may_hold_commit: false,
            is_init_recorded: false,
        })
    }

    /// The variables that make git commit as the user, at the recorded time.
    pub fn environment(&self) -> Vec<(String, String)> {
        let date = format!("@{} +0000", self.time.as_second().max(0));
        let values = [("NAME", &self.name), ("EMAIL", &self.email), ("DATE", &date)];
        let roles = ["AUTHOR", "COMMITTER"].into_iter();
        roles
            .flat_map(|role| {
                values.map(|(key, value)| (format!("GIT_{role}_{key}"), value.clone()))
            })
            .collect()
    }

    fn run_git(&self, args: &[&str], input: &str) -> Result<Output> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        let mut git = self.sandbox.command("git", &self.folder);
        // The user's settings and hooks are disabled, since they could run programs or change
        // files.
        git.env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(self.environment());
        for setting in [
            "core.hooksPath=/dev/null",
            "core.fsmonitor=false",
            "core.autocrlf=false",
            "commit.gpgSign=false",
            "tag.gpgSign=false",
            "gc.auto=0",
            "maintenance.auto=false",
        ] {
            git.args(["-c", setting]);
        }
        if args.first() != Some(&"init") {
            git.args(["--git-dir=.git", "--work-tree=."]);
        }
        Ok(git.args(args.iter().map(|arg| arg.replace('\0', ""))).stdin(file).output()?)
    }

    /// Returns whether git succeeded. Many failures are harmless: the target lacks whatever the log
    /// lacks.
    fn try_git(&self, args: &[&str]) -> Result<bool> {
        Ok(self.run_git(args, "")?.status.success())
    }

    fn require_git(&self, args: &[&str], input: &str) -> StepResult<()> {
        let output = self.run_git(args, input)?;
        let message = || {
            format!("git {} failed: {}", args[0], String::from_utf8_lossy(&output.stderr).trim())
        };
        if output.status.success() { Ok(()) } else { Err(Stop::Halt(message())) }
    }

    fn has_ref(&self, reference: &str) -> Result<bool> {
        self.try_git(&["rev-parse", "--quiet", "--verify", reference])
    }

    /// Creates the repository if it does not exist.
    pub fn open(&self, branch: Option<&str>) -> StepResult<()> {
        match self.folder.join(".git").symlink_metadata() {
            Ok(found) if found.is_dir() => Ok(()),
            Ok(_) => Err(Stop::Halt("the target's .git is a link or a file; remove it".into())),
            Err(_) => {
                self.require_git(&["init", "--quiet", "--template="], "")?;
                Ok(self
                    .name_first_branch(branch.or(self.first_branch.as_deref()).unwrap_or("main"))?)
            }
        }
    }

    fn name_first_branch(&self, name: &str) -> Result<()> {
        let reference = format!("refs/heads/{name}");
        if self.try_git(&["check-ref-format", &reference])? {
            self.try_git(&["symbolic-ref", "HEAD", &reference])?;
        }
        Ok(())
    }

    /// Returns whether the operation changed the working tree.
    pub fn apply(&mut self, operation: &Operation, tree: &Tree<'_>) -> StepResult<bool> {
        if let Operation::Identify { key, value } = operation {
            value.clone_into(if key == "user.name" { &mut self.name } else { &mut self.email });
            return Ok(false);
        }
        let branch =
            if let Operation::Init { branch } = operation { branch.as_deref() } else { None };
        self.open(branch)?;
        match operation {
            Operation::Identify { .. } => {}
            Operation::Init { .. } => self.is_init_recorded |= self.commits == 0,
            Operation::Stage { paths, excluded, is_tracked_only, is_forced } => {
                if *is_tracked_only {
                    self.stage_tracked(paths, tree)?;
                } else {
                    self.git_per_path(&["add", if *is_forced { "-Af" } else { "-A" }], paths)?;
                }
                if !excluded.is_empty() {
                    self.git_per_path(&["reset", "--quiet"], excluded)?;
                }
            }
            Operation::Unstage(paths) => self.git_per_path(&["reset", "--quiet"], paths)?,
            Operation::Untrack(paths) if paths.is_empty() => {}
            Operation::Untrack(paths) => {
                self.git_per_path(&["rm", "--quiet", "-rf", "--cached"], paths)?
            }
            Operation::Move(paths) => self.stage_move(paths, tree)?,
            Operation::Commit(commit) => self.commit(commit, tree)?,
            Operation::NewBranch { name, switches: true, .. } => self.start_branch(name)?,
            Operation::NewBranch { name, at, .. } => {
                // A start point that the log never created, such as a remote branch, is replaced by
                // HEAD.
                if !self.try_git(&["branch", "--", name, at.as_deref().unwrap_or("HEAD")])? {
                    self.try_git(&["branch", "--", name])?;
                }
            }
            Operation::RenameBranch(name) => drop(self.try_git(&["branch", "-M", "--", name])?),
            Operation::Switch(name) => {
                let is_known = name == "-"
                    || (!name.starts_with('-') && self.has_ref(&format!("refs/heads/{name}"))?);
                return Ok(is_known && self.try_git(&["checkout", "--quiet", name, "--"])?);
            }
            Operation::Tag { name, at, message } => {
                let flags =
                    if message.is_some() { &["tag", "-f", "-F", "-"][..] } else { &["tag", "-f"] };
                let args = [flags, &["--", name, at.as_deref().unwrap_or("HEAD")]].concat();
                self.run_git(&args, message.as_deref().unwrap_or(""))?;
            }
        }
        Ok(false)
    }

    /// Runs git once for each path, since one missing path would fail a combined command.
    fn git_per_path(&self, command: &[&str], paths: &[String]) -> Result<()> {
        let everything = [String::new()];
        for path in if paths.is_empty() { &everything } else { paths } {
            self.try_git(&[command, &["--", &format!("./{path}")]].concat())?;
        }
        Ok(())
    }

    fn stage_move(&self, paths: &[String], tree: &Tree<'_>) -> StepResult<()> {
        let Some((to, sources)) = paths.split_last() else { return Ok(()) };
        for from in sources {
            let inside = join(to, base_name(from));
            let is_inside = tree.exists(&inside) || tree.is_folder(&inside);
            let to = if is_inside { inside } else { to.clone() };
            if !self.rename_in_index(from, &to, tree.is_folder(&to))? {
                self.git_per_path(&["add", "-A"], &[from.clone(), to])?;
            }
        }
        Ok(())
    }

    /// Renames entries in the index, so that unstaged edits stay unstaged. Returns false if the
    /// index may lack some of the files.
    fn rename_in_index(&self, from: &str, to: &str, is_folder: bool) -> StepResult<bool> {
        let listed =
            self.run_git(&["ls-files", "--stage", "-z", "--", &format!("./{from}")], "")?;
        let listed = String::from_utf8_lossy(&listed.stdout);
        let rename = |index_line: &str| {
            let (mode_and_object, path) = index_line.split_once('\t')?;
            let (_mode, object) = mode_and_object.split_once(' ')?;
            Some(format!(
                "0 {object}\t{path}\0{mode_and_object}\t{}\0",
                join(to, below(path, from)?)
            ))
        };
        let changes: String = listed.split('\0').filter_map(rename).collect();
        if changes.is_empty() || (is_folder && !self.is_init_recorded) {
            return Ok(false);
        }
        self.require_git(&["update-index", "-z", "--index-info"], &changes)?;
        self.try_git(&["update-index", "-q", "--refresh"])?;
        Ok(true)
    }

    fn stage_tracked(&self, paths: &[String], tree: &Tree<'_>) -> Result<()> {
        self.git_per_path(&["add", "-u"], paths)?;
        let is_named =
            |file: &str| paths.is_empty() || paths.iter().any(|path| below(file, path).is_some());
        let edited = tree.files.iter().filter(|(_, tracked)| {
            tracked.is_preexisting
                && tracked.is_changed
                && matches!(tracked.state, FileState::Whole(_))
        });
        let edited: Vec<String> = edited
            .map(|(file, _)| file.clone())
            .filter(|file| !file.starts_with('/') && is_named(file))
            .collect();
        if self.is_init_recorded || edited.is_empty() {
            Ok(())
        } else {
            self.git_per_path(&["add"], &edited)
        }
    }

    fn start_branch(&self, name: &str) -> Result<()> {
        if self.has_ref("HEAD")? && !name.starts_with('-') {
            return self.try_git(&["checkout", "--quiet", "-B", name]).map(drop);
        }
        self.name_first_branch(name)
    }

    fn commit(&mut self, commit: &Commit, tree: &Tree<'_>) -> StepResult<()> {
        // The branch in git's output accounts for checkouts that the log does not show.
        if let Some(branch) = commit.branch.as_deref().filter(|branch| *branch != "detached")
            && !self.has_ref(&format!("refs/heads/{branch}"))?
        {
            self.start_branch(branch)?;
        }
        if commit.takes_all {
            self.stage_tracked(&[], tree)?;
        }
        let may_be_void = self.may_hold_commit || (commit.is_in_doubt && !commit.amends);
        if may_be_void
            && commit.paths.is_empty()
            && self.try_git(&["diff", "--cached", "--quiet"])?
        {
            return Ok(());
        }
        let mut args =
            vec!["commit", "--quiet", "--allow-empty", "--allow-empty-message", "--no-verify"];
        let amends = commit.amends && self.has_ref("HEAD")?;
        if amends {
            args.push("--amend");
        }
        args.extend(if commit.message.is_none() && amends {
            &["--no-edit"][..]
        } else {
            &["-F", "-"]
        });
        let author = commit.author.as_ref().filter(|author| {
            author.contains('<') && author.ends_with('>') && !author.starts_with('<')
        });
        args.extend(author.into_iter().flat_map(|author| ["--author", author]));
        let mut only = Vec::new();
        for path in commit.paths.iter().map(|path| format!("./{path}")) {
            self.try_git(&["add", "-N", "--", &path])?;
            if self.try_git(&["ls-files", "--error-unmatch", "--", &path])? {
                only.push(path);
            }
        }
        if !commit.paths.is_empty() {
            args.push("--only");
        }
        args.extend(["--"].into_iter().chain(only.iter().map(String::as_str)));
        self.require_git(&args, commit.message.as_deref().unwrap_or(""))?;
        self.commits += usize::from(!amends);
        Ok(())
    }
}
