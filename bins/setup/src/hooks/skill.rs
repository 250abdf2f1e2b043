//! The skill that tells an agent how to use daybook.

use std::path::{Path, PathBuf};

use agents::wiring::HookWiring;
use base::error::Result;
use base::text::shell_word;
use library::home::Home;
use records::setup::Outcome;

use crate::place;
use crate::report::{self, Report};

const SKILL_TEXT: &str = include_str!("../../../../scripts/skill/SKILL.md");
/// Marks the file as managed by daybook. The text after it is specific to this machine.
const MANAGED_MARKER: &str =
    "<!-- daybook keeps this file up to date. Delete this line to make it yours. -->\n";

fn path(agent: &HookWiring) -> Result<PathBuf> {
    place::agent_file(agent.agent, agent.skill_file)
}

pub fn install(agent: &HookWiring, home: &Home, report: &Report) -> Result<()> {
    let driver = shell_word(place::settings_text(&place::driver())?);
    let mut text =
        format!("{SKILL_TEXT}\n{MANAGED_MARKER}If `daybook` is not on PATH, run `{driver}`.\n");
    if let Some(library) = place::non_default_library(home) {
        let library = shell_word(place::settings_text(library)?);
        text += &format!("Put `DAYBOOK_HOME={library}` before every daybook command.\n");
    }
    let path = path(agent)?;
    let outcome = match report::read(&path)? {
        None => Outcome::Added,
        Some(old) if old == text => Outcome::Unchanged,
        Some(old) if old.contains(MANAGED_MARKER) => Outcome::Updated,
        Some(_) => Outcome::Kept,
    };
    if matches!(outcome, Outcome::Added | Outcome::Updated) {
        report.write(&path, &text)?;
    }
    report.step(&format!("{} skill", agent.name), outcome, &path);
    Ok(())
}

/// Brings an installed skill up to this version's text.
pub fn refresh(agent: &HookWiring) -> Result<()> {
    renewal(agent)?.map_or(Ok(()), |(path, text)| report::write(&path, &text))
}

/// The path and the new text of a skill that another version installed.
pub fn renewal(agent: &HookWiring) -> Result<Option<(PathBuf, String)>> {
    let path = path(agent)?;
    let old = report::read(&path)?.unwrap_or_default();
    let Some((_, local)) = old.split_once(MANAGED_MARKER) else { return Ok(None) };
    let new = format!("{SKILL_TEXT}\n{MANAGED_MARKER}{local}");
    Ok((new != old).then_some((path, new)))
}

pub fn remove(agent: &HookWiring, report: &Report) -> Result<()> {
    let path = path(agent)?;
    let Some(text) = report::read(&path)? else { return Ok(()) };
    let outcome = if text.contains(MANAGED_MARKER) { Outcome::Removed } else { Outcome::Kept };
    if outcome == Outcome::Removed && !report.dry_run {
        report.remove_file(&path)?;
        // Its folder and `skills` are removed only if they are empty.
        let _ = path
            .ancestors()
            .skip(1)
            .take(2)
            .try_for_each(|folder: &Path| std::fs::remove_dir(folder));
    }
    report.step(&format!("{} skill", agent.name), outcome, &path);
    Ok(())
}
