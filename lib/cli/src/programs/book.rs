//! The command line of `book`.

use crate::{Command, Completion, Flag, Program};

pub const SPEAKER: Flag =
    Flag::value("--speaker", "WHO", "who said it: person, or agent (the default)")
        .completes(Completion::Words(&["person", "agent"]));
pub const QUOTE: Flag = Flag::value("--quote", "TEXT", "their own words");
pub const SESSION: Flag =
    Flag::value("--session", "ID", "in which session (default: the one that runs this command)")
        .completes(Completion::Sessions);
pub const CALL: Flag =
    Flag::value("--call", "ID", "in whichever recent session made the tool call with this id");
pub const TURN: Flag =
    Flag::value("--turn", "N", "in which turn (default: their latest, or the one with the quote)");

pub static PROGRAM: Program = Program {
    name: "book",
    about: "Appends claims to the Timeline of a Book, and prints a receipt for each. Existing text \
        is never changed. Only 'new', which is for the owner, creates a Book.",
    commands: &[
        Command::new("add", "[FLAGS] NAME CLAIM", "append one claim")
            .takes(&[&[SPEAKER, QUOTE, SESSION, CALL, TURN]]),
        Command::new("new", "NAME", "create a Book, and print its path"),
        Command::new("list", "", "print the names of the Books"),
        Command::new("", "< RECORDS", ""),
    ],
};
