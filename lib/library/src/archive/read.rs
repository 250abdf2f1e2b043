//! Reading a stored session back, as files or as events.

use std::cell::RefCell;
use std::collections::HashSet;

use agents::extract::{Reading, Source, Streaming};
use agents::source::{Files, SourceFile};
use base::error::Result;
use records::event::Event;

use crate::Library;
use crate::archive::manifest;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;

impl Library {
    /// The stored files that hold a session.
    pub fn files_of(&self, entry: &CatalogEntry) -> Result<Files> {
        Ok(self.files(&self.version(&entry.owner().parse()?, &entry.head)?, &[]))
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
            ..self.version(&entry.owner().parse()?, &entry.head)?
        };
        manifest::source(&version, self.files(&version, &[]))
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
