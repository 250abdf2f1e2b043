//! flags: reads and describes command lines, for the driver, the workflows and completion.

mod bash;
mod complete;
mod outline;

use std::io::Write;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use cli::{Args, Verb, programs, verbs};

fn main() -> ExitCode {
    cli::run(&programs::flags::PROGRAM, |args| {
        let text = match args.command() {
            "help" if args.words() == ["all"] => every_command().into_bytes(),
            "help" => verb(args)?.help().into_bytes(),
            "complete" => complete::offers(&args.operands).into_bytes(),
            "parse" => bash::variables(verb(args)?, &args.operands[1..])?,
            "driver" => bash::driver_calls(&args.operands)?,
            _ => return Err(args.unknown_command()),
        };
        let mut out = cli::stdout()?;
        out.write_all(&text)?;
        out.flush()?;
        Ok(cli::SUCCESS)
    })
}

/// The verb that the first operand names.
fn verb(args: &Args) -> Result<&'static Verb> {
    let name = args.words().into_iter().next().unwrap_or_default();
    verbs::named(&name).ok_or_else(|| Error::usage(format!("'{name}' is not a verb")))
}

fn every_command() -> String {
    let row = |title: &str, names: Vec<&str>| cli::wrap(&format!("{title:11}"), &names.join(", "));
    let mut text = String::new();
    for (title, verbs) in verbs::AREAS {
        text += &row(title, verbs.iter().map(|verb| verb.name).collect());
    }
    text + &row("Programs", programs::ALL.iter().map(|program| program.name).collect())
        + "\nEvery command takes --library DIR, --plugin PROGRAM, --help and --version.\n\
           'man daybook' describes them, and 'man 7 daybook' is a tour.\n"
}
