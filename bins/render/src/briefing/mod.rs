//! `--briefing`: what an agent needs to carry on a session's work, within a budget.

mod facts;
mod fit;
mod prompts;
mod sections;

use std::io::{Read, Write};
use std::str::FromStr;

use base::error::{Error, ErrorExt, Result};
use base::text::start_within;
use records::frame;
use records::handoff::{self, MIN_BYTES};

use crate::clock::Clock;
use crate::words;

use facts::Facts;
use fit::Section;

const DEFAULT_BYTES: usize = 12_000;
/// Under a smaller budget, the heading and the ending are short.
const MIN_BYTES_FOR_DETAIL: usize = 1500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Handoff,
    /// The same, as the first message to the agent that takes over.
    Prompt,
    /// For the session itself, which still has its own summary.
    Compaction,
    /// The same, from a transcript without its middle. The count of turns is wrong there.
    Excerpt,
}

impl FromStr for Purpose {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        match name {
            "handoff" => Ok(Self::Handoff),
            "prompt" => Ok(Self::Prompt),
            "compaction" => Ok(Self::Compaction),
            "excerpt" => Ok(Self::Excerpt),
            _ => Err("the kinds are handoff, prompt, compaction and excerpt"),
        }
    }
}

pub struct Briefing {
    pub purpose: Purpose,
    pub max_bytes: Option<usize>,
    /// The words that name the library in a command.
    pub library: Vec<String>,
}

impl Briefing {
    /// Reads one session's events, those of its subagents, and its summary if it has one.
    pub fn write(&self, input: impl Read, clock: &Clock, out: &mut impl Write) -> Result<()> {
        let request = if self.purpose == Purpose::Prompt { handoff::REQUEST } else { "" };
        let budget = self.max_bytes.unwrap_or(DEFAULT_BYTES);
        if budget < MIN_BYTES + request.len() {
            let least = MIN_BYTES + request.len();
            return Err(Error::usage(format!("this briefing needs --max-bytes {least} or more")));
        }
        let mut facts = Facts::new(budget);
        cli::each_record(input, |record| facts.take(record))?;
        if facts.id.is_empty() {
            return Ok(());
        }
        let room = budget - request.len() - frame::BYTES - 1;
        let is_detailed = budget >= MIN_BYTES_FOR_DETAIL;
        let heading = self.heading(&facts, is_detailed, clock);
        let ending = self.ending(&facts, is_detailed);
        let heading = fit::start(&heading, room.saturating_sub(ending.len()));
        let body =
            fit::share(&self.sections(&facts), room.saturating_sub(heading.len() + ending.len()));
        let text = format!("{heading}{body}{ending}");
        Ok(writeln!(out, "{request}{}", frame::wrap(start_within(&text, room)))?)
    }

    fn is_for_itself(&self) -> bool {
        matches!(self.purpose, Purpose::Compaction | Purpose::Excerpt)
    }

    fn heading(&self, facts: &Facts, is_detailed: bool, clock: &Clock) -> String {
        if !self.is_for_itself() {
            return format!(
                "{}{}\n{}",
                handoff::TITLE,
                facts.id,
                sections::setting(facts, is_detailed, clock)
            );
        }
        let gap = match self.purpose {
            Purpose::Excerpt => {
                "Its transcript is very long, so only the start and the end were read.\n"
            }
            _ => "",
        };
        format!("# This session, before it was compacted\n{gap}")
    }

    /// The numbers are their shares of the room, if not all of them fit.
    fn sections<'a>(&self, facts: &'a Facts) -> Vec<Section<'a>> {
        let names_turns = self.purpose != Purpose::Excerpt;
        let said = move |room| prompts::section(&facts.prompts, names_turns, room);
        let files = Section::new("Files changed", 7, |room| sections::files(facts, room));
        let plan = Section::new("Plan", 14, |room| sections::plan(facts, room));
        if self.is_for_itself() {
            return vec![Section::new(prompts::HEADING, 35, said), plan, files];
        }
        vec![
            Section::new(prompts::HEADING, 35, said),
            plan,
            Section::new("To-do list", 8, |room| sections::steps(facts, room)),
            Section::new("Decisions, from its summary", 10, |room| {
                sections::decisions(facts, room)
            }),
            files,
            Section::new("Commits made", 5, |room| sections::commits(facts, room)),
            Section::new("Last failing command", 6, |room| sections::failure(facts, room)),
            Section::new("Where it stopped", 22, |room| sections::last_exchange(facts, room)),
        ]
    }

    fn ending(&self, facts: &Facts, is_detailed: bool) -> String {
        let show = words::daybook_command(
            "show",
            [words::short_id(&facts.id)].iter().chain(&self.library),
        );
        if !is_detailed {
            return format!("\nMore: {show} --outline\n");
        }
        let compaction = facts.compaction.filter(|_| !self.is_for_itself());
        let commands = [
            Some("--outline  # every prompt, by turn".to_owned()),
            Some("--turns A-B --talk --max-bytes 8000  # some turns; without --talk, their calls too".to_owned()),
            compaction.map(|seq| format!("--at {seq}  # the agent's own summary at its last compaction")),
        ];
        let commands: String =
            commands.iter().flatten().map(|flags| format!("{show} {flags}\n")).collect();
        format!("\n## To read the rest\n{commands}")
    }
}
