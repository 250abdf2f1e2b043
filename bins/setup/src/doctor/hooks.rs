//! Whether the hooks are there, once each, and firing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::text::one_line;
use base::time;
use jiff::{SignedDuration, Timestamp};
use library::journal;
use library::logs::fault_log;
use records::setup::Status::{Problem, Warning};

use super::{Doctor, edit, word};
use crate::hooks::command::Call;
use crate::hooks::notify::Notify;
use crate::hooks::settings::{self, EVENTS, Entry};
use crate::hooks::wiring::Wiring;
use crate::hooks::{Agent, CLAUDE, CODEX, codex_config};
use crate::json_text::JsonText;
use crate::{place, report};

const WIRE: &str = "daybook install-hooks";
const FAULTS_STAY_NEWS: SignedDuration = SignedDuration::from_hours(24);

pub fn check(doctor: &mut Doctor) {
    let mut claude = Wiring::load(&doctor.home).settings;
    let usual = CLAUDE.hooks_file().ok();
    let is_wired = |file: &PathBuf| read(file).is_ok_and(|(entries, _)| !entries.is_empty());
    let is_only_one = claude.is_empty();
    claude.extend(usual.clone().filter(|file| is_only_one || is_wired(file)));
    for file in &claude {
        let is_usual = usual.as_ref() == Some(file);
        let fix = if is_usual { WIRE.to_owned() } else { format!("{WIRE} {}", word(file)) };
        check_file(doctor, CLAUDE, file, &fix);
    }
    let mut needs_approval = false;
    if let Some(file) = CODEX.hooks_file().ok().filter(|_| CODEX.is_present()) {
        match notify() {
            Some((config, call)) => check_notify(doctor, &config, &call, is_wired(&file)),
            None => {
                check_file(doctor, CODEX, &file, WIRE);
                needs_approval = is_wired(&file);
            }
        }
    }
    check_journal(doctor, needs_approval);
    check_faults(doctor);
}

/// A file's entries, and whether it turns all hooks off.
fn read(file: &Path) -> Result<(Vec<Entry>, bool)> {
    let text = JsonText::parse(report::read(file)?.as_deref())?;
    Ok((settings::entries(&text)?, text.value()?["disableAllHooks"] == true))
}

fn notify() -> Option<(PathBuf, Call)> {
    let config = codex_config().ok()?;
    let call = Notify::parse(&report::read(&config).ok()??).ok()?.call()?;
    Some((config, call))
}

fn check_file(doctor: &mut Doctor, agent: Agent, file: &Path, fix: &str) {
    let (name, place) = (&format!("{} hooks", agent.id), file.display());
    let (entries, is_disabled) = match read(file) {
        Ok(read) => read,
        Err(why) => return doctor.found(Warning, name, format!("{place}: {why}"), &edit(file)),
    };
    let before = doctor.checkup.checks.len();
    let fired = |event: &&str| entries.iter().filter(|entry| entry.event == *event).count();
    let missing: Vec<&str> = EVENTS.into_iter().filter(|event| fired(event) == 0).collect();
    let doubled: Vec<&str> = EVENTS.into_iter().filter(|event| fired(event) > 1).collect();
    for (fault, events) in [("missing from", missing), ("doubled in", doubled)] {
        let which = if events == EVENTS { "all".to_owned() } else { events.join(", ") };
        if !events.is_empty() {
            doctor.found(Warning, name, format!("{which} {fault} {place}"), fix);
        }
    }
    let calls: Vec<&Call> = entries.iter().map(|entry| &entry.call).collect();
    let is_custom = calls.iter().any(|call| call.is_custom);
    check_calls(doctor, name, &calls, &if is_custom { edit(file) } else { fix.to_owned() });
    if is_disabled {
        doctor.found(Warning, name, format!("disableAllHooks is set in {place}"), &edit(file));
    }
    if doctor.checkup.checks.len() == before {
        doctor.ok(name, format!("all {} are in {place}", EVENTS.len()));
    }
}

fn check_notify(doctor: &mut Doctor, config: &Path, call: &Call, has_hooks_too: bool) {
    let (name, before) = ("codex hooks", doctor.checkup.checks.len());
    check_calls(doctor, name, &[call], WIRE);
    if has_hooks_too {
        doctor.found(Warning, name, "doubled: both notify and hooks.json call daybook", WIRE);
    }
    if doctor.checkup.checks.len() == before {
        doctor.ok(name, format!("notify is in {}", config.display()));
    }
}

fn check_calls(doctor: &mut Doctor, name: &str, calls: &[&Call], fix: &str) {
    let missing: BTreeSet<&str> = calls.iter().filter_map(|call| call.missing_program()).collect();
    for program in missing {
        doctor.found(Problem, name, format!("drift: they run {program}, which is not there"), fix);
    }
    // A hook that names no library may be given one by the agent's environment.
    let is_named = place::unusual_library(&doctor.home).is_some();
    let elsewhere = calls.iter().find_map(|call| match &call.library {
        Some(library) if library != doctor.home.root() => Some(library.display().to_string()),
        None if is_named && !call.is_custom => Some("the default one".to_owned()),
        _ => None,
    });
    if let Some(library) = elsewhere {
        doctor.found(Warning, name, format!("they fill another library, {library}"), fix);
    }
}

fn check_journal(doctor: &mut Doctor, needs_approval: bool) {
    let entries = journal::read(&doctor.home).unwrap_or_default();
    let message = entries.last().map_or("none has fired yet".to_owned(), |last| {
        let when = last.time().map_or(last.timestamp.clone(), local);
        format!("{when}, {} from {}", last.event, last.agent)
    });
    doctor.checkup.last_hook = entries.last().map(|last| last.timestamp.clone());
    doctor.ok("last hook", message);
    if needs_approval && entries.iter().all(|entry| entry.agent != CODEX.id) {
        let message = "none from Codex, which skips hooks until they are approved";
        doctor.found(Warning, "last hook", message, "codex  # and type /hooks");
    }
}

fn check_faults(doctor: &mut Doctor) {
    let path = fault_log(&doctor.home);
    let log = report::read(&path).ok().flatten().unwrap_or_default();
    let Some((when, fault)) = log.lines().last().and_then(|line| line.split_once(' ')) else {
        return;
    };
    let is_news = |time: &Timestamp| Timestamp::now().duration_since(*time) < FAULTS_STAY_NEWS;
    if let Some(time) = time::recorded(when).filter(is_news) {
        let message = format!("a hook failed at {}: {}", local(time), one_line(fault, 200));
        doctor.found(Warning, "last hook", message, &format!("tail {}", word(&path)));
    }
}

fn local(time: Timestamp) -> String {
    time::local_zone().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}
