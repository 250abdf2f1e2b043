//! The command line of `flags`.

use crate::{Command, Program};

pub static PROGRAM: Program = Program {
    name: "flags",
    about: "Reads and describes command lines, for the driver, the workflows and completion.",
    commands: &[
        Command::new("help", "VERB | all", "describe a workflow, or list every command"),
        Command::new("complete", "-- [WORD...] PARTIAL", "print what could replace the last word"),
        Command::new("parse", "-- VERB [WORD...]", "print a verb's flags as bash variables"),
        Command::new("driver", "-- WORD...", "print the driver's own flags and the rest, as bash"),
    ],
};
