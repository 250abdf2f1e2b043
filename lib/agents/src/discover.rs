//! Finding transcripts by path. A folder is searched without opening any transcript.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base::error::{Error, ErrorExt, Result};

use crate::extract::Source;
use crate::source::{Bytes, Files, SourceFile, Spool, TRANSCRIPT};
use crate::{Adapter, Group, Head, database};

/// A file that may be a transcript, with its companions.
#[derive(Clone)]
pub struct Found {
    /// The adapter that recognised the name. Detection by content can overrule it.
    pub adapter: Option<&'static dyn Adapter>,
    pub group: Group,
    /// Whether it was asked for by its own path, so that an unknown format is an error.
    pub is_named: bool,
}

impl Found {
    pub fn path(&self) -> &Path {
        &self.group.files.transcript.path
    }

    /// The stand-ins that this file gives, if it is a prompt history. See `Adapter::stand_ins`.
    pub fn stand_ins(&self) -> Option<Result<Vec<Self>>> {
        let groups = self.adapter?.stand_ins(&self.group)?;
        let found = |group| Self { adapter: self.adapter, group, is_named: false };
        Some(groups.map(|groups| groups.into_iter().map(found).collect()))
    }

    pub fn is_stand_in(&self) -> bool {
        self.adapter.is_some_and(|adapter| adapter.is_stand_in(self.path()))
    }

    fn alone(transcript: SourceFile, is_named: bool) -> Self {
        let group = Group {
            files: Files::new(transcript, Vec::new()),
            is_certain: false,
            may_have_parent: true,
        };
        Self { adapter: None, group, is_named }
    }

    /// The transcripts in a file that holds several, or else the file itself.
    pub fn unpack(self) -> Result<Vec<Self>> {
        if self.adapter.is_some() {
            return Ok(vec![self]);
        }
        let file = &self.group.files.transcript;
        // A file that cannot be read is reported when it is identified.
        let Ok(head) = Head::of(file) else { return Ok(vec![self]) };
        if database::detect(&head) {
            if !file.is_on_disk() {
                let why = "a database cannot be read from a stream; name its file";
                return Err(Error::new(why).about(file.path.display()));
            }
            return Ok(vec![Self { group: database::group(file.path.clone()), ..self }]);
        }
        for &adapter in crate::all() {
            let groups = adapter.unpack(file, &head).map_err(|why| why.about(file.path.display()));
            if let Some(groups) = groups? {
                let as_found =
                    |group| Self { adapter: Some(adapter), group, is_named: self.is_named };
                return Ok(groups.into_iter().map(as_found).collect());
            }
        }
        Ok(vec![self])
    }

    /// A stream, spooled to a temporary file, since a source is read more than once.
    pub fn spooled(name: &Path, mut stream: impl Read) -> Result<Self> {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut stream, &mut file).map_err(|why| Error::from(why).about(name.display()))?;
        let bytes = Bytes::Elsewhere(Arc::new(Spool::whole(file)));
        Ok(Self::alone(
            SourceFile { name: TRANSCRIPT.to_owned(), path: name.to_owned(), bytes },
            true,
        ))
    }
}

/// The groups around some transcript, and which of them each file is in.
pub struct Neighbourhood {
    pub found: Vec<Found>,
    owners: HashMap<PathBuf, usize>,
    /// For each subagent among them: its parent's id, its own, and its index.
    parents: OnceLock<Vec<(String, String, usize)>>,
}

/// Finds transcripts on disk. It lists a folder once, however many of its files are named.
#[derive(Default)]
pub struct Survey {
    neighbourhoods: HashMap<(String, Vec<PathBuf>), Arc<Neighbourhood>>,
    /// Paths that could not be read.
    pub problems: Vec<Error>,
}

impl Survey {
    /// What every known agent has on this machine.
    pub fn homes(&mut self) -> Vec<Found> {
        crate::all().iter().flat_map(|&adapter| self.home_of(adapter)).collect()
    }

