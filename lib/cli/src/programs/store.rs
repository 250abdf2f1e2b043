//! The command line of `store`.

use super::extract::{ADAPTER, MAX_BYTES};
use super::filters::{FILTERS, LIMIT, SUBAGENTS};
use crate::{Command, Completion, Flag, Program};

pub const QUIET: Flag = Flag::switch("--quiet", "print nothing but errors");
pub const REFRESH: Flag = Flag::switch(
    "--refresh",
    "as --quiet, but errors are only warnings, and a library named by --library is left alone",
);

pub const ALL_VERSIONS: Flag =
    Flag::switch("--all-versions", "a record for each version, not only the current one");
pub const REQUIRE_ID: Flag = Flag::switch("--require-id", "fail if no ID is given");
pub const SUMMARY: Flag = Flag::switch("--summary", "print each session's summary after it");
pub const OR_NEWEST: Flag =
    Flag::switch("--or-newest", "with no ID, only the current project's newest session");
const LISTING: &[Flag] = &[LIMIT, SUBAGENTS, ALL_VERSIONS, REQUIRE_ID];

pub const FILES: Flag = Flag::switch("--files", "list the session's stored files instead");
pub const FILE: Flag = Flag::value("--file", "NAME", "print that file instead");

pub const PRINT: Flag = Flag::switch("--print", "only print the command");
pub const CWD: Flag =
    Flag::value("--cwd", "DIR", "resume in this folder, for example if the session's own is gone");

pub const TO: Flag = Flag::value(
    "--to",
    "AGENT",
    "start claude or codex in the session's folder, with the briefing",
)
.completes(Completion::Words(&["claude", "codex"]));
pub const PROMPT: Flag = Flag::value("--prompt", "TEXT", "what 'render --briefing prompt' printed");

pub const REPAIR: Flag =
    Flag::switch("--repair", "repair damage from transcripts that still exist");
pub const FORCE: Flag =
    Flag::switch("--force", "even if a fork cannot be resumed without the session");

pub const FORMAT: Flag = Flag::value("--format", "FORMAT", "json, or jsonl (the default)")
    .completes(Completion::Words(&["json", "jsonl"]));
pub const REDACT: Flag = Flag::switch("--redact", "remove secrets from JSON and JSONL");

pub const REMOTE_PROGRAM: Flag =
    Flag::value("--remote-program", "PATH", "where daybook is on the other machine");
pub const SERVE: Flag = Flag::switch("--serve", "be the other machine's end, on stdin and stdout");

pub static PROGRAM: Program = Program {
    name: "store",
    about: "Keeps transcripts in the library. All commands but 'cat', 'resume' and 'start' \
        print JSON lines. An ID is 8 or more characters of daybook's id or the agent's; ID@N is version N.",
    commands: &[
        Command::new(
            "add",
            "[FLAGS] [PATH...]",
            "keep what is new in each PATH, or in every known agent's home",
        )
        .takes(&[&[ADAPTER, MAX_BYTES, QUIET, REFRESH]]),
        Command::new("list", "[FLAGS] [ID...]", "print session records, newest first")
            .takes(&[FILTERS, LISTING, &[SUMMARY, OR_NEWEST]])
            .completes(Completion::Sessions),
        Command::new(
            "summaries",
            "[FLAGS] [ID...]",
            "as list, with each session's summary after it",
        )
        .takes(&[FILTERS, LISTING])
        .completes(Completion::Sessions),
        Command::new("cat", "[FLAGS] ID", "print a transcript byte for byte, not redacted")
            .takes(&[&[FILES, FILE]])
            .completes(Completion::Sessions),
        Command::new("restore", "ID...", "put deleted sessions back into the agent's folder")
            .completes(Completion::Sessions),
        Command::new(
            "resume",
            "[FLAGS] ID | WORD...",
            "start the agent on a session, restoring it if needed",
        )
        .takes(&[&[PRINT, CWD]])
        .completes(Completion::Sessions),
        Command::new("start", "--to AGENT --prompt TEXT [FLAGS]", "start an agent with a briefing")
            .takes(&[&[TO, PROMPT, PRINT, CWD]]),
        Command::new("verify", "[FLAGS]", "check every digest").takes(&[&[REPAIR]]),
        Command::new(
            "forget",
            "[FLAGS] ID...",
            "remove sessions permanently, or with ID@N one version",
        )
        .takes(&[&[FORCE]])
        .completes(Completion::Sessions),
        Command::new("export", "[FLAGS] ID", "print a session losslessly")
            .takes(&[&[FORMAT, REDACT]])
            .completes(Completion::Sessions),
        Command::new(
            "sync",
            "[FLAGS] DIR | [USER@]HOST:[DIR]",
            "merge this library and another, both ways",
        )
        .takes(&[&[REMOTE_PROGRAM, SERVE]]),
        Command::new("put", "< RECORDS", "keep the summaries on stdin, and pass all records on"),
        Command::new(
            "drop",
            "< RECORDS",
            "delete the summaries and marks of the sessions on stdin",
        ),
        Command::new(
            "cache",
            "[ID]",
            "rebuild the cache if it is stale, and print the catalog or ID's text",
        ),
        Command::new("identify", "PATH", "print the ids of the sessions in a transcript"),
        Command::new(
            "live",
            "ID",
            "print a session's events from its agent's own file, not redacted",
        ),
        Command::new("init", "", "create an empty library"),
        Command::new("adapters", "", "print the formats that can be read"),
    ],
};
