//! The command line of `setup`.

use crate::{Command, Flag, Program};

pub const DRY_RUN: Flag = Flag::switch("--dry-run", "say what would change, and change nothing");
pub const CODEX_NOTIFY: Flag =
    Flag::switch("--codex-notify", "use Codex's notify, which needs no approval, instead of hooks");
pub const NO_SERVICE: Flag =
    Flag::switch("--no-service", "install no service: start a daemon now, and with later sessions");
pub const PURGE: Flag =
    Flag::switch("--purge", "delete the library too; says how many sessions exist nowhere else");
pub const YES: Flag = Flag::switch("--yes", "confirm --purge");

pub static PROGRAM: Program = Program {
    name: "setup",
    about: "Sets daybook up on this machine, and checks the setup. It prints JSON lines.",
    commands: &[
        Command::new(
            "install-hooks",
            "[FLAGS] [SETTINGS]",
            "add the hooks and the skill to Claude Code and Codex",
        )
        .takes(&[&[CODEX_NOTIFY, DRY_RUN]]),
        Command::new("uninstall-hooks", "[FLAGS] [SETTINGS]", "remove them").takes(&[&[DRY_RUN]]),
        Command::new("install-mcp", "[FLAGS]", "register the MCP server with those agents")
            .takes(&[&[DRY_RUN]]),
        Command::new("uninstall-mcp", "[FLAGS]", "remove it").takes(&[&[DRY_RUN]]),
        Command::new(
            "install-daemon",
            "[FLAGS]",
            "turn background mode on, and install its service",
        )
        .takes(&[&[NO_SERVICE]]),
        Command::new("uninstall-daemon", "", "turn it off, and remove the service"),
        Command::new("doctor", "", "check everything, and exit 1 if there is a problem"),
        Command::new("install", "PREFIX", "install the unpacked release that this program is in"),
        Command::new("uninstall", "[FLAGS]", "remove all of these, and the programs")
            .takes(&[&[DRY_RUN, PURGE, YES]]),
    ],
};
