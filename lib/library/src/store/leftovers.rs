//! What a writer that was killed leaves behind.
//!
//! It may have published pieces and not yet their manifest. Nothing would ever name those pieces,
//! so `forget` could not erase them. The next writer therefore publishes what is complete.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base::files::DRAFT_PREFIX;

use super::Library;
use super::manifest::Manifest;
use super::shelf::{Item, Shelf, read_checked};
use super::staging::Staged;

impl Library {
    /// The manifests among `staged` that are whole and lack nothing, each after what it needs.
    pub(super) fn complete_among(&self, staged: &[Staged]) -> Vec<Staged> {
        let content = |file: &Staged| read_checked(&file.path, &file.item.digest).ok();
        let on = |shelf: Shelf| staged.iter().filter(move |file| file.item.shelf == shelf);
        let pieces: HashMap<&Item, &Staged> = on(Shelf::Pieces)
            .filter(|file| content(file).is_some())
            .map(|file| (&file.item, file))
            .collect();
        let (mut complete, mut taken) = (Vec::new(), HashSet::new());
        for file in on(Shelf::Manifests) {
            let manifest = content(file).and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let Some(needs) = manifest.as_ref().map(Manifest::needs) else { continue };
            let is_at_hand = |item: &Item| {
                pieces.contains_key(item) || taken.contains(item) || self.path_of(item).exists()
            };
            if needs.iter().all(is_at_hand) {
                let files = needs.iter().filter_map(|item| pieces.get(item).copied()).chain([file]);
                complete.extend(files.filter(|file| taken.insert(&file.item)).cloned());
            }
        }
        complete
    }

    /// Removes the cache's half-written files, which hold sessions' text. The caller has the lock.
    pub(super) fn sweep_cache(&self) {
        sweep(&self.home.cache());
        sweep(&self.text_folder());
    }
}

/// Removes daybook's temporary files from a folder. One that stays costs only its space.
pub fn sweep(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
