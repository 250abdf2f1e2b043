//! The target folder. Symbolic links inside it are never followed.

use std::collections::{BTreeMap, HashMap};
use std::fs::{Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::files::if_exists;
use fs_err as fs;
use regex::Regex;

use crate::files::tree::{FileState, Reason, TrackedFile, Tree, WarningKind};
use crate::paths::{self, parents};

const PARTIAL_SUFFIX: &str = ".partial";
const CONFLICT_SUFFIX: &str = ".conflict";

/// Inode, length and ctime. One of them changes whenever the file does.
type Stamp = (u64, u64, i64, i64);

/// A file as it was when it was last written or read here.
struct OnDisk {
    state: FileState,
    mode: Option<u32>,
    stamp: Stamp,
}

pub struct Target {
    pub root: PathBuf,
    /// If there are any, only matching paths are written.
    patterns: Vec<Regex>,
    on_disk: HashMap<String, OnDisk>,
    /// The paths that could not be written, and why.
    pub write_errors: BTreeMap<String, String>,
    /// The files that were written under another name, since the file system took theirs for another's.
    set_aside: HashMap<String, String>,
}

impl Target {
    pub fn new(root: PathBuf, patterns: Vec<Regex>) -> Self {
        Self {
            root,
            patterns,
            on_disk: HashMap::new(),
            write_errors: BTreeMap::new(),
            set_aside: HashMap::new(),
        }
    }

    /// A pattern may match the path, its name, or a folder above it.
    pub fn is_selected(&self, path: &str) -> bool {
        let matches = |pattern: &Regex| {
            parents(path).chain([path, paths::base_name(path)]).any(|part| pattern.is_match(part))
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
            self.try_path(&path, |target| target.remove(&path, tree))?;
        }
        for (path, tracked) in &tree.files {
            let is_current = self.on_disk.get(path).is_some_and(|written| {
                written.state == tracked.state && written.mode == tracked.mode
            });
            if matches!(tracked.state, FileState::Whole(_) | FileState::Link(_))
                && !is_current
                && self.is_selected(path)
            {
                let name = match self.is_taken(path, tree) {
                    true => self
                        .set_aside
                        .entry(path.clone())
                        .or_insert(name_beside(path, CONFLICT_SUFFIX, tree))
                        .clone(),
                    false => path.clone(),
                };
                self.try_path(path, |target| {
                    target.write(&name, &tracked.state, tracked.mode, tree)
                })?;
            }
        }
        for folder in tree.folders.iter().filter(|folder| self.is_selected(folder)) {
            // Failing to create an empty folder is not reported.
            let _ = self.checked_path(&format!("{folder}/-"), true);
        }
        Ok(())
    }

    /// Whether writing a path would replace another file, as `a` does `A` where case is ignored.
    fn is_taken(&self, path: &str, tree: &Tree<'_>) -> bool {
        let Ok(found) = self.root.join(path).symlink_metadata() else { return false };
        let is_other = |(other, written): (&String, &OnDisk)| {
            written.stamp.0 == found.ino()
                && other != path
                && paths::folded(other) == paths::folded(path)
                && tree.exists(other)
        };
        !self.on_disk.contains_key(path) && self.on_disk.iter().any(is_other)
    }

    /// The name of the file that holds what could not go into a path.
    pub fn conflict_name(
        &self,
        path: &str,
        tracked: &TrackedFile,
        tree: &Tree<'_>,
    ) -> Option<String> {
        match tracked.warning.as_ref().map(|warning| warning.kind) {
            Some(WarningKind::Conflict(_)) => Some(name_beside(path, CONFLICT_SUFFIX, tree)),
            _ => self.set_aside.get(path).cloned(),
        }
    }

    /// The final flush. It also removes files whose text is no longer known, and writes the
    /// `.partial` and `.conflict` files.
    pub fn finish(&mut self, tree: &Tree<'_>) -> Result<()> {
        self.flush(tree)?;
        for (path, tracked) in &tree.files {
            if matches!(tracked.state, FileState::Partial(_) | FileState::Missing)
                && self.on_disk.contains_key(path)
            {
                self.try_path(path, |target| target.remove(path, tree))?;
            }
            if let Some(WarningKind::Conflict(blob)) =
                tracked.warning.as_ref().map(|warning| warning.kind)
                && self.is_selected(path)
            {
                let name = name_beside(path, CONFLICT_SUFFIX, tree);
                self.try_path(path, |target| {
                    target.write(&name, &FileState::Whole(blob), None, tree)
                })?;
            }
            if matches!(tracked.state, FileState::Partial(_)) && self.is_selected(path) {
                let state = FileState::Whole(
                    tree.spool.put(tree.fragments(path)?.partial_file_text().as_bytes())?,
                );
                self.try_path(path, |target| {
                    target.write(&name_beside(path, PARTIAL_SUFFIX, tree), &state, None, tree)
                })?;
            }
        }
        Ok(())
    }

    /// Records the error for one path, so that it does not stop the others.
    fn try_path(&mut self, path: &str, job: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match job(self) {
            Ok(()) => drop(self.write_errors.remove(path)),
            Err(error) if error.is_fatal() => return Err(error),
            Err(error) => drop(self.write_errors.insert(path.to_owned(), error.to_string())),
        }
        Ok(())
    }

    /// The location of a path on disk. Fails unless each of its parents is a real folder.
    fn checked_path(&self, path: &str, creates: bool) -> Result<PathBuf> {
        if paths::is_in_git(path) || path.split('/').any(|name| matches!(name, "" | "." | "..")) {
            return Err(Error::new("it is not a path that may be written"));
        }
        for name in parents(path) {
            let folder = self.root.join(name);
            match if_exists(fs::symlink_metadata(&folder))? {
                Some(metadata) if metadata.is_dir() => {}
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
        state: &FileState,
        mode: Option<u32>,
        tree: &Tree<'_>,
    ) -> Result<()> {
        let location = self.checked_path(path, true)?;
        // A new file is made, since the old one may be a link to somewhere else.
        match if_exists(fs::symlink_metadata(&location))? {
            Some(old) if old.is_dir() => fs::remove_dir(&location)?,
            Some(_) => fs::remove_file(&location)?,
            None => {}
        }
        match state {
            FileState::Link(to) => fs::os::unix::fs::symlink(to, &location)?,
            &FileState::Whole(blob) => {
                let mut file = fs::File::create_new(&location)?;
                tree.spool.copy(blob, file.file_mut())?;
                if let Some(mode) = mode {
                    file.set_permissions(Permissions::from_mode(mode))?;
                }
            }
            _ => return Ok(()),
        }
        let stamp = stamp(&fs::symlink_metadata(&location)?);
        self.on_disk.insert(path.to_owned(), OnDisk { state: state.clone(), mode, stamp });
        Ok(())
    }

    fn remove(&mut self, path: &str, tree: &Tree<'_>) -> Result<()> {
        self.on_disk.remove(path);
        if_exists(fs::remove_file(self.checked_path(path, false)?))?;
        let folders: Vec<_> = parents(path).filter(|folder| !tree.is_folder(folder)).collect();
        for folder in folders.into_iter().rev() {
            // This fails, as it should, if the folder is not empty.
            let _ = fs::remove_dir(self.root.join(folder));
        }
        Ok(())
    }

    /// Loads into the tree whatever changed in the folder since it was last written or read.
    pub fn load_changes(&mut self, tree: &mut Tree<'_>, source: &Reason) -> Result<()> {
        // What is on disk is a fact, which the base's guard may not refuse.
        let guard = tree.guard.take();
        let loaded = self.load_unguarded(tree, source);
        tree.guard = guard;
        loaded
    }

    fn load_unguarded(&mut self, tree: &mut Tree<'_>, source: &Reason) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.on_disk);
        for (path, metadata) in self.walk()? {
            if let Some(known) =
                earlier.remove(&path).filter(|known| known.stamp == stamp(&metadata))
            {
                self.on_disk.insert(path, known);
                continue;
            }
            let location = self.root.join(&path);
            let state = if metadata.is_symlink() {
                FileState::Link(fs::read_link(location)?)
            } else {
                FileState::Whole(tree.spool.put_all(fs::File::open(location)?.into_file())?)
            };
            let is_same = match (&state, tree.state(&path)) {
                (&FileState::Whole(new), Some(&FileState::Whole(old)))
                    if new.length == old.length =>
                {
                    tree.spool.get(new)? == tree.spool.get(old)?
                }
                _ => false,
            };
            if !is_same {
                tree.observe(&path, state, source.clone(), Some(source.clone()));
            }
            if let Some(tracked) = tree.files.get_mut(&path) {
                tracked.mode = Some(metadata.mode() & 0o777);
                let known = OnDisk {
                    state: tracked.state.clone(),
                    mode: tracked.mode,
                    stamp: stamp(&metadata),
                };
                self.on_disk.insert(path, known);
            }
        }
        for path in earlier.into_keys().filter(|path| tree.exists(path)).collect::<Vec<_>>() {
            tree.change(&path, FileState::Deleted, source.clone(), None);
        }
        Ok(())
    }

    /// Replaces the simulated result of the earlier steps with what the folder really holds.
    pub fn resume(&mut self, tree: &mut Tree<'_>) -> Result<()> {
        let is_partial = |path: &&String| matches!(tree.state(path), Some(FileState::Partial(_)));
        let partials: Vec<_> = tree
            .files
            .keys()
            .filter(is_partial)
            .map(|path| (path.clone(), name_beside(path, PARTIAL_SUFFIX, tree)))
            .collect();
        let guard = tree.guard.take();
        self.load_changes(tree, &"it was in the target already".into())?;
        if let Some(guard) = &guard {
            // A `.conflict` file from an earlier run is not part of the project.
            tree.files.retain(|name, _| {
                guard.is_in_base(name)
                    || !name
                        .strip_suffix(CONFLICT_SUFFIX)
                        .is_some_and(|path| guard.is_in_base(path))
            });
        }
        let mut kept = Vec::new();
        for (path, name) in partials {
            // A `.partial` file from an earlier run is not part of the project.
            if tree.files.remove(&name).is_some() {
                kept.push(path);
            }
        }
        for path in tree.under("") {
            if !self.on_disk.contains_key(&path) && !kept.contains(&path) {
                let source = "an earlier step created it, and it is not in the target";
                tree.change(&path, FileState::Missing, source.into(), None);
            }
        }
        tree.folders.clear();
        tree.guard = guard;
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
                let (path, metadata) = (paths::join(&folder, &name), entry.metadata()?);
                if paths::is_in_git(&name) {
                    continue;
                }
                if metadata.is_dir() {
                    folders.push(path);
                } else if metadata.is_file() || metadata.is_symlink() {
                    files.push((path, metadata));
                }
            }
        }
        Ok(files)
    }
}

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec())
}

/// The name of a path's `.partial` or `.conflict` file, which must not clash with a file of the project.
fn name_beside(path: &str, suffix: &str, tree: &Tree<'_>) -> String {
    let mut name = format!("{path}{suffix}");
    while tree.exists(&name) || tree.is_folder(&name) {
        name.push_str(suffix);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spool::Spool;

    /// A hard link stands in for a file system that ignores case.
    #[test]
    fn a_file_does_not_replace_one_whose_name_differs_only_in_case() {
        let (folder, spool) = (tempfile::tempdir().unwrap(), Spool::new().unwrap());
        let (mut tree, mut target) =
            (Tree::new(&spool), Target::new(folder.path().into(), Vec::new()));
        tree.write("Notes", b"first", "".into(), None).unwrap();
        target.flush(&tree).unwrap();
        let _ = fs::hard_link(folder.path().join("Notes"), folder.path().join("notes"));
        tree.write("notes", b"second", "".into(), None).unwrap();
        target.finish(&tree).unwrap();
        let name = target.conflict_name("notes", &tree.files["notes"], &tree).unwrap();
        assert_eq!(fs::read(folder.path().join("Notes")).unwrap(), b"first");
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), b"second");
    }
}
