//! Merging two libraries. Each receives the files that it lacks or has only in a damaged copy.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use base::error::{Error, Result};
use base::id::SessionId;
use base::parallel;
use records::store::{SyncReport, Transfer};

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder, Tombstones};
use crate::archive::staging::Staging;

/// Copies are published this often, so that an interrupted sync keeps most of its work.
const BATCH_FILES: usize = 2000;

/// A locked library whose files have all been checked against their digests.
struct CheckedLibrary<'a> {
    staging: Staging<'a>,
    /// The files that match their digest, each with the files that it points to.
    intact: HashMap<ArchiveItem, Vec<ArchiveItem>>,
    damaged: HashSet<ArchiveItem>,
}

impl Library {
    pub fn sync(&self, other: &Library) -> Result<SyncReport> {
        base::files::create_private_dir(&self.home.library())?;
        base::files::create_private_dir(&other.home.library())?;
        let [here, there] =
            [self, other].map(|library| fs_err::canonicalize(library.home.library()));
        // Two syncs in opposite directions take the locks in the same order.
        let (mine, theirs) = match here?.cmp(&there?) {
            std::cmp::Ordering::Equal => {
                return Err(Error::new("a library cannot be synced with itself; name another"));
            }
            std::cmp::Ordering::Less => {
                (CheckedLibrary::check(self)?, CheckedLibrary::check(other)?)
            }
            std::cmp::Ordering::Greater => CheckedLibrary::check(other)
                .and_then(|theirs| Ok((CheckedLibrary::check(self)?, theirs)))?,
        };
        let all = || mine.intact.keys().chain(theirs.intact.keys());
        let tombstones = Tombstones::among(all().chain(mine.damaged.union(&theirs.damaged)));
        let is_tombstoned = |item: &ArchiveItem| tombstones.hides(item);
        let needs = |item: &ArchiveItem| mine.intact.get(item).or_else(|| theirs.intact.get(item));
        let live: HashSet<&ArchiveItem> =
            all().filter(|item| item.folder() != Folder::Pieces && !is_tombstoned(item)).collect();
        let complete = complete_records(&live, &needs);

        let mut report = SyncReport {
            other: other.home.root().to_string_lossy().into_owned(),
            ..SyncReport::default()
        };
        let mut damaged = Vec::new();
        for (to, from, transfer) in
            [(&mine, &theirs, &mut report.received), (&theirs, &mine, &mut report.sent)]
        {
            // The files of `to` that are damaged, or that a manifest names and are missing.
            let pointed_to = to
                .intact
                .iter()
                .filter(|(item, _)| !is_tombstoned(item))
                .flat_map(|(_, needed)| needed);
            let broken: HashSet<&ArchiveItem> = pointed_to
                .filter(|item| !to.intact.contains_key(item))
                .chain(to.damaged.iter().filter(|item| !is_tombstoned(item)))
                .collect();
            let wanted: HashSet<&ArchiveItem> = complete
                .iter()
                .chain(&broken)
                .copied()
                .filter(|item| !to.intact.contains_key(item) && from.intact.contains_key(item))
                .collect();
            *transfer = to.copy_from(from, &wanted)?;
            for item in broken {
                if wanted.contains(item) {
                    report.repaired.push(to.path_of(item));
                } else {
                    damaged.push(to.path_of(item));
                }
            }
        }
        report.damaged = damaged;
        report.still_stored = all()
            .filter(|item| item.folder() == Folder::Manifests && is_tombstoned(item))
            .filter_map(|item| item.session().map(SessionId::to_string))
            .collect();
        for list in [&mut report.damaged, &mut report.repaired, &mut report.still_stored] {
            list.sort();
            list.dedup();
        }
        Ok(report)
    }
}

