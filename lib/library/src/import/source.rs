//! Archiving and indexing one source.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use agents::events;
use agents::extract::Source;
use agents::source::TRANSCRIPT;
use base::error::{Error, Result};
use base::id::{Digest, SessionId, fingerprint};

use super::run::{ImportRun, LARGE_SOURCE_BYTES};
use super::{Job, Progress};
use crate::archive::append::{Archived, Buffers, Change, Stored, archive};
use crate::archive::compare::Match;
use crate::archive::manifest::{Addition, Piece, Version};
use crate::archive::staging::Staged;
use crate::cache::entry::CatalogEntry;
use crate::cache::index::Indexed;
use crate::cache::sources::ImportResult;
use crate::cache::versions::Versions;

pub(super) enum Outcome {
    NotImported(ImportResult),
    /// Another file of the same session is in this batch, and has to be published first.
    Deferred,
    /// The disk is too full for it.
    LeftOut,
    Imported(Box<Imported>),
}

pub(super) struct Imported {
    pub id: SessionId,
    pub version: u32,
    pub head: Digest,
    pub change: Change,
    pub staged: Vec<Staged>,
    /// The pieces that the transcript gained, if they are most of it, as when a fork is first seen.
    pub new_transcript: Vec<Piece>,
    /// `None` if the catalog's entries are still correct.
    pub indexed: Option<Indexed>,
    /// Whether all its manifests could be read. If not, the entries of its other versions may be
    /// wrong too.
    pub was_whole: bool,
    pub failures: Vec<Error>,
}

impl Imported {
    /// The entry of the version that was archived, if it was indexed.
    pub fn entry(&self) -> Option<&CatalogEntry> {
        let mut entries = self.indexed.iter().flat_map(|indexed| &indexed.entries);
        entries.find(|entry| entry.head == self.head && entry.part.is_none())
    }
}

