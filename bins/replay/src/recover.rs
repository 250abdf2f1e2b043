//! Runs a recovery, from its first step to its report.

use std::io::Write;
use std::time::Instant;

use base::error::Result;
use base::lines::write_record;
use jiff::{SignedDuration, Timestamp};
use records::event::FileOp;
use records::recovery::{FileRecord, Halt, Omission, Recovery, Status, Unreplayed};

use crate::decisions::Decisions;
use crate::files::tree::{FileState, Original};
use crate::files::{StepResult, Stop};
use crate::options::Options;
use crate::player::Player;
use crate::repository::Repository;
use crate::sandbox::Sandbox;
use crate::shell::{CallEffects, Host};
use crate::steps::{Action, Step};
use crate::target::{self, Target};

pub const HALTED: u8 = 10;

pub struct Recoverer<'a> {
    options: &'a Options,
    player: Player<'a>,
    decisions: Decisions,
    omitted: Vec<Unreplayed>,
    summary: Recovery,
}

/// The first step to replay.
pub fn first_step(options: &Options, steps: &[Step]) -> usize {
    let start = options.start.map_or(0, |start| steps.partition_point(|step| step.time < start));
    start.max(options.from_index.unwrap_or(0)).min(steps.len())
}

pub fn load_base(options: &Options, player: &mut Player<'_>) -> Result<()> {
    let Some(base) = &options.base else { return Ok(()) };
    Target::new(base.clone(), Vec::new()).load_changes(
        &mut player.tree,
        &"it rests on the base, which the log cannot vouch for".into(),
    )
}

impl<'a> Recoverer<'a> {
    pub fn new(options: &'a Options, mut player: Player<'a>, decisions: Decisions) -> Result<Self> {
        let (folder, executor) = (&options.target, &mut player.executor);
        executor.target = Target::new(folder.clone(), options.patterns.clone());
        if !options.dry_run {
            let sandbox = || {
                if options.no_sandbox {
                    Ok(Sandbox::none(folder))
                } else {
                    Sandbox::find(folder, options.allows_network)
                }
            };
            if decisions.runs_any() {
                executor.sandbox = Some(sandbox()?);
            }
            // The classifier's git commands need the commits before them.
            if options.commits || options.decisions.is_some() {
                let mut repository = Repository::new(folder.clone())?;
                // An earlier run's commands may have left hooks or settings that make git run a
                // program.
                if folder.join(".git").exists()
                    && let Ok(sandbox) = sandbox()
                {
                    repository.sandbox = sandbox;
                }
                executor.repository = Some(repository);
            }
        }
        Ok(Self { options, player, decisions, omitted: Vec::new(), summary: Recovery::default() })
    }

