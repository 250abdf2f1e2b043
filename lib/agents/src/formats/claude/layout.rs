//! Which files in Claude Code's folder make up a session.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use base::id::is_uuid;

use super::{Agent, Claude, history};
use crate::Group;
use crate::source::{Files, SourceFile};

pub(crate) const BACKUPS: &str = "file-history";
pub(crate) const PROJECTS: &str = "projects";

pub(crate) fn session_folders(home: &Path) -> Vec<PathBuf> {
    let projects = home.join(PROJECTS);
    let history = home.join(history::NAME);
    let prompts = (is_history(&history) && history.is_file()).then_some(history);
    let Ok(entries) = std::fs::read_dir(&projects) else { return Vec::from_iter(prompts) };
    // A walk does not follow links, but people link a moved project's folder to its old name.
    let links =
        entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let is_elsewhere = |target: &PathBuf| target.is_dir() && target.parent() != Some(&projects);
    let mut folders: Vec<PathBuf> = links
        .map(|link| link.path())
        .filter(|link| link.canonicalize().is_ok_and(|to| is_elsewhere(&to)))
        .collect();
    folders.push(projects);
    folders.extend(prompts);
    folders
}

/// Codex has a file of the same name.
fn is_history(path: &Path) -> bool {
    let is_home = |home: &Path| {
        home.ends_with(".claude")
            || home.join(PROJECTS).is_dir()
            || Claude.home().and_then(|own| own.canonicalize().ok()).is_some_and(|own| own == home)
    };
    path.ends_with(history::NAME) && path.parent().is_some_and(is_home)
}

pub(crate) fn surroundings(transcript: &Path) -> Vec<PathBuf> {
    let project = transcript.ancestors().skip(1).take(5).find(|folder| is_project(folder));
    match project {
        Some(project) => vec![project.to_owned()],
        // A history that is asked for by name is unpacked at once.
        None if is_history(transcript) => Vec::new(),
        None => vec![transcript.to_owned(), transcript.with_extension("")],
    }
}

pub(crate) fn is_project(folder: &Path) -> bool {
    // `~/projects/shop` is not a Claude Code project folder: those are named after an absolute path.
    let is_slug = folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"-"));
    is_slug && folder.parent().and_then(Path::file_name) == Some(OsStr::new(PROJECTS))
}

fn stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(".jsonl")
}

/// The session id that a transcript's name gives.
pub(crate) fn session_name(path: &Path) -> Option<&str> {
    let in_project = || path.parent().is_some_and(is_project);
    stem(path).filter(|stem| is_uuid(stem) || (in_project() && !stem.starts_with("agent-")))
}

/// The id in the name of a subagent's transcript.
pub(crate) fn agent_id(path: &Path) -> Option<&str> {
    stem(path)?.strip_prefix("agent-")
}

pub(crate) fn group(paths: &mut Vec<PathBuf>) -> Vec<Group> {
    let (transcripts, others): (Vec<_>, Vec<_>) =
        paths.drain(..).partition(|path| session_name(path).is_some());
    let mut companions: HashMap<OsString, Vec<SourceFile>> = HashMap::new();
    if !others.is_empty() {
        companions
            .extend(transcripts.iter().map(|path| (path.with_extension("").into(), Vec::new())));
    }
    let mut groups = Vec::new();
    for path in others {
        let owner =
            path.ancestors().skip(1).find(|folder| companions.contains_key(folder.as_os_str()));
        let name =
            owner.and_then(|folder| path.strip_prefix(folder).ok()?.to_str()).map(str::to_owned);
        if let Some((files, name)) =
            owner.and_then(|folder| companions.get_mut(folder.as_os_str())).zip(name)
        {
            files.push(SourceFile::on_disk(name, path));
        } else if is_history(&path) {
            groups.push(history::placeholder(path));
        } else if agent_id(&path).is_some() {
            // The layout of 2.0, or a subagent that has outlived its parent.
            let files = Files::new(SourceFile::transcript(path), Vec::new());
            groups.push(Group { files, is_certain: false, may_have_parent: true });
        } else if !path.ancestors().skip(2).any(is_project) {
            paths.push(path);
        }
    }
    let mut backups = Backups::default();
    for path in transcripts {
        let mut files = companions.remove(path.with_extension("").as_os_str()).unwrap_or_default();
        backups.add_to(&mut files, &path);
        let is_certain = stem(&path).is_some_and(is_uuid);
        groups.push(Group {
            files: Files::new(SourceFile::transcript(path), files),
            is_certain,
            may_have_parent: false,
        });
    }
    groups
}

/// The sessions that have backups, listed once for each home instead of probed for each session.
#[derive(Default)]
struct Backups {
    home: PathBuf,
    sessions: HashSet<OsString>,
}

impl Backups {
    fn add_to(&mut self, files: &mut Vec<SourceFile>, transcript: &Path) {
        let list = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten();
        let Some((home, session)) = transcript.ancestors().nth(3).zip(transcript.file_stem())
        else {
            return;
        };
        if home.as_os_str() != self.home.as_os_str() {
            self.sessions = list(home.join(BACKUPS)).map(|entry| entry.file_name()).collect();
            home.clone_into(&mut self.home);
        }
        if !self.sessions.contains(session) {
            return;
        }
        for entry in list(home.join(BACKUPS).join(session)) {
            if entry.file_type().is_ok_and(|kind| kind.is_file())
                && let Some(name) = entry.file_name().to_str()
            {
                files.push(SourceFile::on_disk(format!("{BACKUPS}/{name}"), entry.path()));
            }
        }
    }
}
