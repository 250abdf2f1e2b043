//! `install-mcp` and `uninstall-mcp`

mod entry;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use agents::wiring::{self, HookWiring};
use base::error::{Error, ErrorExt, Result};
use base::files::is_executable;
use base::paths::env_path;
use base::text::{decode, one_line};
use cli::Args;
use cli::programs::setup::DRY_RUN;
use library::home::Home;
use records::own_calls::MCP_SERVER;
use records::setup::Outcome;

use crate::place;
use crate::report::{self, Report};
pub use entry::Entry;
use entry::ServerFile;

pub const LIBRARY_VARIABLE: &str = "DAYBOOK_HOME";

pub fn install(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let (home, mut report) = (args.home()?, Report::new(args.has(DRY_RUN)));
    let present: Vec<_> = wiring::all().into_iter().filter(|agent| is_present(agent)).collect();
    if present.is_empty() {
        let why = "no agent that daybook can register with is installed; for other clients, see 'man daybook-mcp'";
        return Err(Error::new(why));
    }
    for agent in present {
        cli::keep_going(Registration::read(agent).and_then(|found| found.add(&home, &mut report)))?;
    }
    Ok(cli::SUCCESS)
}

pub fn uninstall(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let mut report = Report::new(args.has(DRY_RUN));
    if !remove(&report)? {
        report.note("The MCP server is not registered.");
    }
    Ok(cli::SUCCESS)
}

/// Returns whether there was a registration to remove.
pub fn remove(report: &Report) -> Result<bool> {
    let mut found_any = false;
    for agent in wiring::all() {
        let removed = Registration::read(agent).and_then(|found| found.remove(report));
        found_any |= cli::keep_going(removed)?.unwrap_or(false);
    }
    Ok(found_any)
}

fn is_present(agent: &HookWiring) -> bool {
    agent.agent.home().is_some_and(|folder| folder.is_dir()) || program(agent).is_some()
}

/// The agent's own program.
fn program(agent: &HookWiring) -> Option<PathBuf> {
    match agent.agent.program_variable().and_then(env_path) {
        Some(named) if named.components().count() > 1 => is_executable(&named).then_some(named),
        Some(name) => place::on_path(&name.to_string_lossy()),
        None => place::on_path(agent.mcp.program),
    }
}

/// What one agent's settings say of daybook's server.
pub struct Registration {
    agent: &'static HookWiring,
    path: PathBuf,
    file: ServerFile,
    pub entry: Option<Entry>,
}

impl Registration {
    pub fn read(agent: &'static HookWiring) -> Result<Self> {
        let path = (agent.mcp.file)().map_or_else(place::owner_home, Ok)?;
        let text = report::read(&path)?;
        let about_file = |error: Error| error.about(path.display());
        let file = ServerFile::parse(&agent.mcp, text.as_deref()).map_err(about_file)?;
        Ok(Self { agent, entry: file.entry().map_err(about_file)?, file, path })
    }

    fn add(mut self, home: &Home, report: &mut Report) -> Result<()> {
        let wanted = self.wanted(home)?;
        let outcome = match &self.entry {
            None => Outcome::Added,
            Some(entry) if !entry.is_daybook() => Outcome::Kept,
            Some(entry) if *entry == wanted => Outcome::Unchanged,
            Some(_) => Outcome::Updated,
        };
        if !report.dry_run && matches!(outcome, Outcome::Added | Outcome::Updated) {
            // The agent's `mcp add` refuses an entry that exists, or drops what the owner added.
            match program(self.agent).filter(|_| self.entry.is_none()) {
                Some(program) => self.run_agent(program, "add", &add_arguments(&wanted))?,
                None => {
                    self.file.set(&wanted)?;
                    report.write(&self.path, &self.file.text())?;
                }
            }
        }
        report.step(&self.subject(), outcome, &self.path);
        match outcome {
            Outcome::Kept => report.note(format!(
                "{} has another server called {MCP_SERVER}. Remove it, and run this again.",
                self.agent.name
            )),
            _ => report.advise(self.agent.mcp.approval, self.agent.mcp.approval_setting),
        }
        Ok(())
    }

    /// The entry for this installation. The arguments and variables that the owner added stay.
    fn wanted(&self, home: &Home) -> Result<Entry> {
        let old = self.entry.as_ref();
        let mut env = old.map(|entry| entry.env.clone()).unwrap_or_default();
        // Codex gives a server hardly any of its own environment.
        let names = agents::known_agents().iter().filter_map(|agent| agent.home_variable());
        let folders = names.filter_map(|name| Some((name, env_path(name)?)));
        for (name, folder) in folders.chain([(LIBRARY_VARIABLE, home.root().to_owned())]) {
            env.insert(name.into(), place::settings_text(&std::path::absolute(folder)?)?.into());
        }
        let args = old.map_or_else(|| vec!["mcp".to_owned()], |entry| entry.args.clone());
        Ok(Entry { command: place::settings_text(&place::driver())?.to_owned(), args, env })
    }

    fn remove(mut self, report: &Report) -> Result<bool> {
        if !self.entry.as_ref().is_some_and(Entry::is_daybook) {
            return Ok(false);
        }
        match program(self.agent) {
            _ if report.dry_run => {}
            Some(program) => self.run_agent(program, "remove", &[])?,
            None => {
                self.file.remove()?;
                report.write(&self.path, &self.file.text())?;
            }
        }
        report.step(&self.subject(), Outcome::Removed, &self.path);
        Ok(true)
    }

    /// Runs the agent's `mcp COMMAND`. Unlike an edit, that cannot collide with its own writes.
    fn run_agent(&self, program: PathBuf, command: &str, arguments: &[String]) -> Result<()> {
        let mut agent = Command::new(&program);
        agent.args(["mcp", command]).args(self.agent.mcp.scope).arg(MCP_SERVER).args(arguments);
        let output = agent.stdin(Stdio::null()).output();
        let output = output.map_err(|why| Error::from(why).about(program.display()))?;
        if output.status.success() {
            return Ok(());
        }
        let said = one_line(&decode(&[output.stderr, output.stdout].concat()), 300);
        Err(Error::new(format!("'{} mcp {command}' failed: {said}", self.agent.mcp.program)))
    }

    fn subject(&self) -> String {
        format!("{} MCP", self.agent.name)
    }
}

fn add_arguments(entry: &Entry) -> Vec<String> {
    let variables =
        entry.env.iter().map(|(name, value)| ["--env".into(), format!("{name}={value}")]);
    let command = ["--".to_owned(), entry.command.clone()];
    variables.flatten().chain(command).chain(entry.args.iter().cloned()).collect()
}
