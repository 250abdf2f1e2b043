//! Reading sessions so that what a fork copied is counted once.

use agents::Detail;
use base::error::Result;
use base::recent::{RecentMap, RecentSet};
use base::{id, time};
use library::store::{Catalog, CatalogEntry, Library};
use records::event::{Data, Event, Origin, Tokens, Usage};

const SHORTEST_GLOBAL_ID: usize = 12;

/// Gives `sink` the events of a session and its subagents, without their headers and ends.
pub fn read(
    library: &Library,
    catalog: &Catalog,
    entry: &CatalogEntry,
    sink: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<()> {
    catalog.family(entry).into_iter().try_for_each(|member| {
        let source = library.source(member)?;
        source.read(member.part.as_ref(), &library.redactor, Detail::Full, sink).map(drop)
    })
}

/// Puts an original before its forks, and near them, so that the memory of its rows lasts.
pub fn originals_first(sessions: &mut [&CatalogEntry]) {
    sessions.sort_by_cached_key(|entry| {
        (entry.session.started.as_deref().and_then(time::recorded), entry.updated_at)
    });
}

/// The rows and replies that have been counted.
#[derive(Default)]
pub struct Once {
    seen: RecentSet,
    replies: RecentMap<Tokens>,
    /// The latest event's place, and whether it was new. A patch's several changes share one.
    latest: (u64, bool),
}

impl Once {
    /// The event, if it is a prompt, a call, a result, a change or usage that is not yet counted.
    pub fn admit(&mut self, mut event: Event) -> Option<Event> {
        match &mut event.data {
            Data::Usage(usage) => {
                usage.tokens = self.uncounted(usage, event.timestamp.as_deref());
                return Some(event);
            }
            Data::Message(message) if message.origin == Origin::Human => {}
            Data::ToolCall(_) | Data::ToolResult(_) | Data::FileChange(_) => {}
            _ => return None,
        }
        let at = event.at.as_ref();
        let row_id = at.and_then(|at| at.row_id.as_deref());
        let Some(row_id) = row_id.and_then(|id| identity(id, event.timestamp.as_deref())) else {
            return Some(event);
        };
        let call_id = match &event.data {
            Data::ToolCall(call) => Some(&call.call_id),
            Data::ToolResult(result) => Some(&result.call_id),
            Data::FileChange(change) => change.call_id.as_ref(),
            _ => None,
        };
        let key = (&row_id, event.data.type_name(), call_id);
        let place = id::fingerprint((&event.session_id, key));
        if place != self.latest.0 {
            self.latest = (place, self.seen.insert(key));
        }
        self.latest.1.then_some(event)
    }

    /// A reply costs the most that any copy of it says, since a fork's copy may be zeroed.
    fn uncounted(&mut self, usage: &Usage, time: Option<&str>) -> Tokens {
        let tokens = usage.tokens;
        let Some(id) = identity(&usage.reply_id, time).filter(|_| tokens.total() > 0) else {
            return tokens;
        };
        let is_new = self.seen.insert(&id);
        let forgotten = if is_new { Tokens::default() } else { tokens };
        let counted = self.replies.get(&id).copied().unwrap_or(forgotten);
        self.replies.insert(id, tokens.combine(counted, u64::max), 0);
        tokens.combine(counted, u64::saturating_sub)
    }
}

/// What a copy has in common with its original. A short id may be a counter, which any session has.
fn identity(id: &str, time: Option<&str>) -> Option<String> {
    match id.len() {
        0 => None,
        SHORTEST_GLOBAL_ID.. => Some(id.to_owned()),
        _ => time.map(|time| format!("{id} {time}")),
    }
}
