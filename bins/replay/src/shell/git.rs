//! Interprets recorded git commands: their effect on files, and the operations to replay in the
//! repository.

use super::effects::split_flags;
use super::expand::{self, Arg};
use super::outcome::{CallStatus, Certainty};
use super::{Shell, Stdout};
use crate::files::StepResult;
use crate::paths;
use crate::repository::{Commit, Operation};

/// Subcommands that change neither the working tree nor anything that a replay keeps.
const READ_ONLY_SUBCOMMANDS: &str = "blame cat-file check-ignore cherry count-objects describe diff diff-tree \
    fetch for-each-ref fsck gc grep hash-object help log ls-files ls-remote ls-tree merge-base \
    name-rev notes push range-diff reflog remote rev-list rev-parse shortlog show show-ref status \
    version --version worktree";

impl Shell<'_, '_> {
    pub(super) fn git(&mut self, mut args: &[Arg], input: Option<Stdout>) -> StepResult<()> {
        let outer = self.effects.cwd.clone();
        loop {
            args = match (args.first().and_then(|arg| arg.text.as_deref()), args) {
                (Some("-C"), [_, folder, rest @ ..]) => {
                    self.effects.cwd = self.absolute(folder);
                    rest
                }
                (Some("-c"), [_, _, rest @ ..]) | (Some("--no-pager" | "-P"), [_, rest @ ..]) => {
                    rest
                }
                _ => break,
            };
        }
        let result = self.subcommand(args, input);
        self.effects.cwd = outer;
        result
    }

    fn subcommand(&mut self, args: &[Arg], input: Option<Stdout>) -> StepResult<()> {
        let [name, args @ ..] = args else { return Ok(()) };
        let name = name.text.as_deref().unwrap_or("");
        let texts = expand::texts(args);
        let has = |flags: &[&str]| has_any(&texts, flags);
        if self.is_elsewhere(name) || is_read_only(name, &texts) {
            self.reports_failure = false;
            return Ok(());
        }
        let (flags, operands) = split_flags(args);
        let words: Option<Vec<&str>> =
            operands.iter().map(|operand| operand.text.as_deref()).collect();
        let operation = match (name, words.as_deref()) {
            ("init", _) => self.init(&texts, &operands),
            ("add" | "stage", _) if has(&["-n", "--dry-run", "-p", "--patch", "-N"]) => None,
            ("add" | "stage", _) => self.add(&texts, &flags, &operands),
            ("commit", _) => return self.commit(args, input),
            ("mv" | "rm", _) if flags.contains('n') || has(&["--dry-run"]) => None,
            ("mv", _) => {
                self.transfer(&operands, true);
                self.pathspecs(&operands).map(Operation::Move)
            }
            ("rm", _) => {
                if !has(&["--cached"]) {
                    self.git_remove(&operands, flags.contains('r'));
                }
                if self.effects.wipe.is_some() {
                    None
                } else {
                    self.pathspecs(&operands).map(Operation::Untrack)
                }
            }
            ("checkout" | "switch", Some([branch] | [branch, "HEAD"]))
                if flags.contains(['b', 'B', 'c', 'C']) && !flags.contains('f') =>
            {
                Some(Operation::NewBranch { name: (*branch).to_owned(), at: None, switches: true })
            }
            ("checkout" | "switch", Some([branch, at]))
                if flags.contains(['b', 'c']) && self.certainty >= Certainty::Probably =>
            {
                let (name, at) = ((*branch).to_owned(), Some((*at).to_owned()));
                self.send_to_repository(&Operation::NewBranch { name, at, switches: false })?;
                return self.unreplayable("switch", args, &operands[..1]);
            }
            ("branch", Some([branch, at @ ..])) if flags.is_empty() => {
                let at = at.first().map(|&at| at.to_owned());
                Some(Operation::NewBranch { name: (*branch).to_owned(), at, switches: false })
            }
            ("branch", Some([branch])) if matches!(&*flags, "m" | "M") => {
                Some(Operation::RenameBranch((*branch).to_owned()))
            }
            ("config", Some([key @ ("user.name" | "user.email"), value])) => {
                Some(Operation::Identify { key: (*key).to_owned(), value: (*value).to_owned() })
            }
            ("tag", _) => tag(&texts),
            ("branch" | "config", _) => None,
            ("restore", _) if has(&["--staged", "-S"]) && !has(&["--worktree", "-W"]) => {
                self.pathspecs(&operands).map(Operation::Unstage)
            }
            ("clean", _) if flags.contains('n') || has(&["--dry-run"]) => None,
            ("clean", _) if operands.is_empty() && flags.contains('f') => {
                self.wipe();
                self.tree.mark_uncertain("", &self.reason("removed it, unless it was tracked"));
                None
            }
            _ => return self.unreplayable(name, args, &operands),
        };
        match operation {
            Some(operation)
                if self.certainty >= Certainty::Probably || self.is_staging_for_commit() =>
            {
                self.send_to_repository(&operation)
            }
            _ => Ok(()),
        }
    }

