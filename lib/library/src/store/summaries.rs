//! Summaries on the shelves, and what the catalog notes about them.

use std::collections::HashSet;

use agents::extract;
use base::error::{Error, Result};
use base::files::if_exists;
use base::{id, parallel};
use records::event::SCHEMA_VERSION;
use records::summary::Summary;
use serde::{Deserialize, Serialize};

use super::Library;
use super::catalog::{Catalog, CatalogEntry};
use super::shelf::{Inventory, Item, Shelf};
use super::staging::{Packer, Staging};

/// The text file of a session's summary has this in the place of a version.
pub const SUMMARY_TEXT: u32 = 0;

/// A session's current summary: of those that cover the most, the latest.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SummaryNote {
    pub digest: String,
    /// The session's `activity` when it was made.
    pub activity: u64,
    /// Whether it found no real work.
    pub is_empty: bool,
    pub decisions: u64,
    pub(super) title: Option<String>,
    /// A fingerprint of the digests that it was chosen among.
    chosen_among: u64,
}

/// The tombstone of one summary. Its file is named after the summary's digest.
#[derive(Serialize)]
#[serde(tag = "type", rename = "deleted", rename_all = "camelCase")]
struct Deleted<'a> {
    schema_version: u64,
    session_id: &'a str,
    summary: &'a str,
}

impl Library {
    /// Stores a summary. The catalog reflects it the next time that it is asked for.
    pub fn put_summary(&self, summary: &Summary) -> Result<()> {
        let session_id = &summary.session_id;
        let staging = Staging::begin(self)?;
        let inventory = self.inventory()?;
        if !inventory.manifests.contains_key(session_id) {
            return Err(Error::new(format!(
                "session {} is not in the library, so its summary is not kept; import it first",
                id::short(session_id)
            )));
        }
        let mut line = serde_json::to_vec(summary)?;
        // A tombstone hides a digest for good, so a summary that is put back needs another.
        let digest = loop {
            line.push(b'\n');
            let digest = id::digest(&line);
            if !inventory.forgotten.contains(&digest) {
                break digest;
            }
        };
        let item = Item::new(Shelf::Summaries, session_id, &digest);
        staging.publish(&[staging.stage(item, &line, &mut Packer::default())?])
    }

    pub fn summary(&self, entry: &CatalogEntry) -> Result<Option<Summary>> {
        let read = |note: &SummaryNote| {
            self.read_json(&Item::new(Shelf::Summaries, &entry.session.id, &note.digest))
        };
        entry.summary.as_ref().map(read).transpose()
    }

    /// Deletes every summary of these sessions, and their marks. No sync brings the summaries back.
    pub fn drop_summaries(&self, session_ids: &HashSet<String>) -> Result<()> {
        let (staging, mut packer) = (Staging::begin(self)?, Packer::default());
        let mut doomed = self.list(Shelf::Summaries)?;
        doomed.retain(|item| session_ids.contains(&item.session_id));
        let bury = |item: &Item| {
            let tombstone = Deleted {
                schema_version: SCHEMA_VERSION,
                session_id: &item.session_id,
                summary: &item.digest,
            };
            staging.stage_record(Shelf::Tombstones, &item.digest, &tombstone, &mut packer)
        };
        staging.publish(&doomed.iter().map(bury).collect::<Result<Vec<_>>>()?)?;
        for item in &doomed {
            if_exists(fs_err::remove_file(self.path_of(item)))?;
        }
        for session_id in session_ids.iter().filter(|session_id| id::is_digest(session_id)) {
            if_exists(fs_err::remove_dir_all(self.home.session_state(session_id)))?;
        }
        Ok(())
    }

    /// Brings the entries' notes in line with the shelf.
    pub(super) fn note_summaries(&self, catalog: &mut Catalog, inventory: &Inventory) {
        let digests = |entry: &CatalogEntry| inventory.summaries.get(&entry.session.id);
        let is_stale = |entry: &CatalogEntry| {
            entry.summary.as_ref().map(|note| note.chosen_among)
                != digests(entry).map(id::fingerprint)
        };
        let stale: Vec<usize> =
            (0..catalog.entries.len()).filter(|&index| is_stale(&catalog.entries[index])).collect();
        let notes = parallel::map(&stale, |(): &mut (), &index| {
            let entry = &catalog.entries[index];
            // The next search makes it again, from the summary that is chosen here.
            let _ = std::fs::remove_file(self.text_path(&entry.session.id, SUMMARY_TEXT));
            self.choose_summary(&entry.session.id, digests(entry)?)
        });
        for (index, note) in stale.into_iter().zip(notes) {
            catalog.entries[index].summary = note;
        }
    }

    fn choose_summary(&self, session_id: &str, digests: &Vec<String>) -> Option<SummaryNote> {
        let read = |digest| {
            Some((
                self.read_json::<Summary>(&Item::new(Shelf::Summaries, session_id, digest)).ok()?,
                digest,
            ))
        };
        let readable = digests
            .iter()
            .map(String::as_str)
            .filter_map(read)
            .filter(|(summary, _)| summary.schema_version.0 == SCHEMA_VERSION);
        let (summary, digest) = readable.max_by_key(|(summary, _)| {
            (summary.covered.activity, base::time::recorded(&summary.created))
        })?;
        Some(SummaryNote {
            digest: digest.to_owned(),
            activity: summary.covered.activity,
            is_empty: summary.empty,
            decisions: summary.answer.decisions.len() as u64,
            title: summary.title().and_then(|title| extract::title(&self.redactor, title)),
            chosen_among: id::fingerprint(digests),
        })
    }
}
