//! A summary of each session on stdin.
//!
//! All of the input is written to a temporary file first, so that the cost is known before any
//! call.

mod consent;
mod parts;
mod questions;
mod spool;
mod transcript;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use base::error::Result;
use base::id;
use base::lines::{write_line, write_record};
use cli::each_record;
use records::summary::{Batch, Estimate, Failure, FailureKind, Summary};

use super::Out;
use crate::engine::{AskResult, Engine, NoAnswer};
use spool::Spool;
use transcript::{Job, Reader};

pub fn run(engine: &Engine, out: &mut Out) -> Result<()> {
    let (mut jobs, spool) = read_jobs(engine, out)?;
    jobs.truncate(engine.options.limit.unwrap_or(usize::MAX));
    let estimates: Vec<Estimate> = jobs.iter().map(|job| parts::estimate(engine, job)).collect();
    let total = Estimate {
        sessions: jobs.len() as u64,
        calls: estimates.iter().map(|estimate| estimate.calls).sum(),
        input_tokens: estimates.iter().map(|estimate| estimate.input_tokens).sum(),
        cost_usd: estimates.iter().filter_map(|estimate| estimate.cost_usd).reduce(|a, b| a + b),
        ..Estimate::default()
    };
    if engine.options.dry_run {
        return estimates
            .iter()
            .chain([&total])
            .try_for_each(|estimate| write_record(out, estimate));
    }
    out.flush()?;
    consent::confirm(&engine.options, &total)?;
    let batch = summarize_all(engine, &jobs, &spool, out)?;
    if engine.options.quiet { Ok(()) } else { write_record(out, &batch) }
}

fn read_jobs(engine: &Engine, out: &mut Out) -> Result<(Vec<Job>, Spool)> {
    let mut reader = Reader::new(engine)?;
    each_record(io::stdin().lock(), |record| match record.event()? {
        Some(event) => reader.take(&event),
        None => write_line(out, record.line),
    })?;
    reader.finish()
}

/// Prints each outcome as soon as there is one.
fn summarize_all(engine: &Engine, jobs: &[Job], spool: &Spool, out: &mut Out) -> Result<Batch> {
    let workers = engine.options.workers.map_or(engine.config.concurrency, usize::from);
    let (next, output_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let mut batch = Batch { left: jobs.len() as u64, ..Batch::default() };
    thread::scope(|scope| {
        let (sender, outcomes) = mpsc::channel();
        for _ in 0..workers.max(1).min(jobs.len()) {
            let (sender, next, output_failed) = (sender.clone(), &next, &output_failed);
            scope.spawn(move || {
                while engine.stopped().is_none() && !output_failed.load(Ordering::Relaxed) {
                    let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) else { break };
                    let (printed, wait) = mpsc::channel::<()>();
                    let _ = sender.send((job, parts::summarize(engine, job, spool), printed));
                    // The next call waits until this answer is printed, in case the output is
                    // closed.
                    let _ = wait.recv();
                }
            });
        }
        drop(sender);
        outcomes.into_iter().try_for_each(|(job, outcome, _printed)| {
            print(engine, job, outcome, &mut batch, out)
                .inspect_err(|_| output_failed.store(true, Ordering::Relaxed))
        })
    })?;
    Ok(Batch { stopped: engine.stopped().map(str::to_owned), cost: engine.spent(), ..batch })
}

fn print(
    engine: &Engine,
    job: &Job,
    outcome: AskResult<Summary>,
    batch: &mut Batch,
    out: &mut Out,
) -> Result<()> {
    let total = batch.summarized + batch.empty + batch.failed + batch.left;
    let subject = format!("[{}/{total}] {}", total - batch.left + 1, id::short(&job.session_id));
    match outcome {
        Ok(summary) => {
            write_record(out, &summary)?;
            if summary.empty {
                batch.empty += 1;
            } else {
                batch.summarized += 1;
            }
            batch.left -= 1;
            if !engine.options.quiet {
                cli::say(format_args!("{subject} {}", summary.title().unwrap_or("(empty)")));
            }
        }
        Err(NoAnswer::Failed(failure)) => {
            let (session_id, covered) = (job.session_id.clone(), job.covered.clone());
            let failure = Failure { session_id, covered, ..*failure };
            write_record(out, &failure)?;
            engine.report(&subject, &failure);
            if failure.kind != FailureKind::Infra {
                (batch.failed, batch.left) = (batch.failed + 1, batch.left - 1);
            }
        }
        Err(NoAnswer::Stopped) => {}
    }
    Ok(out.flush()?)
}
