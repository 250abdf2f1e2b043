//! The verbs that fill, check and empty the library.

use super::RENDER;
use crate::programs::filters::FILTERS;
use crate::programs::{extract, render, store};
use crate::{Completion, Flag, Stage, Verb};

pub(crate) const VERBS: &[Verb] = &[INIT, IMPORT, VERIFY, SYNC, EXPORT, FORGET, SECRETS, ADAPTERS];

const INIT: Verb = Verb::new(
    "init",
    "",
    "Creates an empty library and its config.json. An import does not need this.",
)
.stages(&[Stage::main("store init", &[])]);

const IMPORT: Verb = Verb::new(
    "import",
    "[FLAGS] [PATH...]",
    "Keeps every session that the agents have on this machine, or those in each PATH: a \
    transcript, a folder of them, or an agent's home. Unchanged files are not read.",
)
.stages(&[
    Stage::main("store add", &[&[extract::ADAPTER, extract::MAX_BYTES, store::QUIET]]),
    RENDER,
]);

const VERIFY: Verb = Verb::new(
    "verify",
    "[FLAGS]",
    "Checks every file in the library against its digest, and lists what is damaged.",
)
.stages(&[Stage::main("store verify", &[&[store::REPAIR]]), RENDER]);

const SYNC: Verb = Verb::new(
    "sync",
    "[FLAGS] DIR | [USER@]HOST:[DIR]",
    "Checks this library and another, and merges them both ways, summaries included. The other is \
    in a folder, which may be new or empty, or on a machine that has daybook and that ssh reaches. \
    It gets the original text, secrets included. A sync deletes nothing, and is safe to interrupt \
    and repeat.",
)
.stages(&[Stage::main("store sync", &[&[store::REMOTE_PROGRAM]]), RENDER]);

const EXPORT: Verb = Verb::new(
    "export",
    "[FLAGS] ID",
    "Writes a session and its subagents. JSON and JSONL are lossless, can be imported, and keep \
    secrets. Markdown and HTML are complete and redacted.",
)
.own_flags(&[
    Flag::value(
        "--format",
        "FORMAT",
        "markdown, md, html, json or jsonl (default: by FILE's extension, else jsonl)",
    )
    .completes(Completion::Words(&["markdown", "html", "json", "jsonl"])),
    Flag::value("--output", "FILE", "write to FILE, which must not exist yet").alias("-o"),
])
.stages(&[
    Stage::main("store export", &[&[store::REDACT]]),
    Stage::main("store list", &[]),
    Stage::new(
        "render",
        &[&[
            render::ALL.help("in Markdown and HTML, include reasoning and other rows"),
            render::TIMEZONE.help("in Markdown and HTML, show times in this zone"),
        ]],
    ),
])
.completes(Completion::Sessions);

const FORGET: Verb = Verb::new(
    "forget",
    "[FLAGS] ID...",
    "Permanently removes sessions and their subagents from the library, and from everything that \
    was made from them. No import brings them back. ID@N removes one version. The agent's own files stay.",
)
.stages(&[Stage::main("store forget", &[&[store::FORCE]]), RENDER])
.completes(Completion::Sessions);

const SECRETS: Verb = Verb::new(
    "secrets",
    "[FLAGS] [ID...]",
    "Lists the secrets in the library, masked, by kind and session, so that you know what to rotate.",
)
.stages(&[Stage::main("store list", &[FILTERS]), RENDER])
.completes(Completion::Sessions);

const ADAPTERS: Verb = Verb::new(
    "adapters",
    "[FLAGS]",
    "Lists the formats that daybook reads, and where an import looks for each.",
)
.stages(&[Stage::main("store adapters", &[]), RENDER]);
