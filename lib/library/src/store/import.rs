//! An import: archiving and indexing every source that has changed, on all cores.

use std::collections::HashSet;
use std::sync::Mutex;

use agents::discover::Found;
use agents::extract::Source;
use agents::{Adapter, events};
use base::error::{Error, ErrorExt, Result};
use base::id::fingerprint;
use base::parallel;
use records::session::Session;
use records::store::ImportReport;

use super::Library;
use super::archive::{Archived, Buffers, Change, archive};
use super::catalog::{Catalog, CatalogEntry};
use super::index::Indexed;
use super::shelf::{Inventory, Shelf};
use super::staging::{Staged, Staging};
use super::stamps::{Fate, Stamp, Stamps};

/// Work is published this often, so that an interrupted import keeps most of it.
const BATCH_BYTES: u64 = 1 << 30;
const BATCH_SOURCES: usize = 1000;
/// For fewer sources than this, a second thread saves no time.
const STAMPS_AT_ONCE: usize = 2000;
/// A source this large may hold a huge line. Such sources are parsed one at a time, to bound memory.
const LARGE_SOURCE: u64 = 16 << 20;

/// What an import reports as it goes, from any thread.
pub enum Progress {
    /// How many bytes of sources have changed.
    Planned(u64),
    Read(u64),
    /// A session is new or has grown, and is safe on disk.
    Stored(Box<Session>),
    /// Damage that was read around.
    Warning(String),
    Failure(Error),
}

#[derive(Clone, Copy)]
struct Job<'a> {
    found: &'a Found,
    stamp: Option<Stamp>,
}

impl Job<'_> {
    fn bytes(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.bytes)
    }
}

enum Outcome {
    Passed(Fate),
    /// Another file of the same session is in this batch, and has to be published first.
    Deferred,
    Kept(Box<Kept>),
}

struct Kept {
    id: String,
    version: u32,
    head: String,
    change: Change,
    staged: Vec<Staged>,
    /// `None` if the catalog's entries still hold.
    indexed: Option<Indexed>,
    /// Whether all its manifests could be read. If not, its other entries are in doubt too.
    was_whole: bool,
    failures: Vec<Error>,
}

impl Library {
    /// Whether a session must stay out. It opens no file, so a hook can afford to ask.
    pub fn is_forgotten(&self, session_id: &str) -> Result<bool> {
        Ok(self.list(Shelf::Tombstones)?.iter().any(|item| item.session_id == session_id))
    }

    /// Keeps what is new in these sources. It fails only if the library cannot be written.
    pub fn import(
        &self,
        found: &[Found],
        forced: Option<&'static dyn Adapter>,
        observe: &(dyn Fn(Progress) + Sync),
    ) -> Result<ImportReport> {
        let jobs = jobs_for(found);
        let stamps = Stamps::load(self);
        let (changed, report) = sift(&jobs, &stamps);
        if jobs.is_empty() || (changed.is_empty() && stamps.is_current(self)) {
            return Ok(report);
        }

        let staging = Staging::begin(self)?;
        let (mut stamps, inventory) = (Stamps::load(self), self.inventory()?);
        stamps.revise(self, &inventory);
        let (mut waiting, report) = sift(&jobs, &stamps);
        drop((jobs, changed));
        observe(Progress::Planned(waiting.iter().map(Job::bytes).sum()));
        let mut catalog = self.load_catalog().unwrap_or_default();
        if catalog.stamp != inventory.stamp {
            self.reconcile(&mut catalog, &inventory);
        }
        let mut run = Run {
            staging,
            forced,
            observe,
            inventory,
            catalog,
            stamps,
            report,
            stored: HashSet::new(),
        };
        // The largest first, so that no core is left alone with one at the end.
        waiting.sort_by_key(|job| std::cmp::Reverse(job.bytes()));
        run.all(waiting.clone())?;
        // These come last, when it is known which sessions have a transcript.
        for job in waiting {
            run.stand_ins(job)?;
        }
        run.finish()
    }
}

fn jobs_for(found: &[Found]) -> Vec<Job<'_>> {
    let shares: Vec<&[Found]> = found.chunks(STAMPS_AT_ONCE).collect();
    let stamp = |(): &mut (), share: &&[Found]| share.iter().map(Stamp::of).collect::<Vec<_>>();
    let stamps = parallel::map(&shares, stamp).into_iter().flatten();
    found.iter().zip(stamps).map(|(found, stamp)| Job { found, stamp }).collect()
}

/// The sources that have to be read, and the counts of the others.
fn sift<'a>(jobs: &[Job<'a>], stamps: &Stamps) -> (Vec<Job<'a>>, ImportReport) {
    let (mut changed, mut report) = (Vec::new(), ImportReport::default());
    for job in jobs {
        match job.stamp.and_then(|stamp| stamps.fate(stamp)) {
            Some(Fate::Stored(_)) => report.unchanged += 1,
            Some(Fate::Skipped) => report.skipped += 1,
            Some(Fate::Ignored) if !job.found.is_named => {}
            _ => changed.push(*job),
        }
    }
    (changed, report)
}

