//! The command line.

use std::io::{self, IsTerminal};
use std::num::NonZeroU16;
use std::str::FromStr;
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use library::home::Home;
use records::chronicle::PageKind;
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
  --numbered       list session records as numbered lines
  --choose VERB    ask for one of the session records, with fzf if it is there, and print it
  --as-page KIND   format the records as a session, chronicle, story or insight page
  --pages          first pass the records through 'chronicle pages', to update projects/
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
pub enum Mode {
    /// Shows each record by its type.
    #[default]
    Show,
    /// The same, after `chronicle pages` has updated the pages in this folder.
    UpdatePages(Home),
    Page(PageKind),
    Numbered,
    /// Asks for a session. The text is what it is chosen for, such as "Resume".
    Choose(String),
}

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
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
    /// The value of `--timezone`.
    pub zone_name: Option<String>,
}

impl Options {
    pub fn parse() -> Result<Self> {
        let mut args = Args::new(USAGE);
        let mut options = Self::default();
        let (mut replay, mut speed, mut max_delay) = (false, None, None);
        let (mut modes, mut pages) = (Vec::new(), false);
        while let Some(flag) = args.next_flag()? {
            match flag.as_str() {
                "--all" => options.all = true,
                "--verbose" => options.verbose = true,
                "--at" => options.at = Some(args.value()?),
                "--timezone" => {
                    let name: String = args.value()?;
                    let invalid = |why| Error::usage(format!("--timezone {name}: {why}"));
                    options.clock = name.parse().map_err(invalid)?;
                    options.zone_name = Some(name);
                }
                "--replay" => replay = true,
                "--speed" => speed = Some(args.value()?),
                "--max-delay" => max_delay = Some(args.value()?),
                "--format" => options.format = args.value()?,
                "--json" if options.format == Format::Array => {}
                "--json" => options.format = Format::Json,
                "--array" => options.format = Format::Array,
                "--brief" => options.brief = true,
                "--numbered" => modes.push(Mode::Numbered),
                "--choose" => modes.push(Mode::Choose(args.value()?)),
                "--as-page" => modes.push(Mode::Page(args.value()?)),
                "--pages" => pages = true,
                "--width" => options.width = Some(args.value()?),
                "--color" => options.color = color(&args.value::<String>()?)?,
                "--no-pager" => options.no_pager = true,
                _ => return Err(args.unknown()),
            }
        }
        args.no_operands()?;
        if pages {
            modes.push(Mode::UpdatePages(args.home()?));
        }
        options.mode = modes.pop().unwrap_or_default();
        if !modes.is_empty() {
            return Err(Error::usage("give one of --numbered, --choose, --as-page and --pages"));
        }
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
