//! The command line.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use library::home::Home;

const USAGE: &str = "\
usage: summarize [--task NAME] [FLAGS] < RECORDS

Asks a model about the records on stdin, and prints its checked answers as records.
With no --task it reads redacted events, and prints a summary of each session.

  --task NAME         summary, story, recap, insight, scribe or recovery
  --dry-run           call nothing, write nothing, and estimate calls and tokens
  --workers N         summarize N sessions at once (default: concurrency, 5)
  --limit N           summarize only the first N sessions
  --max-calls N       make at most N calls
  --max-cost USD      make no call that is likely to take the run past this
  --yes               do not ask before more than 25 sessions
  --force             ask again, although an answer is cached
  --part-size N       give one call at most N bytes of material (default 300000)
  --from-line N       with --task scribe, start at that line of the transcript
  --intent TEXT       with --task recovery, what the replay is to achieve; repeatable
  --skip-new          with --task recovery, leave out the steps added since the last run
  --quiet             show no progress or counts, and keep to the daily caps
  --unattended        keep to the daily caps, back off after trouble, and never ask
  --allow-unredacted  take events that have not been through redact
  --library DIR       use this folder instead of $DAYBOOK_HOME or ~/.daybook
";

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
    pub fn parse() -> Result<Self> {
        let mut args = Args::new(USAGE);
        let mut options = Self::defaults();
        while let Some(flag) = args.next_flag()? {
            match flag.as_str() {
                "--task" => options.task = args.value()?,
                "--dry-run" => options.dry_run = true,
                "--workers" => options.workers = Some(args.value()?),
                "--limit" => options.limit = Some(args.value()?),
                "--max-calls" => options.max_calls = Some(args.value()?),
                "--max-cost" => options.max_cost = Some(args.value()?),
                "--yes" => options.yes = true,
                "--force" => options.force = true,
                "--part-size" => options.part_size = args.value()?,
                "--from-line" => options.from_line = Some(args.value()?),
                "--intent" => options.intents.push(args.value()?),
                "--skip-new" => options.skips_new = true,
                "--quiet" => options.quiet = true,
                "--unattended" => options.unattended = true,
                "--allow-unredacted" => options.allow_unredacted = true,
                _ => return Err(args.unknown()),
            }
        }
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
        Ok(Self { home: args.home()?, ..options })
    }

    fn defaults() -> Self {
        Self {
            home: Home::at("."),
            task: "summary".to_owned(),
            dry_run: false,
            workers: None,
            limit: None,
            max_calls: None,
            max_cost: None,
            yes: false,
            force: false,
            part_size: PART_SIZE,
            from_line: None,
            intents: Vec::new(),
            skips_new: false,
            quiet: false,
            unattended: false,
            allow_unredacted: false,
        }
    }

    /// Whether nobody is watching, so that the daily caps apply.
    pub fn is_capped(&self) -> bool {
        self.unattended || self.quiet
    }
}
