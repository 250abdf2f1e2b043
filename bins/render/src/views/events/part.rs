//! Which part of a session is asked for, and the command that reads on after it.

use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::str::FromStr;

use base::error::{Error, ErrorExt, Result};
use base::text::shell_word;
use cli::Args;
use cli::programs::render as flags;

use super::Heading;
use crate::words;

/// A smaller budget has no room for both some text and the command that goes on.
const MIN_BUDGET: usize = 200;

#[derive(Default, Clone)]
pub struct Part {
    pub detail: Detail,
    pub range: Range,
    pub from: Option<Place>,
    pub max_bytes: Option<usize>,
    /// The `show` that is running, if this is a stage of one.
    pub command: Option<ShowCommand>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Timeline,
    Talk,
    Outline,
    Summary,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Range {
    #[default]
    Whole,
    Turns(TurnRange),
    Last(NonZeroUsize),
    Around(Target),
}

impl Part {
    pub fn parse(args: &Args) -> Result<Self> {
        let details = [
            args.has(flags::TALK).then_some(Detail::Talk),
            args.has(flags::OUTLINE).then_some(Detail::Outline),
            args.has(flags::SUMMARY).then_some(Detail::Summary),
        ];
        let ranges = [
            args.get(flags::TURNS)?.map(Range::Turns),
            args.get(flags::LAST)?.map(Range::Last),
            args.get(flags::AT)?.map(Range::Around),
        ];
        let part = Self {
            detail: at_most_one(details, "--talk, --outline and --summary")?,
            range: at_most_one(ranges, "--turns, --last and --at")?,
            from: args.get(flags::FROM)?,
            max_bytes: args.get(flags::MAX_BYTES)?,
            command: ShowCommand::of(args),
        };
        let mistake = match (part.detail, part.range) {
            (Detail::Outline, Range::Around(_)) => "--outline does not go with --at".to_owned(),
            (Detail::Summary, range) if range != Range::Whole => {
                "--summary does not go with --turns, --last or --at".to_owned()
            }
            _ if part.max_bytes.is_some_and(|bytes| bytes < MIN_BUDGET) => {
                format!("--max-bytes needs {MIN_BUDGET} or more")
            }
            _ => return Ok(part),
        };
        Err(Error::usage(mistake))
    }

    /// Whether this is less than the timeline of every session and subagent in the stream.
    pub fn is_narrowed(&self) -> bool {
        self.detail != Detail::Timeline || self.range != Range::Whole
    }

    /// Whether turns are named. They are counted here, so the count would be wrong for a stream that
    /// another program has filtered: it is left out unless `show` runs, or a flag asks about turns.
    pub fn names_turns(&self) -> bool {
        let is_plain = matches!(self.range, Range::Whole | Range::Around(Target::Event(_)));
        self.command.is_some() || self.detail != Detail::Timeline || !is_plain
    }

    /// The last line of a cut text. `roots` are the ids of the stream's main sessions, and `turn` is
    /// the turn that `place` is in.
    pub fn way_on(&self, roots: &[String], place: &Place, turn: u64) -> String {
        let range = match self.range {
            Range::Turns(turns) => format!(" --turns {turns}"),
            // Prompts that are added meanwhile would move the start of `--last`.
            Range::Last(_) if roots.len() == 1 => format!(" --turns {turn}-"),
            Range::Last(prompts) => format!(" --last {prompts}"),
            // Only the target is shown in full, so the rest of it is counted in that text.
            Range::Around(target) if target.is_at(place.seq, turn) => format!(" --at {target}"),
            Range::Around(_) | Range::Whole => String::new(),
        };
        match &self.command {
            Some(command) => format!("{}{range} --from {place}", command.text(roots)),
            None => format!("render the same input with{range} --from {place}"),
        }
    }
}

fn at_most_one<T: Default, const N: usize>(choices: [Option<T>; N], names: &str) -> Result<T> {
    let mut given = choices.into_iter().flatten();
    match (given.next(), given.next()) {
        (choice, None) => Ok(choice.unwrap_or_default()),
        _ => Err(Error::usage(format!("give one of {names}"))),
    }
}

/// A `daybook show` as it was typed, without the flags that say where to read.
#[derive(Clone)]
pub struct ShowCommand {
    ids: Vec<String>,
    library: Vec<String>,
    flags: Vec<String>,
}

impl ShowCommand {
    fn of(args: &Args) -> Option<Self> {
        let typed = args.verb_line().filter(|typed| typed.verb == "show")?;
        let flags = typed.flags_without(&[flags::AT, flags::TURNS, flags::LAST, flags::FROM]);
        Some(Self { ids: typed.operands.clone(), library: args.library_flag(), flags })
    }

