//! The command line of `ledger`.

use crate::{Command, Flag, Program};

pub const LIMIT: Flag = Flag::value("--limit", "N", "at most N sessions");

pub static PROGRAM: Program = Program {
    name: "ledger",
    about: "Prints the entries of $DAYBOOK_LEDGER or ~/agent-sessions.md as JSON lines.",
    commands: &[
        Command::new("", "", ""),
        Command::new(
            "find",
            "[FLAGS] WORD...",
            "only those that contain every word, newest first; exits 1 if none does",
        )
        .takes(&[&[LIMIT]]),
        Command::new(
            "add",
            "< SESSIONS",
            "add a line for each session that has none, and print it",
        ),
    ],
};
