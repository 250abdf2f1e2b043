//! From events to what the model reads: labelled passages, in parts that each fit a call.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use base::error::{Error, Result};
use base::{id, text};
use library::marks;
use records::event::{At, Data, Event, FileOp, Header, Origin};
use records::summary::Coverage;
use records::turn::{Turns, is_activity};
use serde::{Deserialize, Serialize};

use super::spool::Spool;
use crate::engine::{Engine, OPENING, quote};

/// The bytes that are kept of each kind of text. What was said is kept whole.
const THINKING: usize = 2000;
const ARGUMENTS: usize = 800;
const OUTPUT: usize = 600;
const ERROR_OUTPUT: usize = 1500;
/// A longer message is set out as several passages, so that a part can end inside it.
const LONGEST_PASSAGE: usize = 8000;
const MOST_LISTED: usize = 5000;
const LONGEST_LISTED: usize = 500;

#[derive(Serialize, Deserialize)]
pub struct Passage {
    /// The turn as the model sees it: the numbers run on through the subagents.
    pub number: u64,
    /// The turn within its own session.
    pub turn: u64,
    pub subagent_id: Option<String>,
    pub at: Option<At>,
    pub label: String,
    pub text: String,
}

impl Passage {
    pub fn set_out(&self) -> String {
        let whose =
            self.subagent_id.as_deref().map(|agent| format!("subagent {} ", id::short(agent)));
        let label = format!("[turn {}] {}{}", self.number, whose.unwrap_or_default(), self.label);
        quote::labelled(&label, &self.text)
    }
}

/// What the events show without a model.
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
struct Family {
    job: Job,
    members: HashSet<String>,
    /// Subagents that were announced and have not come.
    awaited: HashSet<String>,
    /// The member whose events are coming, and how many have come.
    open: Option<(String, u64)>,
    is_broken: bool,
    has_work: bool,
    is_own_call: bool,
    turns: Turns,
    number: u64,
    part: Vec<Passage>,
    part_bytes: usize,
    facts: Facts,
    listed: HashSet<u64>,
}

pub struct Reader<'a> {
    engine: &'a Engine,
    spool: Spool,
    jobs: Vec<Job>,
    family: Option<Family>,
    seen: HashSet<String>,
    refusal: Option<Error>,
}

impl<'a> Reader<'a> {
    pub fn new(engine: &'a Engine) -> Result<Self> {
        let (jobs, seen) = Default::default();
        Ok(Self { engine, spool: Spool::new()?, jobs, family: None, seen, refusal: None })
    }

    pub fn take(&mut self, event: &Event) -> Result<()> {
        if let Data::Imported(header) = &event.data {
            self.refusal = self.refusal.take().or(self.engine.require_redacted(header).err());
            self.begin(&event.session_id, header)?;
        }
        match &mut self.family {
            Some(family) if family.is_reading(&event.session_id) => {
                let taken = family.take(event, self.engine, &mut self.spool);
                taken.inspect_err(|_| family.is_broken = true)
            }
            _ if self.seen.insert(event.session_id.clone()) => Err(Error::new(format!(
                "session {} does not begin with session.imported; pipe in all that extract prints",
                id::short(&event.session_id)
            ))),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, session_id: &str, header: &Header) -> Result<()> {
        let is_member = |family: &Family| {
            header.parent.as_ref().is_some_and(|parent| family.members.contains(parent))
        };
        if !self.family.as_ref().is_some_and(is_member) {
            self.close()?;
            // A session that comes twice is paid for once.
            if !self.seen.insert(session_id.to_owned()) {
                return Ok(());
            }
        }
        let line = |text: &Option<String>| text.as_deref().map(|text| self.engine.line(text, 200));
        let family = self.family.get_or_insert_with(|| Family {
            job: Job {
                session_id: session_id.to_owned(),
                title: line(&header.title),
                cwd: line(&header.cwd),
                ..Job::default()
            },
            is_own_call: header.cwd.as_deref().is_some_and(marks::is_own_call),
            ..Family::default()
        });
        self.seen.insert(session_id.to_owned());
        family.members.insert(session_id.to_owned());
        family.awaited.extend(header.children.iter().cloned());
        family.awaited.remove(session_id);
        family.is_broken |= family.open.replace((session_id.to_owned(), 0)).is_some();
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(mut family) = self.family.take() else { return Ok(()) };
        if family.is_broken || family.open.is_some() || !family.awaited.is_empty() {
            cli::fail(format_args!(
                "session {} is cut short in the input, so it is not summarized; if it came from \
                 the library, run 'daybook verify'",
                id::short(&family.job.session_id)
            ));
            return Ok(());
        }
        family.end_part(&mut self.spool)?;
        let mut job = family.job;
        if !family.has_work || family.is_own_call {
            (job.parts, job.bytes) = (Vec::new(), 0);
        }
        job.covered.subagents = family.members.len() as u64 - 1;
        job.facts = self.spool.put(&family.facts)?;
        self.jobs.push(job);
        Ok(())
    }

    pub fn finish(mut self) -> Result<(Vec<Job>, Spool)> {
        self.refusal.take().map_or(Ok(()), Err)?;
        self.close()?;
        Ok((self.jobs, self.spool))
    }
}

impl Family {
    fn is_reading(&self, session_id: &str) -> bool {
        self.open.as_ref().is_some_and(|(open, _)| open == session_id)
    }

