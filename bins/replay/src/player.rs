//! Takes the steps of a history through the tree, one at a time.

use std::collections::HashMap;
use std::ops::Range;

use base::error::Result;
use jiff::Timestamp;
use records::event::FileOp;
use redact::Redactor;

use crate::files::tree::{State, Tree, Version};
use crate::files::{Flow, Stop, change};
use crate::paths::Roots;
use crate::shell::outcome::{Call, Ending};
use crate::shell::{self, Findings, Host, Setting};
use crate::spool::Spool;
use crate::steps::{Action, History, Step};
use crate::target::Target;
use crate::workshop::Workshop;

/// Where a session's last call left its shell.
struct Carried {
    /// The folder that the log gave for that call.
    recorded: Option<String>,
    folder: Option<String>,
    time: Timestamp,
}

pub struct Player<'a> {
    pub history: &'a History,
    pub tree: Tree<'a>,
    pub workshop: Workshop<'a>,
    carried: HashMap<usize, Carried>,
}

/// What became of a step.
pub struct Played {
    /// `APPLY`, `CHECK` or `SKIP`.
    pub verb: &'static str,
    pub findings: Findings,
}

impl<'a> Player<'a> {
    /// One that touches nothing, until its workshop is made live.
    pub fn new(
        history: &'a History,
        spool: &'a Spool,
        roots: &'a Roots,
        redactor: &'a Redactor,
    ) -> Self {
        let workshop = Workshop {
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
        Self { history, tree: Tree::new(spool), workshop, carried: HashMap::new() }
    }

    pub fn action(&self, step: &Step) -> Result<Action> {
        self.tree.spool.load(step.action)
    }

    /// Plays a step that cannot halt, since nothing is strict and nothing is live.
    pub fn rehearse(&mut self, index: usize, step: &Step, action: &Action) -> Result<Findings> {
        match self.play(index, step, action, None) {
            Ok(played) => Ok(played.findings),
            Err(Stop::Halt(_)) => Ok(Findings::default()),
            Err(Stop::Fault(error)) => Err(error),
        }
    }

    /// `approved` is the part of a shell call to run for real.
    pub fn play(
        &mut self,
        index: usize,
        step: &Step,
        action: &Action,
        approved: Option<Range<usize>>,
    ) -> Flow<Played> {
        self.tree.step = index;
        let mut findings = Findings::default();
        let verb = match action {
            Action::Change(change) => {
                change::apply(&mut self.tree, self.workshop.roots, change)?;
                if change.op == FileOp::Seen { "CHECK" } else { "APPLY" }
            }
            Action::Shell(call) => {
                findings = self.shell(step, call, approved)?;
                if findings.has_effect { "APPLY" } else { "SKIP" }
            }
            Action::Untold { tool, paths, has_succeeded } => {
                let tool = self.workshop.quote(tool);
                for path in paths {
                    if *has_succeeded {
                        self.tree.outdate(
                            path,
                            format!("{tool} changed it, and the log does not say how").into(),
                        )?;
                    } else {
                        self.tree.doubt(
                            path,
                            &format!("{tool} may have changed it: the log lacks the outcome")
                                .into(),
                        );
                    }
                }
                "SKIP"
            }
            Action::LostSubagent => {
                self.tree.doubt("", &"a subagent whose log is gone may have changed it".into());
                self.tree.note_upheaval();
                "SKIP"
            }
        };
        Ok(Played { verb, findings })
    }

    fn shell(
        &mut self,
        step: &Step,
        call: &Call,
        approved: Option<Range<usize>>,
    ) -> Flow<Findings> {
        let header = &self.history.sessions[step.session].header;
        let keeps_folder = header.parent.is_none()
            && !step.is_delegated
            && agents::named(&header.adapter.id).is_ok_and(|adapter| adapter.keeps_shell_folder());
        // The log's own folder follows a `cd`, except for a call that was made before that one ended.
        let carried =
            self.carried.get(&step.session).filter(|it| keeps_folder && it.recorded == call.cwd);
        let moved =
            carried.filter(|it| it.folder != call.cwd.as_deref().map(base::paths::normalize));
        let is_folder_guessed =
            moved.is_some_and(|it| step.called.is_none_or(|called| called > it.time));
        let moved = moved.map(|it| Call { cwd: it.folder.clone(), ..call.clone() });

        let part = approved.clone().and_then(|part| call.command.get(part));
        part.unwrap_or("").clone_into(&mut self.workshop.approved);
        self.workshop.refusal = None;
        if let Some(repository) = &mut self.workshop.repository {
            (repository.time, repository.first_branch) = (step.time, header.branch.clone());
        }
        let (roots, setting) = (self.workshop.roots, Setting { approved, is_folder_guessed });
        let findings = shell::interpret(
            &mut self.tree,
            roots,
            &mut self.workshop,
            moved.as_ref().unwrap_or(call),
            setting,
        )?;
        if is_folder_guessed && (findings.has_effect || !findings.unknown.is_empty()) {
            let command = self.workshop.quote(&call.command);
            self.tree.doubt("", &format!("the log leaves open where `{command}` ran").into());
        }
        // A shell that leaves the project, or fails, is put back.
        let folder = findings.cwd.clone().filter(|cwd| roots.relative(cwd).is_some());
        if keeps_folder && call.ending == Ending::Succeeded {
            match folder {
                Some(_) => self.carried.insert(
                    step.session,
                    Carried { recorded: call.cwd.clone(), folder, time: step.time },
                ),
                None => self.carried.remove(&step.session),
            };
        }
        Ok(findings)
    }

    pub fn doubt_guessed_order(&mut self) {
        for entry in self.tree.files.values_mut() {
            let authors = entry.versions.iter().filter_map(|version| match *version {
                Version::Whole(_, author) => author,
                Version::Replacement(_, author) => Some(author),
            });
            if self.history.is_order_guessed(authors) {
                entry.doubt =
                    Some("sessions with no recorded times changed it, in an unknown order".into());
            }
        }
    }

    /// A step in a few words.
    pub fn describe(&self, action: &Action) -> String {
        match action {
            Action::Change(change) => {
                let path =
                    self.workshop.roots.relative(&change.path).unwrap_or(change.path.clone());
                format!("{} {path}", format!("{:?}", change.op).to_lowercase())
            }
            Action::Shell(call) => format!("shell `{}`", self.workshop.quote(&call.command)),
            Action::Untold { tool, paths, .. } => format!("{tool} {}", paths.join(" ")),
            Action::LostSubagent => "a subagent with no log".to_owned(),
        }
    }

    /// Puts in a file that the log only shows later, so that the commits before then have it.
    pub fn assume(&mut self, path: &str, state: State) {
        if !self.tree.files.contains_key(path) && !self.tree.is_folder(path) {
            let why = "assumed from a later sight of it";
            self.tree.observe(path, state, why.into(), Some(why.into()));
        }
    }
}
