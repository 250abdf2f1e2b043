//! Recreating git history in the target, with git itself.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output};

use base::error::{Error, Result};
use jiff::Timestamp;

use crate::files::tree::{State, Tree};
use crate::files::{Flow, Stop};
use crate::paths::{base_name, below, join};
use crate::sandbox::Sandbox;

/// Paths are from the top of the project.
#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    Init {
        branch: Option<String>,
    },
    Identify {
        key: String,
        value: String,
    },
    /// With no paths, everything.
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
    /// `None` keeps that of the commit which is amended.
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
    /// Whether the log shows the repository's birth. If not, it tracked files that this one lacks.
    is_born_in_log: bool,
}

impl Repository {
    pub fn new(folder: PathBuf) -> Result<Self> {
        let setting = |key: &str, fallback: &str| -> Result<String> {
            let output = Command::new("git").args(["config", "--global", key]).output();
            let output = output.map_err(|why| {
                Error::new(format!("--commits needs git, which does not start: {why}"))
            })?;
            let value = String::from_utf8_lossy(&output.stdout).trim().to_owned();
            Ok(if value.is_empty() { fallback.to_owned() } else { value })
        };
        Ok(Self {
            sandbox: Sandbox::none(&folder),
            folder,
            name: setting("user.name", "daybook")?,
            email: setting("user.email", "daybook@localhost")?,
            time: Timestamp::UNIX_EPOCH,
            first_branch: None,
            commits: 0,
            is_born_in_log: false,
        })
    }

    /// What git needs to commit as the person, at the recorded time.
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

    fn output(&self, args: &[&str], input: &str) -> Result<Output> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        let mut git = self.sandbox.command("git", &self.folder);
        // No setting of the person's, and no hook, may run a program or change a byte.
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

    /// Whether it worked. Many steps may fail harmlessly, since the target lacks what the log lacks.
    fn attempt(&self, args: &[&str]) -> Result<bool> {
        Ok(self.output(args, "")?.status.success())
    }

    fn insist(&self, args: &[&str], input: &str) -> Flow<()> {
        let output = self.output(args, input)?;
        let complaint = || {
            format!("git {} failed: {}", args[0], String::from_utf8_lossy(&output.stderr).trim())
        };
        if output.status.success() { Ok(()) } else { Err(Stop::Halt(complaint())) }
    }

    fn has(&self, reference: &str) -> Result<bool> {
        self.attempt(&["rev-parse", "--quiet", "--verify", reference])
    }

    /// Makes the repository, unless it is there.
    pub fn open(&self, branch: Option<&str>) -> Flow<()> {
        match self.folder.join(".git").symlink_metadata() {
            Ok(found) if found.is_dir() => Ok(()),
            Ok(_) => Err(Stop::Halt("the target's .git leads somewhere else; remove it".into())),
            Err(_) => {
                self.insist(&["init", "--quiet", "--template="], "")?;
                Ok(self
                    .name_first_branch(branch.or(self.first_branch.as_deref()).unwrap_or("main"))?)
            }
        }
    }

    fn name_first_branch(&self, name: &str) -> Result<()> {
        let reference = format!("refs/heads/{name}");
        if self.attempt(&["check-ref-format", &reference])? {
            self.attempt(&["symbolic-ref", "HEAD", &reference])?;
        }
        Ok(())
    }

    /// Gives whether it changed the files in the folder.
    pub fn apply(&mut self, operation: &Operation, tree: &Tree<'_>) -> Flow<bool> {
        if let Operation::Identify { key, value } = operation {
            value.clone_into(if key == "user.name" { &mut self.name } else { &mut self.email });
            return Ok(false);
        }
        let branch =
            if let Operation::Init { branch } = operation { branch.as_deref() } else { None };
        self.open(branch)?;
        match operation {
            Operation::Identify { .. } => {}
            Operation::Init { .. } => self.is_born_in_log |= self.commits == 0,
            Operation::Stage { paths, excluded, is_tracked_only, is_forced } => {
                if *is_tracked_only {
                    self.stage_tracked(paths, tree)?;
                } else {
                    self.each(&["add", if *is_forced { "-Af" } else { "-A" }], paths)?;
                }
                if !excluded.is_empty() {
                    self.each(&["reset", "--quiet"], excluded)?;
                }
            }
            Operation::Unstage(paths) => self.each(&["reset", "--quiet"], paths)?,
            Operation::Untrack(paths) if paths.is_empty() => {}
            Operation::Untrack(paths) => self.each(&["rm", "--quiet", "-rf", "--cached"], paths)?,
            Operation::Move(paths) => self.stage_move(paths, tree)?,
            Operation::Commit(commit) => self.commit(commit, tree)?,
            Operation::NewBranch { name, switches: true, .. } => self.start_branch(name)?,
            Operation::NewBranch { name, at, .. } => {
                // A start that the log never made, such as a remote's, is taken to be here.
                if !self.attempt(&["branch", "--", name, at.as_deref().unwrap_or("HEAD")])? {
                    self.attempt(&["branch", "--", name])?;
                }
            }
            Operation::RenameBranch(name) => drop(self.attempt(&["branch", "-M", "--", name])?),
            Operation::Switch(name) => {
                let is_known = name == "-"
                    || (!name.starts_with('-') && self.has(&format!("refs/heads/{name}"))?);
                return Ok(is_known && self.attempt(&["checkout", "--quiet", name, "--"])?);
            }
            Operation::Tag { name, at, message } => {
                let flags =
                    if message.is_some() { &["tag", "-f", "-F", "-"][..] } else { &["tag", "-f"] };
                let args = [flags, &["--", name, at.as_deref().unwrap_or("HEAD")]].concat();
                self.output(&args, message.as_deref().unwrap_or(""))?;
            }
        }
        Ok(false)
    }