fn batch_length(waiting: &[Job<'_>]) -> usize {
    let totals = waiting.iter().take(BATCH_SOURCES).scan(0, |total, job| {
        *total += job.bytes();
        Some(*total)
    });
    totals.take_while(|&total| total <= BATCH_BYTES).count().max(1)
}

struct Run<'a> {
    staging: Staging<'a>,
    forced: Option<&'static dyn Adapter>,
    observe: &'a (dyn Fn(Progress) + Sync),
    inventory: Inventory,
    catalog: Catalog,
    stamps: Stamps,
    report: ImportReport,
    /// The fingerprint of the id and version of what is new or has grown.
    stored: HashSet<u64>,
}

impl Run<'_> {
    fn all(&mut self, mut waiting: Vec<Job<'_>>) -> Result<()> {
        while !waiting.is_empty() {
            let batch: Vec<Job<'_>> = waiting.drain(..batch_length(&waiting)).collect();
            waiting.extend(self.batch(&batch)?);
        }
        Ok(())
    }

    /// Keeps what a prompt history knows of sessions that are gone, if this job is one.
    fn stand_ins(&mut self, history: Job<'_>) -> Result<()> {
        let failed = self.report.failed;
        match history.found.stand_ins() {
            None => return Ok(()),
            Some(Err(error)) => self.fail(vec![error]),
            Some(Ok(found)) => {
                self.all(sift(&jobs_for(&found), &self.stamps).0)?;
            }
        }
        // It is read again until all of it has been kept.
        match history.stamp {
            Some(stamp) if self.report.failed > failed => self.stamps.remove(stamp),
            _ => {}
        }
        Ok(())
    }

    /// Reads and publishes a batch, and returns the jobs that must wait for the next.
    fn batch<'j>(&mut self, jobs: &[Job<'j>]) -> Result<Vec<Job<'j>>> {
        let (claimed, large) = (Mutex::new(HashSet::new()), Mutex::new(()));
        let read = |buffers: &mut Buffers, job: &Job<'_>| {
            let _turn = (job.bytes() > LARGE_SOURCE).then(|| large.lock());
            let outcome = self.read(job, &claimed, buffers);
            if !matches!(outcome, Ok(Outcome::Deferred)) {
                (self.observe)(Progress::Read(job.bytes()));
            }
            outcome
        };
        let bytes = jobs.iter().map(Job::bytes).sum();
        let outcomes = self.staging.while_draining(bytes, || parallel::map(jobs, read));
        let (mut deferred, mut kept, mut fatal) = (Vec::new(), Vec::new(), None);
        for (job, outcome) in jobs.iter().zip(outcomes) {
            match outcome {
                Ok(Outcome::Deferred) => deferred.push(*job),
                Ok(Outcome::Kept(source)) => kept.push((job.stamp, *source)),
                Ok(Outcome::Passed(fate)) => {
                    self.report.skipped += u64::from(fate == Fate::Skipped);
                    self.report.unchanged += u64::from(matches!(fate, Fate::Stored(_)));
                    // With `--adapter`, a file in another format is passed over for this run only.
                    job.stamp
                        .filter(|_| self.forced.is_none())
                        .inspect(|&stamp| self.stamps.record(stamp, fate));
                }
                Err(error) if error.is_fatal() => fatal = Some(error),
                Err(error) => self.fail(vec![error]),
            }
        }
        let staged: Vec<Staged> =
            kept.iter_mut().flat_map(|(_, source)| source.staged.drain(..)).collect();
        self.staging.publish(&staged)?;
        for manifest in
            staged.into_iter().map(|file| file.item).filter(|item| item.shelf == Shelf::Manifests)
        {
            let digests = self.inventory.manifests.entry(manifest.session_id).or_default();
            if let Err(place) = digests.binary_search(&manifest.digest) {
                digests.insert(place, manifest.digest);
            }
        }
        let reread: HashSet<(&str, u32)> = kept
            .iter()
            .filter(|(_, it)| it.indexed.is_some())
            .map(|(_, it)| (it.id.as_str(), it.version))
            .collect();
        self.catalog
            .entries
            .retain(|entry| !reread.contains(&(entry.owner(), entry.session.version)));
        for (stamp, source) in kept {
            fatal = self.account(stamp, source).err().or(fatal);
        }
        // The next batch looks sessions up in it.
        self.catalog.settle(&self.staging.library.redactor);
        fatal.map_or(Ok(deferred), Err)
    }

    fn read(
        &self,
        job: &Job<'_>,
        claimed: &Mutex<HashSet<String>>,
        buffers: &mut Buffers,
    ) -> Result<Outcome> {
        let library = self.staging.library;
        let Some(source) = Source::identify(job.found, self.forced)? else {
            return Ok(Outcome::Passed(Fate::Ignored));
        };
        let is_forgotten = source
            .parent
            .iter()
            .chain([&source.id])
            .any(|id| self.inventory.forgotten.contains(id));
        let folder_name = || job.found.path().parent()?.file_name()?.to_str();
        if is_forgotten
            || source
                .cwd
                .as_deref()
                .or_else(folder_name)
                .is_some_and(|folder| library.config.skips(folder))
        {
            return Ok(Outcome::Passed(Fate::Skipped));
        }
        let has_transcript = || {
            self.catalog.get(&source.id).is_some_and(|it| !agents::is_stand_in_session(&it.session))
        };
        if job.found.is_stand_in() && has_transcript() {
            return Ok(Outcome::Passed(Fate::Ignored));
        }
        if !claimed.lock().is_ok_and(|mut ids| ids.insert(source.id.clone())) {
            return Ok(Outcome::Deferred);
        }
        if source.adapter.about().id == events::ID
            && source.files.companions.is_empty()
            && let Some(origin) = library.origin_of(&source, &self.catalog)?
        {
            return Ok(Outcome::Passed(Fate::Stored(fingerprint(&origin.head))));
        }
        let digests = self.inventory.manifests.get(&source.id).map_or(&[][..], Vec::as_slice);
        let (mut versions, mut faults) = library.versions(&source.id, digests);
        let was_whole = faults.is_empty();
        if !was_whole {
            self.staging.mend_manifests(&source.id, digests)?;
            (versions, faults) = library.versions(&source.id, digests);
        }
        faults.iter().for_each(|fault| (self.observe)(Progress::Warning(fault.to_string())));
        let Archived { change, version, files, staged, failures } =
            archive(&self.staging, &source, &versions, buffers)?;
        let indexed =
            (!staged.is_empty()).then(|| library.index(&version, files, &mut buffers.packer));
        let (id, head) = (source.id, version.head().to_owned());
        Ok(Outcome::Kept(Box::new(Kept {
            id,
            version: version.number,
            head,
            change,
            staged,
            indexed,
            was_whole,
            failures,
        })))
    }

    /// Counts a source that is published, and enters it in the catalog.
    fn account(&mut self, stamp: Option<Stamp>, source: Kept) -> Result<()> {
        let Kept { id, version, head, change, indexed, was_whole, mut failures, .. } = source;
        let Indexed { entries, warnings, failures: unread } = indexed.unwrap_or_default();
        if let Some(fatal) = unread.iter().find(|error| error.is_fatal()) {
            return Err(fatal.clone());
        }
        // A companion that could not be read is tried again next time.
        stamp
            .filter(|_| failures.is_empty())
            .inspect(|&stamp| self.stamps.record(stamp, Fate::Stored(fingerprint(&head))));
        match change {
            Change::New => self.report.new += 1,
            Change::Grown => self.report.grown += 1,
            Change::Unchanged => self.report.unchanged += 1,
        }
        self.report.damaged += u64::from(!warnings.is_empty());
        warnings.into_iter().map(Progress::Warning).for_each(self.observe);
        failures.extend(unread);
        self.fail(failures);
        self.catalog.entries.extend(entries);
        // A session that was damaged is left to `reconcile`, which reads all its versions again.
        let was_reflected =
            change == Change::New || self.catalog.made_from.contains_key(&fingerprint(&id));
        match self.inventory.manifests.get(&id) {
            Some(digests) if was_whole && was_reflected => {
                self.catalog.made_from.insert(fingerprint(&id), fingerprint(digests))
            }
            _ => self.catalog.made_from.remove(&fingerprint(&id)),
        };
        if change != Change::Unchanged {
            self.stored.insert(fingerprint((&id, version)));
        }
        Ok(())
    }

    fn fail(&mut self, failures: Vec<Error>) {
        self.report.failed += u64::from(!failures.is_empty());
        failures.into_iter().map(Progress::Failure).for_each(self.observe);
    }

    fn finish(mut self) -> Result<ImportReport> {
        let library = self.staging.library;
        // The old one goes first: with many sessions, each is megabytes.
        self.inventory = Inventory::default();
        self.inventory = library.inventory()?;
        library.reconcile(&mut self.catalog, &self.inventory);
        library.save_catalog(&self.catalog)?;
        self.stamps.save(library, self.inventory.stamp)?;
        // A slow reader of the records must not hold up other writers.
        drop(self.staging);
        let is_stored = |it: &&CatalogEntry| {
            self.stored.contains(&fingerprint((&it.session.id, it.session.version)))
        };
        for entry in self.catalog.entries.iter().filter(is_stored) {
            (self.observe)(Progress::Stored(Box::new(entry.record())));
        }
        Ok(self.report)
    }
}
