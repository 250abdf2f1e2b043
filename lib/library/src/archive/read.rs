//! Reading a stored session back, as files or as events.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use agents::extract::{Reading, Source, Streaming};
use agents::source::{Files, SourceFile, TRANSCRIPT};
use base::error::Result;
use records::event::Event;

use crate::Library;
use crate::archive::join::join;
use crate::archive::manifest::{self, Version};
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

impl Library {
    /// The stored files that hold a session.
    pub fn files_of(&self, entry: &CatalogEntry) -> Result<Files> {
        self.joined_files(entry, &self.version(&entry.owner().parse()?, &entry.head)?)
    }

    fn joined_files(&self, entry: &CatalogEntry, version: &Version) -> Result<Files> {
        entry.standing.joins.iter().rev().try_fold(self.files(version, &[]), |later, link| {
            let earlier = self.version(&version.latest.session_id, &link.head)?;
            Ok(join(self.files(&earlier, &[]), link.repeated_lines, later))
        })
    }

    /// Every path at which the session's transcript has been seen, on any machine.
    pub fn transcript_paths(&self, entry: &CatalogEntry) -> Result<BTreeSet<String>> {
        let id = entry.owner().parse()?;
        let digests = self.inventory()?.manifests.remove(entry.owner()).unwrap_or_default();
        let manifests = digests.iter().filter_map(|digest| self.manifest(&id, digest).ok());
        let files = manifests.flat_map(|manifest| manifest.files);
        Ok(files.filter(|file| file.name == TRANSCRIPT).map(|file| file.path).collect())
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
        let version = Version {
            number: entry.session.version,
            ..self.version(&entry.owner().parse()?, &entry.head)?
        };
        manifest::source(&version, self.joined_files(entry, &version)?)
    }

    /// Streams a session's events, and then its subagents'.
    pub fn stream(
        &self,
        catalog: &Catalog,
        entry: &CatalogEntry,
        options: &Streaming<'_>,
        sink: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let children = RefCell::new(Vec::new());
        let amend = |reading: &mut Reading| {
            let stored_separately =
                catalog.children(&reading.id).filter(|child| child.part.is_none());
            let unlisted: Vec<String> = stored_separately
                .map(|child| child.session.id.clone())
                .filter(|id| !reading.header.children.contains(id))
                .collect();
            reading.header.children.extend(unlisted);
            if reading.id == entry.session.id && entry.session.title.is_some() {
                reading.header.title.clone_from(&entry.session.title);
            }
            // An export must read the same in any library.
            if reading.id == entry.session.id && !options.raw {
                reading.header.other_versions = catalog.other_versions(entry);
            }
            // What the library has nowhere else is this session's to show and to summarize.
            if catalog.get(&reading.id).is_some_and(|member| !catalog.has_original(member)) {
                reading.marks.copied = Default::default();
            }
            // The import has reported these, and `doctor` does.
            reading.warnings.clear();
            reading.has_unread_talk = false;
            children.borrow_mut().extend_from_slice(&reading.header.children);
        };
        let (mut waiting, mut done) = (vec![entry], HashSet::new());
        while let Some(member) = waiting.pop() {
            if done.insert(&member.session.id) {
                self.source(member)?.stream(member.part.as_ref(), options, &amend, sink)?;
            }
            // Subagents that are stored with their parent were streamed with it. The others follow
            // in the header's order.
            let named = children.take().into_iter().rev().filter_map(|id| catalog.get(&id));
            waiting.extend(named.filter(|child| {
                child.session.parent.is_some() && (child.part.is_none() || member.is_stream)
            }));
        }
        Ok(())
    }
}
