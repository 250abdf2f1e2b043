//! Archiving and indexing the sources that have changed, in batches, on all cores.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use agents::extract::Source;
use agents::{Adapter, events};
use base::error::{Error, ErrorExt, Result};
use base::id::{Digest, SessionId, fingerprint};
use base::parallel;
use records::store::ImportReport;

use super::{Job, Progress, split_changed, stamp_all};
use crate::archive::append::{Archived, Buffers, Change, Stored, archive};
use crate::archive::compare::Match;
use crate::archive::files::{ArchiveItem, Inventory};
use crate::archive::manifest::Version;
use crate::archive::staging::{Staged, Staging};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::cache::index::Indexed;
use crate::cache::sources::{ImportResult, SourceStamp, SourceStamps};
use crate::cache::versions::Versions;

/// Work is published this often, so that an interrupted import keeps most of it.
const BATCH_BYTES: u64 = 1 << 30;

const BATCH_SOURCES: usize = 1000;

/// A source this large may hold a huge line. Such sources are parsed one at a time, to bound memory.
const LARGE_SOURCE_BYTES: u64 = 16 << 20;

enum Outcome {
    NotImported(ImportResult),
    /// Another file of the same session is in this batch, and has to be published first.
    Deferred,
    Imported(Box<Imported>),
}

struct Imported {
    id: SessionId,
    version: u32,
    head: Digest,
    change: Change,
    staged: Vec<Staged>,
    /// `None` if the catalog's entries are still correct.
    indexed: Option<Indexed>,
    /// Whether all its manifests could be read. If not, the entries of its other versions may be
    /// wrong too.
    was_whole: bool,
    failures: Vec<Error>,
}

fn batch_length(waiting: &[Job<'_>]) -> usize {
    let totals = waiting.iter().take(BATCH_SOURCES).scan(0, |total, job| {
        *total += job.bytes();
        Some(*total)
    });
    totals.take_while(|&total| total <= BATCH_BYTES).count().max(1)
}

pub(super) struct ImportRun<'a> {
    pub staging: Staging<'a>,
    pub forced: Option<&'static dyn Adapter>,
    pub observe: &'a (dyn Fn(Progress) + Sync),
    pub inventory: Inventory,
    pub catalog: Catalog,
    pub stamps: SourceStamps,
    pub report: ImportReport,
    /// The fingerprint of the id and version of what is new or has grown.
    pub stored: HashSet<u64>,
}

