//! What the report says of each file: its status, its time, and whether it is stale.

use std::collections::HashMap;
use std::path::Path;

use base::error::Result;
use jiff::{SignedDuration, Timestamp};
use records::event::FileOp;
use records::recovery::{FileRecord, Status};

use crate::files::proof::PROVEN;
use crate::files::tree::{FileState, TrackedFile, Tree};
use crate::paths;
use crate::steps::History;

/// A text that nothing has shown for this long before the end is often out of date.
const LONG_AGO: SignedDuration = SignedDuration::from_mins(30);
const REDACTION_MARK: &[u8] = b"REDACTED";

pub struct Judge<'a> {
    tree: &'a Tree<'a>,
    history: &'a History,
    /// The cutoff, or else the time of the last step.
    end: Timestamp,
    base: Option<(&'a Path, Option<Timestamp>)>,
    /// The last step that changed a file, for each session.
    last_changes: HashMap<&'a str, usize>,
    /// The files that exist, by their names as macOS and Windows compare them.
    namesakes: HashMap<String, Vec<&'a str>>,
}

impl<'a> Judge<'a> {
    /// `base` is the base's folder, and the time of its last commit.
    pub fn new(
        tree: &'a Tree<'a>,
        history: &'a History,
        cutoff: Option<Timestamp>,
        base: Option<(&'a Path, Option<Timestamp>)>,
    ) -> Self {
        let steps = history.steps.iter().enumerate();
        let changes = steps.filter(|(_, step)| step.op.is_some_and(|op| op != FileOp::Seen));
        let mut namesakes: HashMap<String, Vec<&str>> = HashMap::new();
        for path in tree.files.keys().filter(|path| tree.exists(path)) {
            namesakes.entry(paths::folded(path)).or_default().push(path);
        }
        let last = history.steps.last().map_or(Timestamp::MIN, |step| step.time);
        Self {
            tree,
            history,
            end: cutoff.unwrap_or(last),
            base,
            last_changes: changes.map(|(index, _)| (history.top_session(index), index)).collect(),
            namesakes,
        }
    }

    pub fn record(&self, path: &str, tracked: &TrackedFile) -> Result<FileRecord> {
        let (status, reason) = self.tree.status_of(path, tracked);
        let as_of = self.known_time(path, tracked).map(|time| format!("{time:.3}"));
        let mut record =
            FileRecord { path: path.to_owned(), status, reason, as_of, ..FileRecord::default() };
        let FileState::Whole(blob) = tracked.state else { return Ok(record) };
        let namesakes = self.namesakes.get(&paths::folded(path)).into_iter().flatten();
        if let Some(warning) = &tracked.warning {
            (record.status, record.reason, record.stale) =
                (Status::Likely, warning.reason.to_string(), true);
        } else if tracked.is_from_base {
            return Ok(record);
        } else if let Some(other) = namesakes.copied().find(|&other| other != path) {
            record.reason =
                format!("it is the same file as {other} where case is ignored, as on macOS");
            record.status = Status::Likely;
        } else if &*tracked.source != PROVEN
            && memchr::memmem::find(&self.tree.spool.get(blob)?, REDACTION_MARK).is_some()
        {
            record.reason =
                "it holds a redaction mark, so the log may have been altered".to_owned();
            (record.status, record.stale) = (Status::Likely, true);
        } else if let Some(cause) = self.cause_of_staleness(tracked) {
            (record.reason, record.stale) = (format!("{cause}; {}", record.reason), true);
        }
        Ok(record)
    }

    fn known_time(&self, path: &str, tracked: &TrackedFile) -> Option<Timestamp> {
        let Some(step) = tracked.known_at else {
            let (folder, head_time) = self.base?;
            let modified =
                || folder.join(path).symlink_metadata().ok()?.modified().ok()?.try_into().ok();
            return head_time.or_else(modified);
        };
        let step = self.history.steps.get(step)?;
        step.called.and(Some(step.time))
    }

    fn cause_of_staleness(&self, tracked: &TrackedFile) -> Option<&'static str> {
        let known_at = tracked.known_at?;
        let (step, own) = (self.history.steps.get(known_at)?, self.history.top_session(known_at));
        if !tracked.is_changed && &*tracked.source != PROVEN {
            Some("it was only read")
        } else if self
            .last_changes
            .iter()
            .any(|(&session, &last)| session != own && last > known_at)
        {
            Some("another session has worked here since")
        } else if step.called.is_some() && self.end.duration_since(step.time) > LONG_AGO {
            Some("it was last seen long before the end")
        } else {
            None
        }
    }
}
