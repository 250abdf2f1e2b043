//! Turns a stream of events into the steps that touch the project, without duplicates and in order
//! of time.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::rc::Rc;

use base::error::{Error, Result};
use base::id::{self, fingerprint};
use base::paths::resolve_path;
use base::time;
use cli::each_record;
use jiff::Timestamp;
use records::event::{Data, Event, FileChange, FileOp, Header, ToolCall, ToolKind, ToolResult};
use records::line::Record;

use super::asides::Asides;
use super::select::select_sessions;
use super::{Action, Branches, Evidence, History, Session, Step};
use crate::paths::Roots;
use crate::shell::outcome::{Call, CallStatus};
use crate::spool::Spool;

/// A call id this long is assumed to be random, so it identifies one call across all copies of a
/// session.
const MIN_UNIQUE_ID_LENGTH: usize = 16;
/// An unknown tool is assumed to change files if its name has one of these words.
const WRITING_VERBS: [&str; 10] =
    ["create", "delete", "edit", "insert", "move", "patch", "remove", "rename", "replace", "write"];

/// Which events to take.
#[derive(Default)]
pub struct Selection<'a> {
    pub sessions: &'a [String],
    pub cutoff: Option<Timestamp>,
}

/// A call that awaits its result.
struct PendingCall {
    kind: ToolKind,
    /// Its step, if no result ever comes.
    step: Step,
    calls_before: usize,
}

struct Collector<'a> {
    spool: &'a Spool,
    roots: &'a Roots,
    history: History,
    /// The calls whose effect on files is fully known: they failed, or their changes are recorded.
    resolved_calls: HashSet<u64>,
    asides: Asides,
    /// The fields from here on describe the session being read.
    clock: Timestamp,
    branch: Option<Rc<str>>,
    pending: HashMap<String, PendingCall>,
    call_keys: HashMap<String, u64>,
    repeats: HashMap<u64, u32>,
    calls: usize,
    running_subagents: usize,
    has_ended: bool,
}

