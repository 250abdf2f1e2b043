//! Writing to the shelves: files wait in `library/tmp`, are made durable together, and are then renamed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::files::{Lock, create_private_dir, if_exists, private_file};
use base::id;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, ParamSwitch};

use super::shelf::{Item, Shelf};
use super::{Library, leftovers};

/// From this many files on, one flush of the file system is cheaper than one for each.
const MANY_FILES: usize = 32;
const MANY_BYTES: u64 = 32 << 20;
const DRAIN_INTERVAL: Duration = Duration::from_millis(50);

/// A file that is written, and not yet on its shelf.
#[derive(Debug, Clone)]
pub struct Staged {
    pub item: Item,
    pub path: PathBuf,
}

/// A compressor that is kept between files, since setting one up costs more than a small file does.
#[derive(Default)]
pub struct Packer {
    compressor: Option<Compressor<'static>>,
    packed: Vec<u8>,
}

impl Packer {
    pub fn pack(&mut self, bytes: &[u8]) -> Result<&[u8]> {
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            unset => {
                // Transcripts repeat whole files from far back. With a wide window, level 1 packs
                // them nearly as tightly as level 3 does, in two thirds of the time.
                let mut compressor = Compressor::new(1)?;
                for parameter in [
                    CParameter::WindowLog(22),
                    CParameter::HashLog(16),
                    CParameter::MinMatch(7),
                    CParameter::TargetLength(2),
                    CParameter::LiteralCompressionMode(ParamSwitch::Enable),
                ] {
                    compressor.set_parameter(parameter)?;
                }
                unset.insert(compressor)
            }
        };
        self.packed.clear();
        self.packed.reserve(zstd::zstd_safe::compress_bound(bytes.len()));
        compressor.compress_to_buffer(bytes, &mut self.packed)?;
        Ok(&self.packed)
    }
}

/// Starts a large file's way to the disk now, so that the flush of a batch has less to wait for.
/// Only pages that are on the disk already leave the cache.
pub fn start_writing_back(file: &File) {
    if file.metadata().is_ok_and(|about| about.len() >= 32 << 10) {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
}

/// The right to write to the library.
pub struct Staging<'a> {
    pub library: &'a Library,
    folder: PathBuf,
    next_name: AtomicU64,
    /// Whether a publication has stopped between two renames.
    is_half_published: AtomicBool,
    lock: Lock,
}

impl<'a> Staging<'a> {
    /// Waits for the lock, and finishes or clears away what an interrupted writer left.
    pub fn begin(library: &'a Library) -> Result<Self> {
        let lock = library.lock()?;
        let staging = Self {
            library,
            folder: library.home.library().join("tmp"),
            next_name: AtomicU64::new(0),
            is_half_published: AtomicBool::new(false),
            lock,
        };
        leftovers::sweep(&library.home.library());
        if let Some(left) = staging.left_behind()? {
            library.sweep_cache();
            staging.publish(&library.complete_among(&left))?;
            // The pieces that it did publish may be shared from now on.
            staging.sync_shelf(Shelf::Pieces)?;
            fs_err::remove_dir_all(&staging.folder)?;
        }
        create_private_dir(&staging.folder)?;
        Ok(staging)
    }

