//! What the catalog knows of a saved conversation that has no id, and so is named after its content.

use std::collections::HashMap;

use agents::Head;
use agents::extract::Source;
use base::id::fingerprint;
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::cache::entry::CatalogEntry;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Saved {
    /// The id that its present content would get. Its own comes from its first content.
    pub content_id: String,
    /// The fingerprint of each message, call and result.
    pub texts: Vec<u64>,
    /// Whether a later state of its file is a session too, as in a library of 0.1.0.
    pub is_outgrown: bool,
}

impl Library {
    /// `None` for a source that has an id.
    pub(super) fn saved(&self, source: &Source) -> Option<Saved> {
        if !source.adapter.is_generic() || source.external_id.is_some() {
            return None;
        }
        let head = Head::of(&source.files.transcript).ok()?;
        let (content_id, mut texts) =
            (source.adapter.identify(&source.files, &head).id?, Vec::new());
        self.each_content(source, &mut |text| texts.push(fingerprint(text))).ok()?;
        Some(Saved { content_id, texts, is_outgrown: false })
    }
}

/// Whether `later` was saved at the same path, and goes on from all of `earlier`.
pub(crate) fn is_earlier_state(earlier: &CatalogEntry, later: &CatalogEntry) -> bool {
    let Some((start, whole)) = earlier.saved.as_ref().zip(later.saved.as_ref()) else {
        return false;
    };
    earlier.session.source == later.session.source
        && earlier.session.id != later.session.id
        && start.texts.len() < whole.texts.len()
        && whole.texts.starts_with(&start.texts)
}

pub(super) fn mark_outgrown(entries: &mut [CatalogEntry]) {
    let mut by_path: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.saved.is_some()) {
        by_path.entry(fingerprint(&entry.session.source)).or_default().push(index);
    }
    for indexes in by_path.values() {
        for &index in indexes {
            let is_outgrown =
                indexes.iter().any(|&other| is_earlier_state(&entries[index], &entries[other]));
            if let Some(saved) = &mut entries[index].saved {
                saved.is_outgrown = is_outgrown;
            }
        }
    }
}
