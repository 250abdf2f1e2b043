//! The command line.

use std::io::{self, IsTerminal};
use std::num::NonZeroU16;
use std::str::FromStr;
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use library::home::Home;
use records::timeline::Pace;

use crate::clock::Clock;

const USAGE: &str = "\
usage: render [FLAGS] < RECORDS

Shows daybook's records to a person: events as a timeline, sessions as a table, and so on.

  --all            include reasoning, injected messages, usage and other source rows
  --verbose        show tool arguments, results and diffs in full
  --at SEQ         show that event of the first session in full, and a few around it
  --timezone ZONE  show times in UTC, a zone such as Asia/Singapore, or at an offset
  --replay         play the timeline with its recorded gaps
  --speed N        with --replay, divide the gaps by N (default 1)
  --max-delay S    with --replay, pause for at most S seconds (default 2)
  --format FORMAT  text (the default), markdown, md or html
  --json           pass the records through
  --array          print the records as one JSON array
  --brief          list only the first few sessions, and count the rest
  --pages          bring the pages under projects/ in line with the library
  --width N        fit lines to N columns, even in a pipe
  --color WHEN     auto (the default), always or never
  --no-pager       do not start a pager
";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Markdown,
    Html,
    Json,
    Array,
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "markdown" | "md" => Ok(Self::Markdown),
            "html" => Ok(Self::Html),
            _ => Err("the formats are text, markdown, md and html"),
        }
    }
}

#[derive(Default)]
pub struct Options {
    pub format: Format,
    pub all: bool,
    pub verbose: bool,
    pub brief: bool,
    pub at: Option<u64>,
    pub clock: Clock,
    pub replay: Option<Pace>,
    pub width: Option<NonZeroU16>,
    /// `None` leaves it to the terminal.
    pub color: Option<bool>,
    pub no_pager: bool,
    /// The folder whose pages are to be brought up to date.
    pub pages: Option<Home>,
}

impl Options {
    pub fn parse() -> Result<Self> {
        let mut args = Args::new(USAGE);
        let mut options = Self::default();
        let (mut replay, mut speed, mut max_delay) = (false, None, None);
        let mut pages = false;
        while let Some(flag) = args.next_flag()? {
            match flag.as_str() {
                "--all" => options.all = true,
                "--verbose" => options.verbose = true,
                "--at" => options.at = Some(args.value()?),
                "--timezone" => options.clock = args.value()?,
                "--replay" => replay = true,
                "--speed" => speed = Some(args.value()?),
                "--max-delay" => max_delay = Some(args.value()?),
                "--format" => options.format = args.value()?,
                "--json" if options.format == Format::Array => {}
                "--json" => options.format = Format::Json,
                "--array" => options.format = Format::Array,
                "--brief" => options.brief = true,
                "--pages" => pages = true,
                "--width" => options.width = Some(args.value()?),
                "--color" => options.color = color(&args.value::<String>()?)?,
                "--no-pager" => options.no_pager = true,
                _ => return Err(args.unknown()),
            }
        }
        args.no_operands()?;
        options.pages = pages.then(|| args.home()).transpose()?;
        if replay {
            options.replay = Some(pace(speed.unwrap_or(1.0), max_delay.unwrap_or(2.0))?);
        } else if speed.or(max_delay).is_some() {
            return Err(Error::usage("--speed and --max-delay need --replay"));
        }
        if options.format != Format::Text && (replay || options.at.is_some()) {
            return Err(Error::usage("--at and --replay work only with the text timeline"));
        }
        if io::stdin().is_terminal() && !pages {
            return Err(Error::usage(
                "render reads records from a pipe, as in 'store list | render'",
            ));
        }
        Ok(options)
    }
}

fn color(when: &str) -> Result<Option<bool>> {
    match when {
        "auto" => Ok(None),
        "always" => Ok(Some(true)),
        "never" => Ok(Some(false)),
        _ => Err(Error::usage(format!("--color {when}: write auto, always or never"))),
    }
}

fn pace(speed: f64, max_delay: f64) -> Result<Pace> {
    if !(speed.is_finite() && speed > 0.0) {
        return Err(Error::usage("--speed needs a number above 0"));
    }
    let max_delay = Duration::try_from_secs_f64(max_delay)
        .map_err(|_| Error::usage("--max-delay needs a number of seconds, 0 or more"))?;
    Ok(Pace::new(speed, max_delay))
}
