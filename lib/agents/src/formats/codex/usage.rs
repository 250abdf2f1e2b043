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
    /// The latest scope, and how many replies it has had.
    replies: (String, u64),
}

impl UsageCounter {
    /// Reads a `token_usage_record`.
    pub(crate) fn record(&mut self, record: &Node<'_>, scope: &str) -> Option<Usage> {
        self.has_records |= record.usage.is_object;
        let id = record.response_id.string();
        if !record.usage.is_object || id.as_ref().is_some_and(|id| !self.recorded.insert(id)) {
            return None;
        }
        Some(build!(Usage {
            reply_id: id.unwrap_or_else(|| self.next_id(scope)),
            model: record.model.string().or_else(|| self.model.clone()),
            tokens: tokens(&record.usage),
        }))
    }

    /// Reads a `token_count`. These repeat, and their total restarts on a resume.
    pub(crate) fn count(
        &mut self,
        count: &Node<'_>,
        scope: &str,
        thread: &Thread,
    ) -> Option<Usage> {
        let (total, last) = (&count.info.total_token_usage, tokens(&count.info.last_token_usage));
        if self.has_records || !total.is_object || tokens(total) == self.total {
            return None;
        }
        self.total = tokens(total);
        // A fork may open with its parent's last count, and keeps records of its own replies.
        (thread.base.is_none() && last.total() > 0).then(|| {
            build!(Usage { reply_id: self.next_id(scope), model: self.model.clone(), tokens: last })
        })
    }

    /// Takes a row that is not counted, so that a repeat of its total is not either.
    pub(crate) fn skip(&mut self, body: &Node<'_>) {
        if body.info.total_token_usage.is_object {
            self.total = tokens(&body.info.total_token_usage);
        }
    }

    /// An id for a reply that has none. `scope` is the id of its turn or else of the thread that it
    /// was first in, so that a fork that copied the reply arrives at the same one.
    fn next_id(&mut self, scope: &str) -> String {
        if self.replies.0 != scope {
            self.replies = (scope.to_owned(), 0);
        }
        self.replies.1 += 1;
        format!("{scope}:{}:{}", self.replies.1, self.total.total())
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