/// `other` gets the records that are not events.
pub fn collect(
    input: impl Read,
    spool: &Spool,
    roots: &Roots,
    selection: &Selection<'_>,
    mut other: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<History> {
    let mut collector = Collector {
        spool,
        roots,
        history: History::default(),
        resolved_calls: HashSet::new(),
        clock: Timestamp::UNIX_EPOCH,
        asides: Asides::default(),
        branch: None,
        pending: HashMap::new(),
        call_keys: HashMap::new(),
        repeats: HashMap::new(),
        calls: 0,
        running_subagents: 0,
        has_ended: true,
    };
    let mut is_redacted = false;
    each_record(input, |record| match &*record.type_name {
        "message" | "usage" => Ok(()),
        "source.event" if memchr::memmem::find(record.line, b"damaged").is_none() => Ok(()),
        _ => match record.event()? {
            Some(event) => {
                is_redacted |= matches!(&event.data, Data::Imported(header) if header.redacted);
                collector.add_event(event)
            }
            None => other(record),
        },
    })?;
    if is_redacted {
        return Err(Error::new(
            "these events are redacted, and would give wrong files; take them from extract",
        ));
    }
    collector.end_session();
    collector.finish(selection)
}

impl Collector<'_> {
    fn add_event(&mut self, mut event: Event) -> Result<()> {
        let is_current =
            self.history.sessions.last().is_some_and(|session| session.id == event.session_id);
        match std::mem::replace(&mut event.data, Data::End(Default::default())) {
            Data::Imported(header) => {
                self.begin_session(event.session_id, *header);
                Ok(())
            }
            data => {
                if !is_current {
                    self.begin_session(event.session_id.clone(), Header::default());
                }
                // A recorded time may go backwards, but `seq` is the true order, so the clock never
                // does.
                self.clock = event_time(&event).map_or(self.clock, |time| time.max(self.clock));
                if event.timestamp.is_some() && !matches!(data, Data::Source(_)) {
                    self.asides.close_damage(
                        self.history.sessions.len() - 1,
                        self.clock,
                        event.seq,
                    );
                }
                match data {
                    Data::ToolCall(call) => self.call(&event, call)?,
                    Data::ToolResult(result) => self.result(event.seq, &result)?,
                    Data::FileChange(change) => self.change(&event, change)?,
                    Data::Source(row) if row.source_type == "damaged" => {
                        self.asides.open_damage(self.clock)
                    }
                    Data::End(end) => {
                        self.has_ended = true;
                        if end.unfinished {
                            self.asides.open_damage(self.clock);
                        }
                    }
                    _ => {}
                }
                Ok(())
            }
        }
    }

    fn begin_session(&mut self, id: String, header: Header) {
        self.end_session();
        self.clock = header
            .started
            .as_deref()
            .or(header.local_start.as_deref())
            .and_then(time::recorded)
            .unwrap_or(self.clock);
        self.branch = header.branch.as_deref().filter(|name| !name.is_empty()).map(Rc::from);
        self.history.sessions.push(Session { id, header });
        self.has_ended = false;
    }

    fn end_session(&mut self) {
        if !self.has_ended
            && let Some(session) = self.history.sessions.last()
        {
            cli::warn(format_args!(
                "the events of session {} end early, so later changes are missing",
                id::short(&session.id)
            ));
        }
        self.asides.end_session(&self.history.sessions, self.clock, self.has_ended);
        self.history.steps.extend(self.pending.drain().map(|(_, pending)| pending.step));
        self.call_keys.clear();
        self.repeats.clear();
        self.running_subagents = 0;
    }

    /// A key that is unique to this event, and the same in every copy of it.
    fn key(&mut self, event: &Event, call_id: &str, subject: &str) -> u64 {
        let at = event.at.as_ref();
        let key = match at.and_then(|at| at.row_id.as_deref()) {
            _ if call_id.len() >= MIN_UNIQUE_ID_LENGTH => fingerprint((call_id, subject)),
            Some(row_id) => fingerprint((row_id, call_id, subject)),
            None => fingerprint((
                &event.session_id,
                &event.timestamp,
                at.map(|at| at.line),
                call_id,
                subject,
            )),
        };
        // Some providers reuse call ids, and one patch may change a file twice.
        let count = self.repeats.entry(key).or_default();
        *count += 1;
        fingerprint((key, *count))
    }

    fn step(&self, event: &Event, action: &Action, key: u64, evidence: Evidence) -> Result<Step> {
        Ok(Step {
            time: self.clock,
            called: event_time(event),
            session: self.history.sessions.len() - 1,
            action: self.spool.save(action)?,
            op: if let Action::Change(change) = action { Some(change.op) } else { None },
            is_shell: matches!(action, Action::Shell(_)),
            branch: self.branch.clone(),
            is_rewound: event.rewound,
            is_delegated: self.running_subagents > 0,
            key,
            order: event.seq,
            evidence,
        })
    }

    fn call(&mut self, event: &Event, call: ToolCall) -> Result<()> {
        let start = self.history.sessions.last().and_then(|session| session.header.cwd.clone());
        let cwd = call.cwd.clone().or(start);
        let is_near = cwd.as_deref().is_none_or(|cwd| self.roots.overlaps(cwd));
        if let Some(branch) = &call.branch {
            self.branch = Some(branch.as_str().into());
        }
        // A fork may give its copy of a search a later time.
        if is_near && call.kind == ToolKind::Other && !event.copied {
            self.asides.call(&call, cwd.as_deref());
        }
        self.calls += usize::from(call.kind != ToolKind::Agent);
        let action = match (call.kind, &call.command) {
            (ToolKind::Shell, Some(command)) if is_near || self.roots.is_named_in(command) => {
                Action::Shell(Call { command: command.clone(), cwd, ..Call::default() })
            }
            (ToolKind::Agent, _) if is_near => Action::LostSubagent,
            _ => match self.paths_changed_by(&call, cwd.as_deref()) {
                paths if paths.is_empty() => return Ok(()),
                paths => Action::Unrecorded { tool: call.name, paths, has_succeeded: false },
            },
        };
        let key = self.key(event, &call.call_id, call.command.as_deref().unwrap_or(""));
        let step = self.step(event, &action, key, Evidence::Unanswered)?;
        self.running_subagents += usize::from(call.kind == ToolKind::Agent);
        let evidence =
            if call.kind == ToolKind::Agent { Evidence::LostSubagent } else { step.evidence };
        self.call_keys.insert(call.call_id.clone(), key);
        let pending = PendingCall {
            kind: call.kind,
            step: Step { evidence, ..step },
            calls_before: self.calls,
        };
        self.history
            .steps
            .extend(self.pending.insert(call.call_id, pending).map(|pending| pending.step));
        Ok(())
    }

    fn paths_changed_by(&self, call: &ToolCall, cwd: Option<&str>) -> Vec<String> {
        let name = call.name.to_lowercase();
        match call.kind {
            ToolKind::Write | ToolKind::Edit => {
                call.path.iter().filter_map(|path| self.roots.file(path)).collect()
            }
            ToolKind::Other if WRITING_VERBS.iter().any(|verb| name.contains(verb)) => {
                let values = call.arguments.plain();
                let is_path =
                    |value: &&str| value.contains(['/', '.']) && !value.contains([' ', '\t']);
                let paths = values.lines().filter(is_path).take(16);
                paths.filter_map(|path| self.roots.file(&resolve_path(cwd, path))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn result(&mut self, order: u64, result: &ToolResult) -> Result<()> {
        self.asides.result(
            result,
            (self.history.sessions.len() - 1, self.clock, order),
            self.spool,
        )?;
        let Some(PendingCall { kind, step, calls_before }) = self.pending.remove(&result.call_id)
        else {
            return Ok(());
        };
        self.running_subagents =
            self.running_subagents.saturating_sub(usize::from(kind == ToolKind::Agent));
        let (action, evidence) = match self.spool.load(step.action)? {
            Action::Shell(call) => {
                let output = result.content.plain().into_owned();
                let call_status = CallStatus::of(result.is_error, result.exit_code, &output);
                (Action::Shell(Call { call_status, output, ..call }), Evidence::Recorded)
            }
            Action::Unrecorded { tool, paths, .. } if !result.is_error => (
                Action::Unrecorded { tool, paths, has_succeeded: kind != ToolKind::Other },
                Evidence::Unrecorded,
            ),
            // If other calls were logged in between, they are the subagent's, so its work is not
            // lost.
            Action::LostSubagent if !result.is_error && calls_before == self.calls => {
                (Action::LostSubagent, Evidence::LostSubagent)
            }
            _ => {
                self.resolved_calls.insert(step.key);
                return Ok(());
            }
        };
        self.history.steps.push(Step {
            time: self.clock,
            action: self.spool.save(&action)?,
            order,
            evidence,
            ..step
        });
        Ok(())
    }

    fn change(&mut self, event: &Event, change: Box<FileChange>) -> Result<()> {
        let call_id = change.call_id.clone().unwrap_or_default();
        if change.op != FileOp::Seen {
            self.resolved_calls.extend(self.call_keys.get(&call_id));
        }
        if change.to.iter().chain([&change.path]).all(|path| self.roots.file(path).is_none()) {
            return Ok(());
        }
        let subject = format!("{:?} {}", change.op, change.path);
        let as_of = change.as_of.as_deref().and_then(time::recorded);
        let key = as_of.map_or_else(
            || self.key(event, &call_id, &subject),
            |time| fingerprint((time, &subject)),
        );
        let step = self.step(event, &Action::Change(change), key, Evidence::Recorded)?;
        self.history.steps.push(Step {
            time: as_of.unwrap_or(step.time),
            called: as_of.or(step.called),
            branch: if as_of.is_some() { None } else { step.branch.clone() },
            ..step
        });
        Ok(())
    }

    fn finish(self, selection: &Selection<'_>) -> Result<History> {
        let History { mut steps, sessions, .. } = self.history;
        let chosen = select_sessions(&sessions, selection.sessions)?;
        let parents: HashSet<&String> =
            sessions.iter().filter_map(|session| session.header.parent.as_ref()).collect();
        let has_subagents = |step: &Step| parents.contains(&sessions[step.session].id);
        let mut resolved_calls = self.resolved_calls;
        resolved_calls.extend(
            steps
                .iter()
                .filter(|step| step.evidence == Evidence::LostSubagent && has_subagents(step))
                .map(|step| step.key),
        );
        steps.retain(|step| {
            chosen[step.session]
                && (step.evidence == Evidence::Recorded || !resolved_calls.contains(&step.key))
        });
        // Among the copies of a step, prefer the best recorded, then the earliest, then one that is
        // not in a fork.
        steps.sort_by_cached_key(|step| {
            let Session { id, header, .. } = &sessions[step.session];
            let largest_first = std::cmp::Reverse(step.action.length);
            (
                step.key,
                step.evidence,
                step.time,
                largest_first,
                header.forked_from.is_some(),
                !has_subagents(step),
                &header.updated,
                id,
            )
        });
        steps.dedup_by_key(|step| step.key);
        steps.retain(|step| selection.cutoff.is_none_or(|cutoff| step.time < cutoff));
        steps.sort_by_key(|step| (step.time, &sessions[step.session].id, step.order));
        let asides = self.asides.place(&steps, &sessions, self.roots, |aside| {
            chosen[aside.session] && selection.cutoff.is_none_or(|cutoff| aside.earliest < cutoff)
        });
        let history = History { steps, sessions, asides, branches: Branches::default() };
        Ok(History { branches: Branches::of(&history, self.spool, self.roots)?, ..history })
    }
}

fn event_time(event: &Event) -> Option<Timestamp> {
    event.timestamp.as_deref().and_then(time::recorded)
}
