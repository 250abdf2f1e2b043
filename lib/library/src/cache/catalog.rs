//! The catalog: what is known about every version of every session, newest first.

use std::collections::HashMap;
use std::sync::OnceLock;

use agents::extract;
use base::error::{Error, Result};
use base::{id, text};
use records::session::Session;
use redact::Redactor;

use crate::cache::entry::CatalogEntry;

const MIN_PREFIX_CHARS: usize = 8;
const MAX_CANDIDATES_LISTED: usize = 10;
/// Ends the walk up a chain of parents that forms a loop.
const MAX_ANCESTORS: usize = 64;

#[derive(Debug, Default)]
pub struct Catalog {
    pub(crate) entries: Vec<CatalogEntry>,
    /// The archive's stamp when the entries last matched it.
    pub(crate) stamp: u64,
    /// For each owner, a fingerprint of the manifests that its entries were made from.
    pub(crate) indexed_manifests: HashMap<u64, u64>,
    /// Problems met while the catalog was brought up to date. The caller should report them.
    pub warnings: Vec<String>,
    /// Whether it holds only one project. See `confined_to`.
    pub is_confined: bool,
    lookup: OnceLock<Lookup>,
}

/// Indexes into the entries, by the fingerprint of an id. Only the current versions are included.
#[derive(Debug, Default)]
struct Lookup {
    by_id: HashMap<u64, usize>,
    children: HashMap<u64, Vec<usize>>,
}

impl Catalog {
    /// Every version of every session, subagents included.
    pub fn entries(&self) -> &[CatalogEntry] {
        &self.entries
    }

