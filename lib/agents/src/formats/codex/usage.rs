//! Each reply's tokens, counted once.

use base::recent::RecentSet;
use records::build;
use records::event::{Tokens, Usage};

use super::row::{Counts, Node};
use super::thread::Thread;

#[derive(Default)]
pub(crate) struct UsageCounter {
    pub model: Option<String>,
    /// Where there are usage records, `token_count` only repeats them.
    has_records: bool,
    recorded: RecentSet,
    total: Tokens,
    replies: u64,
}

impl UsageCounter {
    /// Reads a `token_usage_record`.
    pub(crate) fn record(&mut self, record: &Node<'_>, thread: &Thread) -> Option<Usage> {
        self.has_records |= record.usage.is_object;
        let id = record.response_id.string();
        if !record.usage.is_object || id.as_ref().is_some_and(|id| !self.recorded.insert(id)) {
            return None;
        }
        Some(build!(Usage {
            reply_id: id.unwrap_or_else(|| self.next_id(thread)),
            model: record.model.string().or_else(|| self.model.clone()),
            tokens: tokens(&record.usage),
        }))
    }

    /// Reads a `token_count`. These repeat, and their total restarts on a resume.
    pub(crate) fn count(&mut self, count: &Node<'_>, thread: &Thread) -> Option<Usage> {
        let (total, last) = (&count.info.total_token_usage, tokens(&count.info.last_token_usage));
        if self.has_records || !total.is_object || tokens(total) == self.total {
            return None;
        }
        self.total = tokens(total);
        // A fork may open with its parent's last count, and keeps records of its own replies.
        (thread.base.is_none() && last.total() > 0).then(|| {
            build!(Usage {
                reply_id: self.next_id(thread),
                model: self.model.clone(),
                tokens: last,
            })
        })
    }

    /// An id for a reply that has none. A fork that copied the reply arrives at the same one.
    fn next_id(&mut self, thread: &Thread) -> String {
        self.replies += 1;
        let origin = thread.forked_from.as_deref().or(thread.id.as_deref()).unwrap_or_default();
        format!("{origin}:{}:{}", self.replies, self.total.total())
    }
}

/// Codex counts cached input as input too.
fn tokens(counts: &Counts<'_>) -> Tokens {
    let [input, output_tokens, cache_read_tokens, cache_write_tokens] = [
        counts.input_tokens,
        counts.output_tokens,
        counts.cached_input_tokens,
        counts.cache_write_input_tokens,
    ]
    .map(|count| count.u64().unwrap_or(0));
    let input_tokens = input.saturating_sub(cache_read_tokens).saturating_sub(cache_write_tokens);
    build!(Tokens { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens })
}
