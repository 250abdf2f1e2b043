//! `store add`

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use agents::Adapter;
use agents::discover::{Found, Survey};
use agents::source::{MaxBytes, SourceFile};
use base::error::{Error, Result};
use base::id::fingerprint;
use base::lines::write_record;
use cli::Args;
use cli::programs::extract::{ADAPTER, MAX_BYTES};
use cli::programs::store::{QUIET, REFRESH};
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};
use library::{Library, Progress, last_config};

use crate::forget::own_ledger;

/// A smaller import ends before a progress bar could be seen.
const PROGRESS_BAR_MIN_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verbosity {
    Normal,
    Quiet,
    /// Runs before another command, which continues even if this fails.
    Refresh,
}

pub fn run(args: &Args) -> Result<u8> {
    let forced = args.get::<String>(ADAPTER)?.map(|name| agents::named(&name)).transpose()?;
    if let Some(max_bytes) = args.get::<MaxBytes>(MAX_BYTES)? {
        max_bytes.apply();
    }
    let verbosity = match args.last_of(&[QUIET, REFRESH]) {
        None => Verbosity::Normal,
        Some(flag) if flag == QUIET => Verbosity::Quiet,
        Some(_) => Verbosity::Refresh,
    };
    if verbosity != Verbosity::Refresh {
        let (library, config_fault) = Library::open_for_archiving(args.home()?)?;
        let status = add(args, &library.with_adapters(), forced, verbosity)?;
        let Some(fault) = config_fault else { return Ok(status) };
        return Err(Error::new(format!("{fault}. This import used the last settings that loaded")));
    }
    if !args.names_library() {
        // If the library does not open, the next stage reports that.
        let Ok((library, _)) = args.home().and_then(Library::open_for_archiving) else {
            return Ok(cli::SUCCESS);
        };
        if let Err(error) = add(args, &library.with_adapters(), forced, verbosity) {
            cli::warn(format_args!("the latest sessions were not imported: {error}"));
        }
    }
    Ok(cli::SUCCESS)
}

fn add(
    args: &Args,
    library: &Library,
    forced: Option<&'static dyn Adapter>,
    verbosity: Verbosity,
) -> Result<u8> {
    let fail =
        |error| if verbosity == Verbosity::Refresh { cli::warn(error) } else { cli::fail(error) };
    last_config::remember(&library.home);
    if let Some(ledger) = own_ledger(args) {
        library.apply_new_patterns(&ledger).unwrap_or_else(fail);
    }
    let mut survey = Survey::default();
    let found = find_sources(args, &mut survey, verbosity);
    let unreachable = survey.problems.len() as u64;
    survey.problems.into_iter().for_each(fail);

    let bar: OnceLock<ProgressBar> = OnceLock::new();
    let above_bar = |print: &dyn Fn()| bar.get().map_or_else(print, |bar| bar.suspend(print));
    let out = Mutex::new(cli::stdout()?);
    let is_partial = AtomicBool::new(false);
    let stored = Mutex::new(HashSet::new());
    let mut report = library.import(&found, forced, &|progress| match progress {
        Progress::Planned(bytes)
            if bytes >= PROGRESS_BAR_MIN_BYTES
                && verbosity != Verbosity::Quiet
                && std::io::stderr().is_terminal() =>
        {
            bar.get_or_init(|| progress_bar("importing", bytes));
        }
        Progress::LowOnSpace { needed, free } => cli::warn(format_args!(
            "No space left for a whole import: it may need {}, and the disk has {} free. \
             What does not fit will be left out",
            DecimalBytes(needed),
            DecimalBytes(free)
        )),
        Progress::LeftOut => is_partial.store(true, Ordering::Relaxed),
        Progress::Read(bytes) => bar.get().into_iter().for_each(|bar| bar.inc(bytes)),
        Progress::Warning(damage) if verbosity == Verbosity::Normal => {
            above_bar(&|| cli::warn(&damage))
        }
        Progress::Failure(error) => above_bar(&|| fail(error.clone())),
        Progress::Stored(session) if verbosity == Verbosity::Normal => {
            bar.get().into_iter().for_each(ProgressBar::finish_and_clear);
            let _ = stored
                .lock()
                .map(|mut paths| paths.insert(fingerprint(Path::new(&session.source))));
            // A write that fails here fails again for the counts below.
            let _ = out.lock().map(|mut out| write_record(&mut *out, &session));
        }
        _ => {}
    })?;
    drop(bar);
    report.failed += unreachable;
    // The library keeps a compressed log's content, where a truncated frame does not show. So the
    // sources are checked here.
    let stored = stored.into_inner().unwrap_or_default();
    let files = found
        .iter()
        .filter(|source| stored.contains(&fingerprint(source.path())))
        .flat_map(|source| source.group.files.iter());
    report.damaged += files.filter_map(SourceFile::cut_warning).map(cli::warn).count() as u64;
    if let (Verbosity::Normal, Ok(mut out)) = (verbosity, out.into_inner()) {
        write_record(&mut out, &report)?;
        out.flush()?;
    }
    Ok(match (is_partial.into_inner(), report.new + report.grown) {
        (false, _) => cli::SUCCESS,
        (true, 0) => cli::TROUBLE,
        (true, _) => cli::FAILURE,
    })
}

fn find_sources(args: &Args, survey: &mut Survey, verbosity: Verbosity) -> Vec<Found> {
    if !args.operands.is_empty() {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for path in &args.operands {
            // The sessions of one file may share its path, so only earlier operands count.
            let mut more = survey.path_with_subagents(Path::new(path));
            more.retain(|found| !seen.contains(found.path()));
            seen.extend(more.iter().map(|found| found.path().to_owned()));
            found.append(&mut more);
        }
        if found.is_empty() && survey.problems.is_empty() {
            cli::warn(format_args!("no transcripts are in {}", args.words().join(", ")));
        }
        return found;
    }
    let found = survey.homes();
    if verbosity == Verbosity::Normal {
        agents::unread_stores().into_iter().for_each(cli::warn);
    }
    if found.is_empty() && verbosity == Verbosity::Normal {
        cli::warn(
            "no agent has sessions here; 'daybook adapters' shows where they were looked for",
        );
    }
    found
}

pub fn progress_bar(verb: &'static str, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{prefix} {wide_bar} {decimal_bytes} of {decimal_total_bytes}",
    );
    ProgressBar::new(bytes)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear)
}
