//! The manners that every program shares: flags, messages, output and exit status.

mod ask;
mod filter;
mod input;

pub use ask::ask;
pub use filter::take_filter;
pub use input::each_record;

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use agents::extract::Notice;
use base::error::{Error, ErrorExt, Result};
use base::text;
use library::home::Home;
use library::store::{Catalog, Library};

static PROGRAM: OnceLock<&str> = OnceLock::new();
static SOME_INPUT_FAILED: AtomicBool = AtomicBool::new(false);

pub const SUCCESS: u8 = 0;
/// Some input failed, or a search found nothing.
pub const FAILURE: u8 = 1;
/// The command was wrong, or nothing could be done.
pub const TROUBLE: u8 = 2;

/// Runs a program's body and turns its result into an exit status.
pub fn run(program: &'static str, body: impl FnOnce() -> Result<u8>) -> ExitCode {
    PROGRAM.get_or_init(|| program);
    let result = body();
    agents::plugin::take_problems().into_iter().for_each(report);
    ExitCode::from(match result {
        Ok(SUCCESS) if SOME_INPUT_FAILED.load(Ordering::Relaxed) => FAILURE,
        Ok(status) => status,
        Err(error) if error.is_closed_pipe() => SUCCESS,
        Err(error) if error.is_usage() => {
            // In a workflow the person typed its verb, not this program's name.
            let verb = std::env::var("DAYBOOK_VERB").unwrap_or_else(|_| program.to_owned());
            say(format_args!("{error}; see 'daybook {verb} --help'"));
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
    let program = PROGRAM.get().map_or(String::new(), |name| format!(" {name}"));
    let line = format!("daybook{program}: {}\n", text::printable(&message.to_string()));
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
    catalog.warnings.iter().for_each(warn);
    Ok(catalog)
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

/// A command line. It handles `--help`, `--version`, `--library` and `--plugin`, and collects operands.
pub struct Args {
    parser: lexopt::Parser,
    usage: &'static str,
    flag: String,
    library: Option<PathBuf>,
    pub operands: Vec<OsString>,
}

impl Args {
    pub fn new(usage: &'static str) -> Self {
        Self {
            parser: lexopt::Parser::from_env(),
            usage,
            flag: String::new(),
            library: None,
            operands: Vec::new(),
        }
    }

    /// The next flag with its dashes, or `None` at the end of the command line.
    pub fn next_flag(&mut self) -> Result<Option<String>> {
        while self.advance()? {
            if !self.flag.is_empty() {
                return Ok(Some(self.flag.clone()));
            }
        }
        Ok(None)
    }

    /// The first operand, for a program with subcommands. Only the shared flags may precede it.
    pub fn subcommand(&mut self) -> Result<Option<String>> {
        while self.advance()? {
            if let Some(name) = self.operands.pop() {
                return Ok(Some(name.to_string_lossy().into_owned()));
            }
            if !self.flag.is_empty() {
                return Err(self.unknown());
            }
        }
        Ok(None)
    }

    /// Takes one argument. `self.flag` is left empty unless it is a flag for the caller.
    fn advance(&mut self) -> Result<bool> {
        self.flag = match self.parser.next().map_err(usage_error)? {
            None => return Ok(false),
            Some(lexopt::Arg::Short(letter)) => format!("-{letter}"),
            Some(lexopt::Arg::Long(name)) => format!("--{name}"),
            Some(lexopt::Arg::Value(operand)) => {
                self.operands.push(operand);
                String::new()
            }
        };
        match self.flag.as_str() {
            "-h" | "--help" => print_and_exit(self.usage.trim_end()),
            "-V" | "--version" => print_and_exit(concat!("daybook ", env!("CARGO_PKG_VERSION"))),
            "--library" => self.library = Some(self.path()?),
            "--plugin" => agents::plugin::register(self.path()?),
            _ => return Ok(true),
        }
        self.flag.clear();
        Ok(true)
    }

    /// The value of the current flag.
    pub fn value<T: FromStr<Err: Display>>(&mut self) -> Result<T> {
        let value = self.parser.value().map_err(usage_error)?;
        let value = value.to_string_lossy();
        value.parse().map_err(|why| Error::usage(format!("{} {value}: {why}", self.flag)))
    }

    pub fn path(&mut self) -> Result<PathBuf> {
        match self.parser.value().map_err(usage_error)? {
            path if path.is_empty() => Err(Error::usage(format!("{} needs a path", self.flag))),
            path => Ok(path.into()),
        }
    }

    /// Reads the rest of a command line that has no flags of its own.
    pub fn no_flags(&mut self) -> Result<()> {
        self.next_flag()?.map_or(Ok(()), |_| Err(self.unknown()))
    }

    pub fn no_operands(&self) -> Result<()> {
        let extra = self.words().into_iter().next();
        extra.map_or(Ok(()), |word| Err(Error::usage(format!("unexpected argument '{word}'"))))
    }

    /// The operands as text.
    pub fn words(&self) -> Vec<String> {
        self.operands.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// The error for a flag that the program does not have.
    pub fn unknown(&self) -> Error {
        Error::usage(format!("unknown flag {}", self.flag))
    }

    /// Whether `--library` was given, here or to the driver. Such a library may be somebody else's.
    pub fn names_library(&self) -> bool {
        self.library.is_some() || base::paths::env_path("DAYBOOK_NO_REFRESH").is_some()
    }

    /// daybook's folder. Ask once the flags have been read.
    pub fn home(&self) -> Result<Home> {
        self.library.clone().map_or_else(Home::from_env, |root| Ok(Home::at(root)))
    }
}

fn usage_error(error: lexopt::Error) -> Error {
    Error::usage(error.to_string())
}

fn print_and_exit(text: &str) -> ! {
    let _ = writeln!(io::stdout(), "{text}");
    std::process::exit(SUCCESS.into())
}
