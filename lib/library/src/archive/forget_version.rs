//! Removing one version of a session permanently, as after a secret was scrubbed from its source.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use agents::discover::Survey;
use agents::source::{Files, TRANSCRIPT};
use base::error::{Error, Result};
use base::id::{self, Digest, SessionId};
use base::paths::user_home;
use base::text;
use records::event::SCHEMA_VERSION;
use records::store::Forgotten;
use records::summary::Summary;
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::archive::compare::{Match, is_note};
use crate::archive::files::{ArchiveItem, Folder, Inventory, TombstoneTarget, Tombstones};
use crate::archive::manifest::{Piece, Version};
use crate::archive::staging::{Compressor, Staged, Staging};
use crate::cache::catalog::Catalog;
use crate::home::DEFAULT_NAME;

/// A foreign library may give a version any number.
const MAX_VERSIONS_CHECKED: u32 = 100_000;

/// The tombstone of a version, or of one of the files that were made for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename = "erased", rename_all = "camelCase")]
pub(crate) struct Erased {
    pub schema_version: u64,
    pub session_id: SessionId,
    /// A field named `agent` would make 0.1.0 read this as the tombstone of a whole session.
    pub adapter: String,
    pub version: u32,
    /// The pieces of the version's files, by which a source that still has them is recognised.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Vec<Piece>>,
}

impl Erased {
    pub fn of(version: &Version) -> Self {
        let files = version.files.iter().map(|(name, file)| (name.clone(), file.pieces.clone()));
        Self {
            schema_version: SCHEMA_VERSION,
            session_id: version.latest.session_id.clone(),
            adapter: version.latest.agent.clone(),
            version: version.number,
            files: files.collect(),
        }
    }
}

impl Library {
    /// Stages the tombstones of a version, of the manifests that only it has, and of the summaries
    /// that were made from it or from the version `joined` to it. There are none if it is forgotten already.
    pub(super) fn stage_version_tombstones(
        &self,
        staging: &Staging<'_>,
        inventory: &Inventory,
        session_id: &SessionId,
        number: u32,
        joined: Option<u32>,
    ) -> Result<Vec<Staged>> {
        if inventory.tombstones.hides_version(session_id, number) {
            return Ok(Vec::new());
        }
        let digests = inventory.manifests.get(session_id).map_or(&[][..], Vec::as_slice);
        let (mut others, _) = self.versions(session_id, digests, &inventory.tombstones);
        let version = others.extract_if(.., |version| version.number == number).next();
        let version = version.ok_or_else(|| {
            Error::new(format!("session {} has no version {number}", session_id.short()))
        })?;
        let mut kept: HashSet<&Digest> = others.iter().flat_map(|other| &other.chain).collect();
        // A chain that another machine began may be contained in a version, and is not listed.
        let (chains, _) = self.chains(session_id, digests, &inventory.tombstones);
        let is_part_of_it = |chain: &&Version| {
            chain.head == version.head
                || (!kept.contains(&chain.head) && self.contains(&version, chain))
        };
        let (erased, rest): (Vec<_>, Vec<_>) = chains.iter().partition(is_part_of_it);
        kept.extend(rest.iter().flat_map(|chain| &chain.chain));
        let manifests = erased.iter().flat_map(|chain| &chain.chain);

        let is_made_from_it = |digest: &&Digest| {
            let item = ArchiveItem::Summary(session_id.clone(), (*digest).clone());
            let covered =
                self.read_json(&item).map_or(0, |summary: Summary| summary.covered.version);
            [0, number].contains(&covered) || joined == Some(covered)
        };
        let summaries = inventory.summaries.get(session_id).into_iter().flatten();
        let files: HashSet<&Digest> = manifests
            .filter(|digest| !kept.contains(digest))
            .chain(summaries.filter(is_made_from_it))
            .collect();

        let mut record = Erased::of(&version);
        let of_file = Erased { files: BTreeMap::new(), ..record.clone() };
        if others.iter().any(|other| self.contains(other, &version)) {
            record.files.clear();
        }
        let targets = files.into_iter().map(|digest| (TombstoneTarget::file(digest), &of_file));
        let mut compressor = Compressor::default();
        // The version's own is last, so that an interrupted run can be told from a finished one.
        targets
            .chain([(TombstoneTarget::version(session_id, number), &record)])
            .map(|(target, record)| {
                let name = |digest| ArchiveItem::Tombstone(target, digest);
                staging.stage_record(name, record, &mut compressor)
            })
            .collect()
    }

