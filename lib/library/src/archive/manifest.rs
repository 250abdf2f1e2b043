//! Manifests. A chain of them describes one version of a session.
//!
//! A manifest lists only what it adds to the previous one. If each listed everything, a session
//! that is archived after every turn would take space quadratic in its turns.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use agents::extract::Source;
use agents::source::{Bytes, Files, Open, SourceFile, TRANSCRIPT};
use base::error::{Error, ErrorExt, Result};
use base::id::{Digest, SessionId};
use records::event::SCHEMA_VERSION;
use records::line::unknown_schema;
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::archive::files::{ArchiveItem, Tombstones};
use crate::archive::pieces::Pieces;
use crate::archive::staging::Staged;
use crate::project::Repository;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub schema_version: u64,
    pub session_id: SessionId,
    pub agent: String,
    pub external_id: Option<String>,
    pub parent: Option<String>,
    /// The session whose bytes this one needs in order to resume.
    pub base: Option<String>,
    /// The repository that held the session's folder, when git's files were last there to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<Repository>,
    pub version: u32,
    /// Of a session's versions, the one whose transcript was written last has the highest.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub order: u32,
    /// The digest of the manifest that this one continues.
    pub previous: Option<Digest>,
    pub files: Vec<Addition>,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Manifest {
    /// The manifest that it continues, and its pieces.
    pub fn needs(&self) -> Vec<ArchiveItem> {
        let previous = self
            .previous
            .iter()
            .map(|digest| ArchiveItem::Manifest(self.session_id.clone(), digest.clone()));
        previous
            .chain(
                self.files
                    .iter()
                    .flat_map(|file| &file.pieces)
                    .map(|piece| ArchiveItem::Piece(piece.digest.clone())),
            )
            .collect()
    }
}

/// Bytes for one file: the whole of it if `offset` is 0, and otherwise what follows its end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Addition {
    pub name: String,
    pub path: String,
    pub offset: u64,
    pub pieces: Vec<Piece>,
}

impl Addition {
    /// False if it only records that the file has moved.
    pub(crate) fn changes_bytes(&self) -> bool {
        self.offset == 0 || !self.pieces.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub digest: Digest,
    pub size: u32,
}

#[derive(Debug, Clone, Default)]
pub struct StoredFile {
    pub path: String,
    pub pieces: Vec<Piece>,
}

impl StoredFile {
    pub fn size(&self) -> u64 {
        self.pieces.iter().map(|piece| u64::from(piece.size)).sum()
    }
}

/// A session's files, after applying one chain of manifests.
#[derive(Debug, Clone)]
pub struct Version {
    pub number: u32,
    /// The digests of the manifests, the oldest first.
    pub chain: Vec<Digest>,
    /// The digest of `latest`.
    pub head: Digest,
    pub latest: Manifest,
    pub files: BTreeMap<String, StoredFile>,
}

impl Version {
    /// Applies `manifest` to `previous`.
    pub fn continued(previous: Option<Self>, digest: &Digest, manifest: Manifest) -> Self {
        let (mut chain, mut files) =
            previous.map(|previous| (previous.chain, previous.files)).unwrap_or_default();
        chain.push(digest.to_owned());
        for addition in &manifest.files {
            let file = files.entry(addition.name.clone()).or_default();
            if addition.offset == 0 {
                file.pieces.clear();
            }
            file.pieces.extend_from_slice(&addition.pieces);
            file.path.clone_from(&addition.path);
        }
        Self { number: manifest.version, chain, head: digest.clone(), latest: manifest, files }
    }

    pub fn transcript_path(&self) -> &str {
        self.files.get(TRANSCRIPT).map_or("", |file| &file.path)
    }

