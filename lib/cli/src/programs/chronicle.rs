//! The command line of `chronicle`.

use super::filters::{self, FILTERS, LIMIT};
use super::render;
use crate::{Command, Completion, Flag, Program};

pub const PROJECT: Flag = filters::PROJECT.help("the project (default: the current folder)").once();
pub const TIMEZONE: Flag = render::TIMEZONE.help("count days and hours in this zone");
pub const SELECT: Flag = Flag::switch("--select", "add the records that 'select' prints");
pub const BY: Flag =
    Flag::value("--by", "GROUP", "day, week, month, project (the default), branch, agent or model")
        .completes(Completion::Words(&[
            "day", "week", "month", "project", "branch", "agent", "model",
        ]));

pub const SINCE: Flag = Flag::value("--since", "N", "that session and all after it");
pub const DIFF: Flag = Flag::value("--diff", "N", "what that session had and no earlier one did");
pub const SUMMARY: Flag =
    Flag::value("--summary", "N", "the records of the sessions from N on, with their summaries");
pub const DELETE: Flag = Flag::value("--delete", "N", "that session's record, for 'store drop'");
pub const PRUNE: Flag =
    Flag::switch("--prune", "the same for each session whose summary has no decision");

pub static PROGRAM: Program = Program {
    name: "chronicle",
    about: "Prints records about projects, as JSON lines. It calls no model, and only 'pages' writes. \
        A PROJECT is a key, a path, or a folder's name or part of one. The default is the current \
        folder.",
    commands: &[
        Command::new(
            "projects",
            "[FLAGS]",
            "each project, with its sessions done, pending and failed",
        )
        .takes(&[FILTERS, &[LIMIT]]),
        Command::new("timeline", "[FLAGS]", "the latest 20 sessions of all projects")
            .takes(&[FILTERS, &[LIMIT]]),
        Command::new(
            "sessions",
            "[PROJECT]",
            "one project, its sessions, and what happened in each",
        )
        .takes(&[&[PROJECT]])
        .completes(Completion::Projects),
        Command::new(
            "rewind",
            "[FLAGS] [N]",
            "one project's sessions, numbered from the oldest, or what happened in session N",
        )
        .takes(&[&[PROJECT, SINCE, DIFF, SUMMARY, DELETE, PRUNE]]),
        Command::new(
            "select",
            "[PROJECT]",
            "one project's session and summary records, oldest first",
        )
        .takes(&[&[PROJECT]])
        .completes(Completion::Projects),
        Command::new("figures", "[FLAGS] [PROJECT]", "the numbers for a project's charts")
            .takes(&[&[PROJECT, SELECT, TIMEZONE]])
            .completes(Completion::Projects),
        Command::new("stats", "[FLAGS]", "counts of sessions, prompts, tokens and cost").takes(&[
            &[BY, TIMEZONE],
            FILTERS,
            &[LIMIT],
        ]),
        Command::new("log", "[FLAGS]", "what each session did on each of the last seven days")
            .takes(&[&[TIMEZONE], FILTERS, &[LIMIT]]),
        Command::new("decisions", "[FLAGS]", "the decisions in the sessions' summaries")
            .takes(&[FILTERS, &[LIMIT]]),
        Command::new(
            "pages",
            "[FLAGS] < RECORDS",
            "update the pages under projects/, and pass the records on",
        )
        .takes(&[&[TIMEZONE]]),
    ],
};
