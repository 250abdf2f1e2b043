//! The skill that tells an agent how to use daybook.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::text::shell_word;
use library::home::Home;
use records::setup::Outcome;

use super::Agent;
use crate::place;
use crate::report::{self, Report};

const TEXT: &str = include_str!("../../../../scripts/skill/SKILL.md");
/// What follows this line is about one machine.
const MARK: &str =
    "<!-- daybook keeps this file up to date. Delete this line to make it yours. -->\n";

fn path(agent: Agent) -> Result<PathBuf> {
    Ok(place::agent_home(agent.id)?.join("skills/daybook/SKILL.md"))
}

pub fn install(agent: Agent, home: &Home, report: &Report) -> Result<()> {
    let driver = shell_word(place::text(&place::driver())?);
    let mut text = format!("{TEXT}\n{MARK}If `daybook` is not on PATH, run `{driver}`.\n");
    if let Some(library) = place::unusual_library(home) {
        let library = shell_word(place::text(library)?);
        text += &format!("Put `DAYBOOK_HOME={library}` before every daybook command.\n");
    }
    let path = path(agent)?;
    let outcome = match report::read(&path)? {
        None => Outcome::Added,
        Some(old) if old == text => Outcome::Unchanged,
        Some(old) if old.contains(MARK) => Outcome::Updated,
        Some(_) => Outcome::Kept,
    };
    if matches!(outcome, Outcome::Added | Outcome::Updated) {
        report.write(&path, &text)?;
    }
    report.step(&format!("{} skill", agent.name), outcome, &path);
    Ok(())
}

/// Brings an installed skill up to this version's text.
pub fn refresh(agent: Agent) -> Result<()> {
    let path = path(agent)?;
    let old = report::read(&path)?.unwrap_or_default();
    match old.split_once(MARK).map(|(_, local)| format!("{TEXT}\n{MARK}{local}")) {
        Some(new) if new != old => report::write(&path, &new),
        _ => Ok(()),
    }
}

pub fn remove(agent: Agent, report: &Report) -> Result<()> {
    let path = path(agent)?;
    let Some(text) = report::read(&path)? else { return Ok(()) };
    let outcome = if text.contains(MARK) { Outcome::Removed } else { Outcome::Kept };
    if outcome == Outcome::Removed && !report.dry_run {
        report.remove_file(&path)?;
        // Its folder and `skills` go only if they are empty.
        let _ = path.ancestors().skip(1).take(2).try_for_each(|it: &Path| std::fs::remove_dir(it));
    }
    report.step(&format!("{} skill", agent.name), outcome, &path);
    Ok(())
}
