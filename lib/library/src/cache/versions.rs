//! Indexing all the versions of one session. Only those that have changed are read.

use std::collections::BTreeMap;
use std::path::Path;

use agents::source::Files;
use base::id::Digest;
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::archive::join::{Join, join};
use crate::archive::manifest::Version;
use crate::archive::staging::{Compressor, Staged};
use crate::cache::current::Choice;
use crate::cache::entry::CatalogEntry;
use crate::cache::index::Indexed;
use crate::cache::tail::Growth;

/// How a version stands to the other versions of its kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub(crate) is_superseded: bool,
    /// Whether it went on in another way than the current version, and has turns which that lacks.
    pub is_branch: bool,
    /// The earlier versions that are read before it, the oldest first.
    pub(crate) joins: Vec<Join>,
}

impl Standing {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it is read as every line of an earlier version, and then every line of its own.
    pub fn is_appended_whole(&self) -> bool {
        self.joins.last().is_some_and(|join| join.repeated_lines == 0)
    }
}

/// A session's versions, and its entries from before they changed.
pub(crate) struct Versions<'a> {
    pub all: &'a [Version],
    pub known: &'a [&'a CatalogEntry],
    /// The pieces that are not published yet.
    pub staged: &'a [Staged],
    /// The head of the version that was just archived, and its files, which may be in memory.
    pub fresh: Option<(&'a Digest, &'a Files)>,
}

impl Versions<'_> {
    /// The entry of this version, as it is now or as it was before it grew.
    fn entry(&self, version: &Version) -> Option<&CatalogEntry> {
        self.known.iter().copied().find(|entry| entry.part.is_none() && describes(entry, version))
    }

    fn is_unchanged(&self, version: &Version) -> bool {
        self.entry(version).is_some_and(|entry| entry.head == version.head && !entry.is_unreadable)
    }

    fn files(&self, library: &Library, version: &Version) -> Files {
        match self.fresh {
            Some((head, files)) if *head == version.head => files.clone(),
            _ => library.files(version, self.staged),
        }
    }

    fn joined_files(&self, library: &Library, version: &Version, joins: &[Join]) -> Files {
        joins.iter().rev().fold(self.files(library, version), |later, link| {
            match self.all.iter().find(|earlier| earlier.head == link.head) {
                Some(earlier) => join(self.files(library, earlier), link.repeated_lines, later),
                None => later,
            }
        })
    }
}

fn describes(entry: &CatalogEntry, version: &Version) -> bool {
    entry.session.version == version.number && version.chain.contains(&entry.head)
}

impl Library {
    pub(crate) fn index_versions(
        &self,
        versions: &Versions<'_>,
        compressor: &mut Compressor,
    ) -> Indexed {
        // A transcript, an export of it and a stand-in for it have no rows in common.
        let mut kinds: BTreeMap<_, Vec<&Version>> = BTreeMap::new();
        for version in versions.all {
            let (agent, path) = (&version.latest.agent, Path::new(version.transcript_path()));
            let is_stand_in =
                agents::find_agent(agent).is_some_and(|agent| agent.is_stand_in(path));
            kinds.entry((agent, is_stand_in)).or_default().push(version);
        }
        let mut indexed = Indexed::default();
        for kind in kinds.values() {
            let choice = self.update_choice(versions, kind);
            for &version in kind {
                let is_chosen = choice.number == version.number;
                let joins = if is_chosen { choice.joins.clone() } else { Vec::new() };
                let has_same_joins = |entry: &CatalogEntry| entry.standing.joins == joins;
                let first = indexed.entries.len();
                if versions.is_unchanged(version)
                    && versions.entry(version).is_some_and(has_same_joins)
                {
                    let known = versions.known.iter().filter(|entry| entry.head == version.head);
                    indexed.entries.extend(known.map(|&entry| entry.clone()));
                } else {
                    let grown = versions
                        .entry(version)
                        .filter(|entry| joins.is_empty() && has_same_joins(entry));
                    let (staged, known) = (versions.staged, versions.known);
                    let read = grown
                        .and_then(|entry| {
                            self.index_tail(&Growth { version, staged, entry, known }, compressor)
                        })
                        .unwrap_or_else(|| {
                            self.index(
                                version,
                                versions.joined_files(self, version, &joins),
                                compressor,
                            )
                        });
                    indexed.entries.extend(read.entries);
                    indexed.warnings.extend(read.warnings);
                    indexed.failures.extend(read.failures);
                }
                let is_branch = !is_chosen && choice.branches.contains(&version.number);
                let standing = Standing { is_superseded: !is_chosen, is_branch, joins };
                for entry in &mut indexed.entries[first..] {
                    entry.standing = standing.clone();
                }
            }
        }
        // An import holds those of a whole batch, and most sessions have one entry.
        indexed.entries.shrink_to_fit();
        indexed
    }

    /// Compares only what has changed with what was current. A version that has lost once cannot
    /// win without changing, unless another is removed.
    fn update_choice(&self, versions: &Versions<'_>, kind: &[&Version]) -> Choice {
        if let [only] = kind {
            return Choice { number: only.number, ..Choice::default() };
        }
        let files = &|version: &Version| versions.files(self, version);
        let remains =
            |entry: &&CatalogEntry| versions.all.iter().any(|version| describes(entry, version));
        let entries = || kind.iter().filter_map(|version| versions.entry(version));
        let current = entries().find(|entry| !entry.standing.is_superseded);
        let (Some(current), true) = (current, versions.known.iter().all(remains)) else {
            return Choice::among(kind, files, &self.redactor);
        };
        let (number, joins) = (current.session.version, &current.standing.joins);
        let has_changed =
            |version: &&Version| version.number != number && !versions.is_unchanged(version);
        let mut choice = if kind.iter().any(has_changed) {
            let contends = |version: &&Version| {
                has_changed(version)
                    || version.number == number
                    || joins.iter().any(|link| link.version == version.number)
            };
            let contenders: Vec<&Version> = kind.iter().copied().filter(contends).collect();
            Choice::among(&contenders, files, &self.redactor)
        } else {
            Choice { number, joins: joins.clone(), ..Choice::default() }
        };
        let branches = entries().filter(|entry| entry.standing.is_branch);
        choice.branches.extend(branches.map(|entry| entry.session.version));
        choice
    }
}
