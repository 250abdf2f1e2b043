//! From events to what the model reads: labelled passages, in parts that each fit a call.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use base::error::{Error, Result};
use base::recent::RecentSet;
use base::text::start_within;
use base::{id, text};
use library::marks;
use records::event::{At, Data, Event, FileOp, Header, Origin, Via};
use records::frame;
use records::own_calls::is_own_call;
use records::summary::Coverage;
use records::turn::{Turns, is_activity};
use serde::{Deserialize, Serialize};

use super::spool::Spool;
use crate::engine::{Engine, PROMPT_PREFIX, quote};

/// How much of each kind of text is kept. Prompts and replies are kept whole.
const MAX_THINKING_BYTES: usize = 2000;
const MAX_ARGUMENT_BYTES: usize = 800;
const MAX_OUTPUT_BYTES: usize = 600;
const MAX_ERROR_BYTES: usize = 1500;
/// A longer message is split into several passages, so that a part can end inside it.
const MAX_PASSAGE_BYTES: usize = 8000;
const MAX_FACTS: usize = 5000;
const MAX_FACT_CHARS: usize = 500;

#[derive(Serialize, Deserialize)]
pub struct Passage {
    /// The turn's number as the model sees it. The numbering continues through the subagents.
    pub number: u64,
    /// The turn within its own session.
    pub turn: u64,
    pub subagent_id: Option<String>,
    pub at: Option<At>,
    pub label: String,
    pub text: String,
}

impl Passage {
    pub fn to_prompt(&self) -> String {
        let subagent =
            self.subagent_id.as_deref().map(|agent| format!("subagent {} ", id::short(agent)));
        let label =
            format!("[turn {}] {}{}", self.number, subagent.unwrap_or_default(), self.label);
        quote::labelled(&label, &self.text)
    }
}

/// What is taken from the events directly, with no model.
#[derive(Default, Serialize, Deserialize)]
pub struct Facts {
    pub files_changed: Vec<String>,
    pub commands_run: Vec<String>,
}

/// A session with its subagents, ready to be summarized.
#[derive(Default)]
pub struct Job {
    pub session_id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub covered: Coverage,
    /// Where the spool has each part's passages. There are none if nothing was done.
    pub parts: Vec<Range<u64>>,
    pub bytes: usize,
    pub facts: Range<u64>,
}

/// The job that is being read.
#[derive(Default)]
struct PendingJob {
    job: Job,
    members: HashSet<String>,
    /// Subagents that a header has listed, and whose events have not been read yet.
    missing_subagents: HashSet<String>,
    /// The session whose events are being read, and how many have been.
    open: Option<(String, u64)>,
    is_incomplete: bool,
    has_work: bool,
    is_own_call: bool,
    turns: Turns,
    number: u64,
    part: Vec<Passage>,
    part_bytes: usize,
    facts: Facts,
    seen_facts: HashSet<u64>,
    own_calls: RecentSet,
}

pub struct Reader<'a> {
    engine: &'a Engine,
    spool: Spool,
    jobs: Vec<Job>,
    pending: Option<PendingJob>,
    seen: HashSet<String>,
    unredacted_error: Option<Error>,
}

impl<'a> Reader<'a> {
    pub fn new(engine: &'a Engine) -> Result<Self> {
        let (jobs, seen) = Default::default();
        Ok(Self { engine, spool: Spool::new()?, jobs, pending: None, seen, unredacted_error: None })
    }

