//! Manifests, and the versions of a session that chains of them make up.
//!
//! A manifest lists only what it adds to the one before it. Listing everything each time would make
//! a session that is archived after every turn cost the square of its turns.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use agents::extract::Source;
use agents::source::{Bytes, Files, SourceFile, TRANSCRIPT};
use base::error::{Error, ErrorExt, Result};
use base::id;
use records::event::SCHEMA_VERSION;
use records::line::unknown_schema;
use serde::{Deserialize, Serialize};

use super::Library;
use super::pieces::Pieces;
use super::shelf::{Item, Shelf};
use super::staging::Staged;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub schema_version: u64,
    pub session_id: String,
    pub agent: String,
    pub external_id: Option<String>,
    pub parent: Option<String>,
    /// The session whose bytes this one needs in order to resume.
    pub base: Option<String>,
    pub version: u32,
    /// The digest of the manifest that this one continues.
    pub previous: Option<String>,
    pub files: Vec<Addition>,
}

impl Manifest {
    /// The manifest that it continues, and its pieces.
    pub fn needs(&self) -> Vec<Item> {
        let previous = self
            .previous
            .iter()
            .map(|digest| Item::new(Shelf::Manifests, &self.session_id, digest));
        previous
            .chain(
                self.files
                    .iter()
                    .flat_map(|file| &file.pieces)
                    .map(|piece| Item::piece(&piece.digest)),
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub digest: String,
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

/// A session's files as one chain of manifests leaves them.
#[derive(Debug, Clone)]
pub struct Version {
    pub number: u32,
    /// The digests of the manifests, the oldest first.
    pub chain: Vec<String>,
    pub latest: Manifest,
    pub files: BTreeMap<String, StoredFile>,
}

impl Version {
    /// The version that `manifest` makes of `previous`.
    pub fn continued(previous: Option<Self>, digest: &str, manifest: Manifest) -> Self {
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
        Self { number: manifest.version, chain, latest: manifest, files }
    }

    pub fn head(&self) -> &str {
        self.chain.last().map_or("", String::as_str)
    }

    pub fn transcript_path(&self) -> &str {
        self.files.get(TRANSCRIPT).map_or("", |file| &file.path)
    }

    /// The transcript's size, then the size of all the files. The largest version is the fullest.
    pub fn fullness(&self) -> (u64, u64) {
        (
            self.files.get(TRANSCRIPT).map_or(0, StoredFile::size),
            self.files.values().map(StoredFile::size).sum(),
        )
    }
}

impl Library {
    pub(super) fn manifest(&self, session_id: &str, digest: &str) -> Result<Manifest> {
        let item = Item::new(Shelf::Manifests, session_id, digest);
        let manifest: Manifest = self.read_json(&item)?;
        // A library may be somebody else's, and these become paths.
        let pieces = manifest.files.iter().flat_map(|file| &file.pieces).map(|piece| &piece.digest);
        let problem = if manifest.schema_version != SCHEMA_VERSION {
            unknown_schema(manifest.schema_version)
        } else if manifest.session_id != session_id
            || !pieces.chain(&manifest.previous).all(|digest| id::is_digest(digest))
        {
            Error::new("not a valid manifest")
        } else {
            return Ok(manifest);
        };
        Err(problem.about(self.path_of(&item).display()))
    }

    /// The version that ends with the manifest `head`.
    pub(super) fn version(&self, session_id: &str, head: &str) -> Result<Version> {
        follow(head, |digest| self.manifest(session_id, digest))
    }

    /// Every version that these manifests make up, and the faults that hide any others.
    pub(super) fn versions(
        &self,
        session_id: &str,
        digests: &[String],
    ) -> (Vec<Version>, Vec<Error>) {
        let manifests: HashMap<&str, Result<Manifest>> = digests
            .iter()
            .map(|digest| (digest.as_str(), self.manifest(session_id, digest)))
            .collect();
        let continued: HashSet<&str> =
            manifests.values().flatten().filter_map(|it| it.previous.as_deref()).collect();
        let load = |digest: &str| {
            manifests.get(digest).cloned().unwrap_or_else(|| self.manifest(session_id, digest))
        };
        let (mut versions, mut faults) = (Vec::new(), Vec::new());
        for head in digests.iter().filter(|digest| !continued.contains(digest.as_str())) {
            match follow(head, load) {
                Ok(version) => versions.push(version),
                Err(fault) => faults.push(fault),
            }
        }
        (self.number_apart(versions), faults)
    }

    /// Two machines may have given one number to different versions. One that the other contains is
    /// dropped; otherwise the later in digest order takes the lowest free number, which is the same
    /// on both machines and stays free when more versions come.
    fn number_apart(&self, mut versions: Vec<Version>) -> Vec<Version> {
        versions.sort_by(|a, b| (b.fullness(), &a.chain).cmp(&(a.fullness(), &b.chain)));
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
        let free = (1..=u32::MAX).filter(|number| !given.contains(number));
        let mut taken = HashSet::new();
        let doubles = distinct.iter_mut().filter(|version| !taken.insert(version.number));
        doubles.zip(free).for_each(|(version, number)| version.number = number);
        distinct
    }

    fn contains(&self, fuller: &Version, other: &Version) -> bool {
        let fuller_files = self.files(fuller, &[]);
        other.files.iter().all(|(name, file)| {
            let Some(mut reader) = fuller_files.get(name).and_then(|file| file.open().ok()) else {
                return false;
            };
            file.pieces.iter().all(|piece| {
                let mut bytes = Vec::new();
                reader.by_ref().take(piece.size.into()).read_to_end(&mut bytes).is_ok()
                    && id::digest(&bytes) == piece.digest
            })
        })
    }

    /// A version's files, some of whose pieces may still be `staged`.
    pub(super) fn files(&self, version: &Version, staged: &[Staged]) -> Files {
        let staged: HashMap<&str, &PathBuf> =
            staged.iter().map(|file| (file.item.digest.as_str(), &file.path)).collect();
        let locate = |piece: &Piece| {
            let path = staged.get(piece.digest.as_str()).map(|&path| path.clone());
            (
                path.unwrap_or_else(|| self.path_of(&Item::piece(&piece.digest))),
                piece.digest.clone(),
            )
        };
        let file = |name: &str, stored: &StoredFile| SourceFile {
            name: name.to_owned(),
            path: stored.path.clone().into(),
            bytes: Bytes::Elsewhere(Arc::new(Pieces(stored.pieces.iter().map(locate).collect()))),
        };
        let transcript =
            file(TRANSCRIPT, version.files.get(TRANSCRIPT).unwrap_or(&StoredFile::default()));
        let companions = version.files.iter().filter(|(name, _)| *name != TRANSCRIPT);
        Files::new(transcript, companions.map(|(name, stored)| file(name, stored)).collect())
    }
}

/// A version as something that an adapter can read.
pub fn source(version: &Version, files: Files) -> Result<Source> {
    let Manifest { agent, session_id, external_id, parent, base, .. } = version.latest.clone();
    let no_adapter = || {
        Error::new(format!(
            "session {}: this daybook has no adapter '{agent}'; update it",
            id::short(&session_id)
        ))
    };
    let adapter = agents::built_in(&agent).ok_or_else(no_adapter)?;
    Ok(Source {
        adapter,
        files,
        id: session_id,
        external_id,
        parent,
        base,
        cwd: None,
        version: version.number,
    })
}

/// Follows a chain back to its start. It cannot loop, since each link is a checked digest.
fn follow(head: &str, load: impl Fn(&str) -> Result<Manifest>) -> Result<Version> {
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
