//! The folder that is written. No path in it is followed through a symbolic link.

use std::collections::{BTreeMap, HashMap};
use std::fs::{Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::files::if_exists;
use fs_err as fs;
use regex::Regex;

use crate::files::tree::{Reason, State, Tree};
use crate::paths::{self, parents};

const PARTIAL: &str = ".partial";

/// Changes whenever a file does.
type Stamp = (u64, u64, i64, i64);

/// A file as it was when it was last written or read here.
struct OnDisk {
    state: State,
    mode: Option<u32>,
    stamp: Stamp,
}

pub struct Target {
    pub root: PathBuf,
    /// With any, only the paths that one matches are written.
    patterns: Vec<Regex>,
    on_disk: HashMap<String, OnDisk>,
    /// The paths that could not be written, and why.
    pub refused: BTreeMap<String, String>,
}

impl Target {
    pub fn new(root: PathBuf, patterns: Vec<Regex>) -> Self {
        Self { root, patterns, on_disk: HashMap::new(), refused: BTreeMap::new() }
    }

    /// A pattern may match the path, its name, or a folder above it.
    pub fn wants(&self, path: &str) -> bool {
        let matches = |pattern: &Regex| {
            parents(path).chain([path, paths::base_name(path)]).any(|it| pattern.is_match(it))
        };
        !path.starts_with('/')
            && !path.is_empty()
            && (self.patterns.is_empty() || self.patterns.iter().any(matches))
    }

    /// Makes the folder match the tree. A file whose text is no longer known keeps its last one.
    pub fn flush(&mut self, tree: &Tree<'_>) -> Result<()> {
        fs::create_dir_all(&self.root)?;
        let gone = self.on_disk.keys().filter(|path| !tree.exists(path));
        for path in gone.cloned().collect::<Vec<_>>() {
            self.attempt(&path, |target| target.remove(&path, tree))?;
        }
        for (path, entry) in &tree.files {
            let is_current = self
                .on_disk
                .get(path)
                .is_some_and(|it| it.state == entry.state && it.mode == entry.mode);
            if matches!(entry.state, State::Whole(_) | State::Link(_))
                && !is_current
                && self.wants(path)
            {
                self.attempt(path, |target| target.write(path, &entry.state, entry.mode, tree))?;
            }
        }
        for folder in tree.folders.iter().filter(|folder| self.wants(folder)) {
            // An empty folder is not worth a complaint.
            let _ = self.reach(&format!("{folder}/-"), true);
        }
        Ok(())
    }

    /// The last flush, after which no file stands for a text that is not known.
    pub fn finish(&mut self, tree: &Tree<'_>) -> Result<()> {
        self.flush(tree)?;
        for (path, entry) in &tree.files {
            if matches!(entry.state, State::Partial(_) | State::Missing)
                && self.on_disk.contains_key(path)
            {
                self.attempt(path, |target| target.remove(path, tree))?;
            }
            if matches!(entry.state, State::Partial(_)) && self.wants(path) {
                let state = State::Whole(tree.spool.put(tree.pieces(path)?.marked().as_bytes())?);
                self.attempt(path, |target| {
                    target.write(&partial_name(path, tree), &state, None, tree)
                })?;
            }
        }
        Ok(())
    }

    /// One path that cannot be written does not stop the rest.
    fn attempt(&mut self, path: &str, job: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match job(self) {
            Ok(()) => drop(self.refused.remove(path)),
            Err(error) if error.is_fatal() => return Err(error),
            Err(error) => drop(self.refused.insert(path.to_owned(), error.to_string())),
        }
        Ok(())
    }

    /// The place of a path on disk, if real folders lead to it.
    fn reach(&self, path: &str, creates: bool) -> Result<PathBuf> {
        if paths::is_in_git(path) || path.split('/').any(|name| matches!(name, "" | "." | "..")) {
            return Err(Error::new("it is not a path that may be written"));
        }
        for name in parents(path) {
            let folder = self.root.join(name);
            match if_exists(fs::symlink_metadata(&folder))? {
                Some(found) if found.is_dir() => {}
                Some(_) => {
                    return Err(Error::new(format!("{name} is a link or a file, not a folder")));
                }
                None if creates => fs::create_dir(folder)?,
                None => break,
            }
        }
        Ok(self.root.join(path))
    }

    fn write(
        &mut self,
        path: &str,
        state: &State,
        mode: Option<u32>,
        tree: &Tree<'_>,
    ) -> Result<()> {
        let place = self.reach(path, true)?;
        // A new file is made, since the old one may be a link to somewhere else.
        match if_exists(fs::symlink_metadata(&place))? {
            Some(old) if old.is_dir() => fs::remove_dir(&place)?,
            Some(_) => fs::remove_file(&place)?,
            None => {}
        }
        match state {
            State::Link(to) => fs::os::unix::fs::symlink(to, &place)?,
            &State::Whole(blob) => {
                let mut file = fs::File::create_new(&place)?;
                tree.spool.copy(blob, file.file_mut())?;
                mode.map(|mode| file.set_permissions(Permissions::from_mode(mode))).transpose()?;
            }
            _ => return Ok(()),
        }
        let stamp = stamp(&fs::symlink_metadata(&place)?);
        self.on_disk.insert(path.to_owned(), OnDisk { state: state.clone(), mode, stamp });
        Ok(())
    }

    fn remove(&mut self, path: &str, tree: &Tree<'_>) -> Result<()> {
        self.on_disk.remove(path);
        if_exists(fs::remove_file(self.reach(path, false)?))?;
        let folders: Vec<_> = parents(path).filter(|folder| !tree.is_folder(folder)).collect();
        for folder in folders.into_iter().rev() {
            // It stays if something else is in it.
            let _ = fs::remove_dir(self.root.join(folder));
        }
        Ok(())
    }

    /// Takes into the tree whatever changed in the folder since it was last written or read.
    pub fn adopt(&mut self, tree: &mut Tree<'_>, source: &Reason) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.on_disk);
        for (path, found) in self.walk()? {
            if let Some(known) = earlier.remove(&path).filter(|known| known.stamp == stamp(&found))
            {
                self.on_disk.insert(path, known);
                continue;
            }
            let place = self.root.join(&path);
            let state = match found.is_symlink() {
                true => State::Link(fs::read_link(place)?),
                false => State::Whole(tree.spool.put_all(fs::File::open(place)?.into_file())?),
            };
            let is_same = match (&state, tree.state(&path)) {
                (&State::Whole(new), Some(&State::Whole(old))) if new.length == old.length => {
                    tree.spool.get(new)? == tree.spool.get(old)?
                }
                _ => false,
            };
            if !is_same {
                tree.observe(&path, state, source.clone(), Some(source.clone()));
            }
            if let Some(entry) = tree.files.get_mut(&path) {
                entry.mode = Some(found.mode() & 0o777);
                let known =
                    OnDisk { state: entry.state.clone(), mode: entry.mode, stamp: stamp(&found) };
                self.on_disk.insert(path, known);
            }
        }
        for path in earlier.into_keys().filter(|path| tree.exists(path)).collect::<Vec<_>>() {
            tree.change(&path, State::Deleted, source.clone(), None);
        }
        Ok(())
    }

    /// Takes the folder for what the steps so far have made, in place of what the tree made of them.
    pub fn resume(&mut self, tree: &mut Tree<'_>) -> Result<()> {
        let is_partial = |path: &&String| matches!(tree.state(path), Some(State::Partial(_)));
        let partials: Vec<_> = tree
            .files
            .keys()
            .filter(is_partial)
            .map(|it| (it.clone(), partial_name(it, tree)))
            .collect();
        self.adopt(tree, &"it was in the target already".into())?;
        let mut kept = Vec::new();
        for (path, name) in partials {
            // The pieces that an earlier run wrote are no file of the project.
            kept.extend(tree.files.remove(&name).map(|_| path));
        }
        for path in tree.under("") {
            if !self.on_disk.contains_key(&path) && !kept.contains(&path) {
                let source = "the steps that were passed over made it, and it is not in the target";
                tree.change(&path, State::Missing, source.into(), None);
            }
        }
        tree.folders.clear();
        Ok(())
    }

    /// Every file and link outside `.git`.
    fn walk(&self) -> Result<Vec<(String, Metadata)>> {
        let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in if_exists(fs::read_dir(self.root.join(&folder)))?.into_iter().flatten() {
                let entry = entry?;
                let Ok(name) = entry.file_name().into_string() else {
                    cli::warn(format_args!(
                        "{} is left out: its name is not UTF-8",
                        entry.path().display()
                    ));
                    continue;
                };
                let (path, found) = (paths::join(&folder, &name), entry.metadata()?);
                match () {
                    () if paths::is_in_git(&name) => {}
                    () if found.is_dir() => folders.push(path),
                    () if found.is_file() || found.is_symlink() => files.push((path, found)),
                    () => {}
                }
            }
        }
        Ok(files)
    }
}

fn stamp(found: &Metadata) -> Stamp {
    (found.ino(), found.len(), found.ctime(), found.ctime_nsec())
}

/// A name beside the path that is no file of the project.
fn partial_name(path: &str, tree: &Tree<'_>) -> String {
    let mut name = format!("{path}{PARTIAL}");
    while tree.exists(&name) || tree.is_folder(&name) {
        name.push_str(PARTIAL);
    }
    name
}

/// Copies the base's repository. Links are left out, since git would write through them.
pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        match entry.file_type()? {
            kind if kind.is_dir() => copy_folder(&entry.path(), &to.join(entry.file_name()))?,
            kind if kind.is_file() => drop(fs::copy(entry.path(), to.join(entry.file_name()))?),
            _ => {}
        }
    }
    Ok(())
}

pub fn is_empty(folder: &Path) -> Result<bool> {
    Ok(if_exists(fs::read_dir(folder))?.is_none_or(|mut entries| entries.next().is_none()))
}