    /// What one agent has on this machine.
    pub fn home_of(&mut self, adapter: &'static dyn Adapter) -> Vec<Found> {
        let homes = adapter.home().into_iter().chain(adapter.other_homes());
        let roots_in =
            |home: PathBuf| if home.is_file() { vec![home] } else { adapter.own_folders(&home) };
        let roots = homes.filter_map(|home| home.canonicalize().ok()).flat_map(roots_in);
        let chosen = adapter.chosen_folder().and_then(|folder| folder.canonicalize().ok());
        let mut roots: Vec<PathBuf> = roots.collect();
        if let Some(chosen) =
            chosen.filter(|chosen| !roots.iter().any(|root| chosen.starts_with(root)))
        {
            roots.retain(|root| !root.starts_with(&chosen));
            roots.push(chosen);
        }
        let paths = self.walk(roots, &[]);
        self.unpack(group(paths, &[adapter], is_log))
    }

    /// A file, a folder of transcripts, an agent's home, or `-`.
    pub fn path(&mut self, path: &Path) -> Vec<Found> {
        let found = self.try_path(path).unwrap_or_else(|problem| {
            self.problems.push(problem.about(path.display()));
            Vec::new()
        });
        self.unpack(found)
    }

    fn unpack(&mut self, found: Vec<Found>) -> Vec<Found> {
        let mut unpacked = Vec::with_capacity(found.len());
        for found in found {
            match found.unpack() {
                Ok(inside) => unpacked.extend(inside),
                Err(problem) => self.problems.push(problem),
            }
        }
        unpacked
    }

    /// As `path`, with the subagents of a named transcript that have files of their own elsewhere.
    pub fn path_with_subagents(&mut self, path: &Path) -> Vec<Found> {
        let mut found = self.path(path);
        let [named @ Found { is_named: true, adapter: Some(adapter), .. }] = found.as_slice()
        else {
            return found;
        };
        let around = self.around(*adapter, named.path());
        let identify = |found: &Found| Source::identify(found, None).ok().flatten();
        if !around.found.iter().any(|other| other.group.may_have_parent) {
            return found;
        }
        let Some(source) = identify(named) else { return found };
        let parents = around.parents.get_or_init(|| {
            let link = |(index, found): (usize, &Found)| {
                identify(found).and_then(|source| Some((source.parent?, source.id, index)))
            };
            around
                .found
                .iter()
                .enumerate()
                .filter(|(_, found)| found.group.may_have_parent)
                .filter_map(link)
                .collect()
        });
        let mut waiting = vec![&source.id];
        while let Some(id) = waiting.pop() {
            for (_, child, index) in
                parents.iter().filter(|(parent, child, _)| parent == id && *child != source.id)
            {
                found.extend(around.found.get(*index).cloned());
                waiting.push(child);
            }
        }
        found
    }

    fn try_path(&mut self, path: &Path) -> Result<Vec<Found>> {
        if path == Path::new("-") {
            return Ok(vec![Found::spooled(path, io::stdin().lock())?]);
        }
        let kind = std::fs::metadata(path)?.file_type();
        if kind.is_dir() {
            let paths = self.walk(vec![path.canonicalize()?], crate::all());
            return Ok(group(paths, crate::all(), |path| is_log(path) || is_saved_session(path)));
        }
        if !kind.is_file() {
            return Ok(vec![Found::spooled(path, fs_err::File::open(path)?)?]);
        }
        // The file's name identifies the session, so it is not resolved if it is a link.
        let path = std::path::absolute(path)?;
        let folder = path.parent().map(Path::canonicalize).transpose()?.unwrap_or_default();
        let path = folder.join(path.file_name().unwrap_or_default());
        let owner = crate::all().iter().find_map(|&adapter| {
            let around = self.around(adapter, &path);
            around.found.get(*around.owners.get(&path)?).cloned()
        });
        let found = owner.unwrap_or_else(|| Found::alone(SourceFile::transcript(path), true));
        Ok(vec![Found { is_named: true, ..found }])
    }

