//! Runs a recovery, from its first step to its report.

use std::io::Write;
use std::time::Instant;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use jiff::Timestamp;
use records::event::FileOp;
use records::recovery::{Halt, Omission, Recovery, Status, Unreplayed};

use crate::decisions::Decisions;
use crate::files::tree::{FileState, Original, WarningKind};
use crate::files::{StepResult, Stop};
use crate::options::Options;
use crate::player::Player;
use crate::reconcile::{self, guard};
use crate::repository::Repository;
use crate::sandbox::Sandbox;
use crate::steps::{Action, AsideKind, Step};
use crate::target::{self, Target};
use crate::unreplayed;
use crate::verdict::Judge;

pub const HALTED: u8 = 10;

pub struct Recoverer<'a> {
    options: &'a Options,
    player: Player<'a>,
    decisions: Decisions,
    omitted: Vec<Unreplayed>,
    summary: Recovery,
    /// When the base's last commit was made.
    head_time: Option<Timestamp>,
}

/// The first step to replay.
pub fn first_step(options: &Options, steps: &[Step]) -> usize {
    let start = options.start.map_or(0, |start| steps.partition_point(|step| step.time < start));
    start.max(options.from_index.unwrap_or(0)).min(steps.len())
}

/// Chooses the branch and loads the base. Returns the time of the base's last commit.
pub fn set_start(options: &Options, player: &mut Player<'_>) -> Result<Option<Timestamp>> {
    let branches = &player.history.branches;
    if !options.branches.is_empty() {
        let last = options.branches.iter().map(|name| {
            let unknown = || Error::usage(format!("the log shows no step on the branch '{name}'"));
            branches.last_segment_of(name).ok_or_else(unknown)
        });
        player.is_wanted = branches.steps_leading_to(&last.collect::<Result<Vec<_>>>()?);
        player.skips_other_branches = true;
    }
    let Some(base) = &options.base else { return Ok(None) };
    let source = "it rests on the base, which the log cannot vouch for".into();
    Target::new(base.clone(), Vec::new()).load_changes(&mut player.tree, &source)?;
    for (path, tracked) in &mut player.tree.files {
        (tracked.known_at, tracked.is_from_base) = (None, true);
        options.roots.prefer_spelling(path);
    }
    // With these flags the person says where the base stands, unless they go on after a halt.
    if options.resumes() && target::is_empty(&options.target)? {
        return Ok(None);
    }
    reconcile::protect(player, base, &options.skips, !options.branches.is_empty())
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
                let mut repository =
                    Repository::new(folder.clone(), &options.roots, options.base.as_deref())?;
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
        Ok(Self {
            options,
            player,
            decisions,
            omitted: Vec::new(),
            summary: Recovery::default(),
            head_time: None,
        })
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
        if self.summary.halted.is_none() {
            self.player.prepare_step(steps.len().min(self.decisions.end))?;
        }
        self.player.mark_guessed_order();
        guard::finish(&mut self.player.tree)?;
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
        player.simulate_until(self.decisions.end, &self.options.skips)?;
        let mut originals: Vec<_> = player.tree.originals.into_iter().collect();
        originals.sort_by_key(|(_, original)| std::cmp::Reverse(original.since));
        Ok(originals)
    }

    /// Brings the tree to its state before the first step to replay.
    fn prepare(&mut self, first: usize) -> Result<()> {
        let (options, player) = (self.options, &mut self.player);
        let is_fresh = target::is_empty(&options.target)?;
        self.head_time = set_start(options, player)?;
        if options.resumes() && !(is_fresh && options.base.is_some()) {
            // The earlier steps are not applied to the target. They are simulated to learn the
            // status of each file in it.
            player.simulate_until(first, &options.skips)?;
            player.executor.target.resume(&mut player.tree)?;
        } else {
            player.pass_over(first);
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
        } else if self.player.is_left_out(index) {
            "on another branch"
        } else if self.player.tree.healed > healed {
            "healed"
        } else if is_unknown {
            "not understood"
        } else {
            ""
        };
        self.trace(index, step, played.verb, &action, note);
        self.omitted.extend(unreplayed::commands(&mut self.player, index, played.effects));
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
        // What needs the person's attention comes before the files.
        let (routine, urgent): (Vec<_>, Vec<_>) =
            self.omitted.iter().partition(|omitted| omitted.kind == Omission::Git);
        let (damage, branches) =
            (unreplayed::damage(&self.player), unreplayed::branches(&self.player));
        urgent
            .into_iter()
            .chain(&damage)
            .chain(&branches)
            .try_for_each(|omitted| write_record(out, omitted))?;
        let base = self.options.base.as_deref().map(|folder| (folder, self.head_time));
        let judge = Judge::new(tree, history, self.options.cutoff, base);
        let mut is_incomplete =
            self.player.damage.iter().any(|aside| aside.kind == AsideKind::NoEnd);
        for (path, tracked) in
            tree.files.iter().filter(|(path, _)| executor.target.is_selected(path))
        {
            let mut record = judge.record(path, tracked)?;
            record.conflict = executor.target.conflict_name(path, tracked, tree);
            if let Some(why) = executor.target.write_errors.get(path) {
                (record.status, record.reason) =
                    (Status::Missing, format!("it could not be written: {why}"));
            }
            is_incomplete |= tracked
                .warning
                .as_ref()
                .is_some_and(|warning| warning.kind != WarningKind::Outdated);
            if let (FileState::Whole(blob), Status::Exact | Status::Likely) =
                (&tracked.state, record.status)
            {
                self.summary.files += 1;
                self.summary.bytes += blob.length;
            }
            write_record(out, &record)?;
        }
        if !self.options.patterns.is_empty()
            && !tree.files.keys().any(|path| executor.target.is_selected(path))
        {
            cli::warn("no file matches --path; --dry-run without it lists them all");
        }
        routine.into_iter().try_for_each(|omitted| write_record(out, omitted))?;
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
        let Some(Halt { index, reason }) = &summary.halted else {
            return Ok(if is_incomplete { cli::FAILURE } else { cli::SUCCESS });
        };
        cli::say(format_args!(
            "halted at step {index}: {reason}; fix that and continue with --from-index {index}, or skip the step with --from-index {}",
            index + 1
        ));
        Ok(HALTED)
    }
}
