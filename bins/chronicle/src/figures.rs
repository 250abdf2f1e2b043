//! Counting a project's events and decisions, for its charts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use agents::Detail;
use base::error::Result;
use base::paths::relative;
use base::recent::{RecentMap, RecentSet};
use base::{text, time};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use library::project::Project;
use library::{Catalog, Library};
use records::event::{Data, Event, FileOp, ToolCall, ToolKind, ToolResult};
use records::figures::{ChangedFile, DatedDecision, Day, FailingCommand, Figures, Share};
use records::timeline::Timeline;
use redact::Redactor;

use crate::dedup::{self, Deduplicator};
use crate::gist::gist;

/// A longer pause is a break, and does not count as active time.
const MAX_PAUSE_SECONDS: u64 = 5 * 60;
/// These exit with 1 for "no match" or "different", which is not a failure.
const EXIT_1_MEANS_NO: [&str; 8] =
    ["grep", "rg", "git grep", "pgrep", "diff", "cmp", "test", "which"];
const MAX_RANKED: usize = 10;
const MAX_DECISIONS: usize = 200;

pub fn count_project(
    library: &Library,
    catalog: &Catalog,
    project: &Project<'_>,
    zone: &TimeZone,
) -> Result<Figures> {
    let mut counter = Counter::new(&library.redactor, zone);
    let mut sessions = project.sessions.clone();
    dedup::sort_originals_first(&mut sessions);
    let mut dedup = Deduplicator::default();
    for entry in &sessions {
        (counter.latest, counter.folder) = (None, entry.checkout());
        cli::keep_going(dedup::read_events(library, catalog, entry, Detail::Full, &mut |event| {
            if let Some(event) = dedup.keep_if_new(event) {
                if let Data::Usage(usage) = &event.data {
                    counter.figures.bill += library.config.prices.bill(usage);
                }
                counter.count(event);
            }
            Ok(())
        }))?;
    }
    let agents: BTreeSet<_> = sessions.iter().map(|entry| entry.session.agent.clone()).collect();
    let members = sessions.iter().flat_map(|entry| catalog.family(entry));
    let mut figures = Figures {
        name: library.redactor.text(project.name()).into_owned(),
        agents: agents.into_iter().collect(),
        session_ids: members.map(|member| member.session.id.clone()).collect(),
        sessions: sessions.len() as u64,
        ..counter.finish()
    };
    add_decisions(&mut figures, library, project, zone)?;
    Ok(figures)
}

fn add_decisions(
    figures: &mut Figures,
    library: &Library,
    project: &Project<'_>,
    zone: &TimeZone,
) -> Result<()> {
    let mut statuses = Ranking::<u64>::default();
    for (number, entry) in project.numbered().rev() {
        let Some(summary) = cli::keep_going(library.summary(entry))?.flatten() else { continue };
        figures.summarized += 1;
        let started = entry.session.started.as_deref().and_then(time::recorded);
        for decision in summary.answer.decisions {
            *statuses.counts_for(decision.status.name()) += 1;
            if figures.decisions.len() < MAX_DECISIONS {
                figures.decisions.push(DatedDecision {
                    number,
                    date: started.map(|time| zone.to_datetime(time).date().to_string()),
                    decision: decision.decision,
                    reason: decision.reason,
                    status: decision.status,
                    verified: decision.citation.verified,
                });
            }
        }
    }
    figures.statuses = statuses.shares();
    Ok(())
}

/// Counts by name. Names past `MAX_NAMES` share one count, so that memory is bounded.
#[derive(Default)]
struct Ranking<T>(HashMap<String, T>);

impl<T: Default> Ranking<T> {
    const MAX_NAMES: usize = 30_000;

    fn counts_for(&mut self, name: &str) -> &mut T {
        let has_room = self.0.len() < Self::MAX_NAMES || self.0.contains_key(name);
        self.0.entry(if has_room { name } else { "(others)" }.to_owned()).or_default()
    }

    fn largest(self, size: impl Fn(&T) -> u64) -> impl Iterator<Item = (String, T)> {
        let mut all: Vec<_> = self.0.into_iter().filter(|(_, counts)| size(counts) > 0).collect();
        all.sort_by(|(a_name, a), (b_name, b)| size(b).cmp(&size(a)).then(a_name.cmp(b_name)));
        all.into_iter().take(MAX_RANKED)
    }
}

impl Ranking<u64> {
    fn shares(self) -> Vec<Share> {
        self.largest(|count| *count).map(|(name, count)| Share { name, count }).collect()
    }
}

struct Counter<'a> {
    redactor: &'a Redactor,
    /// The checkout of the session being counted, so that a file has one name in all of them.
    folder: Option<&'a str>,
    zone: &'a TimeZone,
    figures: Figures,
    latest: Option<Timestamp>,
    days: BTreeMap<Date, Day>,
    models: Ranking<u64>,
    tools: Ranking<u64>,
    files: Ranking<ChangedFile>,
    paths: RecentSet,
    commands: Ranking<FailingCommand>,
    /// The name of each command that awaits its result.
    running: RecentMap<String>,
}

