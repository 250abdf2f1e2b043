//! Private files and folders, atomic replacement, and locks.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use fs_err::os::unix::fs::OpenOptionsExt;

use crate::error::{Error, ErrorExt, Result};

/// Creates a folder and its parents, for their owner alone.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.map_err(|why| Error::from(why).about(format_args!("cannot create {}", path.display())))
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
    /// The file is derived, and its reader notices damage.
    Rebuildable,
}

/// Replaces a private file in one step, so that a reader sees the old bytes or the new ones.
pub fn replace_file(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_private_dir(folder)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix(".tmp").tempfile_in(folder)?;
        file.as_file_mut().write_all(bytes)?;
        if durability == Durability::Synced {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if durability == Durability::Synced {
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    };
    write().map_err(|why| Error::from(why).about(format_args!("cannot write {}", path.display())))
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
    let identity = |about: std::fs::Metadata| (about.dev(), about.ino());
    let opened = file.metadata().map(identity).ok();
    opened.is_some() && opened == std::fs::metadata(path).map(identity).ok()
}

/// An exclusive flock. The system releases it when the process ends, so a crash wedges nothing.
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

/// Whether somebody holds this lock file. It creates nothing, and two askers do not see each other.
pub fn is_held(lock: &Path) -> bool {
    let held = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(lock).is_ok_and(held)
}