    /// What an earlier writer staged, in its order. `None` if that writer ended as it should.
    fn left_behind(&self) -> Result<Option<Vec<Staged>>> {
        let parse = |entry: fs_err::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (number, name) = name.split_once('.')?;
            let (shelf, name) = name.split_once('.')?;
            let shelf = Shelf::ALL.into_iter().find(|it| it.name() == shelf)?;
            let file = Staged { item: Item::parse(shelf, name)?, path: entry.path() };
            Some((number.parse::<u64>().ok()?, file))
        };
        let in_order = |entries: fs_err::ReadDir| {
            BTreeMap::from_iter(entries.flatten().filter_map(parse)).into_values().collect()
        };
        Ok(if_exists(fs_err::read_dir(&self.folder))?.map(in_order))
    }

    pub fn stage(&self, item: Item, bytes: &[u8], packer: &mut Packer) -> Result<Staged> {
        self.stage_packed(item, packer.pack(bytes)?)
    }

    pub fn stage_packed(&self, item: Item, packed: &[u8]) -> Result<Staged> {
        let number = self.next_name.fetch_add(1, Ordering::Relaxed);
        let path = self.folder.join(format!("{number}.{}.{}", item.shelf.name(), item.file_name()));
        let mut file = private_file().truncate(true).open(&path)?;
        file.write_all(packed)?;
        start_writing_back(file.file());
        Ok(Staged { item, path })
    }

    /// Stages a manifest, a summary or a tombstone.
    pub fn stage_record(
        &self,
        shelf: Shelf,
        session_id: &str,
        record: &impl serde::Serialize,
        packer: &mut Packer,
    ) -> Result<Staged> {
        let line = serde_json::to_string(record)? + "\n";
        self.stage(
            Item::new(shelf, session_id, &id::digest(line.as_bytes())),
            line.as_bytes(),
            packer,
        )
    }

    /// Runs `work`, which stages what it makes of `bytes` of sources. If that is much, the drive
    /// empties its cache now and then meanwhile, and not all at the end with the cores idle.
    pub fn while_draining<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> T {
        if bytes < MANY_BYTES || !cfg!(target_os = "linux") {
            return work();
        }
        let (working, ended) = mpsc::channel::<()>();
        let drain = move || {
            while ended.recv_timeout(DRAIN_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Nothing relies on this: `publish` makes the files durable, and reports faults.
                let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
            }
        };
        std::thread::scope(|scope| {
            let _working = working;
            let _ = std::thread::Builder::new().spawn_scoped(scope, drain);
            work()
        })
    }

    pub fn publish(&self, files: &[Staged]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let count = self.library.publications().wrapping_add(1).to_le_bytes();
        self.flush(files)
            .and_then(|()| self.lock.file().write_all_at(&count, 0))
            .map_err(|why| Error::from(why).about(self.library.home.root().display()))?;
        self.is_half_published.store(true, Ordering::Relaxed);
        for shelf in Shelf::ALL {
            let mut on_shelf = files.iter().filter(|file| file.item.shelf == shelf).peekable();
            if on_shelf.peek().is_some() {
                on_shelf.try_for_each(|file| {
                    fs_err::rename(&file.path, self.library.path_of(&file.item))
                })?;
                self.sync_shelf(shelf)?;
            }
        }
        self.is_half_published.store(false, Ordering::Relaxed);
        Ok(())
    }

    fn sync_shelf(&self, shelf: Shelf) -> Result<()> {
        Ok(fs_err::File::open(self.library.shelf(shelf))?.sync_all()?)
    }

    fn flush(&self, files: &[Staged]) -> std::io::Result<()> {
        if cfg!(target_os = "linux") && files.len() >= MANY_FILES {
            #[cfg(target_os = "linux")]
            return Ok(rustix::fs::syncfs(File::open(&self.folder)?)?);
        }
        // Plain fsync: on macOS `sync_all` also empties the drive's cache, which once is enough for.
        files.iter().try_for_each(|file| {
            Ok::<_, std::io::Error>(rustix::fs::fsync(File::open(&file.path)?)?)
        })?;
        if cfg!(target_os = "macos") { File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // After a full disk, this gives the space back. If it fails, the next writer does it.
        if !*self.is_half_published.get_mut() {
            let _ = std::fs::remove_dir_all(&self.folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::home::Home;

    #[test]
    fn publishing_changes_the_stamp_even_if_no_folders_time_does() {
        let folder = tempfile::tempdir().unwrap();
        let library = Library::open(Home::at(folder.path())).unwrap();
        let staging = Staging::begin(&library).unwrap();
        let before = library.stamp();
        let piece = staging.stage(Item::piece(&id::digest(b"a")), b"a", &mut Packer::default());
        staging.publish(&[piece.unwrap()]).unwrap();
        assert_ne!(library.stamp(), before);
    }
}
