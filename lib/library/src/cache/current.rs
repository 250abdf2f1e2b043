//! Choosing which of a session's versions is the session as it is now.
//!
//! The choice rests on the rows that the versions share and on their times. So it is the same on
//! every machine, and needs nothing that an older daybook did not store.

use std::collections::{HashMap, HashSet};

use agents::Detail;
use agents::extract::Source;
use agents::source::Files;
use base::id::fingerprint;
use base::time;
use jiff::Timestamp;
use records::event::{Data, Event};
use records::turn::is_activity;
use redact::Redactor;

use crate::archive::compare::is_log_name;
use crate::archive::join::Join;
use crate::archive::manifest::{self, Version};

/// A message, a call or a result.
struct Row {
    /// It survives an edit of the text, unless the row has neither an id nor a time.
    identity: u64,
    line: u64,
    time: Option<Timestamp>,
}

struct Candidate<'a> {
    version: &'a Version,
    rows: Vec<Row>,
    /// How many of its first lines repeat the version that it is joined to.
    repeated_lines: u64,
}

/// What a later version is to the rows before it.
#[derive(Debug, PartialEq, Eq)]
enum Relation {
    /// The same conversation, edited or grown.
    Edit,
    /// The two went on in different ways from one start.
    Branch,
    /// What was left of the file when it was cut down.
    Stub,
    /// The turns that followed after the file was deleted or cut down.
    Sequel { repeated_lines: u64 },
}

/// The current version, and how the others stand to it.
#[derive(Debug, Default)]
pub(crate) struct Choice {
    pub number: u32,
    pub joins: Vec<Join>,
    /// The versions that went on in another way.
    pub branches: HashSet<u32>,
}

impl Choice {
    pub fn among(
        versions: &[&Version],
        files: &dyn Fn(&Version) -> Files,
        redactor: &Redactor,
    ) -> Self {
        let read = |&version| {
            let source = manifest::source(version, files(version));
            let rows = source.map(|source| rows_of(&source, redactor)).unwrap_or_default();
            Candidate { version, rows, repeated_lines: 0 }
        };
        let sources: Vec<Source> = versions
            .iter()
            .filter_map(|version| manifest::source(version, files(version)).ok())
            .collect();
        let is_part = |version: &Version| {
            let own = sources.iter().find(|source| source.version == version.number);
            own.is_some_and(|own| {
                sources
                    .iter()
                    .any(|main| own.adapter.is_part_of(&own.files.transcript, &main.files))
            })
        };
        let wholes = versions.iter().filter(|version| !is_part(version));
        let mut candidates: Vec<Candidate<'_>> = wholes.map(read).collect();
        candidates.sort_by_key(|Candidate { version, rows, .. }| {
            (last_time(rows.iter()), version.latest.order, version.number)
        });
        let (mut current, mut branches) = (Vec::new(), HashSet::new());
        for later in candidates {
            add(&mut current, later, &mut branches);
        }
        let join = |pair: &[Candidate<'_>]| Join {
            version: pair[0].version.number,
            head: pair[0].version.head.clone(),
            repeated_lines: pair[1].repeated_lines,
        };
        let number = current.last().map_or(0, |last| last.version.number);
        Self { number, joins: current.windows(2).map(join).collect(), branches }
    }
}

fn rows_of(source: &Source, redactor: &Redactor) -> Vec<Row> {
    let (mut rows, mut repeats) = (Vec::new(), HashMap::new());
    // A version that cannot be read to its end is judged by its start. Indexing reports it.
    let _ = source.read(None, redactor, Detail::Words, &mut |event| {
        if is_activity(&event) {
            let name = name_of(&event);
            let repeat: &mut u32 = repeats.entry(name).or_default();
            *repeat += 1;
            rows.push(Row {
                identity: fingerprint((name, *repeat)),
                line: event.at.as_ref().map_or(0, |at| at.line),
                time: event.timestamp.as_deref().and_then(time::recorded),
            });
        }
        Ok(())
    });
    rows
}

fn name_of(event: &Event) -> u64 {
    let row_id = event.at.as_ref().and_then(|at| at.row_id.as_ref());
    match (row_id.or(event.timestamp.as_ref()), &event.data) {
        (Some(name), _) => fingerprint(name),
        (None, Data::Message(message)) => fingerprint(message.content.plain()),
        (None, Data::ToolCall(call)) => fingerprint(&call.call_id),
        (None, Data::ToolResult(result)) => fingerprint(&result.call_id),
        (None, _) => 0,
    }
}

fn last_time<'a>(rows: impl DoubleEndedIterator<Item = &'a Row>) -> Option<Timestamp> {
    rows.rev().find_map(|row| row.time)
}

