//! The command line of `replay`.

use crate::{Command, Completion, Flag, Program};

pub const TARGET: Flag = Flag::value("--target", "DIR", "the folder to write");
pub const SOURCE_ROOT: Flag =
    Flag::value("--source-root", "DIR", "where the project was").repeatable();
pub const COMMITS: Flag = Flag::switch("--commits", "recreate the git history too");
pub const BASE: Flag =
    Flag::value("--base", "DIR", "start from a surviving checkout, and add what it lacks");
pub const LOGS_DIR: Flag =
    Flag::value("--logs-dir", "DIR", "read these transcripts too").repeatable();
pub const SESSION: Flag = Flag::value("--session", "ID", "only this session and its subagents")
    .completes(Completion::Sessions)
    .repeatable();
pub const BRANCH: Flag =
    Flag::value("--branch", "NAME", "only the work that leads to this git branch").repeatable();
pub const PATH: Flag = Flag::value("--path", "GLOB", "only these files").repeatable();
pub const CUTOFF: Flag = Flag::value("--cutoff", "TIME", "leave out everything from this time on");
pub const START: Flag = Flag::value(
    "--start",
    "TIME",
    "continue from this time, in a target that has the earlier work",
);
pub const FROM_INDEX: Flag = Flag::value("--from-index", "N", "the same, from step N");
pub const FORCE: Flag = Flag::switch("--force", "write into a target that is not empty");
pub const OVERRIDE_SKIP: Flag =
    Flag::value("--override-skip", "N", "leave out step N").repeatable();
pub const STRICT: Flag = Flag::switch("--strict", "repair nothing, and halt on any mismatch");
pub const STRICT_READS: Flag = Flag::switch("--strict-reads", "halt on a failed checkpoint");
pub const DRY_RUN: Flag = Flag::switch("--dry-run", "report, but write and run nothing");
pub const DEBUG: Flag = Flag::switch("--debug", "trace every step, with its index, on stderr");
pub const OVERRIDE_EXECUTE: Flag = Flag::value(
    "--override-execute",
    "N[=CMD]",
    "run the command of step N, or this literal part of it",
)
.repeatable();
pub const ALLOW_NETWORK: Flag =
    Flag::switch("--allow-network", "let the commands that are run reach the network");
pub const NO_SANDBOX: Flag = Flag::switch("--no-sandbox", "run the commands without a sandbox");

/// `recover` offers all of these.
pub(crate) const RECOVERY: &[Flag] = &[
    TARGET,
    SOURCE_ROOT,
    COMMITS,
    BASE,
    LOGS_DIR,
    SESSION,
    BRANCH,
    PATH,
    CUTOFF,
    START,
    FROM_INDEX,
    FORCE,
    OVERRIDE_SKIP,
    STRICT,
    STRICT_READS,
    DRY_RUN,
    DEBUG,
    OVERRIDE_EXECUTE,
    ALLOW_NETWORK,
    NO_SANDBOX,
];

pub const PLAN: Flag =
    Flag::switch("--plan", "print the steps for the classifier, and write nothing");
pub const DECISIONS: Flag =
    Flag::value("--decisions", "FILE", "run the commands that the classifier approved");
pub const BLAME: Flag =
    Flag::value("--blame", "FILE[:LINE]", "the same as 'attribute blame' on these events");
pub const PROJECT_OF: Flag =
    Flag::value("--project-of", "FILE[:LINE]", "the same as 'attribute checkout'");

pub static PROGRAM: Program = Program {
    name: "replay",
    about: "Rebuilds a project from the events on stdin, and prints a record for each file that \
        says how certain its content is. The classifier is\n'summarize --task recovery'.",
    commands: &[Command::only("--target DIR --source-root DIR [FLAGS]\n--blame FILE[:LINE]")
        .takes(&[RECOVERY, &[PLAN, DECISIONS, BLAME, PROJECT_OF]])],
};
