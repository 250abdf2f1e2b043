//! `chronicle stats`

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;
use std::str::FromStr;

use agents::Detail;
use base::error::Result;
use base::lines::write_record;
use base::time::{self, Zone};
use cli::Args;
use cli::programs::chronicle::{BY, TIMEZONE};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use library::prices::{self, Prices};
use library::{CatalogEntry, Filter, Library};
use records::bill::Bill;
use records::chronicle::Stats;
use records::event::{Data, Event, Tokens};

use crate::dedup::{self, Deduplicator};

const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupBy {
    Day,
    Week,
    Month,
    Project,
    Branch,
    Agent,
    Model,
}

impl GroupBy {
    fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Project => "project",
            Self::Branch => "branch",
            Self::Agent => "agent",
            Self::Model => "model",
        }
    }

    /// The `strftime` format that names a period. A week is ISO 8601's, which starts on Monday.
    fn period_format(self) -> Option<&'static str> {
        match self {
            Self::Day => Some("%F"),
            Self::Week => Some("%G-W%V"),
            Self::Month => Some("%Y-%m"),
            _ => None,
        }
    }
}

impl FromStr for GroupBy {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        let all = [
            Self::Day,
            Self::Week,
            Self::Month,
            Self::Project,
            Self::Branch,
            Self::Agent,
            Self::Model,
        ];
        let found = all.into_iter().find(|by| by.name() == name);
        found.ok_or("write day, week, month, project, branch, agent or model")
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let zone = args.get(TIMEZONE)?;
    let (by, filter) = (args.get(BY)?.unwrap_or(GroupBy::Project), args.filter_in(zone.as_ref())?);
    args.no_operands()?;
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    // Internal threads and subagents that outlived their parents are not listed, but were paid for.
    let everything = Filter { subagents: true, limit: None, ..filter.clone() };
    let is_top = |entry: &&CatalogEntry| catalog.top(entry).session.id == entry.session.id;
    let tops = everything.select(&library, &catalog).filter(is_top);
    let mut sessions: Vec<&CatalogEntry> = tops.take(filter.limit.unwrap_or(usize::MAX)).collect();
    dedup::sort_originals_first(&mut sessions);

    let mut totals = Totals::new(by, zone.map_or_else(time::local_zone, |Zone(zone)| zone));
    let mut dedup = Deduplicator::default();
    for entry in sessions {
        totals.begin(entry);
        cli::keep_going(dedup::read_events(
            &library,
            &catalog,
            entry,
            Detail::Words,
            &mut |event| {
                if let Some(event) = dedup.keep_if_new(event) {
                    let time = event.timestamp.as_deref().and_then(time::recorded);
                    if time.is_none_or(|time| filter.is_in_period(time)) {
                        totals.count(&event, time, &library.config.prices);
                    }
                }
                Ok(())
            },
        ))?;
        totals.end();
    }
    let mut rows = totals.rows();
    if by == GroupBy::Project {
        let names: HashMap<_, _> =
            catalog.sessions().map(|entry| (entry.project_key(), &entry.session.project)).collect();
        for row in &mut rows {
            row.name = row.group.as_deref().and_then(|key| (*names.get(key)?).clone());
        }
    }
    rows.iter().try_for_each(|row| write_record(out, row))
}

struct Totals {
    by: GroupBy,
    zone: TimeZone,
    /// Each group's counts, and the number of the last session that it has counted.
    groups: HashMap<String, (Stats, u64)>,
    total: Stats,
    /// The group of the session's next event, unless that event has its own period or model.
    group: String,
    /// Prompts not yet added to a group. By model, a prompt waits for the reply that names the
    /// model.
    pending_prompts: u64,
    has_counted_session: bool,
    /// Whether the session is one that a list shows. Others add only their tokens.
    is_listed: bool,
}

impl Totals {
    fn new(by: GroupBy, zone: TimeZone) -> Self {
        Self {
            by,
            zone,
            groups: HashMap::new(),
            total: Stats {
                by: by.name().to_owned(),
                prices_as_of: prices::DATE.to_owned(),
                ..Stats::default()
            },
            group: String::new(),
            pending_prompts: 0,
            has_counted_session: false,
            is_listed: false,
        }
    }

    fn begin(&mut self, entry: &CatalogEntry) {
        let session = &entry.session;
        self.is_listed = session.parent.is_none() && !session.internal;
        self.total.sessions += u64::from(self.is_listed);
        self.has_counted_session = !self.is_listed;
        self.group = match self.by {
            GroupBy::Project => entry.project_key().to_owned(),
            GroupBy::Agent => session.agent.clone(),
            GroupBy::Branch => session.branch.as_deref().unwrap_or(UNKNOWN).to_owned(),
            GroupBy::Day | GroupBy::Week | GroupBy::Month => {
                let updated = session.updated.as_deref().and_then(time::recorded);
                self.period(updated).unwrap_or_else(|| UNKNOWN.to_owned())
            }
            GroupBy::Model => UNKNOWN.to_owned(),
        };
    }

    fn period(&self, time: Option<Timestamp>) -> Option<String> {
        Some(self.zone.to_datetime(time?).strftime(self.by.period_format()?).to_string())
    }

    fn count(&mut self, event: &Event, time: Option<Timestamp>, prices: &Prices) {
        let (prompts, tokens, bill, model) = match &event.data {
            Data::Message(_) if self.is_listed => (1, Tokens::default(), Bill::default(), None),
            Data::Usage(usage) if usage.tokens.total() > 0 => {
                (0, usage.tokens, prices.bill(usage), usage.model.as_deref())
            }
            _ => return,
        };
        self.pending_prompts += prompts;
        match (self.by, self.period(time)) {
            (_, Some(period)) => self.group = period,
            (GroupBy::Model, _) if prompts > 0 => return,
            (GroupBy::Model, _) => model.unwrap_or(UNKNOWN).clone_into(&mut self.group),
            _ => {}
        }
        self.add(tokens, bill);
    }

    /// A session with nothing to count is still counted in one group.
    fn end(&mut self) {
        if self.pending_prompts > 0 || !self.has_counted_session {
            self.add(Tokens::default(), Bill::default());
        }
    }

    fn add(&mut self, tokens: Tokens, bill: Bill) {
        let prompts = std::mem::take(&mut self.pending_prompts);
        let (row, last_session) = self.groups.entry(self.group.clone()).or_default();
        if self.is_listed && *last_session != self.total.sessions {
            *last_session = self.total.sessions;
            row.sessions += 1;
        }
        self.has_counted_session = true;
        for row in [row, &mut self.total] {
            row.prompts += prompts;
            row.bill += bill;
            row.usage = row.usage.combine(tokens, u64::saturating_add);
            row.tokens = row.usage.total();
        }
    }

    /// Periods in order, or other groups by their tokens; then the total.
    fn rows(self) -> Vec<Stats> {
        let named = |(group, (row, _))| Stats {
            by: self.total.by.clone(),
            prices_as_of: self.total.prices_as_of.clone(),
            group: Some(group),
            ..row
        };
        let mut rows: Vec<Stats> = self.groups.into_iter().map(named).collect();
        rows.sort_by(|a, b| a.group.cmp(&b.group));
        if self.by.period_format().is_none() {
            rows.sort_by_key(|row| Reverse(row.tokens));
        }
        rows.push(self.total);
        for row in &mut rows {
            row.bill = row.bill.rounded();
        }
        rows
    }
}
