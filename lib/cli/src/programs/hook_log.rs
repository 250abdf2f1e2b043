//! The command line of `hook-log`.

use crate::{Command, Program};

/// Only the help comes from here. A hook may not fail, so hook-log logs a wrong word and goes on.
pub static PROGRAM: Program = Program {
    name: "hook-log",
    about: "Takes an agent's hook payload, on stdin or as the last argument. It adds the event to \
        the journal, updates the session's line in the ledger, and has the session archived when a \
        turn ends. It always exits 0, and prints only at SessionStart. Errors go to \
        state/hook-errors.log. 'daybook install-hooks' sets it up.",
    commands: &[Command::only("[claude|codex] [--library DIR] [JSON]")],
};
