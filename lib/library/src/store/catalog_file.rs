//! Keeping the catalog on disk, and in step with the shelves.

use std::collections::{HashMap, HashSet};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability, Lock};
use base::id::{self, fingerprint};
use base::lines::Lines;
use base::parallel;
use serde::{Deserialize, Serialize};

use super::Library;
use super::catalog::{Catalog, CatalogEntry};
use super::shelf::{Inventory, Item};
use super::staging::Packer;
use super::summaries::SUMMARY_TEXT;

/// Raising this makes every cache again.
const CACHE_FORMAT: u32 = 2;
/// How long a reader waits for a writer before it makes do with an outdated catalog.
const PATIENCE: Duration = Duration::from_secs(5);
/// In the place of the shelves' stamp, while some session cannot be read whole.
const INCOMPLETE: u64 = 0;

/// The first line. The entries follow, and the last line is the checksum of all before it.
#[derive(Serialize, Deserialize)]
struct Preamble {
    recipe: u64,
    stamp: u64,
    made_from: Vec<(u64, u64)>,
}

impl Library {
    /// The catalog, brought up to date with the shelves. It works in a library that cannot be written.
    pub fn catalog(&self) -> Result<Catalog> {
        let saved = match self.load_catalog() {
            Some(catalog) if catalog.stamp == self.stamp() => return Ok(catalog),
            _ if !self.exists() => return Ok(Catalog::default()),
            saved => saved,
        };
        // The lock's holder may only be catching up with changes that were complete before this began.
        let lock = match (Lock::within(&self.lock_path(), PATIENCE), saved) {
            (Ok(None), Some(mut saved)) => {
                let warning = "the library is being written to; its latest changes are not shown";
                saved.warnings.push(warning.to_owned());
                return Ok(saved);
            }
            (Ok(None), None) => Lock::wait(&self.lock_path()).ok(),
            (attempt, _) => attempt.ok().flatten(),
        };
        let mut catalog = match self.load_catalog() {
            Some(catalog) if catalog.stamp == self.stamp() => return Ok(catalog),
            saved => saved.unwrap_or_default(),
        };
        let warnings = self.reconcile(&mut catalog, &self.inventory()?);
        catalog.warnings = warnings.iter().map(ToString::to_string).collect();
        if lock.is_some() {
            self.sweep_cache();
            // Failing to save costs the next run some time, and nothing else.
            let _ = self.save_catalog(&catalog);
        }
        Ok(catalog)
    }

    /// Reads the sessions whose manifests the catalog does not reflect, and drops those that are gone.
    ///
    /// It returns a fault for each session that it could not read whole. Those are read again next
    /// time, since a copying tool may yet bring the file, and need not change a folder's time.
    pub(super) fn reconcile(&self, catalog: &mut Catalog, inventory: &Inventory) -> Vec<Error> {
        let is_stale = |(id, digests): &(&String, &Vec<String>)| {
            catalog.made_from.get(&fingerprint(id)) != Some(&fingerprint(digests))
        };
        let stale: Vec<_> = inventory.manifests.iter().filter(is_stale).collect();
        let stale_ids: HashSet<&str> = stale.iter().map(|(id, _)| id.as_str()).collect();
        let is_outdated = |entry: &mut CatalogEntry| {
            stale_ids.contains(entry.owner()) || !inventory.manifests.contains_key(entry.owner())
        };
        let outdated: Vec<CatalogEntry> = catalog.entries.extract_if(.., is_outdated).collect();
        let read = parallel::map(&stale, |packer: &mut Packer, (id, digests)| {
            self.entries_of(id, digests, packer)
        });
        // Text that was replaced is never missing in between, or a search would write the old again.
        let replaced: HashSet<(&str, u32)> = read
            .iter()
            .flat_map(|(entries, _)| entries)
            .filter(|entry| !entry.is_unread)
            .map(|entry| (entry.session.id.as_str(), entry.session.version))
            .collect();
        for CatalogEntry { session, .. } in &outdated {
            for version in [session.version, SUMMARY_TEXT] {
                if !replaced.contains(&(session.id.as_str(), version)) {
                    let _ = std::fs::remove_file(self.text_path(&session.id, version));
                }
            }
        }
        catalog.made_from = inventory
            .manifests
            .iter()
            .map(|(id, digests)| (fingerprint(id), fingerprint(digests)))
            .collect();
        let mut faults = Vec::new();
        for ((id, _), (entries, fault)) in stale.iter().zip(read) {
            catalog.entries.extend(entries);
            if let Some(fault) = fault {
                catalog.made_from.remove(&fingerprint(id));
                faults.push(fault.about(format_args!("session {} is incomplete", id::short(id))));
            }
        }
        catalog.stamp = if faults.is_empty() { inventory.stamp } else { INCOMPLETE };
        self.note_summaries(catalog, inventory);
        catalog.settle(&self.redactor);
        if drop_outranked_stand_ins(&mut catalog.entries) {
            catalog.settle(&self.redactor);
        }
        faults
    }

