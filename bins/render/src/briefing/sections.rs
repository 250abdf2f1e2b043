//! The parts of a briefing, other than the person's words. Each fits itself into `room` bytes.

use std::cmp::Reverse;

use agents::plan::{Status, Step};
use base::text;
use records::summary::Decision;
use records::timeline::EntryKind;
use records::work::MadeCommit;

use super::facts::{Exchange, Facts, Message};
use super::fit;
use crate::clock::Clock;
use crate::words::{self, turn_name};

const FACT_CHARS: usize = 300;
/// Enough to recognise a prompt that is also among the person's words.
const REPEATED_PROMPT_BYTES: usize = 240;
/// With less room, an earlier reply is left out.
const MIN_REPLY_BYTES: usize = 300;
const EARLIER_REPLY_BYTES: usize = 1500;

/// Where the work was done, and what it was for.
pub fn setting(facts: &Facts, is_detailed: bool, clock: &Clock) -> String {
    let header = &facts.header;
    let summary = facts.summary.as_ref();
    let last_active = clock.minute_and_zone(header.updated.as_deref());
    let agent =
        [Some(header.adapter.id.clone()), last_active.map(|time| format!("last active {time}"))];
    let lines = [
        ("Folder", header.cwd.clone()),
        ("Branch", header.branch.clone()),
        (
            "Goal",
            summary.and_then(|summary| summary.title()).map(str::to_owned).or(header.title.clone()),
        ),
        ("Agent", Some(agent.into_iter().flatten().collect::<Vec<_>>().join(", "))),
        ("Continues session", header.continues.as_deref().map(words::short_id)),
        ("Summary", summary.map(|summary| summary.answer.summary.clone())),
    ];
    let (count, chars) = if is_detailed { (lines.len(), FACT_CHARS) } else { (2, FACT_CHARS / 5) };
    let line = |(name, fact): (&str, Option<String>)| {
        let fact = text::one_line(&fact?, chars);
        (!fact.is_empty()).then(|| format!("{name}: {fact}\n"))
    };
    lines.into_iter().take(count).filter_map(line).collect()
}

pub fn plan(facts: &Facts, room: usize) -> String {
    let label = if facts.plan.is_refused {
        "Proposed, and not accepted in this session:\n  "
    } else {
        "  "
    };
    let quote = |plan| fit::quote(label, text::printable(plan).trim(), room);
    facts.plan.text.as_deref().map(quote).unwrap_or_default()
}

/// If not all steps fit, those that are done make way.
pub fn steps(facts: &Facts, room: usize) -> String {
    let item = |step: &&Step| {
        let mark = match step.status() {
            Status::Done => "[x]",
            Status::Started => "[ ] (in progress)",
            _ => "[ ]",
        };
        format!("{mark} {}", text::one_line(step.text(), FACT_CHARS))
    };
    let mut steps: Vec<&Step> =
        facts.plan.steps.iter().filter(|step| step.status() != Status::Dropped).collect();
    if fit::list(steps.iter().map(item), usize::MAX).len() > room {
        steps.sort_by_key(|step| step.status() == Status::Done);
    }
    fit::list(steps.iter().map(item), room)
}

pub fn decisions(facts: &Facts, room: usize) -> String {
    let decisions = facts.summary.as_ref().map_or(&[][..], |summary| &summary.answer.decisions);
    let item = |decision: &Decision, with_reason: bool| {
        let [what, why] =
            [&decision.decision, &decision.reason].map(|text| text::one_line(text, FACT_CHARS));
        let why =
            if with_reason && !why.is_empty() { format!(" Why: {why}") } else { String::new() };
        let doubt = if decision.citation.verified { "" } else { ", unverified" };
        format!("[{}{doubt}] {what}{why}", decision.status.name())
    };
    let list =
        |with_reason, room| fit::list(decisions.iter().map(|one| item(one, with_reason)), room);
    list(list(true, usize::MAX).len() <= room, room)
}

