//! `chronicle log` and `chronicle decisions`: what was done and decided, across projects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use agents::Detail;
use base::error::Result;
use base::lines::write_record;
use base::paths::{is_within, relative};
use base::time::{self, Zone};
use cli::Args;
use cli::programs::chronicle::TIMEZONE;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use library::prices::Prices;
use library::project::plain_path;
use library::{CatalogEntry, Filter};
use records::bill::Bill;
use records::event::{Data, Event};
use records::log::{Decided, LogEntry};
use records::summary::Summary;
use records::work::{ChangeKind, Work, WorkReader};

use crate::chapter::Reader;
use crate::dedup::{self, Deduplicator};

const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(7 * 24);
const MAX_FILES: usize = 10_000;
const TEMPORARY_FOLDERS: [&str; 2] = ["/tmp", "/var/folders"];

pub fn log(args: &Args, out: &mut impl Write) -> Result<()> {
    args.no_operands()?;
    let mut filter = args.filter()?;
    let has_own_period = filter.since.is_some();
    let end = filter.until.unwrap_or_else(Timestamp::now);
    filter.since.get_or_insert(end.checked_sub(DEFAULT_PERIOD).unwrap_or(Timestamp::MIN));
    let zone = args.get(TIMEZONE)?.map_or_else(time::local_zone, |Zone(zone)| zone);
    let reader = Reader::open(args)?;
    let Reader { library, catalog } = &reader;
    let mut sessions: Vec<&CatalogEntry> = filter.select(library, catalog).collect();
    dedup::sort_originals_first(&mut sessions);

    let (mut entries, mut dedup) = (Vec::new(), Deduplicator::default());
    for entry in sessions {
        let mut days = Days::new(entry, &filter, &zone);
        cli::keep_going(dedup::read_events(library, catalog, entry, Detail::Full, &mut |event| {
            days.add(event, &mut dedup, &library.config.prices);
            Ok(())
        }))?;
        entries.extend(days.finish(cli::keep_going(library.summary(entry))?.flatten()));
    }
    if entries.is_empty() {
        let at_any_time = Filter { since: None, until: None, ..filter };
        if at_any_time.select(library, catalog).next().is_none() {
            cli::explain_no_sessions(library, catalog);
        } else if has_own_period {
            cli::say("no session was active in that time");
        } else {
            cli::say("no session was active in seven days; to look further back, give --since 30d");
        }
    }
    entries.sort_by_cached_key(|entry| {
        let started = entry.started.as_deref().and_then(time::recorded);
        (Reverse(entry.day.clone()), entry.project.clone(), started)
    });
    entries.iter().try_for_each(|entry| write_record(out, entry))
}

pub fn decisions(args: &Args, out: &mut impl Write) -> Result<()> {
    args.no_operands()?;
    let (filter, Reader { library, catalog }) = (args.filter()?, Reader::open(args)?);
    let (mut found, mut unsummarized) = (0, 0);
    for entry in filter.select(&library, &catalog) {
        unsummarized += usize::from(entry.summary.is_none());
        let summary = cli::keep_going(library.summary(entry))?.flatten();
        let session = &entry.session;
        for decision in summary.into_iter().flat_map(|summary| summary.answer.decisions) {
            found += 1;
            write_record(
                out,
                &Decided {
                    project: session.project.clone(),
                    project_key: entry.project_key().to_owned(),
                    session_id: session.id.clone(),
                    external_id: session.external_id.clone(),
                    title: session.title.clone(),
                    updated: session.updated.clone(),
                    decision,
                },
            )?;
        }
    }
    match (found, unsummarized) {
        (0, 0) => cli::say("no session that matches has a decision"),
        (0, _) => {
            cli::say("no decisions yet: they come from summaries, which 'daybook process' makes")
        }
        _ => {}
    }
    Ok(())
}

/// One session's work, sorted into the days of the period.
struct Days<'a> {
    entry: &'a CatalogEntry,
    filter: &'a Filter,
    zone: &'a TimeZone,
    days: BTreeMap<Date, LogEntry>,
    bills: BTreeMap<Date, Bill>,
    reader: WorkReader,
    /// The latest recorded time. An event with none belongs with the one before it.
    clock: Option<Timestamp>,
    /// The first line of the transcript on each day. `None` stands for a time outside the period.
    day_starts: Vec<(u64, Option<Date>)>,
    branch: Option<String>,
    files: HashSet<(Date, String)>,
    pull_requests: HashSet<u64>,
}

impl<'a> Days<'a> {
    fn new(entry: &'a CatalogEntry, filter: &'a Filter, zone: &'a TimeZone) -> Self {
        Self {
            entry,
            filter,
            zone,
            days: BTreeMap::new(),
            bills: BTreeMap::new(),
            reader: WorkReader::default(),
            clock: entry.session.started.as_deref().and_then(time::recorded),
            day_starts: Vec::new(),
            branch: entry.session.branch.clone(),
            files: HashSet::new(),
            pull_requests: HashSet::new(),
        }
    }

