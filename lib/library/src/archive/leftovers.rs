//! Cleaning up after a writer that was killed.
//!
//! It may have published pieces but not their manifest. No manifest would ever name those pieces,
//! so `forget` could not erase them. The next writer therefore publishes every staged manifest that
//! is complete.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base::files::DRAFT_PREFIX;

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder, read_checked};
use crate::archive::manifest::Manifest;
use crate::archive::staging::Staged;

impl Library {
    /// The staged manifests that are intact and have every file they need. The staged pieces that a
    /// manifest needs come before it in the result.
    pub(crate) fn complete_manifests(&self, staged: &[Staged]) -> Vec<Staged> {
        let content = |file: &Staged| read_checked(&file.path, file.item.digest()).ok();
        let in_folder =
            |folder: Folder| staged.iter().filter(move |file| file.item.folder() == folder);
        let pieces: HashMap<&ArchiveItem, &Staged> = in_folder(Folder::Pieces)
            .filter(|file| content(file).is_some())
            .map(|file| (&file.item, file))
            .collect();
        let (mut complete, mut taken) = (Vec::new(), HashSet::new());
        for file in in_folder(Folder::Manifests) {
            let manifest = content(file).and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let Some(needs) = manifest.as_ref().map(Manifest::needs) else { continue };
            let is_available = |item: &ArchiveItem| {
                pieces.contains_key(item) || taken.contains(item) || self.has_file(item)
            };
            if needs.iter().all(is_available) {
                let files = needs.iter().filter_map(|item| pieces.get(item).copied()).chain([file]);
                complete.extend(files.filter(|file| taken.insert(&file.item)).cloned());
            }
        }
        complete
    }

    /// Removes the cache's half-written files, which hold session text. The caller must hold the
    /// lock.
    pub(crate) fn remove_cache_drafts(&self) {
        remove_drafts(&self.home.cache());
        remove_drafts(&self.home.text_folder());
    }
}

/// Removes daybook's temporary files from a folder. Errors are ignored, because a file that stays
/// only takes up space.
pub(crate) fn remove_drafts(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
