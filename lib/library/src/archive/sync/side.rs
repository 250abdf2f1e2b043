//! One library in a sync: what it holds, what it lacks, and what it should send.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use base::error::Result;
use base::files::if_exists;
use base::parallel;

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder, Tombstones};
use crate::archive::staging::{Compressor, Staging};

/// The names of a library's files.
#[derive(Debug, Default)]
pub(super) struct Holdings {
    pub intact: HashSet<ArchiveItem>,
    pub damaged: HashSet<ArchiveItem>,
}

pub(super) struct Side<'a> {
    pub library: &'a Library,
    /// The files that match their digest, each with the files that it points to.
    intact: BTreeMap<ArchiveItem, Vec<ArchiveItem>>,
    damaged: HashSet<ArchiveItem>,
    /// The rest is known after `meet`.
    theirs: HashSet<ArchiveItem>,
    /// The tombstones of both libraries.
    pub tombstones: Tombstones,
    lacks: BTreeSet<ArchiveItem>,
}

impl<'a> Side<'a> {
    /// Checks every file against its digest.
    pub fn check(library: &'a Library) -> Result<Self> {
        // Under the lock, no manifest is listed without its pieces.
        let staging = Staging::begin(library)?;
        let lists = Folder::ALL.into_iter().map(|folder| library.list(folder));
        let items = lists.collect::<Result<Vec<_>>>()?.concat();
        let checks = parallel::map(&items, |(): &mut (), item| library.check(item));
        drop(staging);
        let (mut intact, mut damaged) = (BTreeMap::new(), HashSet::new());
        for (item, check) in items.into_iter().zip(checks) {
            if let Ok(needs) = check {
                intact.insert(item, needs);
            } else {
                damaged.insert(item);
            }
        }
        let (theirs, tombstones, lacks) = Default::default();
        Ok(Self { library, intact, damaged, theirs, tombstones, lacks })
    }

    pub(crate) fn holdings(&self) -> Holdings {
        Holdings { intact: self.intact.keys().cloned().collect(), damaged: self.damaged.clone() }
    }

    /// Takes in what the other library holds.
    pub(crate) fn meet(&mut self, theirs: Holdings) {
        let mine = self.intact.keys().chain(&self.damaged);
        self.tombstones = Tombstones::among(mine.chain(&theirs.intact).chain(&theirs.damaged));
        self.theirs = theirs.intact;
        let live = self.intact.iter().filter(|(item, _)| !self.tombstones.hides(item));
        let missing = live.flat_map(|(_, needs)| needs).filter(|item| !self.has_intact(item));
        let broken = missing.chain(&self.damaged).filter(|item| !self.tombstones.hides(item));
        self.lacks = broken.cloned().collect();
    }

    pub(crate) fn has_intact(&self, item: &ArchiveItem) -> bool {
        self.intact.contains_key(item)
    }

    /// Its files that are damaged, or that a manifest names and are missing.
    pub fn lacks(&self) -> &BTreeSet<ArchiveItem> {
        &self.lacks
    }

    /// Its files that a tombstone hides.
    pub fn hidden(&self) -> Vec<ArchiveItem> {
        self.intact.keys().filter(|item| self.tombstones.hides(item)).cloned().collect()
    }

    /// The files that the other library should get, each after those that it points to.
    ///
    /// Tombstones go first, so that an interrupted sync cannot bring back what was forgotten. A
    /// record goes only if it can be whole there, and a piece only with a record that names it,
    /// unless either is one of those that the other library `lacks`.
    pub(crate) fn to_send(&self, lacks: &BTreeSet<ArchiveItem>) -> Vec<&ArchiveItem> {
        let in_folder =
            |folder: Folder| self.intact.keys().filter(move |item| item.folder() == folder);
        let mut items: Vec<&ArchiveItem> = in_folder(Folder::Tombstones).collect();
        items.extend(in_folder(Folder::Pieces).filter(|piece| lacks.contains(piece)));
        for (record, is_complete) in self.records_in_order() {
            if is_complete || lacks.contains(record) {
                let needs = self.intact.get(record).into_iter().flatten();
                items.extend(needs.filter(|item| item.folder() == Folder::Pieces).chain([record]));
            }
        }
        let mut taken = HashSet::new();
        items.retain(|item| {
            self.has_intact(item) && !self.theirs.contains(item) && taken.insert(*item)
        });
        items
    }

    /// The records that no tombstone hides, each after those that it continues, and with whether the
    /// two libraries together have all that it needs.
    fn records_in_order(&self) -> Vec<(&ArchiveItem, bool)> {
        let is_record = |item: &&ArchiveItem| {
            !matches!(item.folder(), Folder::Pieces | Folder::Tombstones)
                && self.has_intact(item)
                && !self.tombstones.hides(item)
        };
        let (mut ordered, mut completeness) = (Vec::new(), HashMap::new());
        // A chain can be thousands of manifests long, so this does not recurse. Digests form no cycle.
        let mut waiting: Vec<&ArchiveItem> = self.intact.keys().filter(is_record).collect();
        while let Some(record) = waiting.pop() {
            if completeness.contains_key(record) {
                continue;
            }
            let needs = || self.intact.get(record).into_iter().flatten();
            if let Some(earlier) =
                needs().filter(is_record).find(|item| !completeness.contains_key(item))
            {
                waiting.extend([record, earlier]);
                continue;
            }
            let is_complete = needs().all(|item| match completeness.get(item) {
                Some(&is_complete) => is_complete,
                None => {
                    !self.tombstones.hides(item)
                        && (self.has_intact(item) || self.theirs.contains(item))
                }
            });
            completeness.insert(record, is_complete);
            ordered.push((record, is_complete));
        }
        ordered
    }

    pub fn size_of(&self, items: &[&ArchiveItem]) -> u64 {
        let sizes = items.iter().filter_map(|item| self.library.file_of(item).metadata().ok());
        sizes.map(|metadata| metadata.len()).sum()
    }

    /// A file as it travels. `None` if it was forgotten since it was listed.
    ///
    /// A delta travels whole, since the other library may have its bases as deltas, or not at all.
    pub fn compressed(&self, item: &ArchiveItem) -> Result<Option<Vec<u8>>> {
        match if_exists(fs_err::read(self.library.path_of(item)))? {
            None if self.library.has_file(item) => {
                Ok(Some(Compressor::default().compress(&self.library.read(item)?)?.to_vec()))
            }
            whole => Ok(whole),
        }
    }
}