    pub fn take(&mut self, event: &Event) -> Result<()> {
        if let Data::Imported(header) = &event.data {
            self.unredacted_error =
                self.unredacted_error.take().or(self.engine.require_redacted(header).err());
            self.begin(&event.session_id, header)?;
        }
        match &mut self.pending {
            Some(pending) if pending.is_reading(&event.session_id) => {
                let taken = pending.take(event, self.engine, &mut self.spool);
                taken.inspect_err(|_| pending.is_incomplete = true)
            }
            _ if self.seen.insert(event.session_id.clone()) => Err(Error::new(format!(
                "session {} does not begin with session.imported; pipe in all that extract prints",
                id::short(&event.session_id)
            ))),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, session_id: &str, header: &Header) -> Result<()> {
        let is_member = |pending: &PendingJob| {
            header.parent.as_ref().is_some_and(|parent| pending.members.contains(parent))
        };
        if !self.pending.as_ref().is_some_and(is_member) {
            self.close()?;
            // A session that comes twice is paid for once.
            if !self.seen.insert(session_id.to_owned()) {
                return Ok(());
            }
        }
        let line = |text: &Option<String>| {
            text.as_deref().map(|text| self.engine.redacted_line(text, 200))
        };
        let pending = self.pending.get_or_insert_with(|| PendingJob {
            job: Job {
                session_id: session_id.to_owned(),
                title: line(&header.title),
                cwd: line(&header.cwd),
                covered: Coverage {
                    adapter: header.adapter.version.clone(),
                    ..Coverage::default()
                },
                ..Job::default()
            },
            is_own_call: header.cwd.as_deref().is_some_and(marks::is_own_call),
            ..PendingJob::default()
        });
        self.seen.insert(session_id.to_owned());
        pending.members.insert(session_id.to_owned());
        pending.missing_subagents.extend(header.children.iter().cloned());
        pending.missing_subagents.remove(session_id);
        pending.is_incomplete |= pending.open.replace((session_id.to_owned(), 0)).is_some();
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(mut pending) = self.pending.take() else { return Ok(()) };
        if pending.is_incomplete || pending.open.is_some() || !pending.missing_subagents.is_empty()
        {
            cli::fail(format_args!(
                "session {} is cut short in the input, so it is not summarized; if it came from \
                 the library, run 'daybook verify'",
                id::short(&pending.job.session_id)
            ));
            return Ok(());
        }
        pending.end_part(&mut self.spool)?;
        let mut job = pending.job;
        if !pending.has_work || pending.is_own_call {
            (job.parts, job.bytes) = (Vec::new(), 0);
        }
        job.covered.subagents = pending.members.len() as u64 - 1;
        job.facts = self.spool.put(&pending.facts)?;
        self.jobs.push(job);
        Ok(())
    }

    pub fn finish(mut self) -> Result<(Vec<Job>, Spool)> {
        self.unredacted_error.take().map_or(Ok(()), Err)?;
        self.close()?;
        Ok((self.jobs, self.spool))
    }
}

impl PendingJob {
    fn is_reading(&self, session_id: &str) -> bool {
        self.open.as_ref().is_some_and(|(open, _)| open == session_id)
    }

    fn take(&mut self, event: &Event, engine: &Engine, spool: &mut Spool) -> Result<()> {
        self.count(event);
        // A copy is summarized with its original. What was rewound decides nothing, but its
        // commands did run.
        if event.copied {
            return Ok(());
        }
        self.add_facts(event, engine);
        if event.rewound {
            return Ok(());
        }
        match &event.data {
            Data::ToolCall(call) if is_own_call(call) => _ = self.own_calls.insert(&call.call_id),
            Data::ToolResult(result) if self.own_calls.contains(&result.call_id) => return Ok(()),
            _ => {}
        }
        let Some((label, words)) = label_and_text(event) else { return Ok(()) };
        self.has_work |= !label.starts_with("PERSON");
        self.is_own_call |= self.number == 1 && words.starts_with(PROMPT_PREFIX);
        let (size, subagent_id) = (engine.options.part_size, &event.session_id);
        let mut rest = words.trim();
        while !rest.is_empty() {
            let text;
            (text, rest) = split_near(rest, MAX_PASSAGE_BYTES.min(size / 2));
            let passage = Passage {
                number: self.number,
                turn: self.turns.number(),
                subagent_id: (*subagent_id != self.job.session_id).then(|| subagent_id.clone()),
                at: event.at.clone(),
                label: label.clone(),
                text: text::printable(text).into_owned(),
            };
            let bytes = passage.to_prompt().len();
            if self.part_bytes + bytes > size {
                self.end_part(spool)?;
            }
            self.part_bytes += bytes;
            self.part.push(passage);
        }
        Ok(())
    }

