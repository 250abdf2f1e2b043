//! Which of a thread's turns were copied from another, and which were rolled back.

use base::id::is_uuid;
use base::time;

use super::row::Node;
use crate::Emitter;

/// How the turns that `/import` copied from another agent are named.
const IMPORTED_TURN: &str = "external-import-turn-";
/// A copy is written in one burst. A new turn starts after a longer pause than this.
const TURN_PAUSE_MILLIS: i64 = 50;
const ANY_PAUSE_MILLIS: i64 = 1000;
/// An id holds the time if that agrees with the header's this well.
const ID_TOLERANCE_MILLIS: i64 = 60_000;

/// The start of a fork's or a subagent's file, which repeats its original with new times.
struct Replay {
    /// When the thread was made, and when its id was, if the id holds that.
    created: Option<i64>,
    id_time: Option<i64>,
    previous_row: Option<i64>,
    /// Whether anything has shown that there is a copy at all.
    is_proven: bool,
}

impl Replay {
    /// Whether this row is still part of the copy.
    fn includes(&mut self, row: &Node<'_>) -> bool {
        let written = millis(row.timestamp.tag());
        let previous = std::mem::replace(&mut self.previous_row, written);
        let pause = written.zip(previous).map_or(0, |(written, previous)| written - previous);
        let turn_time = id_millis(row.body().turn_id.tag());
        if let Some((turn, thread)) = turn_time.zip(self.id_time) {
            self.is_proven |= turn < thread;
            return turn < thread;
        }
        let is_older = written.zip(self.created).is_some_and(|(row, thread)| row < thread);
        if row.is_header() || is_older {
            self.is_proven = true;
            return true;
        }
        let opens_turn = is_turn_start(row) || row.kind.tag() == "turn_context";
        match self.id_time {
            Some(_) if !opens_turn => self.is_proven,
            _ => {
                self.is_proven
                    && pause < if opens_turn { TURN_PAUSE_MILLIS } else { ANY_PAUSE_MILLIS }
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Lineage {
    replay: Option<Replay>,
    is_imported_turn: bool,
    /// The current turn's id, if no other turn has it. A copy keeps it.
    pub turn_id: Option<String>,
    /// Where the current turn began, until its first prompt.
    turn_start: Option<u64>,
    /// Where each prompt that stands began: its row's ordinal, and its first event.
    prompts: Vec<(Option<u64>, u64)>,
    /// Where the copy that is being read began.
    copy_start: Option<u64>,
}

impl Lineage {
    /// Call this at a header that names an original and no file to find its history in.
    pub(crate) fn expect_replay(&mut self, header: &Node<'_>) {
        let created = millis(header.body().timestamp.tag());
        let agrees =
            |id_time: &i64| created.is_some_and(|at| (at - id_time).abs() < ID_TOLERANCE_MILLIS);
        self.replay = Some(Replay {
            created,
            id_time: id_millis(header.body().id.tag()).filter(agrees),
            previous_row: millis(header.timestamp.tag()),
            is_proven: false,
        });
    }

    /// Takes the next row before its events, and says whether it is a copy.
    pub(crate) fn row(&mut self, row: &Node<'_>, out: &mut Emitter<'_>) -> bool {
        self.replay.take_if(|replay| !replay.includes(row));
        let turn_id = row.body().turn_id.tag();
        if !turn_id.is_empty() {
            self.is_imported_turn = turn_id.starts_with(IMPORTED_TURN);
            self.turn_id = is_uuid(turn_id).then(|| turn_id.to_owned());
        }
        if is_turn_start(row) {
            self.turn_start = Some(out.next_seq());
        }
        let is_copy = self.replay.is_some() || self.is_imported_turn;
        if is_copy {
            self.copy_start.get_or_insert(out.next_seq());
        } else {
            self.finish(out);
        }
        is_copy
    }

    /// Notes a prompt whose first event has this number.
    pub(crate) fn prompt(&mut self, ordinal: Option<u64>, seq: u64) {
        self.prompts.push((ordinal, self.turn_start.take().unwrap_or(seq)));
    }

    /// `thread_rolled_back` withdraws the latest prompts, and all that followed them.
    pub(crate) fn roll_back(&mut self, prompts: u64, out: &mut Emitter<'_>) {
        let count = usize::try_from(prompts).unwrap_or(usize::MAX);
        self.keep(self.prompts.len().saturating_sub(count), out);
    }

    /// A revert goes on in a new file, from the rows before this ordinal.
    pub(crate) fn revert(&mut self, end: u64, out: &mut Emitter<'_>) {
        self.keep(self.prompts.partition_point(|(ordinal, _)| *ordinal < Some(end)), out);
    }

    fn keep(&mut self, prompts: usize, out: &mut Emitter<'_>) {
        if let Some((_, first)) = self.prompts.drain(prompts..).next() {
            out.mark_rewound(first..out.next_seq());
        }
    }

    pub(crate) fn finish(&mut self, out: &mut Emitter<'_>) {
        if let Some(start) = self.copy_start.take() {
            out.mark_copied(start..out.next_seq());
        }
    }
}

pub(crate) fn is_turn_start(row: &Node<'_>) -> bool {
    matches!(row.body().kind.tag(), "task_started" | "turn_started")
}

fn millis(timestamp: &str) -> Option<i64> {
    time::recorded(timestamp).map(|time| time.as_millisecond())
}

/// A UUID of version 7 opens with the time at which it was made.
fn id_millis(id: &str) -> Option<i64> {
    if !is_uuid(id) || id.as_bytes()[14] != b'7' {
        return None;
    }
    i64::from_str_radix(&id[..13].replace('-', ""), 16).ok()
}
