//! The story, the recap and the insight: one piece of prose about many sessions.

use std::collections::HashMap;
use std::io;

use base::error::{Error, Result};
use base::lines::{write_line, write_record};
use base::{id, text, time};
use cli::each_record;
use library::marks;
use records::session::Session;
use records::summary::{Estimate, Insight, Prose, Recap, Section, Story, Summary};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Out;
use crate::engine::schema::{list, text};
use crate::engine::{Engine, NoAnswer, Question, estimate_tokens, quote};

const STORY: &str = "\
Tell the history of this project as one story, for a developer who joins it today. Go in order of
time, in chapters that follow the phases of the work and not one session each. Dwell on why: the
decisions, what was tried and dropped, and the problems that changed the course. End with where
the project stands and what is still open.";

const RECAP: &str = "\
The person is coming back to this work after a break. In under 400 words, tell them what these
sessions changed, what was decided and why, and what is unfinished and should come next.";

const INSIGHT: &str = "\
Write the commentary for a page of charts about this project. In three to five short sections,
point out what no single session shows: recurring themes and troubles, the decisions that shaped
the most, how the way of working changed, and what deserves attention now. Name the sessions that
bear each point out by their dates. Do not count things: the charts do.";

const RULES: &str = "\
The material is a list of a person's sessions with coding agents, oldest first. Use only what it
says. Of a session that has only a title, nothing more is known. A claim that is marked unverified
could not be found in the log, so hedge it or leave it out. Write plain text with no Markdown or
HTML, in the language of the material.";

pub fn story(engine: &Engine, out: &mut Out) -> Result<()> {
    write(engine, out, STORY, |prose| Story { prose })
}

pub fn recap(engine: &Engine, out: &mut Out) -> Result<()> {
    write(engine, out, RECAP, |prose| Recap { prose })
}

pub fn insight(engine: &Engine, out: &mut Out) -> Result<()> {
    write(engine, out, INSIGHT, |prose| Insight { prose })
}

#[derive(Deserialize)]
struct ProseAnswer {
    title: String,
    summary: String,
    sections: Vec<Section>,
}

fn schema() -> Value {
    let section = json!({
        "type": "object",
        "required": ["heading", "paragraphs"],
        "properties": {"heading": text("A few words"), "paragraphs": list(text("A paragraph"))},
    });
    json!({
        "type": "object",
        "required": ["title", "summary", "sections"],
        "properties": {
            "title": text("At most ten words"),
            "summary": text("The gist, in one paragraph"),
            "sections": list(section),
        },
    })
}

fn write<R: Serialize>(
    engine: &Engine,
    out: &mut Out,
    purpose: &str,
    record: fn(Prose) -> R,
) -> Result<()> {
    let sessions = read_sessions(engine, out)?;
    let (material, schema) = (material(&sessions, engine.options.part_size), schema());
    let instructions = format!("{purpose}\n\n{RULES}");
    let question = Question {
        instructions: &instructions,
        material: &material,
        schema: &schema,
        ..Question::default()
    };
    if engine.options.dry_run {
        let input_tokens = estimate_tokens(question.prompt().len());
        let estimate = Estimate {
            sessions: sessions.len() as u64,
            calls: 1,
            input_tokens,
            ..Estimate::default()
        };
        return write_record(out, &estimate);
    }
    let reply = match engine.ask::<ProseAnswer>(&question) {
        Ok(reply) => reply,
        Err(NoAnswer::Failed(failure)) => {
            engine.report(&format!("no {} was written", failure.task), &failure);
            return write_record(out, &failure);
        }
        Err(NoAnswer::Stopped) => return Ok(()),
    };
    engine.prune_cache(None);
    let first_cwd = sessions.first().and_then(|first| first.session.cwd.as_ref());
    let is_one_folder = sessions.iter().all(|notes| notes.session.cwd.as_ref() == first_cwd);
    let prose = Prose {
        session_ids: sessions.iter().map(|notes| notes.session.id.clone()).collect(),
        cwd: if is_one_folder { first_cwd.cloned() } else { None },
        created: marks::timestamp(),
        model: reply.model,
        cost: reply.cost,
        title: text::one_line(&reply.answer.title, 200),
        summary: reply.answer.summary,
        sections: reply.answer.sections,
        ..Prose::default()
    };
    write_record(out, &record(prose))
}

