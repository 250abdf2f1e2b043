//! Checking that every file matches its digest, and that every file which a manifest names exists.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use agents::source::TRANSCRIPT;
use base::error::{Error, Result};
use base::files::is_held;
use base::id::SessionId;
use base::parallel;

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder};
use crate::cache::sources::SourceStamps;

/// A file that is missing, or does not match its digest.
#[derive(Debug, Clone)]
pub struct Fault {
    pub path: PathBuf,
    pub error: Error,
    /// Where the transcripts that it was made from were last seen.
    pub sources: BTreeSet<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Verification {
    pub sessions: u64,
    pub files: u64,
    pub faults: Vec<Fault>,
    /// Files that belong to no session, and that `forget` therefore leaves.
    pub strays: Vec<PathBuf>,
    /// What `forget` must be given to erase the bytes of what was forgotten in another library.
    pub still_stored: Vec<String>,
}

impl Library {
    /// Checks one file against its digest, and returns the files that it points to.
    pub(crate) fn check(&self, item: &ArchiveItem) -> Result<Vec<ArchiveItem>> {
        match item {
            ArchiveItem::Manifest(session, digest) => Ok(self.manifest(session, digest)?.needs()),
            _ => self.read(item).map(|_| Vec::new()),
        }
    }

    pub fn verify(&self) -> Result<Verification> {
        // Manifests are listed before pieces, the reverse of the order of writing, so no lock is needed.
        let inventory = self.inventory()?;
        let mut items = Vec::new();
        for folder in Folder::ALL.into_iter().rev() {
            items.extend(self.list(folder)?);
        }
        let mut hidden: Vec<_> =
            items.extract_if(.., |item| inventory.tombstones.hides(item)).collect();
        let mut users: HashMap<ArchiveItem, BTreeSet<&SessionId>> = HashMap::new();
        let mut sources: HashMap<&SessionId, BTreeSet<PathBuf>> = HashMap::new();
        for (session_id, digests) in &inventory.manifests {
            for manifest in
                digests.iter().filter_map(|digest| self.manifest(session_id, digest).ok())
            {
                for item in manifest.needs() {
                    users.entry(item).or_default().insert(session_id);
                }
                let transcripts = manifest.files.iter().filter(|file| file.name == TRANSCRIPT);
                sources
                    .entry(session_id)
                    .or_default()
                    .extend(transcripts.map(|file| PathBuf::from(&file.path)));
            }
        }
        let files = items.len() as u64;
        let mut named: HashSet<ArchiveItem> = users.keys().cloned().collect();
        named.extend(hidden.iter().flat_map(|item| self.check(item).unwrap_or_default()));
        // Another machine may have continued a version that was forgotten here.
        hidden.extend(users.keys().filter(|item| inventory.tombstones.hides(item)).cloned());
        let pieces = items.iter().filter(|item| item.folder() == Folder::Pieces);
        let mut unnamed: Vec<_> = pieces.filter(|piece| !named.contains(piece)).cloned().collect();
        let listed: HashSet<&ArchiveItem> = items.iter().collect();
        let missing: Vec<ArchiveItem> =
            users.keys().filter(|item| !listed.contains(item)).cloned().collect();
        items.extend(missing);

        let errors = parallel::map(&items, |(): &mut (), item| self.check(item).err());
        // A file that was forgotten or dropped since the listing is not missing.
        let tombstones = self.tombstones()?;
        let mut faults = Vec::new();
        for (item, error) in items.iter().zip(errors) {
            let Some(error) = error else { continue };
            let mut sessions = users.remove(item).unwrap_or_default();
            sessions.extend(item.session());
            let is_needed = !tombstones.hides(item)
                && sessions.iter().any(|id| !tombstones.hides_session(id.as_str()));
            let path = self.file_of(item);
            if is_needed || path.exists() {
                let error = Error::new(format!("{}: {error}", owner_name(item, &sessions)));
                let sources = sessions.iter().filter_map(|id| sources.get(id)).flatten();
                faults.push(Fault { path, error, sources: sources.cloned().collect() });
            }
        }
        faults.sort_by(|a, b| a.path.cmp(&b.path));
        if !faults.is_empty() {
            // The next import then reads every source, which repairs the pieces that the sources
            // still have.
            let _ = SourceStamps::discard(self);
        }
        // Pieces are published before their manifest, and a damaged manifest names none.
        let is_written_to = self.stamp() != inventory.stamp || is_held(&self.home.store_lock());
        if is_written_to || !faults.is_empty() {
            unnamed.clear();
        }
        Ok(Verification {
            sessions: inventory.manifests.len() as u64,
            files,
            faults,
            strays: self.strays(&unnamed)?,
            still_stored: self.names_to_forget(&hidden, &tombstones),
        })
    }
}

/// How a fault's message names what the file belongs to.
fn owner_name(item: &ArchiveItem, sessions: &BTreeSet<&SessionId>) -> String {
    let names: Vec<&str> = sessions.iter().map(|id| id.short()).collect();
    match item {
        ArchiveItem::Tombstone(..) => "a tombstone".to_owned(),
        _ if names.is_empty() => "no session".to_owned(),
        _ => format!("session {}", names.join(", ")),
    }
}
