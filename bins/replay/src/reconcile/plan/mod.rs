//! Decides, for one file of the base, which of the log's changes to make.

mod edits;

use base::error::Result;
use jiff::SignedDuration;

use super::compare::{self, LineBag, Replacement};
use super::git::{BaseHistory, Revision};
use super::order::{GRACE, Order};
use crate::files::journal::{Happening, JournalEntry};
use crate::files::text::{Encoding, Text, visible};
use crate::spool::{Blob, Spool};

const NEVER: usize = usize::MAX;

pub enum Note {
    /// Why a change was left out. The base's text is most likely right.
    Kept(&'static str),
    /// Why the base's text may be out of date.
    Outdated(&'static str),
    /// What conflicts, and the text with its markers.
    Conflict(&'static str, String),
}

pub struct Plan {
    /// The first step that may change the file, and the first that may delete it.
    pub changes_from: usize,
    pub deletes_from: usize,
    /// Texts that the file is given just before a step.
    pub texts: Vec<(usize, Blob)>,
    pub note: Option<Note>,
    /// The last step whose change the base holds.
    pub held: Option<usize>,
    /// The first step whose change fits the base, which lacks it.
    pub lacking: Option<usize>,
}

impl Plan {
    pub fn from(step: Option<usize>) -> Self {
        let step = step.unwrap_or(NEVER);
        Self {
            changes_from: step,
            deletes_from: step,
            texts: Vec::new(),
            note: None,
            held: None,
            lacking: None,
        }
    }
}

/// A whole text that the file had.
struct Version {
    text: String,
    lines: LineBag,
    step: usize,
    /// How many of the journal's entries led to it.
    position: usize,
    is_written: bool,
}

pub struct Planner<'a> {
    spool: &'a Spool,
    order: &'a Order<'a>,
    git: Option<&'a BaseHistory>,
    path: &'a str,
    entries: &'a [JournalEntry],
    /// The base's file, and its text as a tool would show it.
    base: Text,
    base_text: String,
    base_lines: LineBag,
    committed: Vec<(&'a Revision, String)>,
    plan: Plan,
}

/// What the plan for one file is made from.
pub struct Subject<'a> {
    pub path: &'a str,
    pub base: Blob,
    pub entries: &'a [JournalEntry],
    /// The last step that showed the file as its last entry left it.
    pub known_at: Option<usize>,
    /// The steps that made a commit, for which a merged text is needed too.
    pub commits: &'a [usize],
}

impl<'a> Planner<'a> {
    pub fn plan(
        subject: &Subject<'a>,
        spool: &'a Spool,
        order: &'a Order<'a>,
        git: Option<&'a BaseHistory>,
    ) -> Result<Plan> {
        let base = Text::decode(&spool.get(subject.base)?);
        let base_text = visible(&base.body);
        let mut planner = Self {
            spool,
            order,
            git,
            path: subject.path,
            entries: subject.entries,
            base_lines: LineBag::of(&base_text),
            base,
            base_text,
            committed: Vec::new(),
            plan: Plan::from(None),
        };
        let versions = planner.versions()?;
        let Some(last_change) = subject.entries.iter().rfind(|entry| entry.is_change()) else {
            planner.note_later_read(&versions);
            return Ok(planner.plan);
        };
        planner.committed = git.map(|git| git.texts(subject.path)).unwrap_or_default();
        if let Some(text) = planner.plan_whole_texts(&versions, subject.commits)? {
            planner.plan_edits(&text, versions.last().map_or(0, |last| last.position))?;
            planner.plan_deletion(versions.last());
        }
        let is_last = subject.entries.last().is_some_and(JournalEntry::is_change);
        let known_at = subject.known_at.filter(|_| is_last).unwrap_or(last_change.step);
        planner.drop_if_outdated(known_at);
        Ok(planner.plan)
    }

    fn replacements(&self, entries: &[JournalEntry]) -> Result<Vec<(usize, Replacement)>> {
        let mut found = Vec::new();
        for entry in entries {
            if let Happening::Replaced(blob) = entry.happening {
                let (old, new): Replacement = self.spool.load(blob)?;
                found.push((entry.step, (visible(&old), visible(&new))));
            }
        }
        Ok(found)
    }

    fn versions(&self) -> Result<Vec<Version>> {
        let (mut versions, mut start) = (Vec::new(), 0);
        for (index, entry) in self.entries.iter().enumerate() {
            let Some(blob) = entry.whole_text() else { continue };
            let text = visible(&Text::decode(&self.spool.get(blob)?).body);
            let mut add = |text: String, step, position, is_written| {
                versions.push(Version {
                    lines: LineBag::of(&text),
                    text,
                    step,
                    position,
                    is_written,
                })
            };
            // The text from before edits that were made blind follows from the next read.
            let (steps, edits): (Vec<_>, Vec<_>) =
                self.replacements(&self.entries[start..index])?.into_iter().unzip();
            if let (Some(&step), false) = (steps.first(), entry.is_change()) {
                add(compare::undone(&text, &edits).0, step, start, false);
            }
            add(text, entry.step, index + 1, entry.is_change());
            start = index + 1;
        }
        Ok(versions)
    }

    fn was_in_base(&self, text: &str) -> bool {
        text == self.base_text || self.git.is_some_and(|git| git.has_held(self.path, text))
    }

    fn is_committed_since(&self, step: usize) -> bool {
        let revisions = self.git.map_or(&[][..], |git| git.revisions(self.path));
        revisions.iter().any(|revision| revision.committed >= self.order.time(step))
    }

    fn note_later_read(&mut self, versions: &[Version]) {
        let Some(last) = versions.last() else { return };
        let follows_base = versions.iter().any(|version| version.text == self.base_text);
        if !self.was_in_base(&last.text) && (follows_base || self.order.is_after_base(last.step)) {
            self.plan.note = Some(Note::Outdated("a later read shows another text"));
        }
    }

    /// The version that the base descends from: the last that it has held, or a later one that is
    /// nearer to the base or to one of its commits. The flag says whether the base has held it.
    fn find_ancestor(&self, versions: &[Version]) -> (usize, bool) {
        let held = versions.iter().rposition(|version| self.was_in_base(&version.text));
        let start = held.unwrap_or(0);
        let is_too_late =
            |version: &Version| version.is_written && self.order.is_after_head(version.step);
        let end = start
            + 1
            + versions[start + 1..].iter().take_while(|version| !is_too_late(version)).count();
        let nearest = |lines: &LineBag, end: usize| {
            let nearest = (start..end).min_by_key(|&index| versions[index].lines.distance(lines));
            nearest.filter(|&index| versions[index].lines.resembles(lines)).unwrap_or(start)
        };
        let of_commits = self.committed.iter().map(|(revision, text)| {
            let is_earlier = |version: &Version| self.order.time(version.step) <= revision.authored;
            nearest(&LineBag::of(text), versions[..end].partition_point(is_earlier))
        });
        let index = of_commits.fold(nearest(&self.base_lines, end), usize::max);
        (index, held == Some(index))
    }

    /// Plans the changes that the log knows as whole texts. Returns the text that results, or `None`
    /// if the rest of the steps need no plan.
    fn plan_whole_texts(
        &mut self,
        versions: &[Version],
        commits: &[usize],
    ) -> Result<Option<String>> {
        let Some(last) = versions.last() else { return Ok(Some(self.base_text.clone())) };
        let (index, is_exact) = self.find_ancestor(versions);
        let ancestor = &versions[index];
        let changes = |range: std::ops::Range<usize>| {
            let entries = self.entries[range].iter();
            entries.filter(|entry| entry.is_change() && entry.happening != Happening::Deleted)
        };
        let earlier = changes(0..ancestor.position).next_back();
        let later = changes(ancestor.position..last.position).next().map(|entry| entry.step);
        if let Some(earlier) = earlier {
            let is_created = self.entries[..ancestor.position]
                .iter()
                .any(|entry| entry.happening == Happening::Created);
            let is_akin = ancestor.lines.resembles(&self.base_lines);
            let is_held = is_exact
                || index > 0
                || (is_akin && is_created && !self.order.is_after_head(earlier.step));
            if !is_held {
                return Ok(self.plan_overwrite(earlier.step, last));
            }
            if versions[..index].iter().all(|version| version.text != ancestor.text) {
                self.plan.held = Some(earlier.step);
            }
        }
        let Some(first_step) = later.filter(|_| !self.was_in_base(&last.text)) else {
            self.note_later_read(&versions[index..]);
            return Ok(Some(self.base_text.clone()));
        };
        let ancestor_text =
            if is_exact { &ancestor.text } else { self.committed_ancestor(ancestor) };
        if *ancestor_text == self.base_text {
            let start = versions[index..]
                .iter()
                .take_while(|version| !version.is_written && version.step <= first_step);
            self.plan = Plan {
                held: self.plan.held,
                lacking: Some(first_step),
                ..Plan::from(Some(first_step))
            };
            if let Some(start) = start.last().filter(|start| start.text != self.base_text) {
                self.schedule(first_step, &start.text)?;
            }
            return Ok(None);
        }
        // A later read that descends from the base shows how the two sides were really merged.
        let later_read = versions[index + 1..].iter().rfind(|version| !version.is_written);
        if let Some(read) =
            later_read.filter(|read| *self.committed_ancestor(read) == self.base_text)
        {
            self.plan = Plan {
                held: self.plan.held,
                lacking: Some(first_step),
                ..Plan::from(Some(read.step))
            };
            self.schedule(read.step, &read.text)?;
            return Ok(None);
        }
        let ancestor_text = ancestor_text.clone();
        self.plan_merge(&ancestor_text, &versions[index + 1..], first_step, commits)
    }

    /// A text that was read may hold changes of its own, which the base lacks. They are kept if a
    /// commit from before the read is the better ancestor.
    fn committed_ancestor<'s>(&'s self, seen: &'s Version) -> &'s String {
        let time = self.order.time(seen.step);
        let earlier = self.committed.iter().filter(|(revision, _)| revision.authored <= time);
        let nearest = earlier
            .map(|(_, text)| (text, LineBag::of(text)))
            .min_by_key(|(_, lines)| lines.distance(&seen.lines));
        match nearest {
            Some((text, lines))
                if !seen.is_written
                    && lines.distance(&self.base_lines)
                        <= seen.lines.distance(&self.base_lines) =>
            {
                text
            }
            _ => &seen.text,
        }
    }

    /// A session wrote the file without having read it, so only the order in time can decide.
    fn plan_overwrite(&mut self, step: usize, last: &Version) -> Option<String> {
        if self.order.is_after_base(step) && !self.was_in_base(&last.text) {
            self.plan = Plan::from(Some(step));
            return None;
        }
        if !self.order.is_before_base(step) && !self.is_committed_since(step) {
            let why = "a session wrote another text, and nothing shows which is newer";
            self.plan.note = Some(Note::Outdated(why));
        }
        Some(self.base_text.clone())
    }

    fn plan_merge(
        &mut self,
        ancestor: &str,
        versions: &[Version],
        first_step: usize,
        commits: &[usize],
    ) -> Result<Option<String>> {
        let Some(last) = versions.last() else { return Ok(Some(self.base_text.clone())) };
        let merged = match diffy::merge(ancestor, &self.base_text, &last.text) {
            Ok(merged) if self.base.encoding != Encoding::Unknown => merged,
            _ if self.order.is_before_base(last.step) && self.is_committed_since(last.step) => {
                return Ok(Some(self.base_text.clone()));
            }
            Ok(marked) | Err(marked) => {
                let why = "the base and a session changed the same lines";
                self.plan.note = Some(Note::Conflict(why, marked));
                return Ok(None);
            }
        };
        if merged == self.base_text {
            return Ok(Some(merged));
        }
        for pair in versions.windows(2) {
            if commits.iter().any(|commit| (pair[0].step..pair[1].step).contains(commit))
                && let Ok(text) = diffy::merge(ancestor, &self.base_text, &pair[0].text)
            {
                self.schedule(pair[0].step, &text)?;
            }
        }
        self.schedule(last.step, &merged)?;
        self.plan.lacking = Some(first_step);
        Ok(Some(merged))
    }

    fn schedule(&mut self, step: usize, text: &str) -> Result<()> {
        let bytes = self.base.with_same_format(text).encode();
        self.plan.texts.push((step, self.spool.put(&bytes)?));
        Ok(())
    }

    fn drop_if_outdated(&mut self, step: usize) {
        let grace = if self.is_committed_since(step) { SignedDuration::ZERO } else { GRACE };
        let plan = &self.plan;
        let does_anything =
            plan.deletes_from != NEVER || !plan.texts.is_empty() || plan.note.is_some();
        if does_anything && self.order.is_outdated(step, grace) {
            let why = "the base holds later work, so an old change that it lacks was left out";
            self.plan = Plan { held: plan.held, note: Some(Note::Kept(why)), ..Plan::from(None) };
        }
    }
}
