//! Each reply's tokens, counted once. A reply has a row for each block, and each repeats the usage.

use base::error::Result;
use base::json::Field;
use base::recent::RecentSet;
use records::build;
use records::event::{Data, Tokens, Usage};

use super::row::{ApiMessage, ApiUsage};
use crate::reading::fields::{count, list};
use crate::{Emitter, RowPosition};

/// More subagents than this do not run at once.
const MAX_OPEN_REPLIES: usize = 64;

/// A reply that may get more rows. The last has the largest counts.
struct OpenReply {
    /// The subagent whose progress rows relay it; empty for the transcript's own.
    agent: String,
    message_id: String,
    /// The reply's own usage, and then that of the requests that the server made for it.
    usages: Vec<Usage>,
    position: RowPosition,
}

#[derive(Default)]
pub(crate) struct Replies {
    open: Vec<OpenReply>,
    seen_ids: RecentSet,
    seen_requests: RecentSet,
    prompts: u64,
}

impl Replies {
    /// Takes one row of a reply. `is_repeat` is for a row that was written before.
    pub(crate) fn count(
        &mut self,
        agent: &str,
        message: &ApiMessage<'_>,
        row_id: Field<'_>,
        is_repeat: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let message_id = message.id.string().or_else(|| row_id.string()).unwrap_or_default();
        let mut usages = usages(message);
        let input = input_size(&usages);
        let index = self.open.iter().position(|reply| reply.agent == agent);
        // A gateway may give all replies one id. Another request has another size of input.
        let is_same = |reply: &&mut OpenReply| {
            let known = input_size(&reply.usages);
            reply.message_id == message_id
                && (is_from_anthropic(&message_id) || known == input || known.min(input) == 0)
        };
        if let Some(reply) = index.map(|index| &mut self.open[index]).filter(is_same) {
            for (known, usage) in reply.usages.iter_mut().zip(&usages) {
                known.tokens = known.tokens.combine(usage.tokens, u64::max);
            }
            reply.usages.extend(usages.into_iter().skip(reply.usages.len()));
            return Ok(());
        }
        let is_new_id = self.seen_ids.insert(&message_id);
        // Only a gateway reuses ids, so only its requests are remembered, repeated rows included.
        let is_reused = !is_from_anthropic(&message_id)
            && self.seen_requests.insert((&message_id, input, self.prompts))
            && !is_repeat;
        if !(is_new_id || is_reused) {
            return Ok(());
        }
        let reply_id =
            if is_new_id { message_id.clone() } else { format!("{message_id}:{}", row_id.tag()) };
        for (number, usage) in usages.iter_mut().enumerate() {
            usage.reply_id =
                if number == 0 { reply_id.clone() } else { format!("{reply_id}:{number}") };
        }
        if let Some(ended) = index.or((self.open.len() == MAX_OPEN_REPLIES).then_some(0)) {
            self.open.remove(ended).emit(out)?;
        }
        let (agent, position) = (agent.to_owned(), out.position());
        self.open.push(OpenReply { agent, message_id, usages, position });
        Ok(())
    }

    /// A prompt ends the transcript's own reply.
    pub(crate) fn end_turn(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        self.prompts += 1;
        self.open
            .extract_if(.., |reply| reply.agent.is_empty())
            .try_for_each(|reply| reply.emit(out))
    }

    pub(crate) fn finish(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        self.open.drain(..).try_for_each(|reply| reply.emit(out))
    }
}

impl OpenReply {
    fn emit(self, out: &mut Emitter<'_>) -> Result<()> {
        let emit = |usage| out.emit_at(self.position.clone(), Data::Usage(usage));
        self.usages.into_iter().try_for_each(emit)
    }
}

/// An advisor's requests and the server's compactions are billed besides the reply's own counts.
fn usages(message: &ApiMessage<'_>) -> Vec<Usage> {
    let usage = |counts: &ApiUsage<'_>| {
        let model = counts.model.string().or_else(|| message.model.string());
        build!(Usage { model, tokens: tokens(counts), fast: counts.speed.tag() == "fast" })
    };
    let iterations = list::<ApiUsage<'_>>(message.usage.iterations);
    let extra = iterations
        .iter()
        .filter(|step| matches!(step.kind.tag(), "advisor_message" | "compaction"));
    std::iter::once(&*message.usage).chain(extra).map(usage).collect()
}

fn tokens(counts: &ApiUsage<'_>) -> Tokens {
    let cache_write_tokens = count(counts.cache_creation_input_tokens);
    let for_an_hour = count(counts.cache_creation.ephemeral_1h_input_tokens);
    build!(Tokens {
        input_tokens: count(counts.input_tokens),
        output_tokens: count(counts.output_tokens),
        cache_read_tokens: count(counts.cache_read_input_tokens),
        cache_write_tokens,
        cache_write_1h_tokens: for_an_hour.min(cache_write_tokens),
    })
}

fn input_size(usages: &[Usage]) -> u64 {
    usages.first().map_or(0, |own| own.tokens.total().saturating_sub(own.tokens.output_tokens))
}

/// The API's own ids are never used twice.
fn is_from_anthropic(message_id: &str) -> bool {
    message_id.starts_with("msg_01")
}
