//! One line of a timeline, with the text that belongs under it.

use super::outcome;
use crate::event::Via;

/// What an entry reports.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryKind {
    /// A person typed it.
    User,
    /// The agent said it.
    Agent,
    /// Another agent told a subagent what to do.
    Brief,
    /// Another agent of a team said it.
    Teammate,
    /// The conversation so far was replaced. The body is the summary, if the log has one.
    Compaction,
    /// A call of a tool other than the shell.
    Tool,
    /// A command line.
    Shell,
    /// What a call answered.
    ToolResult,
    /// The answer of a failed call that ran no command.
    ToolFailed,
    /// The person did not let a call run. Their words, if any, are the next `User` entry.
    Refused,
    /// The output of a command that failed.
    ShellFailed,
    /// The output of a test run that failed.
    TestFailed,
    /// A recorded change to a file.
    Diff,
    /// The model's thinking.
    Reasoning,
    /// A message from the harness, a hook or an editor.
    Injected,
    /// A file that was seen, or changed with no diff on record.
    File,
    /// The cost of a reply.
    Usage,
    /// Any other row of the source.
    #[default]
    Source,
}

impl EntryKind {
    /// What a timeline calls it.
    pub fn label(self) -> &'static str {
        match self {
            Self::User => "User",
            Self::Agent => "Agent",
            Self::Brief => "Brief",
            Self::Teammate => "Teammate",
            Self::Compaction => "Compacted",
            Self::Refused => "Refused",
            Self::Tool => "Tool",
            Self::Shell => "Shell",
            Self::ToolResult | Self::ToolFailed => "Tool result",
            Self::ShellFailed => "Shell failed",
            Self::TestFailed => "Test failed",
            Self::Diff => "Diff",
            Self::Reasoning => "Reasoning",
            Self::Injected => "Injected",
            Self::File => "File",
            Self::Usage => "Usage",
            Self::Source => "Source",
        }
    }

    /// Whether a timeline leaves it out unless asked for everything.
    pub fn is_background(self) -> bool {
        matches!(self, Self::Reasoning | Self::Injected | Self::File | Self::Usage | Self::Source)
    }

    /// Whether it is the result of a call that failed.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::ToolFailed | Self::ShellFailed | Self::TestFailed)
    }

    /// Whether it is the result of a call.
    pub fn is_result(self) -> bool {
        matches!(self, Self::ToolResult | Self::Refused) || self.is_failure()
    }

    /// Whether it sets the agent to work, and so opens a turn.
    pub fn is_prompt(self) -> bool {
        matches!(self, Self::User | Self::Brief | Self::Teammate)
    }
}

/// One step of a session. Its text holds no terminal escapes or control characters.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimelineEntry {
    /// The event that it shows.
    pub seq: u64,
    /// As the source recorded it.
    pub timestamp: Option<String>,
    /// What it reports.
    pub kind: EntryKind,
    /// For a message, how it came.
    pub via: Option<Via>,
    /// Whether the person took it back.
    pub rewound: bool,
    /// Whether it was copied from another session.
    pub copied: bool,
    /// One line, or none: a tool and its target, a changed file, or how much a read returned.
    pub subject: String,
    /// The whole message, command, output or unified diff.
    pub body: String,
    /// A call's arguments as `name: value` lines, less the command that `body` holds.
    pub arguments: String,
    /// A command's exit status, where the log has it.
    pub exit_code: Option<i64>,
    /// Whether this is a result with nothing but background entries between it and its call.
    pub follows_call: bool,
    /// For any other result, a short name for its call.
    pub answers: Option<String>,
}

/// The part of an entry's body that is shown by default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preview<'a> {
    /// Each line, and whether its end was cut off.
    pub lines: Vec<(&'a str, bool)>,
    /// How many lines were left out.
    pub omitted: usize,
}

const OUTPUT_LINES: usize = 8;
const OUTPUT_CHARS: usize = 1200;
const DIFF_LINES: usize = 200;
const DIFF_CHARS: usize = DIFF_LINES * 200;

impl TimelineEntry {
    /// The body in brief, or `None` for talk, which is always read whole.
    pub fn preview(&self) -> Option<Preview<'_>> {
        let lines = self.body.lines();
        Some(match self.kind {
            EntryKind::User
            | EntryKind::Agent
            | EntryKind::Brief
            | EntryKind::Teammate
            | EntryKind::Reasoning => {
                return None;
            }
            // A refusal's text is the harness's formula.
            EntryKind::Refused => Preview::default(),
            EntryKind::Compaction => Preview { lines: Vec::new(), omitted: lines.count() },
            EntryKind::Diff => Preview::of(lines.clone(), lines.count(), DIFF_LINES, DIFF_CHARS),
            EntryKind::ToolResult if !self.subject.is_empty() => Preview::default(),
            kind if kind.is_failure() => {
                // The status is shown beside the text, so a line that repeats it explains nothing.
                let status = self.exit_code.map(|code| format!("Exit code {code}"));
                let lines = lines.skip_while(|line| Some(*line) == status.as_deref());
                let total = lines.clone().count();
                if total <= OUTPUT_LINES && self.body.len() <= OUTPUT_CHARS {
                    return Some(Preview::of(lines, total, OUTPUT_LINES, OUTPUT_CHARS));
                }
                let chosen = outcome::explanation(lines, OUTPUT_LINES);
                let share = OUTPUT_CHARS / chosen.len().max(1);
                let omitted = total - chosen.len();
                Preview { lines: chosen.iter().map(|line| cut(line, share)).collect(), omitted }
            }
            _ => Preview::of(lines.clone(), lines.count(), OUTPUT_LINES, OUTPUT_CHARS),
        })
    }

    /// How a call ended, if it ended badly and the label does not say all of it.
    pub fn status(&self) -> Option<String> {
        match self.exit_code {
            Some(code) if code != 0 => Some(format!("exit code: {code}")),
            _ => (self.kind == EntryKind::ToolFailed).then(|| "failed".to_owned()),
        }
    }
}

impl<'a> Preview<'a> {
    fn of(
        lines: impl Iterator<Item = &'a str>,
        total: usize,
        max_lines: usize,
        mut room: usize,
    ) -> Self {
        let fit = |line| {
            let (kept, is_cut) = (room > 0).then(|| cut(line, room))?;
            room -= kept.chars().count();
            Some((kept, is_cut))
        };
        let lines: Vec<_> = lines.take(max_lines).map_while(fit).collect();
        Self { omitted: total - lines.len(), lines }
    }
}

fn cut(line: &str, chars: usize) -> (&str, bool) {
    line.char_indices().nth(chars).map_or((line, false), |(at, _)| (&line[..at], true))
}
