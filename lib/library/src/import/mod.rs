//! Importing: deciding which sources have changed. `run` then archives and indexes them.

mod databases;
mod forks;
mod overlap;
mod run;
mod saved;
mod source;
mod space;

use std::collections::HashSet;
use std::sync::OnceLock;

use agents::Adapter;
use agents::discover::Found;
use base::error::{Error, Result};
use base::parallel;
use records::session::Session;
use records::store::ImportReport;

use crate::Library;
use crate::archive::staging::Staging;
use crate::cache::sources::{ImportResult, SourceStamp, SourceStamps};
use crate::import::databases::Databases;
use crate::import::run::ImportRun;
use crate::import::space::Shortage;

/// For fewer sources than this, a second thread saves no time.
const STAMPS_PER_THREAD: usize = 2000;

/// What an import reports as it goes, from any thread.
pub enum Progress {
    /// How many bytes of sources have changed.
    Planned(u64),
    /// They may need more bytes than are free. Those that do not fit will be left out.
    LowOnSpace {
        needed: u64,
        free: u64,
    },
    /// Some did not fit. They count as failed.
    LeftOut,
    Read(u64),
    /// A session is new or has grown, and is safe on disk.
    Stored(Box<Session>),
    /// Damaged input that was skipped. The rest of the source was read.
    Warning(String),
    Failure(Error),
}

#[derive(Clone, Copy)]
struct Job<'a> {
    found: &'a Found,
    stamp: Option<SourceStamp>,
}

impl Job<'_> {
    fn bytes(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.bytes)
    }
}

impl Library {
    /// Whether a session has been forgotten. It only lists a folder, so it is fast enough for a
    /// hook.
    pub fn is_forgotten(&self, session_id: &str) -> Result<bool> {
        Ok(self.tombstones()?.hides_session(session_id))
    }

    /// Archives what is new in these sources. It fails only if the library cannot be written.
    pub fn import(
        &self,
        found: &[Found],
        forced: Option<&'static dyn Adapter>,
        observe: &(dyn Fn(Progress) + Sync),
    ) -> Result<ImportReport> {
        let jobs = stamp_all(found);
        let stamps = SourceStamps::load(self);
        let (changed, report) = split_changed(&jobs, &stamps);
        if jobs.is_empty() || (changed.is_empty() && stamps.is_current(self)) {
            return Ok(report);
        }

        let staging = Staging::begin(self)?;
        let (mut stamps, mut catalog) =
            (SourceStamps::load(self), self.load_catalog().unwrap_or_default());
        // The archive has a manifest for each turn, so it is listed only if the cache is behind it.
        let mut stamp = self.stamp();
        if catalog.stamp != stamp || !stamps.is_current(self) {
            let inventory = self.inventory()?;
            stamp = inventory.stamp;
            stamps.drop_outdated(self, &inventory);
            if catalog.stamp != stamp {
                self.reconcile(&mut catalog, &inventory);
            }
        }
        let (mut waiting, mut report) = split_changed(&jobs, &stamps);
        drop((jobs, changed));
        let databases = Databases::open(&mut waiting, &mut report, observe);
        waiting.extend(databases.changed(&stamps, &mut report));
        let shortage = Shortage::expected(self, &waiting, &catalog);
        if let Some(Shortage { needed, free, .. }) = shortage {
            observe(Progress::LowOnSpace { needed, free });
        }
        observe(Progress::Planned(waiting.iter().map(Job::bytes).sum()));
        let mut run = ImportRun {
            staging,
            forced,
            observe,
            tombstones: self.tombstones()?,
            is_complete: catalog.stamp == stamp,
            listing: OnceLock::new(),
            shortage,
            left_out: 0,
            catalog,
            stamps,
            report,
            stored: HashSet::new(),
        };
        // The largest go first, so that no core is still working on a large one when the others are
        // done.
        waiting.sort_by_key(|job| std::cmp::Reverse(job.bytes()));
        // A source that only stands in for a session is not needed if another has that session.
        let (lesser, others) = waiting.iter().partition(|job| job.found.is_stand_in());
        run.import_all(others)?;
        run.import_all(lesser)?;
        databases.record(&mut run.stamps);
        // Stand-ins come last, when it is known which sessions have a transcript.
        for job in waiting {
            run.import_stand_ins(job)?;
        }
        databases.mark_deleted(&mut run.catalog);
        run.finish()
    }
}

fn stamp_all(found: &[Found]) -> Vec<Job<'_>> {
    let stamps = parallel::map_in_shares(found, STAMPS_PER_THREAD, SourceStamp::of);
    found.iter().zip(stamps).map(|(found, stamp)| Job { found, stamp }).collect()
}

/// The sources that have to be read, and the counts of the others.
fn split_changed<'a>(jobs: &[Job<'a>], stamps: &SourceStamps) -> (Vec<Job<'a>>, ImportReport) {
    let (mut changed, mut report) = (Vec::new(), ImportReport::default());
    for job in jobs {
        match job.stamp.and_then(|stamp| stamps.result(stamp)) {
            Some(ImportResult::Stored(_)) => report.unchanged += 1,
            Some(ImportResult::Holds(sessions)) => report.unchanged += u64::from(sessions),
            Some(ImportResult::Skipped) => report.skipped += 1,
            Some(ImportResult::Ignored) if !job.found.is_named => {}
            _ => changed.push(*job),
        }
    }
    (changed, report)
}
