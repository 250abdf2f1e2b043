//! `doctor`. Every check runs even if others fail, since it is needed most when much is broken.

mod config;
mod hooks;
mod mcp;
mod mode;
mod model;
pub mod sessions;
mod trust;

use std::io::Write;
use std::path::Path;

use base::error::Result;
use base::lines::write_record;
use base::text::shell_word;
use cli::Args;
use library::home::Home;
use records::setup::{Check, Checkup, Status};

use crate::place;

const SCHEMA_VERSION: u64 = 1;

pub fn run(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let checkup = Checkup {
        schema_version: SCHEMA_VERSION,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        path: std::env::var_os("PATH").unwrap_or_default().to_string_lossy().into_owned(),
        ..Checkup::default()
    };
    let mut doctor = Doctor { home: args.home()?, checkup };
    let config = config::check(&mut doctor);
    model::check(&mut doctor, &config);
    check_path(&mut doctor);
    mode::check(&mut doctor);
    hooks::check(&mut doctor);
    mcp::check(&mut doctor);
    sessions::check(&mut doctor, &config);
    for store in agents::unread_stores() {
        doctor.report(Status::Warning, "not read", store.to_string(), "man daybook-adapter");
    }
    mode::check_spending(&mut doctor, &config);

    let mut checkup = doctor.checkup;
    checkup.ok = checkup.checks.iter().all(|check| check.status != Status::Problem);
    let mut out = cli::stdout()?;
    write_record(&mut out, &checkup)?;
    out.flush()?;
    Ok(if checkup.ok { cli::SUCCESS } else { cli::FAILURE })
}

pub struct Doctor {
    home: Home,
    checkup: Checkup,
}

impl Doctor {
    fn ok(&mut self, name: &str, message: impl Into<String>) {
        let (name, message) = (name.to_owned(), message.into());
        self.checkup.checks.push(Check { name, status: Status::Ok, message, fix: None });
    }

    /// Records a warning or a problem. If `fix` is a daybook command, it is given this library.
    fn report(&mut self, status: Status, name: &str, message: impl Into<String>, fix: &str) {
        let fix = match (fix.strip_prefix("daybook "), place::non_default_library(&self.home)) {
            (Some(rest), Some(library)) if !rest.starts_with("--library ") => {
                format!("daybook --library {} {rest}", quoted(library))
            }
            _ => fix.to_owned(),
        };
        let (name, message) = (name.to_owned(), message.into());
        self.checkup.checks.push(Check { name, status, message, fix: Some(fix) });
    }
}

fn quoted(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

/// The command that opens a file for its owner to correct.
fn edit_command(path: &Path) -> String {
    format!("${{EDITOR:-vi}} {}", quoted(path))
}

fn check_path(doctor: &mut Doctor) {
    let driver = place::driver();
    let message = match place::on_path("daybook") {
        Some(first) if first.canonicalize().ok() == driver.canonicalize().ok() => {
            return doctor.ok("PATH", doctor.checkup.path.clone());
        }
        Some(first) => format!("another daybook comes first, {}", first.display()),
        None => format!("daybook is not in {}", doctor.checkup.path),
    };
    let fix = format!("export PATH={}:\"$PATH\"", quoted(driver.parent().unwrap_or(&driver)));
    doctor.report(Status::Warning, "PATH", message, &fix);
}