    /// Whether a subcommand ran outside the project, and cannot reach into it.
    fn is_elsewhere(&self, name: &str) -> bool {
        self.effects.cwd.as_deref().is_some_and(|cwd| !self.roots.overlaps(cwd))
            && name != "clone"
            && !name.starts_with('-')
    }

    fn init(&mut self, texts: &[Option<&str>], operands: &[Arg]) -> Option<Operation> {
        let branch = value_of(texts, &["-b", "--initial-branch"]).pop().flatten();
        let named = operands.iter().find(|operand| operand.text != branch).cloned();
        let folder = self.tree_path(&named.unwrap_or(Arg::plain(".")));
        match folder.filter(|folder| !folder.is_empty() && !folder.starts_with('/')) {
            Some(inner) => {
                self.tree.inner_repositories.push(inner);
                None
            }
            None => Some(Operation::Init { branch }),
        }
    }

    fn add(&self, texts: &[Option<&str>], flags: &str, operands: &[Arg]) -> Option<Operation> {
        let excluded = |operand: &Arg| {
            operand.text.as_deref()?.strip_prefix(":")?.strip_prefix(['!', '^']).map(Arg::plain)
        };
        let named: Vec<Arg> =
            operands.iter().filter(|operand| excluded(operand).is_none()).cloned().collect();
        let excluded: Vec<Arg> = operands.iter().filter_map(excluded).collect();
        Some(Operation::Stage {
            paths: self.pathspecs(if has_any(texts, &[":/"]) { &[] } else { &named })?,
            excluded: self.pathspecs(&excluded).unwrap_or_default(),
            is_tracked_only: has_any(texts, &["-u", "--update"]),
            is_forced: flags.contains('f'),
        })
    }

    /// Whether a commit is confirmed later in the call. Files staged before a commit that its hook
    /// refused stay staged.
    fn is_staging_for_commit(&self) -> bool {
        self.certainty == Certainty::Maybe
            && self.call.confirmed_commits().nth(self.commits_seen).is_some()
    }

    fn send_to_repository(&mut self, operation: &Operation) -> StepResult<()> {
        let is_inner = |folder: &str| {
            self.tree.inner_repositories.iter().any(|inner| paths::below(folder, inner).is_some())
        };
        if self
            .effects
            .cwd
            .as_deref()
            .and_then(|cwd| self.roots.relative(cwd))
            .is_some_and(|cwd| !is_inner(&cwd))
        {
            self.host.git(self.tree, operation)?;
        }
        Ok(())
    }

    /// `git rm`. Git expands a quoted pattern itself, across folders, so such a command is not
    /// understood.
    fn git_remove(&mut self, operands: &[Arg], is_recursive: bool) {
        let has_pattern =
            operands.iter().filter_map(Arg::literal).any(|text| text.contains(['*', '?', ':']));
        let paths = if has_pattern { None } else { self.tree_paths(operands) };
        match paths {
            Some(paths) if paths.iter().any(String::is_empty) => self.wipe(),
            Some(paths) => {
                let folders: Vec<String> =
                    paths.iter().filter(|path| self.tree.is_folder(path)).cloned().collect();
                self.remove(&paths, is_recursive);
                for folder in &folders {
                    self.tree
                        .mark_uncertain(folder, &"git leaves a file that it does not track".into());
                }
            }
            None => self.mark_unknown(operands, false),
        }
    }

