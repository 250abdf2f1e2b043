//! The limits on one run and on one day. A call is recorded on disk before it is made.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base::error::Result;
use library::config::Config;
use library::home::Home;
use library::marks::{self, Pause, Spending, Tally};
use records::summary::{Cost, FailureKind};

use super::{Question, Stop, estimate_tokens};
use crate::options::Options;

/// The minimum cost that is reserved for a call. It stays if the call never reports, as after a
/// crash.
const RESERVED_USD_PER_TOKEN: f64 = 5e-6;
/// Allows for floating-point error in sums of dollars.
const USD_TOLERANCE: f64 = 1e-9;

struct Limits {
    calls: Option<u64>,
    usd: Option<f64>,
    /// The flags or settings that set the two limits, for messages.
    names: [&'static str; 2],
}

impl Limits {
    /// The limit that one more call would pass.
    fn reached(&self, tally: &Tally) -> Option<String> {
        let [calls_name, usd_name] = self.names;
        if let Some(calls) = self.calls.filter(|&calls| tally.calls >= calls) {
            return Some(format!("{calls_name} ({calls}) is reached"));
        }
        let could_exceed =
            |&usd: &f64| tally.usd >= usd || tally.usd + tally.max_cost > usd + USD_TOLERANCE;
        self.usd
            .filter(could_exceed)
            .map(|usd| format!("another call could pass {usd_name} (${usd})"))
    }
}

pub struct Reservation {
    day: String,
    usd: f64,
}

/// What this run has spent.
#[derive(Default)]
struct RunTotals {
    tally: Tally,
    cost: Cost,
}

pub struct Budget {
    home: Home,
    run_limits: Limits,
    /// `None` in an attended run, which has no daily limits.
    day_limits: Option<Limits>,
    backs_off: bool,
    run: Mutex<RunTotals>,
    has_paused: AtomicBool,
}

impl Budget {
    pub fn new(options: &Options, config: &Config) -> Self {
        Self {
            home: options.home.clone(),
            run_limits: Limits {
                calls: options.max_calls,
                usd: options.max_cost,
                names: ["--max-calls", "--max-cost"],
            },
            day_limits: options.is_capped().then_some(Limits {
                calls: config.max_calls_per_day,
                usd: config.max_cost_per_day,
                names: ["max_calls_per_day", "max_cost_per_day"],
            }),
            backs_off: options.unattended,
            run: Mutex::default(),
            has_paused: AtomicBool::new(false),
        }
    }

    /// The lock to hold during each call. A cost is known only afterwards, so calls under a cost
    /// limit are made one at a time, across all runs.
    pub fn call_lock(&self) -> Option<PathBuf> {
        let limits_cost =
            self.day_limits.iter().chain([&self.run_limits]).any(|limits| limits.usd.is_some());
        limits_cost.then(|| self.home.paying_lock())
    }

    pub fn reserve(
        &self,
        question: &Question<'_>,
    ) -> Result<std::result::Result<Reservation, Stop>> {
        let mut run = self.run();
        let estimate = estimate_tokens(question.prompt().len()) as f64 * RESERVED_USD_PER_TOKEN;
        let reserved = Spending::update(&self.home, |spending| {
            self.reason_to_stop(&run.tally, spending, question).map_or(Ok(()), Err)?;
            let usd = estimate.max(spending.total.max_cost);
            spending.scribe_calls += u64::from(question.scribe_cap.is_some());
            for tally in self.tallies(spending) {
                tally.calls = tally.calls.saturating_add(1);
                tally.usd += usd;
            }
            Ok(Reservation { day: spending.day.clone(), usd })
        })?;
        run.tally.calls += u64::from(reserved.is_ok());
        Ok(reserved)
    }

    fn reason_to_stop(
        &self,
        run: &Tally,
        today: &Spending,
        question: &Question<'_>,
    ) -> Option<Stop> {
        let scribe = question.scribe_cap.filter(|&cap| today.scribe_calls >= cap);
        let limit = (self.run_limits.reached(run))
            .or_else(|| self.day_limits.as_ref()?.reached(&today.unattended))
            .or_else(|| Some(format!("DAYBOOK_SCRIBE_CALLS_PER_DAY ({}) is reached", scribe?)));
        if let Some(reason) = limit {
            return Some(Stop { reason, status: cli::SUCCESS });
        }
        let pause = today.pause.as_ref().filter(|pause| self.backs_off && pause.is_in_force())?;
        let reason = format!("backing off since {}, after: {}", pause.since, pause.reason);
        Some(Stop { reason, status: cli::FAILURE })
    }

    /// Replaces a call's reservation with its real cost.
    pub fn record_cost(
        &self,
        reservation: Reservation,
        cost: Cost,
        failure: Option<(FailureKind, String)>,
    ) -> Result<()> {
        let mut run = self.run();
        let add_cost = |tally: &mut Tally, reserved: f64| {
            tally.usd = (tally.usd - reserved).max(0.0) + cost.usd;
            tally.max_cost = tally.max_cost.max(cost.usd);
        };
        add_cost(&mut run.tally, 0.0);
        run.cost += cost;
        Spending::update(&self.home, |spending| {
            let reserved = if spending.day == reservation.day { reservation.usd } else { 0.0 };
            self.tallies(spending).for_each(|tally| add_cost(tally, reserved));
            match failure {
                None => spending.pause = None,
                // Workers that hit the same failure together lengthen the pause only once.
                Some((FailureKind::Infra, reason))
                    if !self.has_paused.swap(true, Ordering::Relaxed) =>
                {
                    let earlier = spending.pause.as_ref().map_or(0, |pause| pause.failures);
                    let (failures, since) = (earlier.saturating_add(1), marks::timestamp());
                    spending.pause = Some(Pause { failures, since, reason });
                }
                Some(_) => {}
            }
        })
    }

    pub fn spent(&self) -> Cost {
        let RunTotals { tally, cost } = *self.run();
        Cost { calls: tally.calls, ..cost }
    }

    fn tallies<'a>(&self, spending: &'a mut Spending) -> impl Iterator<Item = &'a mut Tally> {
        let unattended = self.day_limits.is_some().then_some(&mut spending.unattended);
        unattended.into_iter().chain([&mut spending.total])
    }

    fn run(&self) -> MutexGuard<'_, RunTotals> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