    /// One session's entries, and the first fault of the disk's, as opposed to the transcript's.
    fn entries_of(
        &self,
        id: &str,
        digests: &[String],
        packer: &mut Packer,
    ) -> (Vec<CatalogEntry>, Option<Error>) {
        let ((versions, mut faults), mut entries) = (self.versions(id, digests), Vec::new());
        for version in &versions {
            let indexed = self.index(version, self.files(version, &[]), packer);
            if !indexed.failures.is_empty() || !indexed.warnings.is_empty() {
                let mut pieces = version.files.values().flat_map(|file| &file.pieces);
                faults
                    .extend(pieces.find_map(|piece| self.read(&Item::piece(&piece.digest)).err()));
                faults.extend(indexed.failures.into_iter().filter(Error::is_fatal));
            }
            entries.extend(indexed.entries);
        }
        (entries, faults.into_iter().next())
    }

    /// `None` if it is missing, damaged, or made by other rules than today's.
    pub(super) fn load_catalog(&self) -> Option<Catalog> {
        let mut lines = Lines::new(std::fs::File::open(self.catalog_path()).ok()?);
        let mut sum = crc32fast::Hasher::new();
        let first = lines.next_line().ok()??.bytes;
        sum.update(first);
        let preamble = serde_json::from_slice::<Preamble>(first)
            .ok()
            .filter(|it| it.recipe == self.recipe())?;
        let mut catalog = Catalog::default();
        (catalog.stamp, catalog.made_from) =
            (preamble.stamp, HashMap::from_iter(preamble.made_from));
        catalog.entries.reserve(catalog.made_from.len());
        loop {
            let line = std::str::from_utf8(lines.next_line().ok()??.bytes).ok()?;
            if !line.starts_with('{') {
                return (line.parse() == Ok(sum.finalize())).then_some(catalog);
            }
            sum.update(line.as_bytes());
            catalog.entries.push(serde_json::from_str(line).ok()?);
        }
    }

    pub(super) fn save_catalog(&self, catalog: &Catalog) -> Result<()> {
        let write = || -> Result<()> {
            let draft = Draft::named(&self.catalog_path(), "catalog.tmp")?;
            let mut out = BufWriter::with_capacity(64 << 10, draft.file());
            let mut sum = crc32fast::Hasher::new();
            let mut made_from: Vec<(u64, u64)> =
                catalog.made_from.iter().map(|(&id, &digests)| (id, digests)).collect();
            made_from.sort_unstable();
            let preamble = serde_json::to_vec(&Preamble {
                recipe: self.recipe(),
                stamp: catalog.stamp,
                made_from,
            });
            for line in
                std::iter::once(preamble).chain(catalog.entries.iter().map(serde_json::to_vec))
            {
                let line = line?;
                sum.update(&line);
                base::lines::write_line(&mut out, &line)?;
            }
            writeln!(out, "{}", sum.finalize())?;
            out.flush()?;
            drop(out);
            super::recent::save(&self.home, catalog)?;
            draft.commit(Durability::Rebuildable).map(drop)
        };
        write().map_err(|error: Error| error.about(self.home.cache().display()))
    }

    pub(super) fn discard_catalog(&self) -> Result<()> {
        base::files::if_exists(fs_err::remove_file(self.catalog_path())).map(drop)
    }

    /// Everything besides the shelves that the cache depends on.
    fn recipe(&self) -> u64 {
        let adapters: Vec<_> = agents::all()
            .iter()
            .map(|adapter| (adapter.about().id, adapter.about().version))
            .collect();
        let redaction = (&self.config.redact_patterns, &self.config.redact_exceptions);
        fingerprint((CACHE_FORMAT, env!("CARGO_PKG_VERSION"), adapters, redaction))
    }

    fn catalog_path(&self) -> PathBuf {
        self.home.cache().join("catalog")
    }
}

/// Leaves out the prompts that stood in for a transcript which has since turned up. True if any were.
fn drop_outranked_stand_ins(entries: &mut Vec<CatalogEntry>) -> bool {
    let is_whole = |entry: &&CatalogEntry| {
        entry.session.versions > 1 && !agents::is_stand_in_session(&entry.session)
    };
    let whole: HashSet<String> =
        entries.iter().filter(is_whole).map(|entry| entry.session.id.clone()).collect();
    let count = entries.len();
    entries.retain(|entry| {
        !(whole.contains(&entry.session.id) && agents::is_stand_in_session(&entry.session))
    });
    entries.len() < count
}
