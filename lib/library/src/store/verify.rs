//! Checking every file on the shelves against its digest, and every manifest against the shelves.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use agents::source::TRANSCRIPT;
use base::error::{Error, Result};
use base::{id, parallel};

use super::Library;
use super::shelf::{Item, Shelf};
use super::stamps::Stamps;

/// A file that is missing, or is not what its name says.
#[derive(Debug, Clone)]
pub struct Fault {
    pub path: PathBuf,
    pub error: Error,
    /// Where the transcripts that it was made from were last seen.
    pub sources: BTreeSet<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub sessions: u64,
    pub files: u64,
    pub faults: Vec<Fault>,
}

impl Library {
    /// Reads one file whole, and gives the files that it points to.
    pub(super) fn check(&self, item: &Item) -> Result<Vec<Item>> {
        match item.shelf {
            Shelf::Manifests => Ok(self.manifest(&item.session_id, &item.digest)?.needs()),
            _ => self.read(item).map(|_| Vec::new()),
        }
    }

    pub fn verify(&self) -> Result<Verdict> {
        // Manifests are listed before pieces, the reverse of the order of writing, so no lock is needed.
        let inventory = self.inventory()?;
        let mut items = Vec::new();
        for shelf in Shelf::ALL.into_iter().rev() {
            items.extend(self.list(shelf)?.into_iter().filter(|item| {
                shelf == Shelf::Tombstones || !inventory.forgotten.contains(&item.session_id)
            }));
        }
        let mut users: HashMap<Item, BTreeSet<&str>> = HashMap::new();
        let mut sources: HashMap<&str, BTreeSet<PathBuf>> = HashMap::new();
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
        let listed: HashSet<&Item> = items.iter().collect();
        let missing: Vec<Item> =
            users.keys().filter(|item| !listed.contains(item)).cloned().collect();
        items.extend(missing);

        let check = |(): &mut (), item: &Item| self.check(item).err();
        let describe = |(item, error): (&Item, Option<Error>)| {
            let mut sessions = users.get(item).cloned().unwrap_or_default();
            sessions.extend(Some(item.session_id.as_str()).filter(|id| !id.is_empty()));
            let names: Vec<&str> = sessions.iter().map(|id| id::short(id)).collect();
            let whose = if names.is_empty() {
                "no session".to_owned()
            } else {
                format!("session {}", names.join(", "))
            };
            let sources =
                sessions.iter().filter_map(|id| sources.get(id)).flatten().cloned().collect();
            Some(Fault {
                path: self.path_of(item),
                error: Error::new(format!("{whose}: {}", error?)),
                sources,
            })
        };
        let errors = parallel::map(&items, check);
        // What was listed may have been forgotten or dropped since, and is then missed by nobody.
        let buried = self.buried()?;
        let is_live = |id: &&str| !id.is_empty() && !buried.contains(*id);
        let is_wanted = |item: &Item| match item.shelf {
            Shelf::Pieces => users.get(item).is_some_and(|ids| ids.iter().any(is_live)),
            _ => is_live(&item.session_id.as_str()) && is_live(&item.digest.as_str()),
        };
        let mut faults: Vec<Fault> = items
            .iter()
            .zip(errors)
            .filter(|(item, error)| {
                error.is_some() && (is_wanted(item) || self.path_of(item).exists())
            })
            .filter_map(describe)
            .collect();
        faults.sort_by(|a, b| a.path.cmp(&b.path));
        if !faults.is_empty() {
            // The next import then reads every source, which mends what a source can.
            let _ = Stamps::discard(self);
        }
        Ok(Verdict { sessions: inventory.manifests.len() as u64, files, faults })
    }
}
