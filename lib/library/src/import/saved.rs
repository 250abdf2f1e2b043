//! Recognising a saved conversation that has grown or was edited. It has no id of its own, so it
//! was named after its first content.

use std::collections::HashSet;

use agents::extract::Source;
use agents::source::Files;
use base::error::Result;
use base::id::fingerprint;

use crate::Library;
use crate::archive::compare::Match;
use crate::archive::files::{TombstoneTarget, Tombstones};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

impl Library {
    /// The stored session that a conversation with no id is a later state of: one with the same
    /// content, or one from the same path whose messages it has mostly kept.
    pub(crate) fn earlier_state<'a>(
        &self,
        source: &Source,
        catalog: &'a Catalog,
    ) -> Option<&'a CatalogEntry> {
        if catalog.get(&source.id).is_some() {
            return None;
        }
        let (agent, path) =
            (source.adapter.about().id, source.files.transcript.path.to_string_lossy());
        let saved = || catalog.sessions().filter(|entry| entry.session.agent == agent);
        saved()
            .find(|entry| entry.saved.as_ref().is_some_and(|saved| saved.content_id == source.id))
            .or_else(|| {
                let mut at_path: Vec<_> =
                    saved().filter(|entry| entry.session.source == path).collect();
                at_path.sort_by_key(|entry| std::cmp::Reverse(entry.sizes));
                at_path.into_iter().find(|entry| {
                    source.files.transcript.is_on_disk()
                        && self.keeps_most(entry, source).unwrap_or(false)
                })
            })
    }

    fn keeps_most(&self, entry: &CatalogEntry, source: &Source) -> Result<bool> {
        let mut texts = HashSet::new();
        self.each_content(source, &mut |text| {
            texts.insert(fingerprint(text));
        })?;
        let earlier = entry.saved.as_ref().map_or(&[][..], |saved| &saved.texts);
        let kept = earlier.iter().filter(|text| texts.contains(text)).count();
        // A short conversation may only have had its last message completed.
        let version = || self.version(&entry.owner().parse()?, &entry.head);
        Ok(2 * kept > earlier.len() || self.keeps_every_text(&version()?, source))
    }

    /// Whether the file starts with a conversation that was saved at its path, and forgotten.
    pub(crate) fn is_forgotten_at_path(
        &self,
        files: &Files,
        tombstones: &Tombstones,
    ) -> Result<bool> {
        let target = TombstoneTarget::saved_at(&files.transcript.path.to_string_lossy());
        for erased in self.erased(tombstones, target) {
            if tombstones.hides_session(erased.session_id.as_str())
                && self.compare_erased(&erased, files)? == Match::Whole
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
