//! Rewinds in a log that keeps its abandoned branches.

use std::ops::Range;

use crate::Emitter;

/// Each time that the conversation went on from an earlier point: the events that it skipped.
#[derive(Default)]
pub(crate) struct Branches(Vec<Range<u64>>);

impl Branches {
    /// The next event continues from the one before number `kept`.
    pub(crate) fn go_back(&mut self, kept: u64, out: &Emitter<'_>) {
        if kept < out.next_seq() {
            self.0.push(kept..out.next_seq());
        }
    }

    /// Whether the event before number `after` was ever skipped.
    pub(crate) fn was_left(&self, after: u64) -> bool {
        self.0.iter().any(|skipped| skipped.start < after && after <= skipped.end)
    }

    /// Marks what is not on the way to the last event. A branch that was returned to is on it.
    pub(crate) fn finish(&self, out: &mut Emitter<'_>) {
        let mut kept = u64::MAX;
        for skipped in self.0.iter().rev() {
            if skipped.end < kept {
                out.mark_rewound(skipped.clone());
                kept = skipped.start;
            }
        }
    }
}
