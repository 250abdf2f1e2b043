//! The archive's four folders of immutable files. Each file is compressed with zstd and named by
//! the digest of its content.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::files::if_exists;
use base::id::{self, Digest, SessionId};
use serde::de::DeserializeOwned;

use crate::Library;
use crate::archive::delta;

/// No file of the archive decompresses to more than this.
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Folder {
    Pieces,
    Manifests,
    Summaries,
    Tombstones,
}

impl Folder {
    /// In the order of publication: a file is published before any file that points to it.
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

/// One file of the archive. Each variant ends with the digest of the file's content.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ArchiveItem {
    /// `<digest>.zst`, or `<digest>.delta`. Sessions may share a piece.
    Piece(Digest),
    /// `<session>.<digest>.zst`
    Manifest(SessionId, Digest),
    /// `<session>.<digest>.zst`
    Summary(SessionId, Digest),
    /// `<target>.<digest>.zst`
    Tombstone(TombstoneTarget, Digest),
}

/// What a tombstone hides: a session by its id, a summary or a manifest by its digest, or something
/// else by the digest of its name. A file's name need not say which, because these never collide.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TombstoneTarget(Digest);

impl TombstoneTarget {
    pub fn session(id: &SessionId) -> Self {
        Self(id.as_digest().clone())
    }

    pub fn file(digest: &Digest) -> Self {
        Self(digest.clone())
    }

    pub fn version(id: &SessionId, number: u32) -> Self {
        Self(Digest::of(format!("{id}@{number}").as_bytes()))
    }

    /// A conversation that has no id, by the path that it was saved at.
    pub(crate) fn saved_at(path: &str) -> Self {
        Self(Digest::of(format!("saved at {path}").as_bytes()))
    }
}

impl ArchiveItem {
    pub fn folder(&self) -> Folder {
        match self {
            Self::Piece(_) => Folder::Pieces,
            Self::Manifest(..) => Folder::Manifests,
            Self::Summary(..) => Folder::Summaries,
            Self::Tombstone(..) => Folder::Tombstones,
        }
    }

    pub fn digest(&self) -> &Digest {
        let (Self::Piece(digest)
        | Self::Manifest(_, digest)
        | Self::Summary(_, digest)
        | Self::Tombstone(_, digest)) = self;
        digest
    }

    /// The session that a manifest or a summary belongs to.
    pub fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Manifest(session, _) | Self::Summary(session, _) => Some(session),
            Self::Piece(_) | Self::Tombstone(..) => None,
        }
    }

    pub fn file_name(&self) -> String {
        match self {
            Self::Piece(digest) => format!("{digest}.zst"),
            Self::Manifest(session, digest) | Self::Summary(session, digest) => {
                format!("{session}.{digest}.zst")
            }
            Self::Tombstone(TombstoneTarget(target), digest) => format!("{target}.{digest}.zst"),
        }
    }

    /// `None` for a file that daybook did not name, such as a copying tool's temporary file.
    pub fn parse(folder: Folder, name: &str) -> Option<Self> {
        let (first, rest) = name.split_once('.')?;
        let digest = || rest.strip_suffix(".zst")?.parse().ok();
        match folder {
            Folder::Pieces if ["zst", delta::EXTENSION].contains(&rest) => {
                first.parse().ok().map(Self::Piece)
            }
            Folder::Pieces => None,
            Folder::Manifests => Some(Self::Manifest(first.parse().ok()?, digest()?)),
            Folder::Summaries => Some(Self::Summary(first.parse().ok()?, digest()?)),
            Folder::Tombstones => {
                Some(Self::Tombstone(TombstoneTarget(first.parse().ok()?), digest()?))
            }
        }
    }
}

/// What was forgotten or deleted. A tombstone hides by its file's name alone, so a damaged one still
/// works.
#[derive(Debug, Default)]
pub struct Tombstones(HashMap<String, Vec<Digest>>);

