//! Applies the steps of a history to the tree, one at a time.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base::error::Result;
use base::id;
use jiff::Timestamp;
use records::event::{FileChange, FileOp};
use redact::Redactor;

use crate::executor::Executor;
use crate::files::tree::{FileState, Tree, WarningKind};
use crate::files::{StepResult, Stop, change, proof};
use crate::paths::Roots;
use crate::reconcile::guard;
use crate::shell::outcome::{Call, CallStatus};
use crate::shell::{self, CallEffects, CallOptions, Host};
use crate::spool::Spool;
use crate::steps::{Action, Aside, AsideKind, History, Step};
use crate::target::Target;
use crate::visits;

/// The working folder of a session's shell after its last call.
struct ShellFolder {
    /// The folder that the log gave for that call.
    recorded: Option<String>,
    folder: Option<String>,
    time: Timestamp,
}

pub struct Player<'a> {
    pub history: &'a History,
    pub tree: Tree<'a>,
    pub executor: Executor<'a>,
    /// For each step, whether it leads to the branch that is being recovered.
    pub is_wanted: Vec<bool>,
    /// Whether the other steps are left out. If not, they are played, and what they replaced is
    /// restored afterwards.
    pub skips_other_branches: bool,
    /// The damage that has been met, which the base does not make up for.
    pub damage: Vec<Aside>,
    shell_folders: HashMap<usize, ShellFolder>,
    asides_played: usize,
    /// The first step of the current visit to another branch.
    visit_start: Option<usize>,
    /// The files that were changed in turns which the person took back.
    rewound: HashSet<String>,
}

/// The result of playing one step.
pub struct PlayedStep {
    /// `APPLY`, `CHECK` or `SKIP`.
    pub verb: &'static str,
    pub effects: CallEffects,
}

impl<'a> Player<'a> {
    /// The player changes nothing on disk until `executor.is_live` is set.
    pub fn new(
        history: &'a History,
        spool: &'a Spool,
        roots: &'a Roots,
        redactor: &'a Redactor,
    ) -> Self {
        let executor = Executor {
            roots,
            redactor,
            target: Target::new(Default::default(), Vec::new()),
            repository: None,
            sandbox: None,
            is_live: false,
            approved: String::new(),
            refusal: None,
            executed: 0,
        };
        Self {
            history,
            tree: Tree::new(spool),
            executor,
            is_wanted: history.branches.steps_leading_to(&history.branches.last_segments(None)),
            skips_other_branches: false,
            damage: Vec::new(),
            shell_folders: HashMap::new(),
            asides_played: 0,
            visit_start: None,
            rewound: HashSet::new(),
        }
    }

    pub fn action(&self, step: &Step) -> Result<Action> {
        self.tree.spool.load(step.action)
    }

