//! What the rows' links say: which turns were rewound, and which a fork copied.

use base::recent::RecentMap;

use super::row::{Metadata, TranscriptRow};
use crate::Emitter;
use crate::reading::branches::Branches;

/// The point before anything was said.
const START: u64 = 0;

/// Parallel calls and hooks fork the chain of rows too. Only two prompts that continue from the
/// same point are a rewind.
#[derive(Default)]
pub(crate) struct Rewinds {
    /// For each recent row, the point in the talk that it stands at, as an event's number.
    /// Bookkeeping rows stand where their parent does.
    points: RecentMap<u64>,
    /// For each recent point that a prompt continued from, the number of the first such prompt.
    prompts: RecentMap<u64>,
    has_prompt: bool,
    /// Whether any row has named a known parent. A log that another program wrote may name none.
    is_linked: bool,
    branches: Branches,
}

impl Rewinds {
    fn parent_point(&self, entry: &TranscriptRow<'_>) -> Option<u64> {
        self.points.get(entry.parent_uuid.tag()).copied()
    }

    /// Call this just before a prompt is emitted.
    pub(crate) fn prompt(&mut self, entry: &TranscriptRow<'_>, out: &Emitter<'_>) {
        let is_first = !std::mem::replace(&mut self.has_prompt, true);
        let is_root = !entry.parent_uuid.is_present() && (is_first || self.is_linked);
        let Some(point) = self.parent_point(entry).or(is_root.then_some(START)) else { return };
        let key = point.to_string();
        match self.prompts.get(&key) {
            Some(&sibling) => self.branches.go_back(sibling, out),
            None => {
                if self.branches.was_left(point) {
                    self.branches.go_back(point, out);
                }
                self.prompts.insert(key, out.next_seq(), 0);
            }
        }
    }

    /// Call this after a row's events.
    pub(crate) fn row(&mut self, entry: &TranscriptRow<'_>, is_talk: bool, out: &Emitter<'_>) {
        let Some(id) = entry.uuid.string() else { return };
        let inherited = self.parent_point(entry);
        self.is_linked |= inherited.is_some();
        let point = match inherited {
            Some(point) if !is_talk => point,
            None if !is_talk && !self.has_prompt => START,
            _ => out.next_seq(),
        };
        self.points.insert(id, point, 0);
    }

    pub(crate) fn finish(&self, out: &mut Emitter<'_>) {
        self.branches.finish(out);
    }
}

/// A fork opens with a copy of its original, which ends at the fork's first prompt.
#[derive(Default)]
pub(crate) struct Fork<'a> {
    /// The session that the file is named after. A subagent's has none.
    own_id: Option<&'a str>,
    /// Whether the first row has no parent. A file that continues another has its id too.
    starts_at_root: Option<bool>,
    /// The session that the rows since the last prompt name, and whether they say it outright.
    suspected: Option<(String, bool)>,
    /// The first prompt of a session that follows a plan has the id of the one that made the plan.
    foreign_rows: u64,
    original: Option<String>,
}

impl<'a> Fork<'a> {
    pub(crate) fn new(own_id: Option<&'a str>) -> Self {
        Self { own_id, ..Self::default() }
    }

    /// Call this before a row's events.
    pub(crate) fn row(&mut self, entry: &TranscriptRow<'_>) {
        if entry.uuid.is_present() {
            self.starts_at_root.get_or_insert(!entry.parent_uuid.is_present());
        }
        if !matches!(entry.kind.tag(), "user" | "assistant") {
            return;
        }
        match self.other_session(entry) {
            Some((id, true)) => self.suspected = Some((id, true)),
            Some((id, false)) => {
                self.foreign_rows += 1;
                if self.foreign_rows > 1 && self.starts_at_root == Some(true) {
                    self.suspected = Some((id, false));
                }
            }
            None => {}
        }
    }

    fn other_session(&self, entry: &TranscriptRow<'_>) -> Option<(String, bool)> {
        if let Some(origin) = entry.forked_from.parse::<Metadata>() {
            return Some((origin.session_id?, true));
        }
        let own_id = self.own_id?;
        let named = [(entry.request_session_id, true), (entry.session_id, false)];
        let (id, is_outright) =
            named.into_iter().find(|(id, _)| !["", own_id].contains(&id.tag()))?;
        Some((id.string()?, is_outright))
    }

    /// Call this just before a prompt is emitted.
    pub(crate) fn prompt(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) {
        if self.other_session(entry).is_none() {
            self.end_copy(out);
        }
    }

    fn end_copy(&mut self, out: &mut Emitter<'_>) {
        if let Some((id, _)) = self.suspected.take() {
            self.original = Some(id);
            out.mark_copied(1..out.next_seq());
        }
    }

    /// The session that this one was forked from. A file that was only renamed has none.
    pub(crate) fn finish(mut self, out: &mut Emitter<'_>) -> Option<String> {
        if matches!(self.suspected, Some((_, true))) {
            self.end_copy(out);
        }
        self.original
    }
}
