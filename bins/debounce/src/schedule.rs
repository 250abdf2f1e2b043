//! When the next run is due. Times are seconds since the daemon began.

use library::config::Config;

const MAX_BACKOFF_SECONDS: f64 = 3600.0;

/// The config's intervals, in seconds. An invalid value is replaced by its default.
#[derive(Debug, Clone, Copy)]
pub struct Intervals {
    pub poll: f64,
    quiet: f64,
    scan: f64,
}

impl Intervals {
    pub fn of(config: &Config) -> Self {
        let defaults = Config::default();
        let positive = |value: f64, default| if value > 0.0 { value } else { default };
        Self {
            poll: positive(config.poll_interval_seconds, defaults.poll_interval_seconds)
                .clamp(0.01, 86_400.0),
            quiet: config.quiet_seconds(),
            scan: positive(config.scan_interval_minutes, defaults.scan_interval_minutes) * 60.0,
        }
    }
}

#[derive(Debug, Default)]
pub struct Schedule {
    last_activity: Option<f64>,
    has_new_activity: bool,
    last_end: Option<f64>,
    /// Runs that failed in a row.
    failures: u8,
}

impl Schedule {
    /// A hook fired, or a transcript changed.
    pub fn record_activity(&mut self, at: f64) {
        (self.last_activity, self.has_new_activity) = (Some(at), true);
    }

    pub fn began(&mut self) {
        self.has_new_activity = false;
    }

    pub fn ended(&mut self, at: f64, succeeded: bool) {
        self.last_end = Some(at);
        self.failures = if succeeded { 0 } else { self.failures.saturating_add(1) };
    }

    /// How long to hold off after the latest failure.
    pub fn backoff(&self, intervals: Intervals) -> f64 {
        let first = intervals.quiet.max(intervals.poll).max(1.0);
        (first * 2f64.powi(i32::from(self.failures) - 1)).min(MAX_BACKOFF_SECONDS)
    }

    pub fn is_due(&self, now: f64, intervals: Intervals) -> bool {
        let has_passed = |since: Option<f64>, span| since.is_none_or(|then| now - then >= span);
        let is_wanted = match self.failures {
            0 => self.has_new_activity || has_passed(self.last_end, intervals.scan),
            _ => has_passed(self.last_end, self.backoff(intervals)),
        };
        is_wanted && has_passed(self.last_activity, intervals.quiet)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_due(schedule: &Schedule, from: u32) -> Option<u32> {
        let intervals = Intervals::of(&Config::default());
        (from..10_000).find(|&now| schedule.is_due(now.into(), intervals))
    }

    #[test]
    fn each_hook_delays_the_run() {
        let mut schedule = Schedule::default();
        assert_eq!(first_due(&schedule, 0), Some(0));
        schedule.record_activity(10.0);
        schedule.record_activity(200.0);
        assert_eq!(first_due(&schedule, 200), Some(500));
    }

    #[test]
    fn a_scan_runs_without_hooks_and_a_hook_during_a_run_causes_another() {
        let mut schedule = Schedule::default();
        schedule.began();
        schedule.ended(100.0, true);
        assert_eq!(first_due(&schedule, 100), Some(1900));
        schedule.began();
        schedule.record_activity(1910.0);
        schedule.ended(1920.0, true);
        assert_eq!(first_due(&schedule, 1920), Some(2210));
    }

    #[test]
    fn failures_back_off_whatever_the_hooks_say() {
        let mut schedule = Schedule::default();
        let waits = [(); 6].map(|()| {
            schedule.record_activity(-1000.0);
            schedule.ended(0.0, false);
            first_due(&schedule, 0)
        });
        assert_eq!(waits, [300, 600, 1200, 2400, 3600, 3600].map(Some));
    }
}