impl<'a> Counter<'a> {
    fn new(redactor: &'a Redactor, zone: &'a TimeZone) -> Self {
        Self {
            redactor,
            folder: None,
            zone,
            figures: Figures::default(),
            latest: None,
            days: BTreeMap::new(),
            models: Ranking::default(),
            tools: Ranking::default(),
            files: Ranking::default(),
            paths: RecentSet::default(),
            commands: Ranking::default(),
            running: RecentMap::default(),
        }
    }

    fn count(&mut self, event: Event) {
        let time = event.timestamp.as_deref().and_then(time::recorded);
        if let Some(time) = time {
            self.add_active_time(time);
        }
        let local = time.map(|time| self.zone.to_datetime(time));
        match &event.data {
            Data::Message(_) => {
                self.figures.prompts += 1;
                if let Some(local) = local {
                    self.days.entry(local.date()).or_default().prompts += 1;
                    let weekday = local.weekday().to_monday_zero_offset();
                    self.figures.hours[weekday as usize][local.hour() as usize] += 1;
                }
            }
            Data::Usage(usage) => {
                let add = |sum: &mut u64| *sum = sum.saturating_add(usage.tokens.total());
                self.figures.usage = self.figures.usage.combine(usage.tokens, u64::saturating_add);
                let model = self.label(usage.model.as_deref().unwrap_or("unknown"));
                add(self.models.counts_for(&model));
                if let Some(local) = local
                    && usage.tokens.total() > 0
                {
                    add(&mut self.days.entry(local.date()).or_default().tokens);
                }
            }
            Data::ToolCall(call) => self.count_call(call),
            Data::ToolResult(result) => self.count_result(result),
            Data::FileChange(change) if change.op != FileOp::Seen => {
                self.figures.files_changed += u64::from(self.paths.insert(&change.path));
                let path = self.label(relative(&change.path, self.folder));
                self.count_change(&path, event);
            }
            _ => {}
        }
    }

    fn label(&self, name: &str) -> String {
        text::one_line(&self.redactor.text(name), 300)
    }

    /// Only time after the latest event counts, so a subagent adds none that its parent has
    /// covered.
    fn add_active_time(&mut self, time: Timestamp) {
        let pause = time.as_second() - self.latest.unwrap_or(time).as_second();
        let pause = u64::try_from(pause).ok().filter(|&pause| pause <= MAX_PAUSE_SECONDS);
        self.figures.active_seconds += pause.unwrap_or(0);
        self.latest = self.latest.max(Some(time));
    }

    fn count_call(&mut self, call: &ToolCall) {
        self.figures.tool_calls += 1;
        let tool = self.label(&call.name);
        *self.tools.counts_for(&tool) += 1;
        if call.kind == ToolKind::Shell
            && let Some(command) = &call.command
        {
            let name = gist(&self.redactor.text(command));
            self.figures.commands_run += 1;
            self.commands.counts_for(&name).runs += 1;
            let bytes = name.len();
            self.running.insert(call.call_id.clone(), name, bytes);
        }
    }

    fn count_result(&mut self, result: &ToolResult) {
        let has_failed = |name: &String| match result.exit_code {
            Some(1) => !EXIT_1_MEANS_NO.contains(&name.as_str()),
            Some(code) => code != 0,
            None => result.is_error,
        };
        if let Some(name) = self.running.remove(&result.call_id).filter(has_failed) {
            self.figures.commands_failed += 1;
            self.commands.counts_for(&name).failures += 1;
        }
    }

    /// Lines are counted in the diff that the timeline would show.
    fn count_change(&mut self, path: &str, event: Event) {
        let diff: String = Timeline::default().push(event).map(|entry| entry.body).collect();
        let lines = |sign| diff.lines().filter(|line| line.starts_with(sign)).count() as u64;
        let (added, removed) = (lines('+'), lines('-'));
        self.figures.lines_added += added;
        self.figures.lines_removed += removed;
        let file = self.files.counts_for(path);
        file.changes += 1;
        file.added += added;
        file.removed += removed;
    }

    fn finish(self) -> Figures {
        let days = self.days.into_iter().map(|(date, day)| Day { date: date.to_string(), ..day });
        let files = self.files.largest(|file| file.changes);
        let commands = self.commands.largest(|command| command.failures);
        Figures {
            bill: self.figures.bill.rounded(),
            days: days.collect(),
            models: self.models.shares(),
            tools: self.tools.shares(),
            files: files.map(|(path, file)| ChangedFile { path, ..file }).collect(),
            failing_commands: commands
                .map(|(command, counts)| FailingCommand { command, ..counts })
                .collect(),
            ..self.figures
        }
    }
}
