//! The timeline as text: all of it, or the part that is asked for.

use std::collections::VecDeque;

use base::error::Result;
use records::timeline::{EntryKind, Pace, TimelineEntry};

use super::block::Block;
use super::outline::Outline;
use super::part::{Detail, Part, Range, Target};
use super::printer::Printer;
use super::window::Window;
use super::{Heading, Layout, Step, report_missing_turn, via_note};
use crate::options::Options;
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

pub struct Text {
    part: Part,
    is_verbose: bool,
    replay: Option<Pace>,
    printer: Printer,
    window: Option<Window>,
    /// `None` while a session is passed over.
    session: Option<Session>,
    sessions: u64,
}

/// The session that is being shown.
#[derive(Default)]
struct Session {
    /// The command that shows it, to which flags can be added.
    command: Option<String>,
    /// A subagent's clock starts before its parent's ends, so each has a pace of its own.
    pace: Option<Pace>,
    last_turn: u64,
    /// Whether later sessions have begun, which `--at` passes over.
    is_over: bool,
    /// The latest turn whose name has been printed.
    named_turn: u64,
    outline: Option<Outline>,
    /// For `--last`: the blocks from each of the latest prompts on.
    latest: VecDeque<Vec<Block<'static>>>,
}

impl Text {
    pub fn new(options: &Options) -> Self {
        let part = options.part.clone();
        let window = match part.range {
            Range::Around(target) => Some(Window::new(target, part.max_bytes)),
            _ => None,
        };
        let (is_verbose, replay, printer) = (options.verbose, options.replay, Printer::new(&part));
        Self { part, is_verbose, replay, printer, window, session: None, sessions: 0 }
    }

    fn is_target(&self, step: &Step) -> bool {
        matches!(self.part.range, Range::Around(target) if target.is_at(step.entry.seq, step.turn))
    }

    fn is_shown(&self, step: &Step) -> bool {
        let kind = step.entry.kind;
        let is_talk = kind.is_prompt() || kind == EntryKind::Agent;
        match self.part.range {
            Range::Around(Target::Event(seq)) if seq == step.entry.seq => true,
            Range::Turns(turns) if !turns.contains(step.turn) => false,
            _ => is_talk || self.part.detail != Detail::Talk,
        }
    }

    fn select(&mut self, block: Block<'_>, out: &mut Screen) -> Result<()> {
        match (&mut self.window, self.part.range, &mut self.session) {
            (Some(window), ..) => window.take(block, &mut self.printer, out),
            (_, Range::Last(prompts), Some(Session { latest, .. })) => {
                // What comes before the first prompt is read with it.
                let has_prompt = |blocks: &Vec<Block<'_>>| blocks.iter().any(|held| held.is_prompt);
                if latest.back().is_none_or(|blocks| block.is_prompt && has_prompt(blocks)) {
                    latest.push_back(Vec::new());
                }
                if latest.len() > prompts.get() {
                    latest.pop_front();
                }
                if let Some(blocks) = latest.back_mut() {
                    blocks.push(block.into_owned());
                }
                Ok(())
            }
            _ => self.printer.print(block, out),
        }
    }

    /// Prints what was held back until the end of the session.
    fn end_session(&mut self, out: &mut Screen) -> Result<Option<u64>> {
        let outline = self.session.as_mut().and_then(|session| session.outline.take());
        for block in outline.map(|mut outline| outline.flush(out.style)).unwrap_or_default() {
            self.select(block, out)?;
        }
        let Some(Session { latest, last_turn, .. }) = self.session.take() else { return Ok(None) };
        latest.into_iter().flatten().try_for_each(|block| self.printer.print(block, out))?;
        if let Range::Turns(turns) = self.part.range
            && turns.first > last_turn
        {
            report_missing_turn(turns.first, last_turn);
        }
        Ok(Some(last_turn))
    }
}

impl Layout for Text {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()> {
        self.sessions += 1;
        if self.window.is_some() && self.sessions > 1 {
            self.session.iter_mut().for_each(|session| session.is_over = true);
            return Ok(());
        }
        self.end_session(out)?;
        if self.part.is_narrowed() {
            out.page_if_long()
        } else {
            out.page()?
        }
        self.printer.begin(heading);
        // A subagent has turns of its own, so a part of its parent does not include it.
        if heading.follows_parent && self.part.is_narrowed() {
            let is_listed = self.part.detail == Detail::Outline && self.part.range == Range::Whole;
            return if is_listed { self.printer.print(heading.line(), out) } else { Ok(()) };
        }
        let command = self.part.command.as_ref().map(|command| command.of_session(heading));
        let outline = (self.part.detail == Detail::Outline).then(Outline::default);
        self.session = Some(Session { command, pace: self.replay, outline, ..Session::default() });
        let is_first = self.sessions == 1 && out.is_at_start();
        self.printer.print(heading.block(is_first, self.part.max_bytes), out)
    }

    fn wants(&self, entry: &TimelineEntry, turn: u64) -> bool {
        match (self.part.range, entry.kind) {
            (Range::Around(Target::Event(seq)), _) => seq == entry.seq,
            // A summary may quote the thinking of the turn that it cites.
            (Range::Around(Target::Turn(wanted)), EntryKind::Reasoning) => wanted == turn,
            (_, kind) => kind == EntryKind::File && self.part.detail == Detail::Outline,
        }
    }

