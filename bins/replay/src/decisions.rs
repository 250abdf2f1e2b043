//! The plan that is sent to the classifier, and the decisions on which commands to run.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::{id, text};
use cli::each_record;
use records::event::FileOp;
use records::recovery::{Classified, Decision, Plan, PlannedStep};

use crate::options::Options;
use crate::player::Player;
use crate::recover::{first_step, set_start};
use crate::shell::outcome::{Call, CallStatus};
use crate::steps::{Action, Step};

#[derive(Default)]
pub struct Decisions {
    /// For each command that was decided on: the part to run, if any, and the reason.
    by_index: BTreeMap<usize, (Option<Range<usize>>, String)>,
    pub batches: usize,
    pub cached_batches: usize,
    /// The first step that is left out.
    pub end: usize,
}

fn digest(step: &Step, text: &str) -> String {
    id::short(&id::digest(format!("{} {text}", step.time).as_bytes())).to_owned()
}

/// Prints the steps that change files or were not understood.
pub fn print_plan(options: &Options, mut player: Player<'_>, out: &mut impl Write) -> Result<u8> {
    let (history, redactor) = (player.history, player.executor.redactor);
    let plan = Plan {
        target: options.target.to_string_lossy().into_owned(),
        source_roots: options.roots.iter().map(str::to_owned).collect(),
        from_index: first_step(options, &history.steps),
        steps: history.steps.len(),
    };
    write_record(out, &plan)?;
    // Overrides are ignored here, so that adding one does not invalidate the cached answers.
    set_start(options, &mut player)?;
    for (index, step) in history.steps.iter().enumerate() {
        let action = player.action(step)?;
        let mut found = player.simulate(index, step, &action)?;
        found.unknown.dedup();
        let planned = match &action {
            Action::Shell(_)
                if found.wipe.is_some() || (!found.has_effect && found.unknown.is_empty()) =>
            {
                continue;
            }
            Action::Shell(call) => {
                let folder = call.cwd.as_deref().and_then(|cwd| options.roots.relative(cwd));
                let parts = found.unknown.into_iter().filter_map(|part| call.command.get(part));
                let text = redactor.text(&call.command).into_owned();
                // Parts are cut from the unredacted command. One that is missing from the redacted
                // command may hold a secret, so the whole redacted command replaces it.
                let safe = |part: &str| {
                    if text.contains(part) && !part.is_empty() { part } else { &text }.to_owned()
                };
                PlannedStep {
                    folder,
                    unknown: parts.map(safe).collect(),
                    has_failed: !matches!(
                        call.call_status,
                        CallStatus::Succeeded | CallStatus::Returned
                    ),
                    commits: call.command.contains("git commit"),
                    digest: digest(step, &call.command),
                    text,
                    index,
                }
            }
            Action::Change(change) if change.op != FileOp::Seen => {
                let text = redactor.text(&player.describe(&action)).into_owned();
                PlannedStep { index, digest: digest(step, &text), text, ..PlannedStep::default() }
            }
            _ => continue,
        };
        write_record(out, &planned)?;
    }
    Ok(cli::SUCCESS)
}

impl Decisions {
    pub fn load(options: &Options, player: &Player<'_>) -> Result<Self> {
        let steps = &player.history.steps;
        let mut decisions = Self { end: steps.len(), ..Self::default() };
        let call_at = |index: usize| -> Result<Option<(&Step, Call)>> {
            let Some(step) = steps.get(index) else { return Ok(None) };
            Ok(if let Action::Shell(call) = player.action(step)? {
                Some((step, call))
            } else {
                None
            })
        };
        if let Some(index) = options.skips.iter().find(|&&index| index >= steps.len()) {
            return Err(Error::usage(format!(
                "there is no step {index} to skip; --dry-run --debug lists the steps"
            )));
        }
        for (&index, part) in &options.executes {
            let no_command = || {
                Error::usage(format!(
                    "step {index} is not a shell command; --dry-run --debug lists the steps"
                ))
            };
            let (_, call) = call_at(index)?.ok_or_else(no_command)?;
            let no_part = || {
                Error::usage(format!(
                    "what --override-execute names is not a literal part of step {index}"
                ))
            };
            let part = literal_part(&call.command, part.as_deref()).ok_or_else(no_part)?;
            decisions.by_index.insert(index, (Some(part), "by --override-execute".to_owned()));
        }
        let answers = options.decisions.as_deref().map(|path| decisions.read(path)).transpose()?;
        for (index, answer) in answers.unwrap_or_default() {
            let call =
                call_at(index)?.filter(|(step, call)| digest(step, &call.command) == answer.digest);
            let stale = || {
                Error::new(format!(
                    "the decision on step {index} was made for different events; make the plan again"
                ))
            };
            let (_, call) = call.ok_or_else(stale)?;
            let is_skipped = |need: &&usize| {
                options.skips.contains(need)
                    || decisions.by_index.get(need).is_some_and(|(part, _)| part.is_none())
            };
            let reason = text::one_line(&player.executor.redactor.text(&answer.reason), 200);
            let decision = match (
                answer.needs.iter().find(is_skipped),
                literal_part(&call.command, answer.command.as_deref()),
            ) {
                _ if !answer.execute => (None, reason),
                (Some(need), _) => (None, format!("it depends on step {need}, which is skipped")),
                (None, None) => {
                    cli::warn(format_args!(
                        "step {index} is skipped: the command that the classifier approved is not a literal part of it"
                    ));
                    (None, "the answer is not a literal part of the command".to_owned())
                }
                (None, part) => (part, reason),
            };
            decisions.by_index.entry(index).or_insert(decision);
        }
        Ok(decisions)
    }

    fn read(&mut self, path: &Path) -> Result<BTreeMap<usize, Decision>> {
        let mut answers = BTreeMap::new();
        each_record(fs_err::File::open(path)?, |record| {
            match &*record.type_name {
                "decision" => {
                    let decision: Decision = record.parse()?;
                    answers.insert(decision.index, decision);
                }
                "classified" => {
                    let Classified { batches, cached_batches, end } = record.parse()?;
                    (self.batches, self.cached_batches) = (batches, cached_batches);
                    self.end = self.end.min(end.unwrap_or(usize::MAX));
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(answers)
    }

    pub fn runs_any(&self) -> bool {
        self.by_index.values().any(|(part, _)| part.is_some())
    }

    pub fn approved(&self, index: usize) -> Option<Range<usize>> {
        self.by_index.get(&index)?.0.clone()
    }

    pub fn reason(&self, index: usize) -> Option<&str> {
        self.by_index.get(&index).map(|(_, reason)| reason.as_str())
    }
}

/// The range of `part` in a command, or the whole command if there is no part.
fn literal_part(command: &str, part: Option<&str>) -> Option<Range<usize>> {
    let part = part.unwrap_or(command);
    if part.trim().is_empty() {
        return None;
    }
    command.find(part).map(|at| at..at + part.len())
}
