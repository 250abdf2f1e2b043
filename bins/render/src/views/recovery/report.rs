//! The report of a recovery: the files that need attention first, what was left out, and the counts.

use std::collections::BTreeMap;
use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::recovery::{AS_IN_BASE, FileRecord, Omission, Recovery, Status, Unreplayed};

use crate::clock::Clock;
use crate::screen::Screen;
use crate::style::Color;
use crate::views::View;
use crate::words;

/// Longer paths push their reasons out of the column.
const PATH_WIDTH: usize = 28;
/// The columns at which a reason goes on: that of a group, and that of one file.
const HEADING_INDENT: usize = 9;
const NOTE_INDENT: usize = 13;
/// Of the git commands and the branches that were left out, only the latest few are listed.
const MAX_ROUTINE_OMISSIONS: usize = 3;

/// A file's label in the report, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Conflict,
    Missing,
    Partial,
    Stale,
    Likely,
    Exact,
    Deleted,
    FromBase,
}

impl Label {
    fn of(file: &FileRecord) -> Self {
        match file.status {
            _ if file.conflict.is_some() => Self::Conflict,
            _ if file.stale => Self::Stale,
            Status::Exact | Status::Likely if file.reason == AS_IN_BASE => Self::FromBase,
            Status::Exact => Self::Exact,
            Status::Likely => Self::Likely,
            Status::Partial => Self::Partial,
            Status::Missing => Self::Missing,
            Status::Deleted => Self::Deleted,
        }
    }

    fn appearance(self) -> (&'static str, Color) {
        match self {
            Self::Conflict => ("in conflict", Color::Alarm),
            Self::Missing => ("missing", Color::Alarm),
            Self::Partial => ("partial", Color::Bad),
            Self::Stale => ("stale", Color::Bad),
            Self::Likely => ("likely", Color::Plain),
            Self::Exact => ("exact", Color::Good),
            Self::Deleted => ("deleted", Color::Dim),
            Self::FromBase => (AS_IN_BASE, Color::Dim),
        }
    }
}

/// Lists the files by urgency, and gives a reason once for all the files that share it.
pub struct Files {
    clock: Clock,
    groups: BTreeMap<(Label, String), Vec<FileRecord>>,
}

impl Files {
    pub fn new(clock: Clock) -> Self {
        Self { clock, groups: BTreeMap::new() }
    }

    fn detail(&self, file: &FileRecord) -> String {
        match &file.conflict {
            Some(name) => format!("see {}", words::one_line(name)),
            None if file.stale && file.as_of.is_some() => {
                format!("as of {}", self.clock.minute(file.as_of.as_deref()))
            }
            None => String::new(),
        }
    }

    fn write_group(
        &self,
        label: Label,
        reason: &str,
        files: &[FileRecord],
        out: &mut Screen,
    ) -> Result<()> {
        let (name, color) = label.appearance();
        let name = format!("{:7}", name.trim_start_matches("in "));
        let row = |lead: (Color, &str), file: &FileRecord, notes: &[&str], out: &mut Screen| {
            let (path, detail) = (words::one_line(&file.path), self.detail(file));
            let notes: Vec<&str> =
                notes.iter().copied().chain([&*detail]).filter(|note| !note.is_empty()).collect();
            if notes.is_empty() {
                return writeln!(out, "{}  {path}", out.style.paint(lead.0, lead.1));
            }
            let gap = " ".repeat(PATH_WIDTH.saturating_sub(words::width(&path)));
            let (path, notes) = (format!("  {path}{gap}  "), notes.join("; "));
            let parts = [lead, (Color::Plain, &path), (Color::Dim, &notes)];
            write!(out, "{}", out.style.fill(&parts, NOTE_INDENT))
        };
        if files.len() == 1 || reason.is_empty() {
            return Ok(files
                .iter()
                .try_for_each(|file| row((color, &name), file, &[reason], out))?);
        }
        let heading = format!("{} files, each: {reason}", files.len());
        let parts = [(color, &*name), (Color::Plain, "  "), (Color::Dim, &heading)];
        write!(out, "{}", out.style.fill(&parts, HEADING_INDENT))?;
        Ok(files.iter().try_for_each(|file| row((Color::Plain, "         "), file, &[], out))?)
    }
}

