//! The command line of `mark`.

use crate::{Command, Flag, Program};

pub const FORCE: Flag = Flag::switch("--force", "include sessions that already have a summary");
pub const RETRY_FAILED: Flag =
    Flag::switch("--retry-failed", "include sessions that were given up on");
pub const LIMIT: Flag = Flag::value("--limit", "N", "at most N sessions");
pub const UNATTENDED: Flag =
    Flag::switch("--unattended", "leave out sessions that failed recently");

pub const SCRIBE: Flag =
    Flag::switch("--scribe", "take the scribe's lock, and wait only briefly for it");
pub const QUIET: Flag = Flag::switch("--quiet", "do not say that the lock is taken");

pub const FROM_LINE: Flag = Flag::value("--from-line", "N", "read the transcript from that line");
pub const PENDING: Flag =
    Flag::switch("--pending", "add the queue, and with no operand every session that has grown");
pub const DUE_LIMIT: Flag = LIMIT.help("at most N sessions (default 3)");

pub static PROGRAM: Program = Program {
    name: "mark",
    about: "Remembers which sessions are summarized, which failed, and how far the scribe has read.",
    commands: &[
        Command::new(
            "pending",
            "[FLAGS] < SESSIONS",
            "pass on the session records that need a summary, least tried first",
        )
        .takes(&[&[FORCE, RETRY_FAILED, LIMIT, UNATTENDED]]),
        Command::new(
            "state",
            "< SESSIONS",
            "print a mark for each session: unprocessed, done, retriable or terminal",
        ),
        Command::new("record", "< OUTCOMES", "store summaries' and the scribe's outcomes"),
        Command::new(
            "lock",
            "[FLAGS] -- COMMAND...",
            "run COMMAND with the processing lock held, and pass signals on to it",
        )
        .takes(&[&[UNATTENDED.help("if the lock is taken, do nothing"), SCRIBE, QUIET]]),
        Command::new("target", "< PAYLOAD", "print the transcript or id that a hook payload names"),
        Command::new("queue", "[FLAGS] TRANSCRIPT|ID", "queue a session for the scribe")
            .takes(&[&[FROM_LINE]]),
        Command::new(
            "due",
            "[FLAGS] [TRANSCRIPT|ID]",
            "print the records of the sessions that the scribe should read",
        )
        .takes(&[&[PENDING, DUE_LIMIT]]),
    ],
};
