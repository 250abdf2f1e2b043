//! A recovery from its first step to its report.

use std::io::Write;
use std::time::Instant;

use base::error::Result;
use base::lines::write_record;
use jiff::{SignedDuration, Timestamp};
use records::event::FileOp;
use records::recovery::{FileRecord, Halt, Omission, Recovery, Status, Unreplayed};

use crate::decisions::Decisions;
use crate::files::tree::{Original, State};
use crate::files::{Flow, Stop};
use crate::options::Options;
use crate::player::Player;
use crate::repository::Repository;
use crate::sandbox::Sandbox;
use crate::shell::{Findings, Host};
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
    Target::new(base.clone(), Vec::new())
        .adopt(&mut player.tree, &"it rests on the base, which the log cannot vouch for".into())
}

impl<'a> Recoverer<'a> {
    pub fn new(options: &'a Options, mut player: Player<'a>, decisions: Decisions) -> Result<Self> {
        let (folder, workshop) = (&options.target, &mut player.workshop);
        workshop.target = Target::new(folder.clone(), options.patterns.clone());
        if !options.dry_run {
            let sandbox = || match options.no_sandbox {
                true => Ok(Sandbox::none(folder)),
                false => Sandbox::find(folder, options.allows_network),
            };
            workshop.sandbox = decisions.runs_any().then(sandbox).transpose()?;
            // The classifier's git commands need the commits before them.
            if options.commits || options.decisions.is_some() {
                let mut repository = Repository::new(folder.clone())?;
                // An earlier run's commands may have left something for git to run.
                if let Some(sandbox) =
                    folder.join(".git").exists().then(sandbox).and_then(Result::ok)
                {
                    repository.sandbox = sandbox;
                }
                workshop.repository = Some(repository);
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
            while let Some((path, original)) = originals.pop_if(|it| it.1.since <= index) {
                self.player.assume(&path, State::Whole(original.blob));
            }
            match self.step(index, step) {
                Ok(()) => {}
                Err(Stop::Fault(error)) => return Err(error),
                Err(Stop::Halt(reason)) => {
                    self.summary.halted = Some(Halt { index, reason });
                    break;
                }
            }
        }
        self.player.doubt_guessed_order();
        if !options.dry_run {
            self.player.workshop.target.finish(&self.player.tree)?;
        }
        self.report(started, out)
    }

    /// For commits: the files that were there before the log first shows them, the latest first.
    fn originals(&self) -> Result<Vec<(String, Original)>> {
        let Player { history, tree, workshop, .. } = &self.player;
        if workshop.repository.is_none() {
            return Ok(Vec::new());
        }
        let mut player = Player::new(history, tree.spool, workshop.roots, workshop.redactor);
        for (index, step) in history.steps.iter().enumerate().take(self.decisions.end) {
            if !self.options.skips.contains(&index) {
                player.rehearse(index, step, &player.action(step)?)?;
            }
        }
        let mut originals: Vec<_> = player.tree.originals.into_iter().collect();
        originals.sort_by_key(|(_, original)| std::cmp::Reverse(original.since));
        Ok(originals)
    }

    /// Brings the tree to where the first step finds it.
    fn prepare(&mut self, first: usize) -> Result<()> {
        let (options, player) = (self.options, &mut self.player);
        let is_fresh = target::is_empty(&options.target)?;
        load_base(options, player)?;
        if options.resumes() && !(is_fresh && options.base.is_some()) {
            // The earlier steps are not applied, but they tell how sure each file in the target is.
            for (index, step) in player.history.steps.iter().enumerate().take(first) {
                if !options.skips.contains(&index) {
                    player.rehearse(index, step, &player.action(step)?)?;
                }
            }
            player.workshop.target.resume(&mut player.tree)?;
        }
        let git = options.base.as_ref().map(|base| base.join(".git"));
        let git = git.filter(|git| git.symlink_metadata().is_ok_and(|found| found.is_dir()));
        if let Some(git) =
            git.filter(|_| is_fresh && !options.dry_run && options.patterns.is_empty())
        {
            target::copy_folder(&git, &options.target.join(".git"))?;
        }
        (player.tree.strictness, player.tree.healed) = (options.strictness, 0);
        player.workshop.is_live = !options.dry_run;
        Ok(())
    }

    fn step(&mut self, index: usize, step: &Step) -> Flow<()> {
        let action = self.player.action(step)?;
        if self.options.skips.contains(&index) {
            self.trace(index, step, "SKIP", &action, "by --override-skip");
            self.distrust(index, &action);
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
            // The whole step is played again after a halt, so none of it may stay.
            if let Some(files) = before {
                self.player.tree.files = files;
            }
        })?;
        let is_unknown = !played.findings.unknown.is_empty();
        self.summary.replayed += usize::from(played.verb != "SKIP");
        self.summary.not_understood += usize::from(is_unknown);
        let note = match () {
            () if played.findings.wipe.is_some() => "a wipe",
            () if self.player.tree.healed > healed => "healed",
            () if is_unknown => "not understood",
            () => "",
        };
        self.trace(index, step, played.verb, &action, note);
        self.note_omissions(index, step, played.findings);
        Ok(())
    }

