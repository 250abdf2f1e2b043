//! The manners that every program shares: flags, messages, output and exit status.

mod args;
mod ask;
mod filter;
mod flag;
mod help;
mod input;
mod parse;
mod program;
pub mod programs;
mod verb;
pub mod verbs;

pub use args::{Args, VerbLine};
pub use ask::ask;
pub use flag::{Completion, Flag};
pub use help::wrap;
pub use input::{each_record, opens_array};
pub use program::Program;
pub use verb::Verb;

use program::Command;
use verb::Stage;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use agents::extract::Notice;
use base::error::{ErrorExt, Result};
use base::text;
use library::config::Config;
use library::{Catalog, Library};
use redact::Redactor;

/// The command that the person typed, such as `daybook list`.
static TYPED_COMMAND: OnceLock<String> = OnceLock::new();
static SOME_INPUT_FAILED: AtomicBool = AtomicBool::new(false);

/// The driver sets it for a workflow.
const VERB_VARIABLE: &str = "DAYBOOK_VERB";

/// The variable by which `mcp --project` hides all other projects from the commands that it runs.
pub const ONLY_PROJECT: &str = "DAYBOOK_ONLY_PROJECT";

pub const SUCCESS: u8 = 0;
/// Some input failed, or a search found nothing.
pub const FAILURE: u8 = 1;
/// The command was wrong, or nothing could be done.
pub const TROUBLE: u8 = 2;

/// Reads the command line, runs a program's body, and turns its result into an exit status.
pub fn run(program: &'static Program, body: impl FnOnce(&Args) -> Result<u8>) -> ExitCode {
    // In a workflow the person typed its verb, not this program's name.
    let verb = std::env::var(VERB_VARIABLE).unwrap_or_else(|_| program.name.to_owned());
    let typed = TYPED_COMMAND.get_or_init(|| format!("daybook {verb}").trim_end().to_owned());
    let result = Args::parse(program).and_then(|args| body(&args));
    agents::plugin::take_problems().into_iter().for_each(report);
    ExitCode::from(match result {
        Ok(SUCCESS) if SOME_INPUT_FAILED.load(Ordering::Relaxed) => FAILURE,
        Ok(status) => status,
        Err(error) if error.is_closed_pipe() => SUCCESS,
        Err(error) if error.is_usage() => {
            say(format_args!("{error}; see '{typed} --help'"));
            TROUBLE
        }
        Err(error) => {
            say(error);
            TROUBLE
        }
    })
}

/// Prints one line on stderr. Paths and transcript text pass through here, so escapes are removed.
pub fn say(message: impl Display) {
    let typed = TYPED_COMMAND.get().map_or("daybook", String::as_str);
    let line = format!("{typed}: {}\n", text::printable(&message.to_string()));
    // With stderr closed there is nobody left to tell.
    let _ = io::stderr().write_all(line.as_bytes());
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// Reports one bad input. The program goes on, and exits 1 at the end.
pub fn fail(message: impl Display) {
    SOME_INPUT_FAILED.store(true, Ordering::Relaxed);
    say(message);
}

/// Reports something that did not stop the work.
pub fn report(notice: Notice) {
    match notice {
        Notice::Damage(damage) => warn(damage),
        Notice::Failure(error) => fail(error),
    }
}

/// The library's catalog, after reporting its warnings.
pub fn catalog(library: &Library) -> Result<Catalog> {
    let catalog = library.catalog()?;
    // The warnings are dropped too, since they may name another project's sessions.
    if let Ok(project) = std::env::var(ONLY_PROJECT) {
        return catalog.confined_to(&project);
    }
    catalog.warnings.iter().for_each(warn);
    Ok(catalog)
}

/// Says why a command found no session to work on.
pub fn explain_no_sessions(library: &Library, catalog: &Catalog) {
    let root = library.home.root();
    if !catalog.entries().is_empty() {
        say("no session matches the filters");
    } else if !root.exists() {
        say(format_args!("there is no library in {}; 'daybook import' makes one", root.display()));
    } else if catalog.warnings.is_empty() {
        say("the library is empty; 'daybook import' fills it");
    }
}

/// If so, a stage that gets no input need not explain that: the stage before it has.
pub fn is_in_workflow() -> bool {
    std::env::var_os(VERB_VARIABLE).is_some()
}

/// The config's redactor, for a stage that opens no library. With no HOME it has the built-in rules.
pub fn redactor(args: &Args) -> Result<Redactor> {
    let config = args.home().map_or_else(|_| Ok(Config::default()), |home| Config::load(&home));
    let redactor = config.and_then(|config| config.redactor());
    // The stage before this one has read the same file, and has stopped.
    let has_no_input = || io::stdin().lock().fill_buf().is_ok_and(|bytes| bytes.is_empty());
    if redactor.is_err() && args.operands.is_empty() && is_in_workflow() && has_no_input() {
        std::process::exit(TROUBLE.into());
    }
    redactor
}

/// Reports the failure of one input and goes on, unless the fault is with the output.
pub fn keep_going<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_fatal() => Err(error),
        Err(error) => {
            fail(error);
            Ok(None)
        }
    }
}

/// Buffered stdout, without the line buffering that `io::stdout` adds. The caller flushes it.
pub fn stdout() -> Result<BufWriter<File>> {
    Ok(BufWriter::with_capacity(64 << 10, File::from(io::stdout().as_fd().try_clone_to_owned()?)))
}
