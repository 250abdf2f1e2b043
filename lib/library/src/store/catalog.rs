//! The catalog: what is known about every version of every session, newest first.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use agents::Part;
use agents::extract::{self, Reading, Source, Streaming};
use agents::source::{Files, SourceFile};
use base::error::{Error, Result};
use base::{id, text};
use records::build;
use records::event::Event;
use records::session::Session;
use redact::Redactor;
use serde::{Deserialize, Serialize};

use super::{Library, manifest};

const SHORTEST_PREFIX: usize = 8;
const CANDIDATES_LISTED: usize = 10;

/// One version of one session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CatalogEntry {
    /// Without `resume` and `source_gone`, which depend on the disk as it is now: see `record`.
    pub session: Session,
    /// The digest of the latest manifest.
    pub(super) head: String,
    /// Set for a subagent that is kept with its parent's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The session whose bytes this one needs in order to resume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    pub(super) fullness: (u64, u64),
    /// Whether this is the version that the session reads as.
    pub is_fullest: bool,
    /// Whether its adapter or one of its pieces was missing when it was last looked at.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_unread: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_not_resumable: bool,
    /// Whether its source is an event stream, and not an agent's own log.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<super::SummaryNote>,
    /// The title from the transcript, while a summary's stands in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) own_title: Option<String>,
    pub updated_at: Option<i64>,
    pub(super) own_activity: u64,
    /// Where it has run, the latest last; empty if that is only `cwd`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) folders: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) lent_titles: Vec<(u64, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) last_rows: Vec<u64>,
}

impl CatalogEntry {
    /// The session whose manifests hold this one's bytes.
    pub fn owner(&self) -> &str {
        self.session.parent.as_deref().filter(|_| self.part.is_some()).unwrap_or(&self.session.id)
    }

    /// Whether it holds only bookkeeping. It is kept, but left out of lists.
    pub fn is_empty(&self) -> bool {
        self.session.activity == 0 && !self.is_unread
    }

    /// Every folder that it has run in.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.session.cwd.iter().chain(&self.folders).map(String::as_str)
    }

    /// The folder to resume in: the latest that still exists, else the latest.
    pub fn resume_folder(&self) -> Option<&str> {
        let moved = || {
            self.folders().rfind(|folder| !self.folders.is_empty() && Path::new(folder).is_dir())
        };
        moved().or_else(|| self.folders().next_back())
    }

    pub fn record(&self) -> Session {
        let session = &self.session;
        let external_id = session
            .external_id
            .as_deref()
            .filter(|_| session.parent.is_none() && !self.is_not_resumable);
        build!(Session {
            resume: external_id.and_then(|external_id| {
                resume_command(&session.agent, external_id, self.resume_folder())
            }),
            source_gone: is_gone(Path::new(&session.source)),
            ..session.clone()
        })
    }
}

/// A path may lead into a ZIP.
fn is_gone(source: &Path) -> bool {
    let nearest = source.ancestors().find_map(|path| Some((path, path.metadata().ok()?)));
    nearest.is_none_or(|(path, found)| path != source && found.is_dir())
}

/// The shell command that resumes a session, if its agent has one.
pub fn resume_command(agent: &str, external_id: &str, folder: Option<&str>) -> Option<String> {
    // Quoting does not stop a word from being read as a flag.
    let external_id = Some(external_id).filter(|id| !id.starts_with('-'))?;
    let words = agents::built_in(agent)?.resume(external_id)?;
    let command = words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ");
    Some(match folder.filter(|folder| !folder.starts_with('-')) {
        Some(folder) => format!("cd {} && {command}", text::shell_word(folder)),
        None => command,
    })
}

#[derive(Debug, Default)]
pub struct Catalog {
    pub(super) entries: Vec<CatalogEntry>,
    /// The shelves' stamp when the entries last matched them.
    pub(super) stamp: u64,
    /// For each owner, a fingerprint of the manifests that its entries were made from.
    pub(super) made_from: HashMap<u64, u64>,
    /// What went wrong while it was brought up to date.
    pub warnings: Vec<String>,
    links: OnceLock<Links>,
}

