//! Merging two libraries: each gets the files that it lacks, or has only in a damaged copy.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use base::error::{Error, Result};
use base::parallel;
use serde::{Deserialize, Serialize};

use super::Library;
use super::shelf::{Item, Shelf};
use super::staging::Staging;

/// Copies are published this often, so that an interrupted sync keeps most of its work.
const BATCH: usize = 2000;

/// What `store sync` did.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "sync", default, rename_all = "camelCase")]
pub struct SyncReport {
    pub other: String,
    pub received: Transfer,
    pub sent: Transfer,
    /// Files of which neither library has a whole copy. Nothing that needs them was copied.
    pub damaged: Vec<String>,
    /// Damaged or missing files that the other library's copy replaced.
    pub repaired: Vec<String>,
    /// Forgotten sessions whose bytes one of the libraries still has, hidden. A sync deletes nothing.
    pub still_stored: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transfer {
    /// The sessions that gained bytes.
    pub sessions: u64,
    pub summaries: u64,
    pub files: u64,
}

/// One library, checked.
struct Side<'a> {
    staging: Staging<'a>,
    /// The files that match their digest, each with the files that it points to.
    whole: HashMap<Item, Vec<Item>>,
    damaged: HashSet<Item>,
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
            std::cmp::Ordering::Less => (Side::check(self)?, Side::check(other)?),
            std::cmp::Ordering::Greater => {
                Side::check(other).and_then(|theirs| Ok((Side::check(self)?, theirs)))?
            }
        };
        let all = || mine.whole.keys().chain(theirs.whole.keys());
        // A tombstone works by its name, so even a damaged one does.
        let buried: HashSet<&str> = all()
            .chain(mine.damaged.union(&theirs.damaged))
            .filter(|item| item.shelf == Shelf::Tombstones)
            .map(|item| item.session_id.as_str())
            .collect();
        let is_buried = |item: &Item| {
            item.shelf != Shelf::Tombstones
                && (buried.contains(&*item.session_id) || buried.contains(&*item.digest))
        };
        let needs = |item: &Item| mine.whole.get(item).or_else(|| theirs.whole.get(item));
        let live: HashSet<&Item> =
            all().filter(|item| item.shelf != Shelf::Pieces && !is_buried(item)).collect();
        let sound = sound(&live, &needs);

        let mut report = SyncReport {
            other: other.home.root().to_string_lossy().into_owned(),
            ..SyncReport::default()
        };
        let mut damaged = Vec::new();
        for (to, from, transfer) in
            [(&mine, &theirs, &mut report.received), (&theirs, &mine, &mut report.sent)]
        {
            // What `to` should have and has not: damaged in place, or pointed to and absent.
            let pointed_to =
                to.whole.iter().filter(|(item, _)| !is_buried(item)).flat_map(|(_, needed)| needed);
            let faulty: HashSet<&Item> = pointed_to
                .filter(|item| !to.whole.contains_key(item))
                .chain(to.damaged.iter().filter(|item| !is_buried(item)))
                .collect();
            let wanted: HashSet<&Item> = sound
                .iter()
                .chain(&faulty)
                .copied()
                .filter(|item| !to.whole.contains_key(item) && from.whole.contains_key(item))
                .collect();
            *transfer = to.take(from, &wanted)?;
            for item in faulty {
                if wanted.contains(item) { &mut report.repaired } else { &mut damaged }
                    .push(to.path_of(item));
            }
        }
        report.damaged = damaged;
        report.still_stored = all()
            .filter(|item| item.shelf == Shelf::Manifests && is_buried(item))
            .map(|item| item.session_id.clone())
            .collect();
        for list in [&mut report.damaged, &mut report.repaired, &mut report.still_stored] {
            list.sort();
            list.dedup();
        }
        Ok(report)
    }
}

/// The records all of whose pieces and earlier manifests can be had, and those files themselves.
fn sound<'a>(
    records: &HashSet<&'a Item>,
    needs: &impl Fn(&Item) -> Option<&'a Vec<Item>>,
) -> HashSet<&'a Item> {
    let mut sound = HashSet::new();
    for &record in records {
        let (mut met, mut waiting) = (HashSet::new(), vec![record]);
        let is_complete = loop {
            let Some(item) = waiting.pop() else { break true };
            if !sound.contains(item) && met.insert(item) {
                let Some(needed) = needs(item) else { break false };
                waiting.extend(needed);
            }
        };
        if is_complete {
            sound.extend(met);
        }
    }
    sound
}

impl<'a> Side<'a> {
    fn check(library: &'a Library) -> Result<Self> {
        let staging = Staging::begin(library)?;
        let items = Shelf::ALL
            .into_iter()
            .map(|shelf| library.list(shelf))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let checks = parallel::map(&items, |(): &mut (), item| library.check(item));
        let (mut whole, mut damaged) = (HashMap::new(), HashSet::new());
        for (item, needed) in items.into_iter().zip(checks) {
            match needed {
                Ok(needed) => drop(whole.insert(item, needed)),
                Err(_) => drop(damaged.insert(item)),
            }
        }
        Ok(Self { staging, whole, damaged })
    }

    fn path_of(&self, item: &Item) -> String {
        let path: PathBuf = self.staging.library.path_of(item);
        path.to_string_lossy().into_owned()
    }

    fn take(&self, from: &Side<'_>, wanted: &HashSet<&Item>) -> Result<Transfer> {
        let on = |shelf: Shelf| wanted.iter().copied().filter(move |item| item.shelf == shelf);
        let copy = |item: &&Item| {
            self.staging
                .stage_packed((*item).clone(), &fs_err::read(from.staging.library.path_of(item))?)
        };
        let publish = |items: &[&Item]| {
            self.staging.publish(&items.iter().map(copy).collect::<Result<Vec<_>>>()?)
        };
        if wanted.iter().any(|item| self.damaged.contains(item)) {
            // The catalog may have been made around the damage.
            self.staging.library.discard_catalog()?;
        }
        // Tombstones first, so that an interrupted sync cannot leave a way back for what is forgotten.
        publish(&Vec::from_iter(on(Shelf::Tombstones)))?;
        // A piece goes with its manifest, so that an interrupted sync leaves none that nothing names.
        let (mut pieces, mut batch) = (on(Shelf::Pieces).collect::<HashSet<_>>(), Vec::new());
        let manifests = from.earliest_first(on(Shelf::Manifests).collect());
        for record in manifests.into_iter().chain(on(Shelf::Summaries)) {
            let needs = from.whole.get(record).into_iter().flatten();
            batch.extend(needs.filter_map(|item| pieces.take(item)).chain([record]));
            if batch.len() >= BATCH {
                publish(&std::mem::take(&mut batch))?;
            }
        }
        batch.extend(pieces);
        publish(&batch)?;
        let sessions: HashSet<&str> =
            on(Shelf::Manifests).map(|item| item.session_id.as_str()).collect();
        Ok(Transfer {
            sessions: sessions.len() as u64,
            summaries: on(Shelf::Summaries).count() as u64,
            files: wanted.len() as u64,
        })
    }

    /// Orders manifests so that each follows the one that it continues.
    fn earliest_first<'i>(&self, mut manifests: Vec<&'i Item>) -> Vec<&'i Item> {
        let previous = |item: &&Item| {
            self.whole.get(*item)?.iter().find(|needed| needed.shelf == Shelf::Manifests)
        };
        manifests
            .sort_by_cached_key(|item| std::iter::successors(previous(item), previous).count());
        manifests
    }
}
