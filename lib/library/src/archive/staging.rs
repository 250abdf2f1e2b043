//! Writing to the archive. Files are staged in `library/tmp`, made durable together, and then
//! published by renaming.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use base::error::{Error, ErrorExt, Result};
use base::files::{Lock, create_private_dir, if_exists, private_file};
use base::id::Digest;
use zstd::zstd_safe::{CParameter, ParamSwitch};

use super::{delta, leftovers};
use crate::Library;
use crate::archive::files::{ArchiveItem, Folder};

/// From this many files on, one sync of the file system is cheaper than one sync for each file.
const MANY_FILES: usize = 32;
/// From this many bytes of sources on, the drive is flushed while the work goes on.
const MANY_BYTES: u64 = 32 << 20;
const SYNC_INTERVAL: Duration = Duration::from_millis(50);

/// A file that is written but not yet published.
#[derive(Debug, Clone)]
pub struct Staged {
    pub item: ArchiveItem,
    pub path: PathBuf,
}

impl Staged {
    fn is_delta(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == delta::EXTENSION)
    }
}

/// A zstd context that is reused, because creating one costs more than compressing a small file.
#[derive(Default)]
pub struct Compressor {
    context: Option<zstd::bulk::Compressor<'static>>,
    compressed: Vec<u8>,
}

impl Compressor {
    pub(crate) fn compress(&mut self, bytes: &[u8]) -> Result<&[u8]> {
        let context = match &mut self.context {
            Some(context) => context,
            unset => {
                // Transcripts repeat whole files from far back. With a wide window, level 1
                // compresses them nearly as well as level 3, in two thirds of the time.
                let mut context = zstd::bulk::Compressor::new(1)?;
                for parameter in [
                    CParameter::WindowLog(22),
                    CParameter::HashLog(16),
                    CParameter::MinMatch(7),
                    CParameter::TargetLength(2),
                    CParameter::LiteralCompressionMode(ParamSwitch::Enable),
                ] {
                    context.set_parameter(parameter)?;
                }
                unset.insert(context)
            }
        };
        self.compressed.clear();
        self.compressed.reserve(zstd::zstd_safe::compress_bound(bytes.len()));
        context.compress_to_buffer(bytes, &mut self.compressed)?;
        Ok(&self.compressed)
    }
}

/// Starts writing a large file to disk now, so that the batch's sync has less to wait for. The call
/// evicts only pages that are on disk already.
pub(crate) fn start_writing_back(file: &File) {
    if file.metadata().is_ok_and(|metadata| metadata.len() >= 32 << 10) {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
}

/// The writer's lock, and the staging folder that goes with it.
pub struct Staging<'a> {
    pub library: &'a Library,
    folder: PathBuf,
    next_name: AtomicU64,
    /// Whether a publication failed between two renames. The next writer then needs the staged
    /// files.
    is_half_published: AtomicBool,
    /// The folders' times after this writer's last change. `None` once another program has made one.
    folder_times: Mutex<Option<u64>>,
    lock: Lock,
}

impl<'a> Staging<'a> {
    /// Waits for the lock. Then it publishes or removes what an interrupted writer left.
    pub fn begin(library: &'a Library) -> Result<Self> {
        let lock = library.lock_for_writing()?;
        let staging = Self {
            library,
            folder: library.home.staging_folder(),
            next_name: AtomicU64::new(0),
            is_half_published: AtomicBool::new(false),
            folder_times: Mutex::new(Some(library.folder_times())),
            lock,
        };
        leftovers::remove_drafts(&library.home.library());
        if let Some(left) = staging.leftovers()? {
            library.remove_cache_drafts();
            staging.publish(&library.complete_manifests(&left))?;
            // The pieces that the interrupted writer published may be shared from now on, so they
            // must be durable.
            staging.sync_folder(Folder::Pieces)?;
            fs_err::remove_dir_all(&staging.folder)?;
        }
        create_private_dir(&staging.folder)?;
        Ok(staging)
    }

