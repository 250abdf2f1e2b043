//! The report of a recovery: each file, what was left out, and the counts.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::recovery::{FileRecord, Omission, Recovery, Status, Unreplayed};

use crate::screen::Screen;
use crate::style::Color;
use crate::views::View;
use crate::words;

/// Longer paths push their reasons out of the column.
const PATH_WIDTH: usize = 28;

#[derive(Default)]
pub struct Files {
    counts: [u64; Status::ALL.len()],
}

fn color(status: Status) -> Color {
    match status {
        Status::Exact => Color::Good,
        Status::Likely => Color::Plain,
        Status::Partial => Color::Bad,
        Status::Missing => Color::Alarm,
        Status::Deleted => Color::Dim,
    }
}

impl View for Files {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let file: FileRecord = record.parse()?;
        self.counts[file.status as usize] += 1;
        let status = out.style.paint(color(file.status), format!("{:7}", file.status.name()));
        let path = words::one_line(&file.path);
        if file.status == Status::Exact {
            return Ok(writeln!(out, "{status}  {path}")?);
        }
        let gap = " ".repeat(PATH_WIDTH.saturating_sub(words::width(&path)));
        Ok(writeln!(
            out,
            "{status}  {path}{gap}  {}",
            out.style.paint(Color::Dim, words::one_line(&file.reason))
        )?)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        let counts = Status::ALL.into_iter().zip(std::mem::take(&mut self.counts));
        let counts = counts.filter(|(_, count)| *count > 0);
        let painted: Vec<_> = counts
            .map(|(status, count)| {
                out.style.paint(color(status), format!("{count} {}", status.name())).to_string()
            })
            .collect();
        if !painted.is_empty() {
            out.blank_line()?;
            writeln!(out, "{}", painted.join(", "))?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Omissions {
    has_heading: bool,
}

impl View for Omissions {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let step: Unreplayed = record.parse()?;
        if !std::mem::replace(&mut self.has_heading, true) {
            out.blank_line()?;
            writeln!(out, "{}", out.style.paint(Color::Bold, "Not replayed:"))?;
        }
        // The time is for copying into --cutoff, so it stays as it is.
        let time = step.timestamp.as_deref().map(words::one_line);
        let color = if step.kind == Omission::Wipe { Color::Alarm } else { Color::Tool };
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
