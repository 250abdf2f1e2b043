//! Asking before a large run.

use std::io::{self, IsTerminal};

use base::error::{Error, Result};
use records::summary::Estimate;

use crate::options::Options;

const MAX_SESSIONS_WITHOUT_ASKING: u64 = 25;

pub fn confirm(options: &Options, total: &Estimate) -> Result<()> {
    let is_large = total.sessions > MAX_SESSIONS_WITHOUT_ASKING;
    if !is_large || options.yes || options.unattended {
        if total.calls > 0 && !options.quiet {
            cli::say(total);
        }
        return Ok(());
    }
    if io::stderr().is_terminal() {
        cli::say(total);
        return if agrees()? { Ok(()) } else { Err(Error::new("nothing was summarized")) };
    }
    if options.limit.is_some() || options.max_calls.is_some() || options.max_cost.is_some() {
        return Ok(());
    }
    Err(Error::new(format!(
        "{total}, and there is no terminal to ask at; give --yes, --limit, --max-calls or --max-cost"
    )))
}

fn agrees() -> Result<bool> {
    let answer = cli::ask("Go ahead? [y/N] ")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
