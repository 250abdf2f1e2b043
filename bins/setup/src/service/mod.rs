//! The service that keeps a library's daemon running, under systemd or launchd.

pub mod environment;
mod launchd;
mod systemd;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use base::{id, text};
use library::home::Home;

use crate::{place, report};
use environment::Environment;

pub trait Manager {
    fn folder(&self) -> Result<PathBuf>;
    fn extension(&self) -> &'static str;
    /// The text of a service's file.
    fn describe(&self, name: &str, program: &str, environment: &Environment) -> String;
    /// Reads back what `describe` wrote.
    fn program(&self, text: &str) -> Option<String>;
    fn variable(&self, text: &str, name: &str) -> Option<String>;
    /// Starts it now, and at every login.
    fn enable(&self, name: &str, file: &Path) -> Result<()>;
    fn disable(&self, name: &str) -> Result<()>;
    fn start(&self, name: &str, file: &Path) -> Result<()>;
    fn stop(&self, name: &str) -> Result<()>;

    /// Tells the manager that its files have changed.
    fn reload(&self) -> Result<()> {
        Ok(())
    }

    /// The command that lets services run while their owner is logged out.
    fn logout_advice(&self) -> Option<&'static str> {
        None
    }
}

fn manager() -> Result<&'static dyn Manager> {
    match std::env::var("DAYBOOK_SERVICE_MANAGER").unwrap_or_default().as_str() {
        "" if cfg!(target_os = "macos") => Ok(&launchd::Launchd),
        "" | "systemd" => Ok(&systemd::Systemd),
        "launchd" => Ok(&launchd::Launchd),
        other => Err(Error::new(format!(
            "DAYBOOK_SERVICE_MANAGER is '{other}'; set it to systemd or launchd"
        ))),
    }
}

/// One library's service, installed or not.
pub struct Service {
    pub manager: &'static dyn Manager,
    pub name: String,
    pub file: PathBuf,
    pub home: Home,
}

impl Service {
    pub fn of(home: &Home) -> Result<Self> {
        let manager = manager()?;
        // Collecting the components drops a trailing slash, which would make it another name.
        let suffix = place::non_default_library(home).map(|root| {
            let root: PathBuf = root.components().collect();
            format!("-{}", id::short(&id::digest(root.as_os_str().as_encoded_bytes())))
        });
        let name = format!("daybook{}", suffix.unwrap_or_default());
        let file = manager.folder()?.join(format!("{name}.{}", manager.extension()));
        Ok(Self { manager, name, file, home: home.clone() })
    }

    /// This library's, and those of the other libraries whose daemons are programs in `folder`.
    pub fn all(home: &Home, folder: &Path) -> Result<Vec<Self>> {
        let own = Self::of(home)?;
        let other = |file: PathBuf| {
            let text = std::fs::read_to_string(&file).ok()?;
            let service = Self::of(&Home::at(own.manager.variable(&text, "DAYBOOK_HOME")?)).ok()?;
            let is_here = service.program()?.parent() == Some(folder);
            (is_here && service.file == file && file != own.file).then_some(service)
        };
        let files = std::fs::read_dir(own.manager.folder()?).into_iter().flatten().flatten();
        let mut all: Vec<Self> = files.filter_map(|entry| other(entry.path())).collect();
        all.push(own);
        Ok(all)
    }

    pub fn is_installed(&self) -> bool {
        self.file.exists()
    }

    /// The program that the installed file starts.
    pub fn program(&self) -> Option<PathBuf> {
        self.manager.program(&report::read(&self.file).ok()??).map(PathBuf::from)
    }

    /// A variable's value in the installed file.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.manager.variable(&report::read(&self.file).ok()??, name)
    }
}

fn run(program: &str, arguments: &[&str]) -> Result<()> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|why| Error::new(format!("cannot run {program}: {why}")))?;
    if output.status.success() {
        return Ok(());
    }
    let said = text::one_line(&String::from_utf8_lossy(&output.stderr), 300);
    let why = if said.is_empty() { output.status.to_string() } else { said };
    Err(Error::new(format!("'{program} {}' failed: {why}", arguments.join(" "))))
}
