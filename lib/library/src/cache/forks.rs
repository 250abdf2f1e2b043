//! Which sessions began as copies of one another, so that they can share their room on the disk.

use std::cmp::Reverse;
use std::collections::HashMap;

use base::id::fingerprint;

use crate::cache::entry::CatalogEntry;
use crate::document::{Class, Document};

/// A copy of a smaller transcript takes few more blocks of the disk than its difference would.
const MIN_TRANSCRIPT_BYTES: u64 = 64 << 10;
/// Ends the walk along forks that name each other.
const MAX_GENERATIONS: usize = 64;

/// A fingerprint of a session's first two messages and their times. A fork that does not name its
/// original has the same.
#[derive(Default)]
pub(super) struct Opening {
    messages: Vec<u64>,
}

impl Opening {
    pub fn add(&mut self, document: &Document<'_>) {
        if self.messages.len() < 2 && document.kind.class() == Class::Talk {
            self.messages
                .extend(document.timestamp.map(|time| fingerprint((time, &document.text))));
        }
    }

    pub fn finish(self) -> Option<u64> {
        (!self.messages.is_empty()).then(|| fingerprint(self.messages))
    }
}

/// Each session that has forks, with them. The one that the others most likely copied is first.
pub(crate) fn fork_groups<'a>(
    entries: impl Iterator<Item = &'a CatalogEntry>,
) -> Vec<Vec<&'a CatalogEntry>> {
    let counts = |entry: &&CatalogEntry| {
        entry.session.parent.is_none() && entry.sizes.0 >= MIN_TRANSCRIPT_BYTES
    };
    let by_id: HashMap<&str, &CatalogEntry> =
        entries.filter(counts).map(|entry| (entry.session.id.as_str(), entry)).collect();
    let original_id = |entry: &'a CatalogEntry| entry.copy.as_ref()?.original.as_deref();
    let mut groups: HashMap<u64, Vec<&CatalogEntry>> = HashMap::new();
    for &entry in by_id.values() {
        let original = |entry: &&'a CatalogEntry| by_id.get(original_id(entry)?).copied();
        let ancestors = std::iter::successors(Some(entry), original).take(MAX_GENERATIONS);
        let first = ancestors.last().unwrap_or(entry);
        if let Some(key) = original_id(first).map(fingerprint).or(first.opening) {
            groups.entry(key).or_default().push(entry);
        }
    }
    let mut groups: Vec<_> = groups.into_values().filter(|group| group.len() > 1).collect();
    for group in &mut groups {
        group.sort_by_key(|entry| {
            (entry.copy.is_some(), Reverse(entry.own_activity), &entry.session.id)
        });
    }
    groups
}
