//! hook-log: notes that something happened, in milliseconds, and never gets in the agent's way.

mod archive;
mod briefing;
mod catch_up;
mod context;
mod faults;
mod hook;
mod importer;
mod input;
mod jobs;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;

use agents::payload::Payload;
use base::error::{Error, Result};
use base::paths::env_path;
use cli::programs::hook_log::PROGRAM;
use library::home::Home;
use library::logs::log_fault;

use jobs::Job;

#[derive(Default)]
struct CommandLine {
    agent: Option<&'static str>,
    library: Option<OsString>,
    payload: Option<Vec<u8>>,
    /// A mistake in the wiring is logged, and the event is still noted.
    ignored: Vec<String>,
}

fn main() {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    match args.as_slice() {
        [flag] if flag == "--help" || flag == "-h" => return print(PROGRAM.help("").trim_end()),
        [flag] if flag == "--version" || flag == "-V" => {
            return print(concat!("daybook ", env!("CARGO_PKG_VERSION")));
        }
        _ if env_path("DAYBOOK_INSIDE_MODEL").is_some() => return,
        _ => {}
    }
    let line = CommandLine::parse(args);
    let Ok(home) = line.library.clone().map_or_else(Home::from_env, |root| Ok(Home::at(root)))
    else {
        return;
    };
    faults::contain(&home);
    let done = match Job::from_env() {
        Some(job) => job.run(&home),
        None => run(line, &home),
    };
    done.unwrap_or_else(|fault| log_fault(&home, fault));
}

fn run(line: CommandLine, home: &Home) -> Result<()> {
    faults::limit_time(home);
    if !line.ignored.is_empty() {
        log_fault(home, format_args!("unknown arguments: {}", line.ignored.join(" ")));
    }
    let payload = Payload::parse(&line.payload.map_or_else(input::read_stdin, Ok)?)?;
    if payload.event.is_empty() && payload.external_id.is_none() {
        return Err(Error::new("the hook's payload names neither an event nor a session"));
    }
    hook::handle(home, line.agent, payload)
}

impl CommandLine {
    fn parse(args: Vec<OsString>) -> Self {
        let (mut line, mut parser) = (Self::default(), lexopt::Parser::from_args(args));
        while let Some(arg) = parser.next().transpose() {
            match arg {
                Ok(lexopt::Arg::Value(word)) if agent_named(&word).is_some() => {
                    line.agent = agent_named(&word)
                }
                Ok(lexopt::Arg::Value(json)) if json.as_encoded_bytes().contains(&b'{') => {
                    line.payload = Some(json.into_vec());
                }
                Ok(lexopt::Arg::Long("library")) => {
                    line.library = parser.value().ok().filter(|folder| !folder.is_empty());
                }
                Ok(other) => line.ignored.push(other.unexpected().to_string()),
                Err(why) => line.ignored.push(why.to_string()),
            }
        }
        line
    }
}

fn agent_named(word: &OsString) -> Option<&'static str> {
    agents::wiring::all().into_iter().map(|wiring| wiring.id()).find(|id| word == id)
}

fn print(text: &str) {
    // A closed stdout is no reason to fail.
    let _ = writeln!(std::io::stdout(), "{text}");
}