/// The records whose pieces and earlier manifests are all available, together with those files.
fn complete_records<'a>(
    records: &HashSet<&'a ArchiveItem>,
    needs: &impl Fn(&ArchiveItem) -> Option<&'a Vec<ArchiveItem>>,
) -> HashSet<&'a ArchiveItem> {
    let mut complete = HashSet::new();
    for &record in records {
        let (mut visited, mut waiting) = (HashSet::new(), vec![record]);
        let is_complete = loop {
            let Some(item) = waiting.pop() else { break true };
            if !complete.contains(item) && visited.insert(item) {
                let Some(needed) = needs(item) else { break false };
                waiting.extend(needed);
            }
        };
        if is_complete {
            complete.extend(visited);
        }
    }
    complete
}

impl<'a> CheckedLibrary<'a> {
    fn check(library: &'a Library) -> Result<Self> {
        let staging = Staging::begin(library)?;
        let items = Folder::ALL
            .into_iter()
            .map(|folder| library.list(folder))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let checks = parallel::map(&items, |(): &mut (), item| library.check(item));
        let (mut intact, mut damaged) = (HashMap::new(), HashSet::new());
        for (item, needed) in items.into_iter().zip(checks) {
            match needed {
                Ok(needed) => {
                    intact.insert(item, needed);
                }
                Err(_) => {
                    damaged.insert(item);
                }
            }
        }
        Ok(Self { staging, intact, damaged })
    }

    fn path_of(&self, item: &ArchiveItem) -> String {
        let path: PathBuf = self.staging.library.path_of(item);
        path.to_string_lossy().into_owned()
    }

    fn copy_from(
        &self,
        from: &CheckedLibrary<'_>,
        wanted: &HashSet<&ArchiveItem>,
    ) -> Result<Transfer> {
        let in_folder =
            |folder: Folder| wanted.iter().copied().filter(move |item| item.folder() == folder);
        let copy = |item: &&ArchiveItem| {
            self.staging.stage_compressed(
                (*item).clone(),
                &fs_err::read(from.staging.library.path_of(item))?,
            )
        };
        let publish = |items: &[&ArchiveItem]| {
            self.staging.publish(&items.iter().map(copy).collect::<Result<Vec<_>>>()?)
        };
        if wanted.iter().any(|item| self.damaged.contains(item)) {
            // The catalog may have been built from the damaged files.
            self.staging.library.discard_catalog()?;
        }
        // Tombstones go first, so that an interrupted sync cannot bring back what was forgotten.
        publish(&Vec::from_iter(in_folder(Folder::Tombstones)))?;
        // A piece is published with its manifest, so that an interrupted sync leaves no piece that
        // nothing names.
        let (mut pieces, mut batch) =
            (in_folder(Folder::Pieces).collect::<HashSet<_>>(), Vec::new());
        let manifests = from.earliest_first(in_folder(Folder::Manifests).collect());
        for record in manifests.into_iter().chain(in_folder(Folder::Summaries)) {
            let needs = from.intact.get(record).into_iter().flatten();
            batch.extend(needs.filter_map(|item| pieces.take(item)).chain([record]));
            if batch.len() >= BATCH_FILES {
                publish(&std::mem::take(&mut batch))?;
            }
        }
        batch.extend(pieces);
        publish(&batch)?;
        let sessions: HashSet<&SessionId> =
            in_folder(Folder::Manifests).filter_map(ArchiveItem::session).collect();
        Ok(Transfer {
            sessions: sessions.len() as u64,
            summaries: in_folder(Folder::Summaries).count() as u64,
            files: wanted.len() as u64,
        })
    }

    /// Orders manifests so that each follows the one that it continues.
    fn earliest_first<'i>(&self, mut manifests: Vec<&'i ArchiveItem>) -> Vec<&'i ArchiveItem> {
        let previous = |item: &&ArchiveItem| {
            self.intact.get(*item)?.iter().find(|needed| needed.folder() == Folder::Manifests)
        };
        manifests
            .sort_by_cached_key(|item| std::iter::successors(previous(item), previous).count());
        manifests
    }
}
