//! Helpers for recognising agents' files and folders by name.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use base::paths::{env_path, user_home};

use crate::source::{Files, SourceFile};
use crate::{Adapter, Group};

/// The folder that a variable names, else the default one under HOME.
pub(crate) fn home(variable: &str, default: &str) -> Option<PathBuf> {
    env_path(variable).or_else(|| Some(user_home()?.join(default)))
}

/// Where desktop applications keep their settings and state.
pub(crate) fn config_home() -> Option<PathBuf> {
    if cfg!(target_os = "macos") {
        return Some(user_home()?.join("Library/Application Support"));
    }
    home("XDG_CONFIG_HOME", ".config")
}

/// The agents that use this folder do so on macOS too.
pub(crate) fn data_home() -> Option<PathBuf> {
    home("XDG_DATA_HOME", ".local/share")
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The last component, or nothing if it is not UTF-8.
pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// The name of the folder that is `levels` above a path.
pub(crate) fn name_above(path: &Path, levels: usize) -> &str {
    path.ancestors().nth(levels).map_or("", name)
}

/// pi and DeepSeek Harness both call the folder of `/a/b` `--a-b--`.
pub(crate) fn is_project(name: &str) -> bool {
    (name.starts_with("--") && name.ends_with("--")) || name == "_no-cwd"
}

/// A folder's `sessions`, if it is the agent's home or `is_ours` knows something in a project there.
pub(crate) fn sessions_by_project(
    agent: &dyn Adapter,
    folder: &Path,
    is_ours: fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let sessions = folder.join("sessions");
    if agent.home().is_some_and(|home| home == folder) {
        return vec![sessions];
    }
    let projects = entries(&sessions).filter(|project| is_project(name(project)));
    let is_home = projects.flat_map(|project| entries(&project)).any(|path| is_ours(&path));
    if is_home { vec![sessions] } else { Vec::new() }
}

pub(crate) fn group(
    transcript: PathBuf,
    companions: Vec<SourceFile>,
    may_have_parent: bool,
) -> Group {
    let files = Files::new(SourceFile::transcript(transcript), companions);
    Group { files, is_certain: true, may_have_parent }
}

/// What a path is in an agent's layout.
pub(crate) enum Place {
    Transcript,
    /// It belongs with that transcript, under this name.
    Companion(PathBuf, String),
    Ignored,
}

/// The transcript that a path is, or belongs with.
pub(crate) fn transcript_of(path: &Path, place: fn(&Path) -> Option<Place>) -> Option<PathBuf> {
    match place(path)? {
        Place::Transcript => Some(path.to_owned()),
        Place::Companion(transcript, _) => Some(transcript),
        Place::Ignored => None,
    }
}

/// Takes and groups the paths that have a place. A companion whose transcript is gone is left.
pub(crate) fn group_by_place(
    paths: &mut Vec<PathBuf>,
    place: fn(&Path) -> Option<Place>,
) -> Vec<Group> {
    let transcripts = paths.extract_if(.., |path| matches!(place(path), Some(Place::Transcript)));
    let mut groups: BTreeMap<_, _> = transcripts.map(|path| (path, Vec::new())).collect();
    paths.retain(|path| match place(path) {
        Some(Place::Companion(transcript, name)) => {
            let companions = groups.get_mut(&transcript);
            companions.map(|files| files.push(SourceFile::on_disk(name, path.clone()))).is_none()
        }
        other => other.is_none(),
    });
    groups
        .into_iter()
        .map(|(transcript, companions)| group(transcript, companions, false))
        .collect()
}

/// A path made of recorded names, if it stays inside the folder that it is joined to.
pub(crate) fn inside(parts: &[&str]) -> Option<PathBuf> {
    let path: PathBuf = parts.iter().collect();
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    (is_plain && !parts.contains(&"")).then_some(path)
}
