//! The report of a recovery: each file, what was left out, and the counts.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::recovery::{FileRecord, Omission, Recovery, Status, Unreplayed};

use crate::screen::Screen;
use crate::style::Ink;
use crate::views::View;
use crate::words;

/// Longer paths push their reasons out of the column.
const PATH_COLUMN: usize = 28;

#[derive(Default)]
pub struct Files {
    counts: [u64; Status::ALL.len()],
}

fn ink(status: Status) -> Ink {
    match status {
        Status::Exact => Ink::Good,
        Status::Likely => Ink::Plain,
        Status::Partial => Ink::Bad,
        Status::Missing => Ink::Alarm,
        Status::Deleted => Ink::Dim,
    }
}

impl View for Files {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let file: FileRecord = record.parse()?;
        self.counts[file.status as usize] += 1;
        let status = out.style.paint(ink(file.status), format!("{:7}", file.status.name()));
        let path = words::line(&file.path);
        if file.status == Status::Exact {
            return Ok(writeln!(out, "{status}  {path}")?);
        }
        let gap = " ".repeat(PATH_COLUMN.saturating_sub(words::width(&path)));
        Ok(writeln!(
            out,
            "{status}  {path}{gap}  {}",
            out.style.paint(Ink::Dim, words::line(&file.reason))
        )?)
    }

    fn pause(&mut self, out: &mut Screen) -> Result<()> {
        let counts = Status::ALL.into_iter().zip(std::mem::take(&mut self.counts));
        let counts = counts.filter(|(_, count)| *count > 0);
        let painted: Vec<_> = counts
            .map(|(status, count)| {
                out.style.paint(ink(status), format!("{count} {}", status.name())).to_string()
            })
            .collect();
        if !painted.is_empty() {
            out.gap()?;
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
            out.gap()?;
            writeln!(out, "{}", out.style.paint(Ink::Bold, "Not replayed:"))?;
        }
        // The time is for copying into --cutoff, so it stays as it is.
        let time = step.timestamp.as_deref().map(words::line);
        let ink = if step.kind == Omission::Wipe { Ink::Alarm } else { Ink::Tool };
        let command = out.style.paint(ink, words::line(&step.command));
        let when = time.as_deref().map_or(String::new(), |time| format!(" at {time}"));
        writeln!(out, "  step {}{when}: {command}: {}", step.index, words::line(&step.reason))?;
        if let Some(time) = time.filter(|_| step.kind == Omission::Wipe) {
            writeln!(out, "    for the tree as it was just before, pass --cutoff {time}")?;
        }
        Ok(())
    }
}

pub struct Summary;

impl View for Summary {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let it: Recovery = record.parse()?;
        let unless_none = |count: usize, text: String| (count > 0).then_some(text);
        let count = |count: usize| unless_none(count, count.to_string());
        let live = it.batches.saturating_sub(it.cached_batches);
        let halted = it.halted.map_or("no".to_owned(), |halt| {
            format!(
                "at step {0}: {1}; go on with --from-index {0}",
                halt.index,
                words::line(&halt.reason)
            )
        });
        let target = if it.dry_run {
            "none: this was a dry run".to_owned()
        } else {
            words::line(&it.target)
        };
        let rows = [
            ("sessions:", Some(it.sessions.to_string())),
            ("events total:", Some(it.events.to_string())),
            ("  replayed:", Some(it.replayed.to_string())),
            ("  skipped:", Some(it.skipped.to_string())),
            (
                "not understood:",
                unless_none(it.not_understood, words::count(it.not_understood as u64, "command")),
            ),
            ("healed:", count(it.healed)),
            ("overrides:", count(it.overrides)),
            ("commits:", count(it.commits)),
            (
                "bash executed:",
                unless_none(
                    it.approved + it.batches,
                    format!("{} of {}", it.executed, it.approved),
                ),
            ),
            (
                "classifier batches:",
                unless_none(
                    it.batches,
                    format!("{} ({} cached, {live} live)", it.batches, it.cached_batches),
                ),
            ),
            ("halted:", Some(halted)),
            ("elapsed:", Some(format!("{:.2}s", it.elapsed_seconds))),
            ("target:", Some(target)),
            ("target files:", Some(format!("{} ({} bytes total)", it.files, it.bytes))),
        ];
        out.gap()?;
        for (name, value) in rows {
            value.map(|value| writeln!(out, "{name:20} {value}")).transpose()?;
        }
        Ok(())
    }
}