/// The latest first, and those outside the session's folder last.
pub fn files(facts: &Facts, room: usize) -> String {
    let mut files: Vec<_> = facts.files.iter().collect();
    // Those were scratch files.
    files.retain(|(path, (_, is_deleted))| !(path.starts_with('/') && *is_deleted));
    files.sort_by_key(|(path, (order, _))| (path.starts_with('/'), Reverse(*order)));
    let item = |(path, (_, is_deleted)): (&String, &(u64, bool))| {
        format!("{}{}", fit::ends(path, FACT_CHARS), if *is_deleted { " (deleted)" } else { "" })
    };
    fit::list(files.into_iter().map(item), room)
}

/// The latest first.
pub fn commits(facts: &Facts, room: usize) -> String {
    let commit = |commit: &MadeCommit| {
        let branch =
            commit.branch.as_ref().filter(|&name| Some(name) != facts.header.branch.as_ref());
        let parts = [
            commit.id.clone(),
            Some(commit.subject.clone()),
            branch.map(|name| format!("(on {name})")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let pull_requests = facts.pull_requests.iter().rev().map(|request| {
        format!("Pull request #{} {}", request.number, request.url.as_deref().unwrap_or_default())
    });
    let items: Vec<_> = pull_requests.chain(facts.commits.iter().rev().map(commit)).collect();
    fit::list(items.iter().map(|item| text::one_line(item, FACT_CHARS)), room)
}

pub fn failure(facts: &Facts, room: usize) -> String {
    let Some(failure) = &facts.failure else { return String::new() };
    let sequel = match failure.later_successes {
        _ if failure.has_passed => "The same command succeeded later.\n".to_owned(),
        0 => String::new(),
        count => format!("{} succeeded after it.\n", words::count(count, "other command")),
    };
    let room = room.saturating_sub(sequel.len());
    let label = format!("{}: $ ", turn_name(failure.turn));
    let command = fit::quote(&label, &failure.command, (room / 2).min(FACT_CHARS));
    if command.is_empty() {
        return command;
    }
    let error = fit::quote("  ", &failure.error, room - command.len());
    format!("{command}{error}{sequel}")
}

/// The last exchanges, of which the later get room first, and the calls that came after them.
pub fn last_exchange(facts: &Facts, room: usize) -> String {
    let ending = unfinished_work(facts, room / 3);
    let (mut room, mut items, mut has_reply) = (room - ending.len(), vec![ending], false);
    for (age, Exchange { prompt, replies }) in facts.exchanges.iter().rev().enumerate() {
        if age > 0 && room < REPEATED_PROMPT_BYTES + MIN_REPLY_BYTES {
            break;
        }
        let prompt =
            prompt.as_ref().map(|prompt| quote(prompt, REPEATED_PROMPT_BYTES.min(room / 2)));
        room -= prompt.as_ref().map_or(0, String::len);
        for reply in replies.iter().rev() {
            if has_reply && room < MIN_REPLY_BYTES {
                break;
            }
            let item = quote(reply, if has_reply { room.min(EARLIER_REPLY_BYTES) } else { room });
            (room, has_reply) = (room - item.len(), true);
            items.push(item);
        }
        items.extend(prompt);
    }
    items.into_iter().rev().collect()
}

fn quote(Message { turn, kind, text }: &Message, room: usize) -> String {
    let speaker = if *kind == EntryKind::User { "Person" } else { kind.label() };
    fit::quote(&format!("- {} {speaker}: ", turn_name(*turn)), text, room)
}

fn unfinished_work(facts: &Facts, room: usize) -> String {
    const ORDER: &str = " The latest first:\n";
    let is_unanswered = facts.exchanges.back().is_some_and(|last| last.replies.is_empty());
    let note = match facts.call_count {
        0 if is_unanswered => "The agent had not answered this.\n".to_owned(),
        0 => String::new(),
        count => format!(
            "Then the agent made {}, and the session stopped.{ORDER}",
            words::count(count as u64, "call")
        ),
    };
    let Some(room) = room.checked_sub(note.len()) else { return String::new() };
    match fit::list(facts.calls.iter().cloned(), room) {
        calls if calls.is_empty() => note.replace(ORDER, "\n"),
        calls => note + &calls,
    }
}
