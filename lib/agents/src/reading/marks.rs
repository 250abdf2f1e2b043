//! Which of a session's events were rewound or copied. That is known only after they are emitted.

use std::ops::Range;

use records::event::Event;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub rewound: SeqSet,
    pub copied: SeqSet,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.rewound.is_empty() && self.copied.is_empty()
    }

    pub fn apply(&self, event: &mut Event) {
        event.rewound = self.rewound.contains(event.seq);
        event.copied = self.copied.contains(event.seq);
    }
}

/// A set of events' numbers, as sorted ranges that do not touch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeqSet(Vec<Range<u64>>);

impl SeqSet {
    pub fn insert(&mut self, mut added: Range<u64>) {
        if added.is_empty() {
            return;
        }
        let first = self.0.partition_point(|range| range.end < added.start);
        let after = self.0.partition_point(|range| range.start <= added.end);
        for joined in self.0.drain(first..after) {
            added = added.start.min(joined.start)..added.end.max(joined.end);
        }
        self.0.insert(first, added);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, seq: u64) -> bool {
        let index = self.0.partition_point(|range| range.end <= seq);
        self.0.get(index).is_some_and(|range| range.contains(&seq))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_touch_are_joined() {
        let mut set = SeqSet::default();
        for range in [10..12, 1..3, 20..21, 7..7, 3..4, 9..20] {
            set.insert(range);
        }
        assert_eq!(set.0, [1..4, 9..21]);
        assert_eq!(
            [0, 3, 4, 20, 21].map(|seq| set.contains(seq)),
            [false, true, false, true, false]
        );
    }
}