    /// The groups that an adapter finds around a transcript.
    pub fn around(
        &mut self,
        adapter: &'static dyn Adapter,
        transcript: &Path,
    ) -> Arc<Neighbourhood> {
        let key = (adapter.about().id.to_owned(), adapter.surroundings(transcript));
        if let Some(known) = self.neighbourhoods.get(&key) {
            return Arc::clone(known);
        }
        // The neighbours were not requested, so their errors are not reported.
        let mut paths = Self::default().walk(key.1.clone(), crate::all());
        let as_found = |group| Found { adapter: Some(adapter), group, is_named: false };
        let found: Vec<Found> = adapter.group(&mut paths).into_iter().map(as_found).collect();
        let files = found
            .iter()
            .enumerate()
            .flat_map(|(index, found)| found.group.files.iter().map(move |file| (file, index)));
        let owners = files
            .filter(|(file, _)| file.is_on_disk())
            .map(|(file, index)| (file.path.clone(), index))
            .collect();
        Arc::clone(self.neighbourhoods.entry(key).or_insert(Arc::new(Neighbourhood {
            found,
            owners,
            parents: OnceLock::new(),
        })))
    }

    /// Every file under these paths, sorted. Links to folders are not followed, so there are no loops.
    /// The homes of `agents` are recognised on the way.
    fn walk(&mut self, roots: Vec<PathBuf>, agents: &[&dyn Adapter]) -> Vec<PathBuf> {
        let (mut folders, mut files): (Vec<_>, Vec<_>) =
            roots.into_iter().filter(|root| root.exists()).partition(|root| root.is_dir());
        while let Some(folder) = folders.pop() {
            if let Err(problem) = list(&folder, agents, &mut folders, &mut files) {
                self.problems.push(problem.about(folder.display()));
            }
        }
        files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files.dedup();
        files
    }
}

fn list(
    folder: &Path,
    agents: &[&dyn Adapter],
    folders: &mut Vec<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Result<()> {
    let (mut inner_folders, mut inner_files) = (Vec::new(), Vec::new());
    let mut has_folder = false;
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        has_folder |= !kind.is_file();
        if kind.is_dir() {
            inner_folders.push(path);
        } else if kind.is_file()
            || (kind.is_symlink() && path.metadata().map_or(true, |target| target.is_file()))
        {
            // A dangling link stays in the list, to be reported if it has a transcript's name.
            inner_files.push(path);
        }
    }
    // An agent's home holds credentials and much else, so only its session folders are entered.
    let mut session_folders = Vec::new();
    if has_folder {
        session_folders.extend(agents.iter().flat_map(|adapter| adapter.session_folders(folder)));
    }
    if session_folders.is_empty() {
        folders.append(&mut inner_folders);
        files.append(&mut inner_files);
    }
    for path in session_folders.into_iter().filter(|path| path.exists()) {
        if path.is_dir() { folders.push(path) } else { files.push(path) }
    }
    Ok(())
}

/// The adapters' groups, and then each file that is left over and `is_wanted`.
fn group(
    mut paths: Vec<PathBuf>,
    adapters: &[&'static dyn Adapter],
    is_wanted: fn(&Path) -> bool,
) -> Vec<Found> {
    let mut found = Vec::new();
    for &adapter in adapters {
        let as_found = |group| Found { adapter: Some(adapter), group, is_named: false };
        found.extend(adapter.group(&mut paths).into_iter().map(as_found));
    }
    let ungrouped = paths.into_iter().filter(|path| is_wanted(path));
    found.extend(ungrouped.map(|path| Found::alone(SourceFile::transcript(path), false)));
    found
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes().to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

/// Whether the name marks a transcript, so that content in an unknown format is an error.
fn is_log(path: &Path) -> bool {
    ends_in(path, &[".jsonl", ".jsonl.zst", ".jsonl.zstd"])
}

/// Most files with these names are no sessions, so the content must match strictly.
fn is_saved_session(path: &Path) -> bool {
    let is_session = |head: Head| {
        crate::all().iter().any(|adapter| adapter.detect_strictly(&head))
            || (head.starts_as_json() && crate::formats::unsupported::refusal(&head).is_some())
    };
    let head = || Head::of(&SourceFile::transcript(path.to_owned()));
    // One that cannot be read may be a session, and is reported when it is identified.
    crate::all().iter().any(|adapter| adapter.is_export_name(path))
        || (ends_in(path, &[".json", ".ndjson", ".md", ".markdown", ".txt"])
            && head().map_or(path.exists(), is_session))
}
