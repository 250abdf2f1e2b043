//! What is known about one file.

use std::path::PathBuf;
use std::rc::Rc;

use crate::spool::Blob;

/// A phrase for the report. It is shared, since one command may affect every file.
pub type Reason = Rc<str>;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum FileState {
    Whole(Blob),
    /// The blob holds `Fragments`.
    Partial(Blob),
    /// A symbolic link that was found on disk. The log never makes one.
    Link(PathBuf),
    #[default]
    Missing,
    Deleted,
}

/// Evidence that a whole text is wrong. It is stronger than a doubt, and later doubts do not hide it.
#[derive(Debug, Clone)]
pub struct Warning {
    pub reason: Reason,
    pub kind: WarningKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WarningKind {
    Outdated,
    Damage,
    /// The blob holds what could not be merged.
    Conflict(Blob),
}

#[derive(Debug, Clone, Default)]
pub struct TrackedFile {
    pub state: FileState,
    pub mode: Option<u32>,
    /// How it came to be in this state.
    pub source: Reason,
    /// Why the whole text may differ from the real file.
    pub doubt: Option<Reason>,
    pub warning: Option<Warning>,
    /// The last step that changed it or showed all of it.
    pub known_at: Option<usize>,
    /// Holds the `Fragments` that were read since the whole text, and that disagree with it.
    pub later_reads: Option<Blob>,
    /// Whether it still has the base's text.
    pub is_from_base: bool,
    /// Whether a wipe removed it and the replay kept it. Its absence after that is expected.
    pub survived_wipe: bool,
    /// Whether it was there before any session touched it.
    pub is_preexisting: bool,
    pub is_changed: bool,
}

impl TrackedFile {
    pub fn warn(&mut self, reason: &Reason, kind: WarningKind) {
        self.doubt = Some(reason.clone());
        if self.warning.as_ref().is_none_or(|old| old.kind == WarningKind::Outdated) {
            self.warning = Some(Warning { reason: reason.clone(), kind });
        }
    }
}