impl ImportRun<'_> {
    pub(crate) fn import_all(&mut self, mut waiting: Vec<Job<'_>>) -> Result<()> {
        while !waiting.is_empty() {
            let batch: Vec<Job<'_>> = waiting.drain(..batch_length(&waiting)).collect();
            waiting.extend(self.import_batch(&batch)?);
        }
        Ok(())
    }

    /// If this job is a prompt history, imports its stand-ins for sessions whose transcript is
    /// gone.
    pub(crate) fn import_stand_ins(&mut self, history: Job<'_>) -> Result<()> {
        let failed = self.report.failed;
        match history.found.stand_ins() {
            None => return Ok(()),
            Some(Err(error)) => self.report_failures(vec![error]),
            Some(Ok(found)) => {
                self.import_all(split_changed(&stamp_all(&found), &self.stamps).0)?;
            }
        }
        // The history is read again next time, until all of its stand-ins are imported.
        if let Some(stamp) = history.stamp
            && self.report.failed > failed
        {
            self.stamps.remove(stamp);
        }
        Ok(())
    }

    /// Reads and publishes a batch, and returns the jobs that must wait for the next.
    fn import_batch<'j>(&mut self, jobs: &[Job<'j>]) -> Result<Vec<Job<'j>>> {
        let (claimed, large) = (Mutex::new(HashSet::new()), Mutex::new(()));
        let known = self.catalog.trusted_by_owner(&self.catalog.entries);
        let read = |buffers: &mut Buffers, job: &Job<'_>| {
            let _one_at_a_time =
                if job.bytes() > LARGE_SOURCE_BYTES { Some(large.lock()) } else { None };
            let outcome = self.import_source(job, &claimed, &known, buffers);
            if !matches!(outcome, Ok(Outcome::Deferred)) {
                (self.observe)(Progress::Read(job.bytes()));
            }
            outcome
        };
        let bytes = jobs.iter().map(Job::bytes).sum();
        let outcomes = self.staging.with_periodic_sync(bytes, || parallel::map(jobs, read));
        let (mut deferred, mut imported, mut fatal) = (Vec::new(), Vec::new(), None);
        for (job, outcome) in jobs.iter().zip(outcomes) {
            match outcome {
                Ok(Outcome::Deferred) => deferred.push(*job),
                Ok(Outcome::Imported(source)) => imported.push((job.stamp, *source)),
                Ok(Outcome::NotImported(result)) => {
                    self.report.skipped += u64::from(result == ImportResult::Skipped);
                    self.report.unchanged += u64::from(matches!(result, ImportResult::Stored(_)));
                    // With `--adapter`, a file in another format is ignored for this run only.
                    if let Some(stamp) = job.stamp
                        && self.forced.is_none()
                    {
                        self.stamps.record(stamp, result);
                    }
                }
                Err(error) if error.is_fatal() => fatal = Some(error),
                Err(error) => self.report_failures(vec![error]),
            }
        }
        let staged: Vec<Staged> =
            imported.iter_mut().flat_map(|(_, source)| source.staged.drain(..)).collect();
        self.staging.publish(&staged)?;
        for file in staged {
            let ArchiveItem::Manifest(session, digest) = file.item else { continue };
            let digests = self.inventory.manifests.entry(session).or_default();
            if let Err(place) = digests.binary_search(&digest) {
                digests.insert(place, digest);
            }
        }
        let reread: HashSet<&str> = imported
            .iter()
            .filter(|(_, source)| source.indexed.is_some())
            .map(|(_, source)| source.id.as_str())
            .collect();
        self.catalog.entries.retain(|entry| !reread.contains(entry.owner()));
        for (stamp, source) in imported {
            fatal = self.record_imported(stamp, source).err().or(fatal);
        }
        // The next batch looks sessions up in the catalog.
        self.catalog.update_derived_fields(&self.staging.library.redactor);
        fatal.map_or(Ok(deferred), Err)
    }

    fn import_source(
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
        let tombstones = &self.inventory.tombstones;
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
        let (library, tombstones) = (self.staging.library, &self.inventory.tombstones);
        let id: SessionId = source.id.parse()?;
        let digests = self.inventory.manifests.get(&id).map_or(&[][..], Vec::as_slice);
        let (mut versions, mut faults) = library.versions(&id, digests, tombstones);
        let was_whole = faults.is_empty();
        if !was_whole {
            self.staging.repair_manifests(&id, digests)?;
            (versions, faults) = library.versions(&id, digests, tombstones);
        }
        faults.iter().for_each(|fault| (self.observe)(Progress::Warning(fault.to_string())));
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
            let files_of = |of: &Version| {
                if of.head == version.head { files.clone() } else { library.files(of, &staged) }
            };
            // Entries that were made from damaged files are of no use.
            let known = if was_whole && change != Change::Unchanged { known } else { &[] };
            let versions = Versions { all: &versions, known, files: &files_of };
            Some(library.index_versions(&versions, &mut buffers.compressor))
        };

        Ok(Outcome::Imported(Box::new(Imported {
            id,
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
        for erased in library.erased_versions(&self.inventory.tombstones, id, highest) {
            match library.compare_erased(&erased, &source.files)? {
                Match::Whole => return Ok(Some(erased.version)),
                Match::Prefix if is_rival => return Ok(Some(erased.version)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Counts a source that is published, and enters it in the catalog.
    fn record_imported(&mut self, stamp: Option<SourceStamp>, source: Imported) -> Result<()> {
        let Imported { id, version, head, change, indexed, was_whole, mut failures, .. } = source;
        let Indexed { entries, warnings, failures: unread } = indexed.unwrap_or_default();
        if let Some(fatal) = unread.iter().find(|error| error.is_fatal()) {
            return Err(fatal.clone());
        }
        // A companion that could not be read is tried again next time.
        if let Some(stamp) = stamp
            && failures.is_empty()
        {
            self.stamps.record(stamp, ImportResult::Stored(fingerprint(&head)));
        }
        match change {
            Change::New => self.report.new += 1,
            Change::Grown => self.report.grown += 1,
            Change::Unchanged => self.report.unchanged += 1,
        }
        self.report.damaged += u64::from(!warnings.is_empty());
        warnings.into_iter().map(Progress::Warning).for_each(self.observe);
        failures.extend(unread);
        self.report_failures(failures);
        self.catalog.entries.extend(entries);
        // A session that was damaged is left to `reconcile`, which reads all its versions again.
        let was_indexed =
            change == Change::New || self.catalog.indexed_manifests.contains_key(&fingerprint(&id));
        match self.inventory.manifests.get(&id) {
            Some(digests) if was_whole && was_indexed => {
                self.catalog.indexed_manifests.insert(fingerprint(&id), fingerprint(digests))
            }
            _ => self.catalog.indexed_manifests.remove(&fingerprint(&id)),
        };
        if change != Change::Unchanged {
            self.stored.insert(fingerprint((&id, version)));
        }
        Ok(())
    }

    fn report_failures(&mut self, failures: Vec<Error>) {
        self.report.failed += u64::from(!failures.is_empty());
        failures.into_iter().map(Progress::Failure).for_each(self.observe);
    }

    pub fn finish(mut self) -> Result<ImportReport> {
        let library = self.staging.library;
        // The old inventory is freed first, because with many sessions each takes megabytes.
        self.inventory = Inventory::default();
        self.inventory = library.inventory()?;
        library.reconcile(&mut self.catalog, &self.inventory);
        library.save_catalog(&self.catalog)?;
        self.stamps.save(library, self.inventory.stamp)?;
        // A slow reader of the records must not hold up other writers.
        drop(self.staging);
        let is_stored = |entry: &&CatalogEntry| {
            self.stored.contains(&fingerprint((&entry.session.id, entry.session.version)))
        };
        for entry in self.catalog.entries.iter().filter(is_stored) {
            (self.observe)(Progress::Stored(Box::new(entry.record())));
        }
        Ok(self.report)
    }
}
