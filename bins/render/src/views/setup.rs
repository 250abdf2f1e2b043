//! Views of what setup did and found.

use std::io::Write;

use base::error::Result;
use base::paths::user_home;
use base::text::printable;
use records::line::Record;
use records::setup::{Checkup, DaemonStatus, Note, Outcome, ProcessingMode, Status, Step};

use super::View;
use crate::options::{Format, Options};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

type Show = fn(&Record<'_>, &mut Screen) -> Result<()>;

/// None of these views remembers anything between records.
struct Stateless(Show);

impl View for Stateless {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        self.0(record, out)
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        Ok(out.blank_line()?)
    }

    fn finish(&mut self, _out: &mut Screen) -> Result<()> {
        Ok(())
    }
}

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    let show: Show = match (type_name, options.format) {
        ("setup.step", Format::Text) => step,
        ("setup.note", Format::Text) => note,
        ("daemon", Format::Text) => daemon,
        ("doctor", Format::Text) => doctor,
        _ => return None,
    };
    Some(Box::new(Stateless(show)))
}

fn step(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    let step: Step = record.parse()?;
    let (done, planned, color) = match step.outcome {
        Outcome::Added => ("added", "would add", Color::Good),
        Outcome::Updated => ("updated", "would update", Color::Good),
        Outcome::Removed => ("removed", "would remove", Color::Bad),
        Outcome::Unchanged => ("unchanged", "unchanged", Color::Plain),
        Outcome::Kept => ("kept", "would keep", Color::Plain),
    };
    let verb = if step.dry_run { format!("{planned:12}") } else { format!("{done:9}") };
    let (verb, path) =
        (out.style.paint(color, verb), out.style.paint(Color::Dim, with_tilde(&step.path)));
    Ok(writeln!(out, "{verb}  {:19}  {path}", words::one_line(&step.subject))?)
}

fn note(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    let note: Note = record.parse()?;
    out.blank_line()?;
    paragraph(&note.text, 0, out)?;
    note.command.map_or(Ok(()), |line| command(&line, 4, out))
}

fn daemon(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    let status: DaemonStatus = record.parse()?;
    let state = match status.pid {
        Some(pid) => out.style.paint(Color::Good, format!("running as process {pid}")),
        None => out.style.paint(Color::Bad, "not running".to_owned()),
    };
    let mode = match status.mode {
        Some(ProcessingMode::Background) => "background",
        Some(ProcessingMode::Foreground) => "foreground",
        None => "unknown",
    };
    Ok(writeln!(out, "daemon  {state}\nmode    {mode}\nlog     {}", with_tilde(&status.log))?)
}

fn doctor(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    const MARGIN: usize = 23;
    let checkup: Checkup = record.parse()?;
    for check in &checkup.checks {
        let (label, color) = match check.status {
            Status::Ok => ("ok", Color::Good),
            Status::Warning => ("warning", Color::Id),
            Status::Problem => ("problem", Color::Alarm),
        };
        let label = out.style.paint(color, format!("{label:7}"));
        write!(out, "{label}  {:12}  ", words::one_line(&check.name))?;
        paragraph(&check.message, MARGIN, out)?;
        if let Some(fix) = &check.fix {
            command(&format!("fix: {fix}"), MARGIN, out)?;
        }
    }
    let count =
        |status| checkup.checks.iter().filter(|check| check.status == status).count() as u64;
    let problems = words::count(count(Status::Problem), "problem");
    let warnings = words::count(count(Status::Warning), "warning");
    Ok(writeln!(out, "\ndaybook {}: {problems}, {warnings}", words::one_line(&checkup.version))?)
}

/// Wraps text whose first line has been indented already.
fn paragraph(text: &str, margin: usize, out: &mut Screen) -> Result<()> {
    let (text, available_width) = (with_tilde(text), out.style.available_width(margin));
    let (mut rest, mut indent) = (text.as_str(), 0);
    loop {
        let (line, after) = words::wrap(rest, available_width);
        writeln!(out, "{:indent$}{line}", "")?;
        if after.is_empty() {
            return Ok(());
        }
        (rest, indent) = (after, margin);
    }
}

/// Never wrapped or shortened, so that it can be copied.
fn command(line: &str, margin: usize, out: &mut Screen) -> Result<()> {
    let line = out.style.paint(Color::Bold, printable(line).replace('\n', " "));
    Ok(writeln!(out, "{:margin$}{line}", "")?)
}

/// One line, with `~` for the home folder at the start of each path.
fn with_tilde(text: &str) -> String {
    let line = words::one_line(text);
    let Some(home) = user_home().filter(|home| home.parent().is_some()) else { return line };
    let home = format!("{}/", home.to_string_lossy().trim_end_matches('/'));
    let marked = format!(" {line}").replace(&format!(" {home}"), " ~/");
    marked.replace(&format!(":{home}"), ":~/").trim_start().to_owned()
}
