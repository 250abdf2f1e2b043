//! Token counts, in the two ways that agents report them.

use base::json::Field;
use records::build;
use records::event::{Data, Tokens, Usage};

use super::fields::count;

/// From the recorded input, output, cache reads and cache writes, which do not overlap.
pub(crate) fn apart(counts: [Field<'_>; 4]) -> Tokens {
    let [input_tokens, output_tokens, cache_read_tokens, cache_write_tokens] = counts.map(count);
    build!(Tokens { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens })
}

/// As `apart`, where the recorded input includes the cache.
pub(crate) fn with_cache_in_input(counts: [Field<'_>; 4]) -> Tokens {
    let tokens = apart(counts);
    let cached = tokens.cache_read_tokens.saturating_add(tokens.cache_write_tokens);
    build!(Tokens { input_tokens: tokens.input_tokens.saturating_sub(cached), ..tokens })
}

pub(crate) fn event(reply_id: Option<String>, model: Option<String>, tokens: Tokens) -> Data {
    Data::Usage(build!(Usage { reply_id: reply_id.unwrap_or_default(), model, tokens }))
}
