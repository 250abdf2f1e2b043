//! `install-daemon` and `uninstall-daemon`.

use std::path::Path;
use std::process::Command;

use agents::model_cli;
use base::error::{ErrorExt, Result};
use base::files::{if_exists, is_executable};
use base::paths::env_path;
use base::text::{decode, shell_word};
use cli::Args;
use cli::programs::setup::NO_SERVICE;
use library::Library;
use library::config::Config;
use library::daemon::{self as daemon, sibling};
use library::home::Home;
use records::setup::{Outcome, ProcessingMode};
use serde_json::json;

use crate::doctor::sessions;
use crate::json_text::{At, JsonText};
use crate::place;
use crate::report::{self, Report, count};
use crate::service::Service;
use crate::service::environment::{self, Environment};

const MODE: &str = "background mode";
/// cron refuses a command of 1,000 characters.
const MAX_CRON_PATH_BYTES: usize = 400;

pub fn install(args: &Args) -> Result<u8> {
    let wants_service = !args.has(NO_SERVICE);
    args.no_operands()?;
    let library = Library::open(args.home()?)?;
    let (home, config) = (&library.home, &library.config);
    if wants_service {
        environment::refuse_secrets()?;
    }
    let (service, environment) = (Service::of(home)?, environment::capture(home)?);
    let mut report = Report::default();
    // Counted before the daemon can begin on it.
    let backlog = sessions::count(&library, &cli::catalog(&library)?).pending;
    report.note(format!(
        "The backlog is {}. {}",
        count(backlog, "session"),
        describe_limits(config)
    ));

    let changed = set_mode(home, ProcessingMode::Background, &report)?;
    let started = if wants_service {
        install_service(&service, &environment, &mut report)
    } else {
        remove_service(&service, &report).and_then(|()| start_unmanaged(home))
    };
    if let Err(why) = started {
        set_mode(home, config.processing_mode, &report)?;
        cli::fail(format_args!("the daemon was not installed, and the mode is as it was: {why}"));
        report.advise(
            "This line for 'crontab -e' does the same job:",
            cron_line(config, &environment)?,
        );
        report.advise(
            "Or let each new session start a daemon:",
            "daybook install-daemon --no-service",
        );
        return Ok(cli::FAILURE);
    }
    report.step(MODE, if changed { Outcome::Added } else { Outcome::Unchanged }, &home.config());
    let has_key = model_cli::API_KEY_VARIABLES.iter().any(|name| env_path(name).is_some());
    if wants_service && config.keep_api_env && has_key {
        report.note(format!(
            "Your API key was not copied into the service: {} needs a login of its own there.",
            model_cli::NAME
        ));
    }
    if wants_service && let Some(command) = service.manager.logout_advice() {
        report.advise("To keep the daemon running after you log out:", command);
    }
    Ok(cli::SUCCESS)
}

pub fn uninstall(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let mut report = Report::default();
    let service = Service::of(&args.home()?)?;
    let switched = cli::keep_going(switch_off(&service.home, &report))?;
    remove_service(&service, &report)?;
    if switched.is_some() {
        report.note("Background mode is off: tokens are spent only when you ask.");
    }
    Ok(cli::SUCCESS)
}

/// Ends background mode. This comes before `remove_service`, so that no hook starts another daemon.
pub fn switch_off(home: &Home, report: &Report) -> Result<()> {
    if set_mode(home, ProcessingMode::Foreground, report)? {
        report.step(MODE, Outcome::Removed, &home.config());
    }
    Ok(())
}

