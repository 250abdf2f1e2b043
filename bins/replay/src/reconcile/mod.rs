//! Recovery onto a base whose place in the log is not known.
//!
//! A first replay, without the base, gives each file's journal. Comparing those with the base shows
//! what it already holds (`order`), and gives each file a `plan`. The `guard` then holds the real
//! replay to the plans.

mod compare;
mod git;
pub mod guard;
mod order;
mod plan;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base::error::Result;
use jiff::{SignedDuration, Timestamp};

use crate::files::journal::{Happening, JournalEntry};
use crate::files::text::{Text, visible};
use crate::files::tree::{FileState, Tree};
use crate::player::Player;
use crate::steps::History;
pub use compare::holds;
use git::BaseHistory;
use guard::{Age, Guard};
use order::{GRACE, Order};
use plan::{Plan, Planner, Subject};

/// How far a commit's time may be from the time of the call that made it.
const COMMIT_DELAY: SignedDuration = SignedDuration::from_mins(10);

/// Chooses the branch to replay, unless `has_chosen`, and guards the base, which the player's tree
/// holds. Returns the time of the base's last commit.
pub fn protect(
    player: &mut Player<'_>,
    folder: &Path,
    skips: &HashSet<usize>,
    has_chosen: bool,
) -> Result<Option<Timestamp>> {
    let (history, git) = (player.history, BaseHistory::read(folder));
    let branches = &history.branches;
    let own_branch = git.as_ref().and_then(|git| git.branch.as_deref());
    let last = branches.last_segments(own_branch);
    let mut chosen = None;
    if !has_chosen {
        player.is_wanted = branches.steps_leading_to(&last);
        // The base's own branch comes first if it has recent work that the base lacks, or if the
        // base also has the branch that the log ends on.
        if let (Some(git), Some(name)) = (&git, own_branch)
            && let names =
                last.iter().filter_map(|&index| branches.segments[index].branch.as_deref())
            && names.clone().all(|last| last != name)
            && names.clone().next().is_some()
        {
            let own = branches.steps_leading_to(branches.last_segment_of(name).as_slice());
            let survey = Survey::of(player, Some(git), &own, skips)?;
            let end = history.steps.last().map_or(Timestamp::MIN, |step| step.time);
            let is_lost = |step: usize| {
                !player.is_wanted[step] && end.duration_since(history.steps[step].time) < GRACE
            };
            if survey.lacking_steps().any(is_lost) || names.clone().all(|name| git.has_branch(name))
            {
                chosen = Some(survey);
                player.is_wanted = own;
            }
        }
    }
    let survey = match chosen {
        Some(survey) => survey,
        None => Survey::of(player, git.as_ref(), &player.is_wanted, skips)?,
    };
    let head_time = git.as_ref().map(BaseHistory::head_time);
    player.skips_other_branches = true;
    player.tree.guard = Some(survey.into_guard(&player.tree, git)?);
    Ok(head_time)
}

/// The replay without the base, and the plans for the base's files that follow from it.
struct Survey<'a> {
    tree: Tree<'a>,
    plans: HashMap<String, Plan>,
    ages: Vec<Age>,
}

impl<'a> Survey<'a> {
    fn of(
        player: &Player<'a>,
        git: Option<&BaseHistory>,
        is_wanted: &[bool],
        skips: &HashSet<usize>,
    ) -> Result<Self> {
        let (history, executor) = (player.history, &player.executor);
        let mut first = Player::new(history, player.tree.spool, executor.roots, executor.redactor);
        (first.is_wanted, first.skips_other_branches) = (is_wanted.to_vec(), true);
        for (path, tracked) in &player.tree.files {
            if let FileState::Whole(blob) = tracked.state {
                first.tree.base_texts.insert(path.clone(), blob);
            }
        }
        first.simulate_until(history.steps.len(), skips)?;
        let mut survey = Self { tree: first.tree, plans: HashMap::new(), ages: Vec::new() };

        // The plans show where the base stands, and are made again once that is known.
        let mut order = Order::new(history, git.map(BaseHistory::head_time), is_wanted);
        let mut plans = survey.plan_base_files(history, &order, git)?;
        plans.values().filter_map(|plan| plan.held).for_each(|step| order.add_held(step));
        plans.values().filter_map(|plan| plan.lacking).for_each(|step| order.add_lacking(step));
        if let Some(git) = git {
            held_commits(history, git)
                .filter(|&step| is_wanted[step])
                .for_each(|step| order.add_held(step));
        }
        plans = survey.plan_base_files(history, &order, git)?;
        let age = |step| Age {
            is_before_base: order.is_before_base(step),
            is_after_base: order.is_after_base(step),
            is_outdated: order.is_outdated(step, GRACE),
        };
        (survey.plans, survey.ages) = (plans, (0..history.steps.len()).map(age).collect());
        Ok(survey)
    }

