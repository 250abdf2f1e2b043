//! Appending one source's new bytes to the archive.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use agents::extract::Source;
use agents::source::{Bytes, Files, Shared, SourceFile, TRANSCRIPT};
use base::error::{Error, ErrorExt, Result};
use base::id::{Digest, SessionId};
use records::event::SCHEMA_VERSION;

use crate::archive::files::{ArchiveItem, Folder};
use crate::archive::manifest::{Addition, Manifest, Piece, StoredFile, Version};
use crate::archive::staging::{Compressor, Staged, Staging};

/// The size limit of a piece. It also limits the memory that archiving and reading use.
const PIECE_BYTES: usize = 4 << 20;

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

struct Archiver<'a> {
    staging: &'a Staging<'a>,
    buffers: &'a mut Buffers,
    staged: Vec<Staged>,
}

/// Extends the stored version that is a prefix of the source, or else begins a new version.
pub fn archive(
    staging: &Staging<'_>,
    source: &Source,
    versions: &[Version],
    buffers: &mut Buffers,
) -> Result<Archived> {
    let mut archiver = Archiver { staging, buffers, staged: Vec::new() };
    let mut candidates: Vec<&Version> = versions.iter().collect();
    candidates.sort_by_key(|version| std::cmp::Reverse(version.sizes()));
    let mut failures = Vec::new();
    let mut continued = None;
    for candidate in candidates {
        if let Some(additions) =
            archiver.additions(&source.files, Some(candidate), &mut failures)?
        {
            continued = Some((Some(candidate), additions));
            break;
        }
    }
    let (previous, files) = match continued {
        Some(found) => found,
        None => (None, archiver.additions(&source.files, None, &mut failures)?.unwrap_or_default()),
    };
    let Archiver { buffers, mut staged, .. } = archiver;
    let change = match previous {
        _ if versions.is_empty() => Change::New,
        Some(_) if files.iter().all(|file| file.offset > 0 && file.pieces.is_empty()) => {
            Change::Unchanged
        }
        _ => Change::Grown,
    };
    let is_in_buffer = files
        .last()
        .is_some_and(|file| file.name == TRANSCRIPT && file.offset == 0 && file.pieces.len() == 1);

    let version = match previous {
        Some(previous) if files.is_empty() => previous.clone(),
        _ => {
            let next_number = || {
                versions.iter().map(|version| version.number).max().unwrap_or(0).saturating_add(1)
            };
            let session_id: SessionId = source.id.parse()?;
            let manifest = Manifest {
                schema_version: SCHEMA_VERSION,
                session_id: session_id.clone(),
                agent: source.adapter.about().id.to_owned(),
                external_id: source.external_id.clone(),
                parent: source.parent.clone(),
                base: source.base.clone(),
                version: previous.map_or_else(next_number, |previous| previous.number),
                previous: previous.map(|previous| previous.head.clone()),
                files,
            };
            let record = staging.stage_record(
                |digest| ArchiveItem::Manifest(session_id, digest),
                &manifest,
                &mut buffers.compressor,
            )?;
            let version = Version::continued(previous.cloned(), record.item.digest(), manifest);
            staged.push(record);
            version
        }
    };
    if !staged.is_empty() {
        // A version that did not match, or a file that failed halfway, leaves pieces that no
        // manifest names.
        let files = versions.iter().chain([&version]).flat_map(|version| version.files.values());
        let named: HashSet<&Digest> =
            files.flat_map(|file| &file.pieces).map(|piece| &piece.digest).collect();
        staged.retain(|file| {
            file.item.folder() != Folder::Pieces || named.contains(file.item.digest())
        });
    }
    let mut files = staging.library.files(&version, &staged);
    if is_in_buffer && buffers.piece.len() as u64 == version.sizes().0 {
        files.transcript.bytes = Bytes::Memory(Shared(Arc::clone(&buffers.piece)));
    }
    Ok(Archived { change, version, files, staged, failures })
}

impl Archiver<'_> {
    /// What the files add to a version. `None` if one of the version's logs is not a prefix of the
    /// same file here.
    fn additions(
        &mut self,
        files: &Files,
        version: Option<&Version>,
        failures: &mut Vec<Error>,
    ) -> Result<Option<Vec<Addition>>> {
        let stored = |file: &SourceFile| version.and_then(|version| version.files.get(&file.name));
        let mut additions = Vec::new();
        failures.clear();
        // The transcript is last, so that a small one is still in the buffer when it is parsed.
        for file in files.companions.iter().chain([&files.transcript]) {
            let is_log =
                file.name == TRANSCRIPT || (file.name.ends_with(".jsonl") && file.is_on_disk());
            let addition = match self.addition(file, stored(file)) {
                Ok(None) if is_log => return Ok(None),
                // Titles and notes are rewritten in place. The old bytes stay with the older manifest.
                Ok(None) => self.addition(file, None),
                other => other,
            };
            match addition.map_err(|error| error.about(file.path.display())) {
                Err(error) if error.is_fatal() || file.name == TRANSCRIPT => return Err(error),
                Err(error) => failures.push(error),
                Ok(addition) => additions.extend(
                    addition.filter(|addition| needs_manifest(addition, file, stored(file))),
                ),
            }
        }
        Ok(Some(additions))
    }

    /// Stores what follows `stored` in a file. `None` if the file does not start with those bytes.
    fn addition(
        &mut self,
        file: &SourceFile,
        stored: Option<&StoredFile>,
    ) -> Result<Option<Addition>> {
        let mut reader = file.open()?;
        for piece in stored.iter().flat_map(|stored| &stored.pieces) {
            if self.read_piece(&mut reader, piece.size as usize)? != piece.digest {
                return Ok(None);
            }
            self.stage_piece(&piece.digest)?;
        }
        let mut pieces = Vec::new();
        // A short piece ends the file. If the agent has written more since, the next import reads
        // that.
        while pieces.last().is_none_or(|last: &Piece| last.size as usize == PIECE_BYTES) {
            let digest = self.read_piece(&mut reader, PIECE_BYTES)?;
            if self.buffers.piece.is_empty() {
                break;
            }
            self.stage_piece(&digest)?;
            pieces.push(Piece { digest, size: self.buffers.piece.len() as u32 });
        }
        let path = file.path.to_string_lossy().into_owned();
        Ok(Some(Addition {
            name: file.name.clone(),
            path,
            offset: stored.map_or(0, StoredFile::size),
            pieces,
        }))
    }

    /// Reads up to `size` bytes into the buffer, and returns their digest.
    fn read_piece(&mut self, reader: &mut dyn Read, size: usize) -> Result<Digest> {
        let buffer = Arc::make_mut(&mut self.buffers.piece);
        buffer.clear();
        buffer.reserve(PIECE_BYTES);
        reader.take(size as u64).read_to_end(buffer)?;
        Ok(Digest::of(buffer))
    }

    /// Stages the buffer, unless the archive has an intact copy. This is how a source repairs its
    /// damaged pieces.
    fn stage_piece(&mut self, digest: &Digest) -> Result<()> {
        let item = ArchiveItem::Piece(digest.clone());
        if self.staged.iter().all(|staged| staged.item != item)
            && self.staging.library.read(&item).is_err()
        {
            self.staged.push(self.staging.stage(
                item,
                &self.buffers.piece,
                &mut self.buffers.compressor,
            )?);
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