    /// The transcript's size, then the size of all the files.
    pub fn sizes(&self) -> (u64, u64) {
        (
            self.files.get(TRANSCRIPT).map_or(0, StoredFile::size),
            self.files.values().map(StoredFile::size).sum(),
        )
    }
}

impl Library {
    pub(crate) fn manifest(&self, session_id: &SessionId, digest: &Digest) -> Result<Manifest> {
        /// What can be read of a manifest in another schema.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Schema {
            schema_version: u64,
        }

        let item = ArchiveItem::Manifest(session_id.clone(), digest.clone());
        let bytes = self.read(&item)?;
        // The library may be someone else's, and digests become paths. Parsing them checks them.
        let problem = match serde_json::from_slice::<Manifest>(&bytes) {
            Ok(manifest)
                if manifest.schema_version == SCHEMA_VERSION
                    && manifest.session_id == *session_id =>
            {
                return Ok(manifest);
            }
            _ => match serde_json::from_slice(&bytes) {
                Ok(Schema { schema_version }) if schema_version != SCHEMA_VERSION => {
                    unknown_schema(schema_version)
                }
                _ => Error::new("not a valid manifest"),
            },
        };
        Err(problem.about(self.path_of(&item).display()))
    }

    /// The version that ends with the manifest `head`.
    pub(crate) fn version(&self, session_id: &SessionId, head: &Digest) -> Result<Version> {
        follow_chain(head, |digest| self.manifest(session_id, digest))
    }

    /// Every version that these manifests describe, and an error for each chain that cannot be
    /// read.
    pub(crate) fn versions(
        &self,
        session_id: &SessionId,
        digests: &[Digest],
        tombstones: &Tombstones,
    ) -> (Vec<Version>, Vec<Error>) {
        let (chains, faults) = self.chains(session_id, digests, tombstones);
        let is_retired = |number| tombstones.hides_version(session_id, number);
        (self.renumber_duplicates(chains, &is_retired), faults)
    }

    /// As `versions`, with the numbers as they were given. A chain that continues a forgotten
    /// version is left out.
    pub(super) fn chains(
        &self,
        session_id: &SessionId,
        digests: &[Digest],
        tombstones: &Tombstones,
    ) -> (Vec<Version>, Vec<Error>) {
        let manifests: HashMap<&Digest, Result<Manifest>> =
            digests.iter().map(|digest| (digest, self.manifest(session_id, digest))).collect();
        let continued: HashSet<&Digest> = manifests
            .values()
            .flatten()
            .filter_map(|manifest| manifest.previous.as_ref())
            .collect();
        let is_forgotten = Cell::new(false);
        let load = |digest: &Digest| {
            is_forgotten.set(is_forgotten.get() || tombstones.hides_file(digest));
            manifests.get(digest).cloned().unwrap_or_else(|| self.manifest(session_id, digest))
        };
        let (mut versions, mut faults) = (Vec::new(), Vec::new());
        for head in digests.iter().filter(|digest| !continued.contains(digest)) {
            match follow_chain(head, load) {
                _ if is_forgotten.take() => {}
                Ok(version) => versions.push(version),
                Err(fault) => faults.push(fault),
            }
        }
        (versions, faults)
    }

    /// Two machines may have given one number to different versions. If one contains the other, the
    /// smaller is dropped. Otherwise the later in digest order takes the lowest free number. That
    /// number is the same on both machines, and later versions do not take it. Nor is the number
    /// of a forgotten version used again.
    fn renumber_duplicates(
        &self,
        mut versions: Vec<Version>,
        is_retired: &dyn Fn(u32) -> bool,
    ) -> Vec<Version> {
        versions.sort_by(|a, b| (b.sizes(), &a.chain).cmp(&(a.sizes(), &b.chain)));
        let mut distinct: Vec<Version> = Vec::new();
        for version in versions {
            if !distinct
                .iter()
                .any(|fuller| fuller.number == version.number && self.contains(fuller, &version))
            {
                distinct.push(version);
            }
        }
        distinct.sort_by(|a, b| (a.number, &a.chain).cmp(&(b.number, &b.chain)));
        let given: HashSet<u32> = distinct.iter().map(|version| version.number).collect();
        let free = (1..=u32::MAX).filter(|&number| !given.contains(&number) && !is_retired(number));
        let mut taken = HashSet::new();
        let duplicates = distinct
            .iter_mut()
            .filter(|version| !taken.insert(version.number) || is_retired(version.number));
        duplicates.zip(free).for_each(|(version, number)| version.number = number);
        distinct
    }

