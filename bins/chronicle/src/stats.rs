//! `chronicle stats`

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;
use std::str::FromStr;

use base::error::Result;
use base::lines::write_record;
use base::time::{self, Zone};
use cli::Args;
use cli::programs::chronicle::{BY, TIMEZONE};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use library::{CatalogEntry, Library};
use records::chronicle::Stats;
use records::event::{Data, Event, Tokens};

use crate::dedup::{self, Deduplicator};

const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupBy {
    Day,
    Project,
    Agent,
    Model,
}

impl GroupBy {
    fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Project => "project",
            Self::Agent => "agent",
            Self::Model => "model",
        }
    }
}

impl FromStr for GroupBy {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        let all = [Self::Day, Self::Project, Self::Agent, Self::Model];
        all.into_iter().find(|by| by.name() == name).ok_or("write day, project, agent or model")
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (by, filter) = (args.get(BY)?.unwrap_or(GroupBy::Project), args.filter()?);
    let zone = args.get(TIMEZONE)?.map(|Zone(zone)| zone);
    args.no_operands()?;
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let mut sessions: Vec<&CatalogEntry> = filter.select(&library, &catalog).collect();
    dedup::sort_originals_first(&mut sessions);

    let mut totals = Totals::new(by, zone.unwrap_or_else(time::local_zone));
    let mut dedup = Deduplicator::default();
    for entry in sessions {
        totals.begin(entry);
        cli::keep_going(dedup::read_events(&library, &catalog, entry, &mut |event| {
            if let Some(event) = dedup.keep_if_new(event) {
                let time = event.timestamp.as_deref().and_then(time::recorded);
                if time.is_none_or(|time| filter.is_in_period(time)) {
                    totals.count(&event, time);
                }
            }
            Ok(())
        }))?;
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
    /// The group of the session's next event, unless that event has its own day or model.
    group: String,
    /// Prompts not yet added to a group. By model, a prompt waits for the reply that names the
    /// model.
    pending_prompts: u64,
    has_counted_session: bool,
}

impl Totals {
    fn new(by: GroupBy, zone: TimeZone) -> Self {
        Self {
            by,
            zone,
            groups: HashMap::new(),
            total: Stats { by: by.name().to_owned(), ..Stats::default() },
            group: String::new(),
            pending_prompts: 0,
            has_counted_session: false,
        }
    }

    fn begin(&mut self, entry: &CatalogEntry) {
        let session = &entry.session;
        self.total.sessions += 1;
        self.has_counted_session = false;
        self.group = match self.by {
            GroupBy::Project => entry.project_key().to_owned(),
            GroupBy::Agent => session.agent.clone(),
            GroupBy::Day => {
                let updated = session.updated.as_deref().and_then(time::recorded);
                updated.map_or_else(|| UNKNOWN.to_owned(), |time| self.day(time))
            }
            GroupBy::Model => UNKNOWN.to_owned(),
        };
    }

    fn day(&self, time: Timestamp) -> String {
        self.zone.to_datetime(time).date().to_string()
    }

    fn count(&mut self, event: &Event, time: Option<Timestamp>) {
        let (prompts, tokens, model) = match &event.data {
            Data::Message(_) => (1, Tokens::default(), None),
            Data::Usage(usage) if usage.tokens.total() > 0 => {
                (0, usage.tokens, usage.model.as_deref())
            }
            _ => return,
        };
        self.pending_prompts += prompts;
        match (self.by, time) {
            (GroupBy::Day, Some(time)) => self.group = self.day(time),
            (GroupBy::Model, _) if prompts > 0 => return,
            (GroupBy::Model, _) => model.unwrap_or(UNKNOWN).clone_into(&mut self.group),
            _ => {}
        }
        self.add(tokens);
    }

    /// A session with nothing to count is still counted in one group.
    fn end(&mut self) {
        if self.pending_prompts > 0 || !self.has_counted_session {
            self.add(Tokens::default());
        }
    }

    fn add(&mut self, tokens: Tokens) {
        let prompts = std::mem::take(&mut self.pending_prompts);
        let (row, last_session) = self.groups.entry(self.group.clone()).or_default();
        if *last_session != self.total.sessions {
            *last_session = self.total.sessions;
            row.sessions += 1;
        }
        self.has_counted_session = true;
        for row in [row, &mut self.total] {
            row.prompts += prompts;
            row.usage = row.usage.combine(tokens, u64::saturating_add);
            row.tokens = row.usage.total();
        }
    }

    /// Days in order, or other groups by their tokens; then the total.
    fn rows(self) -> Vec<Stats> {
        let named =
            |(group, (row, _))| Stats { by: self.total.by.clone(), group: Some(group), ..row };
        let mut rows: Vec<Stats> = self.groups.into_iter().map(named).collect();
        rows.sort_by(|a, b| a.group.cmp(&b.group));
        if self.by != GroupBy::Day {
            rows.sort_by_key(|row| Reverse(row.tokens));
        }
        rows.push(self.total);
        rows
    }
}
