//! The command line of `redact`.

use crate::{Command, Flag, Program};

pub const TEXT: Flag = Flag::switch("--text", "read plain text, not JSON lines");
pub const LIST: Flag = Flag::switch(
    "--list",
    "read events, and print a masked record for each secret of each session",
);
pub const NO_REDACT: Flag = Flag::switch("--no-redact", "leave secrets in");

pub static PROGRAM: Program = Program {
    name: "redact",
    about: "Copies JSON lines from each FILE, or from stdin, with every secret replaced by \
        [REDACTED]. The library's config.json can add redact_patterns and redact_exceptions.",
    commands: &[Command::only("[FLAGS] [FILE...]").takes(&[&[TEXT, LIST, NO_REDACT]])],
};
