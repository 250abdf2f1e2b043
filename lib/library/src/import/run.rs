//! Archiving and indexing the sources that have changed, in batches, on all cores.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use agents::Adapter;
use agents::extract;
use base::error::{Error, ErrorExt, Result};
use base::id::fingerprint;
use base::parallel;
use records::store::ImportReport;

use super::forks::with_deltas;
use super::source::{Imported, Outcome};
use super::space::Shortage;
use super::{Job, Progress, split_changed, stamp_all};
use crate::archive::append::{Buffers, Change};
use crate::archive::files::{ArchiveItem, Inventory, Tombstones, manifests_fingerprint};
use crate::archive::staging::{Staged, Staging};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::cache::index::Indexed;
use crate::cache::sources::{ImportResult, SourceStamp, SourceStamps};

/// Work is published this often, so that an interrupted import keeps most of it.
const BATCH_BYTES: u64 = 1 << 30;

const BATCH_SOURCES: usize = 1000;

/// A source this large may hold a huge line. Such sources are parsed one at a time, to bound memory.
pub(super) const LARGE_SOURCE_BYTES: u64 = 16 << 20;

fn is_large(job: &Job<'_>) -> bool {
    job.bytes() > LARGE_SOURCE_BYTES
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
    pub tombstones: Tombstones,
    /// Whether the catalog has an entry for every version in the archive.
    pub is_complete: bool,
    /// The archive's files, if this batch has had to list them.
    pub listing: OnceLock<Result<Inventory>>,
    pub shortage: Option<Shortage>,
    /// How many sources the disk had no room for.
    pub left_out: u64,
    pub catalog: Catalog,
    pub stamps: SourceStamps,
    pub report: ImportReport,
    /// The fingerprint of the id and version of what is new or has grown.
    pub stored: HashSet<u64>,
}

impl ImportRun<'_> {
    pub(crate) fn import_all(&mut self, mut waiting: Vec<Job<'_>>) -> Result<()> {
        while !waiting.is_empty() {
            let mut batch: Vec<Job<'_>> = waiting.drain(..batch_length(&waiting)).collect();
            // A large source that was deferred joins the other large ones.
            batch.sort_by_key(|job| !is_large(job));
            waiting.extend(self.import_batch(&batch)?);
        }
        Ok(())
    }

    /// If this job is a prompt history, imports its stand-ins for sessions whose transcript is
    /// gone.
    pub(crate) fn import_stand_ins(&mut self, history: Job<'_>) -> Result<()> {
        let failed = self.report.failed + self.left_out;
        match history.found.stand_ins() {
            None => return Ok(()),
            Some(Err(error)) => self.report_failures(vec![error]),
            Some(Ok(found)) => {
                self.import_all(split_changed(&stamp_all(&found), &self.stamps).0)?;
            }
        }
        // The history is read again next time, until all of its stand-ins are imported.
        if let Some(stamp) = history.stamp
            && self.report.failed + self.left_out > failed
        {
            self.stamps.remove(stamp);
        }
        Ok(())
    }

    /// Reads and publishes a batch, and returns the jobs that must wait for the next.
    fn import_batch<'j>(&mut self, jobs: &[Job<'j>]) -> Result<Vec<Job<'j>>> {
        let claimed = Mutex::new(HashSet::new());
        let known = self.catalog.trusted_by_owner(&self.catalog.entries);
        let read = |buffers: &mut Buffers, job: &Job<'_>| {
            let outcome = self.import_source(job, &claimed, &known, buffers);
            if !matches!(outcome, Ok(Outcome::Deferred)) {
                (self.observe)(Progress::Read(job.bytes()));
            }
            outcome
        };
        // One thread takes all the large sources, while the others go on with the rest.
        let shares: Vec<_> = jobs.chunk_by(|one, next| is_large(one) && is_large(next)).collect();
        let read_share = |buffers: &mut Buffers, share: &&[Job<'_>]| {
            share.iter().map(|job| read(buffers, job)).collect::<Vec<_>>()
        };
        let bytes = jobs.iter().map(Job::bytes).sum();
        let outcomes =
            self.staging.with_periodic_sync(bytes, || parallel::map(&shares, read_share));
        let (mut deferred, mut imported, mut fatal) = (Vec::new(), Vec::new(), None);
        for (job, outcome) in jobs.iter().zip(outcomes.into_iter().flatten()) {
            match outcome {
                Ok(Outcome::Deferred) => deferred.push(*job),
                Ok(Outcome::LeftOut) => self.left_out += 1,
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
        let sources: Vec<&Imported> = imported.iter().map(|(_, source)| source).collect();
        self.staging.publish(&with_deltas(&self.staging, &self.catalog, &sources)?)?;
        self.listing.take();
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

    /// Counts a source that is published, and enters it in the catalog.
    fn record_imported(&mut self, stamp: Option<SourceStamp>, source: Imported) -> Result<()> {
        let Imported {
            id, version, head, change, staged, indexed, was_whole, mut failures, ..
        } = source;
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
        let has_nothing = |entry: &&CatalogEntry| entry.has_unread_talk && entry.head == head;
        let unread_entry = entries.iter().find(has_nothing);
        if let Some(entry) = unread_entry {
            let why = extract::nothing_read(Path::new(&entry.session.source), &entry.session.agent);
            (self.observe)(Progress::Failure(Error::new(format!("{why}. Its bytes are kept"))));
        }
        match change {
            _ if unread_entry.is_some() => self.report.unread += 1,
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
        let known = self.catalog.indexed_manifests.remove(&fingerprint(&id));
        match known.or((change == Change::New).then_some(0)) {
            Some(known) if was_whole => {
                let is_manifest = |file: &&Staged| matches!(file.item, ArchiveItem::Manifest(..));
                let added = manifests_fingerprint(
                    staged.iter().filter(is_manifest).map(|file| file.item.digest()),
                );
                self.catalog.indexed_manifests.insert(fingerprint(&id), known.wrapping_add(added));
            }
            _ => self.is_complete = false,
        }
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
        let stamp = match self.staging.stamp_if_undisturbed() {
            Some(stamp) if self.is_complete => {
                self.catalog.stamp = stamp;
                library.complete(&mut self.catalog, &library.summary_digests(&self.tombstones)?);
                stamp
            }
            _ => {
                let inventory = library.inventory()?;
                library.reconcile(&mut self.catalog, &inventory);
                inventory.stamp
            }
        };
        let saved =
            library.save_catalog(&self.catalog).and_then(|()| self.stamps.save(library, stamp));
        if self.left_out == 0 {
            saved?;
        } else {
            // The lack of space is reported already, and the cache can be rebuilt.
            self.report.failed += self.left_out;
            (self.observe)(Progress::LeftOut);
        }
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