    /// What an earlier writer staged, in the order of staging. `None` if that writer cleaned up.
    fn leftovers(&self) -> Result<Option<Vec<Staged>>> {
        let parse = |entry: fs_err::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (number, name) = name.split_once('.')?;
            let (folder, name) = name.split_once('.')?;
            let folder = Folder::ALL.into_iter().find(|known| known.name() == folder)?;
            let file = Staged { item: ArchiveItem::parse(folder, name)?, path: entry.path() };
            Some((number.parse::<u64>().ok()?, file))
        };
        let in_order = |entries: fs_err::ReadDir| {
            BTreeMap::from_iter(entries.flatten().filter_map(parse)).into_values().collect()
        };
        Ok(if_exists(fs_err::read_dir(&self.folder))?.map(in_order))
    }

    pub fn stage(
        &self,
        item: ArchiveItem,
        bytes: &[u8],
        compressor: &mut Compressor,
    ) -> Result<Staged> {
        self.stage_compressed(item, compressor.compress(bytes)?)
    }

    pub(crate) fn stage_compressed(&self, item: ArchiveItem, compressed: &[u8]) -> Result<Staged> {
        self.write(self.next_path(&item), item, compressed)
    }

    /// The piece stays staged whole as well, and that is what the next writer publishes if this one
    /// is killed.
    pub(crate) fn stage_delta(&self, piece: &Digest, file: &[u8]) -> Result<Staged> {
        let item = ArchiveItem::Piece(piece.clone());
        self.write(delta::path_beside(&self.next_path(&item)), item, file)
    }

    fn next_path(&self, item: &ArchiveItem) -> PathBuf {
        let number = self.next_name.fetch_add(1, Ordering::Relaxed);
        self.folder.join(format!("{number}.{}.{}", item.folder().name(), item.file_name()))
    }

    fn write(&self, path: PathBuf, item: ArchiveItem, bytes: &[u8]) -> Result<Staged> {
        let mut file = private_file().truncate(true).open(&path)?;
        file.write_all(bytes)?;
        start_writing_back(file.file());
        Ok(Staged { item, path })
    }

    /// Stages a manifest, a summary or a tombstone.
    pub(crate) fn stage_record(
        &self,
        name: impl FnOnce(Digest) -> ArchiveItem,
        record: &impl serde::Serialize,
        compressor: &mut Compressor,
    ) -> Result<Staged> {
        let line = serde_json::to_string(record)? + "\n";
        self.stage(name(Digest::of(line.as_bytes())), line.as_bytes(), compressor)
    }

    /// Runs `work`, which stages files for `bytes` of sources. If that is a lot, another thread
    /// flushes the drive's cache at intervals. Otherwise all the flushing would happen at the end,
    /// with the cores idle.
    pub(crate) fn with_periodic_sync<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> T {
        if bytes < MANY_BYTES || !cfg!(target_os = "linux") {
            return work();
        }
        let (working, ended) = mpsc::channel::<()>();
        let sync_periodically = move || {
            while ended.recv_timeout(SYNC_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Errors are ignored here. `publish` makes the files durable and reports any
                // failure.
                let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
            }
        };
        std::thread::scope(|scope| {
            let _working = working;
            let _ = std::thread::Builder::new().spawn_scoped(scope, sync_periodically);
            work()
        })
    }

    pub(crate) fn publish(&self, files: &[Staged]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let count = self.library.publication_count().wrapping_add(1).to_le_bytes();
        self.flush(files)
            .and_then(|()| self.lock.file().write_all_at(&count, 0))
            .map_err(|why| Error::from(why).about(self.library.home.root().display()))?;
        if files.iter().any(Staged::is_delta) {
            self.library.allow_deltas()?;
        }
        self.is_half_published.store(true, Ordering::Relaxed);
        for folder in Folder::ALL {
            let mut in_folder = files.iter().filter(|file| file.item.folder() == folder).peekable();
            if in_folder.peek().is_some() {
                let mut times = self.folder_times.lock().unwrap_or_else(PoisonError::into_inner);
                let was_undisturbed = times.take() == Some(self.library.folder_times());
                in_folder.try_for_each(|file| {
                    let whole = self.library.path_of(&file.item);
                    let path = if file.is_delta() { delta::path_beside(&whole) } else { whole };
                    fs_err::rename(&file.path, path)
                })?;
                *times = was_undisturbed.then(|| self.library.folder_times());
                drop(times);
                self.sync_folder(folder)?;
            }
        }
        self.is_half_published.store(false, Ordering::Relaxed);
        Ok(())
    }

    /// The archive's stamp, unless a copying tool has changed the archive since the lock was taken.
    pub(crate) fn stamp_if_undisturbed(&self) -> Option<u64> {
        let times = (*self.folder_times.lock().ok()?)?;
        (times == self.library.folder_times()).then(|| self.library.stamp_of(times))
    }

    fn sync_folder(&self, folder: Folder) -> Result<()> {
        Ok(fs_err::File::open(self.library.home.archive_folder(folder))?.sync_all()?)
    }

    fn flush(&self, files: &[Staged]) -> std::io::Result<()> {
        if cfg!(target_os = "linux") && files.len() >= MANY_FILES {
            #[cfg(target_os = "linux")]
            return Ok(rustix::fs::syncfs(File::open(&self.folder)?)?);
        }
        // This is a plain fsync. On macOS `sync_all` also flushes the drive's cache, which is
        // needed only once.
        files.iter().try_for_each(|file| {
            Ok::<_, std::io::Error>(rustix::fs::fsync(File::open(&file.path)?)?)
        })?;
        if cfg!(target_os = "macos") { File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // This frees the space after a full disk. If it fails, the next writer removes the folder.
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
        let piece =
            staging.stage(ArchiveItem::Piece(Digest::of(b"a")), b"a", &mut Compressor::default());
        staging.publish(&[piece.unwrap()]).unwrap();
        assert_ne!(library.stamp(), before);
    }
}
