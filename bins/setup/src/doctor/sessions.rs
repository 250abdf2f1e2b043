//! The library: its size and health, what is summarized, and what it is about to miss.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use agents::discover::{Found, Survey};
use agents::extract::Source;
use agents::source::SourceFile;
use base::error::Result;
use library::config::Config;
use library::marks::{self, State};
use library::store::{Catalog, CatalogEntry, Library};
use records::setup::Status::{Problem, Warning};
use records::setup::{LibrarySize, SessionCounts};

use super::{Doctor, edit};
use crate::hooks::CLAUDE;
use crate::json_text::JsonText;
use crate::{place, report};

const DEFAULT_CLEANUP_DAYS: u64 = 30;
const SOON_DAYS: u64 = 7;

/// `config` stands in for a file that does not load, so that the library is checked all the same.
pub fn check(doctor: &mut Doctor, config: &Config) {
    let home = doctor.home.clone();
    let library =
        match (Library::open(home.clone()), Config::load(&home).and_then(|it| it.redactor())) {
            (Ok(library), _) => library,
            (Err(_), Err(_)) => {
                let redactor = config.redactor().unwrap_or_default();
                Library { home, config: config.clone(), redactor }
            }
            (Err(why), Ok(_)) => {
                let fix = edit(&home.library().join("format.json"));
                let why = why.to_string();
                let fix = if why.ends_with("update daybook") { "daybook update" } else { &fix };
                return doctor.found(Problem, "library", why.clone(), fix);
            }
        };
    if let Err(why) = check_library(doctor, &library) {
        doctor.found(Problem, "library", why.to_string(), "daybook verify --repair");
    }
}

fn check_library(doctor: &mut Doctor, library: &Library) -> Result<()> {
    let (catalog, damaged) = (cli::catalog(library)?, library.verify()?.faults.len() as u64);
    let path = library.home.root().to_string_lossy().into_owned();
    let (sessions, bytes) = (listed(&catalog).count() as u64, size(&library.home.library()));
    let about = format!("{} in {path}, {}", report::count(sessions, "session"), amount(bytes));
    doctor.checkup.library = Some(LibrarySize { path, sessions, bytes, damaged });
    if damaged == 0 {
        doctor.ok("library", format!("{about}, intact"));
    } else {
        let message = format!("{about}, with {}", report::count(damaged, "damaged file"));
        doctor.found(Problem, "library", message, "daybook verify --repair");
    }

    let counts = count(library, &catalog);
    let message =
        format!("{} done, {} pending, {} failed", counts.done, counts.pending, counts.failed);
    doctor.checkup.sessions = Some(counts);
    match counts.failed {
        0 => doctor.ok("summaries", message),
        _ => doctor.found(Warning, "summaries", message, "daybook process --retry-failed"),
    }

    let at_risk = at_risk(library, &catalog)?;
    doctor.checkup.at_risk = Some(at_risk);
    let unarchived = report::count(at_risk, "unarchived session");
    let message = format!("{unarchived} due for deletion within {SOON_DAYS} days");
    match at_risk {
        0 => doctor.ok("at risk", message),
        _ => doctor.found(Warning, "at risk", message, "daybook import"),
    }
    Ok(())
}

/// The sessions that lists show.
pub fn listed(catalog: &Catalog) -> impl Iterator<Item = &CatalogEntry> {
    catalog.sessions().filter(|entry| entry.session.parent.is_none() && !entry.is_empty())
}

pub fn count(library: &Library, catalog: &Catalog) -> SessionCounts {
    let mut counts = SessionCounts::default();
    for entry in listed(catalog) {
        let summarized = entry.summary.as_ref().map(|summary| summary.activity);
        match marks::state(&library.home, &entry.session, summarized) {
            State::Done => counts.done += 1,
            _ if entry.folders().any(|folder| library.config.skips(folder)) => {}
            State::Terminal => counts.failed += 1,
            State::Unprocessed | State::Retriable => counts.pending += 1,
        }
    }
    counts
}

/// Only Claude Code deletes sessions, and it goes by their files' mtimes.
fn at_risk(library: &Library, catalog: &Catalog) -> Result<u64> {
    let projects = place::agent_home(CLAUDE.id).unwrap_or_default().join("projects");
    let old_age =
        Duration::from_secs(cleanup_days().saturating_sub(SOON_DAYS).saturating_mul(86_400));
    let is_old = |found: &&Found| {
        let modified = found.path().metadata().and_then(|about| about.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age >= old_age))
    };
    let forgotten: HashSet<String> =
        library.forgotten()?.into_iter().map(|it| it.session_id).collect();
    let is_wanted = |source: &Source| {
        let is_skipped = source.cwd.as_deref().is_some_and(|folder| library.config.skips(folder));
        source.parent.is_none() && !is_skipped && !forgotten.contains(&source.id)
    };
    let is_unkept = |source: &Source| {
        let kept = catalog.get(&source.id).and_then(|entry| library.transcript(entry).ok());
        kept.and_then(|kept| length(&kept)) < length(&source.files.transcript)
    };
    let found = if projects.is_absolute() { Survey::default().path(&projects) } else { Vec::new() };
    let sources = found.iter().filter(is_old).filter_map(|it| Source::identify(it, None).ok()?);
    Ok(sources.filter(is_wanted).filter(is_unkept).count() as u64)
}

fn cleanup_days() -> u64 {
    let read = || {
        let text = report::read(&CLAUDE.hooks_file().ok()?).ok()?;
        JsonText::parse(text.as_deref()).ok()?.value().ok()?["cleanupPeriodDays"].as_u64()
    };
    read().filter(|&days| days > 0).unwrap_or(DEFAULT_CLEANUP_DAYS)
}

fn length(file: &SourceFile) -> Option<u64> {
    io::copy(&mut file.open().ok()?, &mut io::sink()).ok()
}

fn size(folder: &Path) -> u64 {
    let of = |entry: std::fs::DirEntry| match entry.metadata() {
        Ok(about) if about.is_dir() => size(&entry.path()),
        about => about.map_or(0, |about| about.len()),
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(of).sum()
}

fn amount(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes >= 1e9 => format!("{:.1} GB", bytes / 1e9),
        bytes if bytes >= 1e6 => format!("{:.1} MB", bytes / 1e6),
        bytes => format!("{:.0} kB", (bytes / 1e3).ceil()),
    }
}
