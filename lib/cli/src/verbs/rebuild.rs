//! The verbs that rebuild files and say who wrote them.

use super::RENDER;
use crate::programs::{filters, replay, summarize};
use crate::{Flag, Stage, Verb};

pub const VERBS: &[Verb] = &[RECOVER, BLAME];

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

const BLAME: Verb = Verb::new(
    "blame",
    "[FLAGS] FILE[:LINE]",
    "Shows which session wrote each line of a file as it is now, the prompt that led to it, what \
    the agent said about it, and the command that resumes the session.",
)
.stages(&[RENDER]);
