//! Loading and saving the catalog.

use std::collections::HashMap;
use std::io::{BufWriter, Read, Write};

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability};
use base::id::fingerprint;
use base::lines::Lines;
use base::parallel;
use serde::{Deserialize, Serialize};

use super::recent;
use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

/// Raising this rebuilds every cache.
const CACHE_FORMAT: u32 = 23;
/// Parsing a large catalog is half of a search, so its lines are parsed in batches, on all cores.
const LINES_PER_BATCH: usize = 1024;
/// For fewer lines than this, a second thread saves no time.
const LINES_PER_SHARE: usize = 256;

/// The file's first line. The entries follow, and the last line is the checksum of all the others.
#[derive(Serialize, Deserialize)]
struct Preamble {
    #[serde(rename = "recipe")]
    cache_key: u64,
    stamp: u64,
    #[serde(rename = "made_from")]
    indexed_manifests: Vec<(u64, u64)>,
    /// Present only in a catalog that `store` prints for another program. A saved one has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Library {
    /// The catalog, brought up to date with the archive. It works in a library that cannot be written.
    pub fn catalog(&self) -> Result<Catalog> {
        match self.load_catalog() {
            Some(saved) if saved.stamp == self.stamp() => Ok(saved),
            _ if !self.exists() => Ok(Catalog::default()),
            stale => self.rebuilder.catalog(self, stale),
        }
    }

    /// `None` if the file is missing or damaged, or has another cache key.
    pub(crate) fn load_catalog(&self) -> Option<Catalog> {
        self.read_catalog(std::fs::File::open(self.home.catalog_file()).ok()?)
    }

    pub(super) fn read_catalog(&self, input: impl Read) -> Option<Catalog> {
        let mut lines = Lines::new(input);
        let mut checksum = crc32fast::Hasher::new();
        let first = lines.next_line().ok()??.bytes;
        checksum.update(first);
        let preamble: Preamble = serde_json::from_slice(first).ok()?;
        if preamble.cache_key != self.cache_key() {
            return None;
        }
        let mut catalog = Catalog::default();
        catalog.stamp = preamble.stamp;
        catalog.indexed_manifests = HashMap::from_iter(preamble.indexed_manifests);
        catalog.warnings = preamble.warnings;
        catalog.entries.reserve(catalog.indexed_manifests.len());
        let mut batch = Vec::new();
        loop {
            let line = std::str::from_utf8(lines.next_line().ok()??.bytes).ok()?;
            if !line.starts_with('{') {
                parse_entries(&mut batch, &mut catalog.entries)?;
                return (line.parse() == Ok(checksum.finalize())).then_some(catalog);
            }
            checksum.update(line.as_bytes());
            batch.push(line.to_owned());
            if batch.len() == LINES_PER_BATCH {
                parse_entries(&mut batch, &mut catalog.entries)?;
            }
        }
    }

    /// Writes a catalog in the format of the cache's file.
    pub fn write_catalog(&self, catalog: &Catalog, out: &mut impl Write) -> Result<()> {
        let mut indexed_manifests = Vec::from_iter(catalog.indexed_manifests.clone());
        indexed_manifests.sort_unstable();
        let preamble = serde_json::to_vec(&Preamble {
            cache_key: self.cache_key(),
            stamp: catalog.stamp,
            indexed_manifests,
            warnings: catalog.warnings.clone(),
        });
        let mut checksum = crc32fast::Hasher::new();
        for line in std::iter::once(preamble).chain(catalog.entries.iter().map(serde_json::to_vec))
        {
            let line = line?;
            checksum.update(&line);
            base::lines::write_line(out, &line)?;
        }
        writeln!(out, "{}", checksum.finalize())?;
        Ok(out.flush()?)
    }

    pub(crate) fn save_catalog(&self, catalog: &Catalog) -> Result<()> {
        let write = || -> Result<()> {
            let draft = Draft::named(&self.home.catalog_file(), "catalog.tmp")?;
            let mut out = BufWriter::with_capacity(64 << 10, draft.file());
            self.write_catalog(catalog, &mut out)?;
            drop(out);
            recent::save(&self.home, catalog)?;
            draft.commit(Durability::Rebuildable).map(drop)
        };
        write().map_err(|error: Error| error.about(self.home.cache().display()))
    }

    pub(crate) fn discard_catalog(&self) -> Result<()> {
        base::files::if_exists(fs_err::remove_file(self.home.catalog_file())).map(drop)
    }

    /// A fingerprint of everything besides the archive that the cache depends on.
    fn cache_key(&self) -> u64 {
        let adapters: Vec<_> = agents::known_agents()
            .iter()
            .map(|agent| (agent.about().id, agent.about().version))
            .collect();
        let prices = (crate::prices::TABLE_JSON, format!("{:?}", self.config.prices));
        let redaction = (&self.config.redact_patterns, &self.config.redact_exceptions);
        let aliases = &self.config.project_aliases;
        fingerprint((CACHE_FORMAT, env!("CARGO_PKG_VERSION"), adapters, prices, redaction, aliases))
    }
}

/// Empties `lines` into `entries`. `None` if one of them is damaged.
fn parse_entries(lines: &mut Vec<String>, entries: &mut Vec<CatalogEntry>) -> Option<()> {
    let parse = |line: &String| serde_json::from_str(line).ok();
    for entry in parallel::map_in_shares(lines, LINES_PER_SHARE, parse) {
        entries.push(entry?);
    }
    lines.clear();
    Some(())
}
