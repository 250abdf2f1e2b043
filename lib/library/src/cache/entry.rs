//! The catalog's entry for one version of one session.

use std::path::Path;

use agents::{Marks, Part};
use base::id::Digest;
use base::text;
use records::build;
use records::session::Session;
use serde::{Deserialize, Serialize};

use crate::cache::anchor::Anchors;
use crate::cache::copies::CopyNote;

use crate::project::GitFacts;

use crate::cache::saved::Saved;
use crate::cache::versions::Standing;

/// One version of one session. A command holds all of them, so the large, optional parts are boxed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CatalogEntry {
    /// Without `resume`, and with `source_gone` only if it was deleted from a database. Both depend
    /// on the disk as it is now: see `record`.
    pub session: Session,
    /// The digest of the latest manifest.
    pub(crate) head: Digest,
    /// Set for a subagent that is kept with its parent's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The session whose bytes this one needs in order to resume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// See `Version::sizes`.
    #[serde(rename = "fullness")]
    pub(crate) sizes: (u64, u64),
    /// Whether this is the version that is shown when none is named.
    pub is_current: bool,
    #[serde(default, skip_serializing_if = "Standing::is_default")]
    pub standing: Standing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) saved: Option<Box<Saved>>,
    /// Whether its adapter or one of its pieces was missing when it was last indexed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "is_unread")]
    pub(crate) is_unreadable: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_not_resumable: bool,
    /// Whether its source is an event stream, and not an agent's own log.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Box<SummaryNote>>,
    /// The transcript's title, while the summary's title replaces it in `session`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) own_title: Option<String>,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
    /// The first fault that reading it met, for `doctor`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub damage: Option<String>,
    /// Whether it has rows of talk, and its adapter read none of them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unread_talk: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) copy: Option<Box<CopyNote>>,
    /// See `Opening`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) opening: Option<u64>,
    /// The name of the shared text file that its own has been linked to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shared_text: Option<u64>,
    /// The length of its text file, when that was written with this entry.
    pub(crate) text_bytes: u64,
    /// How often only its new turns have been read, since it was last read whole.
    pub(crate) tail_updates: u32,
    /// Whether it saw values in a secret file, which its later text must not show.
    pub(crate) knows_secrets: bool,
    /// In milliseconds since the epoch.
    pub updated_at: Option<i64>,
    /// Its activity without its subagents'.
    pub(crate) own_activity: u64,
    /// The number of its last message, call or result.
    pub(crate) last_active_seq: u64,
    #[serde(default)]
    pub(crate) git: GitFacts,
    /// Where it has run, the latest last; empty if that is only `cwd`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) folders: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    /// See `Outline::lent_titles`. Row ids are kept as fingerprints, here and in `last_rows`.
    pub(crate) lent_titles: Vec<(u64, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) last_rows: Vec<u64>,
}

impl CatalogEntry {
    /// The session whose manifests hold this one's bytes.
    pub fn owner(&self) -> &str {
        match (&self.part, &self.session.parent) {
            (Some(_), Some(parent)) => parent,
            _ => &self.session.id,
        }
    }

    /// The version as it was stored, without the earlier ones that are read before it.
    pub fn unjoined(&self) -> Self {
        Self { standing: Standing::default(), ..self.clone() }
    }

    /// Whether it holds only bookkeeping, or only the start of another session. It is kept, but left out of lists.
    pub fn is_empty(&self) -> bool {
        (self.session.activity == 0 && !self.is_unreadable)
            || self.saved.as_ref().is_some_and(|saved| saved.is_outgrown)
    }

    /// Every folder that it has run in.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.session.cwd.iter().chain(&self.folders).map(String::as_str)
    }

    /// The folder to resume in: the latest that still exists, else the latest.
    pub fn resume_folder(&self) -> Option<&str> {
        // With a single folder, there is no need to look at the disk.
        if self.folders.is_empty() {
            return self.session.cwd.as_deref();
        }
        let existing = self.folders().rfind(|folder| Path::new(folder).is_dir());
        existing.or_else(|| self.folders().next_back())
    }

    /// The session's record, with the fields that depend on the disk as it is now.
    pub fn record(&self) -> Session {
        let session = &self.session;
        let resume = match &session.external_id {
            Some(external_id) if session.parent.is_none() && !self.is_not_resumable => {
                resume_command(&session.agent, external_id, self.resume_folder())
            }
            _ => None,
        };
        build!(Session {
            resume,
            source_gone: session.source_gone || is_source_gone(Path::new(&session.source)),
            ..session.clone()
        })
    }
}

/// A source may be inside a ZIP. It is not gone while the ZIP exists.
fn is_source_gone(source: &Path) -> bool {
    let nearest = source.ancestors().find_map(|path| Some((path, path.metadata().ok()?)));
    nearest.is_none_or(|(path, found)| path != source && found.is_dir())
}

/// The shell command that resumes a session, if its agent has one.
pub fn resume_command(agent: &str, external_id: &str, folder: Option<&str>) -> Option<String> {
    // Quoting does not stop a word from being read as a flag.
    if external_id.starts_with('-') {
        return None;
    }
    let words = agents::find_agent(agent)?.resume(external_id)?;
    let command = words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ");
    Some(match folder.filter(|folder| !folder.starts_with('-')) {
        Some(folder) => format!("cd {} && {command}", text::shell_word(folder)),
        None => command,
    })
}

/// A session's current summary: of those that cover the most, the latest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SummaryNote {
    pub digest: Digest,
    /// The session's `activity` when it was made.
    pub activity: u64,
    /// Whether it found no real work.
    pub is_empty: bool,
    /// Whether it was made from another version, which ends earlier.
    pub(crate) lacks_later_turns: bool,
    /// Set if an earlier adapter numbered its events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) anchors: Option<Anchors>,
    pub decisions: u64,
    pub(crate) title: Option<String>,
    /// A fingerprint of the digests of all the session's summaries. It shows when to choose again.
    pub(crate) chosen_among: u64,
}
