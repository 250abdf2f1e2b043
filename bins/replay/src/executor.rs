//! Everything in a replay that changes the machine: writing the target, running git, and running
//! approved commands.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use base::error::Result;
use base::text;
use redact::Redactor;

use crate::files::tree::{Reason, Tree};
use crate::files::{StepResult, Stop};
use crate::paths::Roots;
use crate::repository::{Operation, Repository};
use crate::sandbox::Sandbox;
use crate::shell::Host;
use crate::target::Target;

const MAX_QUOTE_LENGTH: usize = 60;
/// How much of the end of a failed command's output is read, and how many of its lines are shown.
const OUTPUT_TAIL_BYTES: u64 = 1 << 20;
const LINES_SHOWN: usize = 3;

pub struct Executor<'a> {
    pub roots: &'a Roots,
    pub redactor: &'a Redactor,
    pub target: Target,
    pub repository: Option<Repository>,
    pub sandbox: Option<Sandbox>,
    /// Whether changes are made for real. False in a dry run, and before the first step to replay.
    pub is_live: bool,
    /// The part of the current call to run, and why it was not run.
    pub approved: String,
    pub refusal: Option<&'static str>,
    pub executed: usize,
}

impl Host for Executor<'_> {
    fn quote(&self, command: &str) -> String {
        text::one_line(&self.redactor.text(command), MAX_QUOTE_LENGTH)
    }

    fn git(&mut self, tree: &mut Tree<'_>, operation: &Operation) -> StepResult<()> {
        let (true, Some(repository)) = (self.is_live, &mut self.repository) else {
            return Ok(());
        };
        let age = tree.guard.as_ref().map(|guard| guard.age(tree.step));
        if age.is_some_and(|age| age.is_before_base) {
            return Ok(());
        }
        repository.may_hold_commit = age.is_some_and(|age| !age.is_after_base);
        self.target.flush(tree)?;
        if repository.apply(operation, tree)? {
            self.target
                .load_changes(tree, &"checked out from the history that was recreated".into())?;
        }
        Ok(())
    }

    fn execute(&mut self, tree: &mut Tree<'_>, cwd: Option<&str>) -> StepResult<bool> {
        let Some(folder) = cwd.and_then(|cwd| self.roots.relative(cwd)) else {
            self.refusal = Some("its folder was not inside a source root");
            return Ok(false);
        };
        let Some(command) = with_target_paths(&self.approved, self.roots, &self.target.root) else {
            self.refusal =
                Some("it names the source root, and the target's path would need quoting");
            return Ok(false);
        };
        let (true, Some(sandbox)) = (self.is_live, &self.sandbox) else {
            return Ok(false);
        };
        tree.folders.insert(folder.clone());
        self.target.flush(tree)?;
        let cwd = self.target.root.join(folder).canonicalize().ok();
        let Some(cwd) = cwd.filter(|cwd| cwd.starts_with(&self.target.root)) else {
            self.refusal = Some("its folder is not in the target");
            return Ok(false);
        };
        let mut bash = sandbox.command("bash", &cwd);
        if let Some(repository) = &mut self.repository {
            // The command may add a hook, or a setting that names a program, so git is sandboxed
            // from now on.
            repository.sandbox = sandbox.clone();
            if command.contains("git ") && !command.contains("git init") {
                repository.open(None)?;
            }
            bash.envs(repository.environment());
        }
        // Git must not mistake a repository above the target for the project's.
        bash.env("GIT_CEILING_DIRECTORIES", self.target.root.parent().unwrap_or(Path::new("/")));
        let failure = run(bash.env("GIT_EDITOR", "true").args(["--norc", "-c", "--", &command]))?;
        let quoted = self.quote(&self.approved);
        let reason: Reason =
            format!("`{quoted}` was run again, and its result may differ from the original").into();
        self.target.load_changes(tree, &reason)?;
        tree.mark_uncertain("", &reason);
        if let Some(output) = failure {
            let output = self.redactor.text(&output);
            let lines: Vec<&str> = output.lines().collect();
            let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join(" / ");
            return Err(Stop::Halt(format!("`{quoted}` failed: {}", text::one_line(&last, 400))));
        }
        self.executed += 1;
        Ok(true)
    }
}

/// Runs a command. If it fails, returns the end of its output and its status.
fn run(command: &mut std::process::Command) -> Result<Option<String>> {
    let mut log = tempfile::tempfile()?;
    let status = match command.stdout(log.try_clone()?).stderr(log.try_clone()?).status() {
        Ok(status) if status.success() => return Ok(None),
        Ok(status) => status,
        Err(why) => return Ok(Some(why.to_string())),
    };
    let mut output = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(OUTPUT_TAIL_BYTES)))?;
    log.read_to_end(&mut output)?;
    Ok(Some(format!("{}\n{status}", String::from_utf8_lossy(&output).trim_end())))
}

/// The command with each source root replaced by the target. `None` if the target's path would need
/// quoting.
fn with_target_paths(command: &str, roots: &Roots, target: &Path) -> Option<String> {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-+@".contains(c);
    let target = target.to_str().filter(|path| path.chars().all(|c| c == '/' || is_in_name(c)));
    let (mut mapped, mut rest) = (String::new(), command);
    while let Some(next) = rest.chars().next() {
        let starts_path = !mapped.ends_with(is_in_name);
        let after = roots
            .iter()
            .filter_map(|root| rest.strip_prefix(root))
            .find(|after| !after.starts_with(is_in_name));
        match after {
            Some(after) if starts_path => {
                mapped.push_str(target?);
                rest = after;
            }
            _ => {
                mapped.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    Some(mapped)
}
