//! Storing, reading and deleting summaries.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::files::if_exists;
use base::id::{self, Digest, SessionId};
use records::event::SCHEMA_VERSION;
use records::store::Deleted;
use records::summary::Summary;

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder, TombstoneTarget};
use crate::archive::staging::{Compressor, Staging};
use crate::cache::entry::{CatalogEntry, SummaryNote};

impl Library {
    /// Stores a summary. The catalog reflects it the next time that it is asked for.
    pub fn put_summary(&self, summary: &Summary) -> Result<()> {
        let staging = Staging::begin(self)?;
        let inventory = self.inventory()?;
        let Some((session_id, _)) = inventory.manifests.get_key_value(summary.session_id.as_str())
        else {
            return Err(Error::new(format!(
                "session {} is not in the library, so its summary is not kept; import it first",
                id::short(&summary.session_id)
            )));
        };
        let mut line = serde_json::to_vec(summary)?;
        // A tombstone hides a digest permanently. A deleted summary that is stored again gets more
        // newlines, and so another digest.
        let digest = loop {
            line.push(b'\n');
            let digest = Digest::of(&line);
            if !inventory.tombstones.hides_file(&digest) {
                break digest;
            }
        };
        let item = ArchiveItem::Summary(session_id.clone(), digest);
        staging.publish(&[staging.stage(item, &line, &mut Compressor::default())?])
    }

    pub fn summary(&self, entry: &CatalogEntry) -> Result<Option<Summary>> {
        let read = |note: &SummaryNote| {
            let item = ArchiveItem::Summary(entry.session.id.parse()?, note.digest.clone());
            let mut summary = self.read_json(&item)?;
            note.renumber(&mut summary);
            Ok(summary)
        };
        entry.summary.as_deref().map(read).transpose()
    }

    /// Deletes every summary of these sessions, and their state. Tombstones stop a sync from
    /// bringing the summaries back.
    pub fn drop_summaries(&self, session_ids: &HashSet<SessionId>) -> Result<()> {
        let (staging, mut compressor) = (Staging::begin(self)?, Compressor::default());
        let (mut tombstones, mut summaries) = (Vec::new(), Vec::new());
        for summary in self.list(Folder::Summaries)? {
            let Some(session_id) = summary.session().filter(|&id| session_ids.contains(id)) else {
                continue;
            };
            let record = Deleted {
                schema_version: SCHEMA_VERSION,
                session_id: session_id.to_string(),
                summary: summary.digest().to_string(),
            };
            let target = TombstoneTarget::file(summary.digest());
            let name = |digest| ArchiveItem::Tombstone(target, digest);
            tombstones.push(staging.stage_record(name, &record, &mut compressor)?);
            summaries.push(summary);
        }
        staging.publish(&tombstones)?;
        for summary in &summaries {
            if_exists(fs_err::remove_file(self.path_of(summary)))?;
        }
        for session_id in session_ids {
            if_exists(fs_err::remove_dir_all(self.home.session_state(session_id.as_str())))?;
        }
        Ok(())
    }
}