    fn entry(&mut self, step: &Step, out: &mut Screen) -> Result<()> {
        let (is_shown, in_full) = (self.is_shown(step), self.is_verbose || self.is_target(step));
        let names_turns = self.part.names_turns();
        let Some(session) = self.session.as_mut().filter(|session| !session.is_over) else {
            return Ok(());
        };
        session.last_turn = step.turn;
        if !is_shown {
            return Ok(());
        }
        if let Some(outline) = &mut session.outline {
            let blocks = outline.take(step, session.command.as_deref(), out.style);
            return blocks.into_iter().try_for_each(|block| self.select(block, out));
        }
        let opens_turn = std::mem::replace(&mut session.named_turn, step.turn) != step.turn;
        let mut block = labelled(step, names_turns && opens_turn);
        add_text(&mut block, &step.entry, in_full, session.command.as_deref());
        if let Some(pace) = &mut session.pace {
            block.pause = pace.pause_before(&step.entry);
        }
        self.select(block, out)
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        let last_turn = self.end_session(out)?.unwrap_or_default();
        let window = self.window.as_mut();
        let rest = window.map(|window| window.finish(last_turn, &mut self.printer, out));
        self.printer.finish(rest.transpose()?.flatten(), out)
    }
}

/// A block with an entry's turn, time and label, and no text yet.
pub(super) fn labelled(step: &Step, names_turn: bool) -> Block<'static> {
    let Step { entry, turn, time, .. } = step;
    let label = [
        names_turn.then(|| (Color::Id, words::turn_name(*turn))),
        Some((Color::Dim, format!("[{time}]"))),
        entry.rewound.then(|| (Color::Bad, "[rewound]".to_owned())),
        Some((colors(entry).0, format!("{}:", entry.kind.label()))),
    ];
    Block {
        seq: entry.seq,
        turn: *turn,
        is_prompt: entry.kind.is_prompt() && !entry.rewound,
        label: label.into_iter().flatten().collect(),
        ..Block::default()
    }
}

fn add_text<'a>(
    block: &mut Block<'a>,
    entry: &'a TimelineEntry,
    in_full: bool,
    command: Option<&str>,
) {
    let color = colors(entry).1;
    if entry.kind == EntryKind::Compaction && (!in_full || entry.body.is_empty()) {
        return block.push(Color::Dim, compaction_note(entry, command));
    }
    block.push(color, &entry.subject);
    let preview = if in_full { None } else { entry.preview() };
    let omitted = preview.as_ref().map_or(0, |preview| preview.omitted as u64);
    let is_cut =
        omitted > 0 || preview.iter().flat_map(|preview| &preview.lines).any(|line| line.1);
    let body = preview.map_or(entry.body.as_str().into(), |preview| {
        let lines = preview.lines.into_iter();
        lines.flat_map(|(line, is_cut)| [line, if is_cut { "…\n" } else { "\n" }]).collect()
    });
    if entry.kind == EntryKind::Diff {
        block.push_diff(body)
    } else {
        block.push(color, body)
    }
    if block.texts.is_empty() {
        let placeholder = match entry.kind {
            EntryKind::Refused => "the person did not let it run",
            kind if kind.is_result() => "(no output)",
            _ => "(empty)",
        };
        block.push(Color::Dim, placeholder);
    }
    if in_full {
        block.push(Color::Dim, &entry.arguments);
    }
    let notes = [
        (omitted > 0).then(|| format!("… {}", words::count(omitted, "more line"))),
        (is_cut && command.is_some()).then(|| format!("(--at {})", entry.seq)),
        entry.status().map(|status| format!("[{status}]")),
        entry.answers.as_ref().map(|call| format!("[from {call}]")),
        via_note(entry).map(|note| format!("[{note}]")),
    ];
    block.push(Color::Dim, notes.into_iter().flatten().collect::<Vec<_>>().join(" "));
}

/// What stands for a compaction's summary, which is long.
pub(super) fn compaction_note(entry: &TimelineEntry, command: Option<&str>) -> String {
    match command {
        _ if entry.body.is_empty() => "the log has no summary".to_owned(),
        Some(command) => format!("for its summary, {command} --at {}", entry.seq),
        None => format!("--at {} shows its summary", entry.seq),
    }
}

/// The colours of a label and of its text.
fn colors(entry: &TimelineEntry) -> (Color, Color) {
    match entry.kind {
        _ if entry.rewound => (Color::Dim, Color::Dim),
        EntryKind::User | EntryKind::Brief => (Color::Person, Color::Bold),
        EntryKind::Agent | EntryKind::Teammate => (Color::Agent, Color::Plain),
        EntryKind::Tool | EntryKind::Shell | EntryKind::Diff => (Color::Tool, Color::Plain),
        EntryKind::Compaction | EntryKind::Refused => (Color::Id, Color::Plain),
        kind if kind.is_failure() => (Color::Alarm, Color::Plain),
        _ => (Color::Dim, Color::Dim),
    }
}
