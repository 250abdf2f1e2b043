//! The command line of `summarize`.

use crate::{Command, Completion, Flag, Program};

pub const TASK: Flag =
    Flag::value("--task", "NAME", "summary, story, recap, insight, scribe or recovery").completes(
        Completion::Words(&["summary", "story", "recap", "insight", "scribe", "recovery"]),
    );

pub const DRY_RUN: Flag =
    Flag::switch("--dry-run", "call nothing, write nothing, and estimate calls and tokens");
pub const LIMIT: Flag = Flag::value("--limit", "N", "summarize at most N sessions");
pub const MAX_CALLS: Flag = Flag::value("--max-calls", "N", "make at most N calls");
pub const MAX_COST: Flag =
    Flag::value("--max-cost", "USD", "make no call that is likely to take the run past this");
pub const WORKERS: Flag =
    Flag::value("--workers", "N", "N sessions at once (default: concurrency in config.json, 5)");
pub const FORCE: Flag = Flag::switch("--force", "ask again, even if nothing has changed");
pub const YES: Flag = Flag::switch("--yes", "do not ask before more than 25 sessions");
pub const QUIET: Flag =
    Flag::switch("--quiet", "for cron: print only errors, and keep to the daily caps");
pub const UNATTENDED: Flag =
    Flag::switch("--unattended", "keep to the daily caps, back off after errors, and never ask");

/// `process` offers all of these.
pub(crate) const BATCH: &[Flag] =
    &[DRY_RUN, LIMIT, MAX_CALLS, MAX_COST, WORKERS, FORCE, YES, QUIET, UNATTENDED];

pub const PART_SIZE: Flag =
    Flag::value("--part-size", "N", "give one call at most N bytes of material (default 300000)");
pub const FROM_LINE: Flag =
    Flag::value("--from-line", "N", "with --task scribe, start at that line of the transcript");
pub const INTENT: Flag =
    Flag::value("--intent", "TEXT", "tell the recovery classifier what the replay is for")
        .repeatable();
pub const SKIP_NEW: Flag =
    Flag::switch("--skip-new", "leave out the steps added since the classifier last answered");
pub const ALLOW_UNREDACTED: Flag =
    Flag::switch("--allow-unredacted", "accept events that have not been through redact");

pub static PROGRAM: Program = Program {
    name: "summarize",
    about: "Asks a model about the records on stdin, and prints its checked answers as records. \
        With no --task it reads redacted events, and prints a summary of each session.",
    commands: &[Command::only("[FLAGS] < RECORDS").takes(&[
        &[TASK],
        BATCH,
        &[PART_SIZE, FROM_LINE, INTENT, SKIP_NEW, ALLOW_UNREDACTED],
    ])],
};