/// If the manager fails, the file is put back as it was.
fn install_service(
    service: &Service,
    environment: &Environment,
    report: &mut Report,
) -> Result<()> {
    let Service { manager, name, file, home } = service;
    let text = manager.describe(name, place::settings_text(&sibling("debounce")?)?, environment);
    let old = report::read(file)?;
    let outcome = match &old {
        None => Outcome::Added,
        Some(old) if *old == text => Outcome::Unchanged,
        Some(_) => Outcome::Updated,
    };
    if outcome != Outcome::Unchanged || daemon::daemon_pid(home).is_none() {
        if old.is_some() {
            // It may not be loaded. If the manager is broken, the next step says so.
            let _ = manager.stop(name);
        }
        daemon::stop(home)?;
        report.write(file, &text)?;
        if let Err(why) = manager.enable(name, file) {
            match &old {
                Some(old) => report.write(file, old)?,
                None => {
                    let _ = manager.disable(name);
                    report.remove_file(file)?;
                }
            }
            let _ = manager.reload();
            return Err(why);
        }
    }
    report.step("service", outcome, file);
    Ok(())
}

pub fn remove_service(service: &Service, report: &Report) -> Result<()> {
    let Service { manager, name, file, home } = service;
    if service.is_installed() {
        if !report.dry_run {
            manager.disable(name).unwrap_or_else(cli::warn);
            report.remove_file(file)?;
            let _ = manager.reload();
        }
        report.step("service", Outcome::Removed, file);
    }
    if report.dry_run { Ok(()) } else { daemon::stop(home).map(drop) }
}

fn start_unmanaged(home: &Home) -> Result<()> {
    daemon::start(Command::new(sibling("debounce")?), home).map(drop)
}

/// Returns whether the mode changed. A mistake in another setting does not stop it.
fn set_mode(home: &Home, mode: ProcessingMode, report: &Report) -> Result<bool> {
    const KEY: &str = "processing_mode";
    let path = home.config();
    let text = if_exists(fs_err::read(&path))?.as_deref().map(decode);
    let mut config =
        JsonText::parse(text.as_deref()).map_err(|error| error.about(path.display()))?;
    let current = config.value()?.get(KEY).cloned();
    if current.unwrap_or(json!(Config::default().processing_mode)) == json!(mode) {
        return Ok(false);
    }
    config.set(&[At::Key(KEY)], &mode)?;
    report.write(&path, config.text()).map(|()| true)
}

fn describe_limits(config: &Config) -> String {
    let calls = config.max_calls_per_day.map(|calls| count(calls, "model call"));
    let cost = config.max_cost_per_day.map(|dollars| format!("${dollars:.2}"));
    match calls.into_iter().chain(cost).collect::<Vec<_>>().join(" and ") {
        limits if limits.is_empty() => {
            "Nothing caps the spending: set max_calls_per_day.".to_owned()
        }
        limits => format!("Unattended work stops at {limits} a day."),
    }
}

fn cron_line(config: &Config, environment: &Environment) -> Result<String> {
    let assign = |(name, value): &(String, String)| match name.as_str() {
        "PATH" if value.len() > MAX_CRON_PATH_BYTES => {
            format!("PATH={} ", shell_word(&shortened_path(value)))
        }
        _ => format!("{name}={} ", shell_word(value)),
    };
    let variables: String = environment.iter().map(assign).collect();
    let (driver, workers) =
        (shell_word(place::settings_text(&place::driver())?), config.concurrency.max(1));
    let when = match config.scan_interval_minutes.ceil().max(1.0) {
        minutes if minutes < 60.0 => format!("*/{minutes} * * * *"),
        minutes => format!("0 */{} * * *", (minutes / 60.0).round().min(23.0)),
    };
    let command = format!("{variables}{driver} process --unattended --quiet --workers {workers}");
    // cron reads a bare % as a newline.
    Ok(format!("{when} {}", command.replace('%', "\\%")))
}

/// The folders of a PATH that hold what `process` starts.
fn shortened_path(path: &str) -> String {
    let holds_one = |folder: &&str| {
        let names = [model_cli::NAME, "node", "bash", "env"];
        names.iter().any(|name| is_executable(&Path::new(folder).join(name)))
    };
    path.split(':').filter(holds_one).collect::<Vec<_>>().join(":")
}
