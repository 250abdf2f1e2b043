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
use crate::style::Ink;
use crate::words;

type Show = fn(&Record<'_>, &mut Screen) -> Result<()>;

/// None of these views remembers anything between records.
struct Stateless(Show);

impl View for Stateless {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        self.0(record, out)
    }

    fn pause(&mut self, out: &mut Screen) -> Result<()> {
        Ok(out.gap()?)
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
    let (done, planned, ink) = match step.outcome {
        Outcome::Added => ("added", "would add", Ink::Good),
        Outcome::Updated => ("updated", "would update", Ink::Good),
        Outcome::Removed => ("removed", "would remove", Ink::Bad),
        Outcome::Unchanged => ("unchanged", "unchanged", Ink::Plain),
        Outcome::Kept => ("kept", "would keep", Ink::Plain),
    };
    let verb = if step.dry_run { format!("{planned:12}") } else { format!("{done:9}") };
    let (verb, path) = (out.style.paint(ink, verb), out.style.paint(Ink::Dim, short(&step.path)));
    Ok(writeln!(out, "{verb}  {:19}  {path}", words::line(&step.subject))?)
}

fn note(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    let note: Note = record.parse()?;
    out.gap()?;
    paragraph(&note.text, 0, out)?;
    note.command.map_or(Ok(()), |line| command(&line, 4, out))
}

fn daemon(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    let status: DaemonStatus = record.parse()?;
    let state = match status.pid {
        Some(pid) => out.style.paint(Ink::Good, format!("running as process {pid}")),
        None => out.style.paint(Ink::Bad, "not running".to_owned()),
    };
    let mode = match status.mode {
        Some(ProcessingMode::Background) => "background",
        Some(ProcessingMode::Foreground) => "foreground",
        None => "unknown",
    };
    Ok(writeln!(out, "daemon  {state}\nmode    {mode}\nlog     {}", short(&status.log))?)
}

fn doctor(record: &Record<'_>, out: &mut Screen) -> Result<()> {
    const MARGIN: usize = 23;
    let checkup: Checkup = record.parse()?;
    for check in &checkup.checks {
        let (label, ink) = match check.status {
            Status::Ok => ("ok", Ink::Good),
            Status::Warning => ("warning", Ink::Id),
            Status::Problem => ("problem", Ink::Alarm),
        };
        let label = out.style.paint(ink, format!("{label:7}"));
        write!(out, "{label}  {:12}  ", words::line(&check.name))?;
        paragraph(&check.message, MARGIN, out)?;
        if let Some(fix) = &check.fix {
            command(&format!("fix: {fix}"), MARGIN, out)?;
        }
    }
    let tally = |status| checkup.checks.iter().filter(|it| it.status == status).count() as u64;
    let problems = words::count(tally(Status::Problem), "problem");
    let warnings = words::count(tally(Status::Warning), "warning");
    Ok(writeln!(out, "\ndaybook {}: {problems}, {warnings}", words::line(&checkup.version))?)
}

/// Wraps text whose first line has been indented already.
fn paragraph(text: &str, margin: usize, out: &mut Screen) -> Result<()> {
    let (text, room) = (short(text), out.style.room(margin));
    let (mut rest, mut indent) = (text.as_str(), 0);
    loop {
        let (line, after) = words::wrap(rest, room);
        writeln!(out, "{:indent$}{line}", "")?;
        if after.is_empty() {
            return Ok(());
        }
        (rest, indent) = (after, margin);
    }
}

/// Never wrapped or shortened, so that it can be copied.
fn command(line: &str, margin: usize, out: &mut Screen) -> Result<()> {
    let line = out.style.paint(Ink::Bold, printable(line).replace('\n', " "));
    Ok(writeln!(out, "{:margin$}{line}", "")?)
}

/// One line, with `~` for the home folder at the start of each path.
fn short(text: &str) -> String {
    let line = words::line(text);
    let Some(home) = user_home().filter(|home| home.parent().is_some()) else { return line };
    let home = format!("{}/", home.to_string_lossy().trim_end_matches('/'));
    let marked = format!(" {line}").replace(&format!(" {home}"), " ~/");
    marked.replace(&format!(":{home}"), ":~/").trim_start().to_owned()
}
