//! `commit` records: each commit, and under it the sessions that made it.

use std::fmt::Write as _;
use std::io::Write;

use base::error::Result;
use base::text::{self, start_within};
use records::attribution::{CommitRecord, Contribution, Evidence};
use records::line::Record;

use super::{QUOTE_LENGTHS, Typed, cut_before, row};
use crate::screen::Screen;
use crate::style::Color;
use crate::views::View;
use crate::words;

const COMMIT_ID_CHARS: usize = 12;
/// The column at which the text of a prompt starts.
const QUOTE_INDENT: usize = 12;

pub struct Commits {
    typed: Typed,
    /// How many more bytes may be printed.
    room: Option<usize>,
    /// Under a budget, a commit waits until it is known whether a way on must follow it.
    waiting: Option<CommitRecord>,
    has_printed: bool,
    is_cut: bool,
}

impl View for Commits {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        out.page_if_long();
        let commit: CommitRecord = record.parse()?;
        if self.room.is_none() {
            return self.print(&self.text(&commit, usize::MAX, out), out);
        }
        let way_on = self.way_on(&commit);
        match self.waiting.replace(commit) {
            Some(previous) => self.print_within(&previous, &way_on, out),
            None => Ok(()),
        }
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        self.waiting.take().map_or(Ok(()), |last| self.print_within(&last, "", out))
    }
}

impl Commits {
    pub fn new(typed: Typed, max_bytes: Option<usize>) -> Self {
        Self { typed, room: max_bytes, waiting: None, has_printed: false, is_cut: false }
    }

    fn print(&mut self, text: &str, out: &mut Screen) -> Result<()> {
        self.has_printed = true;
        self.room = self.room.map(|room| room.saturating_sub(text.len()));
        Ok(out.write_all(text.as_bytes())?)
    }

    /// Prints a commit if that leaves room for `way_on`, the command for the next one. Only the first
    /// is shortened to fit, since a later one can be read whole by going on from it.
    fn print_within(
        &mut self,
        commit: &CommitRecord,
        way_on: &str,
        out: &mut Screen,
    ) -> Result<()> {
        if self.is_cut {
            return Ok(());
        }
        let room = self.room.unwrap_or(usize::MAX);
        let whole = self.text(commit, usize::MAX, out);
        if whole.len() + way_on.len() <= room {
            return self.print(&whole, out);
        }
        self.is_cut = true;
        if self.has_printed {
            return self.print(&self.way_on(commit), out);
        }
        let ending = match way_on {
            "" => format!("\nIn full: {}\n", self.typed.command("why", &[short_id(commit)])),
            _ => way_on.to_owned(),
        };
        let mut shortened = String::new();
        for length in QUOTE_LENGTHS {
            shortened = self.text(commit, length, out);
            if shortened.len() + ending.len() <= room {
                break;
            }
        }
        self.print(&cut_before(&shortened, &ending, room), out)
    }

    fn way_on(&self, next: &CommitRecord) -> String {
        let words = [&["--from".to_owned(), short_id(next)], &self.typed.operands[..]].concat();
        format!("\nMore: {}\n", self.typed.again("why", &words))
    }

    /// No quote in it is longer than `length`.
    fn text(&self, commit: &CommitRecord, length: usize, out: &Screen) -> String {
        let (style, mut text) = (out.style, String::from(if self.has_printed { "\n" } else { "" }));
        let quote = |said: &str| text::one_line(said, length);
        let heading = [
            (Color::Tool, &*short_id(commit)),
            (Color::Dim, &out.clock.minute(Some(&commit.timestamp))),
            (Color::Bold, &quote(&commit.subject)),
        ];
        text += &row(style, 0, &heading, COMMIT_ID_CHARS + 2);
        if commit.sessions.is_empty() {
            text += &row(style, 2, &[(Color::Dim, "no session in the library made it")], 2);
        }
        for session in &commit.sessions {
            let heading = [
                (Color::Id, &*words::short_id(&session.session_id)),
                (Color::Dim, &out.clock.minute(session.timestamp.as_deref())),
                (Color::Plain, &words::one_line(&session.agent)),
                (Color::Plain, &quote(&words::title(session.title.as_deref()))),
            ];
            text += &row(style, 2, &heading, QUOTE_INDENT);
            text += &row(style, 4, &[(Color::Plain, &evidence(session, commit.lines))], 4);
            let cited = session.subagent_id.as_ref().unwrap_or(&session.session_id);
            let show = self.typed.show(cited, session.version, session.seq);
            let _ = writeln!(text, "    {}", style.paint(Color::Dim, show));
            for prompt in &session.prompts {
                let fields = [(Color::Person, "prompt"), (Color::Plain, &quote(&prompt.text))];
                text += &row(style, 4, &fields, QUOTE_INDENT);
            }
            for decision in &session.decisions {
                let reason = decision.reason.trim();
                let why = if reason.is_empty() { String::new() } else { format!(" Why: {reason}") };
                let said = quote(&format!("{}{why}", decision.decision));
                let label = format!("decision, {}", decision.status.name());
                text +=
                    &row(style, 4, &[(Color::Agent, &label), (Color::Plain, &said)], QUOTE_INDENT);
            }
        }
        text
    }
}

fn short_id(commit: &CommitRecord) -> String {
    words::one_line(start_within(&commit.commit, COMMIT_ID_CHARS))
}

fn evidence(session: &Contribution, total: usize) -> String {
    let share = format!("{} of {}", session.lines, words::count(total as u64, "line"));
    let committed = if session.committed { ", and made the commit" } else { "" };
    match session.evidence {
        Evidence::Wrote => format!("wrote {share}{committed}"),
        Evidence::Removed => format!("removed or moved {share}{committed}"),
        Evidence::CommitId => "made the commit, and printed its id".to_owned(),
        Evidence::Subject => "made a commit with this subject at this time".to_owned(),
    }
}
