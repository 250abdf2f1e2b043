//! Whether the hooks are there, once each, and firing.

use std::collections::BTreeSet;
use std::path::Path;

use agents::wiring::{self, HookWiring};
use base::error::Result;
use base::text::one_line;
use base::time;
use jiff::{SignedDuration, Timestamp};
use library::journal;
use records::setup::Status::{Problem, Warning};

use super::{Doctor, edit_command, quoted, trust};
use crate::hooks::command::HookCommand;
use crate::hooks::installed::Installed;
use crate::hooks::notify::Notify;
use crate::hooks::settings::{self, WiredHook};
use crate::hooks::{hooks_file, is_installed, skill};
use crate::json_text::JsonText;
use crate::{place, report};

const INSTALL_COMMAND: &str = "daybook install-hooks";
const RECENT_FAULT_AGE: SignedDuration = SignedDuration::from_hours(24);

pub fn check(doctor: &mut Doctor) {
    for agent in wiring::all() {
        if !agent.is_default && !is_installed(agent) {
            continue;
        }
        if let Ok(Some((skill, _))) = skill::renewal(agent) {
            let message = format!("{} is from another version of daybook", skill.display());
            doctor.report(Warning, &format!("{} skill", agent.id()), message, INSTALL_COMMAND);
        }
        let usual = hooks_file(agent).ok();
        let has_hooks = usual
            .as_ref()
            .is_some_and(|file| read(agent, file).is_ok_and(|(hooks, _)| !hooks.is_empty()));
        if check_notify(doctor, agent, has_hooks) {
            continue;
        }
        let mut files =
            if agent.is_default { Installed::load(&doctor.home).settings } else { BTreeSet::new() };
        if files.is_empty() || has_hooks {
            files.extend(usual.clone());
        }
        for file in &files {
            let is_usual = usual.as_ref() == Some(file);
            let fix = if is_usual {
                INSTALL_COMMAND.to_owned()
            } else {
                format!("{INSTALL_COMMAND} {}", quoted(file))
            };
            check_file(doctor, agent, file, &fix);
        }
    }
    check_journal(doctor);
    check_faults(doctor);
}

/// daybook's hooks in a file, and whether the file turns all hooks off.
fn read(agent: &HookWiring, file: &Path) -> Result<(Vec<WiredHook>, bool)> {
    let text = JsonText::parse(report::read(file)?.as_deref())?;
    Ok((settings::wired_hooks(&text)?, text.value()?[agent.disable_key] == true))
}

fn check_file(doctor: &mut Doctor, agent: &HookWiring, file: &Path, fix: &str) {
    let (name, place) = (&format!("{} hooks", agent.id()), file.display());
    let (entries, is_disabled) = match read(agent, file) {
        Ok(read) => read,
        Err(why) => {
            return doctor.report(Warning, name, format!("{place}: {why}"), &edit_command(file));
        }
    };
    let before = doctor.checkup.checks.len();
    let fired = |event: &&str| entries.iter().filter(|entry| entry.event == *event).count();
    let all: Vec<&str> = agent.events.iter().map(|event| event.name).collect();
    let missing: Vec<&str> = all.iter().copied().filter(|event| fired(event) == 0).collect();
    let doubled: Vec<&str> = all.iter().copied().filter(|event| fired(event) > 1).collect();
    for (fault, events) in [("missing from", missing), ("doubled in", doubled)] {
        let which = if events == all { "all".to_owned() } else { events.join(", ") };
        if !events.is_empty() {
            doctor.report(Warning, name, format!("{which} {fault} {place}"), fix);
        }
    }
    let calls: Vec<&HookCommand> = entries.iter().map(|entry| &entry.call).collect();
    let is_custom = calls.iter().any(|call| call.is_custom);
    check_calls(doctor, name, &calls, &if is_custom { edit_command(file) } else { fix.to_owned() });
    if is_disabled {
        doctor.report(
            Warning,
            name,
            format!("{} is set in {place}", agent.disable_key),
            &edit_command(file),
        );
    }
    match trust::skipped_events(agent, file, &entries) {
        Ok(events) if events.is_empty() => {}
        Ok(events) => {
            let which = if events == all { "all".to_owned() } else { events.join(", ") };
            let message = format!("{} skips the hooks that are not trusted: {which}", agent.name);
            doctor.report(Warning, name, message, &approval_fix(agent));
        }
        Err(why) => doctor.report(Warning, name, why.to_string(), &approval_fix(agent)),
    }
    if doctor.checkup.checks.len() == before {
        doctor.ok(name, format!("all {} are in {place}", all.len()));
    }
}

