//! The verbs that make summaries, and those that browse them.

use super::RENDER;
use crate::programs::filters::{FILTERS, LIMIT};
use crate::programs::render::{JSON, OUTPUT, TERMINAL, VERBOSE};
use crate::programs::{chronicle, mark, summarize};
use crate::{Completion, Flag, Stage, Verb};

pub(crate) const VERBS: &[Verb] = &[PROCESS, LOG, QUERY, REWIND, STORY, INSIGHT, SCRIBE];

const RENDER_CHRONICLE: Stage =
    Stage::new("render", &[&[VERBOSE.help("list every file changed and command run")], OUTPUT]);

const PROCESS: Verb = Verb::new(
    "process",
    "[FLAGS] [ID...]",
    "Imports, has a model summarize each session that is new or has grown, and writes the pages \
    under projects/. This spends tokens. It asks before it does more than 25 sessions.",
)
.stages(&[
    Stage::new("summarize", &[summarize::BATCH]),
    Stage::new(
        "mark pending",
        &[&[mark::FORCE, mark::RETRY_FAILED, mark::LIMIT, mark::UNATTENDED]],
    ),
    Stage::main("store list", &[FILTERS]),
    RENDER,
])
.completes(Completion::Sessions);

const LOG: Verb = Verb::new(
    "log",
    "[FLAGS]",
    "Shows what was done in the last seven days, by day and project, as Markdown: each session's \
    branch, commits, pull requests and changed files, and from a summary its decisions and \
    follow-ups. It calls no model.",
)
.stages(&[
    Stage::main("chronicle log", &[&[chronicle::TIMEZONE], FILTERS, &[LIMIT]]),
    Stage::new("render", &[&[VERBOSE.help("list every changed file"), JSON], TERMINAL]),
]);

const QUERY: Verb = Verb::new(
    "query",
    "[projects] [FLAGS]\ntimeline [FLAGS]\ndecisions [FLAGS]\nsessions [PATH | --project NAME]\nsearch [FLAGS] WORD...\n[show] NAME",
    "Browses projects and their sessions. It calls no model, and works before anything is \
    summarized. A NAME is a name from 'query projects', a folder, or part of either.

  projects  each project, with its sessions done, pending and failed
  timeline  the latest 20 sessions of all projects
  decisions what was decided in all sessions that have a summary
  sessions  a project's sessions and what happened in each (default: this one)
  search    the same as 'daybook search', which reads summaries too
  show      the same as 'sessions'

Of the filters, 'sessions' and 'show' take only --project.",
)
.subcommands(&[
    ("projects", Completion::Files),
    ("timeline", Completion::Files),
    ("decisions", Completion::Files),
    ("sessions", Completion::Projects),
    ("search", Completion::Files),
    ("show", Completion::Projects),
])
.stages(&[
    Stage::main("chronicle projects", &[FILTERS, &[LIMIT]]),
    Stage::main("chronicle timeline", &[FILTERS, &[LIMIT]]),
    Stage::main("chronicle decisions", &[FILTERS, &[LIMIT]]),
    Stage::main("chronicle sessions", &[FILTERS, &[LIMIT]]),
    Stage::main("search", &[FILTERS, &[LIMIT]]),
    RENDER_CHRONICLE,
])
.completes(Completion::Projects);

const REWIND: Verb = Verb::new(
    "rewind",
    "[--project NAME] [N | --since N | --diff N | --summary N]\n[--project NAME] --delete N | --prune",
    "Lists a project's sessions, numbered from the oldest, or shows what happened in session N. \
    Only --summary calls a model. No transcript is ever removed, and the numbers do not change. A \
    session whose summary is deleted is pending again.",
)
.stages(&[
    Stage::main(
        "chronicle rewind",
        &[&[
            chronicle::PROJECT,
            chronicle::SINCE,
            chronicle::DIFF,
            chronicle::SUMMARY.help("ask the model for one account of the sessions from N on"),
            chronicle::DELETE.help("remove that session's summary, marks and page"),
            chronicle::PRUNE,
        ]],
    ),
    RENDER_CHRONICLE,
]);

const STORY: Verb = Verb::new(
    "story",
    "[FLAGS] [PROJECT]",
    "Asks the model to tell a project's history as one narrative, shows it, and writes it to \
    projects/KEY/story.md. This spends tokens. The story is made from summaries, so run \
    'daybook process' first.

PROJECT is a folder's name or path, a key from 'daybook query projects', or part of one.",
)
.stages(&[
    Stage::main("chronicle select", &[&[chronicle::PROJECT]]),
    Stage::new("summarize", &[&[summarize::FORCE]]),
    RENDER,
])
.completes(Completion::Projects);

const INSIGHT: Verb = Verb::new(
    "insight",
    "[FLAGS] [PROJECT]",
    "Writes projects/KEY/insight.html: one offline page of a project's activity, tokens, files, \
    failing commands and decisions, all counted from the events. The model adds a narrative, which \
    spends tokens.

PROJECT is a folder's name or path, a key from 'daybook query projects', or part of one.",
)
.own_flags(&[Flag::switch("--no-model", "leave the narrative out, and spend nothing")])
.stages(&[
    Stage::main("chronicle figures", &[&[chronicle::PROJECT, chronicle::TIMEZONE]]),
    Stage::new("summarize", &[&[summarize::FORCE]]),
    Stage::new("render", &[&[JSON], TERMINAL]),
])
.completes(Completion::Projects);

const SCRIBE: Verb = Verb::new(
    "scribe",
    "[FLAGS] TRANSCRIPT|ID\n--pending [FLAGS] [< HOOK-PAYLOAD]",
    "Has a model read what was said in a session since the last time, and appends at most three \
    claims to your Books. It makes at most 8 calls a day; see daybook-book(1).",
)
.own_flags(&[Flag::switch("--dry", "say what would be read; call nothing and write nothing")
    .alias("--dry-run")])
.stages(&[
    Stage::main(
        "mark due",
        &[&[
            mark::PENDING.help("read the queue, and the payload's session or else those that grew"),
            mark::DUE_LIMIT,
        ]],
    ),
    Stage::main("mark queue", &[&[mark::FROM_LINE]]),
    Stage::new(
        "summarize",
        &[&[
            summarize::UNATTENDED.renamed("--pending"),
            summarize::QUIET.help("for cron: print only errors"),
        ]],
    ),
    RENDER,
])
.completes(Completion::Sessions);
