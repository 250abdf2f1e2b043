//! The command line.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use cli::programs::summarize as flags;
use library::home::Home;

/// Some 85,000 tokens, which leaves a model of 200,000 room to think.
const PART_SIZE: usize = 300_000;
const SMALLEST_PART: usize = 1000;

pub struct Options {
    pub home: Home,
    pub task: String,
    pub dry_run: bool,
    pub workers: Option<NonZeroUsize>,
    pub limit: Option<usize>,
    pub max_calls: Option<u64>,
    pub max_cost: Option<f64>,
    pub yes: bool,
    pub force: bool,
    pub part_size: usize,
    pub from_line: Option<u64>,
    pub intents: Vec<String>,
    pub skips_new: bool,
    pub quiet: bool,
    pub unattended: bool,
    pub allow_unredacted: bool,
}

impl Options {
    pub fn parse(args: &Args) -> Result<Self> {
        let options = Self {
            home: args.home()?,
            task: args.get(flags::TASK)?.unwrap_or_else(|| "summary".to_owned()),
            dry_run: args.has(flags::DRY_RUN),
            workers: args.get(flags::WORKERS)?,
            limit: args.get(flags::LIMIT)?,
            max_calls: args.get(flags::MAX_CALLS)?,
            max_cost: args.get(flags::MAX_COST)?,
            yes: args.has(flags::YES),
            force: args.has(flags::FORCE),
            part_size: args.get(flags::PART_SIZE)?.unwrap_or(PART_SIZE),
            from_line: args.get(flags::FROM_LINE)?,
            intents: args.get_all(flags::INTENT)?,
            skips_new: args.has(flags::SKIP_NEW),
            quiet: args.has(flags::QUIET),
            unattended: args.has(flags::UNATTENDED),
            allow_unredacted: args.has(flags::ALLOW_UNREDACTED),
        };
        args.no_operands()?;
        if options.max_cost.is_some_and(|usd| !usd.is_finite() || usd < 0.0) {
            return Err(Error::usage("--max-cost takes a number of dollars, 0 or more"));
        }
        if options.part_size < SMALLEST_PART {
            return Err(Error::usage(format!("--part-size must be {SMALLEST_PART} or more")));
        }
        if io::stdin().is_terminal() {
            return Err(Error::usage("pipe in records, as from 'extract FILE | redact'"));
        }
        Ok(options)
    }

    /// Whether nobody is watching, so that the daily caps apply.
    pub fn is_capped(&self) -> bool {
        self.unattended || self.quiet
    }
}
