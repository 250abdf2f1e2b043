//! Event streams. They are turned into timeline entries, which each format's `Layout` prints.

mod block;
mod heading;
mod html;
pub mod markdown;
mod outline;
mod part;
mod printer;
mod summary;
mod text;
mod window;

use std::collections::HashSet;

use base::error::Result;
use base::paths;
use records::event::{Data, FileOp, Header, ToolKind, Via};
use records::line::Record;
use records::summary::Summary;
use records::timeline::{Timeline, TimelineEntry};
use records::turn::Turns;

use super::View;
use crate::clock::TimeLabels;
use crate::options::Options;
use crate::screen::Screen;
use crate::words;

pub use heading::Heading;
pub use part::{Detail, Part};

/// An entry and its place in the session.
pub struct Step {
    pub entry: TimelineEntry,
    /// 0 before the first turn.
    pub turn: u64,
    pub time: String,
    pub file: Option<FileUse>,
}

/// A file that an entry is about, as seen from the session's folder.
pub enum FileUse {
    Read(String),
    Changed(String),
}

impl FileUse {
    fn of(data: &Data, folder: Option<&str>) -> Option<Self> {
        let relative = |path: &str| words::one_line(paths::relative(path, folder));
        match data {
            Data::ToolCall(call) if call.kind == ToolKind::Read => {
                Some(Self::Read(relative(call.path.as_ref()?)))
            }
            Data::FileChange(change) if change.op != FileOp::Seen => {
                Some(Self::Changed(relative(change.to.as_ref().unwrap_or(&change.path))))
            }
            _ => None,
        }
    }
}

/// How a format prints sessions and their entries.
pub trait Layout {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()>;

    /// Whether it shows this background entry although `--all` was not given.
    fn wants(&self, _entry: &TimelineEntry, _turn: u64) -> bool {
        false
    }

    fn entry(&mut self, step: &Step, out: &mut Screen) -> Result<()>;

    /// A summary follows the events of its session and of that session's subagents.
    fn summary(&mut self, _summary: Summary, _out: &mut Screen) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _out: &mut Screen) -> Result<()> {
        Ok(())
    }
}

pub fn text(options: &Options) -> Box<dyn View> {
    match options.part.detail {
        Detail::Summary => Events::boxed(summary::SummaryText::new(options), options),
        _ => Events::boxed(text::Text::new(options), options),
    }
}

pub fn markdown(options: &Options) -> Box<dyn View> {
    Events::boxed(markdown::Markdown::default(), options)
}

pub fn html(options: &Options) -> Box<dyn View> {
    Events::boxed(html::Html::default(), options)
}

/// How the person's words came, if not as an ordinary prompt.
pub fn via_note(entry: &TimelineEntry) -> Option<&'static str> {
    match entry.via? {
        Via::MidTurn => Some("typed while the agent worked"),
        Via::Refusal => Some("said in refusing a call"),
        Via::Answer => Some("answer to the agent's question"),
        _ => None,
    }
}

fn report_missing_turn(turn: u64, last: u64) {
    let (turn, last_name) = (words::turn_name(turn), words::turn_name(last));
    match last {
        0 => cli::fail(format_args!("nothing to show at {turn}; the session has no turns")),
        _ => cli::fail(format_args!("nothing to show at {turn}; the last turn is {last_name}")),
    }
}

struct Events<L> {
    layout: L,
    timeline: Timeline,
    turns: Turns,
    time_labels: TimeLabels,
    session_id: Option<String>,
    folder: Option<String>,
    /// The latest main session and its subagents so far.
    family: HashSet<String>,
    shows_all: bool,
}

impl<L: Layout + 'static> Events<L> {
    fn boxed(layout: L, options: &Options) -> Box<dyn View> {
        let (timeline, turns, time_labels, session_id, folder, family) = Default::default();
        let shows_all = options.all;
        Box::new(Self {
            layout,
            timeline,
            turns,
            time_labels,
            session_id,
            folder,
            family,
            shows_all,
        })
    }

    fn begin(&mut self, id: &str, header: &Header, out: &mut Screen) -> Result<()> {
        self.flush_pending(out)?;
        (self.timeline, self.turns) = Default::default();
        self.time_labels = TimeLabels::new(header, &out.clock);
        (self.session_id, self.folder) = (Some(id.to_owned()), header.cwd.clone());
        let follows_parent = header.parent.as_ref().is_some_and(|id| self.family.contains(id));
        if !follows_parent {
            self.family.clear();
        }
        self.family.insert(id.to_owned());
        let heading = Heading { follows_parent, ..Heading::new(id, header, &out.clock) };
        self.layout.session(&heading, out)
    }

    fn print(
        &mut self,
        entry: TimelineEntry,
        turn: u64,
        file: Option<FileUse>,
        out: &mut Screen,
    ) -> Result<()> {
        if entry.kind.is_background() && !self.shows_all && !self.layout.wants(&entry, turn) {
            return Ok(());
        }
        let time = self.time_labels.label(entry.timestamp.as_deref(), &out.clock);
        self.layout.entry(&Step { entry, turn, time, file }, out)
    }
}

impl<L: Layout + 'static> View for Events<L> {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        if record.type_name == "summary" {
            self.flush_pending(out)?;
            return self.layout.summary(record.parse()?, out);
        }
        let Some(event) = record.event()? else { return Ok(()) };
        if let Data::Imported(header) = &event.data {
            self.begin(&event.session_id, header, out)?;
        } else if self.session_id.as_ref() != Some(&event.session_id) {
            // An earlier stage of the pipeline has removed the header.
            self.begin(&event.session_id, &Header::default(), out)?;
        }
        let (seq, earlier_turn) = (event.seq, self.turns.number());
        self.turns.advance(&event);
        let mut file = FileUse::of(&event.data, self.folder.as_deref());
        self.timeline.push(event).try_for_each(|entry| {
            if entry.seq == seq {
                self.print(entry, self.turns.number(), file.take(), out)
            } else {
                // The timeline held this entry back.
                self.print(entry, earlier_turn, None, out)
            }
        })
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.timeline
            .finish()
            .map_or(Ok(()), |entry| self.print(entry, self.turns.number(), None, out))
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        self.flush_pending(out)?;
        self.layout.finish(out)
    }
}
