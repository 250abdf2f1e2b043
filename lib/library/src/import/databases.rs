//! The sessions in other programs' databases.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use agents::discover::Found;
use records::store::ImportReport;

use super::{Job, Progress, split_changed, stamp_all};
use crate::cache::catalog::Catalog;
use crate::cache::sources::{ImportResult, SourceStamp, SourceStamps};

/// The databases whose files have changed.
pub(super) struct Databases(Vec<Listed>);

/// A database, with all of its sessions.
struct Listed {
    path: PathBuf,
    stamp: Option<SourceStamp>,
    sessions: Vec<Found>,
}

impl Databases {
    /// Takes the databases out of `waiting`, and lists them.
    pub(super) fn open(
        waiting: &mut Vec<Job<'_>>,
        report: &mut ImportReport,
        observe: &dyn Fn(Progress),
    ) -> Self {
        let mut databases = Vec::new();
        for job in waiting.extract_if(.., |job| job.found.is_database()) {
            match job.found.clone().into_sessions() {
                Ok(sessions) => {
                    let path = job.found.path().to_owned();
                    databases.push(Listed { path, stamp: job.stamp, sessions });
                }
                Err(why) => {
                    report.failed += 1;
                    observe(Progress::Failure(why));
                }
            }
        }
        Self(databases)
    }

    /// The sessions whose rows have changed. The others are counted.
    pub(super) fn changed(&self, stamps: &SourceStamps, report: &mut ImportReport) -> Vec<Job<'_>> {
        let jobs: Vec<_> = self.0.iter().flat_map(|listed| stamp_all(&listed.sessions)).collect();
        let (changed, others) = split_changed(&jobs, stamps);
        report.unchanged += others.unchanged;
        report.skipped += others.skipped;
        changed
    }

    /// Notes which sessions have been deleted from them, since no look at the disk can tell that.
    /// A catalog that is rebuilt without an import lacks the note until the database next changes.
    pub(super) fn mark_deleted(&self, catalog: &mut Catalog) {
        for Listed { path, sessions, .. } in &self.0 {
            let Ok(database) = path.canonicalize() else { continue };
            let present: HashSet<_> =
                sessions.iter().map(|found| found.path().file_name()).collect();
            for session in catalog.entries.iter_mut().map(|entry| &mut entry.session) {
                let source = Path::new(&session.source);
                if source.parent().is_some_and(|parent| parent == path || parent == database) {
                    session.source_gone = !present.contains(&source.file_name());
                }
            }
        }
    }

    /// A database is opened again next time, unless each of its sessions now has a result.
    pub(super) fn record(&self, stamps: &mut SourceStamps) {
        for Listed { stamp, sessions, .. } in &self.0 {
            let result = |session| stamps.result(SourceStamp::of(session)?);
            let results: Option<Vec<_>> = sessions.iter().map(result).collect();
            if let Some((stamp, results)) = stamp.zip(results) {
                let stored =
                    results.iter().filter(|result| matches!(result, ImportResult::Stored(_)));
                stamps.record(stamp, ImportResult::Holds(stored.count() as u32));
            }
        }
    }
}
