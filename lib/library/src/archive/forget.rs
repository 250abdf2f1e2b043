//! Removing a session or a version permanently. A tombstone is written first, so that no import or sync brings
//! it back.

use std::collections::HashSet;
use std::path::PathBuf;

use base::error::{Error, Result};
use base::files::if_exists;
use base::id::{self, SessionId};
use records::event::SCHEMA_VERSION;
use records::store::Forgotten;

use crate::Library;
use crate::archive::delta;
use crate::archive::files::{ArchiveItem, Folder, TombstoneTarget};
use crate::archive::forget_version::Erased;
use crate::archive::staging::{Compressor, Staged, Staging};
use crate::archive::strays::{digests_in_name, needs_of_copy};
use crate::cache::catalog::{Catalog, is_named, split_version};
use crate::cache::entry::CatalogEntry;
use crate::cache::saved;
use crate::cache::scan::SUMMARY_TEXT;

impl Library {
    pub fn forgotten(&self) -> Result<Vec<Forgotten>> {
        Ok(self
            .list(Folder::Tombstones)?
            .iter()
            .filter_map(|item| self.read_json(item).ok())
            .collect())
    }

    /// The tombstones for a session and its subagents. Unless `force` is set, it fails if a fork
    /// needs the session, or if damage leaves it unknown which bytes other sessions need.
    ///
    /// `ID@N` plans for that version alone. What has a tombstone can be named again, which finishes an interrupted removal.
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
        if entry.part.is_some() {
            let owner = id::short(entry.owner());
            return Err(Error::new(format!(
                "{short} is a subagent whose bytes are part of session {owner}; forget that one"
            )));
        }
        if split_version(name).1.is_some() {
            self.check_sharers(short, &[tombstone(entry)], force)?;
            return Ok(vec![Forgotten {
                version: Some(entry.session.version),
                ..tombstone(entry)
            }]);
        }
        let earlier_states =
            catalog.sessions().filter(|other| saved::is_earlier_state(other, entry));
        let roots = earlier_states.map(tombstone).chain(tombstones(catalog, &entry.session.id));
        let family = with_subagents(roots.collect(), catalog, &self.forgotten()?);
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
        self.check_sharers(short, &family, force)?;
        Ok(family)
    }

    fn check_sharers(&self, short_id: &str, sessions: &[Forgotten], force: bool) -> Result<()> {
        if !force && let Some(fault) = self.unreadable_sharer(sessions)? {
            return Err(Error::new(format!(
                "{fault} first, since it may share bytes with {short_id}; or add --force"
            )));
        }
        Ok(())
    }

    /// The fault of any manifest, or of a delta that has a base in these sessions and is not theirs.
    fn unreadable_sharer(&self, sessions: &[Forgotten]) -> Result<Option<Error>> {
        let mut own = HashSet::new();
        for (id, digests) in &self.inventory()?.manifests {
            let is_own = sessions.iter().any(|session| session.session_id == id.as_str());
            for digest in digests {
                match self.manifest(id, digest) {
                    Ok(manifest) if is_own => own.extend(manifest.needs()),
                    Ok(_) => {}
                    Err(fault) => return Ok(Some(fault)),
                }
            }
        }
        Ok(self.dependents(&own)?.iter().find_map(|piece| self.read(piece).err()))
    }

    /// The other pieces that have a base among these.
    fn dependents(&self, pieces: &HashSet<ArchiveItem>) -> Result<Vec<ArchiveItem>> {
        let mut others = self.list(Folder::Pieces)?;
        others.retain(|other| {
            !pieces.contains(other) && self.bases_of(other).any(|base| pieces.contains(&base))
        });
        Ok(others)
    }

    /// The plan for a session that already has a tombstone, if `name` matches that one and no other.
    fn plan_for_tombstoned(&self, catalog: &Catalog, name: &str) -> Result<Option<Vec<Forgotten>>> {
        if let (prefix, Some(number)) = split_version(name) {
            return self.plan_for_erased_version(catalog, prefix, number);
        }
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

    fn plan_for_erased_version(
        &self,
        catalog: &Catalog,
        name: &str,
        number: u32,
    ) -> Result<Option<Vec<Forgotten>>> {
        let live = catalog.find(name).ok();
        let is_wanted = |erased: &Erased| {
            let id = erased.session_id.as_str();
            erased.version == number
                && live.map_or_else(|| is_named(name, id, None), |entry| entry.session.id == id)
        };
        let tombstones = self.list(Folder::Tombstones)?;
        let erased = tombstones.iter().filter_map(|item| self.read_json(item).ok()).find(is_wanted);
        Ok(erased.map(|erased| {
            vec![Forgotten {
                schema_version: SCHEMA_VERSION,
                session_id: erased.session_id.to_string(),
                agent: erased.adapter,
                external_id: live.and_then(|entry| entry.session.external_id.clone()),
                parent: live.and_then(|entry| entry.session.parent.clone()),
                version: Some(number),
            }]
        }))
    }

    /// Removes sessions or versions from the library, the cache and the state. It returns how many
    /// stray files remain.
    pub fn forget(&self, sessions: &[Forgotten]) -> Result<usize> {
        let staging = Staging::begin(self)?;
        let mut catalog = self.load_catalog().unwrap_or_default();
        self.reconcile(&mut catalog, &self.inventory()?);
        let (mut whole, mut in_part) = (HashSet::<SessionId>::new(), HashSet::new());
        let mut tombstones = Vec::new();
        // Subagents go first, because a second run could not find them once their parent is hidden.
        for session in sessions.iter().rev() {
            let id: SessionId = session.session_id.parse()?;
            let Some(number) = session.version else {
                tombstones.extend(self.stage_session_tombstones(&staging, &catalog, &id, session)?);
                whole.insert(id);
                continue;
            };
            let has_it = |entry: &&CatalogEntry| {
                entry.standing.joins.iter().any(|link| link.version == number)
            };
            let joined = catalog.get(id.as_str()).filter(has_it).map(|entry| entry.session.version);
            let inventory = self.inventory()?;
            // One at a time, because two versions may share manifests.
            staging.publish(
                &self.stage_version_tombstones(&staging, &inventory, &id, number, joined)?,
            )?;
            in_part.insert(id);
        }
        staging.publish(&tombstones)?;

        let unnamed = self.erase_files(&staging, &whole, &in_part)?;
        for id in &whole {
            if_exists(fs_err::remove_dir_all(self.home.session_state(id.as_str())))?;
        }
        for id in &in_part {
            if_exists(fs_err::remove_dir_all(self.home.session_answers(id.as_str())))?;
        }
        // These do not record which sessions they draw on.
        if_exists(fs_err::remove_dir_all(self.home.shared_answers()))?;
        self.remove_cache_drafts();
        let is_affected = |entry: &&CatalogEntry| {
            whole.contains(entry.owner()) || in_part.contains(entry.owner())
        };
        let shared_text = |entry: &CatalogEntry| entry.shared_text;
        let affected: Vec<u64> =
            catalog.sessions().filter(is_affected).filter_map(shared_text).collect();
        self.reconcile(&mut catalog, &self.inventory()?);
        let in_use = catalog.sessions().filter_map(shared_text);
        self.keep_shared_text(in_use.filter(|name| !affected.contains(name)))?;
        self.remove_unlisted_text(&catalog)?;
        self.save_catalog(&catalog)?;
        Ok(self.strays(&unnamed)?.len())
    }

    fn stage_session_tombstones(
        &self,
        staging: &Staging<'_>,
        catalog: &Catalog,
        id: &SessionId,
        session: &Forgotten,
    ) -> Result<Vec<Staged>> {
        let (mut staged, mut compressor) = (Vec::new(), Compressor::default());
        // A conversation with no id would come back under the digest of its later content.
        if let Some(entry) = catalog.get(id.as_str()).filter(|entry| entry.saved.is_some()) {
            let target = TombstoneTarget::saved_at(&entry.session.source);
            let record = Erased::of(&self.version(id, &entry.head)?);
            let name = |digest| ArchiveItem::Tombstone(target, digest);
            staged.push(staging.stage_record(name, &record, &mut compressor)?);
        }
        let name = |digest| ArchiveItem::Tombstone(TombstoneTarget::session(id), digest);
        staged.push(staging.stage_record(name, session, &mut compressor)?);
        Ok(staged)
    }

    /// Removes the hidden files of these sessions, the pieces that only they name, and other
    /// programs' copies of all those. It returns the pieces that no manifest named.
    fn erase_files(
        &self,
        staging: &Staging<'_>,
        whole: &HashSet<SessionId>,
        in_part: &HashSet<SessionId>,
    ) -> Result<Vec<ArchiveItem>> {
        let tombstones = self.tombstones()?;
        let is_in = |ids: &HashSet<SessionId>, item: &ArchiveItem| {
            item.session().is_some_and(|id| ids.contains(id))
        };
        let (mut manifests, mut kept): (Vec<_>, Vec<_>) =
            self.list(Folder::Manifests)?.into_iter().partition(|item| is_in(whole, item));
        for id in in_part {
            manifests.extend(self.erased_manifests(&tombstones, id)?);
        }
        let erased: HashSet<&ArchiveItem> = manifests.iter().collect();
        kept.retain(|item| !erased.contains(item));
        let mut summaries = self.list(Folder::Summaries)?;
        summaries
            .retain(|item| is_in(whole, item) || (is_in(in_part, item) && tombstones.hides(item)));

        // This holds for the id of a forgotten session too.
        let is_hidden =
            |word: &str| word.parse().is_ok_and(|digest| tombstones.hides_file(&digest));
        let (mut copies, others): (Vec<_>, Vec<_>) = self
            .foreign_files()?
            .into_iter()
            .partition(|path| digests_in_name(path).any(is_hidden));
        let needs = |manifest: &ArchiveItem| self.check(manifest).unwrap_or_default();
        let named = manifests
            .iter()
            .flat_map(needs)
            .chain(copies.iter().flat_map(|path| needs_of_copy(path)));
        let mut pieces: HashSet<ArchiveItem> =
            named.filter(|item| item.folder() == Folder::Pieces).collect();
        let shared: HashSet<ArchiveItem> = kept.iter().flat_map(needs).collect();
        pieces.retain(|piece| !shared.contains(piece));
        let is_erased_piece = |word: &str| {
            word.parse().is_ok_and(|digest| pieces.contains(&ArchiveItem::Piece(digest)))
        };
        let is_derived = |path: &PathBuf| path.starts_with(self.home.cache());
        copies.extend(
            others
                .into_iter()
                .filter(|path| is_derived(path) || digests_in_name(path).any(is_erased_piece)),
        );

        self.store_whole_what_needs(staging, &pieces)?;

        // The manifests go last, the latest first, because a second run finds the rest through them.
        let path_of = |item: &ArchiveItem| self.path_of(item);
        let deltas = pieces.iter().map(|piece| delta::path_beside(&path_of(piece)));
        let files = deltas.chain(pieces.iter().chain(&summaries).map(path_of));
        let paths = files.chain(copies.into_iter().rev());
        for path in paths.chain(manifests.iter().rev().map(path_of)).filter(|path| !path.is_dir()) {
            if_exists(fs_err::remove_file(path))?;
        }
        let mut unnamed = self.list(Folder::Pieces)?;
        unnamed.retain(|piece| !shared.contains(piece));
        Ok(unnamed)
    }

    /// Replaces each delta that stays, and has a base among `erased`, with its whole piece.
    fn store_whole_what_needs(
        &self,
        staging: &Staging<'_>,
        erased: &HashSet<ArchiveItem>,
    ) -> Result<()> {
        let mut compressor = Compressor::default();
        for piece in self.dependents(erased)? {
            // The plan has refused one that cannot be read, unless it was forced.
            if let Ok(bytes) = self.read(&piece) {
                let path = delta::path_beside(&self.path_of(&piece));
                staging.publish(&[staging.stage(piece, &bytes, &mut compressor)?])?;
                fs_err::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Removes each text file that no entry has. A catalog that was lost cannot say whose it was.
    fn remove_unlisted_text(&self, catalog: &Catalog) -> Result<()> {
        let files_of = |entry: &CatalogEntry| {
            let versions =
                [Some(entry.session.version), entry.summary.as_ref().map(|_| SUMMARY_TEXT)];
            versions.map(|version| Some(self.home.text_file(&entry.session.id, version?)))
        };
        let listed: HashSet<PathBuf> =
            catalog.entries.iter().flat_map(files_of).flatten().collect();
        for file in if_exists(fs_err::read_dir(self.home.text_folder()))?.into_iter().flatten() {
            let path = file?.path();
            if !listed.contains(&path) {
                if_exists(fs_err::remove_file(&path))?;
            }
        }
        Ok(())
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
    roots.into_iter().flat_map(|root| catalog.family(root)).map(tombstone).collect()
}

fn tombstone(entry: &CatalogEntry) -> Forgotten {
    let session = entry.session.clone();
    Forgotten {
        schema_version: SCHEMA_VERSION,
        session_id: session.id,
        agent: session.agent,
        external_id: session.external_id,
        parent: session.parent,
        version: None,
    }
}
