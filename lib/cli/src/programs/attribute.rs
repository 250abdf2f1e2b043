//! The command line of `attribute`.

use super::filters::FILTERS;
use crate::{Command, Flag, Program};

pub const EVENTS: Flag = Flag::switch("--events", "read events from stdin, and not the library");
pub const FROM: Flag = Flag::value(
    "--from",
    "COMMIT",
    "start at this commit of the range, where a cut text said to go on",
);

pub static PROGRAM: Program = Program {
    name: "attribute",
    about: "Says which session wrote a line or made a commit, as JSON lines. It decides by content, so \
        it works in any checkout.",
    commands: &[
        Command::new(
            "blame",
            "[FLAGS] FILE[:LINE[-LINE]]",
            "the session behind each line of a file",
        )
        .takes(&[&[EVENTS], FILTERS]),
        Command::new("why", "[FLAGS] [REV...]", "the sessions that made each commit")
            .takes(&[&[FROM], FILTERS]),
        Command::new(
            "checkout",
            "FILE[:LINE]",
            "the folder that 'blame' takes for the file's checkout",
        ),
    ],
};
