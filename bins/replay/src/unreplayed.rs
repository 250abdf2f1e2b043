//! The report's records about what a replay left out.

use std::collections::{HashMap, HashSet};

use base::id;
use jiff::{SignedDuration, Timestamp};
use records::recovery::{Omission, Unreplayed};

use crate::player::Player;
use crate::shell::{CallEffects, Host};
use crate::steps::{AsideKind, History};

/// The commands of a step that were not followed, or not run.
pub fn commands(player: &mut Player<'_>, index: usize, effects: CallEffects) -> Vec<Unreplayed> {
    let executor = &mut player.executor;
    let refusal = executor
        .refusal
        .take()
        .map(|why| (Omission::Refused, executor.quote(&executor.approved), why));
    let wipe = effects.wipe.map(|command| (Omission::Wipe, command, "it wiped the tree"));
    let git = effects
        .git
        .into_iter()
        .map(|command| (Omission::Git, command, "it may have changed files"));
    let record = |(kind, command, reason): (Omission, String, &str)| Unreplayed {
        kind,
        index,
        timestamp: cutoff_before(player.history, index),
        command,
        reason: reason.to_owned(),
    };
    wipe.into_iter().chain(git).chain(refusal).map(record).collect()
}

/// Calls can be issued together, so a step's call may predate the end of the previous step. The
/// cutoff must still include that step.
fn cutoff_before(history: &History, index: usize) -> Option<String> {
    let step = history.steps.get(index)?;
    let previous = index.checked_sub(1).and_then(|index| history.steps.get(index));
    let after_previous = previous
        .and_then(|previous| previous.time.checked_add(SignedDuration::from_millis(1)).ok());
    let cutoff = step.called?.max(after_previous.unwrap_or(Timestamp::MIN)).min(step.time);
    Some(format!("{cutoff:.3}"))
}

/// One record for each damaged session.
pub fn damage(player: &Player<'_>) -> Vec<Unreplayed> {
    let (sessions, mut seen) = (&player.history.sessions, HashSet::new());
    let first_ones = player.damage.iter().filter(|aside| seen.insert(&sessions[aside.session].id));
    let records = first_ones.map(|aside| Unreplayed {
        kind: Omission::Damage,
        index: aside.before,
        timestamp: cutoff_before(player.history, aside.before),
        command: format!("session {}", id::short(&sessions[aside.session].id)),
        reason: match aside.kind {
            AsideKind::NoEnd => "its events end early; 'daybook verify' checks the library",
            _ => "some of its rows are cut, and what they changed is lost",
        }
        .to_owned(),
    });
    records.collect()
}

/// One record for each branch whose changes were left out, the latest last.
pub fn branches(player: &Player<'_>) -> Vec<Unreplayed> {
    let mut changes: HashMap<&str, Vec<usize>> = HashMap::new();
    for segment in &player.history.branches.segments {
        if let Some(name) = &segment.branch {
            let left_out = segment.changes.iter().filter(|&&step| player.is_left_out(step));
            changes.entry(name).or_default().extend(left_out);
        }
    }
    let record = |(name, steps): (&str, Vec<usize>)| {
        let (&index, name) = (steps.last()?, player.executor.quote(name));
        let count = if steps.len() == 1 {
            "1 change".to_owned()
        } else {
            format!("{} changes", steps.len())
        };
        Some(Unreplayed {
            kind: Omission::Branch,
            index,
            timestamp: cutoff_before(player.history, index),
            reason: format!("{count} on another branch; --branch recovers it"),
            command: name,
        })
    };
    let mut records: Vec<Unreplayed> = changes.into_iter().filter_map(record).collect();
    records.sort_by_key(|record| record.index);
    records
}
