//! Where the base stands among the steps.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::steps::History;

/// Work that missed the base by less than this may only have been left out of a commit.
pub const GRACE: SignedDuration = SignedDuration::from_hours(24);

pub struct Order<'a> {
    history: &'a History,
    head_time: Option<Timestamp>,
    /// For each branch, the last step whose change the base holds.
    held: HashMap<Option<&'a str>, usize>,
    /// The branch of the last step that is replayed.
    last_branch: Option<&'a str>,
    /// The steps whose change fits the base, which lacks it.
    lacking: Vec<usize>,
    /// The last step of each session, with its subagents.
    session_ends: HashMap<&'a str, usize>,
}

impl<'a> Order<'a> {
    pub fn new(history: &'a History, head_time: Option<Timestamp>, is_wanted: &[bool]) -> Self {
        let session_ends = (0..history.steps.len()).map(|step| (history.top_session(step), step));
        let last_step = is_wanted.iter().rposition(|&is_wanted| is_wanted);
        Self {
            history,
            head_time,
            held: HashMap::new(),
            last_branch: last_step.and_then(|step| history.branches.name_at(step)),
            lacking: Vec::new(),
            session_ends: session_ends.collect(),
        }
    }

    pub fn add_held(&mut self, step: usize) {
        if !self.is_after_head(step) {
            let last = self.held.entry(self.history.branches.name_at(step)).or_default();
            *last = step.max(*last);
        }
    }

    pub fn add_lacking(&mut self, step: usize) {
        self.lacking.push(step);
    }

    pub fn time(&self, step: usize) -> Timestamp {
        self.history.steps.get(step).map_or(Timestamp::MIN, |step| step.time)
    }

    /// The last step that the base holds. Work on the branch that is being recovered is not made
    /// older by what the base holds of other branches.
    fn last_held(&self, step: usize) -> Option<usize> {
        let branch = self.history.branches.name_at(step);
        if branch == self.last_branch {
            self.held.get(&branch).copied()
        } else {
            self.held.values().max().copied()
        }
    }

    /// Whether the base's last commit came before the step. Git's times are whole seconds.
    pub fn is_after_head(&self, step: usize) -> bool {
        self.head_time.is_some_and(|head| self.time(step).as_second() > head.as_second())
    }

    /// Whether the base holds this step's work, or later work.
    pub fn is_before_base(&self, step: usize) -> bool {
        self.last_held(step).is_some_and(|held| step <= held)
    }

    /// Whether something shows that the step came after the base. A step may be neither before nor
    /// after.
    pub fn is_after_base(&self, step: usize) -> bool {
        let vouches = |&lacking: &usize| {
            !self.is_before_base(lacking)
                && (lacking <= step
                    || self.history.top_session(lacking) == self.history.top_session(step))
        };
        self.is_after_head(step) || (!self.is_before_base(step) && self.lacking.iter().any(vouches))
    }

    /// Whether the step's session had ended over `grace` before work that the base holds. What the
    /// base lacks of such a session was most likely discarded.
    pub fn is_outdated(&self, step: usize, grace: SignedDuration) -> bool {
        let end = self.session_ends.get(self.history.top_session(step)).copied().unwrap_or(step);
        self.last_held(step).is_some_and(|held| {
            end < held && self.time(held).duration_since(self.time(end)) >= grace
        })
    }
}
