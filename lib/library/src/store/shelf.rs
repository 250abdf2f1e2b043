//! The library's four folders of immutable files, each compressed and named by its content's digest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::files::if_exists;
use base::id;
use serde::de::DeserializeOwned;

use super::Library;

/// No file on a shelf unpacks to more than this.
const LARGEST: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shelf {
    Pieces,
    Manifests,
    Summaries,
    Tombstones,
}

impl Shelf {
    /// In the order in which they are published: what is pointed to comes first.
    pub const ALL: [Self; 4] = [Self::Pieces, Self::Manifests, Self::Summaries, Self::Tombstones];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pieces => "pieces",
            Self::Manifests => "manifests",
            Self::Summaries => "summaries",
            Self::Tombstones => "tombstones",
        }
    }
}

/// One file: `<digest>.zst` for a piece, and `<session>.<digest>.zst` for the rest.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Item {
    pub shelf: Shelf,
    /// Empty for a piece, which sessions may share. For the tombstone of a summary, its digest.
    pub session_id: String,
    pub digest: String,
}

impl Item {
    pub fn new(shelf: Shelf, session_id: &str, digest: &str) -> Self {
        Self { shelf, session_id: session_id.to_owned(), digest: digest.to_owned() }
    }

    pub fn piece(digest: &str) -> Self {
        Self::new(Shelf::Pieces, "", digest)
    }

    pub fn file_name(&self) -> String {
        let dot = if self.session_id.is_empty() { "" } else { "." };
        format!("{}{dot}{}.zst", self.session_id, self.digest)
    }

    /// `None` for a file that is not ours, such as a copying tool's temporary one.
    pub fn parse(shelf: Shelf, name: &str) -> Option<Self> {
        let stem = name.strip_suffix(".zst")?;
        let (session_id, digest) = match shelf {
            Shelf::Pieces => ("", stem),
            _ => stem.split_once('.').filter(|(session_id, _)| id::is_digest(session_id))?,
        };
        id::is_digest(digest).then(|| Self::new(shelf, session_id, digest))
    }
}

/// What the shelves held when they were listed.
#[derive(Debug, Default)]
pub struct Inventory {
    pub stamp: u64,
    /// The digests of each session's manifests, sorted. Forgotten sessions are left out.
    pub manifests: BTreeMap<String, Vec<String>>,
    /// The same for summaries, without the deleted ones.
    pub summaries: HashMap<String, Vec<String>>,
    /// The ids of forgotten sessions, and the digests of deleted summaries.
    pub forgotten: HashSet<String>,
}

impl Library {
    pub(super) fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.home.library().join(shelf.name())
    }

    pub(super) fn path_of(&self, item: &Item) -> PathBuf {
        self.shelf(item.shelf).join(item.file_name())
    }

    pub(super) fn list(&self, shelf: Shelf) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for entry in if_exists(fs_err::read_dir(self.shelf(shelf)))?.into_iter().flatten() {
            items.extend(entry?.file_name().to_str().and_then(|name| Item::parse(shelf, name)));
        }
        items.sort_unstable_by(|a, b| (&a.session_id, &a.digest).cmp(&(&b.session_id, &b.digest)));
        Ok(items)
    }

    pub(super) fn read(&self, item: &Item) -> Result<Vec<u8>> {
        read_checked(&self.path_of(item), &item.digest)
    }

    pub(super) fn read_json<T: DeserializeOwned>(&self, item: &Item) -> Result<T> {
        serde_json::from_slice(&self.read(item)?)
            .map_err(|why| Error::from(why).about(self.path_of(item).display()))
    }

    /// Changes whenever a record is added or removed, by daybook or by a copying tool.
    pub(super) fn stamp(&self) -> u64 {
        let folders = [Shelf::Manifests, Shelf::Summaries, Shelf::Tombstones].map(|shelf| {
            let folder = std::fs::metadata(self.shelf(shelf)).ok()?;
            Some((
                folder.ino(),
                folder.mtime(),
                folder.mtime_nsec(),
                folder.ctime(),
                folder.ctime_nsec(),
            ))
        });
        // Some file systems keep times to the second, so daybook's own changes are counted as well.
        id::fingerprint((folders, self.publications()))
    }

    /// How often a writer has published. The count is kept in the lock's file.
    pub(super) fn publications(&self) -> u64 {
        let bytes = std::fs::read(self.lock_path()).unwrap_or_default();
        bytes.first_chunk().copied().map_or(0, u64::from_le_bytes)
    }

    /// The ids of forgotten sessions, and the digests of deleted summaries.
    pub(super) fn buried(&self) -> Result<HashSet<String>> {
        // A tombstone works by its name, so even a damaged one does.
        Ok(self.list(Shelf::Tombstones)?.into_iter().map(|item| item.session_id).collect())
    }

    pub(super) fn inventory(&self) -> Result<Inventory> {
        // Taken first, so that a file that arrives during the listing is noticed next time.
        let stamp = self.stamp();
        let forgotten = self.buried()?;
        let mut manifests: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for item in self
            .list(Shelf::Manifests)?
            .into_iter()
            .filter(|item| !forgotten.contains(&item.session_id))
        {
            manifests.entry(item.session_id).or_default().push(item.digest);
        }
        let mut summaries: HashMap<String, Vec<String>> = HashMap::new();
        for item in self
            .list(Shelf::Summaries)?
            .into_iter()
            .filter(|item| !forgotten.contains(&item.digest))
        {
            summaries.entry(item.session_id).or_default().push(item.digest);
        }
        Ok(Inventory { stamp, manifests, summaries, forgotten })
    }
}

/// A file's content, which is never handed out unless it matches its digest.
pub fn read_checked(path: &Path, digest: &str) -> Result<Vec<u8>> {
    let damaged = |what: &str| {
        Error::new(format!("{}: {what}; run 'daybook verify --repair'", path.display()))
    };
    let packed = if_exists(fs_err::read(path))?.ok_or_else(|| damaged("missing"))?;
    let bytes = unpack(&packed).ok_or_else(|| damaged("damaged: it does not decompress"))?;
    if id::digest(&bytes) == digest {
        Ok(bytes)
    } else {
        Err(damaged("damaged: it does not match its digest"))
    }
}

pub fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    match zstd::zstd_safe::get_frame_content_size(packed).ok()? {
        Some(size) => zstd::bulk::decompress(packed, size.min(LARGEST) as usize).ok(),
        // Somebody has compressed it again, with a tool that does not record the size.
        None => {
            let mut bytes = Vec::new();
            zstd::Decoder::with_buffer(packed).ok()?.take(LARGEST).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        }
    }
}
