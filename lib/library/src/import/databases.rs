//! The sessions in other programs' databases.

use agents::discover::Found;
use records::store::ImportReport;

use super::{Job, Progress, split_changed, stamp_all};
use crate::cache::sources::{ImportResult, SourceStamp, SourceStamps};

/// The databases whose files have changed, each with all of its sessions.
pub(super) struct Databases(Vec<(Option<SourceStamp>, Vec<Found>)>);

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
                Ok(sessions) => databases.push((job.stamp, sessions)),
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
        let jobs: Vec<_> = self.0.iter().flat_map(|(_, sessions)| stamp_all(sessions)).collect();
        let (changed, others) = split_changed(&jobs, stamps);
        report.unchanged += others.unchanged;
        report.skipped += others.skipped;
        changed
    }

    /// A database is opened again next time, unless each of its sessions now has a result.
    pub(super) fn record(&self, stamps: &mut SourceStamps) {
        for (stamp, sessions) in &self.0 {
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