    /// The command for one session of the stream, without flags that change the view.
    pub fn of_session(&self, heading: &Heading) -> String {
        let id = match &self.ids[..] {
            [typed] if typed.contains('@') && !heading.follows_parent => typed.clone(),
            _ => words::short_id(&heading.id),
        };
        words::daybook_command("show", [id].iter().chain(&self.library))
    }

    fn text(&self, roots: &[String]) -> String {
        // `last` may mean another session by then. Only what was typed can name a version.
        let ids = if self.ids.iter().any(|id| id.contains('@')) { &self.ids } else { roots };
        words::daybook_command("show", ids.iter().chain(&self.library).chain(&self.flags))
    }
}

/// What `--at` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Event(u64),
    Turn(u64),
}

impl Target {
    pub fn is_at(self, seq: u64, turn: u64) -> bool {
        self == Self::Event(seq) || self == Self::Turn(turn)
    }
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let turn = || turn_number(text).map(Self::Turn);
        let target = text.parse().ok().map(Self::Event).or_else(turn);
        target.ok_or("give an event's number, or a turn such as T005")
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Event(seq) => seq.fmt(f),
            Self::Turn(turn) => words::turn_name(turn).fmt(f),
        }
    }
}

/// `5` or `T005`. Turns start at 1.
fn turn_number(text: &str) -> Option<u64> {
    text.strip_prefix(['T', 't']).unwrap_or(text).parse().ok().filter(|&turn| turn > 0)
}

/// Both ends are included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TurnRange {
    pub first: u64,
    last: Option<u64>,
}

impl TurnRange {
    pub fn contains(self, turn: u64) -> bool {
        // What comes before the first turn is read with it.
        (self.first..=self.last.unwrap_or(u64::MAX)).contains(&turn.max(1))
    }
}

impl FromStr for TurnRange {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let number =
            |end| turn_number(end).ok_or("write 5-9, T005-T009, 5- or 5; turns start at 1");
        let (first, last) = match text.split_once('-').unwrap_or((text, text)) {
            (first, "") => (number(first)?, None),
            ("", last) => (1, Some(number(last)?)),
            (first, last) => (number(first)?, Some(number(last)?)),
        };
        if last.is_some_and(|last| last < first) {
            return Err("the first turn is after the last");
        }
        Ok(Self { first, last })
    }
}

impl Display for TurnRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last.map(|last| last.to_string()).unwrap_or_default())
    }
}

/// Where a cut text goes on: `[SESSION:]SEQ[+BYTES]`.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Place {
    /// The short id of a later session or subagent in the stream. `None` is the first.
    pub session: Option<String>,
    pub seq: u64,
    /// How much of that entry's text has been shown.
    pub offset: usize,
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (session, rest) = match text.rsplit_once(':') {
            Some((session, rest)) => (Some(session.to_owned()), rest),
            None => (None, text),
        };
        let (seq, offset) = rest.split_once('+').unwrap_or((rest, "0"));
        match (seq.parse(), offset.parse()) {
            (Ok(seq), Ok(offset)) => Ok(Self { session, seq, offset }),
            _ => Err("give an event's number, or the place that a cut text ended with"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(session) = &self.session {
            write!(f, "{}:", shell_word(session))?;
        }
        write!(f, "{}", self.seq)?;
        if self.offset > 0 { write!(f, "+{}", self.offset) } else { Ok(()) }
    }
}