    /// A path at a time, since one that the target lacks would fail them all.
    fn each(&self, command: &[&str], paths: &[String]) -> Result<()> {
        let everything = [String::new()];
        for path in if paths.is_empty() { &everything } else { paths } {
            self.attempt(&[command, &["--", &format!("./{path}")]].concat())?;
        }
        Ok(())
    }

    fn stage_move(&self, paths: &[String], tree: &Tree<'_>) -> Flow<()> {
        let Some((to, froms)) = paths.split_last() else { return Ok(()) };
        for from in froms {
            let inside = join(to, base_name(from));
            let is_inside = tree.exists(&inside) || tree.is_folder(&inside);
            let to = if is_inside { inside } else { to.clone() };
            if !self.rename_in_index(from, &to, tree.is_folder(&to))? {
                self.each(&["add", "-A"], &[from.clone(), to])?;
            }
        }
        Ok(())
    }

    /// Moves what is staged, so that unstaged edits stay so. False if the index may lack some.
    fn rename_in_index(&self, from: &str, to: &str, is_folder: bool) -> Flow<bool> {
        let listed = self.output(&["ls-files", "--stage", "-z", "--", &format!("./{from}")], "")?;
        let listed = String::from_utf8_lossy(&listed.stdout);
        let rename = |entry: &str| {
            let (about, path) = entry.split_once('\t')?;
            let (_mode, object) = about.split_once(' ')?;
            Some(format!("0 {object}\t{path}\0{about}\t{}\0", join(to, below(path, from)?)))
        };
        let changes: String = listed.split('\0').filter_map(rename).collect();
        if changes.is_empty() || (is_folder && !self.is_born_in_log) {
            return Ok(false);
        }
        self.insist(&["update-index", "-z", "--index-info"], &changes)?;
        self.attempt(&["update-index", "-q", "--refresh"])?;
        Ok(true)
    }

    fn stage_tracked(&self, paths: &[String], tree: &Tree<'_>) -> Result<()> {
        self.each(&["add", "-u"], paths)?;
        let is_named =
            |file: &str| paths.is_empty() || paths.iter().any(|path| below(file, path).is_some());
        let edited = tree.files.iter().filter(|(_, it)| {
            it.is_inherited && it.is_changed && matches!(it.state, State::Whole(_))
        });
        let edited: Vec<String> = edited
            .map(|(file, _)| file.clone())
            .filter(|it| !it.starts_with('/') && is_named(it))
            .collect();
        if self.is_born_in_log || edited.is_empty() { Ok(()) } else { self.each(&["add"], &edited) }
    }

    fn start_branch(&self, name: &str) -> Result<()> {
        if self.has("HEAD")? && !name.starts_with('-') {
            return self.attempt(&["checkout", "--quiet", "-B", name]).map(drop);
        }
        self.name_first_branch(name)
    }

    fn commit(&mut self, commit: &Commit, tree: &Tree<'_>) -> Flow<()> {
        // git's own word on the branch covers the checkouts that the log does not show.
        if let Some(branch) = commit.branch.as_deref().filter(|branch| *branch != "detached")
            && !self.has(&format!("refs/heads/{branch}"))?
        {
            self.start_branch(branch)?;
        }
        if commit.takes_all {
            self.stage_tracked(&[], tree)?;
        }
        if commit.is_in_doubt
            && commit.paths.is_empty()
            && !commit.amends
            && self.attempt(&["diff", "--cached", "--quiet"])?
        {
            return Ok(());
        }
        let mut args =
            vec!["commit", "--quiet", "--allow-empty", "--allow-empty-message", "--no-verify"];
        let amends = commit.amends && self.has("HEAD")?;
        args.extend(amends.then_some("--amend"));
        args.extend(if commit.message.is_none() && amends {
            &["--no-edit"][..]
        } else {
            &["-F", "-"]
        });
        let author = commit
            .author
            .as_ref()
            .filter(|it| it.contains('<') && it.ends_with('>') && !it.starts_with('<'));
        args.extend(author.into_iter().flat_map(|author| ["--author", author]));
        let mut only = Vec::new();
        for path in commit.paths.iter().map(|path| format!("./{path}")) {
            self.attempt(&["add", "-N", "--", &path])?;
            only.extend(
                self.attempt(&["ls-files", "--error-unmatch", "--", &path])?.then_some(path),
            );
        }
        args.extend((!commit.paths.is_empty()).then_some("--only"));
        args.extend(["--"].into_iter().chain(only.iter().map(String::as_str)));
        self.insist(&args, commit.message.as_deref().unwrap_or(""))?;
        self.commits += usize::from(!amends);
        Ok(())
    }
}
