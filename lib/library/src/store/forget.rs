//! Removing a session for good. A tombstone is written first, so that nothing brings it back.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::files::if_exists;
use base::id;
use records::event::SCHEMA_VERSION;
use serde::{Deserialize, Serialize};

use super::Library;
use super::catalog::{Catalog, is_named};
use super::shelf::{Item, Shelf};
use super::staging::{Packer, Staging};

/// A tombstone for a whole session, and the record that `store forget` prints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "forgotten", rename_all = "camelCase")]
pub struct Forgotten {
    pub schema_version: u64,
    pub session_id: String,
    pub agent: String,
    pub external_id: Option<String>,
    pub parent: Option<String>,
}

impl Library {
    pub fn forgotten(&self) -> Result<Vec<Forgotten>> {
        Ok(self
            .list(Shelf::Tombstones)?
            .iter()
            .filter_map(|item| self.read_json(item).ok())
            .collect())
    }

    /// What forgetting a session means: it and its subagents. Unless `force`, it refuses if a fork
    /// needs it, or if a damaged manifest hides which pieces may go.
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
            Err(unknown) => return self.plan_again(catalog, name)?.ok_or(unknown),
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
        let is_doomed = |id: &String| family.iter().any(|member| member.session_id == *id);
        let forks = catalog.sessions().filter(|other| {
            other.base.as_ref().is_some_and(is_doomed) && !is_doomed(&other.session.id)
        });
        let forks: Vec<&str> = forks.map(|fork| id::short(&fork.session.id)).collect();
        if !forks.is_empty() && !force {
            let forks = forks.join(", ");
            return Err(Error::new(format!(
                "the fork {forks} cannot be resumed without {short}; add --force to forget it all the same"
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
        let mut all =
            manifests.iter().flat_map(|(id, digests)| digests.iter().map(move |it| (id, it)));
        Ok(all.find_map(|(id, digest)| self.manifest(id, digest).err()))
    }

    fn plan_again(&self, catalog: &Catalog, name: &str) -> Result<Option<Vec<Forgotten>>> {
        let all = self.forgotten()?;
        let named: Vec<_> = all
            .iter()
            .filter(|it| is_named(name, &it.session_id, it.external_id.as_deref()))
            .collect();
        let is_live = |entry: &super::CatalogEntry| {
            is_named(name, &entry.session.id, entry.session.external_id.as_deref())
        };
        let ([first], false) = (named.as_slice(), catalog.sessions().any(is_live)) else {
            return Ok(None);
        };
        Ok(Some(with_subagents(vec![(*first).clone()], catalog, &all)))
    }

    /// Removes sessions from the library and the cache.
    pub fn forget(&self, sessions: &[Forgotten]) -> Result<()> {
        let (staging, mut packer) = (Staging::begin(self)?, Packer::default());
        let stage = |session: &Forgotten| {
            staging.stage_record(Shelf::Tombstones, &session.session_id, session, &mut packer)
        };
        // Subagents first: once their parent is hidden, a second run could not find them.
        staging.publish(&sessions.iter().rev().map(stage).collect::<Result<Vec<_>>>()?)?;

        let ids: HashSet<&str> =
            sessions.iter().map(|session| session.session_id.as_str()).collect();
        let (doomed, others): (Vec<Item>, Vec<Item>) = self
            .list(Shelf::Manifests)?
            .into_iter()
            .partition(|item| ids.contains(item.session_id.as_str()));
        let pieces_of = |item: &Item| {
            let files = self
                .manifest(&item.session_id, &item.digest)
                .into_iter()
                .flat_map(|manifest| manifest.files);
            files.flat_map(|file| file.pieces).map(|piece| piece.digest)
        };
        let mut pieces: HashSet<String> = doomed.iter().flat_map(pieces_of).collect();
        for shared in others.iter().flat_map(pieces_of) {
            pieces.remove(&shared);
        }
        // The manifests go last, since a second run finds the pieces through them.
        let summaries = self
            .list(Shelf::Summaries)?
            .into_iter()
            .filter(|item| ids.contains(item.session_id.as_str()));
        for item in pieces.iter().map(|digest| Item::piece(digest)).chain(summaries).chain(doomed) {
            if_exists(fs_err::remove_file(self.path_of(&item)))?;
        }

        for id in &ids {
            if_exists(fs_err::remove_dir_all(self.home.session_state(id)))?;
        }
        for file in if_exists(fs_err::read_dir(self.text_folder()))?.into_iter().flatten() {
            let path = file?.path();
            if ids.contains(&*path.file_stem().unwrap_or_default().to_string_lossy()) {
                if_exists(fs_err::remove_file(&path))?;
            }
        }
        self.sweep_cache();
        let mut catalog = self.load_catalog().unwrap_or_default();
        self.reconcile(&mut catalog, &self.inventory()?);
        self.save_catalog(&catalog)
    }
}

/// Adds the subagents under these sessions, whether they are in the catalog or `buried` already.
fn with_subagents(
    mut family: Vec<Forgotten>,
    catalog: &Catalog,
    buried: &[Forgotten],
) -> Vec<Forgotten> {
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|member| member.session_id.clone()) {
        let children = buried.iter().filter(|it| it.parent.as_ref() == Some(&parent)).cloned();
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
    let tops: Vec<_> =
        catalog.get(id).map_or_else(|| catalog.children(id).collect(), |entry| vec![entry]);
    let tombstone = |entry: &super::CatalogEntry| {
        let session = entry.session.clone();
        Forgotten {
            schema_version: SCHEMA_VERSION,
            session_id: session.id,
            agent: session.agent,
            external_id: session.external_id,
            parent: session.parent,
        }
    };
    tops.into_iter().flat_map(|top| catalog.family(top)).map(tombstone).collect()
}
