//! Completion: what could replace the last word of a command line.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::files::is_executable;
use cli::programs::{self, shared};
use cli::{Completion, verbs};
use serde::Deserialize;

use crate::outline::Outline;

/// The offers, sorted, one on each line.
pub fn offers(words: &[OsString]) -> String {
    let empty = OsString::new();
    let (partial, before) = words.split_last().unwrap_or((&empty, &[]));
    let (partial, outline) = (partial.to_string_lossy(), Outline::of(before));
    let candidates = match outline.open_flag {
        Some(flag) => values(flag.completion, &outline),
        None if partial.starts_with('-') => flags(&outline),
        None => operands(&outline),
    };
    // The shell inserts an offer as it is, so only words that need no quoting are offered.
    let is_plain = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let matching =
        candidates.into_iter().filter(|word| word.starts_with(&*partial) && is_plain(word));
    matching.collect::<BTreeSet<_>>().into_iter().map(|word| word + "\n").collect()
}

fn flags(outline: &Outline<'_>) -> Vec<String> {
    let mut flags = match verbs::named(outline.verb_name()) {
        Some(verb) => verb.listed_flags().collect(),
        None => outline.flags_of_verb(),
    };
    flags.extend(match outline.verb {
        Some(_) => &[shared::HELP, shared::LIBRARY, shared::PLUGIN],
        None => shared::OF_DRIVER,
    });
    flags.iter().map(|flag| flag.name.to_owned()).collect()
}

fn operands(outline: &Outline<'_>) -> Vec<String> {
    let name = outline.verb_name();
    let (subcommands, otherwise) = match (verbs::named(name), programs::named(name)) {
        (Some(verb), _) => (verb.subcommands.to_vec(), verb.operands),
        (None, Some(program)) => {
            let commands = program.commands.iter().map(|command| (command.name, command.operands));
            (commands.collect(), Completion::Files)
        }
        (None, None) if outline.verb.is_none() => (Vec::new(), Completion::Verbs),
        (None, None) => return Vec::new(),
    };
    let Some(&first) = outline.operands.first() else {
        let names = subcommands.iter().map(|&(name, _)| name.to_owned());
        return names.chain(values(otherwise, outline)).collect();
    };
    let chosen = subcommands.iter().find(|&&(name, _)| first == name);
    values(chosen.map_or(otherwise, |&(_, operands)| operands), outline)
}

fn values(completion: Completion, outline: &Outline<'_>) -> Vec<String> {
    let listed = |subcommand| ask_store(subcommand, outline).into_iter();
    match completion {
        Completion::Files => Vec::new(),
        Completion::Words(words) => words.iter().map(|&word| word.to_owned()).collect(),
        Completion::Projects => listed("list").filter_map(|session| session.project).collect(),
        Completion::Sessions => {
            listed("list").map(|session| base::id::short(&session.id).to_owned()).collect()
        }
        Completion::Adapters => listed("adapters").map(|adapter| adapter.id).collect(),
        Completion::Verbs => {
            let verbs = verbs::all().map(|verb| verb.name).filter(|&name| name != "complete");
            let own = verbs.chain(programs::ALL.iter().map(|program| program.name));
            own.map(str::to_owned).chain(outside_commands()).collect()
        }
    }
}

/// The fields that completion needs of a session record or an adapter record.
#[derive(Deserialize)]
struct Listed {
    id: String,
    project: Option<String>,
}

/// Runs `store`, which keeps the library's code out of this program. A failure offers nothing.
fn ask_store(subcommand: &str, outline: &Outline<'_>) -> Vec<Listed> {
    let Ok(program) = std::env::current_exe() else { return Vec::new() };
    let mut store = Command::new(program.with_file_name("store"));
    store.arg(subcommand).stdin(Stdio::null());
    for (flag, path) in outline.driver_flags.iter().filter(|(flag, _)| *flag == shared::LIBRARY) {
        store.arg(flag.name).arg(expand_tilde(Path::new(path)));
    }
    let records = store.output().map(|output| output.stdout).unwrap_or_default();
    serde_json::Deserializer::from_slice(&records).into_iter().map_while(Result::ok).collect()
}

/// The shell has not expanded the words that it is completing.
fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// The verbs of the `daybook-VERB` commands on PATH.
fn outside_commands() -> Vec<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let files = std::env::split_paths(&path).flat_map(std::fs::read_dir).flatten().flatten();
    let verb_of = |file: std::fs::DirEntry| {
        let verb = file.file_name().to_str()?.strip_prefix("daybook-")?.to_owned();
        (is_executable(&file.path()) && !verb.starts_with("adapter-")).then_some(verb)
    };
    files.filter_map(verb_of).collect()
}
