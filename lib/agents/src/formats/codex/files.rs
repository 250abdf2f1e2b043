//! Which files make up a thread, judged by their names.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::id::is_uuid;
use base::json::Field;
use base::lines::Lines;
use serde::Deserialize;

use crate::Group;
use crate::source::{Bytes, Files, SourceFile};

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
const INDEX: &str = "session_index.jsonl";
const CONTINUATIONS: &str = "rollouts/";
const MAX_INDEX_ROW_BYTES: u64 = 1 << 20;

/// `rollout-<time>-<thread>[_<continuation>].jsonl[.zst]`
struct Name<'a> {
    /// Without `.zst`.
    plain: &'a str,
    thread: &'a str,
    /// The id of a rollout that continues a reverted thread. These sort by time.
    continuation: Option<&'a str>,
}

impl<'a> Name<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let plain = name.strip_suffix(".zst").unwrap_or(name);
        let stem = plain.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let (stem, continuation) = match stem.split_once('_') {
            Some((stem, rollout)) => (stem, Some(rollout)),
            None => (stem, None),
        };
        let thread = stem.get(stem.len().checked_sub(36)?..)?;
        let name = Self { plain, thread, continuation };
        (is_uuid(thread) && continuation.is_none_or(is_uuid)).then_some(name)
    }
}

/// The thread that a file is named after.
pub(crate) fn thread_of(path: &Path) -> Option<&str> {
    Name::of(path).map(|name| name.thread)
}

pub(crate) fn session_folders(folder: &Path) -> Vec<PathBuf> {
    let has = |name: &str| folder.join(name).exists();
    // Other agents have a `sessions` folder too, but none files it by year.
    let is_ours = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        (name.len() == 4 && name.iter().all(u8::is_ascii_digit)) || Name::of(&path).is_some()
    };
    let is_home = folder.ends_with(".codex")
        || has(INDEX)
        || has(FOLDERS[1])
        || (has("config.toml") && has("auth.json"))
        || entries(&folder.join(FOLDERS[0])).any(is_ours);
    if is_home { FOLDERS.map(|name| folder.join(name)).into() } else { Vec::new() }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The home that holds a rollout, at most as deep as `sessions/YYYY/MM/DD`.
fn home_of(rollout: &Path) -> Option<&Path> {
    let is_session_folder = |folder: &&Path| FOLDERS.iter().any(|name| folder.ends_with(name));
    rollout.ancestors().skip(1).take(4).find(is_session_folder)?.parent()
}

/// A revert starts a file in the folder of its own day, so all of a home has to be listed.
pub(crate) fn surroundings(transcript: &Path) -> Vec<PathBuf> {
    let Some(thread) = thread_of(transcript) else { return Vec::new() };
    if let Some(home) = home_of(transcript) {
        return FOLDERS.iter().map(|name| home.join(name)).filter(|path| path.is_dir()).collect();
    }
    let siblings = transcript.parent().into_iter().flat_map(entries);
    siblings.filter(|path| thread_of(path) == Some(thread)).collect()
}

pub(crate) fn group(paths: &mut Vec<PathBuf>) -> Vec<Group> {
    let rollouts: Vec<_> = paths.extract_if(.., |path| Name::of(path).is_some()).collect();
    let mut threads = BTreeMap::<_, Vec<(&PathBuf, Name<'_>)>>::new();
    for (path, name) in rollouts.iter().filter_map(|path| Some((path, Name::of(path)?))) {
        let files = threads.entry((home_of(path).or(path.parent()), name.thread)).or_default();
        // The list is sorted, so a plain file comes before its packed sibling.
        if !files.iter().any(|(other, _)| **other == path.with_file_name(name.plain)) {
            files.push((path, name));
        }
    }
    let mut indexes = HashMap::new();
    let mut groups = Vec::new();
    for ((_, thread), mut files) in threads {
        files.sort_by_key(|(_, name)| name.continuation);
        // Copies of a first file stay apart. If there is none, the oldest continuation is used.
        let firsts = files.partition_point(|(_, name)| name.continuation.is_none()).max(1);
        let mut later = files.split_off(firsts);
        later.dedup_by_key(|(_, name)| name.continuation);
        for (path, _) in files {
            let continuations = later.iter().map(|(path, name)| SourceFile {
                name: format!("{CONTINUATIONS}{}", name.plain),
                path: path.to_path_buf(),
                bytes: Bytes::Log,
            });
            let index_row = home_of(path).and_then(|home| {
                let row = indexes.entry(home).or_insert_with(|| last_rows(home)).get(thread)?;
                Some(SourceFile::in_memory(INDEX.to_owned(), home.join(INDEX), row.clone()))
            });
            let companions = continuations.chain(index_row).collect();
            let files = Files::new(SourceFile::transcript(path.clone()), companions);
            groups.push(Group { files, is_certain: true, may_have_parent: true });
        }
    }
    groups
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct IndexRow<'a> {
    id: Field<'a>,
    thread_name: Field<'a>,
}

/// Each named thread's last row in a home's index. Errors are ignored: they cost only a title.
fn last_rows(home: &Path) -> HashMap<String, Vec<u8>> {
    let mut rows = HashMap::new();
    let Ok(index) = fs::File::open(home.join(INDEX)) else { return rows };
    let mut lines = Lines::new(index);
    while let Ok(Some(line)) = lines.next_line() {
        let row = serde_json::from_slice::<IndexRow<'_>>(line.bytes);
        if let Some(id) = row.ok().and_then(|row| row.id.string()) {
            rows.insert(id, [line.bytes.trim_ascii_end(), b"\n"].concat());
        }
    }
    rows
}

pub(crate) fn thread_name(files: &Files) -> Result<Option<String>> {
    let Some(index) = files.get(INDEX) else { return Ok(None) };
    let row = index.read(MAX_INDEX_ROW_BYTES)?;
    Ok(serde_json::from_slice::<IndexRow<'_>>(&row).ok().and_then(|row| row.thread_name.string()))
}

/// A thread's rollouts, oldest first. The time in a name is local, so the ids decide.
pub(crate) fn rollouts(files: &Files) -> Vec<&SourceFile> {
    let is_continuation = |file: &&SourceFile| file.name.starts_with(CONTINUATIONS);
    let mut rollouts: Vec<_> = files.companions.iter().filter(is_continuation).collect();
    rollouts.sort_by_key(|file| file.name.rsplit('_').next());
    rollouts.insert(0, &files.transcript);
    rollouts
}
