//! Which git branch each step was on, and which steps lead up to a branch's last state.

use std::collections::HashMap;

use base::error::Result;
use records::event::FileOp;

use super::{Action, History};
use crate::paths::{self, Roots};
use crate::shell::outcome::{Call, CallStatus};
use crate::shell::printed::{Invocation, invocations};
use crate::spool::Spool;

/// The steps on one branch between two switches or commits.
#[derive(Default)]
pub struct Segment {
    /// `None` until the log names a branch.
    pub branch: Option<String>,
    /// The segments whose work it starts from, or has merged.
    sources: Vec<usize>,
    /// An uncommitted segment whose changes a switch carried into this one.
    carried: Option<usize>,
    /// The steps that changed a file with a tool.
    pub changes: Vec<usize>,
    pub is_committed: bool,
}

/// A commit that git confirmed.
pub struct LoggedCommit {
    pub step: usize,
    pub short_id: String,
    pub subject: String,
}

#[derive(Default)]
pub struct Branches {
    pub segments: Vec<Segment>,
    /// The segment of each step.
    of_step: Vec<usize>,
    pub commits: Vec<LoggedCommit>,
    /// The steps that pulled or rebased, and so may have brought in any branch.
    pub pulls: Vec<usize>,
    /// The segments that each checkout has been on, in order.
    checkouts: HashMap<String, Vec<usize>>,
}

impl Branches {
    pub fn of(history: &History, spool: &Spool, roots: &Roots) -> Result<Self> {
        let (mut branches, mut recorded) = (Self::default(), HashMap::new());
        let mut root = roots.iter().next().unwrap_or_default();
        for (index, step) in history.steps.iter().enumerate() {
            let header = &history.sessions[step.session].header;
            let own_root = header.cwd.as_deref().and_then(|cwd| checkout_of(cwd, roots));
            root = own_root.unwrap_or(root);
            let mut tracker = Tracker { branches: &mut branches, root };
            // Some agents record a branch only at their start, so only a change is news.
            if let Some(name) = &step.branch
                && (own_root.is_some() && header.parent.is_none())
                && let earlier = recorded.insert(step.session, name)
                && earlier != Some(name)
            {
                tracker.discover(name, earlier.is_some());
            }
            let mut segment = tracker.current();
            if step.is_shell {
                if let Action::Shell(call) = spool.load(step.action)? {
                    segment = tracker.follow(index, &call, roots);
                }
            } else if step.op.is_some_and(|op| op != FileOp::Seen) {
                branches.segments[segment].changes.push(index);
            }
            branches.of_step.push(segment);
        }
        Ok(branches)
    }

    pub fn segment_of(&self, step: usize) -> Option<&Segment> {
        self.segments.get(*self.of_step.get(step)?)
    }

    pub fn name_at(&self, step: usize) -> Option<&str> {
        self.segment_of(step)?.branch.as_deref()
    }

    pub fn last_segment_of(&self, name: &str) -> Option<usize> {
        self.segments.iter().rposition(|segment| segment.branch.as_deref() == Some(name))
    }

    /// The segment that each checkout ended on. A first visit to a branch on which nothing changed
    /// does not count, unless it is the branch `home`.
    pub fn last_segments(&self, home: Option<&str>) -> Vec<usize> {
        let is_visit = |&&index: &&usize| {
            let Segment { branch, sources, changes, is_committed, .. } = &self.segments[index];
            sources.is_empty()
                && changes.is_empty()
                && !is_committed
                && branch.is_some()
                && branch.as_deref() != home
        };
        let last = |path: &Vec<usize>| {
            path.iter().rfind(|index| !is_visit(index)).or(path.last()).copied()
        };
        self.checkouts.values().filter_map(last).collect()
    }

    /// For each step, whether its work is part of one of these segments.
    pub fn steps_leading_to(&self, last: &[usize]) -> Vec<bool> {
        let mut leads = vec![false; self.segments.len()];
        let mut waiting = last.to_vec();
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(&mut leads[index], true) {
                waiting.extend(&self.segments[index].sources);
            }
        }
        let leading = self.segments.iter().zip(&leads).filter(|(_, leads)| **leads);
        for carried in leading.filter_map(|(segment, _)| segment.carried).collect::<Vec<_>>() {
            leads[carried] = true;
        }
        let is_unnamed = |index: usize| self.segments[index].branch.is_none();
        self.of_step.iter().map(|&index| leads[index] || is_unnamed(index)).collect()
    }
}