    fn add(&mut self, event: Event, dedup: &mut Deduplicator, prices: &Prices) {
        self.clock = event.timestamp.as_deref().and_then(time::recorded).or(self.clock);
        let time = self.clock.filter(|&time| self.filter.is_in_period(time));
        let date = time.map(|time| self.zone.to_datetime(time).date());
        // Usage comes late, with the place and the time of its reply.
        if let Some(at) = &event.at
            && !matches!(event.data, Data::Usage(_))
            && event.session_id == self.entry.session.id
            && self.day_starts.last().is_none_or(|(_, last)| *last != date)
        {
            self.day_starts.push((at.line, date));
        }
        let event = match &event.data {
            Data::Source(row) if row.pull_request.is_some() => Some(event),
            _ => dedup.keep_if_new(event),
        };
        let Some(event) = event else { return };
        if let Data::Usage(usage) = &event.data {
            if let Some(date) = date {
                *self.bills.entry(date).or_default() += prices.bill(usage);
            }
            return;
        }
        let mut work = self.reader.read(&event);
        // An agent repeats its link to a pull request whenever the session is resumed.
        work.retain(|work| match work {
            Work::PullRequest(request) => self.pull_requests.insert(request.number),
            _ => true,
        });
        if let Data::ToolCall(call) = &event.data {
            self.branch = call.branch.clone().or(self.branch.take());
        }
        for work in &work {
            if let Work::Commit(commit) = work {
                self.branch = commit.branch.clone().or(self.branch.take());
            }
        }
        let is_bookkeeping =
            work.is_empty() && matches!(event.data, Data::Source(_) | Data::FileChange(_));
        let Some(date) = date.filter(|_| !is_bookkeeping) else { return };
        let day = self.days.entry(date).or_insert_with(|| blank_day(self.entry, date, &event));
        day.branch.clone_from(&self.branch);
        day.prompts += u64::from(matches!(event.data, Data::Message(_)));
        for work in work {
            match work {
                Work::Commit(commit) => commit.add_to(&mut day.commits),
                Work::PullRequest(request) => day.pull_requests.push(request),
                Work::Change(change) if change.kind != ChangeKind::Script => {
                    let path = shown_path(&change.path, self.entry);
                    let is_new = |path: &String| {
                        self.files.len() < MAX_FILES && self.files.insert((date, path.clone()))
                    };
                    day.files_changed.extend(path.filter(is_new));
                }
                _ => {}
            }
        }
    }

    /// A decision goes to the day of the turn that it cites, or else to the last day.
    fn finish(mut self, summary: Option<Summary>) -> impl Iterator<Item = LogEntry> + use<> {
        let last = self.days.keys().next_back().copied();
        let answer = summary.map(|summary| summary.answer).unwrap_or_default();
        for decision in answer.decisions {
            let citation = &decision.citation;
            let is_placed = |at: &&records::event::At| {
                citation.subagent_id.is_none() && at.version == self.entry.session.version
            };
            let cited = citation
                .at
                .as_ref()
                .filter(is_placed)
                .and_then(|at| self.day_starts.iter().rfind(|(line, _)| *line <= at.line));
            let date = cited.map_or(last, |&(_, date)| date);
            // A day on which the agent only talked has no entry, so the one before it stands in.
            if let Some((_, day)) = date.and_then(|date| self.days.range_mut(..=date).next_back()) {
                day.decisions.push(decision);
            }
        }
        if let Some(day) = self.days.values_mut().next_back() {
            day.follow_ups = answer.follow_ups;
        }
        for (date, bill) in self.bills {
            if let Some((_, day)) = self.days.range_mut(..=date).next_back() {
                day.bill += bill;
            }
        }
        self.days.into_values().map(|day| LogEntry { bill: day.bill.rounded(), ..day })
    }
}

fn blank_day(entry: &CatalogEntry, date: Date, first: &Event) -> LogEntry {
    let session = &entry.session;
    LogEntry {
        day: date.to_string(),
        project: session.project.clone(),
        project_key: entry.project_key().to_owned(),
        session_id: session.id.clone(),
        external_id: session.external_id.clone(),
        agent: session.agent.clone(),
        title: session.title.clone(),
        started: first.timestamp.clone(),
        ..LogEntry::default()
    }
}

/// `None` for a scratch file or an agent's own note outside the checkout.
fn shown_path(path: &str, entry: &CatalogEntry) -> Option<String> {
    let (path, checkout) = (plain_path(path), entry.checkout().map(plain_path));
    let inside = relative(&path, checkout.as_deref());
    let is_scratch =
        path.contains("/.") || TEMPORARY_FOLDERS.iter().any(|top| is_within(&path, top));
    if inside == path && is_scratch { None } else { Some(inside.to_owned()) }
}
