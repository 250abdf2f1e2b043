//! The verbs that find, read and resume sessions.

use super::RENDER;
use crate::programs::filters::{FILTERS, LIMIT, SUBAGENTS};
use crate::programs::render::{
    ARRAY, JSON, MAX_BYTES, OUTPUT, PARTS, SUMMARY, TERMINAL, TIMELINE, TIMEZONE,
};
use crate::programs::{chronicle, ledger, redact, search, store};
use crate::{Completion, Stage, Verb};

pub(crate) const VERBS: &[Verb] =
    &[SEARCH, BROWSE, FIND, LIST, HISTORY, SHOW, STATS, RESUME, HANDOFF, RESTORE];

const SEARCH: Verb = Verb::new(
    "search",
    "[FLAGS] WORD...",
    "Imports new sessions, then shows the ones that match, best first, each with a snippet and its \
    resume command. Give a few words, a question, or a pasted error in quotes. Another form of a word \
    matches too, and a typo is corrected. It exits 1 if nothing matches.",
)
.stages(&[
    Stage::main("search", &[search::SEARCHING, FILTERS, &[JSON]]),
    Stage::new("render", &[&[search::MAX_BYTES], OUTPUT]),
]);

const BROWSE: Verb = Verb::new(
    "browse",
    "[FLAGS] [WORD...]",
    "Opens fzf on the sessions. The list follows what you type, and the preview shows the matching \
    passages or the outline. Enter resumes a session, Ctrl-O reads it and Ctrl-Y copies its command. \
    Without fzf it is a numbered list.",
)
.own_flags(&[store::PRINT, store::CWD])
.stages(&[Stage::new("store list", &[FILTERS]), Stage::main("render", &[])]);

const FIND: Verb = Verb::new(
    "find",
    "[FLAGS] WORD...",
    "Shows the sessions whose ledger line contains every word, newest first, each with its resume \
    command. If there is none, it searches the library instead. It exits 1 if nothing matches.",
)
.stages(&[
    Stage::main("ledger find", &[&[ledger::LIMIT]]),
    Stage::main("search", &[&[LIMIT]]),
    RENDER,
]);

const LIST: Verb = Verb::new(
    "list",
    "[FLAGS] [ID...]",
    "Lists the sessions in the library, newest first. 'list' and 'history' are the same.",
)
.stages(&[
    Stage::main("store list", &[FILTERS, &[LIMIT, SUBAGENTS]]),
    Stage::new("render", &[&[ARRAY.renamed("--json"), TIMEZONE], TERMINAL]),
])
.completes(Completion::Sessions);

const HISTORY: Verb = Verb { name: "history", ..LIST };

const SHOW: Verb = Verb::new(
    "show",
    "[FLAGS] ID",
    "Shows a session and its subagents as a timeline, with secrets removed. Start with --outline, \
    and then read the turns that matter. An ID is 8 or more characters of daybook's id or the \
    agent's, or 'last' for this project's newest session; ID@N is version N.",
)
.stages(&[
    Stage::main("store list", &[&[SUMMARY]]),
    Stage::new("render", &[PARTS, TIMELINE, OUTPUT]),
    Stage::new("redact", &[&[redact::NO_REDACT]]),
])
.completes(Completion::Sessions);

const STATS: Verb = Verb::new(
    "stats",
    "[FLAGS]",
    "Counts sessions, prompts and tokens, and what those would cost at list prices. Subagents \
    count with their parents, and what a fork copied counts once. With --since and --until, only \
    what happened in that time counts.",
)
.stages(&[
    Stage::main("chronicle stats", &[&[chronicle::BY, chronicle::TIMEZONE], FILTERS]),
    Stage::new("render", &[&[JSON], TERMINAL]),
]);

const RESUME: Verb = Verb::new(
    "resume",
    "[FLAGS] [ID | WORD...]",
    "Goes to a session's folder and starts the agent on it. A session that the agent has deleted \
    is restored first. If several match, it asks which. With no ID or word, it is 'browse'.",
)
.stages(&[Stage::main("store resume", &[&[store::PRINT, store::CWD]])])
.completes(Completion::Sessions);

const HANDOFF: Verb = Verb::new(
    "handoff",
    "[FLAGS] [ID]",
    "Prints a briefing from which another agent can carry on a session's work, with secrets \
    removed. The default is the newest session of the current project.",
)
.stages(&[
    Stage::main("store list", &[]),
    Stage::new("render", &[&[MAX_BYTES.help("print at most N bytes (default 12000)"), TIMEZONE]]),
    Stage::new(
        "store start",
        &[&[
            store::TO,
            store::PRINT.help("with --to, only print the command"),
            store::CWD.help("with --to, start in this folder instead"),
        ]],
    )
    .needs(store::TO),
])
.completes(Completion::Sessions);

const RESTORE: Verb = Verb::new(
    "restore",
    "[FLAGS] ID...",
    "Puts sessions that the agent has deleted back into its folder, with their subagents, saved \
    tool output and backups. It never overwrites a different file.",
)
.stages(&[Stage::main("store restore", &[]), RENDER])
.completes(Completion::Sessions);
