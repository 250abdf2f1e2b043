//! Version 1.0 keeps subagents' rows in the main file. Their parent links tell them apart.

use base::recent::RecentMap;

use super::row::TranscriptRow;
use crate::Part;

/// Marks the name of a part that has no file of its own.
pub(crate) const INLINE: &str = "inline:";

#[derive(Default)]
pub(crate) struct Sidechains {
    /// For each recent row, the index of its subagent.
    owners: RecentMap<usize>,
    pub parts: Vec<Part>,
}

impl Sidechains {
    /// The name of the part that a sidechain row belongs to.
    pub(crate) fn place(&mut self, entry: &TranscriptRow<'_>) -> &str {
        let own_id = entry.agent_id.string().or_else(|| entry.uuid.string()).unwrap_or_default();
        let linked =
            self.owners.get(entry.parent_uuid.tag()).or_else(|| self.owners.get(&own_id)).copied();
        let index = linked.unwrap_or_else(|| {
            self.parts
                .push(Part { name: format!("{INLINE}{own_id}"), external_id: own_id.clone() });
            self.parts.len() - 1
        });
        self.owners.insert(own_id, index, 0);
        if entry.agent_id.is_present() {
            self.owners.insert(entry.uuid.tag().to_owned(), index, 0);
        }
        self.parts.get(index).map_or("", |part| &part.name)
    }
}
