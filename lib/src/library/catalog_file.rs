//! Keeping the catalog on disk, and in step with the shelves.

use std::collections::{HashMap, HashSet};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Library;
use super::catalog::{Catalog, Entry};
use super::shelf::Inventory;
use super::staging::Packer;
use crate::error::{Error, ErrorExt, Result};
use crate::home::{Lock, create_private_dir};
use crate::id::fingerprint;
use crate::lines::Lines;
use crate::{adapter, parallel};

/// Raising this makes every cache again.
const CACHE_FORMAT: u32 = 1;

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
        let lock = match (Lock::attempt(&self.lock_path()), saved) {
            // A writer is at work. What it adds is not promised until it ends.
            (Ok(None), Some(saved)) => return Ok(saved),
            (Ok(None), None) => Lock::wait(&self.lock_path()).ok(),
            (attempt, _) => attempt.ok().flatten(),
        };
        let mut catalog = self.load_catalog().unwrap_or_default();
        self.reconcile(&mut catalog, &self.inventory()?);
        if lock.is_some() {
            // Failing to save costs the next run some time, and nothing else.
            let _ = self.save_catalog(&catalog);
        }
        Ok(catalog)
    }

    /// Reads the sessions whose manifests the catalog does not reflect, and drops those that are gone.
    pub(super) fn reconcile(&self, catalog: &mut Catalog, inventory: &Inventory) {
        let is_stale = |(id, digests): &(&String, &Vec<String>)| {
            catalog.made_from.get(&fingerprint(id)) != Some(&fingerprint(digests))
        };
        let stale: Vec<_> = inventory.manifests.iter().filter(is_stale).collect();
        let stale_ids: HashSet<&str> = stale.iter().map(|(id, _)| id.as_str()).collect();
        let is_outdated = |entry: &mut Entry| {
            stale_ids.contains(entry.owner()) || !inventory.manifests.contains_key(entry.owner())
        };
        for entry in catalog.entries.extract_if(.., is_outdated) {
            let _ = std::fs::remove_file(self.text_path(&entry.session.id, entry.session.version));
            let _ = std::fs::remove_file(
                self.text_path(&entry.session.id, super::summaries::SUMMARY_TEXT),
            );
        }
        // Faults are not lost: searching or showing the session meets them again, and so does `verify`.
        let entries = parallel::map(&stale, |packer: &mut Packer, (id, digests)| {
            let (versions, _) = self.versions(id, digests);
            versions
                .iter()
                .flat_map(|version| self.index(version, self.files(version, &[]), packer).entries)
                .collect::<Vec<_>>()
        });
        catalog.entries.extend(entries.into_iter().flatten());
        catalog.made_from = inventory
            .manifests
            .iter()
            .map(|(id, digests)| (fingerprint(id), fingerprint(digests)))
            .collect();
        catalog.stamp = inventory.stamp;
        self.note_summaries(catalog, inventory);
        catalog.settle(&self.redactor);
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
            create_private_dir(&self.home.cache())?;
            // Only the lock's holder writes it, so a fixed name leaves no litter after a kill.
            let temporary = self.catalog_path().with_extension("tmp");
            let mut out = BufWriter::with_capacity(
                64 << 10,
                crate::home::private_file().truncate(true).open(&temporary)?,
            );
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
                crate::cli::write_line(&mut out, &line)?;
            }
            writeln!(out, "{}", sum.finalize())?;
            out.flush()?;
            super::recent::save(&self.home, catalog)?;
            Ok(fs_err::rename(temporary, self.catalog_path())?)
        };
        write().map_err(|error: Error| error.about(self.home.cache().display()))
    }

    pub(super) fn discard_catalog(&self) -> Result<()> {
        crate::home::if_exists(fs_err::remove_file(self.catalog_path())).map(drop)
    }

    /// Everything besides the shelves that the cache depends on.
    fn recipe(&self) -> u64 {
        let adapters: Vec<_> = adapter::all()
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
