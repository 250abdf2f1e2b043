//! The verbs that install, check and describe daybook.

use super::RENDER;
use crate::programs::{debounce, setup};
use crate::{Completion, Flag, Stage, Verb};

pub(crate) const VERBS: &[Verb] = &[
    INSTALL_HOOKS,
    UNINSTALL_HOOKS,
    INSTALL_MCP,
    UNINSTALL_MCP,
    INSTALL_DAEMON,
    UNINSTALL_DAEMON,
    DAEMON,
    DOCTOR,
    UPDATE,
    UNINSTALL,
    HELP,
    COMPLETE,
];

const INSTALL_HOOKS: Verb = Verb::new(
    "install-hooks",
    "[FLAGS] [SETTINGS]",
    "Has Claude Code, and Codex if it is installed, archive every session as it happens. It adds \
    hooks and a skill, keeps all other settings, and runs a first import. SETTINGS is a Claude Code \
    settings file other than ~/.claude/settings.json.",
)
.stages(&[Stage::main("setup install-hooks", &[&[setup::CODEX_NOTIFY, setup::DRY_RUN]]), RENDER]);

const UNINSTALL_HOOKS: Verb = Verb::new(
    "uninstall-hooks",
    "[FLAGS] [SETTINGS]",
    "Removes daybook's hooks and skill from Claude Code and Codex. Other hooks stay, and so do the \
    library and the ledger.",
)
.stages(&[Stage::main("setup uninstall-hooks", &[&[setup::DRY_RUN]]), RENDER]);

const INSTALL_MCP: Verb = Verb::new(
    "install-mcp",
    "[FLAGS]",
    "Lets Claude Code and Codex search and read past sessions, by registering 'daybook mcp' with \
    each that is installed. It says what they need you to approve.",
)
.stages(&[Stage::main("setup install-mcp", &[&[setup::DRY_RUN]]), RENDER]);

const UNINSTALL_MCP: Verb = Verb::new(
    "uninstall-mcp",
    "[FLAGS]",
    "Removes daybook's MCP server from Claude Code and Codex.",
)
.stages(&[Stage::main("setup uninstall-mcp", &[&[setup::DRY_RUN]]), RENDER]);

const INSTALL_DAEMON: Verb = Verb::new(
    "install-daemon",
    "[FLAGS]",
    "Turns background mode on: sessions are summarized once they are quiet. This spends tokens, up \
    to max_calls_per_day and max_cost_per_day in config.json. It installs a systemd user unit or a \
    launchd agent. If that fails, it changes nothing and prints a cron line that does the same job.",
)
.stages(&[Stage::main("setup install-daemon", &[&[setup::NO_SERVICE]]), RENDER]);

const UNINSTALL_DAEMON: Verb = Verb::new(
    "uninstall-daemon",
    "[FLAGS]",
    "Turns background mode off, stops the daemon and removes its service.",
)
.stages(&[Stage::main("setup uninstall-daemon", &[]), RENDER]);

const DAEMON: Verb = Verb::new(
    "daemon",
    "[--bg | --stop | --status [--json]]",
    "Runs 'daybook process' whenever every session has been quiet for a while. It does nothing \
    unless 'daybook install-daemon' has turned background mode on.",
)
.stages(&[Stage::main("debounce", &[debounce::ACTIONS]), RENDER.needs(debounce::STATUS)]);

const DOCTOR: Verb = Verb::new(
    "doctor",
    "[FLAGS]",
    "Checks the config, the model program, the mode and its service, the hooks and the library. \
    Each finding comes with the command that fixes it. It exits 1 if there is a problem, and 0 if \
    there are only warnings. With --json it prints one record, which has schemaVersion and ok.",
)
.stages(&[Stage::main("setup doctor", &[]), RENDER]);

const UPDATE: Verb = Verb::new(
    "update",
    "[TARBALL | CHECKOUT | --git URL]",
    "Installs daybook again from where it was installed from, or from the source that is named. \
    Hooks and the service keep working, and a running daemon is restarted. DAYBOOK_VERSION chooses \
    a version at a DAYBOOK_BASE_URL.",
)
.own_flags(&[Flag::value("--git", "URL", "clone and build this repository")]);

const UNINSTALL: Verb = Verb::new(
    "uninstall",
    "[FLAGS]",
    "Removes the programs, the hooks, the skill, the MCP server and the service. The library, the \
    ledger and other hooks stay.",
)
.stages(&[Stage::main("setup uninstall", &[&[setup::DRY_RUN, setup::PURGE, setup::YES]]), RENDER]);

const HELP: Verb = Verb::new("help", "[COMMAND | all]", "Describes a command, or lists them.")
    .completes(Completion::Verbs);

const COMPLETE: Verb = Verb::new(
    "complete",
    "[WORD...] PARTIAL",
    "For the shells' completion scripts: given the words after 'daybook', prints what could replace \
    the last one, one on each line.",
);
