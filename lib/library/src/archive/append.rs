//! Appending one source's new bytes to the archive.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use agents::extract::Source;
use agents::source::{Bytes, Files, Shared, SourceFile, TRANSCRIPT};
use base::error::{Error, ErrorExt, Result};
use base::id::{Digest, SessionId};
use records::event::SCHEMA_VERSION;

use crate::archive::compare::{Match, is_note, open_after, shape_of};
use crate::archive::cut::{PIECE_BYTES, Shape, each_piece};
use crate::archive::files::{ArchiveItem, Folder, Tombstones};
use crate::archive::manifest::{Addition, Manifest, Piece, StoredFile, Version};
use crate::archive::staging::{Compressor, Staged, Staging};
use crate::project::Repository;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    New,
    /// It has more bytes than before, or a new version.
    Grown,
    Unchanged,
}

pub struct Archived {
    pub change: Change,
    pub version: Version,
    /// The version's files as they were stored, whatever has happened on disk since.
    pub files: Files,
    pub staged: Vec<Staged>,
    /// Companions that could not be read. The rest of the session is kept.
    pub failures: Vec<Error>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Buffers {
    pub compressor: Compressor,
    piece: Arc<Vec<u8>>,
}

/// What the archive has of one session.
pub struct Stored<'a> {
    pub versions: &'a [Version],
    pub tombstones: &'a Tombstones,
    /// Whether to read the stored pieces that the source still has, and replace the damaged ones.
    pub repairs: bool,
}

/// What a file adds to its stored form.
enum Growth {
    Adds(Addition),
    /// It is a stale or cut-down copy, so all its bytes are stored already.
    Behind,
    Rewritten,
}

struct Archiver<'a> {
    pieces: PieceWriter<'a>,
    buffer: &'a mut Vec<u8>,
    repairs: bool,
    failures: Vec<Error>,
}

struct PieceWriter<'a> {
    staging: &'a Staging<'a>,
    compressor: &'a mut Compressor,
    staged: Vec<Staged>,
    /// The pieces that are staged, or known to be intact.
    safe: HashSet<Digest>,
}

/// Continues the stored version that the source has grown from, or else begins a new version.
pub fn archive(
    staging: &Staging<'_>,
    source: &Source,
    stored: &Stored<'_>,
    buffers: &mut Buffers,
) -> Result<Archived> {
    let compressor = &mut buffers.compressor;
    let mut archiver = Archiver {
        pieces: PieceWriter { staging, compressor, staged: Vec::new(), safe: HashSet::new() },
        buffer: Arc::make_mut(&mut buffers.piece),
        repairs: stored.repairs,
        failures: Vec::new(),
    };
    let (previous, files) = archiver.continuation(source, stored.versions)?;
    let Archiver { pieces: PieceWriter { mut staged, .. }, failures, .. } = archiver;
    let change = match previous {
        _ if stored.versions.is_empty() => Change::New,
        Some(_) if !files.iter().any(Addition::changes_bytes) => Change::Unchanged,
        _ => Change::Grown,
    };
    let was_read_last =
        files.last().is_some_and(|file| file.name == TRANSCRIPT && file.offset == 0);

    let version = match previous {
        Some(previous) if files.is_empty() => previous.clone(),
        _ => {
            let manifest = next_manifest(source, stored, previous, files)?;
            let name = |digest| ArchiveItem::Manifest(manifest.session_id.clone(), digest);
            let record = staging.stage_record(name, &manifest, &mut buffers.compressor)?;
            let version = Version::continued(previous.cloned(), record.item.digest(), manifest);
            staged.push(record);
            version
        }
    };
    if !staged.is_empty() {
        // A version that did not match, or a file that failed halfway, leaves pieces that no
        // manifest names.
        let versions = stored.versions.iter().chain([&version]);
        let files = versions.flat_map(|version| version.files.values());
        let named: HashSet<&Digest> =
            files.flat_map(|file| &file.pieces).map(|piece| &piece.digest).collect();
        staged.retain(|file| {
            file.item.folder() != Folder::Pieces || named.contains(file.item.digest())
        });
    }
    let mut files = staging.library.files(&version, &staged);
    if was_read_last && version.sizes().0 < PIECE_BYTES as u64 {
        files.transcript.bytes = Bytes::Memory(Shared(Arc::clone(&buffers.piece)));
    }
    Ok(Archived { change, version, files, staged, failures })
}

fn next_manifest(
    source: &Source,
    stored: &Stored<'_>,
    previous: Option<&Version>,
    files: Vec<Addition>,
) -> Result<Manifest> {
    let session_id: SessionId = source.id.parse()?;
    let unused_number = || {
        let highest = stored.versions.iter().map(|version| version.number).max().unwrap_or(0);
        let mut higher = highest.saturating_add(1)..u32::MAX;
        higher.find(|&number| !stored.tombstones.hides_version(&session_id, number))
    };
    let is_other = |version: &&Version| previous.is_none_or(|own| own.head != version.head);
    let others = stored.versions.iter().filter(is_other);
    let after_others = others.map(|version| version.latest.order.saturating_add(1)).max();
    let own_order = previous.map_or(0, |previous| previous.latest.order);
    let has_turns = files.iter().any(|file| file.name == TRANSCRIPT && file.changes_bytes());
    Ok(Manifest {
        schema_version: SCHEMA_VERSION,
        version: previous
            .map(|previous| previous.number)
            .or_else(unused_number)
            .unwrap_or(u32::MAX),
        session_id,
        agent: source.adapter.about().id.to_owned(),
        external_id: source.external_id.clone(),
        parent: source.parent.clone(),
        base: source.base.clone(),
        repository: Repository::to_keep(source.cwd.as_deref(), stored.versions),
        order: if has_turns { own_order.max(after_others.unwrap_or(0)) } else { own_order },
        previous: previous.map(|previous| previous.head.clone()),
        files,
    })
}

