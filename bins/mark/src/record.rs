//! `mark record`

use std::collections::HashMap;
use std::io::{self, Write};

use base::error::Result;
use base::id::SessionId;
use base::lines::{write_line, write_record};
use cli::{Args, each_record};
use library::config::Config;
use library::home::Home;
use library::marks;
use library::marks::scribe::Notes;
use records::mark::{Extraction, Mark, State, Status};
use records::summary::{Delivery, Failure, FailureKind, Receipt, Summary};

pub fn run(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let (home, mut out) = (args.home()?, cli::stdout()?);
    let config = Config::load(&home)?;
    let mut delivered = HashMap::<String, usize>::new();
    each_record(io::stdin().lock(), |record| {
        match &*record.type_name {
            "summary" => write_record(&mut out, &record_success(&home, record.parse()?)?)?,
            "failure" => match record_failure(&home, &config, record.parse()?)? {
                Some(mark) => write_record(&mut out, &mark)?,
                None => write_line(&mut out, record.line)?,
            },
            "receipt" => {
                let Receipt { session_id, status, .. } = record.parse()?;
                *delivered.entry(session_id).or_default() +=
                    usize::from(status != Delivery::Refused);
                write_line(&mut out, record.line)?;
            }
            "extraction" => {
                let extraction: Extraction = record.parse()?;
                let count = delivered.remove(&extraction.session_id).unwrap_or(0);
                write_record(&mut out, &commit(&home, extraction, count)?)?;
            }
            _ => write_line(&mut out, record.line)?,
        }
        Ok(out.flush()?)
    })?;
    Ok(cli::SUCCESS)
}

/// Clears the failure mark. No mark is saved, because the stored summary already shows that the
/// session is done.
fn record_success(home: &Home, summary: Summary) -> Result<Mark> {
    marks::clear(home, &summary.session_id.parse()?)?;
    let (session_id, activity) = (summary.session_id, summary.covered.activity);
    Ok(Mark { session_id, state: State::Done, activity, ..Mark::default() })
}

/// `None` for a failure that does not count against a session.
fn record_failure(home: &Home, config: &Config, failure: Failure) -> Result<Option<Mark>> {
    if failure.kind == FailureKind::Infra || !matches!(failure.task.as_str(), "summary" | "") {
        return Ok(None);
    }
    let earlier = marks::load_failure(home, &failure.session_id.parse()?);
    // A terminal session is only tried again with `--retry-failed`, and its count then starts
    // again.
    let earlier = earlier.filter(|mark| mark.state != State::Terminal);
    let attempts = earlier.map_or(0, |mark| mark.attempts).saturating_add(1);
    let gives_up =
        failure.kind.is_terminal() || config.max_retries.is_some_and(|max| attempts >= max);
    let mark = Mark {
        session_id: failure.session_id,
        state: if gives_up { State::Terminal } else { State::Retriable },
        attempts,
        kind: Some(failure.kind),
        message: Some(failure.message),
        failed: Some(marks::timestamp()),
        activity: failure.covered.activity,
    };
    marks::save_failure(home, &mark)?;
    Ok(Some(mark))
}

/// Moves the scribe's cursor, if every claim reached its Book.
fn commit(home: &Home, mut extraction: Extraction, delivered: usize) -> Result<Extraction> {
    if extraction.status == Status::Extracted && delivered >= extraction.claims.len() {
        extraction.status = Status::Delivered;
        Notes::of(home, extraction.session_id.parse::<SessionId>()?.as_str())
            .commit(&extraction)?;
    }
    Ok(extraction)
}