/// Indexes into the entries. Only the fullest versions are linked.
#[derive(Debug, Default)]
struct Links {
    by_id: HashMap<u64, usize>,
    children: HashMap<u64, Vec<usize>>,
}

impl Catalog {
    /// Every version of every session, subagents included.
    pub fn entries(&self) -> &[CatalogEntry] {
        &self.entries
    }

    /// The fullest version of every session, subagents included.
    pub fn sessions(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter().filter(|entry| entry.is_fullest)
    }

    fn links(&self) -> &Links {
        self.links.get_or_init(|| {
            let mut links = Links::default();
            for (index, entry) in
                self.entries.iter().enumerate().rev().filter(|(_, entry)| entry.is_fullest)
            {
                links.by_id.insert(id::fingerprint(&entry.session.id), index);
                if let Some(parent) = &entry.session.parent {
                    links.children.entry(id::fingerprint(parent)).or_default().push(index);
                }
            }
            links
        })
    }

    /// The fullest version of the session with this whole id.
    pub fn get(&self, id: &str) -> Option<&CatalogEntry> {
        self.entries
            .get(*self.links().by_id.get(&id::fingerprint(id))?)
            .filter(|entry| entry.session.id == id)
    }

    pub fn get_version(&self, id: &str, version: u32) -> Option<&CatalogEntry> {
        let fullest = self.get(id).filter(|entry| entry.session.version == version);
        fullest.or_else(|| {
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

    /// The version to hand back to the agent: an export may be fuller than its own transcript.
    pub fn resumable<'a>(&'a self, entry: &'a CatalogEntry) -> &'a CatalogEntry {
        let mut versions = std::iter::once(entry).chain(self.versions(entry));
        versions.find(|it| !it.is_not_resumable && it.record().resume.is_some()).unwrap_or(entry)
    }

    /// A session's subagents, the oldest first.
    pub fn children(&self, id: &str) -> impl Iterator<Item = &CatalogEntry> {
        self.links()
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
            // Ids come from transcripts, so parents could form a loop; it would lead back to the start.
            let children: Vec<_> = self
                .children(&next.session.id)
                .filter(|child| child.session.id != entry.session.id)
                .collect();
            waiting.extend(children.into_iter().rev());
            family.push(next);
        }
        family
    }

    /// The id of the topmost session above this one that the library has, or its own.
    pub fn top<'a>(&'a self, entry: &'a CatalogEntry) -> &'a CatalogEntry {
        let parent = |entry: &&'a CatalogEntry| self.get(entry.session.parent.as_deref()?);
        std::iter::successors(Some(entry), parent).take(64).last().unwrap_or(entry)
    }

    /// The session that a person means: a prefix of either id, then `@N` for a version.
    pub fn find(&self, name: &str) -> Result<&CatalogEntry> {
        let numbered = name
            .rsplit_once('@')
            .and_then(|(prefix, number)| Some((prefix, Some(number.parse::<u32>().ok()?))));
        let (prefix, version) = numbered.unwrap_or((name, None));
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
                    Error::new(format!(
                        "session {prefix} has no version {version}; it has {}",
                        entry.session.versions
                    ))
                })
            }
            ([], _) if prefix.len() < SHORTEST_PREFIX => Err(Error::new(format!(
                "'{prefix}' is too short for an id: give at least {SHORTEST_PREFIX} characters"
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
                let list: String = several.iter().take(CANDIDATES_LISTED).map(describe).collect();
                Err(Error::new(format!(
                    "'{prefix}' is ambiguous: {} sessions match; give one of these ids:{list}",
                    several.len()
                )))
            }
        }
    }