    /// Operands as paths relative to the project root.
    fn pathspecs(&self, operands: &[Arg]) -> Option<Vec<String>> {
        let mut paths = self.tree_paths(operands)?;
        paths.retain(|path| !path.starts_with('/'));
        (operands.is_empty() || !paths.is_empty()).then_some(paths)
    }

    /// Handles a merge, reset, checkout or similar command. Its result depends on repository
    /// contents that the log lacks.
    fn unreplayable(&mut self, name: &str, args: &[Arg], operands: &[Arg]) -> StepResult<()> {
        self.effects.git.push(self.quoted_command());
        let dashes = args.iter().position(|arg| arg.text.as_deref() == Some("--"));
        let are_files = |args: &[Arg]| {
            self.tree_paths(args)
                .is_some_and(|paths| paths.iter().all(|path| self.tree.state(path).is_some()))
        };
        let (certainty, count) = (self.certainty, self.effects.unknown.len());
        match (name, dashes.and_then(|at| args.get(at + 1..))) {
            ("checkout" | "restore", Some(files)) => self.restore(files),
            ("checkout" | "restore", None) if !operands.is_empty() && are_files(operands) => {
                self.restore(operands)
            }
            _ => self.mark_unknown(args, false),
        }
        if self.effects.unknown.len() == count {
            self.effects.git.pop();
        }
        match (name, operands) {
            ("checkout" | "switch", [branch])
                if certainty >= Certainty::Probably && dashes.is_none() =>
            {
                branch
                    .text
                    .clone()
                    .map_or(Ok(()), |branch| self.send_to_repository(&Operation::Switch(branch)))
            }
            _ => Ok(()),
        }
    }

    /// Assumes that a deleted file which git restored has its last known text. What git put in the
    /// place of a changed file is unknown.
    fn restore(&mut self, files: &[Arg]) {
        if self.certainty >= Certainty::Probably {
            for path in self.tree_paths(files).unwrap_or_default() {
                for file in self.tree.under(&path) {
                    if self.tree.files.get(&file).is_some_and(|tracked| tracked.is_changed) {
                        self.tree.warn(
                            &file,
                            &self.reason("discarded any changes that were not committed"),
                        );
                    }
                }
                self.tree.undelete(&path);
            }
        }
        self.mark_operands_unknown(files);
    }

    fn commit(&mut self, args: &[Arg], input: Option<Stdout>) -> StepResult<()> {
        self.reports_failure = false;
        let branch = self.call.confirmed_commits().nth(self.commits_seen).map(str::to_owned);
        let is_quiet_success = self.certainty >= Certainty::Probably
            && (matches!(self.call.call_status, CallStatus::Succeeded | CallStatus::Returned)
                || self.error_lines.iter().any(|line| line.is_about_a_remote()))
            && (!self.call.reports_no_commit() || self.call.command.contains("git status"));
        self.commits_seen += usize::from(branch.is_some());
        if branch.is_none() && !is_quiet_success {
            return Ok(());
        }
        let is_in_doubt = branch.is_none() && self.call.reports_no_commit();
        let mut commit = Commit { branch, is_in_doubt, ..Commit::default() };
        let (mut paragraphs, mut files, mut args) = (Vec::new(), Vec::new(), args.iter());
        while let Some(arg) = args.next() {
            let Some((flag, attached)) =
                arg.text.as_deref().and_then(|text| commit_flag(text, &mut commit))
            else {
                if !arg.is_flag() {
                    files.push(arg.clone());
                }
                continue;
            };
            let value =
                attached.map(Arg::plain).or_else(|| args.next().cloned()).unwrap_or_default();
            match flag {
                "m" | "--message" => paragraphs.push(value.text),
                "F" | "--file" => {
                    let from_input = value.text.as_deref() == Some("-");
                    let text = if from_input { input.clone() } else { self.cat(&[value], None)? };
                    paragraphs.push(text.and_then(|text| String::from_utf8(text.bytes).ok()));
                }
                "--author" => commit.author = value.text,
                "--dry-run" => return Ok(()),
                _ => {}
            }
        }
        let keeps_message = paragraphs.is_empty() && commit.amends;
        let given = paragraphs
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|paragraphs| !paragraphs.is_empty());
        let confirmed = || {
            let lines = self.call.output.lines().filter(|line| line.starts_with('['));
            Some(lines.filter_map(|line| line.split_once("] ")).next_back()?.1.to_owned())
        };
        let message = given.map(|paragraphs| paragraphs.join("\n\n")).or_else(confirmed);
        commit.message = (!keeps_message)
            .then(|| message.unwrap_or("(the log does not hold this message)".into()));
        commit.paths = self.pathspecs(&files).unwrap_or_default();
        self.effects.has_effect = true;
        self.send_to_repository(&Operation::Commit(commit))
    }
}

