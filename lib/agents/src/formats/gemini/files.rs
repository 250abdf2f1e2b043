//! Which files make up a chat, and which folder it ran in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use base::id;
use serde::Deserialize;

use super::Record;
use crate::reading::folders::{self, name, name_above};
use crate::reading::items::find_header;
use crate::source::{Bytes, Files, SourceFile};
use crate::{Group, Head};

pub(super) const CHATS: &str = "chats";
/// The log does not name its folder; this file beside `chats` does.
const PROJECT_ROOT: &str = ".project_root";
/// Where older releases name a project only by its digest: the matching path from `projects.json`.
pub(super) const LISTED_ROOT: &str = "projects.json#path";

/// The `chats` folder of a log. A subagent's is in a folder that is named after its parent.
pub(super) fn chats_of(log: &Path) -> Option<&Path> {
    let is_json = name(log).ends_with(".jsonl") || name(log).ends_with(".json");
    let is_main = name(log).starts_with("session-") && name_above(log, 1) == CHATS;
    let is_subagent = name_above(log, 2) == CHATS && name_above(log, 4) == "tmp";
    if !is_json || !(is_main || is_subagent) {
        return None;
    }
    log.ancestors().nth(if is_main { 1 } else { 2 })
}

/// The id of the session that started the subagent whose log this is.
pub(super) fn parent_of(log: &Path) -> Option<String> {
    let is_subagent = name_above(log, 1) != CHATS && chats_of(log).is_some();
    is_subagent.then(|| name_above(log, 1).to_owned())
}

pub(super) fn project_root(files: &Files) -> Option<String> {
    let bytes = files.get(PROJECT_ROOT).or_else(|| files.get(LISTED_ROOT))?.read(64 << 10).ok()?;
    Some(String::from_utf8_lossy(bytes.trim_ascii()).into_owned()).filter(|root| !root.is_empty())
}

/// The later logs that have the session's id.
pub(super) fn later_logs(files: &Files) -> impl Iterator<Item = &SourceFile> {
    files.companions.iter().filter(|file| file.name.starts_with("chats/"))
}

/// Whether a log's header says that it is a person's session.
pub(super) fn is_main(log: &SourceFile) -> bool {
    let kind = |text: &str| base::json::parse::<Record<'_>>(text).ok()?.session_kind.string();
    Head::of(log)
        .ok()
        .and_then(|head| find_header(log, &head, kind))
        .is_some_and(|kind| kind == "main")
}

/// Whether a log with the session's id is one of its later logs, or a helper agent's.
pub(super) fn is_part_of(log: &SourceFile, main: &Files) -> bool {
    let first = &main.transcript.path;
    let is_later = log.path.parent() == first.parent() && log.path.file_stem() > first.file_stem();
    let is_read_with_it = || later_logs(main).any(|later| later.path == log.path);
    is_later && chats_of(first).is_some() && (is_read_with_it() || !is_main(log))
}

pub(super) fn session_id(log: &SourceFile, head: &Head) -> Option<String> {
    find_header(log, head, |text| base::json::parse::<Record<'_>>(text).ok()?.session_id.string())
}

pub(super) fn group(paths: &mut Vec<PathBuf>) -> Vec<Group> {
    let mut logs: Vec<PathBuf> = paths.extract_if(.., |path| chats_of(path).is_some()).collect();
    // A resumed document is continued as a log with the same stem, which sorts right after it.
    logs.reverse();
    logs.dedup_by(|old, new| old.with_extension("jsonl") == *new);
    let (mut roots, mut firsts) = (HashMap::new(), HashMap::new());
    let mut sessions = Vec::<(&PathBuf, Vec<SourceFile>)>::new();
    for log in logs.iter().rev() {
        let is_subagent = parent_of(log).is_some();
        // `session-<minute>-<start of the id>`
        let short_id = log.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next());
        let first = *firsts.entry((log.parent(), short_id)).or_insert(sessions.len());
        match sessions.get_mut(first) {
            Some((earlier, companions)) if !is_subagent && have_one_id(earlier, log) => {
                let name = format!("{CHATS}/{}", name(log));
                companions.push(SourceFile { name, path: log.clone(), bytes: Bytes::Log });
            }
            _ => {
                let root = chats_of(log).and_then(|chats| {
                    roots.entry(chats).or_insert_with(|| root_file(chats)).clone()
                });
                sessions.push((log, Vec::from_iter(root)));
            }
        }
    }
    let group = |(log, companions): (&PathBuf, _)| {
        folders::group(log.clone(), companions, parent_of(log).is_some())
    };
    sessions.into_iter().map(group).collect()
}

/// This opens both logs, but only those whose names end alike.
fn have_one_id(first: &Path, second: &Path) -> bool {
    let [first, second] = [first, second].map(|path| {
        let log = SourceFile::transcript(path.to_owned());
        session_id(&log, &Head::of(&log).ok()?)
    });
    first.is_some() && first == second
}

fn root_file(chats: &Path) -> Option<SourceFile> {
    #[derive(Deserialize)]
    struct Registry {
        /// Each project's name, by its path.
        projects: BTreeMap<String, String>,
    }

    let own = chats.with_file_name(PROJECT_ROOT);
    if own.is_file() {
        return Some(SourceFile::on_disk(PROJECT_ROOT.to_owned(), own));
    }
    let (folder, list) = (name_above(chats, 1), chats.ancestors().nth(3)?.join("projects.json"));
    let Registry { projects } = serde_json::from_slice(&std::fs::read(&list).ok()?).ok()?;
    let is_ours =
        |(path, name): &(String, String)| name == folder || id::digest(path.as_bytes()) == folder;
    let (path, _) = projects.into_iter().find(is_ours)?;
    Some(SourceFile::in_memory(LISTED_ROOT.to_owned(), list, format!("{path}\n").into_bytes()))
}
