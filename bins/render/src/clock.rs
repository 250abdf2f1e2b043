//! Recorded times, in the reader's time zone.

use std::cell::OnceCell;
use std::str::FromStr;

use base::time::{self, Zone};
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use records::event::Header;

const UNKNOWN: &str = "unknown time";

/// The system's zone is looked up when the first time is shown, since that reads files.
#[derive(Clone, Default)]
pub struct Clock(OnceCell<TimeZone>);

impl FromStr for Clock {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name.parse().map(|Zone(zone)| Self(zone.into()))
    }
}

impl Clock {
    fn zone(&self) -> &TimeZone {
        self.0.get_or_init(time::local_zone)
    }

    pub fn local(&self, recorded: Option<&str>) -> Option<DateTime> {
        time::recorded(recorded?).map(|time| self.zone().to_datetime(time))
    }

    /// `2026-03-01 10:00`, for lists.
    pub fn minute(&self, recorded: Option<&str>) -> String {
        let format = |time: DateTime| time.strftime("%Y-%m-%d %H:%M").to_string();
        self.local(recorded).map_or_else(|| UNKNOWN.to_owned(), format)
    }

    /// `2026-03-01 10:00 CET`, for a heading that says which zone the times below it are in.
    pub fn minute_and_zone(&self, recorded: Option<&str>) -> Option<String> {
        let time = time::recorded(recorded?)?;
        let offset = self.zone().to_offset_info(time);
        Some(format!("{} {}", self.minute(recorded), offset.abbreviation()))
    }
}

/// Formats the times of one session's entries, with dates if the session spans days.
#[derive(Default)]
pub struct TimeLabels {
    first_day: Option<Date>,
    spans_days: bool,
}

impl TimeLabels {
    pub fn new(header: &Header, clock: &Clock) -> Self {
        let [first_day, last_day] = [&header.started, &header.updated]
            .map(|time| clock.local(time.as_deref()).map(|time| time.date()));
        Self { first_day, spans_days: first_day.zip(last_day).is_some_and(|(a, b)| a != b) }
    }

    pub fn label(&mut self, recorded: Option<&str>, clock: &Clock) -> String {
        let Some(time) = clock.local(recorded) else { return UNKNOWN.to_owned() };
        // The header of a stream from another program may have no end time.
        self.spans_days |= *self.first_day.get_or_insert(time.date()) != time.date();
        time.strftime(if self.spans_days { "%Y-%m-%d %H:%M:%S" } else { "%H:%M:%S" }).to_string()
    }
}