    pub fn run(mut self, started: Instant, out: &mut impl Write) -> Result<u8> {
        let (options, steps) = (self.options, &self.player.history.steps);
        let first = first_step(options, steps);
        let mut originals = self.originals()?;
        self.prepare(first)?;
        originals.retain(|(_, original)| original.since >= first);
        for (index, step) in steps.iter().enumerate().take(self.decisions.end).skip(first) {
            while let Some((path, original)) = originals.pop_if(|(_, next)| next.since <= index) {
                self.player.assume(&path, FileState::Whole(original.blob));
            }
            match self.step(index, step) {
                Ok(()) => {}
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Halt(reason)) => {
                    self.summary.halted = Some(Halt { index, reason });
                    break;
                }
            }
        }
        self.player.mark_guessed_order();
        if !options.dry_run {
            self.player.executor.target.finish(&self.player.tree)?;
        }
        self.report(started, out)
    }

    /// The files that existed before the log first shows them, latest first. Only commits need
    /// them.
    fn originals(&self) -> Result<Vec<(String, Original)>> {
        let Player { history, tree, executor, .. } = &self.player;
        if executor.repository.is_none() {
            return Ok(Vec::new());
        }
        let mut player = Player::new(history, tree.spool, executor.roots, executor.redactor);
        for (index, step) in history.steps.iter().enumerate().take(self.decisions.end) {
            if !self.options.skips.contains(&index) {
                player.simulate(index, step, &player.action(step)?)?;
            }
        }
        let mut originals: Vec<_> = player.tree.originals.into_iter().collect();
        originals.sort_by_key(|(_, original)| std::cmp::Reverse(original.since));
        Ok(originals)
    }

    /// Brings the tree to its state before the first step to replay.
    fn prepare(&mut self, first: usize) -> Result<()> {
        let (options, player) = (self.options, &mut self.player);
        let is_fresh = target::is_empty(&options.target)?;
        load_base(options, player)?;
        if options.resumes() && !(is_fresh && options.base.is_some()) {
            // The earlier steps are not applied to the target. They are simulated to learn the
            // status of each file in it.
            for (index, step) in player.history.steps.iter().enumerate().take(first) {
                if !options.skips.contains(&index) {
                    player.simulate(index, step, &player.action(step)?)?;
                }
            }
            player.executor.target.resume(&mut player.tree)?;
        }
        if is_fresh
            && !options.dry_run
            && options.patterns.is_empty()
            && let Some(git) = options.base.as_ref().map(|base| base.join(".git"))
            && git.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
        {
            target::copy_folder(&git, &options.target.join(".git"))?;
        }
        (player.tree.strictness, player.tree.healed) = (options.strictness, 0);
        player.executor.is_live = !options.dry_run;
        Ok(())
    }

    fn step(&mut self, index: usize, step: &Step) -> StepResult<()> {
        let action = self.player.action(step)?;
        if self.options.skips.contains(&index) {
            self.trace(index, step, "SKIP", &action, "by --override-skip");
            self.mark_skipped_changes(index, &action);
            return Ok(());
        }
        let approved = self.decisions.approved(index);
        if let Some(reason) = self.decisions.reason(index) {
            let decision = if approved.is_some() { "execute" } else { "skip" };
            self.trace(index, step, "CLASSIFY", &action, &format!("{decision}: {reason}"));
        }
        self.summary.approved += usize::from(approved.is_some());
        let healed = self.player.tree.healed;
        let before = approved.is_some().then(|| self.player.tree.files.clone());
        let played = self.player.play(index, step, &action, approved).inspect_err(|_| {
            // After a halt the whole step is played again, so its changes are undone.
            if let Some(files) = before {
                self.player.tree.files = files;
            }
        })?;
        let is_unknown = !played.effects.unknown.is_empty();
        self.summary.replayed += usize::from(played.verb != "SKIP");
        self.summary.not_understood += usize::from(is_unknown);
        let note = if played.effects.wipe.is_some() {
            "a wipe"
        } else if self.player.tree.healed > healed {
            "healed"
        } else if is_unknown {
            "not understood"
        } else {
            ""
        };
        self.trace(index, step, played.verb, &action, note);
        self.note_omissions(index, step, played.effects);
        Ok(())
    }

    /// Marks the files that a skipped step changed as uncertain, since they now differ from the
    /// originals.
    fn mark_skipped_changes(&mut self, index: usize, action: &Action) {
        let (path, how) = match action {
            Action::Change(change) if change.op != FileOp::Seen => {
                (self.options.roots.file(&change.path), "changed")
            }
            Action::Shell(_) => (Some(String::new()), "may have changed"),
            _ => return,
        };
        let reason = format!("step {index} {how} it, and was skipped").into();
        if let Some(path) = path {
            self.player.tree.mark_uncertain(&path, &reason);
        }
    }

    fn note_omissions(&mut self, index: usize, step: &Step, effects: CallEffects) {
        let executor = &mut self.player.executor;
        let refusal = executor
            .refusal
            .take()
            .map(|why| (Omission::Refused, executor.quote(&executor.approved), why));
        let wipe = effects.wipe.map(|command| (Omission::Wipe, command, "it wiped the tree"));
        let git = effects
            .git
            .into_iter()
            .map(|command| (Omission::Git, command, "it may have changed files"));
        // Calls can be issued together, so this one may predate the end of the previous step. The
        // cutoff must still include that step.
        let before = index.checked_sub(1).and_then(|index| self.player.history.steps.get(index));
        let after_previous = before
            .and_then(|previous| previous.time.checked_add(SignedDuration::from_millis(1)).ok());
        let cutoff = step
            .called
            .map(|called| called.max(after_previous.unwrap_or(Timestamp::MIN)).min(step.time));
        for (kind, command, reason) in wipe.into_iter().chain(git).chain(refusal) {
            let timestamp = cutoff.map(|time| format!("{time:.3}"));
            self.omitted.push(Unreplayed {
                kind,
                index,
                timestamp,
                command,
                reason: reason.to_owned(),
            });
        }
    }

    fn trace(&self, index: usize, step: &Step, verb: &str, action: &Action, note: &str) {
        if self.options.debug {
            let note = if note.is_empty() { String::new() } else { format!(" ({note})") };
            cli::say(format_args!(
                "{verb} {index} {:.3} {}{note}",
                step.time,
                self.player.describe(action)
            ));
        }
    }

    fn report(mut self, started: Instant, out: &mut impl Write) -> Result<u8> {
        let Player { history, tree, executor, .. } = &self.player;
        for (path, tracked) in
            tree.files.iter().filter(|(path, _)| executor.target.is_selected(path))
        {
            let (status, reason) = match executor.target.write_errors.get(path) {
                Some(why) => (Status::Missing, format!("it could not be written: {why}")),
                None => tree.status_of(path, tracked),
            };
            if let (FileState::Whole(blob), Status::Exact | Status::Likely) =
                (&tracked.state, status)
            {
                self.summary.files += 1;
                self.summary.bytes += blob.length;
            }
            write_record(
                out,
                &FileRecord { path: path.clone(), status, reason, ..FileRecord::default() },
            )?;
        }
        if !self.options.patterns.is_empty()
            && !tree.files.keys().any(|path| executor.target.is_selected(path))
        {
            cli::warn("no file matches --path; --dry-run without it lists them all");
        }
        self.omitted.iter().try_for_each(|omitted| write_record(out, omitted))?;
        let sessions: std::collections::HashSet<_> =
            history.steps.iter().map(|step| &history.sessions[step.session].id).collect();
        let events = history.steps.len().min(self.decisions.end);
        let summary = Recovery {
            target: self.options.target.to_string_lossy().into_owned(),
            dry_run: self.options.dry_run,
            sessions: sessions.len(),
            events,
            skipped: events - self.summary.replayed,
            healed: tree.healed,
            overrides: self.options.skips.len() + self.options.executes.len(),
            commits: executor.repository.as_ref().map_or(0, |repository| repository.commits),
            executed: executor.executed,
            batches: self.decisions.batches,
            cached_batches: self.decisions.cached_batches,
            elapsed_seconds: started.elapsed().as_millis() as f64 / 1000.0,
            ..self.summary
        };
        write_record(out, &summary)?;
        let Some(Halt { index, reason }) = &summary.halted else { return Ok(cli::SUCCESS) };
        cli::say(format_args!(
            "halted at step {index}: {reason}; fix that and continue with --from-index {index}, or skip the step with --from-index {}",
            index + 1
        ));
        Ok(HALTED)
    }
}