impl View for Files {
    fn show(&mut self, record: &Record<'_>, _out: &mut Screen) -> Result<()> {
        let file: FileRecord = record.parse()?;
        let label = Label::of(&file);
        let reason =
            if label == Label::Exact { "" } else { file.reason.trim_start_matches("conflict: ") };
        self.groups.entry((label, words::one_line(reason))).or_default().push(file);
        Ok(())
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        let (groups, mut counts) =
            (std::mem::take(&mut self.groups), BTreeMap::<Label, usize>::new());
        for ((label, _), files) in &groups {
            *counts.entry(*label).or_default() += files.len();
        }
        let paint = |(label, count): (Label, usize)| {
            let (name, color) = label.appearance();
            out.style.paint(color, format!("{count} {name}")).to_string()
        };
        let counts: Vec<String> = counts.into_iter().map(paint).collect();
        if !counts.is_empty() {
            out.blank_line()?;
            writeln!(out, "{}", counts.join(", "))?;
            out.blank_line()?;
        }
        let mut listed = groups.iter().filter(|((label, _), _)| *label != Label::FromBase);
        listed.try_for_each(|((label, reason), files)| self.write_group(*label, reason, files, out))
    }
}

#[derive(Default)]
pub struct Omissions {
    pending: Vec<Unreplayed>,
}

impl View for Omissions {
    fn show(&mut self, record: &Record<'_>, _out: &mut Screen) -> Result<()> {
        self.pending.push(record.parse()?);
        Ok(())
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        if !pending.is_empty() {
            out.blank_line()?;
            writeln!(out, "{}", out.style.paint(Color::Bold, "Not replayed:"))?;
        }
        for steps in pending.chunk_by(|one, next| one.kind == next.kind) {
            let is_routine = matches!(steps[0].kind, Omission::Git | Omission::Branch);
            let hidden =
                if is_routine { steps.len().saturating_sub(MAX_ROUTINE_OMISSIONS) } else { 0 };
            steps[hidden..].iter().try_for_each(|step| write_omission(step, out))?;
            if hidden > 0 {
                writeln!(out, "  and {hidden} earlier of that kind, which --json lists")?;
            }
        }
        Ok(())
    }
}

fn write_omission(step: &Unreplayed, out: &mut Screen) -> Result<()> {
    // The time is for copying into --cutoff, so it stays as it is.
    let time = step.timestamp.as_deref().map(words::one_line);
    let is_loss = matches!(step.kind, Omission::Wipe | Omission::Damage);
    let color = if is_loss { Color::Alarm } else { Color::Tool };
    let command = out.style.paint(color, words::one_line(&step.command));
    let when = time.as_deref().map_or(String::new(), |time| format!(" at {time}"));
    writeln!(out, "  step {}{when}: {command}: {}", step.index, words::one_line(&step.reason))?;
    if step.kind == Omission::Wipe
        && let Some(time) = time
    {
        writeln!(out, "    for the tree as it was just before, pass --cutoff {time}")?;
    }
    Ok(())
}

pub struct Summary;

impl View for Summary {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let recovery: Recovery = record.parse()?;
        let unless_zero = |count: usize, text: String| (count > 0).then_some(text);
        let count = |count: usize| unless_zero(count, count.to_string());
        let live = recovery.batches.saturating_sub(recovery.cached_batches);
        let halted = recovery.halted.map_or("no".to_owned(), |halt| {
            format!(
                "at step {0}: {1}; go on with --from-index {0}",
                halt.index,
                words::one_line(&halt.reason)
            )
        });
        let target = if recovery.dry_run {
            "none: this was a dry run".to_owned()
        } else {
            words::one_line(&recovery.target)
        };
        let rows = [
            ("sessions:", Some(recovery.sessions.to_string())),
            ("events total:", Some(recovery.events.to_string())),
            ("  replayed:", Some(recovery.replayed.to_string())),
            ("  skipped:", Some(recovery.skipped.to_string())),
            (
                "not understood:",
                unless_zero(
                    recovery.not_understood,
                    words::count(recovery.not_understood as u64, "command"),
                ),
            ),
            ("healed:", count(recovery.healed)),
            ("overrides:", count(recovery.overrides)),
            ("commits:", count(recovery.commits)),
            (
                "bash executed:",
                unless_zero(
                    recovery.approved + recovery.batches,
                    format!("{} of {}", recovery.executed, recovery.approved),
                ),
            ),
            (
                "classifier batches:",
                unless_zero(
                    recovery.batches,
                    format!(
                        "{} ({} cached, {live} live)",
                        recovery.batches, recovery.cached_batches
                    ),
                ),
            ),
            ("halted:", Some(halted)),
            ("elapsed:", Some(format!("{:.2}s", recovery.elapsed_seconds))),
            ("target:", Some(target)),
            ("target files:", Some(format!("{} ({} bytes total)", recovery.files, recovery.bytes))),
        ];
        out.blank_line()?;
        for (name, value) in rows {
            if let Some(value) = value {
                writeln!(out, "{name:20} {value}")?;
            }
        }
        Ok(())
    }
}
