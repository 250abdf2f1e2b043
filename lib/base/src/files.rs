//! Private files and folders, atomic replacement, and locks.

use std::fs::{DirBuilder, File, Metadata, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fs_err::os::unix::fs::OpenOptionsExt;
use tempfile::{Builder, NamedTempFile, PersistError};

use crate::error::{Error, ErrorExt, Result};
use crate::wait;

/// Creates a folder and its parents, for their owner alone.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.map_err(|why| Error::from(why).about(format_args!("cannot create {}", path.display())))
}

/// Whether a path is a file, or a link to one, that somebody may run.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Options that create a file for its owner alone.
pub fn private_file() -> fs_err::OpenOptions {
    let mut options = fs_err::OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

/// Whether a replaced file must survive a power cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Synced,
    /// It is not waited for: the file can be derived again, or its writer cannot wait.
    Rebuildable,
}

/// How a draft's name begins, unless its writer chooses another. A kill leaves such a file behind.
pub const DRAFT_PREFIX: &str = ".tmp";

/// A private file that is written beside its destination and then renamed, so that a reader sees the
/// old bytes or the new ones. It is removed if it is dropped.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    pub fn new(destination: &Path) -> Result<Self> {
        Self::with_prefix(destination, DRAFT_PREFIX)
    }

    /// For a folder that other programs write to as well, so that leftovers can be recognised.
    pub fn with_prefix(destination: &Path, prefix: &str) -> Result<Self> {
        Self::create(destination, Builder::new().prefix(prefix))
    }

    /// For a writer that holds a lock. It replaces the draft that a killed writer left.
    pub fn named(destination: &Path, name: &str) -> Result<Self> {
        if_exists(fs_err::remove_file(destination.with_file_name(name)))?;
        Self::create(destination, Builder::new().prefix(name).rand_bytes(0))
    }

    fn create(destination: &Path, builder: &Builder<'_, '_>) -> Result<Self> {
        let folder = folder_of(destination);
        let file = builder.tempfile_in(folder).or_else(|_| {
            create_private_dir(folder)?;
            builder.tempfile_in(folder).map_err(|why| cannot_write(destination, why))
        })?;
        Ok(Self { file, destination: destination.to_owned() })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn write_all(&self, bytes: &[u8]) -> Result<()> {
        self.file().write_all(bytes).map_err(|why| cannot_write(&self.destination, why))
    }

    /// Takes the mode and the owner of the file that it will replace.
    pub fn keep_permissions(&self, replaced: &Metadata) -> Result<()> {
        // Only root may change the owner, and only root can be replacing another user's file.
        let _ = std::os::unix::fs::fchown(self.file(), Some(replaced.uid()), Some(replaced.gid()));
        Ok(self.file().set_permissions(replaced.permissions())?)
    }

    /// Puts the file in its place, and returns it still open.
    pub fn commit(self, durability: Durability) -> Result<File> {
        self.rename(durability, |file, destination| file.persist(destination))
    }

    /// As `commit`, but it fails if the destination exists.
    pub fn commit_new(self, durability: Durability) -> Result<File> {
        self.rename(durability, |file, destination| file.persist_noclobber(destination))
    }

    fn rename(
        self,
        durability: Durability,
        rename: fn(NamedTempFile, &Path) -> std::result::Result<File, PersistError>,
    ) -> Result<File> {
        let Self { file, destination } = self;
        let commit = || -> io::Result<File> {
            if durability == Durability::Synced {
                file.as_file().sync_all()?;
            }
            let file = rename(file, &destination)?;
            if durability == Durability::Synced {
                File::open(folder_of(&destination))?.sync_all()?;
            }
            Ok(file)
        };
        commit().map_err(|why| cannot_write(&destination, why))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path, why: io::Error) -> Error {
    Error::from(why).about(format_args!("cannot write {}", path.display()))
}

/// Replaces a private file in one step.
pub fn replace_file(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    let draft = Draft::new(path)?;
    draft.write_all(bytes)?;
    draft.commit(durability).map(drop)
}

/// Turns "no such file" into `None`.
pub fn if_exists<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Whether `path` still names this open file.
pub fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
    let opened = file.metadata().map(identity).ok();
    opened.is_some() && opened == std::fs::metadata(path).map(identity).ok()
}

/// An exclusive flock. The system releases it when the process ends, so a crash leaves no stale lock.
#[derive(Debug)]
pub struct Lock {
    file: File,
}

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().map_err(|why| Error::from(why).about(path.display()))?;
        Ok(Self { file })
    }

    /// `None` if somebody else holds it for longer than `timeout`.
    pub fn within(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        wait::poll(timeout, || Self::attempt(path))
    }

    /// `None` if somebody else holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(why)) => Err(Error::from(why).about(path.display())),
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    fn open(path: &Path) -> Result<File> {
        if let Some(folder) = path.parent() {
            create_private_dir(folder)?;
        }
        Ok(private_file().read(true).open(path)?.into_file())
    }
}

/// Whether somebody holds this lock file. It creates nothing, and two callers do not block each other.
pub fn is_held(lock: &Path) -> bool {
    let held = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(lock).is_ok_and(held)
}
