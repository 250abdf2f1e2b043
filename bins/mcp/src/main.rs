//! mcp: lets an agent run the workflows, over the Model Context Protocol.

mod arguments;
mod protocol;
mod tools;
mod workflow;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use base::lines::{Lines, write_record};
use cli::programs::mcp::{PROGRAM, PROJECT};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::register_conditional_shutdown;

use workflow::Workflows;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| {
        args.no_operands()?;
        let workflows = Workflows::new(args.home()?, args.names_library(), args.get_all(PROJECT)?)?;
        // Clients end a server with these signals, so they are no failure.
        for signal in [SIGINT, SIGTERM] {
            register_conditional_shutdown(signal, 0, Arc::new(AtomicBool::new(true)))?;
        }
        let (mut lines, mut out) = (Lines::new(io::stdin().lock()), cli::stdout()?);
        while let Some(line) = lines.next_line()? {
            if let Some(reply) = protocol::reply(&line, &workflows) {
                write_record(&mut out, &reply)?;
                out.flush()?;
            }
        }
        Ok(cli::SUCCESS)
    })
}
