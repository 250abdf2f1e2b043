//! Where a stored rollout belongs in Codex's folder.

use std::path::{Path, PathBuf};

use base::id::is_plain_id;

use super::{Agent, Codex, files};
use crate::extract::Source;
use crate::source::{SourceFile, TRANSCRIPT};

const SESSIONS: &str = "sessions";
const ARCHIVED: &str = "archived_sessions";

pub(crate) fn path(source: &Source, file: &SourceFile) -> Option<PathBuf> {
    let name = match plain_name(&file.path) {
        Some(name) => name.to_owned(),
        // A renamed copy. Codex finds a thread by the id in the name, whatever the time in it.
        None if file.name == TRANSCRIPT => {
            let id = source.external_id.as_deref().filter(|id| is_plain_id(id))?;
            format!("rollout-2025-01-01T00-00-00-{id}.jsonl")
        }
        None => return None,
    };
    let home = Codex.home()?;
    // Codex may have moved or compressed it, and must not be given a second one.
    if let Some(moved) = find_rollout(&home, &|path| plain_name(path) == Some(&name)) {
        return moved.strip_prefix(&home).ok().map(Path::to_owned);
    }
    let mut date = name.strip_prefix("rollout-")?.split(['-', 'T']);
    let day: PathBuf = [SESSIONS, date.next()?, date.next()?, date.next()?].iter().collect();
    let folder = if is_archived(&source.files.transcript.path) { ARCHIVED.into() } else { day };
    Some(folder.join(name))
}

fn plain_name(path: &Path) -> Option<&str> {
    let name = files::thread_of(path).and(path.file_name()?.to_str())?;
    Some(name.strip_suffix(".zst").unwrap_or(name))
}

fn is_archived(rollout: &Path) -> bool {
    rollout.parent().is_some_and(|folder| folder.ends_with(ARCHIVED))
}

/// The newest rollout in a home that is wanted. Older days are not listed.
pub(crate) fn find_rollout(home: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut folders = vec![home.join(ARCHIVED), home.join(SESSIONS)];
    while let Some(folder) = folders.pop() {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_cached_key(std::fs::DirEntry::file_name);
        for entry in entries {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if is_wanted(&entry.path()) {
                return Some(entry.path());
            }
        }
    }
    None
}

/// Codex resumes an archived thread only after this command.
pub(crate) fn unarchive_command(id: &str, transcript: &Path) -> Option<Vec<String>> {
    (is_plain_id(id) && is_archived(transcript))
        .then(|| ["codex", "unarchive", id].map(str::to_owned).into())
}
