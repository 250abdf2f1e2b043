//! The verbs that rebuild files and say who wrote them.

use super::RENDER;
use crate::programs::{attribute, filters, render, replay, summarize};
use crate::{Flag, Stage, Verb};

pub(crate) const VERBS: &[Verb] = &[RECOVER, BLAME, WHY];

const CLASSIFIER: Flag = Flag::switch(
    "--enable-llm-classifier",
    "ask a model which other commands to run; implies --commits",
);

const RECOVER: Verb = Verb::new(
    "recover",
    "--target DIR --source-root DIR [FLAGS]",
    "Rebuilds a project from its sessions into an empty folder, and says of each file whether it is \
    exact, likely, partial, missing or deleted. It exits 10 if it halts.",
)
.own_flags(&[CLASSIFIER])
.stages(&[
    Stage::main("replay", &[replay::RECOVERY]),
    Stage::new("store list", &[&[filters::ROOT.renamed("--source-root")]]),
    Stage::new(
        "summarize",
        &[&[
            summarize::INTENT.renamed("--custom-intent"),
            summarize::FORCE.renamed("--override-classifier-cache"),
            summarize::SKIP_NEW.renamed("--skip-uncached-tail"),
        ]],
    )
    .needs(CLASSIFIER),
    RENDER,
]);

const RENDER_WITHIN_BUDGET: Stage = Stage::new("render", &[&[render::MAX_BYTES], render::OUTPUT]);
const PROJECT: Flag = filters::PROJECT.help("name only the sessions of this project");

const BLAME: Verb = Verb::new(
    "blame",
    "[FLAGS] FILE[:LINE[-LINE]]",
    "Shows which session wrote each line of a file as it is now, the prompt that asked for it, what \
    the agent said about it, and the command that resumes the session. It works in any checkout.",
)
.stages(&[Stage::main("attribute blame", &[&[PROJECT]]), RENDER_WITHIN_BUDGET]);

const WHY: Verb = Verb::new(
    "why",
    "[FLAGS] [REV...]",
    "Shows which sessions made a commit, the evidence, the prompts that led to it and the decisions. \
    A REV is as for 'git show', ranges included, and the default is HEAD. It decides by content, so it \
    works after a rebase and in any clone.",
)
.stages(&[Stage::main("attribute why", &[&[PROJECT, attribute::FROM]]), RENDER_WITHIN_BUDGET]);
