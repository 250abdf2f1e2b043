//! One pass over a log.

use base::error::Result;
use base::recent::RecentSet;
use base::time;
use records::build;
use records::event::{self, Data, Origin, Tokens, Usage, Via};

use super::row::{Body, Header, Record, answer};
use crate::reading::fields::{
    self, Block, count, emit_message, first, list, object, prompt_of, text_of,
};
use crate::reading::items::each_item;
use crate::reading::tools::Calls;
use crate::source::SourceFile;
use crate::{Detail, Emitter, Outline, Row, RowPosition};

pub(crate) fn read(log: &SourceFile, out: &mut Emitter<'_>) -> Result<Outline> {
    let mut reader = Reader::default();
    each_item(log, out, |row, out| {
        let record: Record<'_> = base::json::parse(row.text)?;
        let Some(header) = record.header() else { return Ok(reader.row(&record, row, out)?) };
        header.check_version()?;
        out.begin_row(row, None, header.created.filter(|&at| at > 0).and_then(time::from_millis));
        reader.seed_end = if header.is_seeded { seed_end(log)? } else { header.seed_length };
        reader.calls.cwd.clone_from(&header.cwd);
        reader.header = header;
        Ok(out.end_row("session", "")?)
    })?;
    reader.end_draft(out)?;
    let Header { cwd, parent, is_subagent, .. } = reader.header;
    let forked_from = if is_subagent { None } else { parent };
    Ok(Outline { title: reader.label.or(reader.title), cwd, forked_from, ..Outline::default() })
}

/// Numbers the events, whether or not the rows do. A packed row holds several.
#[derive(Default)]
struct Counter {
    next: u64,
}

impl Counter {
    fn number(&mut self, record: &Record<'_>) -> u64 {
        let number = record.seq.u64().unwrap_or(self.next);
        let members = record.data.texts.parse::<Vec<serde::de::IgnoredAny>>();
        self.next = number.saturating_add(members.map_or(1, |members| members.len() as u64));
        number
    }
}

/// The number of the first event that a fork did not copy. A fork of a fork has several such marks.
fn seed_end(log: &SourceFile) -> Result<u64> {
    let (mut counter, mut end) = (Counter::default(), 0);
    each_item(log, &mut Emitter::new("", 0, Detail::Words, &mut |_| Ok(())), |row, _| {
        let record: Record<'_> = base::json::parse(row.text)?;
        let number = record.header().is_none().then(|| counter.number(&record));
        if record.kind.tag() == "session/end-seed" && record.data.inherited.is_true() {
            end = number.unwrap_or(end);
        }
        Ok(())
    })?;
    Ok(end)
}

#[derive(Default)]
struct Reader {
    header: Header,
    counter: Counter,
    seed_end: u64,
    title: Option<String>,
    /// What a subagent's parent called it.
    label: Option<String>,
    calls: Calls,
    seen: RecentSet,
    /// The text of a reply so far. A finished reply repeats it.
    draft: Option<(RowPosition, String)>,
}

impl Reader {
    fn row(&mut self, record: &Record<'_>, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let (kind, data) = (record.kind.tag(), &*record.data);
        let inner: Body<'_> = object(data.message);
        let message = if data.message.is_present() { &inner } else { data };
        // An upgrade renumbers the events, so `seq` cannot be the id.
        let id = first([message.id, data.call_id()]).string();
        out.begin_row(row, id, fields::timestamp(record.time));
        let is_repeated = first([record.seq, message.id]).is_present()
            && !self.seen.insert((kind, record.seq.json(), record.time.json(), message.id.json()));
        if is_repeated {
            return out.end_row(kind, "repeated");
        }
        let is_copied = self.counter.number(record) < self.seed_end;
        if is_copied && self.header.is_subagent {
            // A subagent is read with its parent, which has these rows.
            return out.end_row(kind, "inherited");
        }
        let start = out.next_seq();
        self.event(kind, data, message, out)?;
        if data.usage.is_object
            && !is_copied
            && matches!(kind, "assistant/message" | "assistant/attempt" | "compaction/summary")
        {
            out.emit(usage(data, message, row.line))?;
        }
        out.end_row(kind, "")?;
        if is_copied {
            out.mark_copied(start..out.next_seq());
        }
        Ok(())
    }

    fn event(
        &mut self,
        kind: &str,
        data: &Body<'_>,
        message: &Body<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let call_id = || first([message.call_id(), data.call_id()]).tag().to_owned();
        match kind {
            "session/title" => self.title = data.title.string(),
            "subagent/descriptor" => self.label = data.label.string(),
            "user/message" | "steering/message" => {
                let origin = match message.source.kind.tag() {
                    "user" | "" => fields::prompt_origin(self.header.is_subagent),
                    _ => Origin::Injected,
                };
                match prompt_of(message.content) {
                    Some(text) if origin == Origin::Human && kind == "steering/message" => {
                        out.message_via(Via::MidTurn, text)?
                    }
                    text => emit_message("user", origin, text, out)?,
                }
            }
            "compaction/summary" | "compact/summary" => {
                out.message_via(
                    Via::Compaction,
                    text_of(data.summary).unwrap_or_else(|| "".into()),
                )?;
            }
            "developer/message" => {
                emit_message("developer", Origin::Injected, text_of(message.content), out)?
            }
            "assistant/message" => {
                self.draft = None;
                emit_message("assistant", Origin::Agent, message.content.text(), out)?;
                list::<Block<'_>>(message.content).iter().try_for_each(|block| block.emit(out))?;
            }
            "assistant/chunk" if data.chunk.kind.tag() == "text-delta" => {
                self.add_to_draft(&(*data.chunk).text.str().unwrap_or_default(), out);
            }
            "text-chunks" => {
                self.add_to_draft(
                    &data.texts.parse::<Vec<String>>().unwrap_or_default().concat(),
                    out,
                );
            }
            "step/end" | "turn/end" | "turn/start" => self.end_draft(out)?,
            "tool/call" | "tool/code-dispatch-start" | "tool/ptc-dispatch-start" => {
                self.calls.call(call_id(), data.name.tag(), data.arguments, out)?;
            }
            "tool/result" | "tool/code-dispatch" | "tool/ptc-dispatch" => {
                if data.name.is_present() && !self.calls.is_waiting(&call_id()) {
                    self.calls.call(call_id(), data.name.tag(), data.arguments, out)?;
                }
                self.calls.result(call_id(), out, |call| answer(call, data))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn add_to_draft(&mut self, text: &str, out: &Emitter<'_>) {
        self.draft.get_or_insert_with(|| (out.position(), String::new())).1.push_str(text);
    }

    /// Emits a reply that never finished.
    fn end_draft(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        let Some((position, text)) = self.draft.take() else { return Ok(()) };
        let (role, content) = ("assistant".to_owned(), text.into());
        out.emit_at(position, event::message(role, content, Origin::Agent))
    }
}

fn usage(data: &Body<'_>, message: &Body<'_>, line: u64) -> Data {
    let tokens = build!(Tokens {
        input_tokens: count(data.usage.input_tokens),
        output_tokens: count(data.usage.output_tokens),
        cache_read_tokens: count(data.usage.cache_read_tokens),
        cache_write_tokens: count(data.usage.cache_write_tokens),
    });
    let id = first([message.id, data.compaction_id]).string();
    let model = first([message.source.model, data.model]).string();
    Data::Usage(build!(Usage {
        reply_id: id.unwrap_or_else(|| format!("line-{line}")),
        model,
        tokens
    }))
}