fn has_any(args: &[Option<&str>], flags: &[&str]) -> bool {
    args.iter().flatten().any(|arg| flags.contains(arg))
}

fn is_read_only(name: &str, args: &[Option<&str>]) -> bool {
    let is_query = matches!((name, args.first()), ("stash", Some(Some("list" | "show"))));
    let has_output = args.iter().flatten().any(|arg| arg.starts_with("--output"));
    is_query || (READ_ONLY_SUBCOMMANDS.split_whitespace().any(|known| known == name) && !has_output)
}

/// Applies a flag of `git commit`. Returns a flag that takes a value, with the value if it is
/// attached.
fn commit_flag<'a>(arg: &'a str, commit: &mut Commit) -> Option<(&'a str, Option<&'a str>)> {
    if arg.starts_with("--") {
        let (name, value) =
            arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        commit.amends |= name == "--amend";
        commit.takes_all |= name == "--all";
        let takes_value = [
            "--message",
            "--file",
            "--author",
            "--date",
            "--fixup",
            "--squash",
            "--trailer",
            "--dry-run",
        ];
        return takes_value.contains(&name).then_some((name, value));
    }
    let letters = arg.strip_prefix('-')?;
    let at = letters.find(['m', 'F', 'C', 'c', 't']).unwrap_or(letters.len());
    let (switches, rest) = letters.split_at(at);
    commit.takes_all |= switches.contains('a');
    let (flag, value) = rest.split_at_checked(1)?;
    Some((flag, (!value.is_empty()).then_some(value)))
}

/// The values that follow any of `flags`.
fn value_of(args: &[Option<&str>], flags: &[&str]) -> Vec<Option<String>> {
    let value = |(at, arg): (usize, &Option<&str>)| match (*arg)?.split_once('=') {
        Some((flag, value)) if flags.contains(&flag) => Some(Some(value.to_owned())),
        _ => {
            flags.contains(&(*arg)?).then(|| args.get(at + 1).copied().flatten().map(str::to_owned))
        }
    };
    args.iter().enumerate().filter_map(value).collect()
}

fn tag(args: &[Option<&str>]) -> Option<Operation> {
    const MESSAGE: [&str; 3] = ["-m", "-am", "--message"];
    let (mut names, mut words) = (Vec::new(), args.iter());
    while let Some(word) = words.next() {
        match (*word)? {
            flag if MESSAGE.contains(&flag) => drop(words.next()),
            "-a" | "-s" | "-f" | "--annotate" | "--force" | "HEAD" => {}
            flag if flag.starts_with("--message=") => {}
            flag if flag.starts_with('-') => return None,
            name => names.push(name.to_owned()),
        }
    }
    let paragraphs: Vec<String> = value_of(args, &MESSAGE).into_iter().flatten().collect();
    let message = paragraphs.join("\n\n");
    let message = (!message.is_empty()).then_some(message);
    let mut names = names.into_iter();
    Some(Operation::Tag { name: names.next()?, at: names.next(), message })
}