impl Tombstones {
    pub fn among<'a>(items: impl IntoIterator<Item = &'a ArchiveItem>) -> Self {
        let mut targets: HashMap<String, Vec<Digest>> = HashMap::new();
        for item in items {
            if let ArchiveItem::Tombstone(TombstoneTarget(target), digest) = item {
                targets.entry(target.to_string()).or_default().push(digest.clone());
            }
        }
        Self(targets)
    }

    /// The files that hide a target.
    pub(crate) fn of(&self, target: TombstoneTarget) -> Vec<ArchiveItem> {
        let digests = self.0.get(target.0.as_str()).into_iter().flatten();
        digests.map(|digest| ArchiveItem::Tombstone(target.clone(), digest.clone())).collect()
    }

    pub(crate) fn hides_session(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub(crate) fn hides_version(&self, id: &SessionId, number: u32) -> bool {
        self.hides_file(&TombstoneTarget::version(id, number).0)
    }

    /// Whether it hides the summary or the manifest that has this digest.
    pub(crate) fn hides_file(&self, digest: &Digest) -> bool {
        self.0.contains_key(digest.as_str())
    }

    pub fn hides(&self, item: &ArchiveItem) -> bool {
        item.session()
            .is_some_and(|id| self.hides_session(id.as_str()) || self.hides_file(item.digest()))
    }
}

/// The digests of each session's files in one folder, sorted.
pub type BySession = BTreeMap<SessionId, Vec<Digest>>;

/// It is a sum, so that an import can add a manifest without listing the others.
pub(crate) fn manifests_fingerprint<'a>(digests: impl IntoIterator<Item = &'a Digest>) -> u64 {
    digests.into_iter().map(id::fingerprint).fold(0, u64::wrapping_add)
}

/// What the archive held when it was listed, without what tombstones hide.
#[derive(Debug, Default)]
pub struct Inventory {
    /// The value of `Library::stamp` before the listing.
    pub stamp: u64,
    pub manifests: BySession,
    pub summaries: BySession,
    pub tombstones: Tombstones,
}

impl Library {
    pub(crate) fn path_of(&self, item: &ArchiveItem) -> PathBuf {
        self.home.archive_folder(item.folder()).join(item.file_name())
    }

    /// The file that holds an item, which for a piece may be a delta.
    pub(crate) fn file_of(&self, item: &ArchiveItem) -> PathBuf {
        let whole = self.path_of(item);
        let delta = delta::path_beside(&whole);
        if !whole.exists() && delta.exists() { delta } else { whole }
    }

    pub(crate) fn has_file(&self, item: &ArchiveItem) -> bool {
        self.file_of(item).exists()
    }

    /// The pieces that an item's delta is made from, if it has one.
    pub(crate) fn bases_of(&self, item: &ArchiveItem) -> impl Iterator<Item = ArchiveItem> + use<> {
        delta::bases(&delta::path_beside(&self.path_of(item))).into_iter().map(ArchiveItem::Piece)
    }

    pub(crate) fn list(&self, folder: Folder) -> Result<Vec<ArchiveItem>> {
        let mut items = Vec::new();
        for entry in
            if_exists(fs_err::read_dir(self.home.archive_folder(folder)))?.into_iter().flatten()
        {
            items.extend(
                entry?.file_name().to_str().and_then(|name| ArchiveItem::parse(folder, name)),
            );
        }
        items.sort_unstable();
        items.dedup();
        Ok(items)
    }

    pub(crate) fn read(&self, item: &ArchiveItem) -> Result<Vec<u8>> {
        read_checked(&self.path_of(item), item.digest())
    }

    pub(crate) fn read_json<T: DeserializeOwned>(&self, item: &ArchiveItem) -> Result<T> {
        serde_json::from_slice(&self.read(item)?)
            .map_err(|why| Error::from(why).about(self.path_of(item).display()))
    }

    /// A number that changes whenever a manifest, summary or tombstone is added or removed, by
    /// daybook or by a copying tool.
    pub(crate) fn stamp(&self) -> u64 {
        self.stamp_of(self.folder_times())
    }