    /// A file that a skipped step changed is as the person wants it, but not as it was.
    fn distrust(&mut self, index: usize, action: &Action) {
        let (path, how) = match action {
            Action::Change(change) if change.op != FileOp::Seen => {
                (self.options.roots.file(&change.path), "changed")
            }
            Action::Shell(_) => (Some(String::new()), "may have changed"),
            _ => return,
        };
        let reason = format!("step {index} {how} it, and was skipped").into();
        path.iter().for_each(|path| self.player.tree.doubt(path, &reason));
    }

    fn note_omissions(&mut self, index: usize, step: &Step, findings: Findings) {
        let workshop = &mut self.player.workshop;
        let refusal = workshop
            .refusal
            .take()
            .map(|why| (Omission::Refused, workshop.quote(&workshop.approved), why));
        let wipe = findings.wipe.map(|command| (Omission::Wipe, command, "it wiped the tree"));
        let git = findings
            .git
            .into_iter()
            .map(|command| (Omission::Git, command, "it may have changed files"));
        // A call may have been made, with others, before the step ahead of it ended.
        let before = index.checked_sub(1).and_then(|index| self.player.history.steps.get(index));
        let after_that =
            before.and_then(|it| it.time.checked_add(SignedDuration::from_millis(1)).ok());
        let cutoff = step
            .called
            .map(|called| called.max(after_that.unwrap_or(Timestamp::MIN)).min(step.time));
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
        let Player { history, tree, workshop, .. } = &self.player;
        for (path, entry) in tree.files.iter().filter(|(path, _)| workshop.target.wants(path)) {
            let (status, reason) = match workshop.target.refused.get(path) {
                Some(why) => (Status::Missing, format!("it could not be written: {why}")),
                None => tree.verdict(path, entry),
            };
            if let (State::Whole(blob), Status::Exact | Status::Likely) = (&entry.state, status) {
                self.summary.files += 1;
                self.summary.bytes += blob.length;
            }
            write_record(out, &FileRecord { path: path.clone(), status, reason })?;
        }
        if !self.options.patterns.is_empty()
            && !tree.files.keys().any(|path| workshop.target.wants(path))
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
            commits: workshop.repository.as_ref().map_or(0, |repository| repository.commits),
            executed: workshop.executed,
            batches: self.decisions.batches,
            cached_batches: self.decisions.cached_batches,
            elapsed_seconds: started.elapsed().as_millis() as f64 / 1000.0,
            ..self.summary
        };
        write_record(out, &summary)?;
        let Some(Halt { index, reason }) = &summary.halted else { return Ok(cli::SUCCESS) };
        cli::say(format_args!(
            "halted at step {index}: {reason}; mend that and go on with --from-index {index}, or pass over it with --from-index {}",
            index + 1
        ));
        Ok(HALTED)
    }
}
