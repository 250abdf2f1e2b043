//! Which sources are unchanged since they were imported, so that an import need not open them.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use agents::discover::Found;
use base::error::Result;
use base::files::{Durability, if_exists, replace_file};
use base::id::fingerprint;

use crate::Library;
use crate::archive::files::Inventory;

/// A fingerprint of a source's files, taken from their metadata.
#[derive(Debug, Clone, Copy)]
pub struct SourceStamp {
    path: u64,
    state: u64,
    pub bytes: u64,
}

impl SourceStamp {
    /// `None` for a stream, or if a file cannot be looked at: such a source is always read.
    pub fn of(found: &Found) -> Option<Self> {
        let (mut state, mut bytes) = (DefaultHasher::new(), 0);
        // A later version may give the same files to another adapter.
        found.adapter.map(|adapter| adapter.about().id).hash(&mut state);
        for file in found.group.files.iter() {
            let stamp = file.stamp()?;
            (&file.name, stamp).hash(&mut state);
            bytes += stamp.bytes;
        }
        Some(Self { path: fingerprint(found.path().as_os_str()), state: state.finish(), bytes })
    }
}

/// The result of importing a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImportResult {
    /// It is empty, or is not a transcript.
    Ignored,
    /// It is forgotten, or excluded by `skip_projects`.
    Skipped,
    /// It is in the archive. The number is the fingerprint of its latest manifest.
    Stored(u64),
    /// It is a database, and this many of its sessions are in the archive.
    Holds(u32),
}

/// The file holds little-endian 64-bit words: the key, three words for each source, and a checksum.
#[derive(Debug, Default)]
pub struct SourceStamps {
    /// A fingerprint of the archive's stamp, `skip_projects` and daybook's version, from when these
    /// results were recorded.
    key: u64,
    sources: HashMap<u64, (u64, ImportResult)>,
}

impl SourceStamps {
    pub fn result(&self, stamp: SourceStamp) -> Option<ImportResult> {
        self.sources
            .get(&stamp.path)
            .filter(|(state, _)| *state == stamp.state)
            .map(|(_, result)| *result)
    }

    /// Whether the source has been imported before, in any state.
    pub fn knows(&self, stamp: SourceStamp) -> bool {
        self.sources.contains_key(&stamp.path)
    }

    pub fn record(&mut self, stamp: SourceStamp, result: ImportResult) {
        self.sources.insert(stamp.path, (stamp.state, result));
    }

    pub fn remove(&mut self, stamp: SourceStamp) {
        self.sources.remove(&stamp.path);
    }

    pub fn is_current(&self, library: &Library) -> bool {
        self.key == key(library, library.stamp())
    }

    /// Drops the results that a change to the archive or the config may have made wrong.
    pub(crate) fn drop_outdated(&mut self, library: &Library, inventory: &Inventory) {
        if self.key != key(library, inventory.stamp) {
            let present: HashSet<u64> =
                inventory.manifests.values().flatten().map(fingerprint).collect();
            self.sources.retain(
                |_, (_, result)| matches!(result, ImportResult::Stored(manifest) if present.contains(manifest)),
            );
        }
    }

    /// Empty if the file is missing or damaged.
    pub fn load(library: &Library) -> Self {
        let bytes = std::fs::read(library.home.sources_file()).unwrap_or_default();
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let Some((&checksum, words)) = words.split_last() else { return Self::default() };
        let [key, sources @ ..] = words else { return Self::default() };
        if fingerprint(words) != checksum {
            return Self::default();
        }
        let result = |word: u64| match word {
            0 => ImportResult::Ignored,
            1 => ImportResult::Skipped,
            other => {
                u32::try_from(other - 2).map_or(ImportResult::Stored(other), ImportResult::Holds)
            }
        };
        let sources = sources
            .as_chunks()
            .0
            .iter()
            .map(|&[path, state, word]| (path, (state, result(word))))
            .collect();
        Self { key: *key, sources }
    }

    pub fn save(&self, library: &Library, archive_stamp: u64) -> Result<()> {
        let word = |result: ImportResult| match result {
            ImportResult::Ignored => 0,
            ImportResult::Skipped => 1,
            ImportResult::Holds(sessions) => 2 + u64::from(sessions),
            ImportResult::Stored(manifest) => manifest,
        };
        let mut words = vec![key(library, archive_stamp)];
        words.extend(
            self.sources.iter().flat_map(|(&path, &(state, result))| [path, state, word(result)]),
        );
        words.push(fingerprint(words.as_slice()));
        let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        replace_file(&library.home.sources_file(), &bytes, Durability::Rebuildable)
    }

    /// Makes the next import read every source.
    pub(crate) fn discard(library: &Library) -> Result<()> {
        if_exists(fs_err::remove_file(library.home.sources_file())).map(drop)
    }
}

fn key(library: &Library, archive_stamp: u64) -> u64 {
    fingerprint((archive_stamp, &library.config.skip_projects, env!("CARGO_PKG_VERSION")))
}
