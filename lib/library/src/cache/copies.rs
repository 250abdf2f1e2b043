//! What a session copied from another. It counts there, unless the library lacks that session.

use base::{paths, time};
use records::bill::Bill;
use records::event::{Data, Event, Origin, Tokens};
use records::session::Session;
use serde::{Deserialize, Serialize};

use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::prices::Prices;

/// The prompts and the usage of some events.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub prompts: u64,
    pub usage: Tokens,
    pub bill: Bill,
}

impl Tally {
    /// `None` unless the event is a prompt or a reply's usage.
    pub(crate) fn of(event: &Event, prices: &Prices) -> Option<Self> {
        match &event.data {
            Data::Message(message) if message.origin == Origin::Human => {
                Some(Self { prompts: 1, ..Self::default() })
            }
            Data::Usage(usage) => {
                Some(Self { prompts: 0, usage: usage.tokens, bill: prices.bill(usage) })
            }
            _ => None,
        }
    }

    pub(crate) fn plus(mut self, other: Self) -> Self {
        self.prompts += other.prompts;
        self.usage = self.usage.combine(other.usage, u64::saturating_add);
        self.bill += other.bill;
        self
    }

    pub(crate) fn write_to(self, session: &mut Session) {
        let Bill { cost_usd, unpriced_tokens } = self.bill.rounded();
        (session.prompts, session.usage, session.tokens) =
            (self.prompts, self.usage, self.usage.total());
        (session.cost_usd, session.unpriced_tokens) = (cost_usd, unpriced_tokens);
    }
}

/// The entry's note about a session that holds a copy.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CopyNote {
    /// The original's id, where the source names it.
    pub original: Option<String>,
    pub own: Tally,
    pub copied: Tally,
}

impl Catalog {
    /// Whether the events that this session copied are in the library as another session's.
    pub fn has_original(&self, entry: &CatalogEntry) -> bool {
        let Some(note) = &entry.copy else { return false };
        let is_whole = |other: &CatalogEntry| {
            !other.is_empty() && !agents::is_stand_in_session(&other.session)
        };
        if let Some(original) = &note.original {
            return self.get(original).is_some_and(is_whole);
        }
        // An import from another agent does not name its original, but keeps its folder.
        let started = |session: &Session| session.started.as_deref().and_then(time::recorded);
        let copy = &entry.session;
        self.sessions().any(|other| {
            let folders = other.session.cwd.as_deref().zip(copy.cwd.as_deref());
            other.session.agent != copy.agent
                && folders.is_some_and(|(theirs, ours)| paths::is_same(theirs, ours))
                && started(&other.session) <= started(copy)
                && is_whole(other)
        })
    }

    pub(crate) fn count_copies_once(&mut self) {
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            let Some(&CopyNote { own, copied, .. }) = entry.copy.as_deref() else { continue };
            let tally = if self.has_original(entry) { own } else { own.plus(copied) };
            tally.write_to(&mut self.entries[index].session);
        }
    }
}