/// A session, and redacted lines about it for the model, the most important first.
#[derive(Default)]
struct SessionNotes {
    session: Session,
    title: Option<String>,
    lines: Vec<String>,
}

/// The sessions on stdin, oldest first.
fn read_sessions(engine: &Engine, out: &mut Out) -> Result<Vec<SessionNotes>> {
    let mut sessions = HashMap::<String, SessionNotes>::new();
    each_record(io::stdin().lock(), |record| {
        match &*record.type_name {
            "session" => {
                let session: Session = record.parse()?;
                let notes = sessions.entry(session.id.clone()).or_default();
                notes.title = notes.title.take().or_else(|| session.title.clone());
                notes.session = session;
            }
            "summary" => {
                let summary: Summary = record.parse()?;
                let notes = sessions.entry(summary.session_id.clone()).or_default();
                notes.session.id.clone_from(&summary.session_id);
                notes.title = summary.title().map(str::to_owned).or(notes.title.take());
                notes.lines = summary_lines(engine, &summary);
            }
            _ => write_line(out, record.line)?,
        }
        Ok(())
    })?;
    let mut sessions: Vec<SessionNotes> = sessions.into_values().collect();
    sessions.sort_by_cached_key(|SessionNotes { session, .. }| {
        (session.started.as_deref().and_then(time::recorded), session.id.clone())
    });
    for SessionNotes { session, title, lines } in &mut sessions {
        let day = session.started.as_deref().and_then(|time| time.get(..10)).unwrap_or("undated");
        let about = format!("{} {day} {}", id::short(&session.id), title.as_deref().unwrap_or(""));
        lines.insert(0, quote::labelled("SESSION", &engine.redacted_line(&about, 200)));
    }
    if sessions.is_empty() {
        if cli::is_in_workflow() {
            std::process::exit(cli::TROUBLE.into());
        }
        return Err(Error::new(
            "there are no sessions to write about; see 'daybook query projects'",
        ));
    }
    Ok(sessions)
}

fn summary_lines(engine: &Engine, summary: &Summary) -> Vec<String> {
    let answer = &summary.answer;
    let unverified_mark = |is_verified: bool| if is_verified { "" } else { ", unverified" };
    let mut lines = vec![("Summary".to_owned(), answer.summary.clone())];
    for decision in &answer.decisions {
        let label = format!(
            "Decision ({}{})",
            decision.status.name(),
            unverified_mark(decision.citation.verified)
        );
        let others: String =
            decision.alternatives.iter().map(|other| format!(" Instead of: {other}")).collect();
        lines.push((label, format!("{} Why: {}{others}", decision.decision, decision.reason)));
    }
    for problem in &answer.problems {
        let words =
            format!("{} Cause: {} Fix: {}", problem.symptom, problem.diagnosis, problem.fix);
        lines.push((format!("Problem{}", unverified_mark(problem.citation.verified)), words));
    }
    for (heading, notes) in answer.notes() {
        lines.push((heading.to_owned(), notes.join(" | ")));
    }
    lines.push(("Narrative".to_owned(), answer.narrative.clone()));
    let kept = lines.into_iter().filter(|(_, words)| !summary.empty && !words.is_empty());
    kept.map(|(label, words)| format!(" {label}: {}\n", engine.redacted_line(&words, 2000)))
        .collect()
}

/// As many lines about each session as fit in one call. If the titles alone do not fit, the oldest
/// sessions are left out.
fn material(sessions: &[SessionNotes], max_bytes: usize) -> String {
    let size = |lines_each: usize, sessions: &[SessionNotes]| -> usize {
        sessions.iter().flat_map(|notes| notes.lines.iter().take(lines_each)).map(String::len).sum()
    };
    let most_lines = sessions.iter().map(|notes| notes.lines.len()).max().unwrap_or(1);
    let lines_each = (1..=most_lines)
        .take_while(|&lines_each| size(lines_each, sessions) <= max_bytes)
        .last()
        .unwrap_or(1);
    let skipped = (0..sessions.len())
        .find(|&start| size(lines_each, &sessions[start..]) <= max_bytes)
        .unwrap_or(0);
    if skipped > 0 {
        cli::warn(format_args!("the {skipped} oldest sessions do not fit, and are left out"));
    }
    sessions[skipped..]
        .iter()
        .flat_map(|notes| notes.lines.iter().take(lines_each))
        .cloned()
        .collect()
}
