//! Times as transcripts record them and as people type them.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::error::{Error, ErrorExt, Result};

/// A recorded timestamp. One with no offset is taken as UTC.
pub fn recorded(text: &str) -> Option<Timestamp> {
    let civil = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(civil)
}

/// Epoch milliseconds in the form that the other agents record.
pub fn from_millis(millis: i64) -> Option<String> {
    Timestamp::from_millisecond(millis).ok().map(|time| format!("{time:.3}"))
}

/// Which end of a day a bare date stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DayEdge {
    Start,
    End,
}

/// A time from a flag: a timestamp, a local date or time, `today`, `yesterday`, or an age such as `3d`.
pub fn typed(text: &str, edge: DayEdge) -> Result<Timestamp> {
    typed_in(text, edge, &local_zone())
}

/// As `typed`, with the days and hours of this zone.
pub fn typed_in(text: &str, edge: DayEdge, zone: &TimeZone) -> Result<Timestamp> {
    let parse = || -> Option<Timestamp> {
        if let Ok(time) = text.parse() {
            return Some(time);
        }
        let now = now().with_time_zone(zone.clone());
        let day: Date = match text {
            "today" => now.date(),
            "yesterday" => now.date().yesterday().ok()?,
            _ if text.contains(':') => {
                return now.time_zone().to_timestamp(text.parse().ok()?).ok();
            }
            _ => match text.parse::<Span>() {
                Ok(age) => return Some(now.checked_sub(age.abs()).ok()?.timestamp()),
                Err(_) => text.parse().ok()?,
            },
        };
        let time = if edge == DayEdge::End { day.at(23, 59, 59, 999_999_999) } else { day.into() };
        now.time_zone().to_timestamp(time).ok()
    };
    parse().ok_or_else(|| {
        Error::usage(format!(
            "'{text}' is not a time; write 2026-03-01, 2026-03-01T14:30:00Z or 3d"
        ))
    })
}

/// The local time.
pub fn now() -> ZonedDateTime {
    ZonedDateTime::new(Timestamp::now(), local_zone())
}

pub fn local_zone() -> TimeZone {
    zone_from_file().unwrap_or_else(TimeZone::system)
}

/// The system's zone from its one file. The general lookup lists every zone first, which is slow.
fn zone_from_file() -> Option<TimeZone> {
    let path = match env::var_os("TZ") {
        None => "/etc/localtime".into(),
        Some(name) if name == "UTC" => return Some(TimeZone::UTC),
        Some(name) => {
            PathBuf::from(env::var_os("TZDIR").unwrap_or("/usr/share/zoneinfo".into())).join(name)
        }
    };
    let bytes = path.is_file().then(|| std::fs::read(&path).ok())??;
    TimeZone::tzif("Local", &bytes).ok()
}

/// A time zone as a person names it.
pub struct Zone(pub TimeZone);

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        let zone = match name {
            "UTC" | "utc" | "Z" => Ok(TimeZone::UTC),
            _ => DateTimeParser::new().parse_time_zone(name),
        };
        zone.map(Self)
            .map_err(|_| "unknown time zone; write UTC, a name such as Asia/Singapore, or +08:00")
    }
}
