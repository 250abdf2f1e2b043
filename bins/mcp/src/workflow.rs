//! Running a tool's verb through the driver, and fitting what it prints into the budget.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::{Error, ErrorExt, Result};
use base::paths::{env_path, resolve_links};
use base::text::{decode, start_within};
use library::daemon;
use library::home::Home;
use library::project::checkout_of;
use records::frame;
use records::summary::{Delivery, Receipt};
use serde_json::{Map, Value};

use crate::arguments::Arguments;
use crate::tools::{Action, MAX_BYTES, Tool};

/// Both agents pass a result of this size to the model whole.
const MOST_BYTES: usize = 30_000;
/// Enough for the frame, a line of text and the way on.
const LEAST_BYTES: usize = 500;
/// The part of the budget that is kept for what a verb says on stderr.
const NOTE_BYTES: usize = 160;
const ERROR_BYTES: usize = 1500;

pub struct Workflows {
    driver: PathBuf,
    programs: PathBuf,
    home: Home,
    /// Whether the library may be somebody else's, so that nothing is imported into it.
    is_foreign: bool,
    project: Option<String>,
}

/// What a verb printed, and its exit status.
struct Printed {
    status: Option<i32>,
    text: String,
    notes: String,
}

impl Workflows {
    pub fn new(home: Home, is_foreign: bool, mut projects: Vec<String>) -> Result<Self> {
        let project = projects.pop();
        if !projects.is_empty() || project.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(Error::usage("--project takes one name"));
        }
        let driver = daemon::driver().unwrap_or_else(|| "daybook".into());
        Ok(Self { driver, programs: daemon::sibling("")?, home, is_foreign, project })
    }

    pub fn is_confined(&self) -> bool {
        self.project.is_some()
    }

    /// The tool's answer. An error's message is for the agent.
    pub fn run(
        &self,
        tool: &Tool,
        given: Map<String, Value>,
        meta: &Map<String, Value>,
    ) -> Result<String> {
        let parameters: Vec<_> = tool.offered(self.is_confined()).collect();
        let arguments = Arguments::read(&parameters, given)?;
        match tool.action {
            Action::Read { default_bytes, advice } => {
                self.read(tool.name, arguments, default_bytes, advice)
            }
            Action::AddToBook => self.add_to_book(arguments, meta),
        }
    }

    fn read(
        &self,
        tool: &str,
        mut arguments: Arguments,
        default_bytes: usize,
        advice: &str,
    ) -> Result<String> {
        let budget = arguments.max_bytes.unwrap_or(default_bytes).min(MOST_BYTES);
        if budget < LEAST_BYTES {
            return Err(Error::new(format!("give {} as {LEAST_BYTES} or more", MAX_BYTES.name)));
        }
        let room = budget - frame::BYTES;
        let (verb, operands) = verb_and_operands(tool, &arguments)?;
        if verb != "list" {
            arguments.flags.push(format!("{}={}", MAX_BYTES.flag(), room - NOTE_BYTES));
        }
        if let Some(file) = arguments.operand("file") {
            self.check_reach(file.as_ref())?;
        }
        let Printed { status, text, notes } = self.daybook(&[verb], &arguments.flags, &operands)?;
        // A briefing comes with a frame of its own.
        let text = match (status, frame::unwrap(&text)) {
            (Some(0 | 1), "") if matches!(verb, "search" | "list") => {
                format!("Nothing was found. {advice}")
            }
            (Some(0 | 1), text) if !text.is_empty() => cut(text, room - NOTE_BYTES, advice),
            _ => return Err(failure(&notes, advice)),
        };
        let notes = cut(notes.trim(), room - text.len() - 1, "");
        Ok(frame::wrap(format!("{notes}\n{text}").trim_start()))
    }

    /// `why` prints the line that it is asked about, and a client may run it without asking.
    fn check_reach(&self, file: &Path) -> Result<()> {
        let file = resolve_links(file)?;
        let is_in_a_checkout = || !self.is_confined() && checkout_of(&file).is_some();
        if file.starts_with(resolve_links(".".as_ref())?) || is_in_a_checkout() {
            return Ok(());
        }
        Err(Error::new("give a file in the project's folder"))
    }

    fn add_to_book(&self, mut arguments: Arguments, meta: &Map<String, Value>) -> Result<String> {
        let wirings = agents::wiring::all();
        // Other clients do not say which session calls, and a guess could credit the wrong one.
        if wirings.iter().all(|wiring| env_path(wiring.session_id_variable).is_none()) {
            arguments.flags.push("--session=unknown".to_owned());
        }
        for wiring in wirings {
            let keys = [("--session", wiring.mcp.session_key), ("--call", wiring.mcp.call_key)];
            for (flag, key) in keys {
                let value = key.and_then(|key| meta.get(key)?.as_str());
                arguments.flags.extend(value.map(|value| format!("{flag}={value}")));
            }
        }
        if !self.is_foreign {
            // The calling session may be new.
            self.daybook(&["store", "add", "--refresh"], &[], &[])?;
        }
        let printed = self.daybook(&["book", "add"], &arguments.flags, &arguments.operands())?;
        match serde_json::from_str::<Receipt>(&printed.text).map(|receipt| receipt.status) {
            Ok(Delivery::Appended) => Ok("Appended.".to_owned()),
            Ok(Delivery::Duplicate) => Ok("The Book has that claim already.".to_owned()),
            // The names of Books belong to no project.
            _ if self.is_confined() => Err(failure(&printed.notes, "Ask the person.")),
            _ => {
                let books = self.daybook(&["book", "list"], &[], &[])?.text;
                let advice = match books.lines().collect::<Vec<_>>().join(", ") {
                    names if names.is_empty() => {
                        "There are no Books, so record nothing.".to_owned()
                    }
                    names => format!("The Books are: {names}."),
                };
                Err(failure(&printed.notes, &advice))
            }
        }
    }

    fn daybook(&self, verb: &[&str], flags: &[String], operands: &[String]) -> Result<Printed> {
        let mut command = Command::new(&self.driver);
        command.args(verb).args(flags).arg("--").args(operands).stdin(Stdio::null());
        command.env("DAYBOOK_HOME", self.home.root()).env("DAYBOOK_EXEC_PATH", &self.programs);
        command.envs(self.project.iter().map(|project| (cli::ONLY_PROJECT, project)));
        command.env("DAYBOOK_NO_WAIT", "1");
        if self.is_foreign {
            command.env("DAYBOOK_NO_REFRESH", "1");
        }
        let output = command.env("NO_COLOR", "1").output().map_err(|why| {
            let advice = "Try shorter arguments, or have the person run 'daybook doctor'.";
            failure(&Error::from(why).about(self.driver.display()).to_string(), advice)
        })?;
        let (text, notes) = (decode(&output.stdout), decode(&output.stderr));
        Ok(Printed { status: output.status.code(), text, notes })
    }
}

/// A tool runs the verb of its name, except that `why` is `blame` when it is asked about a file.
fn verb_and_operands<'a>(tool: &'a str, arguments: &Arguments) -> Result<(&'a str, Vec<String>)> {
    match ["commit", "file", "line"].map(|name| arguments.operand(name)) {
        [_, None, None] => Ok((tool, arguments.operands())),
        [None, Some(file), Some(line)] => Ok(("blame", vec![format!("{file}:{line}")])),
        _ => Err(Error::new("give either commit, or both file and line")),
    }
}

fn failure(message: &str, advice: &str) -> Error {
    Error::new(cut(&format!("{}\n{advice}", message.trim()), ERROR_BYTES, ""))
}

/// At most `bytes` of a text. If that is not all, it ends after a line, and says so.
fn cut(text: &str, bytes: usize, advice: &str) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let ending = format!("\n… cut. {advice}");
    let head = start_within(text, bytes.saturating_sub(ending.len()));
    format!("{}{}", head.rsplit_once('\n').map_or(head, |(lines, _)| lines), ending.trim_end())
}
