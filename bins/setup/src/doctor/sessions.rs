//! The library: its size and health, what is summarized, and what it is about to miss.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use agents::discover::{Found, Survey};
use agents::extract::Source;
use agents::source::SourceFile;
use agents::{Agent, Retention};
use base::error::Result;
use library::config::Config;
use library::marks::{self, State};
use library::{Catalog, CatalogEntry, Library};
use records::setup::Status::{Problem, Warning};
use records::setup::{LibrarySize, SessionCounts};

use super::{Doctor, edit_command};

use crate::json_text::JsonText;
use crate::{place, report};

const SOON_DAYS: u64 = 7;
const MAX_SOURCES_LISTED: usize = 10;

/// `config` is used if config.json does not load, so that the library is still checked.
pub fn check(doctor: &mut Doctor, config: &Config) {
    let home = doctor.home.clone();
    let library = match (
        Library::open(home.clone()),
        Config::load(&home).and_then(|config| config.redactor()),
    ) {
        (Ok(library), _) => library,
        (Err(_), Err(_)) => Library::with_config(home, config.clone()),
        (Err(why), Ok(_)) => {
            let fix = edit_command(&home.format_file());
            let why = why.to_string();
            let fix = if why.ends_with("update daybook") { "daybook update" } else { &fix };
            return doctor.report(Problem, "library", why.clone(), fix);
        }
    };
    if let Err(why) = check_library(doctor, &library) {
        doctor.report(Problem, "library", why.to_string(), "daybook verify --repair");
    }
}

fn check_library(doctor: &mut Doctor, library: &Library) -> Result<()> {
    let (catalog, verification) = (cli::catalog(library)?, library.verify()?);
    let damaged = verification.faults.len() as u64;
    let path = library.home.root().to_string_lossy().into_owned();
    let (sessions, bytes) = (listed(&catalog).count() as u64, size(&library.home.library()));
    let about = format!("{} in {path}, {}", report::count(sessions, "session"), format_size(bytes));
    doctor.checkup.library = Some(LibrarySize { path, sessions, bytes, damaged });
    if damaged == 0 {
        doctor.ok("library", format!("{about}, intact"));
    } else {
        let message = format!("{about}, with {}", report::count(damaged, "damaged file"));
        doctor.report(Problem, "library", message, "daybook verify --repair");
    }
    for name in &verification.still_stored {
        let message =
            format!("{} is forgotten, but its bytes are still here", base::id::short(name));
        doctor.report(Warning, "library", message, &library.forget_command(name));
    }
    if !verification.strays.is_empty() {
        let files = report::count(verification.strays.len() as u64, "stray file");
        doctor.report(
            Warning,
            "library",
            format!("{files} may hold forgotten text"),
            "daybook verify",
        );
    }

    report_faulty_sources(doctor, &catalog);

    let counts = count(library, &catalog);
    let message =
        format!("{} done, {} pending, {} failed", counts.done, counts.pending, counts.failed);
    doctor.checkup.sessions = Some(counts);
    match counts.failed {
        0 => doctor.ok("summaries", message),
        _ => doctor.report(Warning, "summaries", message, "daybook process --retry-failed"),
    }

    let mut at_risk = 0;
    for &agent in agents::known_agents() {
        if let Some(retention) = agent.retention() {
            at_risk += count_at_risk(library, &catalog, agent, retention)?;
        }
    }
    doctor.checkup.at_risk = Some(at_risk);
    let unarchived = report::count(at_risk, "unarchived session");
    let message = format!("{unarchived} due for deletion within {SOON_DAYS} days");
    match at_risk {
        0 => doctor.ok("at risk", message),
        _ => doctor.report(Warning, "at risk", message, "daybook import"),
    }
    Ok(())
}

/// What the import said once about sources that it could not read whole.
fn report_faulty_sources(doctor: &mut Doctor, catalog: &Catalog) {
    let fault = |entry: &CatalogEntry| {
        let (id, session) = (base::id::short(&entry.session.id), &entry.session);
        if entry.has_unread_talk {
            let why = agents::extract::nothing_read(Path::new(&session.source), &session.agent);
            return Some((why.to_string(), format!("daybook store cat {id}")));
        }
        Some((entry.damage.clone()?, format!("daybook show {id} --all")))
    };
    let faults: Vec<_> = catalog.sessions().filter_map(fault).collect();
    let unlisted = faults.len().saturating_sub(MAX_SOURCES_LISTED) as u64;
    for (number, (mut message, fix)) in (1..=MAX_SOURCES_LISTED).zip(faults) {
        if number == MAX_SOURCES_LISTED && unlisted > 0 {
            message += &format!(" (and {} with faults)", report::count(unlisted, "older session"));
        }
        doctor.report(Warning, "sources", message, &fix);
    }
}

/// The sessions that lists show.
pub fn listed(catalog: &Catalog) -> impl Iterator<Item = &CatalogEntry> {
    catalog.sessions().filter(|entry| {
        entry.session.parent.is_none() && !entry.session.internal && !entry.is_empty()
    })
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

/// The sessions that an agent will soon delete, and that the library does not hold in full.
fn count_at_risk(
    library: &Library,
    catalog: &Catalog,
    agent: &dyn Agent,
    retention: Retention,
) -> Result<u64> {
    let Ok(folder) = place::agent_file(agent, retention.folder) else { return Ok(0) };
    let days = retention_days(agent, retention);
    let old_age = Duration::from_secs(days.saturating_sub(SOON_DAYS).saturating_mul(86_400));
    let is_old = |found: &&Found| {
        let modified = found.path().metadata().and_then(|about| about.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age >= old_age))
    };
    let forgotten: HashSet<String> =
        library.forgotten()?.into_iter().map(|forgotten| forgotten.session_id).collect();
    let is_wanted = |source: &Source| {
        let is_skipped = source.cwd.as_deref().is_some_and(|folder| library.config.skips(folder));
        source.parent.is_none() && !is_skipped && !forgotten.contains(&source.id)
    };
    let is_unarchived = |source: &Source| {
        let kept = catalog.get(&source.id).and_then(|entry| library.transcript(entry).ok());
        kept.and_then(|kept| length(&kept)) < length(&source.files.transcript)
    };
    let found = Survey::default().path(&folder);
    let sources =
        found.iter().filter(is_old).filter_map(|found| Source::identify(found, None).ok()?);
    Ok(sources.filter(is_wanted).filter(is_unarchived).count() as u64)
}

fn retention_days(agent: &dyn Agent, retention: Retention) -> u64 {
    let read = || {
        let text = report::read(&place::agent_file(agent, retention.settings_file).ok()?).ok()?;
        JsonText::parse(text.as_deref()).ok()?.value().ok()?[retention.days_key].as_u64()
    };
    read().filter(|&days| days > 0).unwrap_or(retention.default_days)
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

fn format_size(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes >= 1e9 => format!("{:.1} GB", bytes / 1e9),
        bytes if bytes >= 1e6 => format!("{:.1} MB", bytes / 1e6),
        bytes => format!("{:.0} kB", (bytes / 1e3).ceil()),
    }
}
