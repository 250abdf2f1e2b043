//! Files that belong to no session, and may still hold the text of one: the conflict copies and
//! temporary files of other programs, and pieces whose manifest never arrived.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::files::{DRAFT_PREFIX, if_exists};

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder, decompress};
use crate::archive::manifest::Manifest;

/// File managers leave these in any folder.
const HARMLESS_NAMES: [&str; 3] = [".DS_Store", ".stfolder", ".stignore"];
/// What Syncthing, Dropbox and Nextcloud put into the name of a conflict copy.
const CONFLICT_MARKS: [&str; 2] = [".sync-conflict-", "conflicted copy"];

impl Library {
    /// What is in `library/` under a name that daybook did not give, and the conflict copies in the
    /// rest of its folder.
    pub(crate) fn foreign_files(&self) -> Result<Vec<PathBuf>> {
        let mut own =
            vec![self.home.format_file(), self.home.delta_marker(), self.home.staging_folder()];
        own.extend(Folder::ALL.map(|folder| self.home.archive_folder(folder)));
        let mut foreign = entries(&self.home.library())?;
        foreign.retain(|path| !own.contains(path) && !name_of(path).starts_with(DRAFT_PREFIX));
        for folder in Folder::ALL {
            let paths = entries(&self.home.archive_folder(folder))?.into_iter();
            foreign
                .extend(paths.filter(|path| ArchiveItem::parse(folder, name_of(path)).is_none()));
        }
        let mut folders = vec![self.home.cache(), self.home.state(), self.home.projects()];
        while let Some(folder) = folders.pop() {
            for path in entries(&folder)? {
                if CONFLICT_MARKS.iter().any(|mark| name_of(&path).contains(mark)) {
                    foreign.push(path);
                } else if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                    folders.push(path);
                }
            }
        }
        foreign.retain(|path| !HARMLESS_NAMES.contains(&name_of(path)));
        foreign.sort();
        Ok(foreign)
    }

    /// The foreign files, and those of the `unnamed` pieces that are no base of another. No manifest
    /// names them.
    pub(crate) fn strays(&self, unnamed: &[ArchiveItem]) -> Result<Vec<PathBuf>> {
        let mut unused: BTreeSet<&ArchiveItem> = unnamed.iter().collect();
        if !unused.is_empty() {
            let mut named = self.list(Folder::Pieces)?;
            named.retain(|piece| !unused.contains(piece));
            for base in named.iter().flat_map(|piece| self.bases_of(piece)) {
                unused.remove(&base);
            }
        }
        let mut strays = self.foreign_files()?;
        strays.extend(unused.iter().map(|piece| self.file_of(piece)).filter(|path| path.exists()));
        Ok(strays)
    }
}

/// The digests in a file's name. A copying tool keeps them, and adds to them.
pub(super) fn digests_in_name(path: &Path) -> impl Iterator<Item = &str> {
    name_of(path).split(|c: char| !c.is_ascii_hexdigit()).filter(|word| base::id::is_digest(word))
}

/// What a copy of a manifest points to. It is empty for any other file.
pub(super) fn needs_of_copy(path: &Path) -> Vec<ArchiveItem> {
    let read = || serde_json::from_slice::<Manifest>(&decompress(&std::fs::read(path).ok()?)?).ok();
    read().map(|manifest| manifest.needs()).unwrap_or_default()
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_exists(fs_err::read_dir(folder))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
