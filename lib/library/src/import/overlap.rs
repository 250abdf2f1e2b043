//! Detecting an event stream that is only an export of a session that the library already has.

use agents::extract::Source;
use agents::{Detail, Part};
use base::error::Result;
use base::recent::RecentSet;

use crate::Library;
use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::document::Documents;

impl Library {
    /// The stored version that a stream was exported from: one that has all of its text, and at
    /// least as many events.
    pub(crate) fn origin_of<'a>(
        &self,
        stream: &Source,
        catalog: &'a Catalog,
    ) -> Result<Option<&'a CatalogEntry>> {
        let Some(current) = catalog.get(&stream.id) else { return Ok(None) };
        let reading = stream.read(None, &self.redactor, Detail::Words, &mut |_| Ok(()))?;
        // A redacted export differs from its origin by the secrets alone.
        let is_redacted = reading.header.redacted;
        for entry in catalog
            .versions(current)
            .into_iter()
            .filter(|entry| entry.session.events >= reading.events + 2)
        {
            let (mut known, mut is_covered) = (RecentSet::default(), true);
            let stored = self.source(entry).and_then(|source| {
                self.each_text(&source, entry.part.as_ref(), is_redacted, &mut |text| {
                    known.insert(text);
                })
            });
            self.each_text(stream, None, is_redacted, &mut |text| {
                is_covered &= known.contains(text)
            })?;
            if stored.is_ok() && is_covered {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn each_text(
        &self,
        source: &Source,
        part: Option<&Part>,
        redact: bool,
        visit: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let (mut documents, mut redactor) =
            (Documents::default(), redact::StreamRedactor::new(&self.redactor));
        let read = source.read(part, &self.redactor, Detail::Words, &mut |event| {
            let event = if redact { redactor.event(event)? } else { event };
            documents.of(&event).inspect(|document| visit(&document.text));
            Ok(())
        });
        read.map(drop)
    }
}
