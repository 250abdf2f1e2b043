//! setup: wires hooks and services, and checks them.

mod background;
mod doctor;
mod hooks;
mod json_text;
mod mcp;
mod place;
mod report;
mod service;
mod tree;
mod uninstall;

use std::process::ExitCode;

use cli::programs::setup::PROGRAM;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| match args.command() {
        "install-hooks" => hooks::install(args),
        "uninstall-hooks" => hooks::uninstall(args),
        "install-mcp" => mcp::install(args),
        "uninstall-mcp" => mcp::uninstall(args),
        "install-daemon" => background::install(args),
        "uninstall-daemon" => background::uninstall(args),
        "doctor" => doctor::run(args),
        "install" => tree::install(args),
        "uninstall" => uninstall::run(args),
        _ => Err(args.unknown_command()),
    })
}
