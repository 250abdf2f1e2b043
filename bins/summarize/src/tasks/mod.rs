//! What a model can be asked. A task reads stdin, puts its questions to the engine, and prints.

mod prose;
mod recovery;
mod scribe;
mod summary;

use std::fs::File;
use std::io::BufWriter;

use base::error::{Error, ErrorExt, Result};

use crate::engine::Engine;

pub type Out = BufWriter<File>;
pub type Task = fn(&Engine, &mut Out) -> Result<()>;

const TASKS: &[(&str, Task)] = &[
    ("summary", summary::run),
    ("story", prose::story),
    ("recap", prose::recap),
    ("insight", prose::insight),
    ("scribe", scribe::run),
    ("recovery", recovery::run),
];

pub fn named(name: &str) -> Result<Task> {
    let found = TASKS.iter().find(|(known, _)| *known == name).map(|&(_, task)| task);
    found.ok_or_else(|| {
        let names: Vec<&str> = TASKS.iter().map(|&(name, _)| name).collect();
        Error::usage(format!("'{name}' is not a task; the tasks are {}", names.join(", ")))
    })
}