    fn take(&mut self, event: &Event, engine: &Engine, spool: &mut Spool) -> Result<()> {
        self.count(event);
        self.note_facts(event, engine);
        let Some((label, words)) = shown(event) else { return Ok(()) };
        self.has_work |= label != "PERSON";
        self.is_own_call |= self.number == 1 && words.starts_with(OPENING);
        let (size, subagent_id) = (engine.options.part_size, &event.session_id);
        let mut rest = words.trim();
        while !rest.is_empty() {
            let text;
            (text, rest) = split_near(rest, LONGEST_PASSAGE.min(size / 2));
            let passage = Passage {
                number: self.number,
                turn: self.turns.number(),
                subagent_id: (*subagent_id != self.job.session_id).then(|| subagent_id.clone()),
                at: event.at.clone(),
                label: label.clone(),
                text: text::printable(text).into_owned(),
            };
            let bytes = passage.set_out().len();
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
            self.is_broken |= end.events != *events;
            self.open = None;
        }
    }

    fn note_facts(&mut self, event: &Event, engine: &Engine) {
        let (list, items) = match &event.data {
            Data::ToolCall(call) => (&mut self.facts.commands_run, [call.command.as_ref(), None]),
            Data::FileChange(change) if change.op != FileOp::Seen => {
                (&mut self.facts.files_changed, [Some(&change.path), change.to.as_ref()])
            }
            _ => return,
        };
        for item in items.into_iter().flatten() {
            let key = id::fingerprint((event.data.type_name(), item));
            if list.len() < MOST_LISTED && self.listed.insert(key) {
                list.push(engine.line(item, LONGEST_LISTED));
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

/// The label and the text that stand for an event, if the model is to see it.
fn shown(event: &Event) -> Option<(String, Cow<'_, str>)> {
    Some(match &event.data {
        Data::Message(said) => match said.origin {
            Origin::Human => ("PERSON".to_owned(), said.content.plain()),
            Origin::Agent => ("AGENT".to_owned(), said.content.plain()),
            Origin::Reasoning => ("THINKING".to_owned(), trim(said.content.plain(), THINKING)),
            _ => return None,
        },
        Data::ToolCall(call) => {
            let what = call.command.as_deref().map_or_else(|| call.arguments.plain(), Cow::from);
            (format!("CALL {}", text::one_line(&call.name, 60)), trim(what, ARGUMENTS))
        }
        Data::ToolResult(result) if result.is_error => {
            ("ERROR".to_owned(), trim(result.content.plain(), ERROR_OUTPUT))
        }
        Data::ToolResult(result) => ("RESULT".to_owned(), trim(result.content.plain(), OUTPUT)),
        _ => return None,
    })
}

/// The start and the end of a long text, since a verdict tends to come last.
fn trim(text: Cow<'_, str>, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text;
    }
    let (head, rest) = split_at_most(&text, bytes / 2);
    let (left_out, tail) = split_at_most(rest, rest.len() - bytes / 2);
    format!("{head} [… {} bytes left out …] {tail}", left_out.len()).into()
}

/// Splits within `bytes`, after a line or a word if one ends in the latter half.
fn split_near(text: &str, bytes: usize) -> (&str, &str) {
    let (head, rest) = split_at_most(text, bytes);
    let late = |separator: char| head.rfind(separator).filter(|&at| at > bytes / 2);
    match late('\n').or_else(|| late(' ')) {
        Some(at) if !rest.is_empty() => text.split_at(at + 1),
        _ => (head, rest),
    }
}

fn split_at_most(text: &str, bytes: usize) -> (&str, &str) {
    (0..=bytes.min(text.len())).rev().find_map(|at| text.split_at_checked(at)).unwrap_or(("", text))
}