/// Returns false, and checks nothing, unless the agent's `notify` calls daybook.
fn check_notify(doctor: &mut Doctor, agent: &HookWiring, has_hooks_too: bool) -> bool {
    let find = || {
        let setting = agent.notify.as_ref()?;
        let config = place::agent_file(agent.agent, setting.file).ok()?;
        let call = Notify::parse(&report::read(&config).ok()??, setting.key).ok()?.call()?;
        Some((setting.key, config, call))
    };
    let Some((key, config, call)) = find() else { return false };
    let (name, before) = (&format!("{} hooks", agent.id()), doctor.checkup.checks.len());
    check_calls(doctor, name, &[&call], INSTALL_COMMAND);
    if has_hooks_too {
        let message = format!("doubled: both {key} and {} call daybook", agent.hooks_file);
        doctor.report(Warning, name, message, INSTALL_COMMAND);
    }
    if doctor.checkup.checks.len() == before {
        doctor.ok(name, format!("{key} is in {}", config.display()));
    }
    true
}

fn check_calls(doctor: &mut Doctor, name: &str, calls: &[&HookCommand], fix: &str) {
    let missing: BTreeSet<&str> = calls.iter().filter_map(|call| call.missing_program()).collect();
    for program in missing {
        doctor.report(Problem, name, format!("drift: they run {program}, which is not there"), fix);
    }
    // A hook that names no library may be given one by the agent's environment.
    let is_named = place::non_default_library(&doctor.home).is_some();
    let elsewhere = calls.iter().find_map(|call| match &call.library {
        Some(library) if library != doctor.home.root() => Some(library.display().to_string()),
        None if is_named && !call.is_custom => Some("the default one".to_owned()),
        _ => None,
    });
    if let Some(library) = elsewhere {
        doctor.report(Warning, name, format!("they fill another library, {library}"), fix);
    }
}

fn approval_fix(agent: &HookWiring) -> String {
    format!("{}  # and type {}", agent.id(), agent.approval_command.unwrap_or_default())
}

fn check_journal(doctor: &mut Doctor) {
    let entries = journal::read(&doctor.home).unwrap_or_default();
    let message = entries.last().map_or("none has fired yet".to_owned(), |last| {
        let when = last.time().map_or(last.timestamp.clone(), local_time);
        format!("{when}, {} from {}", last.event, last.agent)
    });
    doctor.checkup.last_hook = entries.last().map(|last| last.timestamp.clone());
    doctor.ok("last hook", message);
}

fn check_faults(doctor: &mut Doctor) {
    let path = doctor.home.fault_log();
    let log = report::read(&path).ok().flatten().unwrap_or_default();
    let Some((when, fault)) = log.lines().last().and_then(|line| line.split_once(' ')) else {
        return;
    };
    let is_recent = |time: &Timestamp| Timestamp::now().duration_since(*time) < RECENT_FAULT_AGE;
    if let Some(time) = time::recorded(when).filter(is_recent) {
        let message = format!("a hook failed at {}: {}", local_time(time), one_line(fault, 200));
        doctor.report(Warning, "last hook", message, &format!("tail {}", quoted(&path)));
    }
}

fn local_time(time: Timestamp) -> String {
    time::local_zone().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}