    /// The steps that change a file of the base, or make one that it lacks.
    fn lacking_steps(&self) -> impl Iterator<Item = usize> {
        let new_files = self.tree.journal.iter().filter(|(path, _)| {
            self.tree.exists(path)
                && !path.starts_with('/')
                && !self.tree.base_texts.contains_key(*path)
        });
        let creations =
            new_files.filter_map(|(_, entries)| entries.iter().rfind(|entry| entry.is_change()));
        let creations =
            creations.map(|entry| entry.step).filter(|&step| !self.ages[step].is_before_base);
        self.plans.values().filter_map(|plan| plan.lacking).chain(creations)
    }

    fn plan_base_files(
        &self,
        history: &History,
        order: &Order<'_>,
        git: Option<&BaseHistory>,
    ) -> Result<HashMap<String, Plan>> {
        let (tree, mut plans) = (&self.tree, HashMap::new());
        let commits: Vec<usize> =
            history.branches.commits.iter().map(|commit| commit.step).collect();
        for (path, entries) in &tree.journal {
            let known_at = tree.files.get(path).and_then(|tracked| tracked.known_at);
            let plan = |path, base, entries| {
                let subject = Subject { path, base, entries, known_at, commits: &commits };
                Planner::plan(&subject, tree.spool, order, git)
            };
            if let Some(&base) = tree.base_texts.get(path) {
                plans.insert(path.clone(), plan(path, base, entries)?);
            } else if let [
                JournalEntry { step, happening: Happening::CopiedFrom(from) },
                _,
                later @ ..,
            ] = &entries[..]
                && let Some(&base) = tree.base_texts.get(from)
                && git.is_none_or(|git| git.revisions(path).is_empty())
                && !order.is_outdated(*step, GRACE)
            {
                // A file that was moved goes on from the base's text at its old path.
                let earlier =
                    tree.journal.get(from).into_iter().flatten().filter(|entry| entry.step < *step);
                let joined: Vec<JournalEntry> = earlier.chain(later).cloned().collect();
                let subject =
                    Subject { path: from, base, entries: &joined, known_at, commits: &commits };
                let mut plan = Planner::plan(&subject, tree.spool, order, git)?;
                plan.texts.retain(|(due, _)| due > step);
                plans.insert(path.clone(), plan);
            }
        }
        Ok(plans)
    }

    fn into_guard(self, with_base: &Tree<'_>, git: Option<BaseHistory>) -> Result<Guard> {
        let Self { tree, plans, ages } = self;
        let base =
            with_base.files.iter().map(|(path, tracked)| (path.clone(), tracked.state.clone()));
        let mut guard = Guard {
            base: base.collect(),
            git,
            plans,
            proven: HashMap::new(),
            ages,
            texts: Vec::new(),
            copied: HashSet::new(),
        };
        for (path, tracked) in &tree.files {
            if guard.is_in_base(path) {
                if tracked.doubt.is_none() && tree.bytes(path)? == with_base.bytes(path)? {
                    guard.proven.insert(path.clone(), tracked.known_at);
                }
            } else if !guard.plans.contains_key(path) {
                let plan = Plan::from(is_new_file_wanted(&guard, &tree, path)?.then_some(0));
                guard.plans.insert(path.clone(), plan);
            }
        }
        for (path, plan) in &guard.plans {
            guard.texts.extend(plan.texts.iter().map(|&(step, blob)| (step, path.clone(), blob)));
        }
        guard.texts.sort_by_key(|(step, ..)| std::cmp::Reverse(*step));
        Ok(guard)
    }
}

/// Whether to bring back a file that the base lacks. Git tells a file that was never tracked, which
/// is wanted however old it is, from one that has been deleted.
fn is_new_file_wanted(guard: &Guard, tree: &Tree<'_>, path: &str) -> Result<bool> {
    let entries = tree.journal.get(path).map_or(&[][..], Vec::as_slice);
    let last_change = entries.iter().rfind(|entry| entry.is_change()).map(|entry| entry.step);
    let known_at = tree.files.get(path).and_then(|tracked| tracked.known_at);
    let age = known_at.max(last_change).map(|step| guard.age(step)).unwrap_or_default();
    let Some(git) = &guard.git else {
        // Without git, a file that was only read before the base was most likely deleted since.
        return Ok(guard.may_create(path, age) && (last_change.is_some() || !age.is_before_base));
    };
    if git.revisions(path).is_empty() {
        let age = Age { is_outdated: age.is_outdated && last_change.is_none(), ..age };
        return Ok(guard.may_create(path, age));
    }
    let text = tree.bytes(path)?.map(|bytes| visible(&Text::decode(&bytes).body));
    Ok(last_change.is_some_and(|step| guard.age(step).is_after_base)
        && text.is_some_and(|text| !git.has_held(path, &text)))
}

/// The steps that made a commit which the base has, even after a rebase.
fn held_commits<'a>(history: &'a History, git: &'a BaseHistory) -> impl Iterator<Item = usize> {
    let logged = history.branches.commits.iter().filter(|logged| {
        let time = history.steps[logged.step].time;
        git.commits.iter().any(|commit| {
            let is_then = time.duration_since(commit.authored).abs() < COMMIT_DELAY;
            commit.id.starts_with(&logged.short_id) || (is_then && commit.subject == logged.subject)
        })
    });
    logged.map(|logged| logged.step)
}
