//! Starts the user's pager.

use std::env;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use signal_hook::consts::SIGINT;

/// Starts the pager with a pipe to its stdin. Without one, output goes straight to the terminal.
pub fn start() -> Option<Child> {
    let chosen = env::var("DAYBOOK_PAGER").or_else(|_| env::var("PAGER")).ok();
    let line = chosen.as_deref().unwrap_or("less -FRX");
    let mut command = command(line)?;
    if env::var_os("LESS").is_none() {
        // Without these options, `less` prints the colour escapes as text.
        command.env("LESS", "FRX");
    }
    match command.stdin(Stdio::piped()).spawn() {
        Ok(pager) => {
            // Ctrl-C is left to the pager. If it ended render, the pager would keep the terminal.
            let _ = signal_hook::flag::register(SIGINT, Arc::default());
            Some(pager)
        }
        Err(why) => {
            if chosen.is_some() {
                cli::warn(format_args!(
                    "cannot start the pager '{line}': {why}; set DAYBOOK_PAGER"
                ));
            }
            None
        }
    }
}

/// A shell is used only where it is needed, since it would hide that the pager is missing.
fn command(line: &str) -> Option<Command> {
    let needs_shell = line.contains(['|', '>', '<', ';', '&', '$', '~', '=']);
    let words = match shlex::split(line) {
        Some(words) if !needs_shell => words,
        _ => ["/bin/sh", "-c", line].map(str::to_owned).into(),
    };
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    Some(command)
}