    fn count(&mut self, event: &Event) {
        self.number += u64::from(self.turns.advance(event));
        let covered = &mut self.job.covered;
        covered.activity += u64::from(is_activity(event));
        if event.session_id == self.job.session_id {
            covered.turns = self.turns.number();
            if let Some(at) = &event.at {
                (covered.version, covered.line) = (at.version, covered.line.max(at.line));
            }
        }
        let Some((_, events)) = &mut self.open else { return };
        *events += 1;
        if let Data::End(end) = &event.data {
            self.is_incomplete |= end.events != *events;
            self.open = None;
        }
    }

    fn add_facts(&mut self, event: &Event, engine: &Engine) {
        let (list, items) = match &event.data {
            Data::ToolCall(call) => (&mut self.facts.commands_run, [call.command.as_ref(), None]),
            Data::FileChange(change) if change.op != FileOp::Seen => {
                (&mut self.facts.files_changed, [Some(&change.path), change.to.as_ref()])
            }
            _ => return,
        };
        for item in items.into_iter().flatten() {
            let key = id::fingerprint((event.data.type_name(), item));
            if list.len() < MAX_FACTS && self.seen_facts.insert(key) {
                list.push(engine.redacted_line(item, MAX_FACT_CHARS));
            }
        }
    }

    fn end_part(&mut self, spool: &mut Spool) -> Result<()> {
        if !self.part.is_empty() {
            self.job.parts.push(spool.put(&std::mem::take(&mut self.part))?);
            self.job.bytes += std::mem::take(&mut self.part_bytes);
        }
        Ok(())
    }
}

/// The label and the text of an event, or `None` if the model is not to see it.
fn label_and_text(event: &Event) -> Option<(String, Cow<'_, str>)> {
    Some(match &event.data {
        Data::Message(message) => match message.origin {
            Origin::Human => (persons_label(message.via).to_owned(), message.content.plain()),
            Origin::Agent if message.via == Some(Via::Teammate) => {
                ("ANOTHER AGENT".to_owned(), message.content.plain())
            }
            Origin::Agent => ("AGENT".to_owned(), message.content.plain()),
            Origin::Reasoning => {
                ("THINKING".to_owned(), cut_middle(message.content.plain(), MAX_THINKING_BYTES))
            }
            _ => return None,
        },
        Data::ToolCall(call) => {
            let arguments =
                call.command.as_deref().map_or_else(|| call.arguments.plain(), Cow::from);
            (
                format!("CALL {}", text::one_line(&call.name, 60)),
                cut_middle(arguments, MAX_ARGUMENT_BYTES),
            )
        }
        Data::ToolResult(result) if result.refused => {
            ("REFUSED".to_owned(), "The person did not let this call run.".into())
        }
        Data::ToolResult(result) if result.is_error => {
            ("ERROR".to_owned(), cut_middle(result.content.plain(), MAX_ERROR_BYTES))
        }
        Data::ToolResult(result) => (
            "RESULT".to_owned(),
            cut_middle(frame::remove(result.content.plain()), MAX_OUTPUT_BYTES),
        ),
        _ => return None,
    })
}

fn persons_label(via: Option<Via>) -> &'static str {
    match via {
        Some(Via::Refusal) => "PERSON, refusing",
        Some(Via::Answer) => "PERSON, answering",
        _ => "PERSON",
    }
}

/// Keeps the start and the end of a long text, since the result tends to come last.
fn cut_middle(text: Cow<'_, str>, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text;
    }
    let (head, rest) = text.split_at(start_within(&text, bytes / 2).len());
    let (left_out, tail) = rest.split_at(start_within(rest, rest.len() - bytes / 2).len());
    format!("{head} [… {} bytes left out …] {tail}", left_out.len()).into()
}

/// Splits within `bytes`, after a line or a word if one ends in the latter half.
fn split_near(text: &str, bytes: usize) -> (&str, &str) {
    let (head, rest) = text.split_at(start_within(text, bytes).len());
    let in_second_half = |separator: char| head.rfind(separator).filter(|&at| at > bytes / 2);
    match in_second_half('\n').or_else(|| in_second_half(' ')) {
        Some(at) if !rest.is_empty() => text.split_at(at + 1),
        _ => (head, rest),
    }
}