    /// The current version of every session, subagents included.
    pub fn sessions(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter().filter(|entry| entry.is_current)
    }

    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| {
            let mut lookup = Lookup::default();
            for (index, entry) in
                self.entries.iter().enumerate().rev().filter(|(_, entry)| entry.is_current)
            {
                lookup.by_id.insert(id::fingerprint(&entry.session.id), index);
                // A subagent may be known only from a version of its parent that is superseded.
                if let Some(parent) = &entry.session.parent
                    && !entry.standing.is_superseded
                {
                    lookup.children.entry(id::fingerprint(parent)).or_default().push(index);
                }
            }
            lookup
        })
    }

    /// The current version of the session with this whole id.
    pub fn get(&self, id: &str) -> Option<&CatalogEntry> {
        self.entries
            .get(*self.lookup().by_id.get(&id::fingerprint(id))?)
            .filter(|entry| entry.session.id == id)
    }

    pub fn get_version(&self, id: &str, version: u32) -> Option<&CatalogEntry> {
        let current = self.get(id).filter(|entry| entry.session.version == version);
        current.or_else(|| {
            self.entries
                .iter()
                .find(|entry| entry.session.id == id && entry.session.version == version)
        })
    }

    /// Every version of an entry's session.
    pub fn versions<'a>(&'a self, entry: &'a CatalogEntry) -> Vec<&'a CatalogEntry> {
        match entry.session.versions {
            ..=1 => vec![entry],
            _ => self.entries.iter().filter(|other| other.session.id == entry.session.id).collect(),
        }
    }

    /// The numbers of the session's versions besides this one, in order.
    pub(crate) fn other_versions(&self, entry: &CatalogEntry) -> Vec<u32> {
        let numbers = self.versions(entry).into_iter().map(|version| version.session.version);
        let mut others: Vec<u32> =
            numbers.filter(|&number| number != entry.session.version).collect();
        others.sort_unstable();
        others
    }

    /// The version to resume. It may not be the current, because an export can be fuller than the
    /// agent's own transcript.
    pub fn resumable<'a>(&'a self, entry: &'a CatalogEntry) -> &'a CatalogEntry {
        let mut others = self.versions(entry);
        others.sort_by_key(|version| version.standing.is_superseded);
        std::iter::once(entry)
            .chain(others)
            .find(|version| !version.is_not_resumable && version.record().resume.is_some())
            .unwrap_or(entry)
    }

    /// A session's subagents, the oldest first.
    pub fn children(&self, id: &str) -> impl Iterator<Item = &CatalogEntry> {
        self.lookup()
            .children
            .get(&id::fingerprint(id))
            .into_iter()
            .flatten()
            .filter_map(|&index| self.entries.get(index))
    }

    /// A session, then its subagents and theirs.
    pub fn family<'a>(&'a self, entry: &'a CatalogEntry) -> Vec<&'a CatalogEntry> {
        let (mut family, mut waiting) = (Vec::<&CatalogEntry>::new(), vec![entry]);
        while let Some(next) = waiting.pop() {
            // Ids come from transcripts, so parents could form a loop. Any loop passes through
            // `entry`.
            let children: Vec<_> = self
                .children(&next.session.id)
                .filter(|child| child.session.id != entry.session.id)
                .collect();
            waiting.extend(children.into_iter().rev());
            family.push(next);
        }
        family
    }

    /// The highest ancestor of this session that the library has, or else the session itself.
    pub fn top<'a>(&'a self, entry: &'a CatalogEntry) -> &'a CatalogEntry {
        let parent = |entry: &&'a CatalogEntry| self.get(entry.session.parent.as_deref()?);
        std::iter::successors(Some(entry), parent).take(MAX_ANCESTORS).last().unwrap_or(entry)
    }

    /// Finds a session by a prefix of either id. `@N` after it names a version.
    pub fn find(&self, name: &str) -> Result<&CatalogEntry> {
        let (prefix, version) = split_version(name);
        let mut matches: Vec<&CatalogEntry> = self
            .sessions()
            .filter(|entry| {
                is_named(prefix, &entry.session.id, entry.session.external_id.as_deref())
            })
            .collect();
        if matches.iter().any(|entry| entry.session.external_id.as_deref() == Some(prefix)) {
            matches.retain(|entry| entry.session.external_id.as_deref() == Some(prefix));
        }
        match (matches.as_slice(), version) {
            ([entry], None) => Ok(entry),
            ([entry], Some(version)) => {
                self.get_version(&entry.session.id, version).ok_or_else(|| {
                    let versions = self.versions(entry).into_iter();
                    let mut numbers: Vec<u32> =
                        versions.map(|known| known.session.version).collect();
                    numbers.sort_unstable();
                    let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
                    let numbers = numbers.join(", ");
                    Error::new(format!(
                        "session {prefix} has no version {version}; it has {numbers}"
                    ))
                })
            }
            ([], _) if prefix == "last" => {
                let id = &self.last()?.session.id;
                self.find(&version.map_or(id.clone(), |version| format!("{id}@{version}")))
            }
            ([], _) if prefix.len() < MIN_PREFIX_CHARS => Err(Error::new(format!(
                "'{prefix}' is too short for an id: give at least {MIN_PREFIX_CHARS} characters"
            ))),
            ([], _) => Err(Error::new(format!(
                "no session '{prefix}' is in the library; see 'daybook list', or run 'daybook import'"
            ))),
            (several, _) => {
                let describe = |entry: &&CatalogEntry| {
                    let Session { id, external_id, title, .. } = &entry.session;
                    let title = text::one_line(title.as_deref().unwrap_or(""), 40);
                    format!(
                        "\n  {}  {}  {title}",
                        id.get(..12).unwrap_or(id),
                        external_id.as_deref().unwrap_or("-")
                    )
                };
                let list: String =
                    several.iter().take(MAX_CANDIDATES_LISTED).map(describe).collect();
                Err(Error::new(format!(
                    "'{prefix}' is ambiguous: {} sessions match; give one of these ids:{list}",
                    several.len()
                )))
            }
        }
    }

    /// These entries by their owner, if they were made from all of its manifests.
    pub(crate) fn trusted_by_owner<'a>(
        &self,
        entries: &'a [CatalogEntry],
    ) -> HashMap<&'a str, Vec<&'a CatalogEntry>> {
        let mut by_owner: HashMap<&str, Vec<_>> = HashMap::new();
        for entry in entries {
            if self.indexed_manifests.contains_key(&id::fingerprint(entry.owner())) {
                by_owner.entry(entry.owner()).or_default().push(entry);
            }
        }
        by_owner
    }

    /// Recomputes what depends on other entries: their order, the current versions, titles and each
    /// family's activity. It must run after the entries have changed.
    pub(crate) fn update_derived_fields(&mut self, redactor: &Redactor) {
        let key = |entry: &CatalogEntry| {
            (entry.standing.is_superseded, std::cmp::Reverse(entry.sizes), entry.session.version)
        };
        self.entries.sort_unstable_by(|a, b| (&a.session.id, key(a)).cmp(&(&b.session.id, key(b))));
        for versions in self.entries.chunk_by_mut(|a, b| a.session.id == b.session.id) {
            // An event stream's size cannot be compared with a transcript's, so activity decides.
            if versions.iter().any(|entry| entry.is_stream) {
                versions.sort_by_key(|entry| {
                    (
                        entry.standing.is_superseded,
                        std::cmp::Reverse(entry.own_activity),
                        entry.is_stream,
                    )
                });
            }
            let count = versions.len() as u32;
            for (index, entry) in versions.iter_mut().enumerate() {
                (entry.is_current, entry.session.versions) = (index == 0, count);
            }
        }
        self.entries.sort_by_cached_key(|entry| std::cmp::Reverse(entry.updated_at));
        self.lookup = OnceLock::new();

        let lent: HashMap<u64, &str> = self
            .entries
            .iter()
            .rev()
            .flat_map(|entry| &entry.lent_titles)
            .map(|(row, title)| (*row, title.as_str()))
            .collect();
        let derive = |entry: &CatalogEntry| {
            let title = entry
                .last_rows
                .iter()
                .rev()
                .find_map(|row| extract::title(redactor, lent.get(row)?));
            let family = self.family(entry);
            let covered = entry.summary.as_ref().and_then(|note| note.recount(&family));
            (title, family.iter().map(|member| member.own_activity).sum::<u64>(), covered)
        };
        let derived: Vec<_> = self.entries.iter().map(derive).collect();
        for (entry, (title, activity, covered)) in self.entries.iter_mut().zip(derived) {
            let own = title.or(entry.own_title.take()).or(entry.session.title.take());
            (entry.session.title, entry.own_title) =
                match entry.summary.as_ref().and_then(|note| note.title.clone()) {
                    Some(summarized) => (Some(summarized), own.or(Some(String::new()))),
                    None => (own.filter(|title| !title.is_empty()), None),
                };
            entry.session.activity = activity;
            if let Some((note, covered)) = entry.summary.as_mut().zip(covered) {
                note.activity = covered;
            }
            if let Some(note) = entry.summary.as_mut().filter(|note| note.lacks_later_turns) {
                note.activity = note.activity.min(activity.saturating_sub(1));
            }
        }
        // This needs each original's activity.
        self.count_copies_once();
    }
}

/// The id in a name such as `ID@N`, and the version if it has one.
pub(crate) fn split_version(name: &str) -> (&str, Option<u32>) {
    let numbered =
        name.rsplit_once('@').and_then(|(id, number)| Some((id, Some(number.parse().ok()?))));
    numbered.unwrap_or((name, None))
}

/// Whether `name` is the agent's id for a session, or a long enough prefix of either id.
pub(crate) fn is_named(name: &str, id: &str, external_id: Option<&str>) -> bool {
    let has_prefix =
        |id: &str| id.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    external_id == Some(name)
        || (name.len() >= MIN_PREFIX_CHARS
            && (has_prefix(id) || external_id.is_some_and(has_prefix)))
}