impl ImportRun<'_> {
    pub(super) fn import_source(
        &self,
        job: &Job<'_>,
        claimed: &Mutex<HashSet<String>>,
        known: &HashMap<&str, Vec<&CatalogEntry>>,
        buffers: &mut Buffers,
    ) -> Result<Outcome> {
        let library = self.staging.library;
        let Some(mut source) = Source::identify(job.found, self.forced)? else {
            return Ok(Outcome::NotImported(ImportResult::Ignored));
        };
        let tombstones = &self.tombstones;
        if source.adapter.is_generic() && source.external_id.is_none() {
            if library.is_forgotten_at_path(&source.files, tombstones)? {
                return Ok(Outcome::NotImported(ImportResult::Skipped));
            }
            if let Some(earlier) = library.earlier_state(&source, &self.catalog) {
                source.id.clone_from(&earlier.session.id);
            }
        }
        let is_forgotten =
            source.parent.iter().chain([&source.id]).any(|id| tombstones.hides_session(id));
        let folder_name = || job.found.path().parent()?.file_name()?.to_str();
        if is_forgotten
            || source
                .cwd
                .as_deref()
                .or_else(folder_name)
                .is_some_and(|folder| library.config.skips(folder))
        {
            return Ok(Outcome::NotImported(ImportResult::Skipped));
        }
        let has_transcript = || {
            self.catalog
                .get(&source.id)
                .is_some_and(|entry| !agents::is_stand_in_session(&entry.session))
        };
        if job.found.is_stand_in() && has_transcript() {
            return Ok(Outcome::NotImported(ImportResult::Ignored));
        }
        if !claimed.lock().is_ok_and(|mut ids| ids.insert(source.id.clone())) {
            return Ok(Outcome::Deferred);
        }
        if source.adapter.about().id == events::ID
            && source.files.companions.is_empty()
            && let Some(origin) = library.origin_of(&source, &self.catalog)?
        {
            return Ok(Outcome::NotImported(ImportResult::Stored(fingerprint(&origin.head))));
        }
        if self.shortage.as_ref().is_some_and(|shortage| !shortage.has_room_for(library, job)) {
            return Ok(Outcome::LeftOut);
        }
        let known = known.get(source.id.as_str()).map_or(&[][..], Vec::as_slice);
        self.store(job, &source, known, buffers)
    }

    /// Archives and indexes a source. `known` is its session's entries so far.
    fn store(
        &self,
        job: &Job<'_>,
        source: &Source,
        known: &[&CatalogEntry],
        buffers: &mut Buffers,
    ) -> Result<Outcome> {
        let (library, tombstones) = (self.staging.library, &self.tombstones);
        let id: SessionId = source.id.parse()?;
        let (mut versions, was_whole) = self.stored_versions(&id, known)?;
        // Reading every piece of a large session back would take longer than the rest of its import.
        let repairs = job.bytes() <= LARGE_SOURCE_BYTES
            || job.stamp.is_none_or(|stamp| !self.stamps.knows(stamp));
        let stored = Stored { versions: &versions, tombstones, repairs };
        let Archived { change, version, files, staged, failures } =
            archive(&self.staging, source, &stored, buffers)?;
        if change != Change::Unchanged
            && let Some(number) = self.forgotten_version_in(source, &version, &versions)?
        {
            (self.observe)(Progress::Warning(format!(
                "{}: not imported, because it holds the forgotten version {}@{number}",
                job.found.path().display(),
                id.short()
            )));
            return Ok(Outcome::NotImported(ImportResult::Skipped));
        }
        let indexed = if staged.is_empty() {
            None
        } else {
            versions.retain(|other| other.number != version.number);
            versions.push(version.clone());
            // Entries that were made from damaged files are of no use.
            let known = if was_whole && change != Change::Unchanged { known } else { &[] };
            let versions = Versions {
                all: &versions,
                known,
                staged: &staged,
                fresh: Some((&version.head, &files)),
            };
            Some(library.index_versions(&versions, &mut buffers.compressor))
        };

        let is_most = |file: &&Addition| {
            change != Change::Unchanged
                && file.name == TRANSCRIPT
                && file.offset < version.sizes().0 / 2
        };
        let added = version.latest.files.iter().find(is_most);
        Ok(Outcome::Imported(Box::new(Imported {
            id,
            new_transcript: added.map(|file| file.pieces.clone()).unwrap_or_default(),
            version: version.number,
            head: version.head,
            change,
            staged,
            indexed,
            was_whole,
            failures,
        })))
    }

    /// The forgotten version whose bytes the source would bring back as `version`.
    fn forgotten_version_in(
        &self,
        source: &Source,
        version: &Version,
        stored: &[Version],
    ) -> Result<Option<u32>> {
        let (library, id) = (self.staging.library, &version.latest.session_id);
        let highest = stored.iter().map(|other| other.number).fold(version.number, u32::max);
        // A stale copy may hold the secret too. With no other version, it is rather the scrubbed file.
        let is_rival = version.chain.len() == 1 && !stored.is_empty();
        for erased in library.erased_versions(&self.tombstones, id, highest) {
            match library.compare_erased(&erased, &source.files)? {
                Match::Whole => return Ok(Some(erased.version)),
                Match::Prefix if is_rival => return Ok(Some(erased.version)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// A session's versions, and whether all its manifests could be read without a repair.
    fn stored_versions(
        &self,
        id: &SessionId,
        known: &[&CatalogEntry],
    ) -> Result<(Vec<Version>, bool)> {
        let library = self.staging.library;
        if self.is_complete || !known.is_empty() {
            let own = known.iter().filter(|entry| entry.part.is_none());
            let heads: Vec<Digest> = own.map(|entry| entry.head.clone()).collect();
            let (versions, faults) = library.versions(id, &heads, &self.tombstones);
            if faults.is_empty() {
                return Ok((versions, true));
            }
        }
        let listing =
            self.listing.get_or_init(|| library.inventory()).as_ref().map_err(Error::clone)?;
        let digests = listing.manifests.get(id).map_or(&[][..], Vec::as_slice);
        let (versions, faults) = library.versions(id, digests, &self.tombstones);
        if faults.is_empty() {
            return Ok((versions, true));
        }
        self.staging.repair_manifests(id, digests)?;
        let (versions, faults) = library.versions(id, digests, &self.tombstones);
        faults.iter().for_each(|fault| (self.observe)(Progress::Warning(fault.to_string())));
        Ok((versions, false))
    }
}
