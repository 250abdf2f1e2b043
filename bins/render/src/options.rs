//! The command line.

use std::io::{self, IsTerminal};
use std::num::NonZeroU16;
use std::str::FromStr;
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use cli::programs::render as flags;
use library::home::Home;
use records::chronicle::PageKind;
use records::timeline::Pace;

use crate::briefing::Briefing;
use crate::clock::Clock;
use crate::views::attribution::Typed;
use crate::views::events::Part;
use crate::views::hits::HitCommands;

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
    Briefing(Briefing),
    Numbered,
    /// Asks for a session. The text is what it is chosen for, such as "Resume".
    Choose(String),
    /// Lets the person search for a session, starting with this query.
    Browse(String),
    Rows,
}

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    pub format: Format,
    pub all: bool,
    pub verbose: bool,
    pub brief: bool,
    pub part: Part,
    pub typed: Typed,
    pub hit_commands: HitCommands,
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
    pub fn parse(args: &Args) -> Result<Self> {
        if !args.has(flags::BROWSE) {
            args.no_operands()?;
        }
        let mut options = Self {
            mode: Mode::Show,
            format: format(args)?,
            all: args.has(flags::ALL),
            verbose: args.has(flags::VERBOSE),
            brief: args.has(flags::BRIEF),
            part: Part::parse(args)?,
            typed: Typed::of(args),
            hit_commands: HitCommands::of(args),
            clock: args.get(flags::TIMEZONE)?.unwrap_or_default(),
            replay: None,
            width: args.get(flags::WIDTH)?,
            color: args.get::<String>(flags::COLOR)?.map_or(Ok(None), |when| color(&when))?,
            no_pager: args.has(flags::NO_PAGER),
            zone_name: args.get(flags::TIMEZONE)?,
        };
        let (replay, pages) = (args.has(flags::REPLAY), args.has(flags::PAGES));
        let (speed, max_delay) = (args.get(flags::SPEED)?, args.get(flags::MAX_DELAY)?);
        let mut modes = Vec::new();
        modes.extend(args.has(flags::NUMBERED).then_some(Mode::Numbered));
        modes.extend(args.get(flags::CHOOSE)?.map(Mode::Choose));
        modes.extend(args.has(flags::BROWSE).then(|| Mode::Browse(args.words().join(" "))));
        modes.extend(args.has(flags::ROWS).then_some(Mode::Rows));
        modes.extend(args.get(flags::AS_PAGE)?.map(Mode::Page));
        if let Some(purpose) = args.get(flags::BRIEFING)? {
            let (max_bytes, library) = (args.get(flags::MAX_BYTES)?, args.library_flag());
            modes.push(Mode::Briefing(Briefing { purpose, max_bytes, library }));
        }
        if pages {
            modes.push(Mode::UpdatePages(args.home()?));
        }
        options.mode = modes.pop().unwrap_or_default();
        if !modes.is_empty() {
            return Err(Error::usage(
                "give one of --numbered, --choose, --browse, --rows, --as-page, --briefing and --pages",
            ));
        }
        if replay {
            options.replay = Some(pace(speed.unwrap_or(1.0), max_delay.unwrap_or(2.0))?);
        } else if speed.or(max_delay).is_some() {
            return Err(Error::usage("--speed and --max-delay need --replay"));
        }
        if let Some(flag) = args.last_of(flags::PARTS).or(replay.then_some(flags::REPLAY))
            && options.format != Format::Text
            // `search` keeps its own records within the budget.
            && !options.hit_commands.is_in_search()
        {
            return Err(Error::usage(format!("{} works only with the text timeline", flag.name)));
        }
        if replay && args.has(flags::MAX_BYTES) {
            return Err(Error::usage("--replay does not go with --max-bytes"));
        }
        if io::stdin().is_terminal() && !pages {
            return Err(Error::usage(
                "render reads records from a pipe, as in 'store list | render'",
            ));
        }
        Ok(options)
    }
}

/// The last of `--format`, `--json` and `--array` counts, but an array is JSON too.
fn format(args: &Args) -> Result<Format> {
    let named = args.get(flags::FORMAT)?.unwrap_or_default();
    Ok(match args.last_of(&[flags::FORMAT, flags::JSON, flags::ARRAY]) {
        None => named,
        Some(last) if last == flags::FORMAT => named,
        Some(_) if args.has(flags::ARRAY) => Format::Array,
        Some(_) => Format::Json,
    })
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
