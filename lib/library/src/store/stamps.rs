//! Which sources are in the library as they are on disk, so that an import need not open them.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use agents::discover::Found;
use agents::source::Bytes;
use base::error::Result;
use base::files::{Durability, if_exists, replace_file};
use base::id::fingerprint;

use super::Library;
use super::shelf::Inventory;

/// The state of a source's files, as far as it shows without reading them.
#[derive(Debug, Clone, Copy)]
pub struct Stamp {
    path: u64,
    state: u64,
    pub bytes: u64,
}

impl Stamp {
    /// `None` for a stream, or if a file cannot be looked at: such a source is always read.
    pub fn of(found: &Found) -> Option<Self> {
        let (mut state, mut bytes) = (DefaultHasher::new(), 0);
        for file in found.group.files.iter() {
            file.name.hash(&mut state);
            match &file.bytes {
                Bytes::Memory(content) => content.as_ref().hash(&mut state),
                Bytes::Elsewhere(_) => return None,
                Bytes::Disk | Bytes::Log => {
                    // The change time gives away a rewrite that kept the size and put the mtime back.
                    let it = std::fs::metadata(&file.path).ok()?;
                    (it.len(), it.ino(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec())
                        .hash(&mut state);
                    bytes += it.len();
                }
            }
        }
        Some(Self { path: fingerprint(found.path().as_os_str()), state: state.finish(), bytes })
    }
}

/// What came of reading a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It is empty, or no transcript.
    Ignored,
    Skipped,
    /// With the fingerprint of the manifest that holds it.
    Stored(u64),
}

/// On disk, little-endian words: the setting, three for each source, and a checksum.
#[derive(Debug, Default)]
pub struct Stamps {
    /// The shelves' stamp and `skip_projects`, as they were when these fates were decided.
    setting: u64,
    sources: HashMap<u64, (u64, Fate)>,
}

impl Stamps {
    pub fn fate(&self, stamp: Stamp) -> Option<Fate> {
        self.sources
            .get(&stamp.path)
            .filter(|(state, _)| *state == stamp.state)
            .map(|(_, fate)| *fate)
    }

    pub fn record(&mut self, stamp: Stamp, fate: Fate) {
        self.sources.insert(stamp.path, (stamp.state, fate));
    }

    pub fn remove(&mut self, stamp: Stamp) {
        self.sources.remove(&stamp.path);
    }

    pub fn is_current(&self, library: &Library) -> bool {
        self.setting == setting(library, library.stamp())
    }

    /// Drops the fates that a change of the shelves or the config may have overturned.
    pub fn revise(&mut self, library: &Library, inventory: &Inventory) {
        if self.setting != setting(library, inventory.stamp) {
            let present: HashSet<u64> =
                inventory.manifests.values().flatten().map(fingerprint).collect();
            self.sources.retain(
                |_, (_, fate)| matches!(fate, Fate::Stored(manifest) if present.contains(manifest)),
            );
        }
    }

    /// Empty if the file is missing or damaged.
    pub fn load(library: &Library) -> Self {
        let bytes = std::fs::read(path(library)).unwrap_or_default();
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let Some(([setting, sources @ ..], _)) = words
            .split_last()
            .map(|(sum, rest)| (rest, sum))
            .filter(|(rest, sum)| fingerprint(rest) == **sum)
        else {
            return Self::default();
        };
        let fate = |word: u64| match word {
            0 => Fate::Ignored,
            1 => Fate::Skipped,
            manifest => Fate::Stored(manifest),
        };
        let sources = sources
            .as_chunks()
            .0
            .iter()
            .map(|&[path, state, word]| (path, (state, fate(word))))
            .collect();
        Self { setting: *setting, sources }
    }

    pub fn save(&self, library: &Library, shelves: u64) -> Result<()> {
        let word = |fate: Fate| match fate {
            Fate::Ignored => 0,
            Fate::Skipped => 1,
            Fate::Stored(manifest) => manifest,
        };
        let mut words = vec![setting(library, shelves)];
        words.extend(
            self.sources.iter().flat_map(|(&path, &(state, fate))| [path, state, word(fate)]),
        );
        words.push(fingerprint(words.as_slice()));
        let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        replace_file(&path(library), &bytes, Durability::Rebuildable)
    }

    /// Makes the next import read every source.
    pub fn discard(library: &Library) -> Result<()> {
        if_exists(fs_err::remove_file(path(library))).map(drop)
    }
}

fn setting(library: &Library, shelves: u64) -> u64 {
    fingerprint((shelves, &library.config.skip_projects, env!("CARGO_PKG_VERSION")))
}

fn path(library: &Library) -> PathBuf {
    library.home.cache().join("sources")
}