    /// Whether each file of `other` is a prefix of the same file in `fuller`.
    pub(super) fn contains(&self, fuller: &Version, other: &Version) -> bool {
        let fuller_files = self.files(fuller, &[]);
        other.files.iter().all(|(name, file)| {
            let Some(mut reader) = fuller_files.get(name).and_then(|file| file.open().ok()) else {
                return false;
            };
            file.pieces.iter().all(|piece| {
                let mut bytes = Vec::new();
                reader.by_ref().take(piece.size.into()).read_to_end(&mut bytes).is_ok()
                    && Digest::of(&bytes) == piece.digest
            })
        })
    }

    pub(crate) fn open_pieces(&self, pieces: &[Piece], staged: &[Staged]) -> Result<Box<dyn Read>> {
        self.locate(pieces, &paths_by_digest(staged)).open()
    }

    fn locate(&self, pieces: &[Piece], staged: &HashMap<&Digest, &PathBuf>) -> Pieces {
        let locate = |Piece { digest, .. }: &Piece| match staged.get(digest) {
            Some(&path) => (path.clone(), digest.clone()),
            None => (self.path_of(&ArchiveItem::Piece(digest.clone())), digest.clone()),
        };
        Pieces(pieces.iter().map(locate).collect())
    }

    /// A version's files, some of whose pieces may still be `staged`.
    pub(crate) fn files(&self, version: &Version, staged: &[Staged]) -> Files {
        let staged = paths_by_digest(staged);
        let file = |name: &str, stored: &StoredFile| SourceFile {
            name: name.to_owned(),
            path: stored.path.clone().into(),
            bytes: Bytes::Elsewhere(Arc::new(self.locate(&stored.pieces, &staged))),
        };
        let transcript =
            file(TRANSCRIPT, version.files.get(TRANSCRIPT).unwrap_or(&StoredFile::default()));
        let companions = version.files.iter().filter(|(name, _)| *name != TRANSCRIPT);
        Files::new(transcript, companions.map(|(name, stored)| file(name, stored)).collect())
    }
}

fn paths_by_digest(staged: &[Staged]) -> HashMap<&Digest, &PathBuf> {
    staged.iter().map(|file| (file.item.digest(), &file.path)).collect()
}

/// Wraps a stored version so that its adapter can read it.
pub fn source(version: &Version, files: Files) -> Result<Source> {
    let Manifest { agent, session_id, external_id, parent, base, .. } = version.latest.clone();
    let no_adapter = || {
        Error::new(format!(
            "session {}: this daybook has no adapter '{agent}'; update it",
            session_id.short()
        ))
    };
    let adapter = agents::built_in(&agent).ok_or_else(no_adapter)?;
    Ok(Source {
        adapter,
        files,
        id: session_id.to_string(),
        external_id,
        parent,
        base,
        cwd: None,
        version: version.number,
    })
}

/// Follows a chain back to its start. It cannot loop, since each link is a checked digest.
fn follow_chain(head: &Digest, load: impl Fn(&Digest) -> Result<Manifest>) -> Result<Version> {
    let (mut digest, mut manifest) = (head.to_owned(), load(head)?);
    let mut later = Vec::new();
    while let Some(previous) = manifest.previous.clone() {
        later.push((digest, manifest));
        manifest = load(&previous)?;
        digest = previous;
    }
    let first = Version::continued(None, &digest, manifest);
    Ok(later.into_iter().rev().fold(first, |version, (digest, manifest)| {
        Version::continued(Some(version), &digest, manifest)
    }))
}