/// The rows that these versions give when they are joined.
fn joined_rows<'a>(versions: &'a [Candidate<'_>]) -> Vec<&'a Row> {
    let own = |version: &'a Candidate<'_>| {
        let repeated_lines = version.repeated_lines;
        version.rows.iter().filter(move |row| repeated_lines == 0 || row.line > repeated_lines)
    };
    versions.iter().flat_map(own).collect()
}

/// Takes a later version into account. `current` is the versions that are joined so far.
fn add<'a>(
    current: &mut Vec<Candidate<'a>>,
    mut later: Candidate<'a>,
    branches: &mut HashSet<u32>,
) {
    // An edit of a sequel's file replaces that sequel, and not the turns before it.
    if let [first @ .., last] = current.as_slice()
        && !first.is_empty()
        && is_edit_of_sequel(&joined_rows(first), &last.rows, &later.rows)
    {
        current.pop();
    }
    let is_log = |Candidate { version, .. }: &Candidate<'_>| {
        version.latest.agent != agents::events::ID && is_log_name(version.transcript_path())
    };
    let can_join = is_log(&later) && current.iter().all(is_log);
    match relation(&joined_rows(current), &later.rows, can_join) {
        Relation::Stub => return,
        Relation::Sequel { repeated_lines } => later.repeated_lines = repeated_lines,
        Relation::Branch => branches.extend(current.drain(..).map(|branch| branch.version.number)),
        Relation::Edit => current.clear(),
    }
    current.push(later);
}

fn is_edit_of_sequel(first: &[&Row], sequel: &[Row], later: &[Row]) -> bool {
    let (in_sequel, in_later) = (identities(sequel), identities(later));
    let is_only_in_first = |row: &&&Row| !in_sequel.contains(&row.identity);
    !first.iter().filter(is_only_in_first).any(|row| in_later.contains(&row.identity))
        && matches!(
            relation(&Vec::from_iter(sequel), later, true),
            Relation::Edit | Relation::Branch
        )
}

fn identities<'a>(rows: impl IntoIterator<Item = &'a Row>) -> HashSet<u64> {
    rows.into_iter().map(|row| row.identity).collect()
}

fn relation(earlier: &[&Row], later: &[Row], can_join: bool) -> Relation {
    let (in_earlier, in_later) = (identities(earlier.iter().copied()), identities(later));
    let is_kept = |row: &&&Row| in_later.contains(&row.identity);
    let kept = earlier.iter().filter(is_kept).count();
    if kept == earlier.len() {
        return Relation::Edit;
    }
    let Some(first_new) = later.iter().position(|row| !in_earlier.contains(&row.identity)) else {
        let has_lost_its_end = earlier.iter().take_while(is_kept).count() == kept;
        let is_stub = has_lost_its_end || 2 * kept < earlier.len();
        return if is_stub { Relation::Stub } else { Relation::Edit };
    };
    let times = last_time(earlier.iter().copied()).zip(later[first_new].time);
    let follows = first_new == kept && times.is_some_and(|(end, start)| end <= start);
    if can_join && follows && 4 * kept < earlier.len() {
        return Relation::Sequel {
            repeated_lines: later[..first_new].last().map_or(0, |row| row.line),
        };
    }
    let has_same_end = earlier.last().is_some_and(|last| is_kept(&last));
    if kept == 0 || has_same_end { Relation::Edit } else { Relation::Branch }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a row, and later letters are later in time.
    fn rows(letters: &str) -> Vec<Row> {
        let row = |(letter, line): (u8, u64)| Row {
            identity: letter.into(),
            line,
            time: Timestamp::from_second(letter.into()).ok(),
        };
        letters.bytes().zip(1..).map(row).collect()
    }

    #[test]
    fn shared_rows_and_times_decide_the_relation() {
        for (later, expected) in [
            ("abcdef", Relation::Edit),
            ("abcdefgh", Relation::Edit),
            ("abdef", Relation::Edit),
            ("bcdefg", Relation::Edit),
            ("ABCDEF", Relation::Edit),
            ("", Relation::Stub),
            ("abcde", Relation::Stub),
            ("ef", Relation::Stub),
            ("abcxy", Relation::Branch),
            ("xy", Relation::Sequel { repeated_lines: 0 }),
            ("axy", Relation::Sequel { repeated_lines: 1 }),
        ] {
            let earlier = rows("abcdef");
            assert_eq!(
                relation(&Vec::from_iter(&earlier), &rows(later), true),
                expected,
                "{later}"
            );
        }
    }
}
