//! Bringing the cache up to date with the archive. This reads transcripts, so it needs the adapters.

use std::collections::HashSet;
use std::fs::File;
use std::time::Duration;

use agents::extract;
use base::error::{Error, ErrorExt, Result};
use base::files::Lock;
use base::id::{self, Digest, SessionId, fingerprint};
use base::parallel;
use records::event::SCHEMA_VERSION;
use records::summary::Summary;

use crate::Library;
use crate::archive::files::{ArchiveItem, BySession, Inventory, manifests_fingerprint};
use crate::archive::manifest::{Piece, Version};
use crate::archive::staging::Compressor;
use crate::archive::{BRIEF_WAIT, must_not_wait};
use crate::cache::catalog::Catalog;
use crate::cache::entry::{CatalogEntry, SummaryNote};
use crate::cache::saved;
use crate::cache::scan::SUMMARY_TEXT;
use crate::cache::versions::Versions;

/// How long a reader waits for a writer before it uses an outdated catalog.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
/// The catalog's stamp while some session cannot be read whole. It matches no archive.
const INCOMPLETE: u64 = 0;

/// Rebuilds what is missing from the cache. A program lookup only the implementation that it names.
pub(crate) trait Rebuilder: Sync + std::panic::RefUnwindSafe {
    /// The current catalog. `stale` is the saved one, if it could be loaded.
    fn catalog(&self, library: &Library, stale: Option<Catalog>) -> Result<Catalog>;

    /// The text file of one version of a session, open.
    fn text(&self, library: &Library, entry: &CatalogEntry) -> Result<File>;
}

pub(crate) struct InProcess;

impl Rebuilder for InProcess {
    fn catalog(&self, library: &Library, stale: Option<Catalog>) -> Result<Catalog> {
        // A library that cannot be written cannot be locked. Its catalog is rebuilt in memory.
        let lock = match (library.try_lock_briefly(), stale) {
            (Ok(None), Some(mut stale)) => {
                let warning = "the library is being written to; its latest changes are not shown";
                stale.warnings.push(warning.to_owned());
                return Ok(stale);
            }
            (Ok(None), None) if must_not_wait() => {
                let mut empty = Catalog::default();
                let warning = "the library cannot be read until its import ends; try again soon";
                empty.warnings.push(warning.to_owned());
                return Ok(empty);
            }
            (Ok(None), None) => Lock::wait(&library.home.store_lock()).ok(),
            (attempt, _) => attempt.ok().flatten(),
        };
        let mut catalog = match library.load_catalog() {
            Some(saved) if saved.stamp == library.stamp() => return Ok(saved),
            saved => saved.unwrap_or_default(),
        };
        let faults = library.reconcile(&mut catalog, &library.inventory()?);
        if lock.is_some() {
            library.remove_cache_drafts();
            // If this fails, the next run only has to rebuild it again.
            let _ = library.save_catalog(&catalog);
        }
        catalog.warnings = faults.iter().map(ToString::to_string).collect();
        Ok(catalog)
    }

    fn text(&self, library: &Library, entry: &CatalogEntry) -> Result<File> {
        let source = library.source(entry)?;
        Ok(library.write_text(&source, entry.part.as_ref(), &mut Compressor::default())?.0)
    }
}

impl Library {
    /// `None` if another process keeps the lock. It is worth a wait, because the holder may only be
    /// a reader that is rebuilding the same catalog.
    fn try_lock_briefly(&self) -> Result<Option<Lock>> {
        let timeout = if must_not_wait() { BRIEF_WAIT } else { LOCK_TIMEOUT };
        Lock::within(&self.home.store_lock(), timeout)
    }

    /// Indexes the sessions whose manifests have changed, and drops those that are gone.
    ///
    /// It returns an error for each session that it could not read whole. Those are read again next
    /// time, because a copying tool may still deliver the file without changing a folder's time.
    pub(crate) fn reconcile(&self, catalog: &mut Catalog, inventory: &Inventory) -> Vec<Error> {
        let is_stale = |(id, digests): &(&SessionId, &Vec<Digest>)| {
            catalog.indexed_manifests.get(&fingerprint(id))
                != Some(&manifests_fingerprint(*digests))
        };
        let stale: Vec<_> = inventory.manifests.iter().filter(is_stale).collect();
        let stale_ids: HashSet<&str> = stale.iter().map(|(id, _)| id.as_str()).collect();
        let is_outdated = |entry: &mut CatalogEntry| {
            stale_ids.contains(entry.owner()) || !inventory.manifests.contains_key(entry.owner())
        };
        let outdated: Vec<CatalogEntry> = catalog.entries.extract_if(.., is_outdated).collect();
        let known = catalog.trusted_by_owner(&outdated);
        let read = parallel::map(&stale, |compressor: &mut Compressor, (id, digests)| {
            let known = known.get(id.as_str()).map_or(&[][..], Vec::as_slice);
            self.entries_of(self.versions(id, digests, &inventory.tombstones), known, compressor)
        });
        // A text file that was just replaced is not removed. A concurrent search would miss it and
        // write the old text again.
        let replaced: HashSet<(&str, u32)> = read
            .iter()
            .flat_map(|(entries, _)| entries)
            .filter(|entry| !entry.is_unreadable)
            .map(|entry| (entry.session.id.as_str(), entry.session.version))
            .collect();
        for CatalogEntry { session, .. } in &outdated {
            for version in [session.version, SUMMARY_TEXT] {
                if !replaced.contains(&(session.id.as_str(), version)) {
                    let _ = std::fs::remove_file(self.home.text_file(&session.id, version));
                }
            }
        }
        catalog.indexed_manifests = inventory
            .manifests
            .iter()
            .map(|(id, digests)| (fingerprint(id), manifests_fingerprint(digests)))
            .collect();
        let mut faults = Vec::new();
        for ((id, _), (entries, fault)) in stale.iter().zip(read) {
            catalog.entries.extend(entries);
            if let Some(fault) = fault {
                catalog.indexed_manifests.remove(&fingerprint(id));
                faults.push(fault.about(format_args!("session {} is incomplete", id.short())));
            }
        }
        catalog.stamp = if faults.is_empty() { inventory.stamp } else { INCOMPLETE };
        self.complete(catalog, &inventory.summaries);
        faults
    }

