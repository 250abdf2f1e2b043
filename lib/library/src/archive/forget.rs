//! Removing a session permanently. A tombstone is written first, so that no import or sync brings
//! it back.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::files::if_exists;
use base::id::{self, SessionId};
use records::event::SCHEMA_VERSION;
use records::store::Forgotten;

use crate::Library;
use crate::archive::files::{ArchiveItem, Folder, TombstoneTarget};
use crate::archive::staging::{Compressor, Staging};
use crate::cache::catalog::{Catalog, is_named};
use crate::cache::entry::CatalogEntry;

impl Library {
    pub fn forgotten(&self) -> Result<Vec<Forgotten>> {
        Ok(self
            .list(Folder::Tombstones)?
            .iter()
            .filter_map(|item| self.read_json(item).ok())
            .collect())
    }

    /// The tombstones for a session and its subagents. Unless `force` is set, it fails if a fork
    /// needs the session, or if a manifest is damaged, since it is then unknown which pieces are
    /// shared.
    ///
    /// A session that has a tombstone can be named again, which finishes an interrupted removal.
    pub fn plan_forgetting(
        &self,
        catalog: &Catalog,
        name: &str,
        force: bool,
    ) -> Result<Vec<Forgotten>> {
        let entry = match catalog.find(name) {
            Ok(entry) => entry,
            Err(unknown) => return self.plan_for_tombstoned(catalog, name)?.ok_or(unknown),
        };
        let short = id::short(&entry.session.id);
        if name.contains('@') && entry.session.external_id.as_deref() != Some(name) {
            return Err(Error::new(format!(
                "a session is forgotten with all its versions; name it as {short}"
            )));
        }
        if entry.part.is_some() {
            let owner = id::short(entry.owner());
            return Err(Error::new(format!(
                "{short} is a subagent whose bytes are part of session {owner}; forget that one"
            )));
        }
        let family =
            with_subagents(tombstones(catalog, &entry.session.id), catalog, &self.forgotten()?);
        let is_in_family = |id: &String| family.iter().any(|member| member.session_id == *id);
        let forks = catalog.sessions().filter(|other| {
            other.base.as_ref().is_some_and(is_in_family) && !is_in_family(&other.session.id)
        });
        let forks: Vec<&str> = forks.map(|fork| id::short(&fork.session.id)).collect();
        if !forks.is_empty() && !force {
            let forks = forks.join(", ");
            return Err(Error::new(format!(
                "the fork {forks} cannot be resumed without {short}; add --force to forget it anyway"
            )));
        }
        if !force && let Some(fault) = self.unreadable_manifest()? {
            return Err(Error::new(format!(
                "{fault} first, since it may share bytes with {short}; or add --force"
            )));
        }
        Ok(family)
    }

    fn unreadable_manifest(&self) -> Result<Option<Error>> {
        let manifests = self.inventory()?.manifests;
        let mut all = manifests
            .iter()
            .flat_map(|(id, digests)| digests.iter().map(move |digest| (id, digest)));
        Ok(all.find_map(|(id, digest)| self.manifest(id, digest).err()))
    }

    /// The plan for a session that already has a tombstone, if `name` matches that one and no other.
    fn plan_for_tombstoned(&self, catalog: &Catalog, name: &str) -> Result<Option<Vec<Forgotten>>> {
        let all = self.forgotten()?;
        let named: Vec<_> = all
            .iter()
            .filter(|session| is_named(name, &session.session_id, session.external_id.as_deref()))
            .collect();
        let is_live = |entry: &CatalogEntry| {
            is_named(name, &entry.session.id, entry.session.external_id.as_deref())
        };
        let ([first], false) = (named.as_slice(), catalog.sessions().any(is_live)) else {
            return Ok(None);
        };
        Ok(Some(with_subagents(vec![(*first).clone()], catalog, &all)))
    }

    /// Removes sessions from the library and the cache.
    pub fn forget(&self, sessions: &[Forgotten]) -> Result<()> {
        let (staging, mut compressor) = (Staging::begin(self)?, Compressor::default());
        let (mut ids, mut tombstones) = (HashSet::<SessionId>::new(), Vec::new());
        // Subagents go first, because a second run could not find them once their parent is hidden.
        for session in sessions.iter().rev() {
            let id = session.session_id.parse()?;
            let name = |digest| ArchiveItem::Tombstone(TombstoneTarget::session(&id), digest);
            tombstones.push(staging.stage_record(name, session, &mut compressor)?);
            ids.insert(id);
        }
        staging.publish(&tombstones)?;

        let is_forgotten = |item: &ArchiveItem| item.session().is_some_and(|id| ids.contains(id));
        let (manifests, other_manifests): (Vec<_>, Vec<_>) =
            self.list(Folder::Manifests)?.into_iter().partition(is_forgotten);
        let pieces_of = |manifest: &ArchiveItem| {
            let needed = self.check(manifest).unwrap_or_default();
            needed.into_iter().filter(|item| item.folder() == Folder::Pieces)
        };
        let mut pieces: HashSet<ArchiveItem> = manifests.iter().flat_map(pieces_of).collect();
        for shared in other_manifests.iter().flat_map(pieces_of) {
            pieces.remove(&shared);
        }
        let summaries = self.list(Folder::Summaries)?.into_iter().filter(is_forgotten);
        // The manifests go last, because a second run finds the pieces through them.
        for item in pieces.into_iter().chain(summaries).chain(manifests) {
            if_exists(fs_err::remove_file(self.path_of(&item)))?;
        }

        for id in &ids {
            if_exists(fs_err::remove_dir_all(self.home.session_state(id.as_str())))?;
        }
        for file in if_exists(fs_err::read_dir(self.home.text_folder()))?.into_iter().flatten() {
            let path = file?.path();
            if ids.contains(&*path.file_stem().unwrap_or_default().to_string_lossy()) {
                if_exists(fs_err::remove_file(&path))?;
            }
        }
        self.remove_cache_drafts();
        let mut catalog = self.load_catalog().unwrap_or_default();
        self.reconcile(&mut catalog, &self.inventory()?);
        self.save_catalog(&catalog)
    }
}

/// Adds the subagents of these sessions, both those in the catalog and those that have a tombstone.
fn with_subagents(
    mut family: Vec<Forgotten>,
    catalog: &Catalog,
    tombstoned: &[Forgotten],
) -> Vec<Forgotten> {
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|member| member.session_id.clone()) {
        let children =
            tombstoned.iter().filter(|session| session.parent.as_ref() == Some(&parent)).cloned();
        for child in children.chain(tombstones(catalog, &parent)) {
            if !family.contains(&child) {
                family.push(child);
            }
        }
        next += 1;
    }
    family
}

/// Tombstones for a session, if it is in the catalog, and for all the subagents under it.
fn tombstones(catalog: &Catalog, id: &str) -> Vec<Forgotten> {
    let roots: Vec<_> =
        catalog.get(id).map_or_else(|| catalog.children(id).collect(), |entry| vec![entry]);
    let tombstone = |entry: &CatalogEntry| {
        let session = entry.session.clone();
        Forgotten {
            schema_version: SCHEMA_VERSION,
            session_id: session.id,
            agent: session.agent,
            external_id: session.external_id,
            parent: session.parent,
        }
    };
    roots.into_iter().flat_map(|root| catalog.family(root)).map(tombstone).collect()
}
