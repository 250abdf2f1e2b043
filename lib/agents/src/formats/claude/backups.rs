//! The copies that Claude Code keeps for its rewind. Only they hold a file's exact bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base::error::Result;
use base::id;
use base::json::Field;
use base::paths::resolve_path;
use base::recent::{RecentMap, RecentSet};
use records::build;
use records::event::{Data, FileChange, FileOp};
use serde::Deserialize;

use super::layout::BACKUPS;
use super::row::TranscriptRow;
use crate::Emitter;
use crate::source::Files;

/// A larger backup stays in the library, but is not put into an event.
const MAX_BACKUP_BYTES: usize = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Snapshot<'a> {
    tracked_file_backups: BTreeMap<Cow<'a, str>, Backup<'a>>,
    timestamp: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Backup<'a> {
    backup_file_name: Field<'a>,
    version: Field<'a>,
    backup_time: Field<'a>,
    real_parent_dir: Field<'a>,
}

pub(crate) struct Backups<'a> {
    files: &'a Files,
    /// Every snapshot lists the backups of those before it again.
    listed: RecentSet,
    /// The files that tools changed since their latest backup.
    changed: RecentMap<()>,
}

impl<'a> Backups<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self { files, listed: RecentSet::default(), changed: RecentMap::default() }
    }

    pub(crate) fn note(&mut self, change: &FileChange) {
        if change.op != FileOp::Seen {
            self.changed.insert(change.path.clone(), (), 0);
        }
    }

    pub(crate) fn row(
        &mut self,
        entry: &TranscriptRow<'_>,
        project: Option<&str>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let mut snapshot: Snapshot<'_> = entry.snapshot.parse().unwrap_or_default();
        snapshot.tracked_file_backups.extend(entry.tracking_path.str().zip(entry.backup.parse()));
        let opens_turn = entry.snapshot.is_present() && !entry.is_snapshot_update.is_true();
        for (name, backup) in &snapshot.tracked_file_backups {
            let Some(path) = backup.path(name, project) else { continue };
            let is_new = self.listed.insert((&path, backup.backup_time.json()));
            let was_changed = (is_new || opens_turn) && self.changed.remove(&path).is_some();
            // An old backup is listed for a file that has changed since, so a rewind restored it.
            let is_restored = was_changed && !is_new;
            if !is_new && !is_restored {
                continue;
            }
            let as_of = if is_new { backup.backup_time } else { snapshot.timestamp }.string();
            let seen = build!(FileChange { path, as_of });
            if let Some(change) = self.evidence(backup, is_restored, seen) {
                out.emit(Data::FileChange(Box::new(change)))?;
            }
        }
        Ok(())
    }

    fn evidence(
        &self,
        backup: &Backup<'_>,
        is_restored: bool,
        seen: FileChange,
    ) -> Option<FileChange> {
        let Some(name) = backup.backup_file_name.str() else {
            // The first only says that the file is about to be created.
            let is_deleted = is_restored || backup.version.u64() > Some(1);
            return is_deleted.then_some(build!(FileChange { absent: true, exact: true, ..seen }));
        };
        let file = self.files.get(&format!("{BACKUPS}/{name}"));
        let bytes = file.and_then(|file| file.read(MAX_BACKUP_BYTES as u64 + 1).ok());
        match bytes.filter(|bytes| bytes.len() <= MAX_BACKUP_BYTES).map(String::from_utf8) {
            Some(Ok(text)) => {
                // Old versions copied a file as UTF-8, whatever it was.
                let exact = !text.contains(char::REPLACEMENT_CHARACTER);
                let content = (exact || !text.contains('\0')).then(|| text.into());
                Some(build!(FileChange { content, exact, ..seen }))
            }
            Some(Err(binary)) => Some(build!(FileChange {
                hex: Some(id::hex(binary.as_bytes())),
                exact: true,
                ..seen
            })),
            None => is_restored.then_some(build!(FileChange { uncertain: true, ..seen })),
        }
    }
}

impl Backup<'_> {
    fn path(&self, name: &str, project: Option<&str>) -> Option<String> {
        match self.real_parent_dir.str() {
            Some(folder) => Some(resolve_path(Some(&folder), name.rsplit(['/', '\\']).next()?)),
            None if name.starts_with('/') => Some(name.to_owned()),
            None => Some(resolve_path(Some(project?), name)),
        }
    }
}
