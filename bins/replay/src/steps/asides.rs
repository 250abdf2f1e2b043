//! What the log shows between steps: damage, and the lines that a search tool found. These have no
//! index, so they do not renumber the steps.

use std::collections::{HashMap, HashSet};

use base::error::Result;
use base::paths::resolve_path;
use base::time;
use jiff::Timestamp;
use records::event::{ToolCall, ToolResult};
use serde::Deserialize;

use super::{Session, Step};
use crate::files::proof::Matches;
use crate::paths::Roots;
use crate::spool::{Blob, Spool};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AsideKind {
    DamagedRows,
    /// The session's events stop before `session.end`.
    NoEnd,
    /// Holds `Matches`.
    Matches(Blob),
}

#[derive(Debug, Clone, Copy)]
pub struct Aside {
    pub kind: AsideKind,
    /// The index of the first step after it.
    pub before: usize,
    pub session: usize,
    /// Lost rows have no time, so they are known only to lie between these two.
    pub earliest: Timestamp,
    latest: Timestamp,
    order: u64,
}

#[derive(Default)]
pub struct Asides {
    found: Vec<Aside>,
    /// The time of the last event before damage that no event has followed yet.
    open_damage: Option<Timestamp>,
    searches: HashMap<String, Matches>,
}

impl Asides {
    fn push(&mut self, kind: AsideKind, session: usize, times: [Timestamp; 2], order: u64) {
        let [earliest, latest] = times;
        self.found.push(Aside { kind, before: 0, session, earliest, latest, order });
    }

    pub fn open_damage(&mut self, clock: Timestamp) {
        self.open_damage.get_or_insert(clock);
    }

    /// Notes that an event with a time has been read.
    pub fn close_damage(&mut self, session: usize, clock: Timestamp, order: u64) {
        if let Some(earliest) = self.open_damage.take() {
            self.push(AsideKind::DamagedRows, session, [earliest, clock], order);
        }
    }

    pub fn end_session(&mut self, sessions: &[Session], clock: Timestamp, has_ended: bool) {
        let Some(session) = sessions.last() else { return };
        let updated = session.header.updated.as_deref().and_then(time::recorded);
        let latest = updated.map_or(Timestamp::MAX, |updated| updated.max(clock));
        self.close_damage(sessions.len() - 1, latest, u64::MAX);
        if !has_ended {
            self.push(AsideKind::NoEnd, sessions.len() - 1, [clock, latest], u64::MAX);
        }
        self.searches.clear();
    }

    pub fn call(&mut self, call: &ToolCall, cwd: Option<&str>) {
        #[derive(Deserialize)]
        struct Arguments {
            path: String,
        }
        if call.name.to_lowercase().contains("grep") {
            let arguments = serde_json::from_str::<Arguments>(call.arguments.json()).ok();
            let file = arguments.map(|arguments| resolve_path(cwd, &arguments.path));
            let matches = Matches { cwd: cwd.map(str::to_owned), file, output: String::new() };
            self.searches.insert(call.call_id.clone(), matches);
        }
    }

    pub fn result(
        &mut self,
        result: &ToolResult,
        (session, clock, order): (usize, Timestamp, u64),
        spool: &Spool,
    ) -> Result<()> {
        if let Some(matches) = self.searches.remove(&result.call_id)
            && let output = result.content.plain()
            && output.contains(':')
            && !result.is_error
        {
            let blob = spool.save(&Matches { output: output.into_owned(), ..matches })?;
            self.push(AsideKind::Matches(blob), session, [clock, clock], order);
        }
        Ok(())
    }

    /// The asides that concern the project and that `is_selected` accepts, in order.
    pub fn place(
        self,
        steps: &[Step],
        sessions: &[Session],
        roots: &Roots,
        is_selected: impl Fn(&Aside) -> bool,
    ) -> Vec<Aside> {
        let is_damage = |aside: &Aside| !matches!(aside.kind, AsideKind::Matches(_));
        let damaged: HashSet<usize> =
            self.found.iter().filter(|aside| is_damage(aside)).map(|aside| aside.session).collect();
        // Another version of the session may hold what this one lost.
        let has_intact_copy = |own: &Session| {
            sessions.iter().enumerate().any(|(index, other)| {
                other.id == own.id
                    && !damaged.contains(&index)
                    && other.header.updated >= own.header.updated
            })
        };
        let active: HashSet<usize> = steps.iter().map(|step| step.session).collect();
        let mut asides = self.found;
        asides.retain(|aside| {
            let session = &sessions[aside.session];
            let is_near = active.contains(&aside.session)
                || session.header.cwd.as_deref().is_none_or(|cwd| roots.overlaps(cwd));
            is_selected(aside) && is_near && !(is_damage(aside) && has_intact_copy(session))
        });
        for aside in &mut asides {
            let place = (aside.latest, &sessions[aside.session].id, aside.order);
            aside.before = steps.partition_point(|step| {
                (step.time, &sessions[step.session].id, step.order) < place
            });
        }
        asides.sort_by_key(|aside| aside.before);
        asides
    }
}
