//! The command line of `render`.

use crate::{Command, Completion, Flag, Program};

pub const ALL: Flag =
    Flag::switch("--all", "include reasoning, injected text, usage and other rows");
pub const VERBOSE: Flag =
    Flag::switch("--verbose", "show tool arguments, results and diffs in full");
pub const AT: Flag = Flag::value(
    "--at",
    "SEQ|TURN",
    "show that event, or a turn such as T005, in full, and a few entries around it",
);
pub const OUTLINE: Flag =
    Flag::switch("--outline", "one line for each prompt, with the files changed after it");
pub const TALK: Flag = Flag::switch("--talk", "only what the person and the agent said");
pub const SUMMARY: Flag = Flag::switch("--summary", "the summary that 'daybook process' wrote");
pub const TURNS: Flag = Flag::value("--turns", "A-B", "only these turns; A- is from turn A on");
pub const LAST: Flag =
    Flag::value("--last", "N", "only the last N prompts, and what followed each");
pub const MAX_BYTES: Flag =
    Flag::value("--max-bytes", "N", "print at most N bytes, ending with the command that goes on");
pub const FROM: Flag =
    Flag::value("--from", "PLACE", "start at that event, or where a cut text said to go on");
pub const REPLAY: Flag =
    Flag::switch("--replay", "play the timeline with its recorded gaps; nothing is executed");
pub const SPEED: Flag =
    Flag::value("--speed", "N", "with --replay, divide the gaps by N (default 1)");
pub const MAX_DELAY: Flag =
    Flag::value("--max-delay", "S", "with --replay, pause for at most S seconds (default 2)");

/// The flags that choose a part of a session.
pub const PARTS: &[Flag] = &[OUTLINE, TALK, SUMMARY, AT, TURNS, LAST, MAX_BYTES, FROM];
/// The other flags for a session's timeline. `show` offers both groups.
pub(crate) const TIMELINE: &[Flag] = &[ALL, VERBOSE, REPLAY, SPEED, MAX_DELAY];

pub const JSON: Flag = Flag::switch("--json", "print the records, as JSON lines");
pub const TIMEZONE: Flag = Flag::value(
    "--timezone",
    "ZONE",
    "show times in UTC, a zone such as Asia/Singapore, or at an offset",
)
.common();
pub const WIDTH: Flag =
    Flag::value("--width", "N", "fit lines to N columns, even in a pipe").common();
pub const COLOR: Flag = Flag::value("--color", "WHEN", "auto (the default), always or never")
    .completes(Completion::Words(&["auto", "always", "never"]))
    .common();
pub const NO_PAGER: Flag = Flag::switch("--no-pager", "do not start a pager").common();

pub(crate) const TERMINAL: &[Flag] = &[WIDTH, COLOR, NO_PAGER];
/// What nearly every verb passes to `render`.
pub(crate) const OUTPUT: &[Flag] = &[JSON, TIMEZONE, WIDTH, COLOR, NO_PAGER];

pub const FORMAT: Flag =
    Flag::value("--format", "FORMAT", "text (the default), markdown, md or html")
        .completes(Completion::Words(&["text", "markdown", "html"]));
pub const ARRAY: Flag = Flag::switch("--array", "print the records as one JSON array");
pub const BRIEF: Flag =
    Flag::switch("--brief", "list only the first few sessions, and count the rest");
pub const NUMBERED: Flag = Flag::switch("--numbered", "list session records as numbered lines");
pub const CHOOSE: Flag = Flag::value(
    "--choose",
    "VERB",
    "ask for one session record, with fzf if it is there, and print it",
);
pub const BROWSE: Flag = Flag::switch(
    "--browse",
    "search the session records in fzf, starting with any words given, and print the chosen id",
);
pub const ROWS: Flag =
    Flag::switch("--rows", "list sessions and hits as --browse gives them to fzf");
pub const AS_PAGE: Flag = Flag::value(
    "--as-page",
    "KIND",
    "format the records as a session, chronicle, story or insight page",
)
.completes(Completion::Words(&["session", "chronicle", "story", "insight"]));
pub const BRIEFING: Flag = Flag::value(
    "--briefing",
    "KIND",
    "brief an agent on the session: handoff, prompt, compaction or excerpt",
)
.completes(Completion::Words(&["handoff", "prompt", "compaction", "excerpt"]));
pub const PAGES: Flag = Flag::switch(
    "--pages",
    "first pass the records through 'chronicle pages', to update projects/",
);

pub static PROGRAM: Program = Program {
    name: "render",
    about: "Shows daybook's records to a person: events as a timeline, sessions as a table, and so on.",
    commands: &[Command::only("[FLAGS] < RECORDS").takes(&[
        PARTS,
        TIMELINE,
        &[FORMAT, ARRAY, BRIEF, NUMBERED, CHOOSE, BROWSE, ROWS, AS_PAGE, BRIEFING, PAGES],
        OUTPUT,
    ])],
};