    pub(super) fn stamp_of(&self, folder_times: u64) -> u64 {
        // Some file systems keep times to the second, so daybook's own changes are counted as well.
        id::fingerprint((folder_times, self.publication_count()))
    }

    pub(super) fn folder_times(&self) -> u64 {
        id::fingerprint([Folder::Manifests, Folder::Summaries, Folder::Tombstones].map(|folder| {
            let folder = std::fs::metadata(self.home.archive_folder(folder)).ok()?;
            Some((
                folder.ino(),
                folder.mtime(),
                folder.mtime_nsec(),
                folder.ctime(),
                folder.ctime_nsec(),
            ))
        }))
    }

    /// How many times a writer has published. The count is kept in the lock file.
    pub(crate) fn publication_count(&self) -> u64 {
        let bytes = std::fs::read(self.home.store_lock()).unwrap_or_default();
        bytes.first_chunk().copied().map_or(0, u64::from_le_bytes)
    }

    pub(crate) fn tombstones(&self) -> Result<Tombstones> {
        Ok(Tombstones::among(&self.list(Folder::Tombstones)?))
    }

    pub(crate) fn inventory(&self) -> Result<Inventory> {
        // The stamp is taken first, so that a file that arrives meanwhile is noticed next time.
        let stamp = self.stamp();
        let tombstones = self.tombstones()?;
        let manifests = self.by_session(Folder::Manifests, &tombstones)?;
        Ok(Inventory {
            stamp,
            manifests,
            summaries: self.summary_digests(&tombstones)?,
            tombstones,
        })
    }

    pub(crate) fn summary_digests(&self, tombstones: &Tombstones) -> Result<BySession> {
        self.by_session(Folder::Summaries, tombstones)
    }

    fn by_session(&self, folder: Folder, tombstones: &Tombstones) -> Result<BySession> {
        let mut digests = BySession::new();
        for item in self.list(folder)?.into_iter().filter(|item| !tombstones.hides(item)) {
            if let ArchiveItem::Manifest(session, digest) | ArchiveItem::Summary(session, digest) =
                item
            {
                digests.entry(session).or_default().push(digest);
            }
        }
        Ok(digests)
    }
}

/// Reads a file, or else the delta that stands for it. It fails unless the content matches the digest.
pub(crate) fn read_checked(path: &Path, digest: &Digest) -> Result<Vec<u8>> {
    read_whole(path, digest).or_else(|error| {
        let delta = delta::path_beside(path);
        match (if_exists(fs_err::read(&delta))?, path.parent()) {
            (Some(file), Some(folder)) if !path.exists() => {
                checked(delta::decode(&file, folder)?, &delta, digest)
            }
            _ => Err(error),
        }
    })
}

pub(crate) fn read_whole(path: &Path, digest: &Digest) -> Result<Vec<u8>> {
    let compressed = if_exists(fs_err::read(path))?.ok_or_else(|| fault(path, "missing"))?;
    checked(decompress(&compressed), path, digest)
}

fn checked(content: Option<Vec<u8>>, path: &Path, digest: &Digest) -> Result<Vec<u8>> {
    match content {
        Some(bytes) if Digest::of(&bytes) == *digest => Ok(bytes),
        Some(_) => Err(fault(path, "damaged: it does not match its digest")),
        None => Err(fault(path, "damaged: it does not decompress")),
    }
}

fn fault(path: &Path, what: &str) -> Error {
    Error::new(format!("{}: {what}; run 'daybook verify --repair'", path.display()))
}

pub fn decompress(compressed: &[u8]) -> Option<Vec<u8>> {
    match zstd::zstd_safe::get_frame_content_size(compressed).ok()? {
        Some(size) => zstd::bulk::decompress(compressed, size.min(MAX_FILE_BYTES) as usize).ok(),
        // The file was compressed again by a tool that does not record the size.
        None => {
            let mut bytes = Vec::new();
            zstd::Decoder::with_buffer(compressed)
                .ok()?
                .take(MAX_FILE_BYTES)
                .read_to_end(&mut bytes)
                .ok()?;
            Some(bytes)
        }
    }
}