    /// Derives the rest of a catalog whose entries match the manifests.
    pub(crate) fn complete(&self, catalog: &mut Catalog, summaries: &BySession) {
        self.note_summaries(catalog, summaries);
        saved::mark_outgrown(&mut catalog.entries);
        catalog.update_derived_fields(&self.redactor);
        if drop_replaced_stand_ins(&mut catalog.entries) {
            catalog.update_derived_fields(&self.redactor);
        }
        crate::project::assign(catalog, &self.config);
        self.share_text(catalog);
    }

    /// One session's entries, and the first error that lies with the archive's files rather than
    /// with the transcript's content.
    fn entries_of(
        &self,
        (versions, mut faults): (Vec<Version>, Vec<Error>),
        known: &[&CatalogEntry],
        compressor: &mut Compressor,
    ) -> (Vec<CatalogEntry>, Option<Error>) {
        let indexed = self.index_versions(
            &Versions { all: &versions, known, staged: &[], fresh: None },
            compressor,
        );
        if !indexed.failures.is_empty() || !indexed.warnings.is_empty() {
            let files = versions.iter().flat_map(|version| version.files.values());
            let damage = |piece: &Piece| self.read(&ArchiveItem::Piece(piece.digest.clone())).err();
            faults.extend(files.flat_map(|file| &file.pieces).find_map(damage));
            faults.extend(indexed.failures.into_iter().filter(Error::is_fatal));
        }
        (indexed.entries, faults.into_iter().next())
    }

    /// Updates each entry's `summary` to match the archive.
    fn note_summaries(&self, catalog: &mut Catalog, summaries: &BySession) {
        let digests = |entry: &CatalogEntry| summaries.get(entry.session.id.as_str());
        let is_stale = |entry: &CatalogEntry| {
            entry.summary.as_ref().map(|note| note.chosen_among)
                != digests(entry).map(id::fingerprint)
        };
        let stale: Vec<usize> =
            (0..catalog.entries.len()).filter(|&index| is_stale(&catalog.entries[index])).collect();
        let notes = parallel::map(&stale, |(): &mut (), &index| {
            let entry = &catalog.entries[index];
            // The next search rebuilds this file from the summary that is chosen here.
            let _ = std::fs::remove_file(self.home.text_file(&entry.session.id, SUMMARY_TEXT));
            self.choose_summary(catalog, entry, digests(entry)?)
        });
        for (index, note) in stale.into_iter().zip(notes) {
            catalog.entries[index].summary = note.map(Box::new);
        }
    }

    /// Of the summaries that cover the most, the latest. Those of the entry's own version come first.
    fn choose_summary(
        &self,
        catalog: &Catalog,
        entry: &CatalogEntry,
        digests: &[Digest],
    ) -> Option<SummaryNote> {
        let session_id: SessionId = entry.session.id.parse().ok()?;
        let readable = digests.iter().filter_map(|digest| {
            let item = ArchiveItem::Summary(session_id.clone(), digest.clone());
            let summary: Summary = self.read_json(&item).ok()?;
            (summary.schema_version.0 == SCHEMA_VERSION).then_some((summary, digest))
        });
        let (summary, digest) = readable.max_by_key(|(summary, _)| {
            let is_own = summary.covered.version == entry.session.version;
            (is_own, summary.covered.activity, base::time::recorded(&summary.created))
        })?;
        // Counts of two versions cannot be compared, since rows may have been removed.
        let is_earlier_source = |other: &CatalogEntry| {
            other.session.version == summary.covered.version
                && other.session.id == entry.session.id
                && other.updated_at < entry.updated_at
        };
        Some(SummaryNote {
            lacks_later_turns: summary.covered.version != entry.session.version
                && catalog.entries.iter().any(is_earlier_source),
            anchors: self.anchors(catalog, entry, &summary),
            digest: digest.to_owned(),
            activity: summary.covered.activity,
            is_empty: summary.empty,
            decisions: summary.answer.decisions.len() as u64,
            title: summary.title().and_then(|title| extract::title(&self.redactor, title)),
            chosen_among: id::fingerprint(digests),
        })
    }
}

/// Removes the stand-ins of sessions whose transcript has since been imported. It returns whether
/// there were any.
fn drop_replaced_stand_ins(entries: &mut Vec<CatalogEntry>) -> bool {
    let is_whole = |entry: &&CatalogEntry| {
        entry.session.versions > 1 && !agents::is_stand_in_session(&entry.session)
    };
    let whole: HashSet<String> =
        entries.iter().filter(is_whole).map(|entry| entry.session.id.clone()).collect();
    let count = entries.len();
    entries.retain(|entry| {
        !(whole.contains(&entry.session.id) && agents::is_stand_in_session(&entry.session))
    });
    entries.len() < count
}
