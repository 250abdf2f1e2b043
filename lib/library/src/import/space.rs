//! Whether an import will fit on the disk.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use base::id::fingerprint;

use super::Job;
use crate::Library;
use crate::archive::staging::Compressor;
use crate::cache::catalog::Catalog;

/// A disk block each for a piece, a manifest and a text file.
const MIN_SOURCE_BYTES: u64 = 12 << 10;
const SAMPLES: u64 = 16;
const SAMPLE_BYTES: u64 = 1 << 20;

/// An import that is expected to need more room than there is. The estimate ignores that repeated
/// images are stored once, so it may be far too high.
pub(super) struct Shortage {
    pub needed: u64,
    pub free: u64,
    /// What each source is expected to need, by the fingerprint of its path.
    estimates: HashMap<u64, u64>,
}

impl Shortage {
    pub fn expected(library: &Library, jobs: &[Job<'_>], catalog: &Catalog) -> Option<Self> {
        let (free, total) = (free_bytes(library)?, jobs.iter().map(Job::bytes).sum::<u64>());
        if total.saturating_mul(2).saturating_add(jobs.len() as u64 * MIN_SOURCE_BYTES) < free {
            return None;
        }
        let stored: HashMap<&Path, u64> = catalog
            .sessions()
            .map(|entry| (Path::new(&entry.session.source), entry.sizes.1))
            .collect();
        // The cache adds about half as much again.
        let ratio = 1.5 * compression_ratio(jobs, total)?;
        let estimate = |job: &Job<'_>| {
            let growth =
                job.bytes().saturating_sub(stored.get(job.found.path()).copied().unwrap_or(0));
            (fingerprint(job.found.path()), (growth as f64 * ratio) as u64 + MIN_SOURCE_BYTES)
        };
        let estimates: HashMap<u64, u64> = jobs.iter().map(estimate).collect();
        let needed = estimates.values().sum();
        (needed > free).then_some(Self { needed, free, estimates })
    }

    /// Whether the source can be imported now, and leave the agents a tenth of the room there was.
    pub(crate) fn has_room_for(&self, library: &Library, job: &Job<'_>) -> bool {
        let needed = self.estimates.get(&fingerprint(job.found.path())).copied().unwrap_or(0);
        // Another thread may be storing as much.
        free_bytes(library).is_none_or(|free| free > 2 * needed + self.free / 10)
    }
}

fn free_bytes(library: &Library) -> Option<u64> {
    let disk = rustix::fs::statvfs(library.home.library()).ok()?;
    // Some network file systems report no size.
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// How well the sources compress, judged by the starts of a few. Large ones count for more.
fn compression_ratio(jobs: &[Job<'_>], total: u64) -> Option<f64> {
    let (mut compressor, mut passed, mut weighted) = (Compressor::default(), 0, Vec::new());
    let step = (total / SAMPLES).max(1);
    for job in jobs {
        let weight = (passed + job.bytes()) / step - passed / step;
        passed += job.bytes();
        let mut sample = Vec::new();
        if weight > 0
            && let Ok(file) = job.found.group.files.transcript.open()
            && file.take(SAMPLE_BYTES).read_to_end(&mut sample).is_ok_and(|count| count > 0)
        {
            let ratio = compressor.compress(&sample).ok()?.len() as f64 / sample.len() as f64;
            weighted.extend((0..weight).map(|_| ratio));
        }
    }
    (!weighted.is_empty()).then(|| weighted.iter().sum::<f64>() / weighted.len() as f64)
}
