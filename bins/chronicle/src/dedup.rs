//! Reads sessions so that what a fork copied is counted once.

use agents::Detail;
use base::error::Result;
use base::recent::{RecentMap, RecentSet};
use base::{id, time};
use library::{Catalog, CatalogEntry, Library};
use records::event::{Data, Event, Origin, Tokens, Usage};

const MIN_UNIQUE_ID_LENGTH: usize = 12;

/// Gives `sink` the events of a session and its subagents, without their headers and ends, and
/// without what they copied from another session in the library.
pub fn read_events(
    library: &Library,
    catalog: &Catalog,
    entry: &CatalogEntry,
    detail: Detail,
    sink: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<()> {
    catalog.family(entry).into_iter().try_for_each(|member| {
        let source = library.source(member)?;
        let has_original = catalog.has_original(member);
        let mut unless_copied = |event: Event| {
            if has_original && member.marks.copied.contains(event.seq) {
                Ok(())
            } else {
                sink(event)
            }
        };
        source.read(member.part.as_ref(), &library.redactor, detail, &mut unless_copied).map(drop)
    })
}

/// Sorts an original just before its forks, so that its rows are still in the bounded set when they
/// are read.
pub fn sort_originals_first(sessions: &mut [&CatalogEntry]) {
    sessions.sort_by_cached_key(|entry| {
        let started = entry.session.started.as_deref().and_then(time::recorded);
        (started, !entry.marks.copied.is_empty(), entry.updated_at)
    });
}

/// The rows and replies that have been counted.
#[derive(Default)]
pub struct Deduplicator {
    seen: RecentSet,
    replies: RecentMap<Tokens>,
    /// The key of the latest event. All the file changes of one patch have the same key.
    latest_key: u64,
    is_latest_new: bool,
}

impl Deduplicator {
    /// The event, if it is a prompt, a call, a result, a change or usage that is not yet counted.
    pub fn keep_if_new(&mut self, mut event: Event) -> Option<Event> {
        match &mut event.data {
            Data::Usage(usage) => {
                usage.tokens = self.uncounted_tokens(usage, event.timestamp.as_deref());
                return Some(event);
            }
            Data::Message(message) if message.origin == Origin::Human => {}
            Data::ToolCall(_) | Data::ToolResult(_) | Data::FileChange(_) => {}
            _ => return None,
        }
        let at = event.at.as_ref();
        let row_id = at.and_then(|at| at.row_id.as_deref());
        let Some(row_id) = row_id.and_then(|id| dedup_key(id, event.timestamp.as_deref())) else {
            return Some(event);
        };
        let call_id = match &event.data {
            Data::ToolCall(call) => Some(&call.call_id),
            Data::ToolResult(result) => Some(&result.call_id),
            Data::FileChange(change) => change.call_id.as_ref(),
            _ => None,
        };
        let key = (&row_id, event.data.type_name(), call_id);
        let fingerprint = id::fingerprint((&event.session_id, key));
        if fingerprint != self.latest_key {
            (self.latest_key, self.is_latest_new) = (fingerprint, self.seen.insert(key));
        }
        self.is_latest_new.then_some(event)
    }

    /// The tokens of a reply are the highest that any copy reports, since a fork's copy may be
    /// zeroed.
    fn uncounted_tokens(&mut self, usage: &Usage, time: Option<&str>) -> Tokens {
        let tokens = usage.tokens;
        if tokens.total() == 0 {
            return tokens;
        }
        let Some(id) = dedup_key(&usage.reply_id, time) else {
            return tokens;
        };
        let is_new = self.seen.insert(&id);
        // A reply that was seen, but whose tokens are no longer in memory, counts as fully counted.
        let fallback = if is_new { Tokens::default() } else { tokens };
        let counted = self.replies.get(&id).copied().unwrap_or(fallback);
        self.replies.insert(id, tokens.combine(counted, u64::max), 0);
        tokens.combine(counted, u64::saturating_sub)
    }
}

/// A key that a copy shares with its original. A short id may be a counter that other sessions use
/// too, so the time is added to it.
fn dedup_key(id: &str, time: Option<&str>) -> Option<String> {
    match id.len() {
        0 => None,
        MIN_UNIQUE_ID_LENGTH.. => Some(id.to_owned()),
        _ => time.map(|time| format!("{id} {time}")),
    }
}
