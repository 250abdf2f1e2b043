//! The command line of each workflow in scripts/workflows, one file for each area.

mod find;
mod keep;
mod rebuild;
mod set_up;
mod summarize;

use crate::programs::render::OUTPUT;
use crate::verb::{Stage, Verb};

/// The last stage of most workflows.
const RENDER: Stage = Stage::new("render", &[OUTPUT]);

/// The verbs under their headings in `daybook help all`.
pub static AREAS: &[(&str, &[Verb])] = &[
    ("Keep", keep::VERBS),
    ("Find", find::VERBS),
    ("Summarize", summarize::VERBS),
    ("Rebuild", rebuild::VERBS),
    ("Set up", set_up::VERBS),
];

pub fn all() -> impl Iterator<Item = &'static Verb> {
    AREAS.iter().flat_map(|(_, verbs)| *verbs)
}

pub fn named(name: &str) -> Option<&'static Verb> {
    all().find(|verb| verb.name == name)
}
