//! The pauses of a playback.

use std::time::Duration;

use base::time;
use jiff::Timestamp;

use super::TimelineEntry;

/// Turns the gaps between one session's entries into pauses.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    speed: f64,
    max_delay: Duration,
    latest: Option<Timestamp>,
}

impl Pace {
    /// Gaps are divided by `speed`, and then capped at `max_delay`.
    pub fn new(speed: f64, max_delay: Duration) -> Self {
        Self { speed, max_delay, latest: None }
    }

    /// How long to wait before showing `entry`. A missing or backward clock adds no pause.
    pub fn pause_before(&mut self, entry: &TimelineEntry) -> Duration {
        let now = entry.timestamp.as_deref().and_then(time::recorded);
        let gap = match (self.latest, now) {
            (Some(latest), Some(now)) if now > latest => now.duration_since(latest).as_secs_f64(),
            _ => 0.0,
        };
        self.latest = self.latest.max(now);
        if gap == 0.0 {
            return Duration::ZERO;
        }
        Duration::try_from_secs_f64(gap / self.speed).unwrap_or(self.max_delay).min(self.max_delay)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_scaled_and_capped_and_bad_clocks_add_nothing() {
        let mut pace = Pace::new(4.0, Duration::from_secs(2));
        let pauses = ["00:00", "00:02", "none", "00:01", "00:03", "30:00"].map(|clock| {
            let timestamp = Some(format!("2026-03-01T10:{clock}Z"));
            pace.pause_before(&TimelineEntry { timestamp, ..TimelineEntry::default() }).as_millis()
        });
        assert_eq!(pauses, [0, 500, 0, 0, 250, 2000]);
    }
}