    /// Works out what depends on other entries, once they have changed.
    pub(super) fn settle(&mut self, redactor: &Redactor) {
        let key = |entry: &CatalogEntry| (std::cmp::Reverse(entry.fullness), entry.session.version);
        self.entries.sort_unstable_by(|a, b| (&a.session.id, key(a)).cmp(&(&b.session.id, key(b))));
        for versions in self.entries.chunk_by_mut(|a, b| a.session.id == b.session.id) {
            // Sizes in two formats do not compare.
            if versions.iter().any(|entry| entry.is_stream) {
                versions
                    .sort_by_key(|entry| (std::cmp::Reverse(entry.own_activity), entry.is_stream));
            }
            let count = versions.len() as u32;
            for (index, entry) in versions.iter_mut().enumerate() {
                (entry.is_fullest, entry.session.versions) = (index == 0, count);
            }
        }
        self.entries.sort_by_cached_key(|entry| std::cmp::Reverse(entry.updated_at));
        self.links = OnceLock::new();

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
            (title, self.family(entry).iter().map(|member| member.own_activity).sum::<u64>())
        };
        let derived: Vec<_> = self.entries.iter().map(derive).collect();
        for (entry, (title, activity)) in self.entries.iter_mut().zip(derived) {
            let own = title.or(entry.own_title.take()).or(entry.session.title.take());
            (entry.session.title, entry.own_title) =
                match entry.summary.as_ref().and_then(|note| note.title.clone()) {
                    Some(summarized) => (Some(summarized), own.or(Some(String::new()))),
                    None => (own.filter(|title| !title.is_empty()), None),
                };
            entry.session.activity = activity;
        }
    }
}

/// Whether `name` is the agent's id for a session, or a long enough prefix of either id.
pub(super) fn is_named(name: &str, id: &str, external_id: Option<&str>) -> bool {
    let has_prefix =
        |id: &str| id.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    external_id == Some(name)
        || (name.len() >= SHORTEST_PREFIX
            && (has_prefix(id) || external_id.is_some_and(has_prefix)))
}

impl Library {
    /// The stored files that hold a session.
    pub fn files_of(&self, entry: &CatalogEntry) -> Result<Files> {
        Ok(self.files(&self.version(entry.owner(), &entry.head)?, &[]))
    }

    /// The stored file that holds a session's own rows.
    pub fn transcript(&self, entry: &CatalogEntry) -> Result<SourceFile> {
        let files = self.files_of(entry)?;
        Ok(entry
            .part
            .as_ref()
            .and_then(|part| files.get(&part.name))
            .unwrap_or(&files.transcript)
            .clone())
    }

    pub fn source(&self, entry: &CatalogEntry) -> Result<Source> {
        let version = manifest::Version {
            number: entry.session.version,
            ..self.version(entry.owner(), &entry.head)?
        };
        manifest::source(&version, self.files(&version, &[]))
    }

    /// Streams a session's events, and then its subagents'.
    pub fn stream(
        &self,
        catalog: &Catalog,
        entry: &CatalogEntry,
        how: &Streaming<'_>,
        sink: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let children = RefCell::new(Vec::new());
        let amend = |reading: &mut Reading| {
            let apart = catalog.children(&reading.id).filter(|child| child.part.is_none());
            let unlisted: Vec<String> = apart
                .map(|child| child.session.id.clone())
                .filter(|id| !reading.header.children.contains(id))
                .collect();
            reading.header.children.extend(unlisted);
            if reading.id == entry.session.id && entry.session.title.is_some() {
                reading.header.title.clone_from(&entry.session.title);
            }
            children.borrow_mut().extend_from_slice(&reading.header.children);
        };
        let (mut waiting, mut done) = (vec![entry], HashSet::new());
        while let Some(member) = waiting.pop() {
            if done.insert(&member.session.id) {
                self.source(member)?.stream(member.part.as_ref(), how, &amend, sink)?;
            }
            // Subagents that are kept with their parent have come with it. The rest keep the header's order.
            let named = children.take().into_iter().rev().filter_map(|id| catalog.get(&id));
            waiting.extend(named.filter(|child| {
                child.session.parent.is_some() && (child.part.is_none() || member.is_stream)
            }));
        }
        Ok(())
    }
}
