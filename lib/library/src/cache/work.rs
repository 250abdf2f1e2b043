//! The changes and commits of each session, kept with its text so that no transcript is read for them.

use base::error::Result;
use records::event::Event;
use records::work::{Work, WorkReader};

use crate::Library;
use crate::cache::entry::CatalogEntry;
use crate::cache::text_file::TextReader;
use crate::document::{Class, Document, Kind};
use crate::project::{GitFacts, remote_name};

/// A session that reports more branches or pull requests than this keeps the first ones.
const MAX_LISTED: usize = 100;

/// Writes a session's work to its text file, and notes what the catalog keeps of it.
#[derive(Default)]
pub(super) struct WorkIndexer {
    reader: WorkReader,
    branches: Vec<String>,
    pull_requests: Vec<u64>,
    /// Each folder that git printed a remote for, and that remote.
    remotes: Vec<(String, String)>,
}

impl WorkIndexer {
    pub fn add(
        &mut self,
        event: &Event,
        add: &mut dyn FnMut(Document<'_>) -> Result<()>,
    ) -> Result<()> {
        for work in self.reader.read(event) {
            match &work {
                Work::PullRequest(request) => note(&mut self.pull_requests, Some(request.number)),
                Work::Remote { url, folder } => {
                    note(&mut self.remotes, remote_name(url).map(|name| (folder.clone(), name)))
                }
                Work::Commit(commit) => note(&mut self.branches, commit.branch.clone()),
                Work::Change(_) => {}
            }
            if matches!(work, Work::Change(_) | Work::Commit(_)) {
                let (json, timestamp) = (serde_json::to_string(&work)?, event.timestamp.as_deref());
                add(Document { seq: event.seq, timestamp, ..Document::whole(Kind::Work, &json) })?;
            }
        }
        Ok(())
    }

    /// Fills in the facts of an entry whose record is complete.
    pub fn finish(
        mut self,
        entry: &mut CatalogEntry,
        branches: Vec<String>,
        remote: Option<String>,
    ) {
        branches.into_iter().for_each(|branch| note(&mut self.branches, Some(branch)));
        self.branches.retain(|branch| Some(branch) != entry.session.branch.as_ref());
        let is_own = |(folder, _): &(String, String)| {
            entry.folder().is_some_and(|own| base::paths::is_same(own, folder))
        };
        let printed_remote = self.remotes.into_iter().rfind(is_own).map(|(_, remote)| remote);
        entry.git = GitFacts {
            logged_remote: remote.as_deref().and_then(remote_name),
            printed_remote,
            branches: self.branches,
            pull_requests: self.pull_requests,
            ..std::mem::take(&mut entry.git)
        };
    }
}

fn note<T: PartialEq>(list: &mut Vec<T>, item: Option<T>) {
    if let Some(item) = item.filter(|item| list.len() < MAX_LISTED && !list.contains(item)) {
        list.push(item);
    }
}

/// A change or a commit, with the event that completed it.
#[derive(Debug, Clone)]
pub struct RecordedWork {
    pub work: Work,
    pub seq: u64,
    pub timestamp: Option<String>,
}

impl Library {
    /// The changes and commits of one session, without its subagents', that are `wanted`.
    pub fn work_of(
        &self,
        entry: &CatalogEntry,
        reader: &mut TextReader,
        wanted: &dyn Fn(&Work) -> bool,
    ) -> Result<Vec<RecordedWork>> {
        self.scan_text(entry, reader, |found: &mut Vec<RecordedWork>, block| {
            if block.class != Class::Paths {
                return;
            }
            found.extend(
                block.documents().filter(|document| document.kind == Kind::Work).filter_map(
                    |document| {
                        Some(RecordedWork {
                            work: serde_json::from_slice(&document.text).ok().filter(wanted)?,
                            seq: document.seq,
                            timestamp: document.timestamp.map(str::to_owned),
                        })
                    },
                ),
            );
        })
    }
}
