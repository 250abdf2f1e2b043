//! The limits on one run and on one day. A call is entered on disk before it is made.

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

/// The least that a call is taken to have cost if it never reports, as after a crash.
const PRESUMED_USD_PER_TOKEN: f64 = 5e-6;
/// Sums of dollars are not exact.
const ROUNDING: f64 = 1e-9;

struct Limits {
    calls: Option<u64>,
    usd: Option<f64>,
    /// What the owner calls the two.
    names: [&'static str; 2],
}

impl Limits {
    /// The limit that one more call would pass.
    fn reached(&self, tally: &Tally) -> Option<String> {
        let [calls_name, usd_name] = self.names;
        if let Some(calls) = self.calls.filter(|&calls| tally.calls >= calls) {
            return Some(format!("{calls_name} ({calls}) is reached"));
        }
        let is_near = |&usd: &f64| tally.usd >= usd || tally.usd + tally.dearest > usd + ROUNDING;
        self.usd.filter(is_near).map(|usd| format!("another call could pass {usd_name} (${usd})"))
    }
}

pub struct Reservation {
    day: String,
    usd: f64,
}

pub struct Budget {
    home: Home,
    run_limits: Limits,
    /// `None` while somebody is watching.
    day_limits: Option<Limits>,
    backs_off: bool,
    run: Mutex<(Tally, Cost)>,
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

    /// A lock to hold for each call. A cost is known only afterwards, so calls under a limit on
    /// cost go one at a time, whichever run makes them.
    pub fn turn(&self) -> Option<PathBuf> {
        let limits_cost = self.day_limits.iter().chain([&self.run_limits]).any(|l| l.usd.is_some());
        limits_cost.then(|| self.home.state().join("paying.lock"))
    }

    pub fn reserve(
        &self,
        question: &Question<'_>,
    ) -> Result<std::result::Result<Reservation, Stop>> {
        let mut run = self.run();
        let presumed = estimate_tokens(question.prompt().len()) as f64 * PRESUMED_USD_PER_TOKEN;
        let reserved = Spending::update(&self.home, |spending| {
            self.refusal(&run.0, spending, question).map_or(Ok(()), Err)?;
            let usd = presumed.max(spending.total.dearest);
            spending.scribe_calls += u64::from(question.scribe_cap.is_some());
            for tally in self.tallies(spending) {
                tally.calls = tally.calls.saturating_add(1);
                tally.usd += usd;
            }
            Ok(Reservation { day: spending.day.clone(), usd })
        })?;
        run.0.calls += u64::from(reserved.is_ok());
        Ok(reserved)
    }

    fn refusal(&self, run: &Tally, today: &Spending, question: &Question<'_>) -> Option<Stop> {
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

    /// Puts what a call cost in the place of what was reserved for it.
    pub fn settle(
        &self,
        reservation: Reservation,
        cost: Cost,
        failure: Option<(FailureKind, String)>,
    ) -> Result<()> {
        let mut run = self.run();
        let enter = |tally: &mut Tally, reserved: f64| {
            tally.usd = (tally.usd - reserved).max(0.0) + cost.usd;
            tally.dearest = tally.dearest.max(cost.usd);
        };
        enter(&mut run.0, 0.0);
        run.1 += cost;
        Spending::update(&self.home, |spending| {
            let reserved = if spending.day == reservation.day { reservation.usd } else { 0.0 };
            self.tallies(spending).for_each(|tally| enter(tally, reserved));
            match failure {
                None => spending.pause = None,
                // Workers that meet the same trouble together lengthen the pause once.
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
        let (tally, cost) = *self.run();
        Cost { calls: tally.calls, ..cost }
    }

    fn tallies<'a>(&self, spending: &'a mut Spending) -> impl Iterator<Item = &'a mut Tally> {
        let unattended = self.day_limits.is_some().then_some(&mut spending.unattended);
        unattended.into_iter().chain([&mut spending.total])
    }

    fn run(&self) -> MutexGuard<'_, (Tally, Cost)> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
