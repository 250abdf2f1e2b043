//! The time zone in which days are counted and times are shown.

use std::str::FromStr;

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

/// The value of `--timezone`.
pub struct Zone(pub TimeZone);

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let zone = match name {
            "UTC" | "utc" | "Z" => Ok(TimeZone::UTC),
            _ => DateTimeParser::new().parse_time_zone(name),
        };
        zone.map(Self)
            .map_err(|_| "unknown time zone; write UTC, a name such as Asia/Singapore, or +08:00")
    }
}
