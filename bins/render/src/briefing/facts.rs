//! What a briefing keeps of the events, as they pass.

use std::collections::{HashMap, HashSet, VecDeque};

use agents::plan::Plan;
use base::error::{Error, Result};
use base::recent::RecentMap;
use base::{paths, text};
use records::event::{Data, Event, Header, PullRequest};
use records::line::Record;
use records::summary::Summary;
use records::timeline::{EntryKind, Timeline, TimelineEntry};
use records::turn::Turns;
use records::work::{ChangeKind, MadeCommit, Work, WorkReader};

use super::fit;
use super::prompts::{self, Prompt};
use crate::words;

const EXCHANGES_KEPT: usize = 4;
/// Of the last exchange. An earlier one keeps only the reply that closed it.
const REPLIES_KEPT: usize = 3;
const CALLS_KEPT: usize = 4;
const CALL_CHARS: usize = 160;

#[derive(Default)]
pub struct Facts {
    pub id: String,
    pub header: Header,
    pub summary: Option<Summary>,
    pub prompts: Vec<Prompt>,
    pub plan: Plan,
    /// Each path, with the count of changes before its last, and whether that deleted it.
    pub files: HashMap<String, (u64, bool)>,
    pub commits: Vec<MadeCommit>,
    pub pull_requests: Vec<PullRequest>,
    pub failure: Option<Failure>,
    pub exchanges: VecDeque<Exchange>,
    /// The last calls after those, the latest first, and how many there were.
    pub calls: VecDeque<String>,
    pub call_count: usize,
    /// The event of the last compaction that has a summary.
    pub compaction: Option<u64>,
    pub turns: Turns,

    /// No text needs to be longer than the whole briefing.
    max_text_bytes: usize,
    family: HashSet<String>,
    timeline: Timeline,
    work: WorkReader,
    change_count: u64,
    /// The command lines that have no result yet, by call id.
    commands: RecentMap<String>,
    /// Whether the person has just stopped a call, so that their next words say why.
    was_refused: bool,
}

/// A prompt, and the last replies to it.
pub struct Exchange {
    pub prompt: Option<Message>,
    pub replies: Vec<Message>,
}

pub struct Message {
    pub turn: u64,
    pub kind: EntryKind,
    pub text: String,
}

pub struct Failure {
    pub turn: u64,
    pub command: String,
    /// The lines of its output that name a cause, and its status.
    pub error: String,
    pub later_successes: u64,
    /// Whether the same command is among those.
    pub has_passed: bool,
}

impl Facts {
    pub fn new(max_text_bytes: usize) -> Self {
        Self { max_text_bytes, ..Self::default() }
    }

    pub fn take(&mut self, record: &Record<'_>) -> Result<()> {
        if record.type_name == "summary" {
            let summary: Summary = record.parse()?;
            self.summary = (summary.session_id == self.id && !summary.empty).then_some(summary);
            return Ok(());
        }
        let Some(event) = record.event()? else { return Ok(()) };
        if let Data::Imported(header) = &event.data {
            self.begin(&event.session_id, header)?;
        }
        let is_main = event.session_id == self.id;
        if is_main {
            self.turns.advance(&event);
        }
        if event.rewound || !self.family.contains(&event.session_id) {
            return Ok(());
        }
        self.work.read(&event).into_iter().for_each(|work| self.note_work(work));
        if is_main {
            self.note_event(event);
        }
        Ok(())
    }

    fn begin(&mut self, id: &str, header: &Header) -> Result<()> {
        if self.id.is_empty() {
            (self.id, self.header) = (words::one_line(id), header.clone());
        } else if header.parent.as_ref().is_none_or(|parent| !self.family.contains(parent)) {
            return Err(Error::new("a briefing is about one session, so the others are left out"));
        }
        self.family.insert(id.to_owned());
        Ok(())
    }

    fn note_work(&mut self, work: Work) {
        match work {
            // A script only may have changed the file.
            Work::Change(change) if change.kind != ChangeKind::Script => {
                let path =
                    words::one_line(paths::relative(&change.path, self.header.cwd.as_deref()));
                self.files.insert(path, (self.change_count, change.kind == ChangeKind::Delete));
                self.change_count += 1;
            }
            Work::Commit(commit) => commit.add_to(&mut self.commits),
            Work::PullRequest(request) => {
                self.pull_requests.retain(|known| known.number != request.number);
                self.pull_requests.push(request);
            }
            _ => {}
        }
    }

