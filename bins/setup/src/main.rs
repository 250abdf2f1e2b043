//! setup: wires hooks and services, and checks them.

mod background;
mod doctor;
mod hooks;
mod json_text;
mod place;
mod report;
mod service;
mod tree;
mod uninstall;

use std::process::ExitCode;

use base::error::{Error, ErrorExt};
use cli::Args;

const USAGE: &str = "\
usage: setup install-hooks [--codex-notify] [--dry-run] [SETTINGS]
       setup uninstall-hooks [--dry-run] [SETTINGS]
       setup install-daemon [--no-service] | uninstall-daemon
       setup doctor
       setup install PREFIX
       setup uninstall [--dry-run] [--purge --yes]

Wires daybook into this machine, and checks the wiring. It prints JSON lines.

  install-hooks     add the hooks and the skill to Claude Code and Codex
                      --codex-notify  use Codex's notify instead of its hooks
                      --dry-run       say what would change, and change nothing
  uninstall-hooks   take them out again
  install-daemon    turn background mode on, and install its service
                      --no-service    start a daemon that no service manager keeps
  uninstall-daemon  turn it off, and remove the service
  doctor            check everything; exit 1 if there is a problem
  install           put the unpacked release that this program is in under PREFIX
  uninstall         remove hooks, skill, service and programs
                      --purge --yes   and the library too

  --library DIR  use this folder instead of $DAYBOOK_HOME or ~/.daybook
";

fn main() -> ExitCode {
    cli::run("setup", || {
        let mut args = Args::new(USAGE);
        match args.subcommand()?.as_deref() {
            Some("install-hooks") => hooks::install(args),
            Some("uninstall-hooks") => hooks::uninstall(args),
            Some("install-daemon") => background::install(args),
            Some("uninstall-daemon") => background::uninstall(args),
            Some("doctor") => doctor::run(args),
            Some("install") => tree::install(args),
            Some("uninstall") => uninstall::run(args),
            Some(other) => Err(Error::usage(format!("'{other}' is not a command of setup"))),
            None => Err(Error::usage("a command is needed")),
        }
    })
}