    /// Plays a step in memory only. It cannot halt, since strictness is off and no command runs.
    pub fn simulate(&mut self, index: usize, step: &Step, action: &Action) -> Result<CallEffects> {
        match self.play(index, step, action, None) {
            Ok(played) => Ok(played.effects),
            Err(Stop::Halt(_)) => Ok(CallEffects::default()),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    /// Simulates the steps before `end`, apart from `skips`.
    pub fn simulate_until(&mut self, end: usize, skips: &HashSet<usize>) -> Result<()> {
        for (index, step) in self.history.steps.iter().enumerate().take(end) {
            if !skips.contains(&index) {
                self.simulate(index, step, &self.action(step)?)?;
            }
        }
        Ok(())
    }

    /// Starts at `first` without playing what came before.
    pub fn pass_over(&mut self, first: usize) {
        self.asides_played = self.history.asides.partition_point(|aside| aside.before < first);
    }

    pub fn is_left_out(&self, index: usize) -> bool {
        self.skips_other_branches && self.is_wanted.get(index) == Some(&false)
    }

    /// Plays what comes between the previous step and this one. `index` may be the end.
    pub fn prepare_step(&mut self, index: usize) -> Result<()> {
        while let Some(aside) =
            self.history.asides.get(self.asides_played).filter(|aside| aside.before <= index)
        {
            self.asides_played += 1;
            self.play_aside(aside)?;
        }
        self.tree.step = index;
        guard::begin_step(&mut self.tree, index);
        if self.is_wanted.get(index) == Some(&false) {
            self.visit_start.get_or_insert(index);
        } else if let Some(start) = self.visit_start.take().filter(|_| !self.skips_other_branches) {
            visits::undo(&mut self.tree, self.history, &(start..index), &self.is_wanted);
        }
        Ok(())
    }

    fn play_aside(&mut self, aside: &Aside) -> Result<()> {
        let session = id::short(&self.history.sessions[aside.session].id);
        let how = match aside.kind {
            AsideKind::Matches(_) if self.visit_start.is_some() => return Ok(()),
            AsideKind::Matches(blob) => {
                let matches = self.tree.spool.load(blob)?;
                return proof::check_matches(&mut self.tree, self.executor.roots, &matches);
            }
            AsideKind::DamagedRows => "some rows are cut",
            AsideKind::NoEnd => "its events end early",
        };
        let is_in_base = |guard: &guard::Guard| {
            aside.before < self.history.steps.len() && guard.age(aside.before).is_before_base
        };
        if !self.tree.guard.as_ref().is_some_and(is_in_base) {
            let reason = format!(
                "later work in session {session} is damaged ({how}), and may have changed it"
            )
            .into();
            self.tree
                .files
                .values_mut()
                .for_each(|tracked| tracked.warn(&reason, WarningKind::Damage));
            self.tree.note_unnamed_changes();
            self.damage.push(*aside);
        }
        Ok(())
    }

    /// Rewinding may restore files without a record. Only a later read or backup can tell.
    fn doubt_rewound(&mut self, change: &FileChange) {
        let Some(path) = self.executor.roots.file(&change.path) else { return };
        if change.op != FileOp::Seen {
            self.rewound.insert(path.clone());
        }
        if self.rewound.contains(&path) && self.tree.accepts_read(&path) {
            self.tree.warn(
                &path,
                &"it was changed in a turn that was rewound, and may have been restored".into(),
            );
        }
    }

    /// `approved` is the part of a shell call to run for real.
    pub fn play(
        &mut self,
        index: usize,
        step: &Step,
        action: &Action,
        approved: Option<Range<usize>>,
    ) -> StepResult<PlayedStep> {
        self.prepare_step(index)?;
        let mut effects = CallEffects::default();
        let verb = match action {
            _ if self.is_left_out(index) && approved.is_none() => "SKIP",
            Action::Change(change) => {
                change::apply(&mut self.tree, self.executor.roots, change)?;
                if step.is_rewound {
                    self.doubt_rewound(change);
                }
                if change.op == FileOp::Seen { "CHECK" } else { "APPLY" }
            }
            Action::Shell(call) => {
                effects = self.shell(step, call, approved)?;
                if self.tree.guard.as_ref().is_some_and(|guard| guard.age(index).is_before_base) {
                    // The base holds their results, so they need neither a report nor a second run.
                    (effects.unknown, effects.git) = (Vec::new(), Vec::new());
                }
                if effects.has_effect { "APPLY" } else { "SKIP" }
            }
            Action::Unrecorded { tool, paths, has_succeeded } => {
                let tool = self.executor.quote(tool);
                for path in paths {
                    if *has_succeeded {
                        self.tree.mark_outdated(
                            path,
                            format!("{tool} changed it, and the log does not say how").into(),
                        )?;
                    } else {
                        self.tree.mark_uncertain(
                            path,
                            &format!("{tool} may have changed it: the log lacks the outcome")
                                .into(),
                        );
                    }
                }
                "SKIP"
            }
            Action::LostSubagent => {
                self.tree
                    .mark_uncertain("", &"a subagent whose log is gone may have changed it".into());
                self.tree.note_unnamed_changes();
                "SKIP"
            }
        };
        Ok(PlayedStep { verb, effects })
    }

    fn shell(
        &mut self,
        step: &Step,
        call: &Call,
        approved: Option<Range<usize>>,
    ) -> StepResult<CallEffects> {
        let header = &self.history.sessions[step.session].header;
        let keeps_folder = header.parent.is_none()
            && !step.is_delegated
            && agents::find_agent(&header.adapter.id)
                .is_some_and(|agent| agent.keeps_shell_folder());
        // The recorded folder follows a `cd`, except in a call that was made before the `cd`
        // finished.
        let last = self
            .shell_folders
            .get(&step.session)
            .filter(|last| keeps_folder && last.recorded == call.cwd);
        let moved =
            last.filter(|last| last.folder != call.cwd.as_deref().map(base::paths::normalize));
        let is_folder_guessed =
            moved.is_some_and(|last| step.called.is_none_or(|called| called > last.time));
        let moved = moved.map(|last| Call { cwd: last.folder.clone(), ..call.clone() });

        let part = approved.clone().and_then(|part| call.command.get(part));
        part.unwrap_or("").clone_into(&mut self.executor.approved);
        self.executor.refusal = None;
        if let Some(repository) = &mut self.executor.repository {
            (repository.time, repository.first_branch) = (step.time, header.branch.clone());
        }
        let (roots, setting) = (self.executor.roots, CallOptions { approved, is_folder_guessed });
        let effects = shell::interpret(
            &mut self.tree,
            roots,
            &mut self.executor,
            moved.as_ref().unwrap_or(call),
            setting,
        )?;
        if is_folder_guessed && (effects.has_effect || !effects.unknown.is_empty()) {
            let command = self.executor.quote(&call.command);
            self.tree.mark_uncertain(
                "",
                &format!("the log does not show which folder `{command}` ran in").into(),
            );
        }
        // The agent resets the folder of a shell that fails or leaves the project.
        let folder = effects.cwd.clone().filter(|cwd| roots.relative(cwd).is_some());
        if keeps_folder && call.call_status == CallStatus::Succeeded {
            match folder {
                Some(_) => self.shell_folders.insert(
                    step.session,
                    ShellFolder { recorded: call.cwd.clone(), folder, time: step.time },
                ),
                None => self.shell_folders.remove(&step.session),
            };
        }
        Ok(effects)
    }

    pub fn mark_guessed_order(&mut self) {
        for (path, tracked) in &mut self.tree.files {
            let entries = self.tree.journal.get(path).into_iter().flatten();
            let authors = entries.filter(|entry| entry.is_change()).map(|entry| entry.step);
            if self.history.is_order_guessed(authors) {
                tracked.doubt =
                    Some("sessions with no recorded times changed it, in an unknown order".into());
            }
        }
    }

    /// A short description of a step.
    pub fn describe(&self, action: &Action) -> String {
        match action {
            Action::Change(change) => {
                let path =
                    self.executor.roots.relative(&change.path).unwrap_or(change.path.clone());
                format!("{} {path}", format!("{:?}", change.op).to_lowercase())
            }
            Action::Shell(call) => format!("shell `{}`", self.executor.quote(&call.command)),
            Action::Unrecorded { tool, paths, .. } => format!("{tool} {}", paths.join(" ")),
            Action::LostSubagent => "a subagent with no log".to_owned(),
        }
    }

    /// Adds a file that the log shows only later, so that earlier commits include it.
    pub fn assume(&mut self, path: &str, state: FileState) {
        if !self.tree.files.contains_key(path) && !self.tree.is_folder(path) {
            let why = "assumed from a later read of it";
            self.tree.observe(path, state, why.into(), Some(why.into()));
        }
    }
}