    fn note_event(&mut self, event: Event) {
        self.plan.observe(&event);
        let command = match &event.data {
            Data::ToolCall(call) => {
                if call.branch.is_some() {
                    self.header.branch.clone_from(&call.branch);
                }
                if let Some(line) = &call.command {
                    self.commands.insert(call.call_id.clone(), line.clone(), line.len());
                }
                None
            }
            Data::ToolResult(result) => self.commands.remove(&result.call_id),
            // Its diff would be worked out for nothing.
            Data::FileChange(_) => return,
            _ => None,
        };
        let seq = event.seq;
        for entry in self.timeline.push(event) {
            self.note_entry(&entry);
            if let Some(command) = command.as_deref().filter(|_| entry.seq == seq) {
                self.note_outcome(command, &entry);
            }
        }
    }

    fn note_entry(&mut self, entry: &TimelineEntry) {
        let turn = self.turns.number();
        match entry.kind {
            EntryKind::User | EntryKind::Agent | EntryKind::Brief | EntryKind::Teammate => {
                self.note_message(entry)
            }
            EntryKind::Injected => self.prompts.extend(prompts::inherited(&entry.body)),
            EntryKind::Compaction if !entry.body.is_empty() => self.compaction = Some(entry.seq),
            EntryKind::Tool | EntryKind::Shell => {
                let call =
                    if entry.kind == EntryKind::Shell { &entry.body } else { &entry.subject };
                self.calls.push_front(text::one_line(call, CALL_CHARS));
                self.calls.truncate(CALLS_KEPT);
                self.call_count += 1;
            }
            EntryKind::Refused => {
                let call = entry.answers.as_ref().or(self.calls.front());
                self.prompts.push(Prompt::refusal(turn, call.map_or("a call", String::as_str)));
                self.was_refused = true;
            }
            _ => {}
        }
    }

    fn note_message(&mut self, entry: &TimelineEntry) {
        let (turn, text) = (self.turns.number(), fit::ends(&entry.body, self.max_text_bytes));
        let is_first = self.exchanges.is_empty();
        match entry.kind {
            EntryKind::User => {
                let reply = self.exchanges.back().and_then(|exchange| exchange.replies.last());
                let reply = reply.filter(|_| self.call_count == 0).map(|said| said.text.as_str());
                self.prompts.push(Prompt::new(turn, &text, entry.via, reply, self.was_refused));
            }
            EntryKind::Agent => {}
            EntryKind::Teammate if !is_first => {}
            // A task from another agent, or a plan that the person accepted.
            _ => {
                self.prompts.push(Prompt::brief(turn, &text));
                (self.plan.text, self.plan.is_refused) = (Some(text.clone()), false);
            }
        }
        (self.calls, self.call_count, self.was_refused) = Default::default();
        let message = Message { turn, kind: entry.kind, text };
        let replies_kept = if entry.kind == EntryKind::Agent { REPLIES_KEPT - 1 } else { 1 };
        if let Some(Exchange { replies, .. }) = self.exchanges.back_mut() {
            replies.drain(..replies.len().saturating_sub(replies_kept));
        }
        match (entry.kind, self.exchanges.back_mut()) {
            (EntryKind::Agent, Some(exchange)) => exchange.replies.push(message),
            (EntryKind::Agent, None) => {
                self.exchanges.push_back(Exchange { prompt: None, replies: vec![message] })
            }
            _ => self.exchanges.push_back(Exchange { prompt: Some(message), replies: Vec::new() }),
        }
        if self.exchanges.len() > EXCHANGES_KEPT {
            self.exchanges.pop_front();
        }
    }

    fn note_outcome(&mut self, command: &str, result: &TimelineEntry) {
        let command = fit::ends(&text::printable(command), self.max_text_bytes);
        if !result.kind.is_failure() {
            if let Some(failure) =
                self.failure.as_mut().filter(|_| result.kind == EntryKind::ToolResult)
            {
                failure.later_successes += 1;
                failure.has_passed |= failure.command == command;
            }
            return;
        }
        let lines = result.preview().map(|preview| preview.lines).unwrap_or_default();
        // This is how grep says that it found nothing.
        if lines.is_empty() && result.exit_code == Some(1) {
            return;
        }
        let status = result.status().map(|status| format!("[{status}]"));
        let error: Vec<_> = lines.iter().map(|(line, _)| *line).chain(status.as_deref()).collect();
        let (turn, error) = (self.turns.number(), error.join("\n"));
        self.failure =
            Some(Failure { turn, command, error, later_successes: 0, has_passed: false });
    }
}