/// The root whose own checkout holds a folder.
fn checkout_of<'a>(folder: &str, roots: &'a Roots) -> Option<&'a str> {
    let (root, inside) = roots.split(folder)?;
    (!paths::is_in_worktree(&inside)).then_some(root)
}

/// Follows the branch of one checkout.
struct Tracker<'a> {
    branches: &'a mut Branches,
    root: &'a str,
}

impl Tracker<'_> {
    fn path(&mut self) -> &mut Vec<usize> {
        self.branches.checkouts.entry(self.root.to_owned()).or_default()
    }

    fn current(&mut self) -> usize {
        self.path().last().copied().unwrap_or_else(|| self.begin(None, Vec::new()))
    }

    fn current_name(&mut self) -> Option<String> {
        let current = self.current();
        self.branches.segments[current].branch.clone()
    }

    fn begin(&mut self, branch: Option<String>, sources: Vec<usize>) -> usize {
        let index = self.branches.segments.len();
        self.branches.segments.push(Segment { branch, sources, ..Segment::default() });
        self.path().push(index);
        index
    }

    /// Names the segments from before the log named any branch.
    fn name_start(&mut self, name: &str) {
        for index in self.path().clone() {
            self.branches.segments[index].branch.get_or_insert_with(|| name.to_owned());
        }
    }

    /// The log shows that this is the branch, and not how it came to be. One that first appears in
    /// the middle of a session was most likely made from the one before.
    fn discover(&mut self, name: &str, is_mid_session: bool) {
        let is_new = self.branches.last_segment_of(name).is_none();
        match self.current_name() {
            None if is_new => self.name_start(name),
            Some(_) if is_new && is_mid_session && !is_trunk(name) => self.fork(name, None),
            _ => self.switch(name),
        }
    }

    fn switch(&mut self, name: &str) {
        let current = self.current_name();
        if current.as_deref() == Some(name) {
            return;
        }
        if current.is_some() && is_trunk(name) && self.branches.last_segment_of(name).is_none() {
            self.name_start(name);
        }
        self.begin(
            Some(name.to_owned()),
            self.branches.last_segment_of(name).into_iter().collect(),
        );
    }

    /// `git checkout -`
    fn switch_back(&mut self) {
        let (current, path) = (self.current_name(), self.path().clone());
        let segments = &self.branches.segments;
        if let Some(index) = path.into_iter().rfind(|&index| segments[index].branch != current) {
            self.begin(segments[index].branch.clone(), vec![index]);
        }
    }

    fn fork(&mut self, name: &str, start: Option<&str>) {
        let source = match start.filter(|start| !start.starts_with("HEAD")) {
            Some(start) => self.branches.last_segment_of(without_remote(start)),
            None => Some(self.current()),
        };
        self.begin(Some(name.to_owned()), source.into_iter().collect());
    }

    /// Goes on with the same branch in a new segment.
    fn go_on(&mut self, merged: Vec<usize>) {
        let (current, name) = (self.current(), self.current_name());
        self.begin(name, [vec![current], merged].concat());
    }

    /// Follows the git commands of a call, and returns the segment that the call belongs to.
    fn follow(&mut self, step: usize, call: &Call, roots: &Roots) -> usize {
        let mentions_git = call.command.contains("git ") || call.command.contains("gh ");
        if !mentions_git || call.call_status == CallStatus::Refused {
            return self.current();
        }
        let mut ran = invocations(&base::shell::parse(&call.command), call);
        ran.retain(|invocation| {
            invocation.starts_with(&["git"]) || invocation.starts_with(&["gh"])
        });
        let count = ran.len();
        ran.retain(|invocation| {
            invocation.folder.as_deref().and_then(|cwd| checkout_of(cwd, roots)) == Some(self.root)
        });
        let is_switch = |invocation: &Invocation| invocation.has_any(&["checkout", "switch"]);
        if count > 0 && ran.len() == count && !ran.iter().any(is_switch) {
            let status = call.output.lines().find_map(|line| line.strip_prefix("On branch "));
            let committed = call.confirmed_commits().next().filter(|&name| name != "detached");
            if let Some(name) = status.or(committed) {
                self.discover(name.trim(), true);
            }
        }
        let has_error = |line: &str| line.starts_with("error:") || line.starts_with("fatal:");
        let succeeded = call.call_status == CallStatus::Succeeded
            || (call.call_status == CallStatus::Returned && !call.output.lines().any(has_error));
        let (mut confirmations, mut committed) = (call.commit_confirmations(), None);
        for invocation in &ran {
            match invocation.words.get(1).map_or("", String::as_str) {
                "checkout" | "switch" => self.checkout(invocation, call, succeeded),
                "commit" => {
                    let confirmation = confirmations.next();
                    if let Some((_, short_id, subject)) = confirmation {
                        let (short_id, subject) = (short_id.to_owned(), subject.to_owned());
                        self.branches.commits.push(LoggedCommit { step, short_id, subject });
                    }
                    if confirmation.is_some() || succeeded {
                        let current = self.current();
                        self.branches.segments[current].is_committed = true;
                        committed.get_or_insert(current);
                        self.go_on(Vec::new());
                    }
                }
                name @ ("merge" | "rebase" | "pull" | "cherry-pick") => {
                    let named = invocation.operands().into_iter().map(without_remote);
                    let merged = named.filter_map(|name| self.branches.last_segment_of(name));
                    self.go_on(merged.collect());
                    self.branches.pulls.extend((name != "merge").then_some(step));
                }
                "branch" if succeeded && invocation.has_any(&["-m", "-M"]) => {
                    if let [name] = invocation.operands()[..] {
                        self.fork(name, None);
                    }
                }
                "pr" if succeeded && invocation.starts_with(&["gh", "pr", "checkout"]) => {
                    self.switch(switched_to(call).unwrap_or("a pull request"));
                }
                _ => {}
            }
        }
        committed.unwrap_or_else(|| self.current())
    }

    fn checkout(&mut self, invocation: &Invocation, call: &Call, succeeded: bool) {
        let (operands, left) = (invocation.operands(), self.current());
        let Some(&name) = operands.first() else { return };
        let is_confirmed = call.output.lines().any(|line| {
            line.starts_with("Switched to") && (name == "-" || line.ends_with(&format!("'{name}'")))
        });
        if !(succeeded || is_confirmed) {
            return;
        }
        if invocation.has_any(&["-b", "-B", "-c", "-C", "-qb", "-qc"]) {
            return self.fork(name, operands.get(1).copied());
        }
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let may_be_file = invocation.has_any(&["--", "--ours", "--theirs", "-p", "HEAD"])
            || operands.len() > 1
            || name.ends_with('/')
            || call.output.contains("Updated ")
            || extension.is_some_and(|extension| extension.chars().all(char::is_alphabetic));
        let is_known = self.branches.last_segment_of(name).is_some() && operands.len() == 1;
        if may_be_file && !is_confirmed && (!is_known || invocation.has_any(&["--"])) {
            return;
        }
        if name == "-" {
            self.switch_back()
        } else {
            self.switch(name)
        }
        // Git lists the changed files that it takes along.
        let carries = call.output.lines().any(|line| line.starts_with("M\t"))
            || ["stash pop", "stash apply"].iter().any(|words| call.command.contains(words));
        let current = self.current();
        if carries && current != left {
            self.branches.segments[current].carried = Some(left);
        }
    }
}

fn switched_to(call: &Call) -> Option<&str> {
    let line = call.output.lines().find(|line| line.starts_with("Switched to"))?;
    line.split('\'').nth(1)
}

fn is_trunk(name: &str) -> bool {
    matches!(name, "main" | "master")
}

fn without_remote(name: &str) -> &str {
    name.strip_prefix("origin/").unwrap_or(name)
}