    /// What is recorded of the forgotten versions of a session that has versions up to `highest`.
    pub(crate) fn erased_versions(
        &self,
        tombstones: &Tombstones,
        session_id: &SessionId,
        highest: u32,
    ) -> Vec<Erased> {
        let is_used =
            |&number: &u32| number <= highest || tombstones.hides_version(session_id, number);
        let numbers = (1..=MAX_VERSIONS_CHECKED).take_while(is_used);
        let targets = numbers.map(|number| TombstoneTarget::version(session_id, number));
        targets.flat_map(|target| self.erased(tombstones, target)).collect()
    }

    pub(crate) fn erased(&self, tombstones: &Tombstones, target: TombstoneTarget) -> Vec<Erased> {
        tombstones.of(target).iter().filter_map(|item| self.read_json(item).ok()).collect()
    }

    /// How a source's transcript compares with a forgotten version. `Different` too if one of its
    /// companions was edited.
    pub(crate) fn compare_erased(&self, erased: &Erased, files: &Files) -> Result<Match> {
        let (mut found, mut buffer) = (Match::Different, Vec::new());
        for file in files.iter().filter(|file| !is_note(file)) {
            let Some(pieces) = erased.files.get(&file.name) else { continue };
            match self.compare(&mut file.open()?, pieces, &mut buffer, |_, _| Ok(()))? {
                Match::Different => return Ok(Match::Different),
                of_transcript if file.name == TRANSCRIPT => found = of_transcript,
                _ => {}
            }
        }
        Ok(found)
    }

    /// The agent's file that a version was last seen at, if it still holds that forgotten version.
    pub fn source_of_forgotten(&self, catalog: &Catalog, forgotten: &Forgotten) -> Option<PathBuf> {
        let (id, number) = (forgotten.session_id.parse().ok()?, forgotten.version?);
        let path = Path::new(&catalog.get_version(&forgotten.session_id, number)?.session.source);
        let erased = self.erased(&self.tombstones().ok()?, TombstoneTarget::version(&id, number));
        let found = Survey::default().path(path).into_iter().next()?;
        let is_there = |erased: &Erased| {
            matches!(self.compare_erased(erased, &found.group.files), Ok(Match::Whole))
        };
        erased.iter().any(is_there).then(|| path.to_owned())
    }

    /// The sessions and the versions that these hidden files belong to, as `forget` takes them.
    pub(crate) fn names_to_forget(
        &self,
        hidden: &[ArchiveItem],
        tombstones: &Tombstones,
    ) -> Vec<String> {
        let name = |item: &ArchiveItem| match item {
            ArchiveItem::Manifest(id, _) if tombstones.hides_session(id.as_str()) => {
                Some(id.to_string())
            }
            ArchiveItem::Manifest(id, digest) => {
                let erased = self.erased(tombstones, TombstoneTarget::file(digest));
                Some(format!("{id}@{}", erased.first()?.version))
            }
            _ => None,
        };
        hidden.iter().filter_map(name).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The command that erases one of `Verification::still_stored` from this library.
    pub fn forget_command(&self, name: &str) -> String {
        let version = name.find('@').map_or("", |at| &name[at..]);
        let root = self.home.root();
        let is_default = user_home().is_some_and(|home| home.join(DEFAULT_NAME) == root);
        let flag = if is_default {
            String::new()
        } else {
            format!(" --library {}", text::shell_word(&root.to_string_lossy()))
        };
        format!("daybook{flag} forget {}{version}", id::short(name))
    }

    /// The manifests of a session that are hidden, or that continue one which is.
    pub(super) fn erased_manifests(
        &self,
        tombstones: &Tombstones,
        session_id: &SessionId,
    ) -> Result<Vec<ArchiveItem>> {
        let mut rest = self.list(Folder::Manifests)?;
        rest.retain(|item| item.session() == Some(session_id));
        let mut erased: Vec<_> = rest.extract_if(.., |item| tombstones.hides(item)).collect();
        let with_needs = |item| (self.check(&item).unwrap_or_default(), item);
        let mut rest: Vec<_> = rest.into_iter().map(with_needs).collect();
        loop {
            let is_erased = |item: &ArchiveItem| tombstones.hides(item) || erased.contains(item);
            let Some(index) = rest.iter().position(|(needs, _)| needs.iter().any(is_erased)) else {
                return Ok(erased);
            };
            erased.push(rest.swap_remove(index).1);
        }
    }
}