impl Archiver<'_> {
    /// The version that the source continues, if there is one, and what it adds.
    fn continuation<'v>(
        &mut self,
        source: &Source,
        versions: &'v [Version],
    ) -> Result<(Option<&'v Version>, Vec<Addition>)> {
        let mut candidates: Vec<&Version> = versions.iter().collect();
        candidates.sort_by_key(|version| std::cmp::Reverse(version.sizes()));
        for candidate in candidates {
            if let Some(additions) = self.additions(&source.files, Some(candidate), is_note)? {
                return Ok((Some(candidate), additions));
            }
        }
        // A document is rewritten at every turn. It starts a version only if that loses some text.
        let library = self.pieces.staging.library;
        let latest = versions.iter().max_by_key(|version| (version.latest.order, version.number));
        let previous = latest.filter(|latest| {
            shape_of(&source.files.transcript) == Shape::Document
                && latest.latest.agent == source.adapter.about().id
                && library.keeps_every_text(latest, source)
        });
        Ok((previous, self.additions(&source.files, previous, |_| true)?.unwrap_or_default()))
    }

    /// What the files add to a version. `None` if one was rewritten, unless `may_replace` it.
    fn additions(
        &mut self,
        files: &Files,
        version: Option<&Version>,
        may_replace: fn(&SourceFile) -> bool,
    ) -> Result<Option<Vec<Addition>>> {
        let mut additions = Vec::new();
        self.failures.clear();
        // The transcript is last, so that a small one is still in the buffer when it is parsed.
        for file in files.companions.iter().chain([&files.transcript]) {
            let stored = version.and_then(|version| version.files.get(&file.name));
            let growth = match self.growth(file, stored) {
                // The old bytes stay with the older manifest.
                Ok(Growth::Rewritten) if may_replace(file) => self.growth(file, None),
                other => other,
            };
            match growth.map_err(|error| error.about(file.path.display())) {
                Err(error) if error.is_fatal() || file.name == TRANSCRIPT => return Err(error),
                Err(error) => self.failures.push(error),
                Ok(Growth::Rewritten) => return Ok(None),
                Ok(Growth::Adds(addition)) if needs_manifest(&addition, file, stored) => {
                    additions.push(addition);
                }
                Ok(Growth::Adds(_) | Growth::Behind) => {}
            }
        }
        Ok(Some(additions))
    }

    /// Stages what follows `stored` in a file.
    fn growth(&mut self, file: &SourceFile, stored: Option<&StoredFile>) -> Result<Growth> {
        let known = stored.map_or(&[][..], |stored| &stored.pieces);
        let quick = if self.repairs || known.is_empty() { None } else { open_after(file, known) };
        let mut reader = match quick {
            Some(reader) => reader,
            None => {
                let (mut reader, library) = (file.open()?, self.pieces.staging.library);
                let repair = |digest: &Digest, bytes: &[u8]| {
                    if self.repairs { self.pieces.write(digest, bytes) } else { Ok(()) }
                };
                let has_rows = file.name == TRANSCRIPT || file.name.ends_with(".jsonl");
                match library.compare(&mut reader, known, self.buffer, repair)? {
                    Match::Whole => reader,
                    Match::Prefix if has_rows && !is_note(file) => return Ok(Growth::Behind),
                    Match::Prefix | Match::Different => return Ok(Growth::Rewritten),
                }
            }
        };
        let (offset, mut pieces) = (stored.map_or(0, StoredFile::size), Vec::new());
        each_piece(&mut reader, shape_of(file), offset, self.buffer, |bytes| {
            let digest = Digest::of(bytes);
            self.pieces.write(&digest, bytes)?;
            pieces.push(Piece { digest, size: bytes.len() as u32 });
            Ok(())
        })?;
        let path = file.path.to_string_lossy().into_owned();
        Ok(Growth::Adds(Addition { name: file.name.clone(), path, offset, pieces }))
    }
}

impl PieceWriter<'_> {
    /// Stages a piece, unless the archive has an intact copy.
    fn write(&mut self, digest: &Digest, bytes: &[u8]) -> Result<()> {
        let item = ArchiveItem::Piece(digest.clone());
        if self.safe.insert(digest.clone()) && self.staging.library.read(&item).is_err() {
            self.staged.push(self.staging.stage(item, bytes, self.compressor)?);
        }
        Ok(())
    }
}

/// Whether an addition needs a manifest: it has new bytes, or the transcript has moved. A
/// transcript that was only copied has not moved.
fn needs_manifest(addition: &Addition, file: &SourceFile, stored: Option<&StoredFile>) -> bool {
    let Some(stored) = stored else { return true };
    let has_moved = || {
        file.name == TRANSCRIPT
            && file.is_on_disk()
            && addition.path != stored.path
            && !Path::new(&stored.path).exists()
    };
    !addition.pieces.is_empty() || addition.offset != stored.size() || has_moved()
}
