//! The command line of `search`.

use super::filters::{FILTERS, LIMIT, SUBAGENTS};
use super::render::JSON;
use crate::{Command, Completion, Flag, Program};

pub const IN: Flag =
    Flag::value("--in", "PLACE", "talk, tools, reasoning, summaries or books; by default all")
        .completes(Completion::Words(&["talk", "tools", "reasoning", "summaries", "books"]))
        .repeatable();
pub const EXACT: Flag = Flag::switch("--exact", "the words are one literal phrase");
pub const REGEX: Flag = Flag::switch("--regex", "the words are one regular expression");
pub const MATCHES: Flag =
    Flag::switch("--matches", "a hit for every matching event, not one a session");
pub const MAX_BYTES: Flag =
    Flag::value("--max-bytes", "N", "fill N bytes with the best passages of the best sessions");

/// The verb `search` offers all of these.
pub(crate) const SEARCHING: &[Flag] = &[
    IN,
    EXACT,
    REGEX,
    MATCHES,
    MAX_BYTES,
    LIMIT.help("at most N hits (default 20, or all with --matches)"),
    SUBAGENTS.help("a subagent is a hit of its own, not its parent's"),
];

pub static PROGRAM: Program = Program {
    name: "search",
    about: "Prints a hit record for each matching session, best first. Any word may match, in any \
        case, even inside an identifier. It searches the library, or the events or session records \
        that are piped in.",
    commands: &[Command::only("[FLAGS] WORD...").takes(&[
        SEARCHING,
        FILTERS,
        &[JSON.help("--max-bytes counts the records, and not the text that render makes of them")],
    ])],
};
